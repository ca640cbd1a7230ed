/* Reductions. A body that is not one of TensorFlow's is applied to halves of the operands, until one element is left.
 */
#include <limits.h>
#include <math.h>

#include "ops/xla/lower/operations.h"

enum { MOST_HALVINGS = 32 };

xla_list tfc_xla_combine(xla_builder *b, xla_body body, xla_list left, xla_list right) {
    const xla_list results = body.build(b, body.context, tfc_xla_join(b, left, right));
    tfc_xla_require(b, results.count == left.count, "its body has the wrong number of results");
    const xla_list whole = tfc_xla_list(b, results.count, NULL);
    for (int i = 0; i < results.count; i++) {
        tfc_xla_require(b, results.items[i]->dtype == left.items[i]->dtype, "its body gives another type");
        whole.items[i] = tfc_xla_broadcast(b, results.items[i], left.items[i]->shape);
    }
    return whole;
}

static xla_list any_elements_of(xla_builder *b, xla_list operands) {
    const xla_list elements = tfc_xla_list(b, operands.count, NULL);
    for (int i = 0; i < operands.count; i++)
        elements.items[i] = tfc_xla_parameter(b, operands.items[i]->dtype, XLA_SCALAR);
    return elements;
}

const char *tfc_xla_combiner(xla_builder *b, xla_body body, xla_list operands) {
    if (operands.count != 1)
        return NULL;
    const xla_list left = any_elements_of(b, operands), right = any_elements_of(b, operands);
    xla_value x = left.items[0], y = right.items[0], result = tfc_xla_combine(b, body, left, right).items[0];
    if (result == y)
        return "";
    const xla_list inputs = result->node ? result->node->inputs : XLA_SCALAR;
    const bool is_swapped = !tfc_xla_is(result, "Sub") && tfc_xla_same(inputs, XLA_LIST(y, x));
    return is_swapped || tfc_xla_same(inputs, XLA_LIST(x, y)) ? result->node->type : NULL;
}

/* The neutral element of an extreme is the other end of its type's range. */
static const struct {
    char combiner[sizeof "LogicalAnd"], reduction[sizeof "Prod"];
    float neutral;
} reductions[] = {
    {"AddV2", "Sum", 0},          {"Mul", "Prod", 1},       {"Maximum", "Max", -INFINITY},
    {"Minimum", "Min", INFINITY}, {"LogicalAnd", "All", 1}, {"LogicalOr", "Any", 0},
};

/* The index in `reductions`, or -1. */
static int find_reduction(const char *combiner) {
    for (int i = 0; combiner && i < (int)TFC_COUNT_OF(reductions); i++)
        if (strcmp(combiner, reductions[i].combiner) == 0)
            return i;
    return -1;
}

bool tfc_xla_is_neutral(xla_builder *b, const char *combiner, xla_value initial) {
    const int found = find_reduction(combiner);
    if (found < 0)
        return false;
    const double neutral = reductions[found].neutral;
    const TF_DataType dtype = initial->dtype;
    if (isfinite(neutral) || !tfc_dtype_is(dtype, TFC_INTEGERS))
        return initial == tfc_xla_number(b, dtype, neutral);
    const size_t value_bits = tfc_dtype_size(dtype) * CHAR_BIT - tfc_dtype_is(dtype, TFC_SIGNED);
    const uint64_t highest = UINT64_MAX >> (64 - value_bits);
    return initial == tfc_xla_integer(b, dtype, (int64_t)(neutral > 0 ? highest : ~highest));
}

/* Keeps the axes, as the fusions of normalisations expect. */
static xla_value reduce_by_op(xla_builder *b, const char *type, xla_value x, xla_ints axes) {
    xla_list shape = x->shape;
    for (int i = 0; i < axes.count; i++)
        shape = tfc_xla_with(b, shape, axes.items[i], b->one);
    return tfc_xla_emit(b, type, TFC_ATTRS(TFC_BOOL_ATTR("keep_dims", true)),
                        XLA_LIST(x, tfc_xla_vector(b, tfc_xla_scalars(b, axes))), x->dtype, shape);
}

/* Whether the body is that of JAX's argmax, for "Greater", or of its argmin. */
static bool finds_first_extreme(xla_builder *b, xla_body body, xla_list operands, const char *comparison) {
    const xla_list left = any_elements_of(b, operands), right = any_elements_of(b, operands);
    xla_value x = left.items[0], y = right.items[0], i = left.items[1], j = right.items[1];
    xla_value wins = tfc_xla_or(b, tfc_xla_test(b, comparison, x, y), tfc_xla_test(b, "NotEqual", x, x));
    xla_value is_first = tfc_xla_and(b, tfc_xla_test(b, "Equal", x, y), tfc_xla_test(b, "Less", i, j));
    const xla_list wanted =
        XLA_LIST(tfc_xla_select(b, wins, x, y), tfc_xla_select(b, tfc_xla_or(b, wins, is_first), i, j));
    return tfc_xla_same(tfc_xla_combine(b, body, left, right), wanted);
}

