/* Stand-ins for the files that cmake/OptionalLibraries.cmake leaves out, where other ops call them. */
#include "ops/image/codecs.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

#ifdef TFC_WITHOUT_JPEG
TF_Code tfc_decode_jpeg(tfc_decoding *d) {
    return tfc_built_without(d->status, "libjpeg-turbo");
}

TF_Code tfc_measure_jpeg(tfc_bytes file, int64_t dims[3], TF_Status *status) {
    return tfc_built_without(status, "libjpeg-turbo");
}

TF_Code tfc_encode_jpeg(const tfc_images *image, int quality, tfc_attrs attrs, tfc_text *file, TF_Status *status) {
    return tfc_built_without(status, "libjpeg-turbo");
}
#endif

#ifdef TFC_WITHOUT_PNG
TF_Code tfc_decode_png(tfc_decoding *d) {
    return tfc_built_without(d->status, "libpng");
}

TF_Code tfc_encode_png(const tfc_images *image, int compression, tfc_text *file, TF_Status *status) {
    return tfc_built_without(status, "libpng");
}
#endif

#ifdef TFC_WITHOUT_GIF
TF_Code tfc_decode_gif(tfc_decoding *d) {
    return tfc_built_without(d->status, "giflib");
}
#endif

#ifdef TFC_WITHOUT_WEBP
TF_Code tfc_decode_webp(tfc_decoding *d) {
    return tfc_built_without(d->status, "libwebp");
}
#endif
