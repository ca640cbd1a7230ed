/* Sorting finds an order along the last axis, and then gathers each operand. A comparator that only compares keys needs
 * one TopKV2 for each key. Any other goes through a sorting network. */
#include "ops/xla/lower/operations.h"

static xla_value reorder(xla_builder *b, xla_value x, xla_value order) {
    const int last = x->shape.count - 1;
    return tfc_xla_emit(b, "GatherV2", TFC_ATTRS(TFC_INT_ATTR("batch_dims", last)),
                        XLA_LIST(x, order, tfc_xla_int(b, last)), x->dtype, order->shape);
}

static xla_list reorder_all(xla_builder *b, xla_list operands, xla_value order) {
    const xla_list results = tfc_xla_list(b, operands.count, NULL);
    for (int i = 0; i < operands.count; i++)
        results.items[i] = reorder(b, operands.items[i], order);
    return results;
}

/* The places of the largest keys. Equal ones stay in their order. */
static xla_value find_largest(xla_builder *b, xla_value keys, xla_value count) {
    const xla_list shape = tfc_xla_with(b, keys->shape, keys->shape.count - 1, count);
    xla_node *node = tfc_xla_node(b, "TopKV2", XLA_NO_ATTRS, XLA_LIST(keys, count), 2);
    return tfc_xla_output(b, node, 1, TF_INT32, shape);
}

xla_list tfc_xla_top_k(xla_builder *b, xla_value x, xla_value count) {
    xla_value order = find_largest(b, tfc_xla_total_order(b, x), count);
    return tfc_xla_append(b, XLA_LIST(reorder(b, x, order)), order);
}

static xla_value precedes(xla_builder *b, xla_body comparator, xla_list left, xla_list right) {
    const xla_list arguments = tfc_xla_list(b, 2 * left.count, NULL);
    for (int i = 0; i < arguments.count; i++)
        arguments.items[i] = (i % 2 ? right : left).items[i / 2];
    xla_value result = tfc_xla_item(b, comparator.build(b, comparator.context, arguments), 0);
    tfc_xla_require(b, result->dtype == TF_BOOL, "its comparator does not give a boolean");
    return result;
}

static bool is_comparison(xla_value x) {
    return tfc_xla_is(x, "Less") || tfc_xla_is(x, "Greater");
}

/* The comparisons of p < q || (p == q && ...), the first one first. Empty for any other expression. */
static xla_list split_comparisons(xla_builder *b, xla_value x) {
    xla_list comparisons = {0};
    for (x = tfc_xla_compact(x); tfc_xla_is(x, "LogicalOr") && comparisons.count < TFC_XLA_MAX_RANK;) {
        xla_value first = tfc_xla_input(x, 0), tie = tfc_xla_input(x, 1);
        if (!is_comparison(first) || !tfc_xla_is(tie, "LogicalAnd") || !tfc_xla_is(tfc_xla_input(tie, 0), "Equal") ||
            !tfc_xla_same(tfc_xla_input(tie, 0)->node->inputs, first->node->inputs))
            return XLA_SCALAR;
        comparisons = tfc_xla_append(b, comparisons, first);
        x = tfc_xla_input(tie, 1);
    }
    return is_comparison(x) ? tfc_xla_append(b, comparisons, x) : XLA_SCALAR;
}

/* Keys of which the largest come first, or none. The two sides of each comparison must be one function, of the left
 * elements and of the right ones. That shows when the comparator is given the same elements twice. */
static xla_list find_keys(xla_builder *b, xla_body comparator, xla_list operands) {
    const xla_list others = tfc_xla_list(b, operands.count, NULL);
    for (int i = 0; i < operands.count; i++)
        others.items[i] = tfc_xla_parameter(b, operands.items[i]->dtype, operands.items[i]->shape);
    const xla_list mixed = split_comparisons(b, precedes(b, comparator, operands, others));
    const xla_list lefts = split_comparisons(b, precedes(b, comparator, operands, operands));
    const xla_list rights = split_comparisons(b, precedes(b, comparator, others, others));
    if (lefts.count != mixed.count || rights.count != mixed.count)
        return XLA_SCALAR;
    const xla_list keys = tfc_xla_list(b, mixed.count, NULL);
    for (int i = 0; i < mixed.count; i++) {
        xla_value key = tfc_xla_input(mixed.items[i], 0), other = tfc_xla_input(mixed.items[i], 1);
        if (!tfc_xla_same(lefts.items[i]->node->inputs, XLA_LIST(key, key)) ||
            !tfc_xla_same(rights.items[i]->node->inputs, XLA_LIST(other, other)))
            return XLA_SCALAR;
        if (tfc_xla_is(mixed.items[i], "Less"))
            key = tfc_xla_unary(b, tfc_dtype_is(key->dtype, TFC_INTEGERS) ? "Invert" : "Neg", key);
        keys.items[i] = tfc_xla_broadcast(b, key, operands.items[0]->shape);
    }
    return keys;
}

