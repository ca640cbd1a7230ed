/* Protobuf's wire encoding, for outer messages whose parts are packed or unpacked one at a time. */
#pragma once

#include <stdint.h>

#include "base/bytes.h"
#include "base/text.h"

enum { TFC_WIRE_VARINT = 0, TFC_WIRE_FIXED64 = 1, TFC_WIRE_BYTES = 2, TFC_WIRE_FIXED32 = 5 };
enum { TFC_MAX_VARINT_SIZE = 10 };

typedef struct tfc_wire_field {
    uint32_t number;
    int type;
    uint64_t value;    /* Of a varint or a fixed-width field. */
    tfc_bytes payload; /* Of a TFC_WIRE_BYTES field. */
} tfc_wire_field;

/* Each read moves `in` past what it returns, or is false if the bytes are short or malformed. */
bool tfc_wire_varint(tfc_bytes *in, uint64_t *value);
/* A little-endian integer of `width` bytes, at most 8. */
bool tfc_wire_fixed(tfc_bytes *in, size_t width, uint64_t *value);
bool tfc_wire_take(tfc_bytes *in, uint64_t size, tfc_bytes *taken);
bool tfc_wire_next(tfc_bytes *in, tfc_wire_field *field);

void tfc_wire_put_varint(tfc_text *out, uint64_t value);
void tfc_wire_put_fixed(tfc_text *out, size_t width, uint64_t value);
void tfc_wire_put_tag(tfc_text *out, uint32_t number, int type);
void tfc_wire_put_bytes(tfc_text *out, uint32_t number, tfc_bytes payload);
/* For a payload of unknown size: open the field, append the payload, then close it with the mark that open gave. */
size_t tfc_wire_open(tfc_text *out, uint32_t number);
void tfc_wire_close(tfc_text *out, size_t mark);
