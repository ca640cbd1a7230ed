/* Slices: taking them, and writing them into a copy or into zeros. */
#include "compute/slice.h"

#include <inttypes.h>

#include "compute/arguments.h"
#include "ops/array/gradients.h"
#include "ops/array/moves.h"

static TF_Code slice_shape(tfc_infer *c) {
    tfc_shape vector, input, size;
    int64_t *begin, *dims;
    TFC_TRY(tfc_input_with_rank(c, 1, 1, &vector));
    TFC_TRY(tfc_merge_shapes(c, vector, tfc_input_shape(c, 2), &vector));
    TFC_TRY(tfc_input_with_entries(c, vector.dims[0], &input));
    TFC_TRY(tfc_input_ints(c, 1, &begin));
    TFC_TRY(tfc_input_as_partial_shape(c, 2, &size));
    if (input.rank < 0)
        return TF_OK;
    const bool has_sizes = tfc_input_value(c, 2) != NULL;
    TFC_TRY(tfc_new_output_shape(c, 0, input.rank, &dims));
    for (int i = 0; i < input.rank; i++) {
        const int64_t dim = input.dims[i], start = begin ? begin[i] : 0;
        dims[i] = tfc_shape_dim(size, i);
        if (start < 0 || (dim >= 0 && TFC_MAX(dims[i], 0) > dim - start))
            return tfc_when_run(
                c, tfc_invalid(c, "a slice of size %" PRId64 " from %" PRId64 " is outside axis %d of the shape %s",
                               dims[i], start, i, TFC_SHAPE_TEXT(input)));
        if (dims[i] < 0 && has_sizes && begin)
            dims[i] = dim >= 0 ? dim - start : tfc_combine_dims(c->symbols, TFC_SIZE_SUBTRACT, dim, start);
    }
    return TF_OK;
}

static TF_Code slice_prepare(tfc_infer *c) {
    const tfc_shape slice = c->out[0].shape;
    const tfc_tensor *begin = tfc_input_value(c, 1);
    tfc_axis *axes;
    TFC_TRY(tfc_new_axes(c, slice.rank, &axes));
    tfc_block_axes(slice, slice, tfc_input_shape(c, 0), axes);
    size_t offset = 0;
    for (int i = 0; i < slice.rank; i++)
        offset += (size_t)tfc_tensor_int(begin, (size_t)i) * (size_t)axes[i].from;
    return tfc_add_move(c, (tfc_move){.from_offset = offset, .rank = slice.rank, .axes = axes});
}

const tfc_op tfc_op_Slice = TFC_MOVING_OP(slice_shape, slice_prepare, .grad = tfc_slice_grad);

static TF_Code strided_slice_shape(tfc_infer *c) {
    tfc_strided_slice slice;
    TFC_TRY(tfc_infer_slice(c, tfc_input_shape(c, 0), &slice));
    c->out[0].shape = slice.shape;
    return TF_OK;
}

static TF_Code strided_slice_prepare(tfc_infer *c) {
    tfc_strided_slice slice;
    TFC_TRY(tfc_infer_slice(c, tfc_input_shape(c, 0), &slice));
    return tfc_add_move(c,
                        (tfc_move){.from_offset = (size_t)slice.offset, .rank = slice.shape.rank, .axes = slice.axes});
}

const tfc_op tfc_op_StridedSlice =
    TFC_MOVING_OP(strided_slice_shape, strided_slice_prepare, .grad = tfc_strided_slice_grad);

static TF_Code slice_update_run(const tfc_call *k) {
    TFC_TRY(tfc_reuse_input(k, 0, 0));
    return tfc_assign_slice(k, k->out[0]);
}

const tfc_op tfc_op_TensorStridedSliceUpdate = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = tfc_unchanged_shape, .run = slice_update_run};

static TF_Code check_gradient(tfc_infer *c) {
    tfc_strided_slice slice;
    TFC_TRY(tfc_infer_slice(c, c->out[0].shape, &slice));
    return tfc_merge_shapes(c, slice.shape, tfc_input_shape(c, 4), &slice.shape);
}

static TF_Code slice_gradient_shape(tfc_infer *c) {
    TFC_TRY(tfc_input_as_shape(c, 0, &c->out[0].shape));
    return tfc_when_run(c, check_gradient(c));
}

static TF_Code slice_gradient_run(const tfc_call *k) {
    tfc_clear_elements(k->out[0]->dtype, k->out[0]->data, k->out[0]->count);
    return tfc_assign_slice(k, k->out[0]);
}

const tfc_op tfc_op_StridedSliceGrad = {.flags = TFC_OP_PURE, .shape = slice_gradient_shape, .run = slice_gradient_run};
