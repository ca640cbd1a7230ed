/* UTF-8, one character at a time. */
#pragma once

#include <stdint.h>

#include "base/text.h"

enum { TFC_MAX_CODE_POINT = 0x10ffff, TFC_REPLACEMENT_CHARACTER = 0xfffd, TFC_MALFORMED = -1 };

static inline bool tfc_is_surrogate(int32_t code_point) {
    return code_point >= 0xd800 && code_point <= 0xdfff;
}

static inline bool tfc_utf8_is_continuation(char byte) {
    return (byte & 0xc0) == 0x80;
}

/* Decodes the character at *offset, which is within the text, and moves past it. TFC_MALFORMED skips the longest start
 * of a valid sequence, or else one byte, as the Unicode standard advises. */
int32_t tfc_utf8_next(tfc_bytes text, size_t *offset);
bool tfc_utf8_is_valid(tfc_bytes text);
/* Whether it is UTF-8 without a NUL, as a string field must be. */
bool tfc_is_c_text(tfc_bytes text);
/* A surrogate, which has no encoding, is written as the replacement character. */
void tfc_utf8_append(tfc_text *text, int32_t code_point);
