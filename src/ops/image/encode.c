/* The ops that encode images. */
#include <inttypes.h>

#include "compute/strings.h"
#include "ops/image/codecs.h"

/* Image `index` of a tensor whose last three dimensions are an image's. */
static tfc_images image_at(const tfc_tensor *tensor, size_t index) {
    const int64_t *dims = tensor->shape.dims + tensor->shape.rank - 3;
    tfc_images image = {1, (size_t)dims[0], (size_t)dims[1], (size_t)dims[2], tensor->dtype};
    image.data = tfc_tensor_at(tensor, index * image.height * image.width * image.channels);
    return image;
}

static TF_Code jpeg_shape(tfc_infer *c) {
    TFC_TRY(tfc_require_rank(c, 0, 3));
    TFC_TRY(tfc_require_scalars(c, 1, c->input_count - 1));
    return tfc_scalar_shapes(c);
}

static TF_Code jpeg_run(const tfc_call *k) {
    tfc_images image = image_at(k->in[0], 0);
    int64_t quality = k->input_count > 1 ? tfc_tensor_int(k->in[1], 0) : tfc_attr_int(k->attrs, "quality");
    if (quality < 0 || quality > 100)
        return tfc_invalid(k, "quality must be between 0 and 100, but is %" PRId64, quality);
    if ((image.channels != 1 && image.channels != 3) ||
        tfc_attr_is(k->attrs, "format", image.channels == 1 ? "rgb" : "grayscale"))
        return tfc_invalid(k, "the image must have 1 channel for grayscale or 3 for RGB, but has %zu", image.channels);
    tfc_text *file;
    TFC_TRY(tfc_scratch_text(k, &file));
    TFC_TRY(tfc_encode_jpeg(&image, (int)quality, k->attrs, file, k->status));
    return tfc_store_text(k, 0, 0, file);
}

const tfc_op tfc_op_EncodeJpeg = {.flags = TFC_OP_PURE, .shape = jpeg_shape, .run = jpeg_run};
const tfc_op tfc_op_EncodeJpegVariableQuality = {.flags = TFC_OP_PURE, .shape = jpeg_shape, .run = jpeg_run};

static TF_Code png_shape(tfc_infer *c) {
    tfc_shape images = tfc_input_shape(c, 0);
    TFC_TRY(tfc_require_min_rank(c, 0, 3));
    return tfc_set_output_shape(c, 0, tfc_shape_slice(images, 0, images.rank - 3));
}

static TF_Code png_run(const tfc_call *k) {
    int64_t compression = tfc_attr_int(k->attrs, "compression");
    if (compression < -1 || compression > 9)
        return tfc_invalid(k, "compression must be between -1 and 9, but is %" PRId64, compression);
    if (k->out[0]->count == 0)
        return TF_OK;
    if (k->in[0]->count == 0 || k->in[0]->count > INT32_MAX || tfc_shape_dim(k->in[0]->shape, -1) > 4)
        return tfc_invalid(k, "PNG files cannot hold images of shape %s", TFC_SHAPE_TEXT(k->in[0]->shape));
    tfc_text *file;
    TFC_TRY(tfc_scratch_text(k, &file));
    for (size_t i = 0; i < k->out[0]->count; i++) {
        tfc_images image = image_at(k->in[0], i);
        TFC_TRY(tfc_encode_png(&image, (int)compression, file, k->status));
        TFC_TRY(tfc_store_text(k, 0, i, file));
    }
    return TF_OK;
}

const tfc_op tfc_op_EncodePng = {.flags = TFC_OP_PURE, .shape = png_shape, .run = png_run};
