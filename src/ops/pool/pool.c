/* Maximum and average pooling. */
#include "ops/pool/pool.h"

#include <float.h>

#include "compute/reduce.h"
#include "ops/pool/gradients.h"

/* ksize or strides, from an attribute or from input `input`. The rank is unknown while the value is. */
static TF_Code read_list(tfc_infer *c, const char *name, int input, tfc_shape *out) {
    const tfc_pool_op *op = c->data;
    if (!op->ksize_input) {
        const tfc_attr_value list = tfc_attr_list(c->attrs, name, TF_ATTR_INT);
        *out = (tfc_shape){list.count, list.ints};
        return TF_OK;
    }
    tfc_shape shape;
    int64_t *values;
    TFC_TRY(tfc_merge_shapes(c, tfc_input_shape(c, input), TFC_SHAPE(op->rank + 2), &shape));
    TFC_TRY(tfc_input_ints(c, input, &values));
    *out = values ? (tfc_shape){op->rank + 2, values} : TFC_UNKNOWN_SHAPE;
    return TF_OK;
}

static TF_Code read_lists(tfc_infer *c, tfc_shape *sizes, tfc_shape *strides) {
    const tfc_pool_op *op = c->data;
    TFC_TRY(read_list(c, "ksize", op->ksize_input, sizes));
    return read_list(c, "strides", op->ksize_input + 1, strides);
}

static TF_Code read_spec(tfc_infer *c, tfc_window_spec *spec) {
    const tfc_pool_op *op = c->data;
    TFC_TRY(tfc_read_window_spec(c, op->rank, spec));
    if (!op->ksize_input)
        return TF_OK;
    tfc_shape sizes, strides;
    TFC_TRY(read_lists(c, &sizes, &strides));
    if (sizes.rank < 0 || strides.rank < 0)
        return TF_OK;
    TFC_TRY(tfc_read_spatial_list(c, spec, "ksize", sizes, spec->size));
    return tfc_read_spatial_list(c, spec, "strides", strides, spec->stride);
}

TF_Code tfc_pooled_shape(tfc_infer *c, tfc_shape image, tfc_shape *out) {
    tfc_window_spec spec;
    TFC_TRY(read_spec(c, &spec));
    return tfc_windowed_shape(c, &spec, image, image.dims[tfc_channel_axis(&spec)], out);
}

TF_Code tfc_prepare_pooling_of(tfc_infer *c, tfc_shape image) {
    tfc_pooling *state = tfc_new_state(c, sizeof *state);
    if (!state)
        return tfc_out_of_memory(c->status);
    TFC_TRY(read_spec(c, &state->spec));
    for (int i = 0; i < state->spec.rank; i++)
        if (TFC_MAX(state->spec.before[i], state->spec.after[i]) >= state->spec.size[i])
            return tfc_invalid(c, "explicit_paddings must be smaller than the window");
    state->window = tfc_window_of(&state->spec, image);
    return TF_OK;
}

TF_Code tfc_prepare_pooling(tfc_infer *c) {
    return tfc_prepare_pooling_of(c, tfc_input_shape(c, 0));
}

TF_Code tfc_run_pooling(const tfc_call *k) {
    const tfc_pool_op *op = k->data;
    const tfc_pooling *state = k->state;
    return k->out[0]->count > 0 ? tfc_run_channels_last(k, &state->spec, op->images, op->run) : TF_OK;
}

static TF_Code pool_shape(tfc_infer *c) {
    const tfc_pool_op *op = c->data;
    tfc_shape shape;
    TFC_TRY(tfc_input_with_rank(c, 0, op->rank + 2, &shape));
    TFC_TRY(tfc_pooled_shape(c, shape, &shape));
    for (int i = 0; i < c->output_count; i++)
        TFC_TRY(tfc_set_output_shape(c, i, shape));
    return TF_OK;
}

typedef struct float_job {
    const tfc_window_kernels *kernels;
    const float *x;
    float *y;
    float lowest; /* Of a maximum. */
} float_job;

