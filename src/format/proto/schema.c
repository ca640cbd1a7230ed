/* The messages that need no descriptors, and the fields of any message. */
#include "format/proto/schema.h"

#include "example.pb-c.h"
#include "format/proto/field_types.h"
#include "format/proto/text_format.h"
#include "graph.pb-c.h"
#include "saved_model.pb-c.h"

/* Those of the library's schemas that are whole. */
static const struct {
    const char *name;
    const ProtobufCMessageDescriptor *type;
} known_messages[] = {
    {"google.protobuf.Any", &tfc__any__descriptor},
    {"tensorflow.BytesList", &tfc__bytes_list__descriptor},
    {"tensorflow.Example", &tfc__example__descriptor},
    {"tensorflow.Feature", &tfc__feature__descriptor},
    {"tensorflow.FeatureList", &tfc__feature_list__descriptor},
    {"tensorflow.FeatureLists", &tfc__feature_lists__descriptor},
    {"tensorflow.FeatureLists.FeatureListEntry", &tfc__feature_lists__feature_list_entry__descriptor},
    {"tensorflow.Features", &tfc__features__descriptor},
    {"tensorflow.Features.FeatureEntry", &tfc__features__feature_entry__descriptor},
    {"tensorflow.FloatList", &tfc__float_list__descriptor},
    {"tensorflow.Int64List", &tfc__int64_list__descriptor},
    {"tensorflow.SequenceExample", &tfc__sequence_example__descriptor},
    {"tensorflow.TensorProto", &tfc__tensor_proto__descriptor},
    {"tensorflow.TensorShapeProto", &tfc__tensor_shape_proto__descriptor},
    {"tensorflow.TensorShapeProto.Dim", &tfc__tensor_shape_proto__dim__descriptor},
};

TF_Code tfc_find_known_message(const char *name, const tfc_message_type **out, TF_Status *status) {
    for (size_t i = 0; i < TFC_COUNT_OF(known_messages); i++) {
        if (strcmp(known_messages[i].name, name) == 0) {
            *out = known_messages[i].type;
            return TF_OK;
        }
    }
    return tfc_fail(status, TF_INVALID_ARGUMENT,
                    "libtfc has no message '%s' of its own: give its descriptors in descriptor_source", name);
}

static const struct {
    unsigned char usual, wide;
} dtypes[] = {
    [PROTOBUF_C_TYPE_INT32] = {TF_INT32, TF_INT64},     [PROTOBUF_C_TYPE_SINT32] = {TF_INT32, TF_INT64},
    [PROTOBUF_C_TYPE_SFIXED32] = {TF_INT32, TF_INT64},  [PROTOBUF_C_TYPE_INT64] = {TF_INT64, TF_INT64},
    [PROTOBUF_C_TYPE_SINT64] = {TF_INT64, TF_INT64},    [PROTOBUF_C_TYPE_SFIXED64] = {TF_INT64, TF_INT64},
    [PROTOBUF_C_TYPE_UINT32] = {TF_UINT32, TF_UINT64},  [PROTOBUF_C_TYPE_FIXED32] = {TF_UINT32, TF_UINT64},
    [PROTOBUF_C_TYPE_UINT64] = {TF_UINT64, TF_UINT64},  [PROTOBUF_C_TYPE_FIXED64] = {TF_UINT64, TF_UINT64},
    [PROTOBUF_C_TYPE_FLOAT] = {TF_FLOAT, TF_DOUBLE},    [PROTOBUF_C_TYPE_DOUBLE] = {TF_DOUBLE, TF_DOUBLE},
    [PROTOBUF_C_TYPE_BOOL] = {TF_BOOL, TF_BOOL},        [PROTOBUF_C_TYPE_ENUM] = {TF_INT32, TF_INT32},
    [PROTOBUF_C_TYPE_STRING] = {TF_STRING, TF_STRING},  [PROTOBUF_C_TYPE_BYTES] = {TF_STRING, TF_STRING},
    [PROTOBUF_C_TYPE_MESSAGE] = {TF_STRING, TF_STRING},
};

/* A descriptor spells a default as the text format does, but a string's is plain, and that of bytes has no quotes. */
static TF_Code read_default(const ProtobufCFieldDescriptor *field, tfc_region *region, tfc_wire_field *out,
                            TF_Status *status) {
    const char *spelling = field->default_value;
    *out = (tfc_wire_field){.payload = tfc_bytes_of(spelling ? spelling : "")};
    if (!spelling || field->type == PROTOBUF_C_TYPE_STRING)
        return TF_OK;
    if (field->type == PROTOBUF_C_TYPE_BYTES && !(spelling = tfc_region_printf(region, "\"%s\"", spelling)))
        return tfc_out_of_memory(status);
    tfc_text wire = {0};
    TF_Code code = tfc_text_value_to_wire(field, tfc_bytes_of(spelling), &wire, status);
    tfc_bytes kept = {code == TF_OK ? tfc_region_copy(region, wire.data, wire.size) : NULL, wire.size};
    tfc_text_free(&wire);
    if (code != TF_OK)
        return tfc_add_context(status, "the default of field %s", field->name);
    return kept.data && tfc_wire_next(&kept, out) ? TF_OK : tfc_out_of_memory(status);
}

TF_Code tfc_find_message_field(const tfc_message_type *type, const char *name, tfc_region *region,
                               tfc_message_field *out, TF_Status *status) {
    const ProtobufCFieldDescriptor *field = protobuf_c_message_descriptor_get_field_by_name(type, name);
    if (!field)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "%s has no field '%s'", type->short_name, name);
    *out = (tfc_message_field){.number = field->id,
                               .wire_type = tfc_wire_type_of(field),
                               .dtype = dtypes[field->type].usual,
                               .wide_dtype = dtypes[field->type].wide,
                               .is_zigzag = tfc_is_zigzag(field),
                               .is_repeated = field->label == PROTOBUF_C_LABEL_REPEATED,
                               .is_packed = (field->flags & PROTOBUF_C_FIELD_FLAG_PACKED) != 0};
    return read_default(field, region, &out->default_value, status);
}