/* Each sort is stable, so the key that counts most goes last. */
static xla_value order_by_keys(xla_builder *b, xla_list keys, xla_value length, xla_value count) {
    xla_value order = NULL;
    for (int i = keys.count; i-- > 0;) {
        xla_value found = find_largest(b, order ? reorder(b, keys.items[i], order) : keys.items[i], i ? length : count);
        order = order ? reorder(b, order, found) : found;
    }
    return order;
}

/* A bitonic network. It merges sorted blocks of BLOCK elements, first by comparing mirror images and then elements that
 * are ever less far apart. Every exchange goes the same way, so elements past the end can simply be left out. */
enum { BLOCK, DISTANCE, ORDER };

typedef struct network {
    xla_body comparator;
    xla_list operands;
    xla_value length;
} network;

static xla_list has_blocks_left(xla_builder *b, const void *context, xla_list state) {
    return tfc_xla_list(b, 1, tfc_xla_test(b, "Less", state.items[BLOCK], ((const network *)context)->length));
}

static xla_list exchange(xla_builder *b, const void *context, xla_list state) {
    const network *n = context;
    xla_value block = state.items[BLOCK], distance = state.items[DISTANCE], mine = state.items[ORDER];
    xla_value doubled = tfc_xla_add(b, block, block);
    xla_value mask =
        tfc_xla_select(b, tfc_xla_test(b, "Equal", distance, block), tfc_xla_sub(b, doubled, b->one), distance);
    xla_value place = tfc_xla_iota(b, TF_INT32, mine->shape, mine->shape.count - 1);
    xla_value partner = tfc_xla_binary(b, "BitwiseXor", place, mask);
    partner = tfc_xla_select(b, tfc_xla_test(b, "Less", partner, n->length), partner, place);
    xla_value theirs = reorder(b, mine, partner);

    /* Both partners ask the same question, about the elements in the order that they first had. */
    xla_value early = tfc_xla_binary(b, "Minimum", mine, theirs), late = tfc_xla_binary(b, "Maximum", mine, theirs);
    xla_value is_swapped =
        precedes(b, n->comparator, reorder_all(b, n->operands, late), reorder_all(b, n->operands, early));
    xla_value takes_late = tfc_xla_test(b, "Equal", is_swapped, tfc_xla_test(b, "Less", place, partner));

    xla_value is_merged = tfc_xla_test(b, "Equal", distance, b->one);
    const xla_list next = XLA_LIST(tfc_xla_select(b, is_merged, doubled, block),
                                   tfc_xla_select(b, is_merged, doubled, tfc_xla_with_number(b, "Div", distance, 2)));
    return tfc_xla_append(b, next, tfc_xla_select(b, takes_late, late, early));
}

static xla_value order_by_network(xla_builder *b, const network *n, xla_value count) {
    const xla_list shape = n->operands.items[0]->shape;
    const xla_loop loop = {{has_blocks_left, n}, {exchange, n}};
    const xla_list state = XLA_LIST(b->one, b->one, tfc_xla_iota(b, TF_INT32, shape, shape.count - 1));
    return tfc_xla_slice_axis(b, tfc_xla_repeat(b, &loop, state).items[ORDER], shape.count - 1, b->zero, count, b->one);
}

xla_list tfc_xla_sort(xla_builder *b, xla_body comparator, xla_list operands, int64_t axis, xla_value count) {
    const int rank = tfc_xla_item(b, operands, 0)->shape.count;
    axis += axis < 0 ? rank : 0;
    const xla_ints axes = tfc_xla_append_int(b, tfc_xla_other_axes(b, XLA_INTS(axis), rank), axis);
    const network n = {comparator, tfc_xla_list(b, operands.count, NULL), operands.items[0]->shape.items[axis]};
    for (int i = 0; i < operands.count; i++)
        n.operands.items[i] = tfc_xla_expand(b, tfc_xla_transpose(b, operands.items[i], axes));
    count = count ? count : n.length;
    const xla_list keys = find_keys(b, comparator, n.operands);
    const xla_list sorted = reorder_all(
        b, n.operands, keys.count > 0 ? order_by_keys(b, keys, n.length, count) : order_by_network(b, &n, count));
    for (int i = 0; i < sorted.count; i++)
        sorted.items[i] = tfc_xla_transpose(b, sorted.items[i], tfc_xla_inverse(b, axes));
    return sorted;
}
