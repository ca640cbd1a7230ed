/* Mutation of protobuf that needs no schema, and keeps the lengths of the enclosing messages right. */
#pragma once

#include "base/text.h"
#include "target.h"

/* Appends a changed copy of the message. */
void mutate_message(dice *d, tfc_bytes message, tfc_text *out);
/* The same in place, as a target's `mutate`. */
size_t mutate_wire(dice *d, uint8_t *data, size_t size, size_t capacity);

/* Appends a copy that is changed as plain bytes. */
void mutate_plain(dice *d, tfc_bytes bytes, tfc_text *out);
/* Frees `changed`, after copying it over the input if it fits. Returns the input's size. */
size_t keep_if_fits(tfc_text *changed, uint8_t *data, size_t size, size_t capacity);
