/* Cutting a tensor into parts along an axis. */
#include <inttypes.h>

#include "compute/arguments.h"
#include "compute/shapes.h"
#include "ops/array/gradients.h"
#include "ops/array/moves.h"

/* The outputs follow each other in every row of the input, where rows start at `axis`. */
static TF_Code cut(tfc_infer *c, int input, int axis) {
    const tfc_shape whole = tfc_input_shape(c, input);
    const int64_t rows = (int64_t)tfc_dims_product(whole, 0, axis);
    const int64_t row_size = (int64_t)tfc_dims_product(whole, axis, whole.rank);
    size_t offset = 0;
    for (int i = 0; i < c->output_count; i++) {
        const tfc_shape part = c->out[i].shape;
        const size_t size = tfc_dims_product(part, axis, part.rank);
        const tfc_axis axes[] = {{rows, (int64_t)size, row_size}, {(int64_t)size, 1, 1}};
        if (rows == 1)
            TFC_TRY(tfc_set_output_view(c, i, input, offset * tfc_dtype_size(c->in[input].dtype)));
        else
            TFC_TRY(tfc_add_move(c, (tfc_move){i, input, .from_offset = offset, .rank = 2, .axes = axes}));
        offset += size;
    }
    return TF_OK;
}

/* The whole's shape with `size` along the axis. With an unknown axis only the rank carries over. */
static TF_Code set_part_shape(tfc_infer *c, int output, tfc_shape whole, int axis, int64_t size) {
    int64_t *dims;
    TFC_TRY(tfc_edit_output_shape(c, output, whole, &dims));
    for (int i = 0; i < whole.rank; i++) {
        const bool may_shrink = c->output_count > 1 && (axis < 0 || i == axis);
        dims[i] = i == axis && size != TFC_UNKNOWN ? size : may_shrink ? TFC_UNKNOWN : dims[i];
    }
    return TF_OK;
}

static TF_Code split_shape(tfc_infer *c) {
    const tfc_shape whole = tfc_input_shape(c, 1);
    int axis;
    TFC_TRY(tfc_input_axis(c, 0, whole.rank, &axis));
    const int64_t dim = axis < 0 ? TFC_UNKNOWN : whole.dims[axis];
    if (dim >= 0 && dim % c->output_count != 0)
        return tfc_invalid(c, "axis %d of the shape %s does not divide into %d equal parts", axis,
                           TFC_SHAPE_TEXT(whole), c->output_count);
    for (int i = 0; i < c->output_count; i++)
        TFC_TRY(set_part_shape(c, i, whole, axis,
                               dim < 0 ? tfc_combine_dims(c->symbols, TFC_SIZE_FLOOR_DIVIDE, dim, c->output_count)
                                       : dim / c->output_count));
    return TF_OK;
}

static TF_Code split_prepare(tfc_infer *c) {
    int axis;
    TFC_TRY(tfc_input_axis(c, 0, tfc_input_shape(c, 1).rank, &axis));
    return cut(c, 1, axis);
}

const tfc_op tfc_op_Split = TFC_MOVING_OP(split_shape, split_prepare, .grad = tfc_split_grad);

/* Checks the sizes against the dimension, and gives the one -1 among them what the others leave, if that is known. */
static TF_Code complete_sizes(tfc_infer *c, int64_t dim, int64_t *sizes) {
    int64_t total = 0, *rest = NULL;
    for (int i = 0; i < c->output_count; i++) {
        if (sizes[i] == -1 && !rest)
            rest = &sizes[i];
        else if (sizes[i] < 0)
            return tfc_invalid(c, "size %d is %" PRId64 ", but only one may be negative, and only -1", i, sizes[i]);
        else
            TFC_TRY(tfc_add_dims(c, total, sizes[i], &total));
    }
    if (dim >= 0 && (rest ? total > dim : total != dim))
        return tfc_invalid(c, "the sizes add up to %" PRId64 ", but the dimension is %" PRId64, total, dim);
    if (rest && dim >= 0)
        *rest = dim - total;
    return TF_OK;
}

static TF_Code split_v_shape(tfc_infer *c) {
    const tfc_shape whole = tfc_input_shape(c, 0);
    TFC_TRY(tfc_require_shape(c, 1, TFC_SHAPE(c->output_count)));
    int axis;
    int64_t *sizes;
    TFC_TRY(tfc_input_axis(c, 2, whole.rank, &axis));
    TFC_TRY(tfc_input_ints(c, 1, &sizes));
    if (sizes)
        TFC_TRY(complete_sizes(c, axis < 0 ? TFC_UNKNOWN : whole.dims[axis], sizes));
    for (int i = 0; i < c->output_count; i++)
        TFC_TRY(set_part_shape(c, i, whole, axis, sizes ? sizes[i] : TFC_UNKNOWN));
    return TF_OK;
}

static TF_Code split_v_prepare(tfc_infer *c) {
    int axis;
    TFC_TRY(tfc_input_axis(c, 2, tfc_input_shape(c, 0).rank, &axis));
    return cut(c, 0, axis);
}

const tfc_op tfc_op_SplitV = TFC_MOVING_OP(split_v_shape, split_v_prepare, .grad = tfc_split_v_grad);

static TF_Code unpack_shape(tfc_infer *c) {
    const tfc_shape whole = tfc_input_shape(c, 0);
    if (whole.rank < 0)
        return TF_OK;
    int axis;
    TFC_TRY(tfc_resolve_axis(tfc_attr_int(c->attrs, "axis"), whole.rank, &axis, c->status));
    int64_t count;
    if (tfc_merge_dims(c, whole.dims[axis], c->output_count, &count) != TF_OK)
        return tfc_invalid(c, "cannot unpack axis %d of the shape %s into %d tensors", axis, TFC_SHAPE_TEXT(whole),
                           c->output_count);
    tfc_shape part;
    TFC_TRY(tfc_concat_shapes(c, tfc_shape_slice(whole, 0, axis), tfc_shape_slice(whole, axis + 1, whole.rank), &part));
    for (int i = 0; i < c->output_count; i++)
        c->out[i].shape = part;
    return TF_OK;
}

static TF_Code unpack_prepare(tfc_infer *c) {
    int axis;
    TFC_TRY(tfc_resolve_axis(tfc_attr_int(c->attrs, "axis"), tfc_input_shape(c, 0).rank, &axis, c->status));
    return cut(c, 0, axis);
}

const tfc_op tfc_op_Unpack = TFC_MOVING_OP(unpack_shape, unpack_prepare, .grad = tfc_unpack_grad);
