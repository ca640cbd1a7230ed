/* Numbers to and from text. */
#include "base/number.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/checked.h"
#include "base/os/c_locale.h"
#include "base/os/float_mode.h"

/* Room for any double written out exactly. */
enum { MAX_REAL_LENGTH = 1100 };

tfc_bytes tfc_trim_spaces(tfc_bytes text) {
    while (text.size > 0 && tfc_is_space(text.data[text.size - 1]))
        text.size--;
    while (text.size > 0 && tfc_is_space(text.data[0]))
        text = (tfc_bytes){text.data + 1, text.size - 1};
    return text;
}

static bool parse_integer(tfc_bytes text, bool *is_negative, uint64_t *magnitude) {
    text = tfc_trim_spaces(text);
    *is_negative = text.size > 0 && text.data[0] == '-';
    size_t first = *is_negative || (text.size > 0 && text.data[0] == '+');
    *magnitude = 0;
    for (size_t i = first; i < text.size; i++) {
        int digit = text.data[i] - '0';
        if (digit < 0 || digit > 9 || !tfc_checked_mul(*magnitude, 10, magnitude) ||
            !tfc_checked_add(*magnitude, digit, magnitude))
            return false;
    }
    return text.size > first;
}

bool tfc_parse_int64(tfc_bytes text, int64_t *value) {
    bool is_negative;
    uint64_t magnitude;
    return parse_integer(text, &is_negative, &magnitude) && tfc_checked_mul(magnitude, is_negative ? -1 : 1, value);
}

bool tfc_parse_uint64(tfc_bytes text, uint64_t *value) {
    bool is_negative;
    return parse_integer(text, &is_negative, value) && !is_negative;
}

/* Fills one of `narrow` and `wide`. A float is not read by way of a double, which would round twice. */
static bool parse_real(tfc_bytes text, float *narrow, double *wide) {
    text = tfc_trim_spaces(text);
    if (text.size == 0 || text.size > MAX_REAL_LENGTH)
        return false;
    char terminated[MAX_REAL_LENGTH + 1], *end;
    memcpy(terminated, text.data, text.size);
    terminated[text.size] = '\0';
    tfc_locale host = tfc_c_locale_enter();
    tfc_float_mode mode = tfc_float_mode_enter();
    if (narrow)
        *narrow = strtof(terminated, &end);
    else
        *wide = strtod(terminated, &end);
    tfc_float_mode_leave(mode);
    tfc_c_locale_leave(host);
    return end == terminated + text.size;
}

bool tfc_parse_float(tfc_bytes text, float *value) {
    return parse_real(text, value, NULL);
}

bool tfc_parse_double(tfc_bytes text, double *value) {
    return parse_real(text, NULL, value);
}

void tfc_text_append_int(tfc_text *text, int64_t value) {
    char digits[20], *end = digits + sizeof digits, *first = end;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do
        *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    if (value < 0)
        *--first = '-';
    tfc_text_append(text, first, (size_t)(end - first));
}

static void append_real(tfc_text *text, double value, bool is_float) {
    size_t start = text->size;
    tfc_text_printf(text, "%.*g", is_float ? FLT_DIG : DBL_DIG, value);
    if (text->failed || !isfinite(value))
        return;
    tfc_bytes written = {text->data + start, text->size - start};
    float narrow;
    double wide;
    if (is_float ? tfc_parse_float(written, &narrow) && narrow == value
                 : tfc_parse_double(written, &wide) && wide == value)
        return;
    text->size = start;
    tfc_text_printf(text, "%.*g", is_float ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG, value);
}

void tfc_text_append_float(tfc_text *text, float value) {
    append_real(text, value, true);
}

void tfc_text_append_double(tfc_text *text, double value) {
    append_real(text, value, false);
}
