/* Reversing the elements along axes. */
#include <inttypes.h>

#include "base/limits.h"
#include "compute/arguments.h"
#include "ops/array/gradients.h"
#include "ops/array/moves.h"

/* Reverse has a truth value for each axis, and ReverseV2 a list of axes. Marks none while they are unknown. */
static TF_Code mark_axes(tfc_infer *c, int rank, bool is_reversed[TFC_MAX_RANK]) {
    const tfc_tensor *axes = tfc_input_value(c, 1);
    for (size_t i = 0; axes && rank >= 0 && i < axes->count; i++) {
        int axis;
        if (axes->dtype == TF_BOOL) {
            is_reversed[i] = tfc_tensor_int(axes, i) != 0;
            continue;
        }
        TFC_TRY(tfc_resolve_axis(tfc_tensor_int(axes, i), rank, &axis, c->status));
        if (is_reversed[axis])
            return tfc_invalid(c, "axis %d is named twice", axis);
        is_reversed[axis] = true;
    }
    return TF_OK;
}

static TF_Code reverse_shape(tfc_infer *c) {
    tfc_shape vector;
    bool is_reversed[TFC_MAX_RANK] = {0};
    TFC_TRY(tfc_input_with_rank(c, 1, 1, &vector));
    TFC_TRY(tfc_input_with_entries(c, c->in[1].dtype == TF_BOOL ? vector.dims[0] : TFC_UNKNOWN, &c->out[0].shape));
    return mark_axes(c, c->out[0].shape.rank, is_reversed);
}

static TF_Code reverse_prepare(tfc_infer *c) {
    const tfc_shape shape = c->out[0].shape;
    bool is_reversed[TFC_MAX_RANK] = {0};
    tfc_axis *axes;
    if (tfc_shape_count(shape) <= 0)
        return TF_OK;
    TFC_TRY(mark_axes(c, shape.rank, is_reversed));
    TFC_TRY(tfc_new_axes(c, shape.rank, &axes));
    tfc_block_axes(shape, shape, shape, axes);
    size_t last = 0;
    for (int i = 0; i < shape.rank; i++) {
        if (is_reversed[i]) {
            last += (size_t)((axes[i].size - 1) * axes[i].from);
            axes[i].from = -axes[i].from;
        }
    }
    return tfc_add_move(c, (tfc_move){.from_offset = last, .rank = shape.rank, .axes = axes});
}

const tfc_op tfc_op_Reverse = TFC_MOVING_OP(reverse_shape, reverse_prepare);
const tfc_op tfc_op_ReverseV2 = TFC_MOVING_OP(reverse_shape, reverse_prepare, .grad = tfc_self_adjoint_grad);

static TF_Code reverse_sequence_shape(tfc_infer *c) {
    const tfc_shape input = tfc_input_shape(c, 0);
    const int64_t batch = tfc_attr_int(c->attrs, "batch_dim"), time = tfc_attr_int(c->attrs, "seq_dim");
    tfc_shape lengths;
    int64_t *dims;
    TFC_TRY(tfc_input_with_rank(c, 1, 1, &lengths));
    if (input.rank < 0)
        return TF_OK;
    if (batch == time)
        return tfc_when_run(c, tfc_invalid(c, "batch_dim and seq_dim must differ"));
    if (TFC_MIN(batch, time) < 0 || TFC_MAX(batch, time) >= input.rank)
        return tfc_invalid(c, "batch_dim %" PRId64 " and seq_dim %" PRId64 " must be axes of the shape %s", batch, time,
                           TFC_SHAPE_TEXT(input));
    TFC_TRY(tfc_edit_output_shape(c, 0, input, &dims));
    return tfc_merge_dims(c, dims[batch], lengths.dims[0], &dims[batch]);
}

/* Copies `count` steps of one sequence, from the element `from` on, forward for a direction of 1 or backward for -1. */
static TF_Code copy_steps(const tfc_call *k, int batch, int time, int64_t to, int64_t from, int64_t count,
                          int direction) {
    const tfc_shape shape = k->in[0]->shape;
    if (count == 0)
        return TF_OK;
    tfc_axis *axes = tfc_scratch(k, (size_t)shape.rank, sizeof *axes);
    if (!axes)
        return TF_RESOURCE_EXHAUSTED;
    tfc_block_axes(shape, shape, shape, axes);
    axes[batch].size = 1;
    axes[time].size = count;
    axes[time].from *= direction;
    return tfc_copy_strided(k, k->in[0]->dtype, tfc_tensor_at(k->out[0], (size_t)to),
                            tfc_tensor_at(k->in[0], (size_t)from), shape.rank, axes);
}

static TF_Code reverse_sequence_run(const tfc_call *k) {
    const tfc_shape shape = k->in[0]->shape;
    const int batch = (int)tfc_attr_int(k->attrs, "batch_dim"), time = (int)tfc_attr_int(k->attrs, "seq_dim");
    const int64_t batch_step = (int64_t)tfc_dims_product(shape, batch + 1, shape.rank);
    const int64_t step = (int64_t)tfc_dims_product(shape, time + 1, shape.rank), steps = shape.dims[time];
    for (int64_t i = 0; i < shape.dims[batch]; i++) {
        const int64_t length = tfc_tensor_int(k->in[1], (size_t)i);
        if (length < 0 || length > steps)
            return tfc_invalid(k, "the sequence length %" PRId64 " is outside [0, %" PRId64 "]", length, steps);
        if (k->in[0]->count == 0)
            continue;
        const int64_t start = i * batch_step, end = start + length * step;
        TFC_TRY(copy_steps(k, batch, time, start, end - step, length, -1));
        TFC_TRY(copy_steps(k, batch, time, end, end, steps - length, 1));
    }
    return TF_OK;
}

const tfc_op tfc_op_ReverseSequence = {
    .flags = TFC_OP_PURE, .shape = reverse_sequence_shape, .run = reverse_sequence_run, .grad = tfc_self_adjoint_grad};
