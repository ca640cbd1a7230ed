/* The ops that decode images. All go by a file's first bytes, so that DecodeJpeg reads a PNG file too. */
#include <inttypes.h>

#include "compute/shapes.h"
#include "ops/image/codecs.h"

enum { JPEG = 1, PNG = 2, GIF = 4, BMP = 8, WEBP = 16 };
enum { MAX_PIXELS = 1 << 29 };

typedef struct file_format {
    unsigned bit;
    const char *name;
    const char *magic; /* The first bytes, in which '?' stands for any. */
    TF_Code (*decode)(tfc_decoding *d);
} file_format;

static const file_format formats[] = {
    {JPEG, "JPEG", "\xff\xd8\xff", tfc_decode_jpeg},
    {PNG, "PNG", "\x89PNG\r\n\x1a\n", tfc_decode_png},
    {GIF, "GIF", "GIF8", tfc_decode_gif},
    {BMP, "BMP", "BM", tfc_decode_bmp},
    {WEBP, "WebP", "RIFF????WEBP", tfc_decode_webp},
};

typedef struct decoder {
    unsigned formats;
    int rank;    /* Unknown where it is 4 for an animation. */
    bool is_rgb; /* It has no attribute for the channels. */
} decoder;

TF_Code tfc_new_pixels(tfc_decoding *d, TF_DataType dtype, int64_t frames, int64_t height, int64_t width,
                       size_t channels) {
    int64_t pixels = tfc_shape_count(TFC_SHAPE(frames, height, width));
    if (pixels <= 0 || pixels >= MAX_PIXELS)
        return tfc_invalid(d, "the image is empty or too large: its frames, height and width are %s",
                           TFC_SHAPE_TEXT(TFC_SHAPE(frames, height, width)));
    return tfc_tensor_new(dtype, TFC_SHAPE(frames, height, width, (int64_t)channels), &d->pixels, d->status);
}

/* 0 for as many as the file has. */
static int64_t wanted_channels(const decoder *op, tfc_attrs attrs) {
    return op->is_rgb ? 3 : tfc_attr_int(attrs, "channels");
}

static TF_Code decode_shape(tfc_infer *c) {
    const decoder *op = c->data;
    int64_t channels = wanted_channels(op, c->attrs), *window = NULL;
    TFC_TRY(tfc_require_rank(c, 0, 0));
    if (channels < 0 || channels == 2 || channels > 4)
        return tfc_invalid(c, "channels must be 0, 1, 3 or 4, but is %" PRId64, channels);
    if (c->input_count > 1) {
        TFC_TRY(tfc_require_shape(c, 1, TFC_SHAPE(4)));
        TFC_TRY(tfc_input_ints(c, 1, &window));
        if (window && (window[0] < 0 || window[1] < 0 || window[2] <= 0 || window[3] <= 0))
            return tfc_invalid(c, "crop_window must start inside the image, and have a positive size");
    }
    if (op->rank == 4)
        return tfc_set_output_shape(
            c, 0, TFC_SHAPE(TFC_UNKNOWN, TFC_UNKNOWN, TFC_UNKNOWN, channels ? channels : TFC_UNKNOWN));
    if (op->rank == TFC_UNKNOWN && tfc_attr_bool(c->attrs, "expand_animations"))
        return TF_OK;
    return tfc_set_output_shape(c, 0,
                                TFC_SHAPE(window ? window[2] : TFC_UNKNOWN, window ? window[3] : TFC_UNKNOWN,
                                          channels ? channels : TFC_UNKNOWN));
}

static bool has_magic(tfc_bytes file, const char *magic) {
    for (size_t i = 0; magic[i]; i++)
        if (i == file.size || (magic[i] != '?' && magic[i] != file.data[i]))
            return false;
    return true;
}

static const file_format *format_of(tfc_bytes file) {
    for (size_t i = 0; i < TFC_COUNT_OF(formats); i++)
        if (has_magic(file, formats[i].magic))
            return &formats[i];
    return NULL;
}

