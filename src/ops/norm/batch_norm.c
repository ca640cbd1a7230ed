/* Batch normalisation and its gradient. What is worked out for each channel is held in double. */
#include <math.h>

#include "compute/arithmetic.h"
#include "compute/broadcast.h"
#include "compute/channels.h"
#include "ops/norm/gradients.h"

/* ---- Steps over a whole batch. Those that give a pointer give NULL without memory. ---- */

typedef struct batch {
    const tfc_call *k;
    TF_DataType dtype;
    tfc_channels layout;
    size_t count, channels;
    double per_channel; /* Elements. */
} batch;

static batch batch_of(const tfc_call *k, const tfc_tensor *x) {
    tfc_channels layout = tfc_channels_of(k->attrs, x->shape);
    return (batch){
        k, x->dtype, layout, x->count, (size_t)layout.dims[1], (double)layout.dims[0] * (double)layout.dims[2]};
}

static double *new_vector(const batch *b) {
    return tfc_scratch(b->k, b->channels, sizeof(double));
}

static double *read_vector(const batch *b, TF_DataType dtype, const void *values) {
    double *vector = new_vector(b);
    if (vector)
        tfc_convert(b->channels, dtype, values, TF_DOUBLE, vector);
    return vector;
}

static double *input_vector(const batch *b, int input) {
    return read_vector(b, b->k->in[input]->dtype, b->k->in[input]->data);
}

static void set_output(const batch *b, int output, const double *vector) {
    tfc_convert(b->channels, TF_DOUBLE, vector, b->k->out[output]->dtype, b->k->out[output]->data);
}

typedef struct step {
    tfc_arithmetic op;
    const double *operand; /* For each channel. */
} step;

enum { MAX_STEPS = 3 };

typedef struct chain {
    int count;
    tfc_loop loops[MAX_STEPS];
    size_t element_size;
    char *out;
} chain;

static void run_chain(const void *context, size_t first, size_t n, const void *const in[]) {
    const chain *c = context;
    char *out = c->out + first * c->element_size;
    for (int i = 0; i < c->count; i++)
        tfc_combine(c->loops[i], n, i == 0 ? in[0] : out, in[i + 1], out);
}

/* Puts x through the steps in one pass, into `out` or, for NULL, into scratch memory. */
static void *transform(const batch *b, const void *x, int count, const step steps[], void *out) {
    size_t size = tfc_dtype_size(b->dtype);
    const int64_t vector_dims[] = {b->layout.dims[1], 1};
    tfc_broadcast_input operands[MAX_STEPS + 1] = {{{3, b->layout.dims}, size}};
    const void *inputs[MAX_STEPS + 1] = {x};
    chain c = {.count = count, .element_size = size, .out = out ? out : tfc_scratch(b->k, b->count, size)};
    for (int i = 0; i < count; i++) {
        void *operand = tfc_scratch(b->k, b->channels, size);
        if (!operand)
            return NULL;
        tfc_convert(b->channels, TF_DOUBLE, steps[i].operand, b->dtype, operand);
        inputs[i + 1] = operand;
        operands[i + 1] = (tfc_broadcast_input){{2, vector_dims}, size};
        c.loops[i] = tfc_arithmetic_loop(b->k->isa, steps[i].op, b->dtype);
    }
    const tfc_broadcast *broadcast =
        tfc_broadcast_new(b->k->scratch, operands[0].shape, count + 1, operands, TFC_MAX_BLOCK);
    if (!broadcast || !c.out)
        return NULL;
    tfc_broadcast_run(b->k, broadcast, inputs, 4 * (size_t)count, run_chain, &c);
    return c.out;
}

static double *sums(const batch *b, const void *x) {
    void *totals = tfc_scratch(b->k, b->channels, tfc_dtype_size(b->dtype));
    return totals && tfc_sum_channels(b->k, &b->layout, b->dtype, x, totals) == TF_OK ? read_vector(b, b->dtype, totals)
                                                                                      : NULL;
}

