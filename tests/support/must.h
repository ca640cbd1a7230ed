/* Ends the program when a test itself is wrong or cannot go on. */
#pragma once

#include <stddef.h>

_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Adds one zeroed element to an array that holds `count`, and returns the array. */
void *must_grow(void *array, size_t count, size_t element_size) __attribute__((returns_nonnull));

/* Zeroed memory, for free(). */
void *must_allocate(size_t size) __attribute__((returns_nonnull));

/* printf into memory, for free(). */
char *must_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
