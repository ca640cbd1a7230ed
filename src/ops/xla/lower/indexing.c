/* Gathers and scatters. The axes of the operand that windows do not cover whole are merged into one, so that each
 * element of a window along them is a row, with one index. */
#include "ops/xla/lower/operations.h"

typedef struct addressing {
    xla_ints before, merged, after; /* The operand's axes, in the order in which they are laid out. */
    /* The int64 rows, for each index and each element of its window along the merged axes. A window that sticks out has
     * been moved back in, and is marked in `is_inside`, which broadcasts to the rows. */
    xla_value rows, is_inside;
    /* The shape of all the windows, as rows of the operand give it, and where each of its axes belongs. */
    xla_list windows_shape;
    xla_ints destinations;
} addressing;

static xla_value as_index(xla_builder *b, xla_value x) {
    if (x->dtype == TF_UINT64)
        x = tfc_xla_binary(b, "Minimum", x, tfc_xla_integer(b, TF_UINT64, INT64_MAX));
    return tfc_xla_cast(b, x, TF_INT64);
}

/* As [batch..., parts of an index]. */
static xla_value with_vectors_last(xla_builder *b, const xla_indexing *how, xla_value indices) {
    tfc_xla_require(b, tfc_dtype_is(indices->dtype, TFC_INTEGERS), "its indices are not integers");
    if (how->index_vector_axis == indices->shape.count)
        indices = tfc_xla_reshape(b, indices, tfc_xla_append(b, indices->shape, b->one));
    const xla_ints batch = tfc_xla_other_axes(b, XLA_INTS(how->index_vector_axis), indices->shape.count);
    xla_value parts = indices->shape.items[how->index_vector_axis];
    tfc_xla_require(b, !parts->constant || tfc_xla_equals(parts, how->indexed_axes.count),
                    "an index has the wrong number of parts");
    return tfc_xla_transpose(b, indices, tfc_xla_append_int(b, batch, how->index_vector_axis));
}

/* The operand's axes that windows have too. */
static xla_ints windowed_axes(xla_builder *b, const xla_indexing *how, int rank) {
    const xla_ints axes =
        tfc_xla_other_axes(b, tfc_xla_join_ints(b, how->collapsed_axes, how->operand_batch_axes), rank);
    tfc_xla_require(b, axes.count == how->window_axes.count, "its windows have the wrong number of axes");
    return axes;
}

static void find_rows(xla_builder *b, const xla_indexing *how, xla_list whole, xla_list sizes, xla_value indices,
                      addressing *a) {
    const int batch_rank = indices->shape.count - 1;
    const xla_list batch = tfc_xla_part(b, indices->shape, 0, batch_rank);
    const xla_list shape = tfc_xla_join(b, batch, tfc_xla_pick(b, sizes, a->merged));
    const xla_list for_each_index = tfc_xla_join(b, batch, tfc_xla_list(b, a->merged.count, b->one));
    xla_value zero = tfc_xla_integer(b, TF_INT64, 0);
    a->rows = NULL;
    a->is_inside = tfc_xla_integer(b, TF_BOOL, true);
    for (int axis = 0; axis < whole.count; axis++) {
        const int part = tfc_xla_position(how->indexed_axes, axis), merged = tfc_xla_position(a->merged, axis);
        const int batched = tfc_xla_position(how->operand_batch_axes, axis);
        xla_value place = zero;
        if (part >= 0) {
            xla_value start = tfc_xla_slice_axis(b, indices, batch_rank, tfc_xla_int(b, part), b->one, b->one);
            start = as_index(b, tfc_xla_reshape(b, start, for_each_index));
            xla_value last = as_index(b, tfc_xla_sub(b, whole.items[axis], sizes.items[axis]));
            place = tfc_xla_binary(b, "Maximum", tfc_xla_binary(b, "Minimum", start, last), zero);
            xla_value fits = tfc_xla_test(b, "Equal", place, start);
            a->is_inside = a->is_inside->constant ? fits : tfc_xla_and(b, a->is_inside, fits);
        } else if (batched >= 0) {
            const int64_t along = how->index_batch_axes.items[batched];
            place = tfc_xla_iota(b, TF_INT64, shape, along - (along > how->index_vector_axis));
        }
        if (merged < 0)
            continue;
        if (sizes.items[axis] != b->one)
            place = tfc_xla_add(b, place, tfc_xla_iota(b, TF_INT64, shape, batch_rank + merged));
        a->rows = a->rows ? tfc_xla_add(b, tfc_xla_mul(b, a->rows, as_index(b, whole.items[axis])), place) : place;
    }
    a->rows = tfc_xla_broadcast(b, a->rows ? a->rows : zero, shape);
}

