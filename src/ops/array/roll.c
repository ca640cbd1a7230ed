/* Roll: rotating the elements along axes. */
#include "compute/strided.h"
#include "op/op.h"
#include "ops/array/gradients.h"

static TF_Code roll_shape(tfc_infer *c) {
    tfc_shape both;
    TFC_TRY(tfc_require_min_rank(c, 0, 1));
    TFC_TRY(tfc_require_rank_in(c, 1, 0, 1));
    TFC_TRY(tfc_merge_shapes(c, tfc_input_shape(c, 1), tfc_input_shape(c, 2), &both));
    return tfc_unchanged_shape(c);
}

/* Each axis's total shift, within its length. */
static TF_Code sum_shifts(const tfc_call *k, int64_t *shifts) {
    const tfc_shape shape = k->in[0]->shape;
    memset(shifts, 0, (size_t)shape.rank * sizeof *shifts);
    for (size_t i = 0; i < k->in[1]->count; i++) {
        int axis;
        TFC_TRY(tfc_resolve_axis(tfc_tensor_int(k->in[2], i), shape.rank, &axis, k->status));
        const int64_t dim = shape.dims[axis];
        if (k->in[0]->count > 0)
            shifts[axis] = (shifts[axis] + tfc_tensor_int(k->in[1], i) % dim + dim) % dim;
    }
    return TF_OK;
}

/* A shift cuts its axis in two parts that swap places. Each bit of `block` picks a part of one such axis. */
static TF_Code roll_run(const tfc_call *k) {
    const tfc_tensor *x = k->in[0];
    const int rank = x->shape.rank;
    int64_t *shifts = tfc_scratch(k, (size_t)rank, sizeof *shifts);
    tfc_axis *axes = tfc_scratch(k, (size_t)rank, sizeof *axes);
    if (!shifts || !axes)
        return TF_RESOURCE_EXHAUSTED;
    TFC_TRY(sum_shifts(k, shifts));
    size_t blocks = x->count > 0;
    for (int i = 0; i < rank; i++)
        blocks <<= shifts[i] != 0;
    for (size_t block = 0; block < blocks; block++) {
        size_t to = 0, from = 0, bits = block;
        tfc_block_axes(x->shape, x->shape, x->shape, axes);
        for (int i = 0; i < rank; i++) {
            const bool wraps = shifts[i] != 0 && (bits & 1);
            const int64_t rest = axes[i].size - shifts[i];
            bits >>= shifts[i] != 0;
            axes[i].size = wraps ? shifts[i] : rest;
            from += wraps ? (size_t)(rest * axes[i].from) : 0;
            to += wraps ? 0 : (size_t)(shifts[i] * axes[i].to);
        }
        TFC_TRY(tfc_copy_strided(k, x->dtype, tfc_tensor_at(k->out[0], to), tfc_tensor_at(x, from), rank, axes));
    }
    return TF_OK;
}

const tfc_op tfc_op_Roll = {.flags = TFC_OP_PURE, .shape = roll_shape, .run = roll_run, .grad = tfc_roll_grad};
