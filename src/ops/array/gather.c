/* Gathering slices by index. */
#include "compute/gather.h"
#include "ops/array/gradients.h"

#include <inttypes.h>

/* Gather has neither an axis nor batch_dims. */
static TF_Code read_axes(tfc_infer *c, tfc_gather_axes *axes, bool *known) {
    *axes = (tfc_gather_axes){0, tfc_attr_int(c->attrs, "batch_dims")};
    *known = true;
    if (c->input_count == 2)
        return TF_OK;
    TFC_TRY(tfc_require_rank(c, 2, 0));
    return tfc_input_int(c, 2, &axes->axis, known);
}

static TF_Code gather_shape(tfc_infer *c) {
    const tfc_shape params = tfc_input_shape(c, 0), indices = tfc_input_shape(c, 1);
    tfc_gather_axes axes;
    bool known;
    TFC_TRY(tfc_require_min_rank(c, 0, 1));
    TFC_TRY(read_axes(c, &axes, &known));
    if (known) {
        const TF_Code code = tfc_gather_shape(params, indices, axes, c->region, &c->out[0].shape, c->status);
        return axes.batch_dims == 0 ? code : tfc_when_run(c, code);
    }
    if (params.rank < 0 || indices.rank < 0)
        return TF_OK;
    if (axes.batch_dims < -indices.rank || axes.batch_dims > indices.rank)
        return tfc_invalid(c, "batch_dims %" PRId64 " exceeds the rank of the indices", axes.batch_dims);
    const int64_t index_rank = axes.batch_dims < 0 ? -axes.batch_dims : indices.rank - axes.batch_dims;
    int64_t *dims;
    return tfc_new_output_shape(c, 0, params.rank - 1 + index_rank, &dims);
}

static TF_Code gather_prepare(tfc_infer *c) {
    tfc_gather_axes *axes = tfc_new_state(c, sizeof *axes);
    bool known;
    return axes ? read_axes(c, axes, &known) : tfc_out_of_memory(c->status);
}

static TF_Code gather_run(const tfc_call *k) {
    return tfc_gather(k, k->in[0], *(const tfc_gather_axes *)k->state);
}

enum { GATHER_FLAGS = TFC_OP_PURE | TFC_OP_MOVES_VALUES | TFC_OP_TAKES_SYMBOLS };

const tfc_op tfc_op_Gather = {
    .flags = GATHER_FLAGS, .shape = gather_shape, .prepare = gather_prepare, .run = gather_run};
const tfc_op tfc_op_GatherV2 = {.flags = GATHER_FLAGS,
                                .shape = gather_shape,
                                .prepare = gather_prepare,
                                .run = gather_run,
                                .grad = tfc_gather_grad};

static TF_Code gather_nd_shape(tfc_infer *c) {
    return tfc_gather_nd_shape(tfc_input_shape(c, 0), tfc_input_shape(c, 1), c->region, &c->out[0].shape, c->status);
}

static TF_Code gather_nd_run(const tfc_call *k) {
    return tfc_gather_nd(k, k->in[0]);
}

const tfc_op tfc_op_GatherNd = {
    .flags = TFC_OP_PURE, .shape = gather_nd_shape, .run = gather_nd_run, .grad = tfc_gather_nd_grad};
