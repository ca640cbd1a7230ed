/* Reading and writing a block whose corner is known only at run time. A block that would stick out is moved back in. */
#include <inttypes.h>

#include "compute/strided.h"

static TF_Code require_one_for_each_axis(tfc_infer *c, int input) {
    tfc_shape vector;
    TFC_TRY(tfc_input_with_rank(c, input, 1, &vector));
    int rank = tfc_input_shape(c, 0).rank;
    if (rank >= 0 && vector.dims[0] >= 0 && vector.dims[0] != rank)
        return tfc_invalid(c, "%s has %" PRId64 " elements, for an input of rank %d", c->node->def->inputs[input].name,
                           vector.dims[0], rank);
    return TF_OK;
}

static TF_Code check_block(tfc_infer *c, tfc_shape block, int corner) {
    tfc_shape whole = tfc_input_shape(c, 0);
    TFC_TRY(require_one_for_each_axis(c, corner));
    if (whole.rank < 0 || block.rank < 0)
        return TF_OK;
    bool fits = block.rank == whole.rank;
    for (int i = 0; fits && i < whole.rank; i++)
        fits = whole.dims[i] < 0 || block.dims[i] <= whole.dims[i];
    if (!fits)
        return tfc_invalid(c, "a block of shape %s does not fit in an input of shape %s", TFC_SHAPE_TEXT(block),
                           TFC_SHAPE_TEXT(whole));
    return TF_OK;
}

/* In elements from the start of `whole`. */
static size_t offset_of_block(tfc_shape whole, tfc_shape block, const tfc_tensor *corner) {
    size_t offset = 0;
    for (int i = 0; i < whole.rank; i++) {
        int64_t start = TFC_MAX(tfc_tensor_int(corner, (size_t)i), 0);
        offset = offset * (size_t)whole.dims[i] + (size_t)TFC_MIN(start, whole.dims[i] - block.dims[i]);
    }
    return offset;
}

static TF_Code copy_block(const tfc_call *k, tfc_shape block, tfc_tensor *to, size_t to_offset, const tfc_tensor *from,
                          size_t from_offset) {
    if (tfc_shape_count(block) == 0)
        return TF_OK;
    tfc_axis *axes = tfc_scratch(k, (size_t)block.rank, sizeof *axes);
    if (!axes)
        return TF_RESOURCE_EXHAUSTED;
    tfc_block_axes(block, to->shape, from->shape, axes);
    return tfc_copy_strided(k, to->dtype, tfc_tensor_at(to, to_offset), tfc_tensor_at(from, from_offset), block.rank,
                            axes);
}

static TF_Code slice_shape(tfc_infer *c) {
    TFC_TRY(tfc_input_as_shape(c, 2, &c->out[0].shape));
    int64_t *dims;
    if (c->out[0].shape.rank < 0 && tfc_input_shape(c, 0).rank >= 0)
        TFC_TRY(tfc_new_output_shape(c, 0, tfc_input_shape(c, 0).rank, &dims));
    return tfc_when_run(c, check_block(c, c->out[0].shape, 1));
}

static TF_Code slice_run(const tfc_call *k) {
    const tfc_shape block = k->out[0]->shape;
    return copy_block(k, block, k->out[0], 0, k->in[0], offset_of_block(k->in[0]->shape, block, k->in[1]));
}

const tfc_op tfc_op_XlaDynamicSlice = {
    .flags = TFC_OP_PURE | TFC_OP_TAKES_SYMBOLS, .shape = slice_shape, .run = slice_run};

static TF_Code update_shape(tfc_infer *c) {
    TFC_TRY(tfc_when_run(c, check_block(c, tfc_input_shape(c, 1), 2)));
    return tfc_unchanged_shape(c);
}

static TF_Code update_run(const tfc_call *k) {
    const tfc_shape block = k->in[1]->shape;
    size_t offset = offset_of_block(k->in[0]->shape, block, k->in[2]);
    TFC_TRY(tfc_reuse_input(k, 0, 0));
    return copy_block(k, block, k->out[0], offset, k->in[1], 0);
}

const tfc_op tfc_op_XlaDynamicUpdateSlice = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS | TFC_OP_TAKES_SYMBOLS, .shape = update_shape, .run = update_run};
