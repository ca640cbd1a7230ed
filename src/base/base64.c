/* Three bytes make four digits of six bits. */
#include "base/base64.h"

#include <stdint.h>

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

void tfc_encode_base64(tfc_bytes in, bool pads, tfc_text *out) {
    for (size_t offset = 0; offset < in.size; offset += 3) {
        size_t size = TFC_MIN(in.size - offset, 3);
        uint32_t bits = 0;
        for (size_t i = 0; i < size; i++)
            bits |= (uint32_t)(unsigned char)in.data[offset + i] << (16 - 8 * i);
        char digits[] = "====";
        for (size_t i = 0; i <= size; i++)
            digits[i] = alphabet[bits >> (18 - 6 * i) & 63];
        tfc_text_append(out, digits, pads ? 4 : size + 1);
    }
}

static int digit_value(char c, bool takes_standard) {
    if (c >= 'A' && c <= 'Z')
        return c - 'A';
    if (c >= 'a' && c <= 'z')
        return c - 'a' + 26;
    if (c >= '0' && c <= '9')
        return c - '0' + 52;
    if (c == '-' || (takes_standard && c == '+'))
        return 62;
    return c == '_' || (takes_standard && c == '/') ? 63 : -1;
}

bool tfc_decode_base64(tfc_bytes text, bool takes_standard, tfc_text *out) {
    if (text.size > 0 && text.size % 4 == 0 && text.data[text.size - 1] == '=')
        text.size -= text.data[text.size - 2] == '=' ? 2 : 1;
    for (size_t offset = 0; offset < text.size; offset += 4) {
        size_t size = TFC_MIN(text.size - offset, 4);
        uint32_t bits = 0;
        for (size_t i = 0; i < size; i++) {
            int value = digit_value(text.data[offset + i], takes_standard);
            if (value < 0)
                return false;
            bits |= (uint32_t)value << (18 - 6 * i);
        }
        tfc_text_append(out, (uint8_t[]){(uint8_t)(bits >> 16), (uint8_t)(bits >> 8), (uint8_t)bits}, size - 1);
    }
    return text.size % 4 != 1;
}
