/* Images and audio as values of a Summary. The files in them come from the kernels of EncodePng and EncodeWav. */
#include <inttypes.h>
#include <math.h>

#include "compute/images.h"
#include "op/makes.h"
#include "op/registry.h"
#include "ops/summary/values.h"

TFC_MAKES(
    "EncodePng from ImageSummary WriteImageSummary, EncodeWav from AudioSummary AudioSummaryV2 WriteAudioSummary");

enum { VALUE_IMAGE = 4, VALUE_AUDIO = 6 };
enum { IMAGE_HEIGHT = 1, IMAGE_WIDTH, IMAGE_CHANNELS, IMAGE_FILE };
enum { AUDIO_RATE = 1, AUDIO_CHANNELS, AUDIO_FRAMES, AUDIO_FILE, AUDIO_TYPE };

/* They take no memory as a tensor, and so nothing else limits them. */
enum { MOST_EMPTY_CLIPS = 1024 };

/* Appends, as a field, the file that the op makes of inputs whose shapes suit it. */
static TF_Code put_file(const tfc_call *k, const char *encoder, tfc_attrs attrs, int input_count,
                        const tfc_tensor *const *inputs, uint32_t field, tfc_text *summary) {
    tfc_tensor *file;
    TFC_TRY(tfc_scratch_tensor(k, TF_STRING, TFC_SCALAR, &file));
    tfc_call call = *k;
    call.attrs = attrs;
    call.input_count = input_count;
    call.in = inputs;
    call.output_count = 1;
    call.out = &file;
    TFC_TRY(tfc_op_find(encoder)->run(&call));
    tfc_wire_put_bytes(summary, field, tfc_string_at(file, 0));
    return TF_OK;
}

/* "TAG/KIND/INDEX", or "TAG/KIND" where only one item was asked for. */
static void put_item_tag(tfc_bytes tag, const char *kind, int64_t most, size_t index, tfc_text *summary) {
    const size_t field = tfc_wire_open(summary, TFC_VALUE_TAG);
    tfc_text_append_bytes(summary, tag);
    tfc_text_printf(summary, "/%s", kind);
    if (most > 1)
        tfc_text_printf(summary, "/%zu", index);
    tfc_wire_close_exactly(summary, field);
}

static bool is_finite_pixel(const tfc_tensor *images, size_t first, size_t channels) {
    for (size_t c = 0; c < channels; c++)
        if (!isfinite(tfc_tensor_real(images, first + c)))
            return false;
    return true;
}

/* Scales the image that starts at element `first` to fill the bytes' range. If it has negative values, 0 becomes 128.
 */
static void scale_to_bytes(const tfc_tensor *images, size_t first, const uint8_t *bad_color, tfc_tensor *bytes) {
    const size_t channels = (size_t)tfc_shape_dim(bytes->shape, -1);
    float least = INFINITY, most = -INFINITY;
    for (size_t pixel = first; pixel < first + bytes->count; pixel += channels) {
        if (!is_finite_pixel(images, pixel, channels))
            continue;
        for (size_t c = 0; c < channels; c++) {
            least = fminf(least, (float)tfc_tensor_real(images, pixel + c));
            most = fmaxf(most, (float)tfc_tensor_real(images, pixel + c));
        }
    }
    const TF_DataType dtype = images->dtype;
    const bool is_signed = least < 0;
    const float extent = is_signed ? fmaxf(-least, fabsf(most)) : most;
    const double scale = extent < 1e-6F ? 0 : tfc_round_to(dtype, (is_signed ? 127.0F : 255.0F) / extent);
    uint8_t *out = bytes->data;
    for (size_t pixel = first; pixel < first + bytes->count; pixel += channels) {
        const bool is_finite = is_finite_pixel(images, pixel, channels);
        for (size_t c = 0; c < channels; c++) {
            const double scaled = tfc_round_to(dtype, tfc_tensor_real(images, pixel + c) * scale);
            const double level = tfc_round_to(dtype, scaled + (is_signed ? 128 : 0));
            *out++ = is_finite ? (uint8_t)fmin(fmax(level, 0), UINT8_MAX) : bad_color[c];
        }
    }
}

static TF_Code check_images(const tfc_call *k, const tfc_tensor *images, const tfc_tensor *bad_color) {
    const int64_t channels = tfc_shape_dim(images->shape, 3);
    if (images->shape.rank != 4 || (channels != 1 && channels != 3 && channels != 4))
        return tfc_invalid(k, "the images must be a batch with 1, 3 or 4 channels, but have the shape %s",
                           TFC_SHAPE_TEXT(images->shape));
    if (images->dtype != TF_UINT8 && (bad_color->dtype != TF_UINT8 || bad_color->count < (size_t)channels))
        return tfc_invalid(k, "bad_color must have a uint8 for each of the %" PRId64 " channels", channels);
    return TF_OK;
}

