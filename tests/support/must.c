/* Ends the program when a test itself is wrong or cannot go on. */
#include "support/must.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void die(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    _Exit(2);
}

void *must_grow(void *array, size_t count, size_t element_size) {
    char *grown = realloc(array, (count + 1) * element_size);
    if (!grown)
        die("out of memory");
    memset(grown + count * element_size, 0, element_size);
    return grown;
}

void *must_allocate(size_t size) {
    return must_grow(NULL, 0, size ? size : 1);
}

char *must_format(const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        die("out of memory");
    va_end(arguments);
    return text;
}
