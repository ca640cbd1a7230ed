/* The ParameterizedTruncatedNormal ops, after Robert, "Simulation of truncated normal variables", 1995. All the samples
 * of a run follow one another in the stream, as they do when TensorFlow runs on one thread. */
#include <math.h>

#include "compute/random/fill.h"
#include "compute/random/stream.h"
#include "ops/random/parameters.h"

enum { MEAN, DEVIATION, LEAST, MOST, PARAMETER_COUNT };
enum { MAX_REJECTIONS = 1000, SAMPLES_PER_SHARED_BATCH = 100 };

/* Bounds in standard deviations from the mean, mirrored so that the lower one is finite and the nearer. */
typedef struct interval {
    double mean, deviation, low, high;
} interval;

typedef struct sampler {
    const tfc_call *k;
    tfc_philox philox;
} sampler;

/* The numbers of one block, with the precision of the output. Returns how many. */
static size_t draw_block(sampler *s, tfc_distribution distribution, double drawn[TFC_PHILOX_WORDS]) {
    TF_DataType dtype = s->k->out[0]->dtype;
    uint64_t typed[TFC_PHILOX_WORDS];
    tfc_random_fill fill = {s->philox, distribution, dtype, .count = tfc_samples_per_block(dtype), .data = typed};
    tfc_fill_random(NULL, &fill);
    tfc_philox_skip(&s->philox, 1);
    tfc_convert(fill.count, dtype, typed, TF_DOUBLE, drawn);
    return fill.count;
}

/* Each way of proposing writes a few proposals, NaN for those that it rejects, and returns how many. */
typedef size_t (*proposer)(sampler *s, interval in, double proposals[TFC_PHILOX_WORDS]);

static size_t propose_normal(sampler *s, interval in, double proposals[TFC_PHILOX_WORDS]) {
    size_t count = draw_block(s, TFC_NORMAL, proposals);
    for (size_t i = 0; i < count; i++)
        if (proposals[i] < in.low || proposals[i] > in.high)
            proposals[i] = NAN;
    return count;
}

static size_t propose_uniform(sampler *s, interval in, double proposals[TFC_PHILOX_WORDS]) {
    double chances[TFC_PHILOX_WORDS], nearest = fmax(in.low, 0);
    size_t count = draw_block(s, TFC_UNIFORM, proposals);
    draw_block(s, TFC_UNIFORM, chances);
    for (size_t i = 0; i < count; i++) {
        double z = proposals[i] * (in.high - in.low) + in.low;
        proposals[i] = chances[i] <= exp((nearest * nearest - z * z) / 2) ? z : NAN;
    }
    return count;
}

static size_t propose_exponential(sampler *s, interval in, double proposals[TFC_PHILOX_WORDS]) {
    double drawn[TFC_PHILOX_WORDS], rate = (in.low + sqrt(in.low * in.low + 4)) / 2;
    size_t count = draw_block(s, TFC_UNIFORM, drawn) / 2;
    for (size_t i = 0; i < count; i++) {
        double z = in.low - log(drawn[2 * i]) / rate;
        proposals[i] = drawn[2 * i + 1] <= exp(-(rate - z) * (rate - z) / 2) && z < in.high ? z : NAN;
    }
    return count;
}

static proposer choose_proposer(interval in) {
    const double wide = 1.3, root = sqrt(in.low * in.low + 4);
    if ((in.low < -wide && in.high >= 0) || (in.high > wide && in.low <= 0))
        return propose_normal;
    double widest_for_uniform = 2 * exp(0.5 + in.low * (in.low - root) / 4) / (in.low + root);
    return in.high - in.low < widest_for_uniform ? propose_uniform : propose_exponential;
}

