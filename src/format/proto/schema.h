/* Message types that are known only at run time, for the ops that decode and encode any protobuf. */
#pragma once

#include "base/memory/region.h"
#include "base/status.h"
#include "format/proto/wire.h"
#include "tensorflow/c/tf_datatype.h"

typedef struct ProtobufCMessageDescriptor tfc_message_type;

/* Finds a type by its full name in an encoded FileDescriptorSet. The type lives in `region`. */
TFC_NODISCARD TF_Code tfc_describe_message(tfc_bytes descriptors, const char *name, tfc_region *region,
                                           const tfc_message_type **out, TF_Status *status);
/* The same among those of TensorFlow's messages that the library has. */
TFC_NODISCARD TF_Code tfc_find_known_message(const char *name, const tfc_message_type **out, TF_Status *status);

typedef struct tfc_message_field {
    uint32_t number;
    int wire_type;
    TF_DataType dtype;      /* Messages and groups are strings. */
    TF_DataType wide_dtype; /* A wider type that a tensor of its values may have, or the same. */
    bool is_zigzag, is_repeated, is_packed;
    tfc_wire_field default_value;
} tfc_message_field;

/* An extension goes by its full name. The default lives in `region`. */
TFC_NODISCARD TF_Code tfc_find_message_field(const tfc_message_type *type, const char *name, tfc_region *region,
                                             tfc_message_field *out, TF_Status *status);

/* Appends what protobuf would write after parsing `message`, which is in the text format or the binary one. Fields come
 * in order, only the last of a singular one or a oneof stays, and zeros that count as absent go. A message that does
 * not parse is TF_DATA_LOSS. */
TFC_NODISCARD TF_Code tfc_normalize_message(const tfc_message_type *type, tfc_bytes message, bool is_text,
                                            tfc_text *out, TF_Status *status);
