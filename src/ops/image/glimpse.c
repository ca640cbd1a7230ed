/* ExtractGlimpse: one window from each image, with noise where it reaches outside. */
#include <math.h>

#include "compute/images.h"
#include "compute/random/fill.h"

enum { IMAGES, SIZE, OFFSETS };

typedef enum noise { ZEROS, UNIFORM, GAUSSIAN } noise;

typedef struct statistics {
    double least, most, mean, deviation;
} statistics;

static TF_Code glimpse_shape(tfc_infer *c) {
    tfc_shape offsets;
    TFC_TRY(tfc_resized_shape(c));
    const int64_t *dims = c->out[0].shape.dims;
    TFC_TRY(tfc_merge_shapes(c, tfc_input_shape(c, OFFSETS), TFC_SHAPE(dims[0], 2), &offsets));
    return tfc_set_output_shape(c, 0, TFC_SHAPE(offsets.dims[0], dims[1], dims[2], dims[3]));
}

static TF_Code read_noise(const tfc_call *k, noise *out) {
    bool wants_uniform = tfc_attr_bool(k->attrs, "uniform_noise");
    if (tfc_attr_is(k->attrs, "noise", ""))
        *out = wants_uniform ? UNIFORM : GAUSSIAN;
    else if (tfc_attr_is(k->attrs, "noise", "uniform"))
        *out = UNIFORM;
    else if (!wants_uniform && tfc_attr_is(k->attrs, "noise", "gaussian"))
        *out = GAUSSIAN;
    else if (!wants_uniform && tfc_attr_is(k->attrs, "noise", "zero"))
        *out = ZEROS;
    else
        return tfc_invalid(k, "noise must be 'uniform' or, without uniform_noise, 'gaussian' or 'zero'");
    return TF_OK;
}

/* Where the window starts along one axis. Version 2 centres it on the offset only if that is centred and normalized. */
static int64_t window_start(const tfc_call *k, float offset, size_t image_size, size_t window_size) {
    bool is_normalized = tfc_attr_bool(k->attrs, "normalized"), is_centered = tfc_attr_bool(k->attrs, "centered");
    bool gives_middle = tfc_node_is(k->node, "ExtractGlimpse") || (is_normalized && is_centered);
    float start = is_normalized ? offset * (float)image_size : offset;
    if (is_centered)
        start = (gives_middle ? start / 2 : start) + (float)image_size / 2;
    if (gives_middle)
        start -= (float)window_size / 2;
    /* Not the image's size: a side of an empty image may be too long to convert back, or to add a window to. */
    const float farthest = 0x1p62F;
    return (int64_t)fminf(fmaxf(start, -(float)window_size), farthest);
}

static statistics measure(const float *values, size_t count, size_t step) {
    statistics s = {HUGE_VAL, -HUGE_VAL, 0, 0};
    for (size_t i = 0; i < count; i++) {
        s.least = fmin(s.least, values[i * step]);
        s.most = fmax(s.most, values[i * step]);
        s.mean += values[i * step] / (double)count;
    }
    for (size_t i = 0; i < count; i++)
        s.deviation += pow(values[i * step] - s.mean, 2) / (double)count;
    s.deviation = sqrt(s.deviation);
    return s;
}

/* Uniform noise spans the image's values; Gaussian noise follows each channel's. */
static void fill_with_noise(noise kind, const tfc_images *images, const tfc_images *windows, size_t image) {
    const float *source = tfc_pixel_at(images, image * images->height, 0);
    float *window = tfc_pixel_at(windows, image * windows->height, 0);
    size_t count = windows->height * windows->width * windows->channels,
           planes = kind == GAUSSIAN ? images->channels : 1;
    if (kind == ZEROS) {
        tfc_clear_elements(TF_FLOAT, window, count);
        return;
    }
    tfc_fill_random(NULL, &(tfc_random_fill){tfc_philox_seeded(0, 0), kind == GAUSSIAN ? TFC_NORMAL : TFC_UNIFORM,
                                             TF_FLOAT, .count = count, .data = window});
    for (size_t plane = 0; plane < planes; plane++) {
        statistics s = measure(source + plane, images->height * images->width * images->channels / planes, planes);
        for (size_t i = plane; i < count; i += planes)
            window[i] = (float)(kind == UNIFORM ? s.least + window[i] * (s.most - s.least)
                                                : fmin(fmax(s.mean + window[i] * s.deviation, s.least), s.most));
    }
}

static TF_Code glimpse_run(const tfc_call *k) {
    noise kind;
    TFC_TRY(read_noise(k, &kind));
    tfc_images images = tfc_images_of(k->in[IMAGES]), windows = tfc_images_of(k->out[0]);
    const float *offsets = k->in[OFFSETS]->data;
    for (size_t i = 0; i < images.batch && k->out[0]->count > 0; i++) {
        int64_t y = window_start(k, offsets[2 * i], images.height, windows.height);
        int64_t x = window_start(k, offsets[2 * i + 1], images.width, windows.width);
        int64_t top = TFC_MAX(y, 0), bottom = TFC_MIN(y + (int64_t)windows.height, (int64_t)images.height);
        int64_t left = TFC_MAX(x, 0), right = TFC_MIN(x + (int64_t)windows.width, (int64_t)images.width);
        if (bottom - top < (int64_t)windows.height || right - left < (int64_t)windows.width)
            fill_with_noise(kind, &images, &windows, i);
        for (int64_t row = top; row < bottom && left < right; row++)
            memcpy(tfc_pixel_at(&windows, i * windows.height + (size_t)(row - y), (size_t)(left - x)),
                   tfc_pixel_at(&images, i * images.height + (size_t)row, (size_t)left),
                   (size_t)(right - left) * images.channels * sizeof(float));
    }
    return TF_OK;
}

const tfc_op tfc_op_ExtractGlimpse = {.shape = glimpse_shape, .run = glimpse_run};
const tfc_op tfc_op_ExtractGlimpseV2 = {.shape = glimpse_shape, .run = glimpse_run};
