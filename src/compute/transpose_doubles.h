/* Transposition of matrices whose elements have eight bytes. */
#pragma once

#include <stddef.h>

/* As a tfc_transpose_kernel, but the strides count bytes. The elements may be of any type, and need no alignment. */
void tfc_transpose_doubles(size_t rows, size_t columns, void *to, ptrdiff_t to_stride, const void *from,
                           ptrdiff_t from_stride);
