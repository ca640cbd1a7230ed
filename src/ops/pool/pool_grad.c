/* The gradients of pooling, and the gradients of those. */
#include "compute/gather.h"
#include "compute/scatter.h"
#include "ops/pool/pool.h"

TF_Code tfc_route_gradient(const tfc_call *k, const tfc_tensor *gradient, const int64_t *positions) {
    tfc_tensor *sums = k->out[0];
    tfc_clear_elements(sums->dtype, sums->data, sums->count);
    return tfc_scatter_rows(k, TFC_COMBINE_ADD, sums, gradient, positions, gradient->count, 1);
}

/* ---- Of the maximum. Input 0 is the image. Of inputs 1 and 2, one is a gradient and the other is pooled. ---- */

static int gradient_input(const tfc_attrs attrs) {
    return tfc_attr_find(attrs, "Targmax") ? 1 : 2;
}

static TF_Code check_maximum_inputs(tfc_infer *c, bool is_second_order) {
    const tfc_pool_op *op = c->data;
    const int gradient = gradient_input(c->attrs);
    tfc_shape image, pooled;
    TFC_TRY(tfc_input_with_rank(c, 0, op->rank + 2, &image));
    TFC_TRY(tfc_pooled_shape(c, image, &pooled));
    TFC_TRY(tfc_merge_shapes(c, pooled, tfc_input_shape(c, 3 - gradient), &pooled));
    tfc_shape *like_gradient = is_second_order ? &image : &pooled;
    TFC_TRY(tfc_merge_shapes(c, *like_gradient, tfc_input_shape(c, gradient), like_gradient));
    return tfc_set_output_shape(c, 0, is_second_order ? pooled : image);
}

static TF_Code grad_shape(tfc_infer *c) {
    return check_maximum_inputs(c, false);
}

static TF_Code grad_grad_shape(tfc_infer *c) {
    return check_maximum_inputs(c, true);
}

/* Reads the argmax input as positions in the whole batch. */
static TF_Code read_argmax(const tfc_call *k, int64_t *positions) {
    const tfc_tensor *argmax = k->in[2];
    const size_t batch = (size_t)k->in[0]->shape.dims[0], outputs = argmax->count / batch;
    const int64_t image_size = (int64_t)(k->in[0]->count / batch);
    const bool includes_batch = tfc_attr_bool(k->attrs, "include_batch_in_index");
    for (size_t image = 0; image < batch; image++) {
        const int64_t start = (int64_t)image * image_size, least = includes_batch ? start : 0;
        for (size_t i = image * outputs; i < (image + 1) * outputs; i++) {
            const int64_t index = tfc_tensor_int(argmax, i);
            if (index < least || index - least >= image_size)
                return tfc_invalid(k, "argmax holds %lld, which is outside image %zu", (long long)index, image);
            positions[i] = index - least + start;
        }
    }
    return TF_OK;
}

/* Where each pooled element came from. */
static TF_Code find_positions(const tfc_call *k, const void *wanted, int64_t **positions) {
    const bool is_given = gradient_input(k->attrs) == 1;
    *positions = tfc_scratch(k, k->in[is_given ? 2 : 1]->count, sizeof **positions);
    if (!*positions)
        return TF_RESOURCE_EXHAUSTED;
    return is_given ? read_argmax(k, *positions)
                    : tfc_pick_elements(k, (tfc_pick_job){.wanted = wanted, .positions = *positions});
}

static TF_Code spread(const tfc_call *k, tfc_window_visitor visit, const void *context) {
    const tfc_pooling *state = k->state;
    tfc_clear_elements(k->out[0]->dtype, k->out[0]->data, k->out[0]->count);
    return tfc_visit_windows(k, &state->window, TFC_SHARE_IMAGES, visit, context);
}

static TF_Code run_grad(const tfc_call *k) {
    const tfc_window *w = &((const tfc_pooling *)k->state)->window;
    if (k->out[0]->dtype == TF_FLOAT && gradient_input(k->attrs) == 2 && w->channels >= TFC_LEAST_ROUTED_CHANNELS)
        return spread(k, tfc_route_to_maxima, &(tfc_route_job){k->in[0]->data, k->in[2]->data, k->out[0]->data});
    int64_t *positions;
    TFC_TRY(find_positions(k, NULL, &positions));
    return tfc_route_gradient(k, k->in[gradient_input(k->attrs)], positions);
}

static TF_Code run_grad_grad(const tfc_call *k) {
    int64_t *positions;
    TFC_TRY(find_positions(k, k->in[1]->data, &positions));
    tfc_tensor *out = k->out[0];
    return tfc_gather_rows(k, out->dtype, out->data, k->in[gradient_input(k->attrs)]->data, positions, out->count, 1);
}

