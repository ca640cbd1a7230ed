/* Protobuf's text format, as in .pbtxt files. */
#pragma once

#include "format/proto/message.h"

/* Appends the binary form of `text`. Fields that the schema lacks are skipped. An error gives the line and column. */
TFC_NODISCARD TF_Code tfc_text_to_wire(const ProtobufCMessageDescriptor *type, tfc_bytes text, tfc_text *wire,
                                       TF_Status *status);

/* The same, but a field that the schema lacks is an error. */
TFC_NODISCARD TF_Code tfc_strict_text_to_wire(const ProtobufCMessageDescriptor *type, tfc_bytes text, tfc_text *wire,
                                              TF_Status *status);
/* Appends the field, with the one value that `text` spells. */
TFC_NODISCARD TF_Code tfc_text_value_to_wire(const ProtobufCFieldDescriptor *field, tfc_bytes text, tfc_text *wire,
                                             TF_Status *status);

/* Whether a file starts as text does. */
bool tfc_looks_like_text(tfc_bytes contents);