/* The extreme and where it first is, for which a NaN counts. Empty unless that is what the reduction finds. */
static xla_list reduce_to_extreme(xla_builder *b, xla_body body, xla_list operands, xla_list initial, xla_ints axes) {
    if (operands.count != 2 || axes.count != 1 || !tfc_xla_equals(initial.items[1], 0))
        return XLA_SCALAR;
    xla_value x = operands.items[0], places = operands.items[1], length = tfc_xla_dim(b, x, axes.items[0]);
    if (x->dtype == TF_BOOL || length == b->zero ||
        tfc_xla_compact(places) != tfc_xla_compact(tfc_xla_iota(b, places->dtype, places->shape, axes.items[0])))
        return XLA_SCALAR;
    const bool is_max = tfc_xla_is_neutral(b, "Maximum", initial.items[0]);
    if ((!is_max && !tfc_xla_is_neutral(b, "Minimum", initial.items[0])) ||
        !finds_first_extreme(b, body, operands, is_max ? "Greater" : "Less"))
        return XLA_SCALAR;
    xla_value extreme = reduce_by_op(b, is_max ? "Max" : "Min", x, axes);
    xla_value is_extreme = tfc_xla_or(b, tfc_xla_test(b, "Equal", x, extreme), tfc_xla_test(b, "NotEqual", x, x));
    const xla_list shape = tfc_xla_pick(b, x->shape, tfc_xla_other_axes(b, axes, x->shape.count));
    const xla_list inputs = XLA_LIST(tfc_xla_cast(b, is_extreme, TF_UINT8), tfc_xla_int(b, axes.items[0]));
    xla_value place = tfc_xla_emit(b, "ArgMax", XLA_NO_ATTRS, inputs, TF_INT64, shape);
    return tfc_xla_append(b, XLA_LIST(tfc_xla_reshape(b, extreme, shape)), tfc_xla_cast(b, place, places->dtype));
}

static xla_list has_several_rows(xla_builder *b, const void *context, xla_list rows) {
    (void)context;
    return tfc_xla_list(b, 1, tfc_xla_test(b, "Greater", tfc_xla_dim(b, rows.items[0], 0), b->one));
}

/* Combines each pair of neighbouring rows, so that their order is kept. */
static xla_list halve_rows(xla_builder *b, const void *body, xla_list rows) {
    xla_value two = tfc_xla_int(b, 2), length = tfc_xla_dim(b, rows.items[0], 0);
    xla_value pairs = tfc_xla_binary(b, "Div", length, two), paired = tfc_xla_mul(b, pairs, two);
    const xla_list even = tfc_xla_list(b, rows.count, NULL), odd = tfc_xla_list(b, rows.count, NULL);
    for (int i = 0; i < rows.count; i++) {
        even.items[i] = tfc_xla_slice_axis(b, rows.items[i], 0, b->zero, pairs, two);
        odd.items[i] = tfc_xla_slice_axis(b, rows.items[i], 0, b->one, pairs, two);
    }
    const xla_list halved = tfc_xla_combine(b, *(const xla_body *)body, even, odd);
    for (int i = 0; i < rows.count; i++) {
        xla_value last = tfc_xla_slice_axis(b, rows.items[i], 0, paired, tfc_xla_sub(b, length, paired), b->one);
        halved.items[i] = tfc_xla_concatenate(b, XLA_LIST(halved.items[i], last), 0);
    }
    return halved;
}

static xla_list reduce_by_halves(xla_builder *b, xla_body body, xla_list operands, xla_list initial, xla_ints axes) {
    const xla_list whole = operands.items[0]->shape;
    const xla_ints kept = tfc_xla_other_axes(b, axes, whole.count), reduced = tfc_xla_other_axes(b, kept, whole.count);
    const xla_list shape = tfc_xla_pick(b, whole, kept);
    const xla_list flat = tfc_xla_join(b, XLA_LIST(tfc_xla_product(b, tfc_xla_pick(b, whole, reduced))), shape);
    xla_list rows = tfc_xla_list(b, operands.count, NULL);
    for (int i = 0; i < operands.count; i++) {
        xla_value x =
            tfc_xla_reshape(b, tfc_xla_transpose(b, operands.items[i], tfc_xla_join_ints(b, reduced, kept)), flat);
        xla_value first = tfc_xla_broadcast(b, initial.items[i], tfc_xla_with(b, flat, 0, b->one));
        rows.items[i] = tfc_xla_concatenate(b, XLA_LIST(first, x), 0);
    }
    const xla_loop loop = {{has_several_rows}, {halve_rows, &body}, MOST_HALVINGS, .changes_shapes = true};
    rows = tfc_xla_repeat(b, &loop, rows);
    const xla_list results = tfc_xla_list(b, rows.count, NULL);
    for (int i = 0; i < rows.count; i++)
        results.items[i] = tfc_xla_reshape(b, rows.items[i], shape);
    return results;
}

xla_list tfc_xla_reduce(xla_builder *b, xla_body body, xla_list operands, xla_list initial, xla_ints axes) {
    tfc_xla_require(b, operands.count > 0 && initial.count == operands.count, "each operand needs an initial value");
    const char *combiner = tfc_xla_combiner(b, body, operands);
    const int found = find_reduction(combiner);
    if (found < 0) {
        const xla_list extreme = reduce_to_extreme(b, body, operands, initial, axes);
        return extreme.count > 0 ? extreme : reduce_by_halves(b, body, operands, initial, axes);
    }
    xla_value x = operands.items[0], total = reduce_by_op(b, reductions[found].reduction, x, axes);
    if (tfc_xla_is(total, "Sum") && tfc_dtype_is(x->dtype, TFC_FLOATS) && total->node->scope == b->scope) {
        total->mean = reduce_by_op(b, "Mean", x, axes);
        total->term_count = tfc_xla_cast(b, tfc_xla_product(b, tfc_xla_pick(b, x->shape, axes)), x->dtype);
    }
    if (!tfc_xla_is_neutral(b, combiner, initial.items[0]))
        total = tfc_xla_binary(b, combiner, total, initial.items[0]);
    const xla_list shape = tfc_xla_pick(b, x->shape, tfc_xla_other_axes(b, axes, x->shape.count));
    return tfc_xla_list(b, 1, tfc_xla_reshape(b, total, shape));
}
