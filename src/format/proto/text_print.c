/* Translates the wire format to the text format, guided by protobuf-c's descriptors. */
#include "format/proto/text_print.h"

#include <inttypes.h>

#include "format/proto/field_types.h"
#include "graph.pb-c.h"

enum { INDENT = 2 };

static void print_string(tfc_bytes string, tfc_text *out) {
    tfc_text_append(out, "\"", 1);
    for (size_t i = 0; i < string.size; i++) {
        const unsigned char c = (unsigned char)string.data[i];
        if (c < ' ' || c > '~' || c == '"' || c == '\\')
            tfc_text_append(
                out, (const char[]){'\\', (char)('0' + (c >> 6)), (char)('0' + (c >> 3 & 7)), (char)('0' + (c & 7))},
                4);
        else
            tfc_text_append(out, &c, 1);
    }
    tfc_text_append(out, "\"", 1);
}

static void print_number(const ProtobufCFieldDescriptor *field, uint64_t bits, tfc_text *out) {
    const union {
        uint64_t bits;
        float single;
        double wide;
    } real = {bits};
    const ProtobufCEnumValue *named =
        field->type == PROTOBUF_C_TYPE_ENUM ? protobuf_c_enum_descriptor_get_value(field->descriptor, (int)bits) : NULL;
    if (named)
        tfc_text_printf(out, "%s", named->name);
    else if (field->type == PROTOBUF_C_TYPE_BOOL)
        tfc_text_printf(out, "%s", bits ? "true" : "false");
    else if (field->type == PROTOBUF_C_TYPE_FLOAT)
        tfc_text_printf(out, "%.9g", (double)real.single);
    else if (field->type == PROTOBUF_C_TYPE_DOUBLE)
        tfc_text_printf(out, "%.17g", real.wide);
    else if (field->type == PROTOBUF_C_TYPE_UINT64)
        tfc_text_printf(out, "%" PRIu64, bits);
    else
        tfc_text_printf(out, "%" PRId64, (int64_t)bits);
}

static void print_scalar(const ProtobufCFieldDescriptor *field, const tfc_wire_field *value, int indent,
                         tfc_text *out) {
    tfc_text_printf(out, "%*s%s: ", indent, "", field->name);
    if (value->type == TFC_WIRE_BYTES)
        print_string(value->payload, out);
    else
        print_number(field, value->value, out);
    tfc_text_append(out, "\n", 1);
}

static void print_message(const ProtobufCMessageDescriptor *type, tfc_bytes message, int indent, tfc_text *out) {
    for (tfc_wire_field value; tfc_wire_next(&message, &value);) {
        const ProtobufCFieldDescriptor *field = protobuf_c_message_descriptor_get_field(type, value.number);
        if (!field)
            continue;
        if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
            tfc_text_printf(out, "%*s%s {\n", indent, "", field->name);
            print_message(field->descriptor, value.payload, indent + INDENT, out);
            tfc_text_printf(out, "%*s}\n", indent, "");
        } else if (value.type == tfc_wire_type_of(field)) {
            print_scalar(field, &value, indent, out);
        } else {
            tfc_wire_field item = {.type = tfc_wire_type_of(field)};
            while (tfc_wire_number(&value.payload, item.type, &item.value))
                print_scalar(field, &item, indent, out);
        }
    }
}

void tfc_print_graph_def(tfc_bytes graph_def, tfc_text *out) {
    print_message(&tfc__graph_def__descriptor, graph_def, 0, out);
}

void tfc_print_function_def(tfc_bytes function_def, tfc_text *out) {
    print_message(&tfc__function_def__descriptor, function_def, 0, out);
}
