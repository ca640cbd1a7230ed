/* Escaping, types and sizes. */
#include "print.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "command.h"
#include "os.h"
#include "tensors.h"

enum { LAST_CHARACTER = 0x10ffff };

int32_t decode_character(const char *text, size_t size, size_t *used) {
    wchar_t character;
    *used = mbrtowc(&character, text, size, &(mbstate_t){0});
    bool is_valid = *used <= size && character <= LAST_CHARACTER;
    if (!is_valid || *used == 0)
        *used = 1;
    return is_valid ? (int32_t)character : -1;
}

/* `backslash` is how the destination spells one, and each of `specials` gets one before it. */
static int print_visibly(FILE *out, const char *text, const char *backslash, const char *specials) {
    int columns = 0;
    for (size_t size = strlen(text), used; size > 0; text += used, size -= used) {
        int32_t character = decode_character(text, size, &used);
        if (character < 0 || !iswprint((wint_t)character)) {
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
        else if (character <= UINT16_MAX && !iswprint((wint_t)character))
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
