/* Finding a node's fields in its descriptors, and converting their values. */
#include "ops/proto/fields.h"

#include <stdlib.h>

#include "format/file.h"
#include "op/node_state.h"

static TF_Code find_type(tfc_infer *c, const tfc_message_type **out) {
    static const char inline_scheme[] = "bytes://";
    const char *name = tfc_attr_string(c->attrs, "message_type").data;
    tfc_bytes source = tfc_attr_string(c->attrs, "descriptor_source");
    if (tfc_bytes_equal(source, tfc_bytes_of("local://")))
        return tfc_find_known_message(name, out, c->status);
    if (tfc_starts_with(source, inline_scheme)) {
        source = (tfc_bytes){source.data + strlen(inline_scheme), source.size - strlen(inline_scheme)};
    } else {
        const char *path;
        TFC_TRY(tfc_path_from_bytes(c->region, source, &path, c->status));
        const TF_Code code = tfc_read_file(c->runtime->files, path, c->region, &source, c->status);
        if (code != TF_OK)
            return code == TF_NOT_FOUND ? tfc_invalid(c, "descriptor_source: %s", tfc_status_message(c->status)) : code;
    }
    return tfc_describe_message(source, name, c->region, out, c->status);
}

static int compare_fields(const void *a, const void *b) {
    const tfc_named_field *x = a, *y = b;
    return x->schema.number == y->schema.number ? x->index - y->index : (int)x->schema.number - (int)y->schema.number;
}

static TF_Code find_fields(tfc_infer *c) {
    const tfc_attr_value names = tfc_attr_list(c->attrs, "field_names", TF_ATTR_STRING);
    const bool decodes = tfc_node_is(c->node, "DecodeProtoV2");
    const tfc_attr_value dtypes = tfc_attr_list(c->attrs, decodes ? "output_types" : "Tinput_types", TF_ATTR_TYPE);
    if (names.count != dtypes.count)
        return tfc_invalid(c, "there are %d field names for %d tensors", names.count, dtypes.count);
    tfc_named_fields *fields = tfc_new_state(c, sizeof *fields + (size_t)names.count * sizeof *fields->items);
    if (!fields)
        return tfc_out_of_memory(c->status);
    TFC_TRY(find_type(c, &fields->type));
    for (int i = 0; i < names.count; i++) {
        tfc_message_field field;
        TFC_TRY(tfc_find_message_field(fields->type, names.strings[i].data, c->region, &field, c->status));
        if (dtypes.types[i] != field.dtype && dtypes.types[i] != field.wide_dtype)
            return tfc_invalid(c, "field %s holds %s, not %s", names.strings[i].data, tfc_dtype_name(field.dtype),
                               tfc_dtype_name(dtypes.types[i]));
        fields->items[fields->count++] = (tfc_named_field){field, i};
    }
    qsort(fields->items, fields->count, sizeof *fields->items, compare_fields);
    return TF_OK;
}

TF_Code tfc_prepare_fields(tfc_infer *c) {
    return tfc_prepare_once(c, find_fields);
}

/* A number of the field's own type, which is the low bytes of `bits`. */
typedef union number {
    uint64_t bits;
    float single;
} number;

TF_Code tfc_store_field_value(const tfc_message_field *field, const tfc_wire_field *value, tfc_tensor *tensor,
                              size_t index, TF_Status *status) {
    void *element = tfc_tensor_at(tensor, index);
    if (field->dtype == TF_STRING)
        return tfc_string_assign(element, value->payload, status);
    number x = {field->dtype == TF_INT32 ? (uint32_t)value->value : value->value};
    if (field->dtype == TF_BOOL)
        x.bits = x.bits != 0;
    if (field->is_zigzag)
        x.bits = tfc_wire_from_zigzag(x.bits);
    if (tensor->dtype == field->dtype)
        memcpy(element, &x, tfc_dtype_size(field->dtype));
    else
        tfc_convert(1, field->dtype, &x, tensor->dtype, element);
    return TF_OK;
}

tfc_wire_field tfc_load_field_value(const tfc_message_field *field, const tfc_tensor *tensor, size_t index) {
    tfc_wire_field value = {field->number, field->wire_type};
    if (field->dtype == TF_STRING) {
        value.payload = tfc_string_at(tensor, index);
        return value;
    }
    number x = {0};
    tfc_convert(1, tensor->dtype, tfc_tensor_at(tensor, index), field->dtype, &x);
    value.value = field->dtype == TF_INT32 ? (uint64_t)(int32_t)x.bits : x.bits;
    if (field->is_zigzag)
        value.value = tfc_wire_to_zigzag(value.value);
    return value;
}
