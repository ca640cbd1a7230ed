/* Tensors of one value, or of two. */
#include <inttypes.h>

#include "ops/array/arguments.h"
#include "ops/array/gradients.h"
#include "ops/array/moves.h"
#include "ops/list/arithmetic.h"

static TF_Code fill_from(tfc_infer *c, int source) {
    const tfc_axis axis = {tfc_shape_count(c->out[0].shape), 1, 0};
    return tfc_add_move(c, (tfc_move){.source = source, .rank = 1, .axes = &axis});
}

static TF_Code fill_shape(tfc_infer *c) {
    TFC_TRY(tfc_require_scalar_like(c, 1));
    if (!tfc_is_scalar_for_vector(c, 0))
        return tfc_input_as_shape(c, 0, &c->out[0].shape);
    int64_t size = TFC_UNKNOWN;
    bool known;
    TFC_TRY(tfc_input_int(c, 0, &size, &known));
    if (known && size < 0)
        return tfc_invalid(c, "dims has the negative dimension %" PRId64, size);
    return tfc_set_output_shape(c, 0, TFC_SHAPE(size));
}

static TF_Code fill_prepare(tfc_infer *c) {
    return fill_from(c, 1);
}

const tfc_op tfc_op_Fill = TFC_MOVING_OP(fill_shape, fill_prepare, .grad = tfc_fill_grad);

static TF_Code empty_shape(tfc_infer *c) {
    return tfc_input_as_shape(c, 0, &c->out[0].shape);
}

static TF_Code zeros_prepare(tfc_infer *c) {
    return fill_from(c, TFC_FROM_ZERO);
}

/* Zeros even when not asked for, so that no stale memory shows. */
const tfc_op tfc_op_Empty = {
    .flags = TFC_OP_PURE, .shape = empty_shape, .prepare = zeros_prepare, .run = tfc_run_moves};

static TF_Code zeros_like_shape(tfc_infer *c) {
    c->out[0].content_dtype = c->in[0].content_dtype;
    c->out[0].content_shape = c->in[0].content_shape;
    return tfc_unchanged_shape(c);
}

static TF_Code zeros_like_run(const tfc_call *k) {
    return k->out[0]->dtype == TF_VARIANT ? tfc_zero_variants(k) : tfc_run_moves(k);
}

const tfc_op tfc_op_ZerosLike = {.flags = TFC_OP_PURE,
                                 .shape = zeros_like_shape,
                                 .prepare = zeros_prepare,
                                 .run = zeros_like_run,
                                 .grad = tfc_no_grad};

static TF_Code ones_like_run(const tfc_call *k) {
    tfc_tensor *ones = k->out[0];
    if (ones->count == 0)
        return TF_OK;
    tfc_tensor_set_int(ones, 0, 1);
    return tfc_fill(k, ones->dtype, tfc_tensor_at(ones, 1), ones->data, ones->count - 1);
}

const tfc_op tfc_op_OnesLike = {
    .flags = TFC_OP_PURE, .shape = tfc_unchanged_shape, .run = ones_like_run, .grad = tfc_no_grad};

enum { INDICES, DEPTH, ON_VALUE, OFF_VALUE };

static int64_t one_hot_axis(tfc_attrs attrs, tfc_shape indices) {
    const int64_t axis = tfc_attr_int(attrs, "axis");
    return axis == -1 ? indices.rank : axis;
}

static TF_Code one_hot_shape(tfc_infer *c) {
    const tfc_shape indices = tfc_input_shape(c, INDICES);
    int64_t depth = TFC_UNKNOWN, *dims;
    bool known;
    TFC_TRY(tfc_require_scalars(c, DEPTH, 3));
    TFC_TRY(tfc_input_int(c, DEPTH, &depth, &known));
    if (known && depth < 0)
        return tfc_invalid(c, "depth must not be negative, but is %" PRId64, depth);
    if (indices.rank < 0)
        return TF_OK;
    const int64_t axis = one_hot_axis(c->attrs, indices);
    if (axis < 0 || axis > indices.rank)
        return tfc_when_run(c, tfc_invalid(c, "axis %" PRId64 " is outside [-1, %d]", axis, indices.rank));
    TFC_TRY(tfc_new_output_shape(c, 0, indices.rank + 1, &dims));
    for (int i = 0; i <= indices.rank; i++)
        dims[i] = i == axis ? depth : indices.dims[i - (i > axis)];
    return TF_OK;
}

static TF_Code one_hot_run(const tfc_call *k) {
    tfc_tensor *hot = k->out[0];
    const int axis = (int)one_hot_axis(k->attrs, k->in[INDICES]->shape);
    const size_t depth = (size_t)hot->shape.dims[axis], inner = tfc_dims_product(hot->shape, axis + 1, hot->shape.rank);
    const int64_t *index = tfc_input_indices(k, INDICES);
    if (!index)
        return TF_RESOURCE_EXHAUSTED;
    TFC_TRY(tfc_fill(k, hot->dtype, hot->data, k->in[OFF_VALUE]->data, hot->count));
    for (size_t start = 0; start < hot->count; start += depth * inner) {
        for (size_t i = 0; i < inner; i++, index++) {
            if ((uint64_t)*index >= depth)
                continue;
            void *element = tfc_tensor_at(hot, start + (size_t)*index * inner + i);
            TFC_TRY(tfc_copy_elements(hot->dtype, element, k->in[ON_VALUE]->data, 1, k->status));
        }
    }
    return TF_OK;
}

const tfc_op tfc_op_OneHot = {.flags = TFC_OP_PURE, .shape = one_hot_shape, .run = one_hot_run, .grad = tfc_no_grad};
