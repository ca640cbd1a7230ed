/* Transposition of matrices of 32-bit words. */
#pragma once

#include <stddef.h>

#include "kernels/isa_name.h"

/* to[r * to_stride + c] = from[c * from_stride + r], for a destination of `rows` by `columns` words. The words may be
 * of any type. Strides count words, and may be negative. The caller cuts large matrices into tiles. */
typedef void tfc_transpose_kernel(size_t rows, size_t columns, void *to, ptrdiff_t to_stride, const void *from,
                                  ptrdiff_t from_stride);

#ifdef TFC_ISA_NAME
tfc_transpose_kernel ISA(tfc_transpose_words);
#endif
