/* EncodeBase64 and DecodeBase64, which use the URL-safe alphabet. */
#include "base/base64.h"

#include "compute/strings.h"

static TF_Code encode(const tfc_call *k, void *pads, tfc_bytes in, tfc_text *out) {
    (void)k;
    tfc_encode_base64(in, *(bool *)pads, out);
    return TF_OK;
}

static TF_Code decode(const tfc_call *k, void *context, tfc_bytes in, tfc_text *out) {
    (void)context;
    if (!tfc_decode_base64(in, false, out))
        return tfc_invalid(k, "'%.*s' is not URL-safe Base64, which has - and _ in place of + and /",
                           TFC_BYTES_ARGS(in));
    return TF_OK;
}

static TF_Code encode_run(const tfc_call *k) {
    return tfc_map_strings(k, encode, &(bool){tfc_attr_bool(k->attrs, "pad")});
}

static TF_Code decode_run(const tfc_call *k) {
    return tfc_map_strings(k, decode, NULL);
}

const tfc_op tfc_op_EncodeBase64 = {.flags = TFC_OP_PURE, .shape = tfc_unchanged_shape, .run = encode_run};
const tfc_op tfc_op_DecodeBase64 = {.flags = TFC_OP_PURE, .shape = tfc_unchanged_shape, .run = decode_run};
