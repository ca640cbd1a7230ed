/* _LayerNorm, which the planner makes. A row is the last `axes` axes. The gain and the bias each have one element, or
 * one for each place in a row. Unless it `centers`, it takes the mean to be zero, as an RMS norm does. */
#include "base/limits.h"
#include "compute/strided.h"
#include "op/op.h"

enum { X, GAIN, BIAS };

typedef struct layer_norm {
    size_t length; /* Of a row. */
    float epsilon;
    bool centers;
} layer_norm;

static TF_Code check_parameter(tfc_infer *c, int input, int axes) {
    const tfc_shape x = tfc_input_shape(c, X), shape = tfc_input_shape(c, input);
    if (x.rank < 0 || !tfc_shape_is_known(shape) || tfc_shape_count(shape) == 1)
        return TF_OK;
    for (int from_end = 1; from_end <= TFC_MAX(axes, shape.rank); from_end++) {
        const int64_t dim = from_end <= shape.rank ? tfc_shape_dim(shape, -from_end) : 1;
        int64_t merged;
        TFC_TRY(tfc_merge_dims(c, from_end <= axes ? tfc_shape_dim(x, -from_end) : 1, dim, &merged));
    }
    return TF_OK;
}

static TF_Code layer_norm_shape(tfc_infer *c) {
    const int64_t axes = tfc_attr_int(c->attrs, "axes");
    if (axes < 1 || axes > TFC_MAX_RANK)
        return tfc_invalid(c, "a row cannot have %lld axes", (long long)axes);
    TFC_TRY(tfc_require_min_rank(c, X, (int)axes));
    TFC_TRY(check_parameter(c, GAIN, (int)axes));
    TFC_TRY(check_parameter(c, BIAS, (int)axes));
    return tfc_unchanged_shape(c);
}

static TF_Code layer_norm_prepare(tfc_infer *c) {
    layer_norm *norm = tfc_new_state(c, sizeof *norm);
    if (!norm)
        return tfc_out_of_memory(c->status);
    const tfc_shape x = tfc_input_shape(c, X);
    norm->length = tfc_dims_product(x, x.rank - (int)tfc_attr_int(c->attrs, "axes"), x.rank);
    norm->epsilon = tfc_attr_float(c->attrs, "epsilon");
    norm->centers = tfc_attr_bool(c->attrs, "centers");
    return TF_OK;
}

/* A parameter with an element for each place in a row. NULL without memory. */
static const float *as_row(const tfc_call *k, int input, size_t length) {
    if (k->in[input]->count == length)
        return k->in[input]->data;
    float *row = tfc_scratch(k, length, sizeof *row);
    if (row)
        k->isa->elementwise->repeat(1, length, k->in[input]->data, row);
    return row;
}

typedef struct job {
    const tfc_call *k;
    const float *gain, *bias;
} job;

static void normalize_rows(void *context, size_t begin, size_t end, int worker) {
    (void)worker;
    const job *work = context;
    const tfc_call *k = work->k;
    const layer_norm *norm = k->state;
    const size_t first = begin * norm->length;
    const tfc_normalization_kernels *kernels = k->isa->normalization;
    (norm->centers ? kernels->layer_norm : kernels->rms_norm)(end - begin, norm->length, norm->epsilon, work->gain,
                                                              work->bias, tfc_tensor_at(k->in[X], first),
                                                              tfc_tensor_at(k->out[0], first));
}

static TF_Code layer_norm_run(const tfc_call *k) {
    const layer_norm *norm = k->state;
    if (k->in[X]->count == 0)
        return TF_OK;
    job work = {k, as_row(k, GAIN, norm->length), as_row(k, BIAS, norm->length)};
    if (!work.gain || !work.bias)
        return TF_RESOURCE_EXHAUSTED;
    tfc_parallel_for(k->pool, k->in[X]->count / norm->length, 20 + norm->length / 3, normalize_rows, &work);
    return TF_OK;
}

const tfc_op tfc_op__LayerNorm = {
    .flags = TFC_OP_PURE | TFC_OP_IN_PLACE | TFC_OP_TAKES_SYMBOLS,
    .shape = layer_norm_shape,
    .prepare = layer_norm_prepare,
    .run = layer_norm_run,
    .signature =
        "_LayerNorm(x: float, gain: float, bias: float) -> (y: float) {axes: int; epsilon: float; centers: bool}",
};
