/* Numbers to and from text, in no locale. */
#pragma once

#include <stdint.h>

#include "base/text.h"

static inline bool tfc_is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* The value of a digit in any base up to 36; 36 for other characters. */
static inline unsigned tfc_digit_value(char c) {
    if (c >= '0' && c <= '9')
        return (unsigned)(c - '0');
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z' ? (unsigned)((c | 0x20) - 'a' + 10) : 36;
}

/* Without ASCII white space at either end. */
tfc_bytes tfc_trim_spaces(tfc_bytes text);

/* Each is true if the text is one number with optional white space around it. Integers are decimal and must fit. Reals
 * are spelled as for strtod, and become infinite or zero outside their range. */
bool tfc_parse_int64(tfc_bytes text, int64_t *value);
bool tfc_parse_uint64(tfc_bytes text, uint64_t *value);
bool tfc_parse_float(tfc_bytes text, float *value);
bool tfc_parse_double(tfc_bytes text, double *value);

void tfc_text_append_int(tfc_text *text, int64_t value);
/* As printf's "%.*f" when it rounds to nearest, and much faster. False, with nothing appended, if the digits are too
 * many, the last one is in doubt or the value is not finite. */
bool tfc_text_append_fixed(tfc_text *text, double value, int decimals);
/* With 6 or 15 significant digits if those read back as the same value, otherwise with 9 or 17. */
void tfc_text_append_float(tfc_text *text, float value);
void tfc_text_append_double(tfc_text *text, double value);
