/* Conversions between RGB and HSV, and the adjustments of hue, saturation and contrast. */
#include <math.h>

#include "op/op.h"

enum { BLOCK_PIXELS = 128 };

/* Changes one pixel in place. `amount` is the op's second input, if it has one. */
typedef struct pixel_map {
    void (*apply)(double pixel[3], double amount);
} pixel_map;

typedef struct hexagon {
    double hue; /* In sixths of a turn: [0, 6]. */
    double highest, range;
} hexagon;

static hexagon hexagon_of(const double rgb[3]) {
    double r = rgb[0], g = rgb[1], b = rgb[2];
    hexagon h = {.highest = TFC_MAX(TFC_MAX(r, g), b)};
    h.range = h.highest - TFC_MIN(TFC_MIN(r, g), b);
    if (h.range > 0)
        h.hue = r == h.highest ? (g - b) / h.range : g == h.highest ? 2 + (b - r) / h.range : 4 + (r - g) / h.range;
    h.hue += h.hue < 0 ? 6 : 0;
    return h;
}

static double clamp_to_unit(double x) {
    return x < 0 ? 0 : x > 1 ? 1 : x;
}

static void store_rgb(hexagon h, double rgb[3]) {
    rgb[0] = h.highest - h.range * clamp_to_unit(2 - fabs(h.hue - 3));
    rgb[1] = h.highest - h.range * clamp_to_unit(fabs(h.hue - 2) - 1);
    rgb[2] = h.highest - h.range * clamp_to_unit(fabs(h.hue - 4) - 1);
}

static double saturation_of(hexagon h) {
    return h.highest > 0 ? h.range / h.highest : 0;
}

static void rgb_to_hsv(double pixel[3], double amount) {
    (void)amount;
    hexagon h = hexagon_of(pixel);
    pixel[0] = h.hue / 6;
    pixel[1] = saturation_of(h);
    pixel[2] = h.highest;
}

static void hsv_to_rgb(double pixel[3], double amount) {
    (void)amount;
    store_rgb((hexagon){6 * pixel[0], pixel[2], pixel[1] * pixel[2]}, pixel);
}

static void turn_hue(double pixel[3], double turns) {
    hexagon h = hexagon_of(pixel);
    h.hue += 6 * turns;
    h.hue -= 6 * floor(h.hue / 6);
    store_rgb(h, pixel);
}

static void scale_saturation(double pixel[3], double scale) {
    hexagon h = hexagon_of(pixel);
    h.range = clamp_to_unit(saturation_of(h) * scale) * h.highest;
    store_rgb(h, pixel);
}

static TF_Code adjustment_shape(tfc_infer *c) {
    TFC_TRY(tfc_require_min_rank(c, 0, 3));
    return tfc_unchanged_shape(c);
}

static TF_Code conversion_shape(tfc_infer *c) {
    int64_t *dims;
    TFC_TRY(tfc_require_min_rank(c, 0, 1));
    TFC_TRY(tfc_edit_output_shape(c, 0, tfc_input_shape(c, 0), &dims));
    int last = c->out[0].shape.rank - 1;
    return dims ? tfc_merge_dims(c, dims[last], 3, &dims[last]) : TF_OK;
}

static void map_pixels(void *context, size_t begin, size_t end, int worker) {
    (void)worker;
    const tfc_call *k = context;
    const pixel_map *map = k->data;
    double amount = k->input_count > 1 ? tfc_tensor_real(k->in[1], 0) : 0, block[3 * BLOCK_PIXELS];
    for (size_t first = begin; first < end; first += BLOCK_PIXELS) {
        size_t count = 3 * TFC_MIN(BLOCK_PIXELS, end - first);
        tfc_convert(count, k->in[0]->dtype, tfc_tensor_at(k->in[0], 3 * first), TF_DOUBLE, block);
        for (size_t i = 0; i < count; i += 3)
            map->apply(block + i, amount);
        tfc_convert(count, TF_DOUBLE, block, k->out[0]->dtype, tfc_tensor_at(k->out[0], 3 * first));
    }
}

static TF_Code map_run(const tfc_call *k) {
    if (tfc_shape_dim(k->in[0]->shape, -1) != 3)
        return tfc_invalid(k, "images must have 3 channels, but have shape %s", TFC_SHAPE_TEXT(k->in[0]->shape));
    if (k->input_count > 1 && k->in[1]->shape.rank != 0)
        return tfc_invalid(k, "the adjustment must be a scalar, but has shape %s", TFC_SHAPE_TEXT(k->in[1]->shape));
    tfc_parallel_for(k->pool, k->in[0]->count / 3, 40, map_pixels, (void *)k);
    return TF_OK;
}

const tfc_op tfc_op_RGBToHSV = {
    .flags = TFC_OP_PURE, .shape = conversion_shape, .run = map_run, .data = &(const pixel_map){rgb_to_hsv}};
const tfc_op tfc_op_HSVToRGB = {
    .flags = TFC_OP_PURE, .shape = conversion_shape, .run = map_run, .data = &(const pixel_map){hsv_to_rgb}};
const tfc_op tfc_op_AdjustHue = {
    .flags = TFC_OP_PURE, .shape = adjustment_shape, .run = map_run, .data = &(const pixel_map){turn_hue}};
const tfc_op tfc_op_AdjustSaturation = {
    .flags = TFC_OP_PURE, .shape = adjustment_shape, .run = map_run, .data = &(const pixel_map){scale_saturation}};

static TF_Code contrast_shape(tfc_infer *c) {
    TFC_TRY(tfc_require_rank(c, 1, 0));
    return adjustment_shape(c);
}

/* A plane is one channel of one image. */
static void stretch_planes(void *context, size_t begin, size_t end, int worker) {
    (void)worker;
    const tfc_call *k = context;
    tfc_shape shape = k->in[0]->shape;
    size_t channels = (size_t)tfc_shape_dim(shape, -1),
           pixels = (size_t)(tfc_shape_dim(shape, -3) * tfc_shape_dim(shape, -2));
    float factor = *(const float *)k->in[1]->data;
    for (size_t plane = begin; plane < end; plane++) {
        size_t first = plane / channels * pixels * channels + plane % channels;
        const float *in = (const float *)k->in[0]->data + first;
        float *out = (float *)k->out[0]->data + first;
        double sum = 0;
        for (size_t i = 0; i < pixels; i++)
            sum += in[i * channels];
        float mean = (float)(sum / (double)pixels);
        for (size_t i = 0; i < pixels; i++)
            out[i * channels] = (in[i * channels] - mean) * factor + mean;
    }
}

static TF_Code contrast_run(const tfc_call *k) {
    if (k->in[0]->count == 0)
        return TF_OK;
    size_t pixels = (size_t)(tfc_shape_dim(k->in[0]->shape, -3) * tfc_shape_dim(k->in[0]->shape, -2));
    tfc_parallel_for(k->pool, k->in[0]->count / pixels, 4 * pixels, stretch_planes, (void *)k);
    return TF_OK;
}

const tfc_op tfc_op_AdjustContrastv2 = {
    .flags = TFC_OP_PURE | TFC_OP_WIDENS, .shape = contrast_shape, .run = contrast_run};
