/* What the sources of the integer kernels share. Each function has a form for 16 bits and one for 8. */
#pragma once

#include "kernels/gemm/tile.h"
#include "kernels/integer/integer.h"
#include "kernels/vec/dot.h"

_Static_assert(VF32_LANES <= TFC_WIDEST_STRIP, "callers keep a block of a strip on the stack");

VEC_INLINE size_t header_words(size_t bits) {
    return bits == 8 ? 2 : 1;
}

void ISA(tfc_multiply_int16)(const tfc_gemm *g);
void ISA(tfc_multiply_int8)(const tfc_gemm *g);
void ISA(tfc_round_rows_int16)(const float *x, size_t rows, size_t stride, const tfc_blocks *blocks, void *a);
void ISA(tfc_round_rows_int8)(const float *x, size_t rows, size_t stride, const tfc_blocks *blocks, void *a);
void ISA(tfc_round_strip_int16)(const float *weights, size_t length, void *b);
void ISA(tfc_round_strip_int8)(const float *weights, size_t length, void *b);
