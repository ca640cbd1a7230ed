/* Tensors to and from a serialized TensorProto. */
#include "compute/strings.h"
#include "format/proto/tensor_proto.h"

static TF_Code parse_tensor_shape(tfc_infer *c) {
    return tfc_require_rank(c, 0, 0);
}

static TF_Code parse_tensor_run(const tfc_call *k) {
    TFC_TRY(tfc_decode_tensor(tfc_string_at(k->in[0], 0), &k->out[0], k->status));
    if (k->out[0]->dtype != k->out_facts[0].dtype)
        return tfc_invalid(k, "the serialized tensor has type %s, but out_type is %s", tfc_dtype_name(k->out[0]->dtype),
                           tfc_dtype_name(k->out_facts[0].dtype));
    return TF_OK;
}

const tfc_op tfc_op_ParseTensor = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = parse_tensor_shape, .run = parse_tensor_run};

static TF_Code serialize_tensor_run(const tfc_call *k) {
    tfc_text *text;
    TFC_TRY(tfc_scratch_text(k, &text));
    TFC_TRY(tfc_encode_tensor(k->in[0], text, k->status));
    return tfc_store_text(k, 0, 0, text);
}

const tfc_op tfc_op_SerializeTensor = {.flags = TFC_OP_PURE, .shape = tfc_scalar_shapes, .run = serialize_tensor_run};
