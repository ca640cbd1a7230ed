/* A growing string of text or bytes. It starts zeroed, and remembers a failure so that only the end needs a check. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>

#include "base/bytes.h"
#include "base/compiler.h"

typedef struct tfc_text {
    char *data; /* NUL-terminated once anything has been appended. */
    size_t size, capacity;
    bool failed;
} tfc_text;

void tfc_text_append(tfc_text *text, const void *data, size_t size);
/* In the C locale. */
void tfc_text_printf(tfc_text *text, const char *format, ...) TFC_PRINTF(2, 3);
void tfc_text_vprintf(tfc_text *text, const char *format, va_list arguments) TFC_PRINTF(2, 0);
/* Hands the string to the caller to tfc_free, or NULL if anything failed. The text is empty afterwards. */
TFC_NODISCARD char *tfc_text_take(tfc_text *text);
void tfc_text_free(tfc_text *text);

static inline tfc_bytes tfc_text_bytes(const tfc_text *text) {
    return (tfc_bytes){text->data ? text->data : "", text->size};
}