static void take_maxima(const void *context, const tfc_window_run *run, size_t pixel) {
    const float_job *job = context;
    job->kernels->maximum(run, job->lowest, job->x, job->y + pixel * run->channels);
}

static void take_averages(const void *context, const tfc_window_run *run, size_t pixel) {
    const float_job *job = context;
    job->kernels->average(run, job->x, job->y + pixel * run->channels);
}

static TF_Code pool(const tfc_call *k, float lowest, tfc_window_visitor floats, const tfc_window_visitor others[]) {
    const tfc_pooling *state = k->state;
    const tfc_pool_job job = {k->in[0]->data, k->out[0]->data};
    if (k->in[0]->dtype == TF_FLOAT)
        return tfc_visit_windows(k, &state->window, TFC_SHARE_PIXELS, floats,
                                 &(float_job){k->isa->window, job.x, job.y, lowest});
    return tfc_visit_windows(k, &state->window, TFC_SHARE_PIXELS, others[k->in[0]->dtype], &job);
}

/* In two dimensions a maximum starts from the lowest finite value of the op's type, though halves arrive as floats. */
static TF_Code run_maximum(const tfc_call *k) {
    const TF_DataType dtype = tfc_attr_type(k->attrs, "T");
    const bool has_floor_of_halves = tfc_dtype_is(dtype, TFC_HALVES) && k->out[0]->shape.rank == 4;
    return pool(k, has_floor_of_halves ? tfc_lowest_half(dtype) : -FLT_MAX, take_maxima, tfc_pool_maximum);
}

static TF_Code run_average(const tfc_call *k) {
    return pool(k, 0, take_averages, tfc_pool_average);
}

/* MaxPool may instead pool groups of channels. *size is 1 if it does not, and may be unknown. */
static TF_Code channel_group_size(tfc_infer *c, int64_t *size) {
    tfc_shape sizes, strides;
    TFC_TRY(read_lists(c, &sizes, &strides));
    *size = sizes.rank < 0 || strides.rank < 0 ? TFC_UNKNOWN : 1;
    if (sizes.rank != 4 || strides.rank != 4 || sizes.dims[3] <= 1 || !tfc_attr_is(c->attrs, "data_format", "NHWC"))
        return TF_OK;
    *size = sizes.dims[3];
    if (!tfc_shape_equal(sizes, TFC_SHAPE(1, 1, 1, *size)) || !tfc_shape_equal(sizes, strides))
        return tfc_fail(c->status, TF_UNIMPLEMENTED, "to pool channels, ksize and strides must both be [1,1,1,n]");
    return TF_OK;
}

static TF_Code max_pool_shape(tfc_infer *c) {
    int64_t group, *dims;
    tfc_shape image;
    TFC_TRY(channel_group_size(c, &group));
    if (group == 1)
        return pool_shape(c);
    TFC_TRY(tfc_input_with_rank(c, 0, 4, &image));
    TFC_TRY(tfc_edit_output_shape(c, 0, image, &dims));
    if (group == TFC_UNKNOWN) {
        dims[1] = dims[2] = dims[3] = TFC_UNKNOWN;
        return TF_OK;
    }
    if (dims[3] > 0 && dims[3] % group != 0)
        return tfc_fail(c->status, TF_UNIMPLEMENTED, "%lld channels cannot be pooled in groups of %lld",
                        (long long)dims[3], (long long)group);
    dims[3] = dims[3] < 0 ? TFC_UNKNOWN : dims[3] / group;
    return TF_OK;
}

/* Leaves no state where channels are pooled. */
static TF_Code max_pool_prepare(tfc_infer *c) {
    int64_t group;
    TFC_TRY(channel_group_size(c, &group));
    return group == 1 ? tfc_prepare_pooling(c) : TF_OK;
}

