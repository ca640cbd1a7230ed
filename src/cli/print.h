/* Writing what a model holds. Its names are anyone's bytes, so each is escaped for where it goes. */
#pragma once

#include <stdio.h>

#include <tfc/tfc.h>

/* The next character of UTF-8 text and its size in bytes; -1 and 1 for a byte that is not part of one. */
int32_t decode_character(const char *text, size_t size, size_t *used);
/* Writes up to four bytes of UTF-8, and returns how many. That is 0 for what is no character. */
size_t encode_character(uint32_t character, char *text);

/* For a terminal: control characters and stray bytes become \xNN. Returns the number of columns. */
int print_name(FILE *out, const char *name);
/* The same, padded with spaces. */
void print_column(const char *name, int width);
/* With the quotes. In JSON a stray byte becomes \udcNN, as Python's surrogateescape has it. */
void print_json_bytes(FILE *out, const char *text, size_t size);
void print_json(FILE *out, const char *text);
/* For the inside of a quoted Graphviz label. */
void print_dot_text(const char *text);

/* "float32[?,3]", for free(). */
char *describe_port(const tfc_port *port);
/* The members "dtype" and "shape" of an object. */
void print_json_type(const tfc_port *port);
/* In B, KiB, MiB or GiB. */
void print_byte_count(double bytes);

typedef struct time_unit {
    const char *name;
    double microseconds;
} time_unit;

/* The one in which such a time reads best. */
static inline time_unit time_unit_for(double microseconds) {
    return microseconds >= 1000 ? (time_unit){"ms", 1000} : (time_unit){"us", 1};
}

/* What goes before item `index` of a list. */
static inline const char *comma(size_t index) {
    return index > 0 ? ", " : "";
}