/* Floats span [0, 1], and 8 bits become the high half of 16. */
static TF_Code store_pixels(const tfc_call *k, const tfc_tensor *pixels, tfc_shape shape) {
    TF_DataType dtype = k->out_facts[0].dtype;
    if (dtype == pixels->dtype)
        return tfc_tensor_view(pixels, 0, dtype, shape, &k->out[0], k->status);
    TFC_TRY(tfc_new_output(k, 0, shape));
    tfc_convert(pixels->count, pixels->dtype, pixels->data, dtype, k->out[0]->data);
    float scale = pixels->dtype == TF_UINT8 ? 1.0F / UINT8_MAX : 1.0F / UINT16_MAX;
    for (size_t i = 0; i < pixels->count; i++) {
        if (dtype == TF_FLOAT)
            ((float *)k->out[0]->data)[i] *= scale;
        else
            ((uint16_t *)k->out[0]->data)[i] <<= 8;
    }
    return TF_OK;
}

static TF_Code store_image(const tfc_call *k, const tfc_tensor *pixels, bool keeps_frames) {
    if (!keeps_frames && pixels->shape.dims[0] != 1)
        return tfc_invalid(k, "this is an animation, which only DecodeGif, DecodeWebP and DecodeImage can read");

    return store_pixels(k, pixels, tfc_shape_slice(pixels->shape, keeps_frames ? 0 : 1, 4));
}

static TF_Code decode_run(const tfc_call *k) {
    const decoder *op = k->data;
    tfc_decoding d = {
        .file = tfc_string_bytes(k->in[0]->data),
        .channels = (size_t)wanted_channels(op, k->attrs),
        .wants_16_bits = k->out_facts[0].dtype != TF_UINT8,
        .wants_animation = op->rank != TFC_UNKNOWN || tfc_attr_bool(k->attrs, "expand_animations"),
        .attrs = k->attrs,
        .window = k->input_count > 1 ? k->in[1]->data : NULL,
        .status = k->status,
    };
    const file_format *format = format_of(d.file);
    if (!format)
        return tfc_invalid(k, "these %zu bytes are not a JPEG, PNG, GIF, BMP or WebP file", d.file.size);
    if (!(op->formats & format->bit))
        return tfc_invalid(k, "this is a %s file; use DecodeImage for it", format->name);
    TF_Code code = format->decode(&d);
    if (code == TF_OK)
        code = store_image(k, d.pixels,
                           op->rank == 4 ||
                               (op->rank == TFC_UNKNOWN && (format->bit & (GIF | WEBP)) && d.wants_animation));
    tfc_tensor_release(d.pixels);
    return code;
}

#define DECODE_OP(...)                                                                                                 \
    {                                                                                                                  \
        .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = decode_shape, .run = decode_run,                         \
        .data = &(const decoder){__VA_ARGS__},                                                                         \
    }

const tfc_op tfc_op_DecodeImage = DECODE_OP(JPEG | PNG | GIF | BMP | WEBP, TFC_UNKNOWN);
const tfc_op tfc_op_DecodeJpeg = DECODE_OP(JPEG | PNG | GIF | WEBP, 3);
const tfc_op tfc_op_DecodePng = DECODE_OP(JPEG | PNG | GIF | WEBP, 3);
const tfc_op tfc_op_DecodeGif = DECODE_OP(JPEG | PNG | GIF | WEBP, 4, .is_rgb = true);
const tfc_op tfc_op_DecodeWebP = DECODE_OP(JPEG | PNG | GIF | WEBP, 4);
const tfc_op tfc_op_DecodeBmp = DECODE_OP(BMP | WEBP, 3);
const tfc_op tfc_op_DecodeAndCropJpeg = DECODE_OP(JPEG, 3);

static TF_Code measure_shape(tfc_infer *c) {
    TFC_TRY(tfc_require_rank(c, 0, 0));
    return tfc_set_output_shape(c, 0, TFC_SHAPE(3));
}

static TF_Code measure_run(const tfc_call *k) {
    int64_t dims[3];
    TFC_TRY(tfc_measure_jpeg(tfc_string_bytes(k->in[0]->data), dims, k->status));
    tfc_convert(3, TF_INT64, dims, k->out[0]->dtype, k->out[0]->data);
    return TF_OK;
}

const tfc_op tfc_op_ExtractJpegShape = {.flags = TFC_OP_PURE, .shape = measure_shape, .run = measure_run};
