/* An activation of doubles together with its derivative, which needs the same exponential. */
#include "compute/elementwise.h"

enum { COST = 64 }; /* As for tfc_broadcast_run. */

static TF_Code slopes_shape(tfc_infer *c) {
    c->out[0].shape = c->out[1].shape = tfc_input_shape(c, 0);
    return TF_OK;
}

typedef struct slopes {
    const tfc_broadcast *blocks;
} slopes;

static TF_Code slopes_prepare(tfc_infer *c) {
    slopes *state = tfc_new_state(c, sizeof *state);
    const tfc_broadcast_input x = {tfc_input_shape(c, 0), sizeof(double)};
    if (!state || !(state->blocks = tfc_broadcast_new(c->region, x.shape, 1, &x, SIZE_MAX)))
        return tfc_out_of_memory(c->status);
    return TF_OK;
}

static void compute_block(const void *context, size_t first, size_t n, const void *const in[]) {
    const tfc_call *k = context;
    const tfc_sloped_loop loop = k->isa->sloped_loops[*(const tfc_sloped_function *)k->data];
    loop(n, in[0], tfc_tensor_at(k->out[0], first), tfc_tensor_at(k->out[1], first));
}

static TF_Code slopes_run(const tfc_call *k) {
    const slopes *state = k->state;
    tfc_broadcast_run(k, state->blocks, (const void *[]){k->in[0]->data}, COST, compute_block, k);
    return TF_OK;
}

/* Only for an instruction set that has sloped_loops. */
#define WITH_SLOPE(name, function)                                                                                     \
    .flags = TFC_OP_PURE | TFC_OP_IN_PLACE | TFC_OP_TAKES_SYMBOLS, .shape = slopes_shape, .prepare = slopes_prepare,   \
    .run = slopes_run, .data = &(const tfc_sloped_function){function},                                                 \
    .signature = name "(x: double) -> (y: double, slope: double)"

const tfc_op tfc_op__SoftplusWithSlope = {WITH_SLOPE("_SoftplusWithSlope", TFC_SLOPED_SOFTPLUS)};
const tfc_op tfc_op__SwishWithSlope = {WITH_SLOPE("_SwishWithSlope", TFC_SLOPED_SWISH)};
