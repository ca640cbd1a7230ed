/* Decoding and encoding UTF-8. */
#include "base/utf8.h"

int32_t tfc_utf8_next(tfc_bytes text, size_t *offset) {
    const unsigned char *bytes = (const unsigned char *)text.data;
    int lead = bytes[(*offset)++];
    if (lead < 0x80)
        return lead;
    if (lead < 0xc2 || lead > 0xf4)
        return TFC_MALFORMED;
    int following = lead < 0xe0 ? 1 : lead < 0xf0 ? 2 : 3;
    /* The second byte's range rules out overlong forms, surrogates and values past the last plane. */
    int least = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    int most = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    int32_t code_point = lead & 0x3f >> following;
    for (; following > 0; following--, least = 0x80, most = 0xbf) {
        if (*offset == text.size || bytes[*offset] < least || bytes[*offset] > most)
            return TFC_MALFORMED;
        code_point = code_point << 6 | (bytes[(*offset)++] & 0x3f);
    }
    return code_point;
}

bool tfc_utf8_is_valid(tfc_bytes text) {
    for (size_t offset = 0; offset < text.size;)
        if (tfc_utf8_next(text, &offset) == TFC_MALFORMED)
            return false;
    return true;
}

bool tfc_is_c_text(tfc_bytes text) {
    static const uint64_t ones = 0x0101010101010101U;
    uint64_t outside_ascii = 0; /* A byte's top bit, which a NUL sets too. */
    /* The last word overlaps the one before it. */
    for (size_t done = 0; text.size >= sizeof ones && done < text.size; done += sizeof ones) {
        uint64_t word;
        memcpy(&word, text.data + TFC_MIN(done, text.size - sizeof word), sizeof word);
        outside_ascii |= word | (word - ones);
    }
    for (size_t done = 0; text.size < sizeof ones && done < text.size; done++)
        outside_ascii |= (uint8_t)(text.data[done] | (text.data[done] - 1));
    return !(outside_ascii & ones << 7) || (!memchr(text.data, 0, text.size) && tfc_utf8_is_valid(text));
}

void tfc_utf8_append(tfc_text *text, int32_t code_point) {
    static const unsigned char lead_marks[] = {0, 0xc0, 0xe0, 0xf0};
    if (tfc_is_surrogate(code_point))
        code_point = TFC_REPLACEMENT_CHARACTER;
    size_t following = (size_t)(code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    unsigned char bytes[4];
    for (size_t i = following; i > 0; i--, code_point >>= 6)
        bytes[i] = 0x80 | (code_point & 0x3f);
    bytes[0] = (unsigned char)(lead_marks[following] | code_point);
    tfc_text_append(text, bytes, following + 1);
}
