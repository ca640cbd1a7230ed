/* Hands JPEG files to the codec whose library this system has. */
#include "ops/image/jpeg.h"

#include <stdatomic.h>

/* NULL has set the status. */
static const tfc_jpeg_codec *load_codec(TF_Status *status) {
#ifndef TFC_LINKED /* Otherwise the two are alike. */
    if (!atomic_load(&tfc_jpeg8.library->handle) && tfc_dynamic_library_load(tfc_jpeg62.library, status) == TF_OK)
        return &tfc_jpeg62;
    tfc_status_clear(status);
#endif
    return tfc_dynamic_library_load(tfc_jpeg8.library, status) == TF_OK ? &tfc_jpeg8 : NULL;
}

TF_Code tfc_decode_jpeg(tfc_decoding *d) {
    const tfc_jpeg_codec *codec = load_codec(d->status);
    return codec ? codec->decode(d) : d->status->code;
}

TF_Code tfc_measure_jpeg(tfc_bytes file, int64_t dims[3], TF_Status *status) {
    const tfc_jpeg_codec *codec = load_codec(status);
    return codec ? codec->measure(file, dims, status) : status->code;
}

TF_Code tfc_encode_jpeg(const tfc_images *image, int quality, tfc_attrs attrs, tfc_text *file, TF_Status *status) {
    const tfc_jpeg_codec *codec = load_codec(status);
    return codec ? codec->encode(image, quality, attrs, file, status) : status->code;
}
