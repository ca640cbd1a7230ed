/* The targets for a TensorProto, and for protobuf's text format. */
#include "format/proto/tensor_proto.h"
#include "format/proto/text_format.h"
#include "graph.pb-c.h"
#include "saved_model.pb-c.h"
#include "support/tensors.h"
#include "wire_mutate.h"

/* ---- TensorProto ---- */

/* Decodes and encodes. */
static TF_Code recode(tfc_bytes bytes, tfc_text *out, TF_Status *status) {
    tfc_tensor *tensor;
    TFC_TRY(tfc_decode_tensor(bytes, &tensor, status));
    const TF_Code code = tfc_encode_tensor(tensor, out, status);
    tfc_tensor_release(tensor);
    return code;
}

static void run_tensor_proto(tfc_bytes input) {
    TF_Status *status = TF_NewStatus();
    tfc_text once = {0}, twice = {0};
    if (recode(input, &once, status) == TF_OK &&
        recode(tfc_text_bytes(&once), &twice, status) != TF_RESOURCE_EXHAUSTED &&
        !tfc_bytes_equal(tfc_text_bytes(&once), tfc_text_bytes(&twice)))
        finding("a tensor does not survive encoding: %s", TF_Message(status));
    tfc_text_free(&once);
    tfc_text_free(&twice);
    TF_DeleteStatus(status);
}

#define DIMS "tensor_shape { dim { size: 2 } dim { size: 3 } } "

static void seed_tensor_proto(input_sink sink) {
    static const char *const tensors[] = {
        DIMS "dtype: DT_FLOAT float_val: [1.5, -inf]",
        DIMS "dtype: DT_DOUBLE double_val: 2",
        DIMS "dtype: DT_INT8 int_val: [1, -2, 3]",
        DIMS "dtype: DT_INT64 int64_val: -7",
        DIMS "dtype: DT_UINT32 uint32_val: 7 uint64_val: 8",
        DIMS "dtype: DT_HALF half_val: 15360",
        DIMS "dtype: DT_BOOL bool_val: [true, false]",
        DIMS "dtype: DT_COMPLEX64 scomplex_val: [1, 2] dcomplex_val: [3, 4]",
        DIMS "dtype: DT_UINT8 tensor_content: 'abcdef'",
        DIMS "dtype: DT_STRING string_val: ['a', 'longer than what a TF_TString holds']",
        DIMS "dtype: DT_STRING tensor_content: '\\1\\0\\2\\0\\0\\1abcd'",
        "dtype: DT_RESOURCE resource_handle_val { container: 'c' name: 'v' }",
        "dtype: DT_VARIANT variant_val { type_name: 'tensorflow::TensorList' metadata: '\\0\\1' "
        "tensors { " DIMS "dtype: DT_FLOAT } }",
    };
    TF_Status *status = TF_NewStatus();
    for (size_t i = 0; i < TFC_COUNT_OF(tensors); i++) {
        tfc_text wire = {0};
        if (tfc_text_to_wire(&tfc__tensor_proto__descriptor, tfc_bytes_of(tensors[i]), &wire, status) != TF_OK)
            finding("%s: %s", tensors[i], TF_Message(status));
        offer(sink, tfc_text_bytes(&wire));
        tfc_text_free(&wire);
    }
    TF_DeleteStatus(status);
}

const fuzz_target tensor_proto_target = {"tensor_proto", run_tensor_proto, seed_tensor_proto, mutate_wire};

/* ---- Text format ---- */

static void parse_text_as(const ProtobufCMessageDescriptor *type, tfc_bytes text) {
    TF_Status *status = TF_NewStatus();
    tfc_text wire = {0};
    tfc_region region = {0};
    ProtobufCMessage *message;
    if (tfc_text_to_wire(type, text, &wire, status) == TF_OK &&
        tfc_unpack(type, tfc_text_bytes(&wire), &region, &message, status) == TF_OK &&
        !protobuf_c_message_check(message))
        finding("the text gave a message that is not whole");
    tfc_region_free(&region);
    tfc_text_free(&wire);
    TF_DeleteStatus(status);
}

static void run_text_format(tfc_bytes input) {
    (void)tfc_looks_like_text(input);
    parse_text_as(&tfc__graph_def__descriptor, input);
    parse_text_as(&tfc__saved_model__descriptor, input);
}

static void seed_text_format(input_sink sink) {
    static const char *const texts[] = {
        "\xef\xbb\xbf# A comment\r\nnode { name: \"x\" op: 'Place' \"holder\" input: ['^a', 'b:1'];\n"
        "  attr { key: 'shape' value < shape { dim { size: -1 }, dim { size: 0x10 } unknown_rank: False } > } }\n"
        "versions { producer: 017 bad_consumers: [] }",
        "node { attr { key: '\\u00e9\\U0001F600\\x41\\101\\n' value { list { f: [1e-3f, -inf, nan, .5] b: t type: "
        "[DT_HALF, 3] } } }"
        " attr { value { tensor { " DIMS "double_val: -1.5E+300 uint64_val: 18446744073709551615 } } } }",
        "library { function { signature { name: 'f' } ret { key: 'y' value: 'x' } node_def: [{ op: 'NoOp' }] } }"
        " unknown { a: [1, {b: -c}] [some.extension] { d: 'e' } }",
        "saved_model_schema_version: 1 meta_graphs { meta_info_def { tags: 'serve' } graph_def { node { op: 'NoOp' } }"
        " signature_def { key: 'k' value { inputs { key: 'x' value { name: 'x:0' dtype: DT_FLOAT } } } }"
        " collection_def { value { any_list { value { [type.googleapis.com/tensorflow.AssetFileDef] {"
        " filename: 'a' } } } } } }",
    };
    for (size_t i = 0; i < TFC_COUNT_OF(texts); i++)
        offer(sink, tfc_bytes_of(texts[i]));
}

const fuzz_target text_format_target = {"text_format", run_text_format, seed_text_format};
