/* Tensors to and from strings that hold a TensorProto. */
#include "format/tensor_proto.h"
#include "graph/op.h"

static TF_Code serialize_run(const tfc_call *k) {
    tfc_text bytes = {0};
    TF_Code code = tfc_encode_tensor(k->in[0], &bytes, k->status);
    if (code == TF_OK)
        code = tfc_string_assign(k->out[0]->data, tfc_text_bytes(&bytes), k->status);
    tfc_text_free(&bytes);
    return code;
}

const tfc_op tfc_op_SerializeTensor = {.flags = TFC_OP_PURE, .shape = tfc_scalar_shapes, .run = serialize_run};

static TF_Code parse_shape(tfc_infer *c) {
    return tfc_require_rank(c, 0, 0);
}

static TF_Code parse_run(const tfc_call *k) {
    TFC_TRY(tfc_decode_tensor(tfc_string_bytes(k->in[0]->data), &k->out[0], k->status));
    if (k->out[0]->dtype != k->out_facts[0].dtype)
        return tfc_invalid(k, "the serialized tensor is %s, but out_type is %s", tfc_dtype_name(k->out[0]->dtype),
                           tfc_dtype_name(k->out_facts[0].dtype));
    return TF_OK;
}

const tfc_op tfc_op_ParseTensor = {.flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = parse_shape, .run = parse_run};
