/* Systems ship libjpeg-turbo with one of two layouts of its structs, so the codec is compiled for each. */
#pragma once

#include "ops/image/codecs.h"

/* The functions are those of codecs.h, for when `library` is loaded. */
typedef struct tfc_jpeg_codec {
    tfc_dynamic_library *library;
    __typeof__(tfc_decode_jpeg) *decode;
    __typeof__(tfc_measure_jpeg) *measure;
    __typeof__(tfc_encode_jpeg) *encode;
} tfc_jpeg_codec;

extern const tfc_jpeg_codec tfc_jpeg62, tfc_jpeg8;