/* In three dimensions TensorFlow gives the gradient to every element that is within 1e-5 of the maximum. */
static void spread_to_ties(const void *context, const tfc_window_run *run, size_t pixel) {
    const tfc_call *k = context;
    const float *x = k->in[0]->data, *maxima = k->in[1]->data, *gradient = k->in[2]->data;
    float *sums = k->out[0]->data;
    for (size_t i = 0; i < run->pixels; i++) {
        for (size_t tap = 0; tap < run->taps; tap++) {
            const size_t in = run->inputs[tap] + i * run->step, out = (pixel + i) * run->channels;
            for (size_t channel = 0; channel < run->channels; channel++) {
                const float shares[] = {0, gradient[out + channel]}; /* A branch would often be mispredicted. */
                sums[in + channel] += shares[fabsf(x[in + channel] - maxima[out + channel]) < 1e-5F];
            }
        }
    }
}

static TF_Code run_grad_3d(const tfc_call *k) {
    return spread(k, spread_to_ties, k);
}

/* ---- Of the average. Input 0 is the image's shape. ---- */

static TF_Code average_shape(tfc_infer *c) {
    const tfc_pool_op *op = c->data;
    tfc_shape image, pooled;
    int64_t *unknown;
    TFC_TRY(tfc_require_rank(c, 0, 1));
    TFC_TRY(tfc_input_as_shape(c, 0, &image));
    TFC_TRY(tfc_new_dims(c, op->rank + 2, &unknown));
    TFC_TRY(tfc_merge_shapes(c, image, (tfc_shape){op->rank + 2, unknown}, &image));
    TFC_TRY(tfc_pooled_shape(c, image, &pooled));
    TFC_TRY(tfc_merge_shapes(c, pooled, tfc_input_shape(c, 1), &pooled));
    return tfc_set_output_shape(c, 0, image);
}

static TF_Code average_prepare(tfc_infer *c) {
    return tfc_prepare_pooling_of(c, c->out[0].shape);
}

static TF_Code run_average(const tfc_call *k) {
    return spread(k, tfc_spread_average[k->out[0]->dtype], &(tfc_pool_job){k->in[1]->data, k->out[0]->data});
}

#define POOL_OP .flags = TFC_OP_PURE | TFC_OP_WIDENS, .run = tfc_run_pooling
#define GRAD_OP POOL_OP, .shape = grad_shape, .prepare = tfc_prepare_pooling
#define GRAD_GRAD_OP POOL_OP, .shape = grad_grad_shape, .prepare = tfc_prepare_pooling
#define AVERAGE_OP POOL_OP, .shape = average_shape, .prepare = average_prepare

enum { SECOND = 1 << 1, FIRST_THREE = (1 << 3) - 1 };

static const tfc_pool_op grad = {2, 0, {FIRST_THREE, true}, run_grad};
static const tfc_pool_op grad_grad = {2, 0, {FIRST_THREE, true}, run_grad_grad};

const tfc_op tfc_op_MaxPoolGrad = {GRAD_OP, .data = &grad};
const tfc_op tfc_op_MaxPoolGradWithArgmax = {GRAD_OP, .data = &grad};
const tfc_op tfc_op_MaxPoolGradV2 = {GRAD_OP, .data = &(const tfc_pool_op){2, 3, {FIRST_THREE, true}, run_grad}};
const tfc_op tfc_op_MaxPool3DGrad = {GRAD_OP, .data = &(const tfc_pool_op){3, 0, {FIRST_THREE, true}, run_grad_3d}};
const tfc_op tfc_op_MaxPoolGradGrad = {GRAD_GRAD_OP, .data = &grad_grad};
const tfc_op tfc_op_MaxPoolGradGradWithArgmax = {GRAD_GRAD_OP, .data = &grad_grad};
const tfc_op tfc_op_MaxPoolGradGradV2 = {GRAD_GRAD_OP,
                                         .data = &(const tfc_pool_op){2, 3, {FIRST_THREE, true}, run_grad_grad}};
const tfc_op tfc_op_MaxPool3DGradGrad = {GRAD_GRAD_OP,
                                         .data = &(const tfc_pool_op){3, 0, {FIRST_THREE, true}, run_grad_grad}};
const tfc_op tfc_op_AvgPoolGrad = {AVERAGE_OP, .data = &(const tfc_pool_op){2, 0, {SECOND, true}, run_average}};
const tfc_op tfc_op_AvgPool3DGrad = {AVERAGE_OP, .data = &(const tfc_pool_op){3, 0, {SECOND, true}, run_average}};