static TF_Code max_pool_run(const tfc_call *k) {
    const tfc_tensor *x = k->in[0], *y = k->out[0];
    if (k->state || y->count == 0)
        return tfc_run_pooling(k);
    return tfc_reduce_axis(k, TFC_FOLD_MAX, x->dtype, y->count, x->count / y->count, 1, x->data, y->data);
}

TF_Code tfc_pick_elements(const tfc_call *k, tfc_pick_job job) {
    const tfc_pooling *state = k->state;
    const TF_DataType dtype = k->in[0]->dtype;
    job.x = k->in[0]->data;
    if (!job.values)
        job.values = tfc_scratch(k, tfc_output_pixels(&state->window) * state->window.channels, tfc_dtype_size(dtype));
    if (!job.values)
        return TF_RESOURCE_EXHAUSTED;
    return tfc_visit_windows(k, &state->window, TFC_SHARE_PIXELS, tfc_pick[dtype], &job);
}

static TF_Code run_with_argmax(const tfc_call *k) {
    tfc_tensor *argmax = k->out[1];
    int64_t *positions = tfc_scratch(k, argmax->count, sizeof *positions);
    if (!positions)
        return TF_RESOURCE_EXHAUSTED;
    TFC_TRY(tfc_pick_elements(k, (tfc_pick_job){.values = k->out[0]->data, .positions = positions}));
    if (!tfc_attr_bool(k->attrs, "include_batch_in_index")) {
        const size_t batch = (size_t)argmax->shape.dims[0], outputs = argmax->count / batch;
        for (size_t image = 1; image < batch; image++)
            for (size_t i = 0; i < outputs; i++)
                positions[image * outputs + i] -= (int64_t)(image * (k->in[0]->count / batch));
    }
    tfc_convert(argmax->count, TF_INT64, positions, argmax->dtype, argmax->data);
    return TF_OK;
}

#define POOL_OP                                                                                                        \
    .flags = TFC_OP_PURE | TFC_OP_WIDENS | TFC_OP_TAKES_SYMBOLS, .shape = pool_shape, .prepare = tfc_prepare_pooling,  \
    .run = tfc_run_pooling
#define MAX_POOL_OP                                                                                                    \
    .flags = TFC_OP_PURE | TFC_OP_WIDENS | TFC_OP_TAKES_SYMBOLS, .shape = max_pool_shape, .prepare = max_pool_prepare, \
    .run = max_pool_run

const tfc_op tfc_op_AvgPool = {POOL_OP, .data = &(const tfc_pool_op){2, 0, {1, true}, run_average},
                               .grad = tfc_avg_pool_grad};
const tfc_op tfc_op_AvgPool3D = {POOL_OP, .data = &(const tfc_pool_op){3, 0, {1, true}, run_average},
                                 .grad = tfc_avg_pool_grad};
const tfc_op tfc_op_MaxPool = {MAX_POOL_OP, .data = &(const tfc_pool_op){2, 0, {1, true}, run_maximum},
                               .grad = tfc_max_pool_grad};
const tfc_op tfc_op_MaxPoolV2 = {MAX_POOL_OP, .data = &(const tfc_pool_op){2, 1, {1, true}, run_maximum},
                                 .grad = tfc_max_pool_grad};
const tfc_op tfc_op_MaxPool3D = {POOL_OP, .data = &(const tfc_pool_op){3, 0, {1, true}, run_maximum},
                                 .grad = tfc_max_pool_grad};
const tfc_op tfc_op_MaxPoolWithArgmax = {POOL_OP, .data = &(const tfc_pool_op){2, .run = run_with_argmax}};

/* The planner makes this of a MaxPool whose halves, of type T, are already held as floats. */
const tfc_op tfc_op__WidenedMaxPool = {
    POOL_OP, .data = &(const tfc_pool_op){2, 0, {1, true}, run_maximum},
    .signature = "_WidenedMaxPool(input: float) -> (output: float) {T: type; ksize: list(int); strides: list(int); "
                 "padding: string; explicit_paddings: list(int); data_format: string}"};
