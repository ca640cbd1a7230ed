/* The ops that only handle the state of a random stream. */
#include "compute/random/stream.h"

static TF_Code key_counter_shape(tfc_infer *c) {
    TFC_TRY(tfc_check_stream(c));
    TFC_TRY(tfc_scalar_shapes(c));
    TFC_TRY(tfc_set_output_shape(c, 0, TFC_SHAPE(1)));
    return tfc_set_output_shape(c, 1, TFC_SHAPE(2));
}

static TF_Code algorithm_run(const tfc_call *k) {
    tfc_tensor_set_int(k->out[k->output_count - 1], 0, TFC_PHILOX_ALGORITHM);
    return TF_OK;
}

static TF_Code key_counter_run(const tfc_call *k) {
    tfc_philox philox = tfc_scramble_seed(k->in[0]);
    memcpy(k->out[0]->data, &philox.key, sizeof philox.key);
    memcpy(k->out[1]->data, philox.counter, sizeof philox.counter);
    return k->output_count == 3 ? algorithm_run(k) : TF_OK;
}

const tfc_op tfc_op_StatelessRandomGetAlg = {.flags = TFC_OP_PURE, .shape = tfc_scalar_shapes, .run = algorithm_run};
const tfc_op tfc_op_StatelessRandomGetKeyCounter = TFC_RANDOM_OP(TFC_FROM_SEED, key_counter_shape, key_counter_run, 0);
const tfc_op tfc_op_StatelessRandomGetKeyCounterAlg =
    TFC_RANDOM_OP(TFC_FROM_SEED, key_counter_shape, key_counter_run, 0);

static TF_Code skip_shape(tfc_infer *c) {
    TFC_TRY(tfc_require_scalars(c, 1, 2));
    return c->output_count ? tfc_set_output_shape(c, 0, TFC_SHAPE(TFC_GENERATOR_STATE_COUNT)) : TF_OK;
}

static TF_Code skip_run(const tfc_call *k) {
    uint64_t samples;
    tfc_philox before;
    memcpy(&samples, k->in[2]->data, sizeof samples);
    TFC_TRY(tfc_take_stream_from_variable(k, samples * TFC_BLOCKS_PER_SAMPLE, &before));
    if (k->output_count)
        memcpy(k->out[0]->data, &before, sizeof before);
    return TF_OK;
}

const tfc_op tfc_op_RngSkip = {.shape = skip_shape, .run = skip_run};
const tfc_op tfc_op_RngReadAndSkip = {.shape = skip_shape, .run = skip_run};
