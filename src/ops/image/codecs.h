/* Image files. Each codec loads its library on first use, and fails with TF_INVALID_ARGUMENT on a damaged file. */
#pragma once

#include "base/os/dynamic_library.h"
#include "base/text.h"
#include "compute/images.h"

/* What a decoder is asked for, and what it gives. */
typedef struct tfc_decoding {
    tfc_bytes file;
    size_t channels;       /* 1 to 4, or 0 for as many as the file has. */
    bool wants_16_bits;    /* Only PNG can oblige. */
    bool wants_animation;  /* Otherwise only the first frame. */
    tfc_attrs attrs;       /* DecodeJpeg's options, where the op has them. */
    const int32_t *window; /* For JPEG: the top, left, height and width to keep, or NULL. None is negative. */
    TF_Status *status;

    /* [frames, height, width, channels] of uint8 or uint16. The caller releases it, even after a failure. */
    tfc_tensor *pixels;
} tfc_decoding;

TFC_NODISCARD TF_Code tfc_decode_jpeg(tfc_decoding *d);
TFC_NODISCARD TF_Code tfc_decode_png(tfc_decoding *d);
TFC_NODISCARD TF_Code tfc_decode_gif(tfc_decoding *d);
TFC_NODISCARD TF_Code tfc_decode_bmp(tfc_decoding *d);
TFC_NODISCARD TF_Code tfc_decode_webp(tfc_decoding *d);

/* For decoders: makes d->pixels, unless a few bytes of header ask for more than any real image needs. */
TFC_NODISCARD TF_Code tfc_new_pixels(tfc_decoding *d, TF_DataType dtype, int64_t frames, int64_t height, int64_t width,
                                     size_t channels);

/* The height, width and channels in a JPEG file's header. */
TFC_NODISCARD TF_Code tfc_measure_jpeg(tfc_bytes file, int64_t dims[3], TF_Status *status);

/* Each appends a file that holds one image, with the options of EncodeJpeg or EncodePng in `attrs`. */
TFC_NODISCARD TF_Code tfc_encode_jpeg(const tfc_images *image, int quality, tfc_attrs attrs, tfc_text *file,
                                      TF_Status *status);
TFC_NODISCARD TF_Code tfc_encode_png(const tfc_images *image, int compression, tfc_text *file, TF_Status *status);