/* The sums of (x - mean) * weights, or of (x - mean)^2 for NULL. */
static double *deviation_sums(const batch *b, const void *x, const double *mean, const void *weights) {
    void *terms = transform(b, x, 1, &(step){TFC_SUB, mean}, NULL);
    if (!terms)
        return NULL;
    tfc_combine(tfc_arithmetic_loop(b->k->isa, TFC_MUL, b->dtype), b->count, terms, weights ? weights : terms, terms);
    return sums(b, terms);
}

static double *averaged(const batch *b, double *totals) {
    for (size_t i = 0; totals && i < b->channels; i++)
        totals[i] /= b->per_channel;
    return totals;
}

/* gain / sqrt(variance + epsilon), where a null gain is 1. */
static double *factors(const batch *b, const double *gain, const double *variance, double epsilon) {
    double *result = new_vector(b);
    for (size_t i = 0; result && i < b->channels; i++)
        result[i] = (gain ? gain[i] : 1) / sqrt(variance[i] + epsilon);
    return result;
}

static TF_Code normalize(const batch *b, const double *mean, const double *factor, const double *offset) {
    const step steps[] = {{TFC_SUB, mean}, {TFC_MUL, factor}, {TFC_ADD, offset}};
    if (!factor || !offset || !transform(b, b->k->in[0]->data, 3, steps, b->k->out[0]->data))
        return tfc_out_of_memory(b->k->status);
    return TF_OK;
}

/* ---- Shapes ---- */

/* Gives output 0 the shape of `x`, and the next `vector_outputs` its number of channels, which inputs [first, end) must
 * have too. */
static TF_Code channel_shapes(tfc_infer *c, int x, int first, int end, int vector_outputs) {
    bool is_volume = tfc_attr_is(c->attrs, "data_format", "NDHWC") || tfc_attr_is(c->attrs, "data_format", "NCDHW");
    tfc_shape shape;
    int64_t *dims;
    TFC_TRY(tfc_input_with_rank(c, x, is_volume ? 5 : 4, &shape));
    TFC_TRY(tfc_edit_output_shape(c, 0, shape, &dims));
    int64_t *channels = &dims[tfc_channels_axis(c->attrs, shape)];
    for (int i = first; i < end; i++) {
        TFC_TRY(tfc_input_with_rank(c, i, 1, &shape));
        TFC_TRY(tfc_merge_dims(c, *channels, shape.dims[0], channels));
    }
    for (int i = 1; i <= vector_outputs; i++)
        TFC_TRY(tfc_set_output_shape(c, i, TFC_SHAPE(*channels)));
    return TF_OK;
}

/* ---- FusedBatchNorm(x, scale, offset, mean, variance) ---- */

/* Training with an averaging factor of 1 ignores the given mean and variance, which are usually empty. */
static bool reads_statistics(tfc_attrs attrs) {
    return !tfc_attr_bool(attrs, "is_training") || tfc_attr_float(attrs, "exponential_avg_factor") != 1;
}

static TF_Code fused_shape(tfc_infer *c) {
    if (c->output_count > 5 && !c->trusts_declarations)
        c->out[5].shape = TFC_SCALAR;
    return channel_shapes(c, 0, 1, reads_statistics(c->attrs) ? 5 : 3, 4);
}

/* Output `output` is the input two places on, moved toward `weight` times this batch's statistic. */
static TF_Code update_average(const batch *b, int output, const double *statistic, double weight) {
    double rate = tfc_attr_float(b->k->attrs, "exponential_avg_factor");
    double *average = rate == 1 ? new_vector(b) : input_vector(b, output + 2);
    if (!average)
        return TF_RESOURCE_EXHAUSTED;
    for (size_t i = 0; i < b->channels; i++)
        average[i] = rate * weight * statistic[i] + (rate == 1 ? 0 : (1 - rate) * average[i]);
    set_output(b, output, average);
    return TF_OK;
}

