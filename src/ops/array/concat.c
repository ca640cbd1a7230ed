/* Joining tensors along an axis that they have, or a new one. */
#include "compute/arguments.h"
#include "compute/array_shapes.h"
#include "ops/array/gradients.h"
#include "ops/array/moves.h"

/* Inputs [first, first + count) follow each other in every row of the output, where rows start at `axis`. */
static TF_Code join(tfc_infer *c, int first, int count, int axis) {
    const tfc_shape whole = c->out[0].shape;
    const int64_t rows = (int64_t)tfc_dims_product(whole, 0, axis);
    const int64_t row_size = (int64_t)tfc_dims_product(whole, axis, whole.rank);
    size_t offset = 0;
    for (int i = first; i < first + count; i++) {
        const tfc_shape part = tfc_input_shape(c, i);
        const size_t size = tfc_dims_product(part, axis, part.rank);
        const tfc_axis axes[] = {{rows, row_size, (int64_t)size}, {(int64_t)size, 1, 1}};
        TFC_TRY(tfc_add_move(c, (tfc_move){.source = i, .to_offset = offset, .rank = 2, .axes = axes}));
        if (rows == 1)
            TFC_TRY(tfc_declare_part(c, i, offset * tfc_dtype_size(c->out[0].dtype)));
        offset += size;
    }
    return TF_OK;
}

/* Concat has its axis before the values, and ConcatV2 after them. */
static int first_value(const tfc_infer *c) {
    return tfc_node_is(c->node, "Concat");
}

static TF_Code concat_shape(tfc_infer *c) {
    return tfc_joined_shape(c, first_value(c), c->input_count - 1);
}

static TF_Code concat_prepare(tfc_infer *c) {
    int axis;
    TFC_TRY(tfc_input_axis(c, first_value(c) ? 0 : c->input_count - 1, c->out[0].shape.rank, &axis));
    return join(c, first_value(c), c->input_count - 1, axis);
}

const tfc_op tfc_op_Concat = TFC_MOVING_OP(concat_shape, concat_prepare);
const tfc_op tfc_op_ConcatV2 = TFC_MOVING_OP(concat_shape, concat_prepare, .grad = tfc_concat_grad);

static TF_Code merge_input_shapes(tfc_infer *c, tfc_shape *out) {
    *out = tfc_input_shape(c, 0);
    for (int i = 1; i < c->input_count; i++)
        if (!tfc_shape_equal(*out, tfc_input_shape(c, i)))
            TFC_TRY(tfc_merge_shapes(c, *out, tfc_input_shape(c, i), out));
    return TF_OK;
}

static TF_Code pack_shape(tfc_infer *c) {
    tfc_shape part;
    TFC_TRY(merge_input_shapes(c, &part));
    if (part.rank < 0)
        return TF_OK;
    int axis;
    int64_t *dims;
    TFC_TRY(tfc_resolve_axis(tfc_attr_int(c->attrs, "axis"), part.rank + 1, &axis, c->status));
    TFC_TRY(tfc_new_output_shape(c, 0, part.rank + 1, &dims));
    for (int i = 0; i <= part.rank; i++)
        dims[i] = i == axis ? c->input_count : part.dims[i - (i > axis)];
    return TF_OK;
}

static TF_Code pack_prepare(tfc_infer *c) {
    int axis;
    TFC_TRY(tfc_resolve_axis(tfc_attr_int(c->attrs, "axis"), c->out[0].shape.rank, &axis, c->status));
    return join(c, 0, c->input_count, axis);
}

const tfc_op tfc_op_Pack = TFC_MOVING_OP(pack_shape, pack_prepare, .grad = tfc_pack_grad);

/* Each input is one row of the declared shape. */
static TF_Code parallel_concat_shape(tfc_infer *c) {
    const tfc_shape whole = tfc_attr_shape(c->attrs, "shape");
    if (!tfc_shape_is_known(whole) || whole.rank == 0 || whole.dims[0] != c->input_count)
        return tfc_invalid(c, "shape must be whole and have %d rows, but is %s", c->input_count, TFC_SHAPE_TEXT(whole));
    tfc_shape row, part;
    TFC_TRY(tfc_concat_shapes(c, TFC_SHAPE(1), tfc_shape_slice(whole, 1, whole.rank), &row));
    TFC_TRY(merge_input_shapes(c, &part));
    TFC_TRY(tfc_merge_shapes(c, row, part, &row));
    return tfc_set_output_shape(c, 0, whole);
}

const tfc_op tfc_op_ParallelConcat = TFC_MOVING_OP(parallel_concat_shape, pack_prepare);
