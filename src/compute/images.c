/* Shapes and pixels of batches of images. */
#include "compute/images.h"

const float *tfc_float_pixels(const tfc_images *images, size_t row, size_t first, size_t end, float *spare) {
    const void *pixels = tfc_pixel_at(images, row, first);
    if (images->dtype == TF_FLOAT)
        return pixels;
    tfc_convert((end - first) * images->channels, images->dtype, pixels, TF_FLOAT, spare);
    return spare;
}

TF_Code tfc_input_image_size(tfc_infer *c, int input, int64_t size[2]) {
    tfc_shape spelled;
    TFC_TRY(tfc_input_as_shape(c, input, &spelled));
    if (spelled.rank >= 0 && spelled.rank != 2)
        return tfc_invalid(c, "a size must be a height and a width, but this one has %d elements", spelled.rank);
    size[0] = tfc_shape_dim(spelled, 0);
    size[1] = tfc_shape_dim(spelled, 1);
    return TF_OK;
}

TF_Code tfc_resized_shape(tfc_infer *c) {
    tfc_shape images;
    int64_t size[2];
    TFC_TRY(tfc_input_with_rank(c, 0, 4, &images));
    TFC_TRY(tfc_input_image_size(c, 1, size));
    return tfc_set_output_shape(c, 0, TFC_SHAPE(images.dims[0], size[0], size[1], images.dims[3]));
}

TF_Code tfc_require_pixels(tfc_infer *c, tfc_shape images, const char *name) {
    if (TFC_MIN(images.dims[1], images.dims[2]) > 0 && TFC_MAX(images.dims[1], images.dims[2]) <= INT32_MAX)
        return TF_OK;
    return tfc_invalid(c, "the height and width of %s must be between 1 and 2^31 - 1, but the shape is %s", name,
                       TFC_SHAPE_TEXT(images));
}

double *tfc_new_sums(const tfc_call *k) {
    double *sums = tfc_scratch(k, k->out[0]->count, sizeof *sums);
    if (sums)
        tfc_clear_elements(TF_DOUBLE, sums, k->out[0]->count);
    return sums;
}

void tfc_store_sums(const tfc_call *k, const double *sums) {
    tfc_convert(k->out[0]->count, TF_DOUBLE, sums, k->out[0]->dtype, k->out[0]->data);
}
