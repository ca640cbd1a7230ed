/* The uniform, normal and truncated normal ops, from each source of streams. */
#include <inttypes.h>

#include "compute/random/fill.h"
#include "compute/random/stream.h"

static TF_Code require_dtype(tfc_infer *c, bool is_integer) {
    TF_DataType dtype = c->out[0].dtype;
    bool suits = is_integer ? tfc_dtype_is(dtype, TFC_INTEGERS) && tfc_dtype_size(dtype) >= sizeof(uint32_t)
                            : tfc_dtype_is(dtype, TFC_FLOATS | TFC_HALVES);
    return suits ? TF_OK : tfc_unsupported_dtype(c, dtype);
}

static TF_Code fill_shape(tfc_infer *c) {
    const tfc_random_op *op = c->data;
    TFC_TRY(require_dtype(c, op->distribution == TFC_INTEGERS_IN_RANGE || op->distribution == TFC_ANY_INTEGERS));
    if (op->distribution == TFC_INTEGERS_IN_RANGE)
        TFC_TRY(tfc_require_scalars(c, c->input_count - 2, 2));
    return tfc_sampled_shape(c);
}

static TF_Code read_range(const tfc_call *k, tfc_random_fill *fill) {
    if (!tfc_dtype_is(fill->dtype, TFC_SIGNED))
        return tfc_unsupported_dtype(k, fill->dtype);
    int64_t least = tfc_tensor_int(k->in[k->input_count - 2], 0), limit = tfc_tensor_int(k->in[k->input_count - 1], 0);
    if (least >= limit)
        return tfc_invalid(k, "minval must be below maxval, but they are %" PRId64 " and %" PRId64, least, limit);
    fill->least = (uint64_t)least;
    fill->range = (uint64_t)limit - (uint64_t)least;
    return TF_OK;
}

static TF_Code fill_run(const tfc_call *k) {
    const tfc_random_op *op = k->data;
    tfc_tensor *output = k->out[0];
    tfc_random_fill fill = {
        .distribution = op->distribution, .dtype = output->dtype, .count = output->count, .data = output->data};
    if (output->count == 0)
        return TF_OK;
    if (fill.distribution == TFC_INTEGERS_IN_RANGE)
        TFC_TRY(read_range(k, &fill));
    TFC_TRY(tfc_take_stream(k, (uint64_t)fill.count * TFC_BLOCKS_PER_SAMPLE, &fill.philox));
    tfc_fill_random(k->pool, &fill);
    return TF_OK;
}

#define FILL_OP(source, distribution) TFC_RANDOM_OP(source, fill_shape, fill_run, 1, distribution)

const tfc_op tfc_op_RandomUniform = FILL_OP(TFC_FROM_NODE, TFC_UNIFORM);
const tfc_op tfc_op_RandomStandardNormal = FILL_OP(TFC_FROM_NODE, TFC_NORMAL);
const tfc_op tfc_op_TruncatedNormal = FILL_OP(TFC_FROM_NODE, TFC_TRUNCATED_NORMAL);
const tfc_op tfc_op_RandomUniformInt = FILL_OP(TFC_FROM_NODE, TFC_INTEGERS_IN_RANGE);
const tfc_op tfc_op_NonDeterministicInts = FILL_OP(TFC_FROM_NODE, TFC_ANY_INTEGERS);

const tfc_op tfc_op_StatelessRandomUniform = FILL_OP(TFC_FROM_SEED, TFC_UNIFORM);
const tfc_op tfc_op_StatelessRandomNormal = FILL_OP(TFC_FROM_SEED, TFC_NORMAL);
const tfc_op tfc_op_StatelessTruncatedNormal = FILL_OP(TFC_FROM_SEED, TFC_TRUNCATED_NORMAL);
const tfc_op tfc_op_StatelessRandomUniformInt = FILL_OP(TFC_FROM_SEED, TFC_INTEGERS_IN_RANGE);
const tfc_op tfc_op_StatelessRandomUniformFullInt = FILL_OP(TFC_FROM_SEED, TFC_ANY_INTEGERS);

const tfc_op tfc_op_StatelessRandomUniformV2 = FILL_OP(TFC_FROM_KEY, TFC_UNIFORM);
const tfc_op tfc_op_StatelessRandomNormalV2 = FILL_OP(TFC_FROM_KEY, TFC_NORMAL);
const tfc_op tfc_op_StatelessTruncatedNormalV2 = FILL_OP(TFC_FROM_KEY, TFC_TRUNCATED_NORMAL);
const tfc_op tfc_op_StatelessRandomUniformIntV2 = FILL_OP(TFC_FROM_KEY, TFC_INTEGERS_IN_RANGE);
const tfc_op tfc_op_StatelessRandomUniformFullIntV2 = FILL_OP(TFC_FROM_KEY, TFC_ANY_INTEGERS);

const tfc_op tfc_op_StatefulUniform = FILL_OP(TFC_FROM_VARIABLE, TFC_UNIFORM);
const tfc_op tfc_op_StatefulStandardNormalV2 = FILL_OP(TFC_FROM_VARIABLE, TFC_NORMAL);
const tfc_op tfc_op_StatefulTruncatedNormal = FILL_OP(TFC_FROM_VARIABLE, TFC_TRUNCATED_NORMAL);
const tfc_op tfc_op_StatefulUniformInt = FILL_OP(TFC_FROM_VARIABLE, TFC_INTEGERS_IN_RANGE);
const tfc_op tfc_op_StatefulUniformFullInt = FILL_OP(TFC_FROM_VARIABLE, TFC_ANY_INTEGERS);
