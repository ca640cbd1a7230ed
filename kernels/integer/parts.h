/* What the sources of the integer kernels share. */
#pragma once

#include "kernels/gemm/tile.h"
#include "kernels/integer/integer.h"
#include "kernels/vec/dot.h"

_Static_assert(VF32_LANES <= TFC_WIDEST_STRIP, "callers keep a block of a strip on the stack");

/* The forms of a block that integer.h describes. Each function is specialised for them. */
typedef enum integer_form { INT8, INT16, PAIRED_INT16 } integer_form;

/* Pairs take twice the registers for B, so their tile is tall and narrow, and needs AVX-512's. They save nothing
 * without a dot product. The tests emulate them. */
enum { PAIRED_ROWS = 8 };
#define HAS_PAIRED_FORM (VF32_LANES == 16)
#if defined(TFC_VEC_DOT) || defined(DOT_IS_EMULATED)
#define HAS_PAIRED_KERNELS HAS_PAIRED_FORM
#else
#define HAS_PAIRED_KERNELS 0
#endif

VEC_INLINE size_t bits_of(integer_form form) {
    return form == INT8 ? 8 : 16;
}

VEC_INLINE size_t header_words(integer_form form) {
    return form == INT16 ? 1 : 2;
}

/* With 16 bits, a block is scaled to a Euclidean length. By the Cauchy-Schwarz inequality a sum is then at most the
 * product of two lengths, each of which rounding may have raised by half the root of the count. Pairs also add an input
 * to a weight, in 16 bits. */
enum {
    INPUT_LENGTH = 32700,
    WEIGHT_LENGTH = 65000,
    PAIRED_INPUT_LENGTH = 23000,
    PAIRED_WEIGHT_LENGTH = 93000,
    PAIRED_LARGEST_WEIGHT = 9700,
    LENGTH_MARGIN = 16,
};

#define SUMS_FIT(input, weight) ((int64_t)((input) + LENGTH_MARGIN) * ((weight) + LENGTH_MARGIN) <= INT32_MAX)
_Static_assert(TFC_LONGEST_BLOCK <= LENGTH_MARGIN * LENGTH_MARGIN && SUMS_FIT(INPUT_LENGTH, WEIGHT_LENGTH) &&
                   SUMS_FIT(PAIRED_INPUT_LENGTH, PAIRED_WEIGHT_LENGTH) && INPUT_LENGTH + LENGTH_MARGIN <= INT16_MAX &&
                   PAIRED_INPUT_LENGTH + PAIRED_LARGEST_WEIGHT + LENGTH_MARGIN <= INT16_MAX,
               "nothing can overflow");

/* Adding this rounds a small float to a whole number, and leaves that in the low bits. */
#define ROUNDER 0x1.8p23F

/* The bits of a magnitude are ordered as it is, with NaN above all. */
VEC_INLINE vf32 larger_magnitude(vf32 largest, vf32 v) {
    return vf32_from_bits(vi32_max(vf32_bits(largest), vf32_bits(vf32_abs(v))));
}

typedef void multiply_fn(const tfc_gemm *g);
multiply_fn ISA(tfc_multiply_int8), ISA(tfc_multiply_int16), ISA(tfc_multiply_paired);

/* An extension of an instruction set rounds with that set's functions, which are in round/. */
typedef void round_rows_fn(const float *x, size_t rows, size_t stride, const tfc_blocks *blocks, void *a);
round_rows_fn BASE_ISA(tfc_round_rows_int7), BASE_ISA(tfc_round_rows_int8), BASE_ISA(tfc_round_rows_int16),
    BASE_ISA(tfc_round_rows_paired);

typedef void round_strip_fn(const float *weights, size_t length, void *b);
round_strip_fn BASE_ISA(tfc_round_strip_int8), BASE_ISA(tfc_round_strip_int16), BASE_ISA(tfc_round_strip_paired);