TF_Code tfc_summarize_images(const tfc_call *k, tfc_bytes tag, const tfc_tensor *images, const tfc_tensor *bad_color,
                             tfc_text *summary) {
    TFC_TRY(check_images(k, images, bad_color));
    const tfc_images batch = tfc_images_of(images);
    const int64_t most = tfc_attr_int(k->attrs, "max_images");
    tfc_tensor *image = NULL;
    for (size_t i = 0; i < batch.batch && i < (uint64_t)most; i++) {
        if (!image)
            TFC_TRY(tfc_scratch_tensor(k, TF_UINT8, tfc_shape_slice(images->shape, 1, 4), &image));
        if (images->dtype == TF_UINT8)
            tfc_copy(image->data, tfc_tensor_at(images, i * image->count), image->count);
        else
            scale_to_bytes(images, i * image->count, bad_color->data, image);

        const size_t value = tfc_wire_open(summary, TFC_SUMMARY_VALUE);
        put_item_tag(tag, "image", most, i, summary);
        const size_t message = tfc_wire_open(summary, VALUE_IMAGE);
        tfc_wire_set_varint(summary, IMAGE_HEIGHT, batch.height);
        tfc_wire_set_varint(summary, IMAGE_WIDTH, batch.width);
        tfc_wire_set_varint(summary, IMAGE_CHANNELS, batch.channels);
        TFC_TRY(put_file(k, "EncodePng", TFC_ATTRS(TFC_INT_ATTR("compression", -1)), 1, (const tfc_tensor *[]){image},
                         IMAGE_FILE, summary));
        tfc_wire_close_exactly(summary, message);
        tfc_wire_close_exactly(summary, value);
    }
    return TF_OK;
}

TF_Code tfc_summarize_audio(const tfc_call *k, tfc_bytes tag, const tfc_tensor *clips, float sample_rate,
                            tfc_text *summary) {
    if (clips->shape.rank != 2 && clips->shape.rank != 3)
        return tfc_invalid(k, "the audio must have rank 2 or 3, but has the shape %s", TFC_SHAPE_TEXT(clips->shape));
    if (!(sample_rate > 0 && sample_rate < 0x1p31F))
        return tfc_invalid(k, "sample_rate must be positive and below 2^31, but is %g", (double)sample_rate);
    const int64_t most = tfc_attr_int(k->attrs, "max_outputs");
    const int64_t dims[] = {clips->shape.dims[1], clips->shape.rank == 3 ? clips->shape.dims[2] : 1};
    if (clips->count == 0 && TFC_MIN(clips->shape.dims[0], most) > MOST_EMPTY_CLIPS)
        return tfc_invalid(k, "a summary cannot hold more than %d empty clips", MOST_EMPTY_CLIPS);
    int32_t whole_rate = (int32_t)fmaxf(rintf(sample_rate), 1);
    const tfc_tensor rate = tfc_borrowed_tensor(TF_INT32, TFC_SCALAR, &whole_rate);
    for (int64_t i = 0; i < clips->shape.dims[0] && i < most; i++) {
        const tfc_tensor clip =
            tfc_borrowed_tensor(TF_FLOAT, (tfc_shape){2, dims}, tfc_tensor_at(clips, (size_t)(i * dims[0] * dims[1])));

        const size_t value = tfc_wire_open(summary, TFC_SUMMARY_VALUE);
        put_item_tag(tag, "audio", most, (size_t)i, summary);
        const size_t message = tfc_wire_open(summary, VALUE_AUDIO);
        tfc_wire_put_tag(summary, AUDIO_RATE, TFC_WIRE_FIXED32);
        tfc_text_append(summary, &sample_rate, sizeof sample_rate);
        tfc_wire_set_varint(summary, AUDIO_CHANNELS, (uint64_t)dims[1]);
        tfc_wire_set_varint(summary, AUDIO_FRAMES, (uint64_t)dims[0]);
        TFC_TRY(put_file(k, "EncodeWav", (tfc_attrs){0}, 2, (const tfc_tensor *[]){&clip, &rate}, AUDIO_FILE, summary));
        tfc_wire_put_bytes(summary, AUDIO_TYPE, tfc_bytes_of("audio/wav"));
        tfc_wire_close_exactly(summary, message);
        tfc_wire_close_exactly(summary, value);
    }
    return TF_OK;
}