static TF_Code fused_run(const tfc_call *k) {
    const batch b = batch_of(k, k->in[0]);
    const void *x = k->in[0]->data;
    bool measures = tfc_attr_bool(k->attrs, "is_training") || b.count == 0; /* An empty batch reports NaN. */
    const double *gain = input_vector(&b, 1), *mean = measures ? averaged(&b, sums(&b, x)) : input_vector(&b, 3);
    const double *variance = measures && mean ? averaged(&b, deviation_sums(&b, x, mean, NULL))
                             : mean           ? input_vector(&b, 4)
                                              : NULL;
    if (!gain || !variance)
        return tfc_out_of_memory(k->status);
    for (int i = 1; i <= 4; i++)
        set_output(&b, i, i % 2 ? mean : variance);
    if (k->output_count > 5)
        tfc_tensor_set_real(k->out[5], 0, 0);
    if (measures && b.count > 0) {
        TFC_TRY(update_average(&b, 1, mean, 1));
        TFC_TRY(update_average(&b, 2, variance, b.per_channel / fmax(b.per_channel - 1, 1)));
    }
    return normalize(&b, mean, factors(&b, gain, variance, tfc_attr_float(k->attrs, "epsilon")), input_vector(&b, 2));
}

enum { FLAGS = TFC_OP_PURE | TFC_OP_WIDENS | TFC_OP_TAKES_SYMBOLS };

const tfc_op tfc_op_FusedBatchNorm = {.flags = FLAGS, .shape = fused_shape, .run = fused_run};
const tfc_op tfc_op_FusedBatchNormV2 = {.flags = FLAGS, .shape = fused_shape, .run = fused_run};
const tfc_op tfc_op_FusedBatchNormV3 = {
    .flags = FLAGS, .shape = fused_shape, .run = fused_run, .grad = tfc_batch_norm_grad};

/* ---- FusedBatchNormGrad(dy, x, scale, mean, variance) ---- */

static TF_Code fused_grad_shape(tfc_infer *c) {
    TFC_TRY(channel_shapes(c, 0, 2, 5, 2));
    TFC_TRY(tfc_merge_shapes(c, c->out[0].shape, tfc_input_shape(c, 1), &c->out[0].shape));
    TFC_TRY(tfc_set_output_shape(c, 3, TFC_SHAPE(0)));
    return tfc_set_output_shape(c, 4, TFC_SHAPE(0));
}

/* In training the mean and variance depend on x too: dx = (dy - mean(dy) - (x - mean) * slope) * factor. */
static bool pass_back_through_statistics(const batch *b, const double *mean, const double *slope, const double *mean_dy,
                                         const double *factor) {
    void *dx = b->k->out[0]->data;
    if (!transform(b, b->k->in[1]->data, 3, (step[]){{TFC_SUB, mean}, {TFC_MUL, slope}, {TFC_ADD, mean_dy}}, dx))
        return false;
    tfc_combine(tfc_arithmetic_loop(b->k->isa, TFC_SUB, b->dtype), b->count, b->k->in[0]->data, dx, dx);
    return transform(b, dx, 1, &(step){TFC_MUL, factor}, dx);
}

static TF_Code fused_grad_run(const tfc_call *k) {
    const batch b = batch_of(k, k->in[1]);
    const void *dy = k->in[0]->data;
    double epsilon = tfc_attr_float(k->attrs, "epsilon");
    const double *gain = input_vector(&b, 2), *mean = input_vector(&b, 3), *variance = input_vector(&b, 4);
    if (!gain || !mean || !variance)
        return TF_RESOURCE_EXHAUSTED;
    double *sum_dy = sums(&b, dy), *moment = deviation_sums(&b, k->in[1]->data, mean, dy), *d_gain = new_vector(&b);
    const double *factor = factors(&b, gain, variance, epsilon);
    if (!sum_dy || !moment || !d_gain || !factor)
        return tfc_out_of_memory(k->status);
    for (size_t i = 0; i < b.channels; i++) {
        d_gain[i] = b.count > 0 ? moment[i] / sqrt(variance[i] + epsilon) : 0;
        moment[i] /= variance[i] + epsilon;
    }
    set_output(&b, 1, d_gain);
    set_output(&b, 2, sum_dy);
    bool done = tfc_attr_bool(k->attrs, "is_training")
                    ? pass_back_through_statistics(&b, mean, averaged(&b, moment), averaged(&b, sum_dy), factor)
                    : transform(&b, dy, 1, &(step){TFC_MUL, factor}, k->out[0]->data) != NULL;
    return done ? TF_OK : tfc_out_of_memory(k->status);
}

