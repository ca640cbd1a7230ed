/* The functions beyond ISO C that any source may call. Where the C library lacks one, the port defines it, and the
 * build puts this header before each source. */
#pragma once

#include <stddef.h>

/* NOLINTBEGIN(readability-redundant-declaration) */
char *stpcpy(char *to, const char *from);
char *strsep(char **rest, const char *separators);
void *memmem(const void *text, size_t text_size, const void *part, size_t part_size);
void *memrchr(const void *bytes, int byte, size_t size);
double lgamma_r(double x, int *sign);
double j0(double x), j1(double x), y0(double x), y1(double x);
/* NOLINTEND(readability-redundant-declaration) */

/* Windows gives the nearest of the errors that it has. */
#ifdef _WIN32
#define EDQUOT ENOSPC
#define ESTALE EDEADLK
#endif
