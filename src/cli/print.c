/* Escaping, types and sizes. */
#include "print.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "os.h"
#include "tensors.h"

/* In UTF-8, by the length of a character: the high bits of its first byte, and the least that it can be. */
static const struct {
    unsigned char lead;
    uint32_t least;
} forms[] = {[1] = {0, 0}, {0xc0, 0x80}, {0xe0, 0x800}, {0xf0, 0x10000}};

/* 0 for a surrogate, and past the last character. */
static size_t encoded_length(uint32_t character) {
    if (character > 0x10ffff || (character >= 0xd800 && character <= 0xdfff))
        return 0;
    size_t length = 4;
    while (character < forms[length].least)
        length--;
    return length;
}

size_t encode_character(uint32_t character, char *text) {
    const size_t length = encoded_length(character);
    for (size_t i = length; i-- > 0; character >>= 6)
        text[i] = (char)(i > 0 ? 0x80 | (character & 0x3f) : forms[length].lead | character);
    return length;
}

int32_t decode_character(const char *text, size_t size, size_t *used) {
    size_t length = 4;
    while ((unsigned char)*text < forms[length].lead)
        length--;
    uint32_t character = (unsigned char)*text - forms[length].lead;
    *used = 1;
    for (size_t i = 1; i < length; i++) {
        if (i == size || (text[i] & 0xc0) != 0x80)
            return -1;
        character = character << 6 | (text[i] & 0x3f);
    }
    if (encoded_length(character) != length)
        return -1;
    *used = length;
    return (int32_t)character;
}

/* `backslash` is how the destination spells one, and each of `specials` gets one before it. */
static int print_visibly(FILE *out, const char *text, const char *backslash, const char *specials) {
    int columns = 0;
    for (size_t size = strlen(text), used; size > 0; text += used, size -= used) {
        int32_t character = decode_character(text, size, &used);
        if (character < 0 || !is_printable(character)) {
            for (size_t i = 0; i < used; i++)
                columns += fprintf(out, "%sx%02x", backslash, (unsigned char)text[i]);
            continue;
        }
        if (strchr(specials, *text))
            fputs(*text == '&' ? "&amp;" : *text == '"' ? "\\\"" : "\\\\", out);
        else
            fwrite(text, 1, used, out);
        columns += character_width(character);
    }
    return columns;
}

int print_name(FILE *out, const char *name) {
    return print_visibly(out, name, "\\", "");
}

void print_column(const char *name, int width) {
    int columns = print_name(stdout, name);
    printf("%*s", columns < width ? width - columns : 0, "");
}

void print_dot_text(const char *text) {
    print_visibly(stdout, text, "\\\\", "\"\\&");
}

void print_json_bytes(FILE *out, const char *text, size_t size) {
    fputc('"', out);
    for (size_t used; size > 0; text += used, size -= used) {
        int32_t character = decode_character(text, size, &used);
        if (character < 0)
            fprintf(out, "\\udc%02x", (unsigned char)*text);
        else if (character == '"' || character == '\\')
            fprintf(out, "\\%c", *text);
        else if (character <= UINT16_MAX && !is_printable(character))
            fprintf(out, "\\u%04x", (unsigned)character);
        else
            fwrite(text, 1, used, out);
    }
    fputc('"', out);
}

void print_json(FILE *out, const char *text) {
    print_json_bytes(out, text, strlen(text));
}

char *describe_port(const tfc_port *port) {
    char *text = format_text("%s[%s", dtype_name(port->dtype), port->rank < 0 ? "..." : "");
    for (int i = 0; i <= port->rank || i == 0; i++) {
        char *shorter = text;
        if (i >= port->rank)
            text = format_text("%s]", shorter);
        else if (port->dims[i] < 0)
            text = format_text("%s%s?", shorter, i > 0 ? "," : "");
        else
            text = format_text("%s%s%" PRId64, shorter, i > 0 ? "," : "", port->dims[i]);
        free(shorter);
    }
    return text;
}

void print_json_type(const tfc_port *port) {
    printf("\"dtype\": \"%s\", \"shape\": %s", dtype_name(port->dtype), port->rank < 0 ? "null" : "[");
    for (int i = 0; i < port->rank; i++) {
        if (port->dims[i] < 0)
            printf("%snull", comma((size_t)i));
        else
            printf("%s%" PRId64, comma((size_t)i), port->dims[i]);
    }
    fputs(port->rank < 0 ? "" : "]", stdout);
}

void print_byte_count(double bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < sizeof units / sizeof *units; unit++)
        bytes /= 1024;
    printf("%.*f %s", unit > 0, bytes, units[unit]);
}