const tfc_op tfc_op_FusedBatchNormGrad = {.flags = FLAGS, .shape = fused_grad_shape, .run = fused_grad_run};
const tfc_op tfc_op_FusedBatchNormGradV2 = {.flags = FLAGS, .shape = fused_grad_shape, .run = fused_grad_run};
const tfc_op tfc_op_FusedBatchNormGradV3 = {.flags = FLAGS, .shape = fused_grad_shape, .run = fused_grad_run};

/* ---- BatchNormWithGlobalNormalization(x, mean, variance, offset, scale), from the oldest graphs ---- */

static TF_Code global_shape(tfc_infer *c) {
    return channel_shapes(c, 0, 1, 5, 0);
}

static double *global_factors(const batch *b, int scale_input) {
    const double *gain = input_vector(b, scale_input), *variance = input_vector(b, 2);
    bool scales = tfc_attr_bool(b->k->attrs, "scale_after_normalization");
    return gain && variance
               ? factors(b, scales ? gain : NULL, variance, tfc_attr_float(b->k->attrs, "variance_epsilon"))
               : NULL;
}

static TF_Code require_floats(tfc_infer *c) {
    return tfc_dtype_is(c->in[0].dtype, TFC_FLOATS) ? TF_OK : tfc_unsupported_dtype(c, c->in[0].dtype);
}

static TF_Code global_run(const tfc_call *k) {
    const batch b = batch_of(k, k->in[0]);
    const double *mean = input_vector(&b, 1);
    return mean ? normalize(&b, mean, global_factors(&b, 4), input_vector(&b, 3)) : TF_RESOURCE_EXHAUSTED;
}

const tfc_op tfc_op_BatchNormWithGlobalNormalization = {
    .flags = FLAGS, .shape = global_shape, .prepare = require_floats, .run = global_run};

/* From (x, mean, variance, scale, dy) to the gradients of (x, mean, variance, offset, scale). */
static TF_Code global_grad_shape(tfc_infer *c) {
    TFC_TRY(channel_shapes(c, 0, 1, 4, 4));
    return tfc_merge_shapes(c, c->out[0].shape, tfc_input_shape(c, 4), &c->out[0].shape);
}

static TF_Code global_grad_run(const tfc_call *k) {
    const batch b = batch_of(k, k->in[0]);
    const void *dy = k->in[4]->data;
    const double *mean = input_vector(&b, 1), *variance = input_vector(&b, 2), *factor = global_factors(&b, 3);
    const double *sum_dy = sums(&b, dy), *moment = mean ? deviation_sums(&b, k->in[0]->data, mean, dy) : NULL;
    if (!variance || !factor || !sum_dy || !moment || !transform(&b, dy, 1, &(step){TFC_MUL, factor}, k->out[0]->data))
        return tfc_out_of_memory(k->status);
    bool scales = tfc_attr_bool(k->attrs, "scale_after_normalization");
    double epsilon = tfc_attr_float(k->attrs, "variance_epsilon");
    for (size_t i = 0; i < b.channels; i++) {
        tfc_tensor_set_real(k->out[1], i, -sum_dy[i] * factor[i]);
        tfc_tensor_set_real(k->out[2], i, -moment[i] * factor[i] / (2 * (variance[i] + epsilon)));
        tfc_tensor_set_real(k->out[3], i, sum_dy[i]);
        tfc_tensor_set_real(k->out[4], i, scales ? moment[i] / sqrt(variance[i] + epsilon) : 0);
    }
    return TF_OK;
}

const tfc_op tfc_op_BatchNormWithGlobalNormalizationGrad = {
    .flags = FLAGS, .shape = global_grad_shape, .prepare = require_floats, .run = global_grad_run};