/* Fills `count` elements of the output, `step` apart from `first` on. */
static TF_Code sample_batch(sampler *s, const double *set, size_t first, size_t step, size_t count) {
    if (!(set[DEVIATION] > 0 && set[LEAST] < set[MOST] && (isfinite(set[LEAST]) || isfinite(set[MOST]))))
        return tfc_invalid(s->k, "the deviation must be positive and minval below maxval, one of the two finite");
    bool mirrors = isinf(set[LEAST]) || set[MOST] < set[MEAN];
    interval in = {set[MEAN], mirrors ? -set[DEVIATION] : set[DEVIATION]};
    in.low = (set[mirrors ? MOST : LEAST] - in.mean) / in.deviation;
    in.high = (set[mirrors ? LEAST : MOST] - in.mean) / in.deviation;
    proposer propose = choose_proposer(in);
    for (size_t made = 0, rejections = 0; made < count;) {
        double proposals[TFC_PHILOX_WORDS];
        for (size_t i = 0, proposed = propose(s, in, proposals); i < proposed && made < count; i++) {
            rejections = isnan(proposals[i]) ? rejections + 1 : 0;
            if (rejections == 0)
                tfc_tensor_set_real(s->k->out[0], first + step * made++, proposals[i] * in.deviation + in.mean);
        }
        if (rejections > MAX_REJECTIONS)
            return tfc_fail(s->k->status, TF_INTERNAL, "no sample within the bounds was found");
    }
    return TF_OK;
}

static TF_Code stateful_shape(tfc_infer *c) {
    TFC_TRY(tfc_sampled_shape(c));
    if (c->out[0].shape.rank == 0)
        return tfc_invalid(c, "shape must not be empty");
    for (int i = 1; i <= PARAMETER_COUNT; i++) {
        tfc_shape shape = tfc_input_shape(c, i);
        TFC_TRY(tfc_require_rank_in(c, i, 0, 1));
        if (shape.rank == 1 && shape.dims[0] != 1 &&
            !tfc_shape_compatible(shape, TFC_SHAPE(tfc_shape_dim(c->out[0].shape, 0))))
            return tfc_invalid(c, "a parameter must have 1 or shape[0] elements, but has shape %s",
                               TFC_SHAPE_TEXT(shape));
    }
    return TF_OK;
}

/* The output is [batch, samples...]. With one set of parameters for all, it is cut into batches of a fixed size. */
static TF_Code stateful_run(const tfc_call *k) {
    size_t total = k->out[0]->count;
    tfc_parameters parameters;
    sampler s = {k};
    if (total == 0)
        return TF_OK;
    TFC_TRY(tfc_read_parameters(k, PARAMETER_COUNT, &parameters));
    bool is_shared = parameters.count == 1 && k->in[1 + LEAST]->shape.rank == 0 && k->in[1 + MOST]->shape.rank == 0;
    size_t per_batch = is_shared ? SAMPLES_PER_SHARED_BATCH : total / (size_t)k->out[0]->shape.dims[0];
    size_t batches = tfc_divide_up(total, per_batch);
    TFC_TRY(tfc_take_stream(k, (uint64_t)batches * (per_batch + 3) * MAX_REJECTIONS / 2, &s.philox));
    for (size_t batch = 0; batch < batches; batch++)
        TFC_TRY(sample_batch(&s, parameters.sets + batch % parameters.count * PARAMETER_COUNT, batch * per_batch, 1,
                             TFC_MIN(per_batch, total - batch * per_batch)));
    return TF_OK;
}

static TF_Code stateless_shape(tfc_infer *c) {
    return tfc_batched_samples_shape(c, PARAMETER_COUNT);
}

static TF_Code stateless_run(const tfc_call *k) {
    tfc_parameters parameters;
    sampler s = {k};
    if (k->out[0]->count == 0)
        return TF_OK;
    TFC_TRY(tfc_read_parameters(k, PARAMETER_COUNT, &parameters));
    TFC_TRY(tfc_take_stream(k, 0, &s.philox));
    for (size_t set = 0; set < parameters.count; set++)
        TFC_TRY(sample_batch(&s, parameters.sets + set * PARAMETER_COUNT, set, parameters.count,
                             k->out[0]->count / parameters.count));
    return TF_OK;
}

const tfc_op tfc_op_ParameterizedTruncatedNormal = TFC_RANDOM_OP(TFC_FROM_NODE, stateful_shape, stateful_run, 0);
const tfc_op tfc_op_StatelessParameterizedTruncatedNormal =
    TFC_RANDOM_OP(TFC_FROM_SEED, stateless_shape, stateless_run, 1);
