/* How the values of each type of field are encoded. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "format/proto/wire.h"

/* Marks a message field that is encoded as a group, which protobuf-c itself does not know. */
enum { TFC_FIELD_FLAG_GROUP = 1 << 16 };

static inline int tfc_wire_type_of(const ProtobufCFieldDescriptor *field) {
    switch (field->type) {
    case PROTOBUF_C_TYPE_FIXED32:
    case PROTOBUF_C_TYPE_SFIXED32:
    case PROTOBUF_C_TYPE_FLOAT:
        return TFC_WIRE_FIXED32;
    case PROTOBUF_C_TYPE_FIXED64:
    case PROTOBUF_C_TYPE_SFIXED64:
    case PROTOBUF_C_TYPE_DOUBLE:
        return TFC_WIRE_FIXED64;
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_BYTES:
    case PROTOBUF_C_TYPE_MESSAGE:
        return field->flags & TFC_FIELD_FLAG_GROUP ? TFC_WIRE_GROUP : TFC_WIRE_BYTES;
    default:
        return TFC_WIRE_VARINT;
    }
}

static inline bool tfc_is_zigzag(const ProtobufCFieldDescriptor *field) {
    return field->type == PROTOBUF_C_TYPE_SINT32 || field->type == PROTOBUF_C_TYPE_SINT64;
}
