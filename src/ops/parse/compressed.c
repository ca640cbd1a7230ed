/* DecodeCompressed. */
#include "compute/inflate.h"
#include "compute/strings.h"

/* As in TensorFlow, a stream that ends early gives what it has. */
static TF_Code inflate_string(const tfc_call *k, void *inflater, tfc_bytes in, tfc_text *out) {
    size_t before;
    tfc_inflater_restart(inflater);
    do {
        before = out->size;
        TFC_TRY(tfc_inflate(inflater, &in, out, k->status));
    } while (in.size > 0 || out->size > before);
    return TF_OK;
}

static TF_Code compressed_run(const tfc_call *k) {
    tfc_bytes type = tfc_attr_string(k->attrs, "compression_type");
    bool is_gzip = tfc_attr_is(k->attrs, "compression_type", "GZIP");
    if (type.size == 0)
        return tfc_copy_elements(TF_STRING, k->out[0]->data, k->in[0]->data, k->in[0]->count, k->status);
    if (!is_gzip && !tfc_attr_is(k->attrs, "compression_type", "ZLIB"))
        return tfc_invalid(k, "compression_type must be '', 'ZLIB' or 'GZIP', not '%.*s'", TFC_BYTES_ARGS(type));
    tfc_inflater *inflater;
    TFC_TRY(tfc_inflater_new(is_gzip, k->scratch, &inflater, k->status));
    return tfc_map_strings(k, inflate_string, inflater);
}

const tfc_op tfc_op_DecodeCompressed = {.flags = TFC_OP_PURE, .shape = tfc_unchanged_shape, .run = compressed_run};
