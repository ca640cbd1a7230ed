/* DrawBoundingBoxes: outlines one pixel wide, in each of the colours in turn. */
#include <math.h>

#include "compute/images.h"
#include "compute/shapes.h"

enum { IMAGES, BOXES, COLORS };

static const float default_colors[][4] = {
    {1, 1, 0, 1},       {0, 0, 1, 1},    {1, 0, 0, 1},    {0, 1, 0, 1}, {0.5F, 0, 0.5F, 1},
    {0.5F, 0.5F, 0, 1}, {0.5F, 0, 0, 1}, {0, 0, 0.5F, 1}, {0, 1, 1, 1}, {1, 0, 1, 1},
};

static TF_Code draw_shape(tfc_infer *c) {
    tfc_shape images;
    TFC_TRY(tfc_input_with_rank(c, IMAGES, 4, &images));
    TFC_TRY(tfc_require_shape(c, BOXES, TFC_SHAPE(images.dims[0], TFC_UNKNOWN, 4)));
    int64_t channels = images.dims[3];
    if (channels != TFC_UNKNOWN && channels != 1 && channels != 3 && channels != 4)
        return tfc_invalid(c, "images must have 1, 3 or 4 channels, but have shape %s", TFC_SHAPE_TEXT(images));
    return tfc_set_output_shape(c, 0, images);
}

/* The pixel at a fraction of `size`, or one just outside for all that are outside. */
static int64_t pixel_of(float fraction, size_t size) {
    return (int64_t)fminf(fmaxf(fraction * (float)(size - 1), -1), (float)size);
}

static void paint(const tfc_images *images, size_t image, int64_t y, int64_t x, const float *color) {
    if (y >= 0 && (size_t)y < images->height && x >= 0 && (size_t)x < images->width)
        memcpy(tfc_pixel_at(images, image * images->height + (size_t)y, (size_t)x), color,
               images->channels * sizeof *color);
}

static void draw_box(const tfc_images *images, size_t image, const float *box, const float *color) {
    int64_t top = pixel_of(box[0], images->height), bottom = pixel_of(box[2], images->height);
    int64_t left = pixel_of(box[1], images->width), right = pixel_of(box[3], images->width);
    if (top > bottom || left > right)
        return;
    for (int64_t x = left; x <= right; x++) {
        paint(images, image, top, x, color);
        paint(images, image, bottom, x, color);
    }
    for (int64_t y = top; y <= bottom; y++) {
        paint(images, image, y, left, color);
        paint(images, image, y, right, color);
    }
}

static TF_Code draw_run(const tfc_call *k) {
    tfc_images images = tfc_images_of(k->out[0]);
    const float *colors = (const float *)default_colors, *boxes = k->in[BOXES]->data;
    /* On a grey image every box is white, which is the first number of the first colour. */
    size_t color_count = images.channels == 1 ? 1 : TFC_COUNT_OF(default_colors),
           color_size = TFC_COUNT_OF(*default_colors);
    const tfc_tensor *given = k->input_count > COLORS ? k->in[COLORS] : NULL;
    if (given && (given->shape.rank != 2 || (size_t)given->shape.dims[1] < images.channels))
        return tfc_invalid(k, "colors must be a matrix with a column for each channel, but has shape %s",
                           TFC_SHAPE_TEXT(given->shape));
    if (given && given->count > 0) {
        colors = given->data;
        color_count = (size_t)given->shape.dims[0];
        color_size = (size_t)given->shape.dims[1];
    }
    tfc_copy(images.data, k->in[IMAGES]->data, tfc_tensor_bytes(k->out[0]));
    size_t per_image = (size_t)k->in[BOXES]->shape.dims[1];
    for (size_t box = 0; box < k->in[BOXES]->count / 4 && k->out[0]->count > 0; box++)
        draw_box(&images, box / per_image, boxes + 4 * box, colors + box % per_image % color_count * color_size);
    return TF_OK;
}

const tfc_op tfc_op_DrawBoundingBoxes = {.flags = TFC_OP_PURE | TFC_OP_WIDENS, .shape = draw_shape, .run = draw_run};
const tfc_op tfc_op_DrawBoundingBoxesV2 = {.flags = TFC_OP_PURE | TFC_OP_WIDENS, .shape = draw_shape, .run = draw_run};