static void add_window_axes(xla_builder *b, const xla_indexing *how, xla_list sizes, xla_ints axes, addressing *a) {
    const xla_ints windowed = windowed_axes(b, how, sizes.count);
    for (int i = 0; i < axes.count; i++) {
        const int position = tfc_xla_position(windowed, axes.items[i]);
        if (position >= 0) {
            a->windows_shape = tfc_xla_append(b, a->windows_shape, sizes.items[axes.items[i]]);
            a->destinations = tfc_xla_append_int(b, a->destinations, how->window_axes.items[position]);
        }
    }
}

/* Unless the rows must come first, axes before the merged ones stay there, which often spares a transposition. */
static addressing address(xla_builder *b, const xla_indexing *how, xla_list whole, xla_list sizes, xla_value indices,
                          bool has_rows_first) {
    tfc_xla_require(b, sizes.count == whole.count && how->operand_batch_axes.count == how->index_batch_axes.count,
                    "its lists of axes do not match its operands");
    tfc_xla_other_axes(b, tfc_xla_join_ints(b, how->indexed_axes, how->operand_batch_axes), whole.count);
    indices = with_vectors_last(b, how, indices);
    addressing a = {0};
    for (int axis = 0; axis < whole.count; axis++) {
        xla_ints *kind = sizes.items[axis] != whole.items[axis] ? &a.merged
                         : has_rows_first || a.merged.count > 0 ? &a.after
                                                                : &a.before;
        *kind = tfc_xla_append_int(b, *kind, axis);
    }
    find_rows(b, how, whole, sizes, indices, &a);

    const int batch_rank = indices->shape.count - 1;
    add_window_axes(b, how, sizes, a.before, &a);
    a.windows_shape = tfc_xla_join(b, a.windows_shape, tfc_xla_part(b, indices->shape, 0, batch_rank));
    a.destinations = tfc_xla_join_ints(b, a.destinations,
                                       tfc_xla_other_axes(b, how->window_axes, batch_rank + how->window_axes.count));
    add_window_axes(b, how, sizes, a.merged, &a);
    add_window_axes(b, how, sizes, a.after, &a);
    return a;
}

static xla_ints order_of(xla_builder *b, const addressing *a) {
    return tfc_xla_join_ints(b, tfc_xla_join_ints(b, a->before, a->merged), a->after);
}

/* The shape of the operand, with `rows` in place of the merged axes. */
static xla_list with_rows(xla_builder *b, const addressing *a, xla_list whole, xla_list rows) {
    return tfc_xla_join(b, tfc_xla_join(b, tfc_xla_pick(b, whole, a->before), rows), tfc_xla_pick(b, whole, a->after));
}

static xla_value as_rows(xla_builder *b, const addressing *a, xla_value operand) {
    xla_value count = tfc_xla_product(b, tfc_xla_pick(b, operand->shape, a->merged));
    return tfc_xla_reshape(b, tfc_xla_transpose(b, operand, order_of(b, a)),
                           with_rows(b, a, operand->shape, XLA_LIST(count)));
}

xla_value tfc_xla_gather(xla_builder *b, const xla_indexing *how, xla_value operand, xla_value indices,
                         xla_list sizes) {
    const addressing a = address(b, how, operand->shape, sizes, indices, false);
    xla_value gathered =
        tfc_xla_op(b, "GatherV2", XLA_LIST(as_rows(b, &a, operand), a.rows, tfc_xla_int(b, a.before.count)),
                   with_rows(b, &a, operand->shape, a.rows->shape));
    return tfc_xla_transpose(b, tfc_xla_reshape(b, gathered, a.windows_shape), tfc_xla_inverse(b, a.destinations));
}

/* Updates of rows, of which those numbered -1 are left out. */
typedef struct row_updates {
    xla_body body;
    xla_value rows;
    xla_list updates;
} row_updates;

static xla_value scatter_by_op(xla_builder *b, const char *type, xla_value target, xla_value rows, xla_value updates) {
    rows = tfc_xla_reshape(b, rows, tfc_xla_append(b, rows->shape, b->one));
    return tfc_xla_emit(b, type, TFC_ATTRS(TFC_STRING_ATTR("bad_indices_policy", "IGNORE")),
                        XLA_LIST(target, rows, updates), target->dtype, target->shape);
}

/* No row may be updated twice. */
static xla_list update_at_once(xla_builder *b, const row_updates *u, xla_list targets) {
    xla_value readable = tfc_xla_with_number(b, "Maximum", u->rows, 0);
    const xla_list present = tfc_xla_list(b, targets.count, NULL);
    for (int i = 0; i < targets.count; i++)
        present.items[i] =
            tfc_xla_op(b, "GatherV2", XLA_LIST(targets.items[i], readable, b->zero), u->updates.items[i]->shape);
    const xla_list results = tfc_xla_combine(b, u->body, present, u->updates);
    for (int i = 0; i < targets.count; i++)
        results.items[i] = scatter_by_op(b, "TensorScatterUpdate", targets.items[i], u->rows, results.items[i]);
    return results;
}

