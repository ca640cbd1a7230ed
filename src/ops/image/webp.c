/* WebP through libwebp. As in TensorFlow, a still image keeps its channels, and an animation has four. */
#include <webp/demux.h>

#include "ops/image/codecs.h"

/* The demuxer's library depends on the decoder's, and so leads to its functions too. */
// clang-format off
#define FUNCTIONS(F) \
    F(WebPGetFeaturesInternal) F(WebPDecodeRGBInto) F(WebPDecodeRGBAInto) F(WebPDemuxInternal) F(WebPDemuxGetI) \
    F(WebPDemuxDelete) F(WebPAnimDecoderNewInternal) F(WebPAnimDecoderGetNext) F(WebPAnimDecoderDelete)
// clang-format on

TFC_OPTIONAL_LIBRARY(FUNCTIONS, .sonames = TFC_WEBP_NAMES, .package = "libwebpdemux2");

enum { RGB = 3, RGBA = 4 };

static TF_Code damaged(const tfc_decoding *d) {
    return tfc_invalid(d, "the WebP file is damaged or cut short");
}

static TF_Code decode_still(tfc_decoding *d, const WebPData *file, const WebPBitstreamFeatures *features) {
    const int channels = features->has_alpha ? RGBA : RGB;
    TFC_TRY(tfc_new_pixels(d, TF_UINT8, 1, features->height, features->width, (size_t)channels));
    const uint8_t *pixels = (channels == RGBA ? lib.WebPDecodeRGBAInto : lib.WebPDecodeRGBInto)(
        file->bytes, file->size, d->pixels->data, d->pixels->count, features->width * channels);
    return pixels ? TF_OK : damaged(d);
}

/* This comes before the decoder, which allocates whatever canvas the file declares. */
static TF_Code make_frames(tfc_decoding *d, const WebPData *file) {
    WebPDemuxer *demuxer = lib.WebPDemuxInternal(file, 0, NULL, WEBP_DEMUX_ABI_VERSION);
    if (!demuxer)
        return damaged(d);
    const TF_Code code = tfc_new_pixels(
        d, TF_UINT8, d->wants_animation ? lib.WebPDemuxGetI(demuxer, WEBP_FF_FRAME_COUNT) : 1,
        lib.WebPDemuxGetI(demuxer, WEBP_FF_CANVAS_HEIGHT), lib.WebPDemuxGetI(demuxer, WEBP_FF_CANVAS_WIDTH), RGBA);
    lib.WebPDemuxDelete(demuxer);
    return code;
}

static TF_Code decode_animation(tfc_decoding *d, const WebPData *file) {
    TFC_TRY(make_frames(d, file));
    WebPAnimDecoder *decoder = lib.WebPAnimDecoderNewInternal(file, NULL, WEBP_DEMUX_ABI_VERSION);
    if (!decoder)
        return damaged(d);
    const size_t count = (size_t)d->pixels->shape.dims[0], frame_bytes = d->pixels->count / count;
    size_t done = 0;
    uint8_t *canvas;
    for (int time; done < count && lib.WebPAnimDecoderGetNext(decoder, &canvas, &time); done++)
        memcpy(tfc_tensor_at(d->pixels, done * frame_bytes), canvas, frame_bytes);
    lib.WebPAnimDecoderDelete(decoder);
    return done == count ? TF_OK : damaged(d);
}

TF_Code tfc_decode_webp(tfc_decoding *d) {
    if (d->wants_16_bits)
        return tfc_invalid(d, "dtype must be uint8 for a WebP file");
    TFC_TRY(tfc_dynamic_library_load(&library, d->status));
    const WebPData file = {(const uint8_t *)d->file.data, d->file.size};
    WebPBitstreamFeatures features;
    if (lib.WebPGetFeaturesInternal(file.bytes, file.size, &features, WEBP_DECODER_ABI_VERSION) != VP8_STATUS_OK)
        return damaged(d);
    const size_t channels = features.has_alpha || features.has_animation ? RGBA : RGB;
    if (d->channels != 0 && d->channels != channels)
        return tfc_invalid(d, "channels must be 0 or %zu for this WebP file", channels);
    return features.has_animation ? decode_animation(d, &file) : decode_still(d, &file, &features);
}
