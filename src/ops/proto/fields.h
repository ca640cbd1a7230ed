/* The fields that a node of DecodeProtoV2 or EncodeProto names, and their values as elements of tensors. */
#pragma once

#include "compute/strings.h"
#include "format/proto/schema.h"

typedef struct tfc_named_field {
    tfc_message_field schema;
    int index; /* In field_names. */
} tfc_named_field;

typedef struct tfc_named_fields {
    const tfc_message_type *type;
    size_t count;
    tfc_named_field items[]; /* By number. */
} tfc_named_fields;

/* A prepare function, whose state is a tfc_named_fields. */
TF_Code tfc_prepare_fields(tfc_infer *c);

/* The tensor has one of the field's two types. */
TFC_NODISCARD TF_Code tfc_store_field_value(const tfc_message_field *field, const tfc_wire_field *value,
                                            tfc_tensor *tensor, size_t index, TF_Status *status);
tfc_wire_field tfc_load_field_value(const tfc_message_field *field, const tfc_tensor *tensor, size_t index);