/* The state of the loop is the number of the next update, and then the targets. */
static xla_list has_updates_left(xla_builder *b, const void *context, xla_list state) {
    const row_updates *u = context;
    return tfc_xla_list(b, 1, tfc_xla_test(b, "Less", state.items[0], u->rows->shape.items[0]));
}

static xla_list update_next_row(xla_builder *b, const void *context, xla_list state) {
    const row_updates *all = context;
    xla_value next = state.items[0];
    const row_updates one = {all->body, tfc_xla_slice_axis(b, all->rows, 0, next, b->one, b->one),
                             tfc_xla_list(b, all->updates.count, NULL)};
    for (int i = 0; i < one.updates.count; i++)
        one.updates.items[i] = tfc_xla_slice_axis(b, all->updates.items[i], 0, next, b->one, b->one);
    return tfc_xla_join(b, XLA_LIST(tfc_xla_add(b, next, b->one)),
                        update_at_once(b, &one, tfc_xla_part(b, state, 1, state.count)));
}

static xla_list update_rows(xla_builder *b, const row_updates *u, xla_list targets, bool are_unique) {
    static const struct {
        char combiner[sizeof "LogicalAnd"], type[sizeof "TensorScatterUpdate"];
    } ops[] = {
        {"", "TensorScatterUpdate"},        {"AddV2", "TensorScatterAdd"},   {"Sub", "TensorScatterSub"},
        {"Maximum", "TensorScatterMax"},    {"Minimum", "TensorScatterMin"}, {"LogicalOr", "TensorScatterMax"},
        {"LogicalAnd", "TensorScatterMin"},
    };
    const char *combiner = tfc_xla_combiner(b, u->body, targets);
    for (size_t i = 0; combiner && i < TFC_COUNT_OF(ops); i++) {
        if (strcmp(combiner, ops[i].combiner) != 0)
            continue;
        const TF_DataType dtype = targets.items[0]->dtype, working = dtype == TF_BOOL ? TF_UINT8 : dtype;
        xla_value result = scatter_by_op(b, ops[i].type, tfc_xla_cast(b, targets.items[0], working), u->rows,
                                         tfc_xla_cast(b, u->updates.items[0], working));
        return tfc_xla_list(b, 1, tfc_xla_cast(b, result, dtype));
    }
    if (are_unique)
        return update_at_once(b, u, targets);
    const xla_loop loop = {{has_updates_left, u}, {update_next_row, u}};
    const xla_list state = tfc_xla_repeat(b, &loop, tfc_xla_join(b, XLA_LIST(b->zero), targets));
    return tfc_xla_part(b, state, 1, state.count);
}

/* As on XLA's CPU, a window that sticks out is left out whole. */
xla_list tfc_xla_scatter(xla_builder *b, const xla_indexing *how, xla_body body, xla_list operands, xla_value indices,
                         xla_list updates) {
    tfc_xla_require(b, operands.count > 0 && updates.count == operands.count, "each operand needs its updates");
    const xla_list whole = operands.items[0]->shape, sizes = tfc_xla_list(b, whole.count, b->one);
    const xla_ints windowed = windowed_axes(b, how, whole.count);
    for (int i = 0; i < windowed.count; i++)
        sizes.items[windowed.items[i]] = tfc_xla_dim(b, updates.items[0], how->window_axes.items[i]);
    const addressing a = address(b, how, whole, sizes, indices, true);
    const xla_list flat = XLA_LIST(tfc_xla_product(b, a.rows->shape));
    if (flat.items[0] == b->zero)
        return operands;
    xla_value rows = tfc_xla_select(b, a.is_inside, a.rows, tfc_xla_integer(b, TF_INT64, -1));
    const row_updates u = {body, tfc_xla_reshape(b, rows, flat), tfc_xla_list(b, updates.count, NULL)};
    const xla_list targets = tfc_xla_list(b, operands.count, NULL);
    for (int i = 0; i < operands.count; i++) {
        targets.items[i] = as_rows(b, &a, operands.items[i]);
        u.updates.items[i] =
            tfc_xla_reshape(b, tfc_xla_transpose(b, updates.items[i], a.destinations), with_rows(b, &a, whole, flat));
    }
    const xla_list updated = update_rows(b, &u, targets, how->has_unique_indices);
    const xla_ints order = order_of(b, &a);
    for (int i = 0; i < operands.count; i++)
        targets.items[i] = tfc_xla_transpose(b, tfc_xla_reshape(b, updated.items[i], tfc_xla_pick(b, whole, order)),
                                             tfc_xla_inverse(b, order));
    return targets;
}
