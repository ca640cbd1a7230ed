/* What the ops on batches of images, [batch, height, width, channels], have in common. */
#pragma once

#include "op/op.h"

typedef struct tfc_images {
    size_t batch, height, width, channels;
    TF_DataType dtype;
    void *data;
} tfc_images;

/* The tensor has rank 4. */
static inline tfc_images tfc_images_of(const tfc_tensor *tensor) {
    const int64_t *dims = tensor->shape.dims;
    return (tfc_images){(size_t)dims[0], (size_t)dims[1], (size_t)dims[2],
                        (size_t)dims[3], tensor->dtype,   tensor->data};
}

/* `row` counts through all the images. */
static inline void *tfc_pixel_at(const tfc_images *images, size_t row, size_t column) {
    return (char *)images->data + (row * images->width + column) * images->channels * tfc_dtype_size(images->dtype);
}

/* Columns [first, end) of a row as floats: the pixels themselves, or their conversion into `spare`. */
const float *tfc_float_pixels(const tfc_images *images, size_t row, size_t first, size_t end, float *spare);

/* Reads an input that spells a height and a width, as far as they are known. */
TFC_NODISCARD TF_Code tfc_input_image_size(tfc_infer *c, int input, int64_t size[2]);
/* A shape function: output 0 is input 0 with the height and width that input 1 spells. */
TF_Code tfc_resized_shape(tfc_infer *c);
/* For `prepare`: fails unless the height and width are in [1, 2^31), so that a float can be turned into an index. */
TFC_NODISCARD TF_Code tfc_require_pixels(tfc_infer *c, tfc_shape images, const char *name);

/* Zeroed sums as large as output 0, for a gradient to be scattered into. NULL as for tfc_scratch. */
TFC_NODISCARD double *tfc_new_sums(const tfc_call *k);
void tfc_store_sums(const tfc_call *k, const double *sums);
