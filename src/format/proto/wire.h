/* Protobuf's wire encoding, for outer messages whose parts are packed or unpacked one at a time. */
#pragma once

#include <stdint.h>

#include "base/bytes.h"
#include "base/text.h"

enum { TFC_WIRE_VARINT, TFC_WIRE_FIXED64, TFC_WIRE_BYTES, TFC_WIRE_GROUP, TFC_WIRE_GROUP_END, TFC_WIRE_FIXED32 };
enum { TFC_MAX_VARINT_SIZE = 10 };

typedef struct tfc_wire_field {
    uint32_t number;
    int type;
    uint64_t value;    /* Of a varint or a fixed-width field, or the length of a payload that was read. */
    tfc_bytes payload; /* Of a TFC_WIRE_BYTES field, or what lies between the tags of a group. */
} tfc_wire_field;

static inline bool tfc_wire_is_number(int type) {
    return type == TFC_WIRE_VARINT || type == TFC_WIRE_FIXED64 || type == TFC_WIRE_FIXED32;
}

static inline uint64_t tfc_wire_to_zigzag(uint64_t value) {
    return value << 1 ^ (0 - (value >> 63));
}

static inline uint64_t tfc_wire_from_zigzag(uint64_t value) {
    return value >> 1 ^ (0 - (value & 1));
}

/* Each read moves `in` past what it returns, or is false if the bytes are short or malformed. */
bool tfc_wire_varint(tfc_bytes *in, uint64_t *value);
/* A little-endian integer of `width` bytes, at most 8. */
bool tfc_wire_fixed(tfc_bytes *in, size_t width, uint64_t *value);
bool tfc_wire_take(tfc_bytes *in, uint64_t size, tfc_bytes *taken);
/* A value without a tag, as in a packed field. False too for a type that is no number. */
bool tfc_wire_number(tfc_bytes *in, int type, uint64_t *value);
/* Groups, which none of TensorFlow's messages has, count as malformed. */
bool tfc_wire_next(tfc_bytes *in, tfc_wire_field *field);
/* The common cases of it, for inlining: a tag of one byte, and a number or a payload's length that takes another. */
static inline bool tfc_wire_next_short(tfc_bytes *in, tfc_wire_field *field) {
    const uint8_t *head = (const uint8_t *)in->data;
    if (in->size < 2 || (head[0] | head[1]) >= 0x80 || head[0] >> 3 == 0)
        return false;
    const int type = head[0] & 7;
    const size_t size = type == TFC_WIRE_BYTES ? head[1] : 0;
    if ((type != TFC_WIRE_BYTES && type != TFC_WIRE_VARINT) || size > in->size - 2)
        return false;
    *field = (tfc_wire_field){head[0] >> 3, type, head[1], {type == TFC_WIRE_BYTES ? in->data + 2 : NULL, size}};
    *in = (tfc_bytes){in->data + 2 + size, in->size - 2 - size};
    return true;
}

/* tfc_wire_next, for the loops that every field of a model passes through. */
static inline __attribute__((always_inline)) bool tfc_wire_next_inline(tfc_bytes *in, tfc_wire_field *field) {
#ifdef __OPTIMIZE_SIZE__
    return tfc_wire_next(in, field);
#else
    if (tfc_wire_next_short(in, field))
        return true;
    tfc_bytes rest = *in; /* The call gets copies, so that the originals can stay in registers. */
    tfc_wire_field other = {0};
    const bool is_whole = tfc_wire_next(&rest, &other);
    *in = rest;
    *field = other;
    return is_whole;
#endif
}

bool tfc_wire_next_or_group(tfc_bytes *in, tfc_wire_field *field);
/* Whether the bytes are a run of whole fields. */
bool tfc_wire_is_message(tfc_bytes bytes);

void tfc_wire_put_varint(tfc_text *out, uint64_t value);
void tfc_wire_put_fixed(tfc_text *out, size_t width, uint64_t value);
void tfc_wire_put_number(tfc_text *out, int type, uint64_t value);
void tfc_wire_put_tag(tfc_text *out, uint32_t number, int type);
void tfc_wire_put_bytes(tfc_text *out, uint32_t number, tfc_bytes payload);
void tfc_wire_put(tfc_text *out, const tfc_wire_field *field);
/* Fields of proto3, which leaves out a zero and an empty string. */
void tfc_wire_set_varint(tfc_text *out, uint32_t number, uint64_t value);
void tfc_wire_set_double(tfc_text *out, uint32_t number, double value);
void tfc_wire_set_bytes(tfc_text *out, uint32_t number, tfc_bytes payload);
/* For a payload of unknown size: open the field, append the payload, then close it with the mark that open gave. */
size_t tfc_wire_open(tfc_text *out, uint32_t number);
void tfc_wire_close(tfc_text *out, size_t mark);
/* The same, but the payload moves so that the bytes are the very ones that protobuf would write. */
void tfc_wire_close_exactly(tfc_text *out, size_t mark);
