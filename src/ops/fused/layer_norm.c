/* _LayerNorm, which the planner makes: it normalises over the last axes, as many as the gain and the bias have. */
#include "op/op.h"

static TF_Code layer_norm_shape(tfc_infer *c) {
    tfc_shape x = tfc_input_shape(c, 0), row = tfc_input_shape(c, 1);
    TFC_TRY(tfc_require_min_rank(c, 0, row.rank));
    if (x.rank >= 0 && row.rank >= 0)
        TFC_TRY(tfc_merge_shapes(c, tfc_shape_slice(x, x.rank - row.rank, x.rank), row, &row));
    return tfc_unchanged_shape(c);
}

static TF_Code layer_norm_prepare(tfc_infer *c) {
    float *epsilon = tfc_new_state(c, sizeof *epsilon);
    if (!epsilon)
        return tfc_out_of_memory(c->status);
    *epsilon = tfc_attr_float(c->attrs, "epsilon");
    return TF_OK;
}

static void normalize_rows(void *context, size_t begin, size_t end, int worker) {
    (void)worker;
    const tfc_call *k = context;
    size_t n = k->in[1]->count;
    k->isa->normalization->layer_norm(end - begin, n, *(const float *)k->state, k->in[1]->data, k->in[2]->data,
                                      tfc_tensor_at(k->in[0], begin * n), tfc_tensor_at(k->out[0], begin * n));
}

static TF_Code layer_norm_run(const tfc_call *k) {
    size_t n = k->in[1]->count;
    tfc_parallel_for(k->pool, k->in[0]->count / n, 20 + n / 3, normalize_rows, (void *)k);
    return TF_OK;
}

const tfc_op tfc_op__LayerNorm = {.flags = TFC_OP_PURE | TFC_OP_IN_PLACE,
                                  .shape = layer_norm_shape,
                                  .prepare = layer_norm_prepare,
                                  .run = layer_norm_run,
                                  .signature =
                                      "_LayerNorm(x: float, gain: float, bias: float) -> (y: float) {epsilon: float}"};
