/* Snappy's raw format: a length, then literals and copies of earlier output. */
#include "format/checkpoint/snappy.h"

#include <string.h>

enum { LITERAL, SHORT_COPY, COPY, FAR_COPY };
enum { LONGEST_INLINE_LITERAL = 60, MAX_EXPANSION = 22 /* Three bytes can stand for 64. */ };

bool tfc_snappy_size(tfc_bytes compressed, size_t *size) {
    uint64_t declared;
    if (!tfc_wire_varint(&compressed, &declared) || declared > UINT32_MAX || declared / MAX_EXPANSION > compressed.size)
        return false;
    *size = (size_t)declared;
    return true;
}

/* Reads one element's head. A literal has distance 0, and its bytes come next. */
static bool read_element(tfc_bytes *in, uint64_t *length, uint64_t *distance) {
    uint64_t tag;
    if (!tfc_wire_fixed(in, 1, &tag))
        return false;
    *length = (tag >> 2) + 1;
    *distance = 0;
    switch (tag & 3) {
    case LITERAL:
        if (*length <= LONGEST_INLINE_LITERAL)
            return true;
        if (!tfc_wire_fixed(in, (size_t)*length - LONGEST_INLINE_LITERAL, length))
            return false;
        *length += 1;
        return true;
    case SHORT_COPY:
        if (!tfc_wire_fixed(in, 1, distance))
            return false;
        *length = ((tag >> 2) & 7) + 4;
        *distance |= tag >> 5 << 8;
        return *distance > 0;
    default:
        return tfc_wire_fixed(in, (tag & 3) == COPY ? 2 : 4, distance) && *distance > 0;
    }
}

bool tfc_snappy_decode(tfc_bytes compressed, uint8_t *out) {
    uint64_t size;
    if (!tfc_wire_varint(&compressed, &size))
        return false;
    uint64_t done = 0;
    while (compressed.size > 0) {
        uint64_t length;
        uint64_t distance;
        if (!read_element(&compressed, &length, &distance) || length > size - done || distance > done)
            return false;
        if (distance == 0) {
            tfc_bytes literal;
            if (!tfc_wire_take(&compressed, length, &literal))
                return false;
            memcpy(out + done, literal.data, literal.size);
        } else {
            for (uint64_t i = done; i < done + length; i++) /* A copy may overlap its own output. */
                out[i] = out[i - distance];
        }
        done += length;
    }
    return done == size;
}
