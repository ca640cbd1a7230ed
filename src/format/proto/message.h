/* The one way into and out of protobuf-c, with the checks that it lacks. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "base/memory/region.h"
#include "base/status.h"
#include "base/text.h"

enum {
    TFC_MAX_MESSAGE_DEPTH = 100,      /* TensorFlow's own limit. */
    TFC_MAX_MESSAGE_SIZE = INT32_MAX, /* Protobuf's. */
};

/* What can be wrong with any message. */
extern const char tfc_malformed_message[], tfc_deep_message[], tfc_bad_text_message[];
TFC_NODISCARD TF_Code tfc_check_message_size(const char *type, tfc_bytes bytes, TF_Status *status);

/* Parses `bytes` as a `type`, and stores a pointer to the generated struct at `message`. The struct lives in `region`,
 * but its large bytes fields point into `bytes`, at any alignment. Any sub-message of it may be NULL, and enums may
 * hold any value. Malformed input, and input past a limit, is TF_INVALID_ARGUMENT. */
TFC_NODISCARD TF_Code tfc_unpack(const ProtobufCMessageDescriptor *type, tfc_bytes bytes, tfc_region *region,
                                 void *message, TF_Status *status);

/* What is invalid as an argument is TF_DATA_LOSS when it comes from a file. Returns the failed status's code. */
static inline TF_Code tfc_recode_damage(TF_Status *status) {
    if (status->code == TF_INVALID_ARGUMENT)
        status->code = TF_DATA_LOSS;
    return status->code;
}

/* Appends the encoding of a generated struct. */
TFC_NODISCARD TF_Code tfc_pack(const void *message, tfc_text *out, TF_Status *status);

static inline tfc_bytes tfc_bytes_of_field(ProtobufCBinaryData field) {
    return (tfc_bytes){field.data ? (const char *)field.data : "", field.len};
}

static inline ProtobufCBinaryData tfc_field_of_bytes(tfc_bytes bytes) {
    return (ProtobufCBinaryData){bytes.size, (uint8_t *)bytes.data};
}
