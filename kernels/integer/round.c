/* Rounds blocks of floats to integers.
 *
 * With 16 bits, a block is scaled to a Euclidean length. By the Cauchy-Schwarz inequality a sum is then at most the
 * product of two lengths, each of which rounding may have raised by half the root of the count. With 8 bits, a block of
 * A spreads its range over all the integers, and zero stays exact. */
#include <float.h>

#include "kernels/integer/parts.h"

enum { INPUT_LENGTH = 32700, WEIGHT_LENGTH = 65000, LENGTH_MARGIN = 16 };

_Static_assert(TFC_LONGEST_BLOCK <= LENGTH_MARGIN * LENGTH_MARGIN && INPUT_LENGTH + LENGTH_MARGIN <= INT16_MAX &&
                   (int64_t)(INPUT_LENGTH + LENGTH_MARGIN) * (WEIGHT_LENGTH + LENGTH_MARGIN) <= INT32_MAX,
               "no sum can overflow");

/* Adding this rounds a small float to a whole number, and leaves that in the low bits. */
static const float rounder = 0x1.8p23F;

/* ---- A ---- */

/* Blocks are rounded a vector's worth at a time, so that one division serves them all. */
typedef struct batch {
    size_t count;
    const float *x[VF32_LANES];
    size_t numbers[VF32_LANES];
    /* With 16 bits the sum of squares. With 8 the distance from the lowest number to the highest, zero included. It is
     * NaN or infinite if any number is. */
    float spreads[VF32_LANES];
    float lows[VF32_LANES];
} batch;

VEC_INLINE float sum_of_squares(const float *x, size_t count) {
    vf32 even = vf32_zero(), odd = vf32_zero();
    size_t i = 0;
    VEC_NO_UNROLL
    for (; i + (size_t)2 * VF32_LANES <= count; i += (size_t)2 * VF32_LANES) {
        const vf32 first = vf32_load(x + i), second = vf32_load(x + i + VF32_LANES);
        even = vf32_fma(first, first, even);
        odd = vf32_fma(second, second, odd);
    }
    VEC_NO_UNROLL
    for (; i < count; i += VF32_LANES) {
        const vf32 rest = vf32_load_upto(x + i, count - i);
        even = vf32_fma(rest, rest, even);
    }
    return vf32_reduce_add(vf32_add(even, odd));
}

/* The bits of a magnitude are ordered as it is, with NaN above all. */
VEC_INLINE vf32 larger_magnitude(vf32 largest, vf32 v) {
    return vf32_from_bits(vi32_max(vf32_bits(largest), vf32_bits(vf32_abs(v))));
}

VEC_INLINE float range_of(const float *x, size_t count, float *low) {
    vf32 lows = vf32_zero(), highs = vf32_zero(), largest = vf32_zero();
    VEC_NO_UNROLL
    for (size_t i = 0; i < count; i += VF32_LANES) {
        const vf32 v = vf32_load_upto(x + i, count - i);
        lows = vf32_min(v, lows);
        highs = vf32_max(v, highs);
        largest = larger_magnitude(largest, v);
    }
    *low = vf32_reduce_min(lows);
    return vmask_any(vf32_is_nan(largest)) ? NAN : vf32_reduce_max(highs) - *low;
}

VEC_INLINE void add_block(size_t bits, batch *b, const float *x, size_t numbers) {
    const size_t i = b->count++;
    b->x[i] = x;
    b->numbers[i] = numbers;
    b->spreads[i] = bits == 8 ? range_of(x, numbers, &b->lows[i]) : sum_of_squares(x, numbers);
}

VEC_INLINE void store_integers(size_t bits, char *integers, size_t first, vf32 v, size_t lanes) {
    if (bits == 8)
        vi32_store_int8(integers + first, vf32_bits(v), lanes);
    else
        vi32_store_int16(integers + first * sizeof(int16_t), vf32_bits(v), lanes);
}

/* Writes x * factor + zero_point, and zero points after it up to `length`. */
VEC_INLINE void write_integers(size_t bits, const float *x, size_t numbers, size_t length, float factor,
                               float zero_point, char *integers) {
    const vf32 factors = vf32_splat(factor), offsets = vf32_splat(zero_point + rounder);
    size_t i = 0;
    VEC_NO_UNROLL
    for (; i + VF32_LANES <= numbers; i += VF32_LANES)
        store_integers(bits, integers, i, vf32_fma(vf32_load(x + i), factors, offsets), VF32_LANES);
    const size_t step = TFC_MIN(VF32_LANES, TFC_BLOCK_MULTIPLE);
    VEC_NO_UNROLL
    for (; i < length; i += step) {
        const vf32 v = i < numbers ? vf32_load_first(x + i, TFC_MIN(numbers - i, step)) : vf32_zero();
        store_integers(bits, integers, i, vf32_fma(v, factors, offsets), step);
    }
}

/* For a block whose spread says nothing, because it is zero, not finite, or too far from 1. */
__attribute__((noinline)) static void round_extreme_block(size_t bits, const float *x, size_t numbers,
                                                          const tfc_blocks *blocks, int32_t *a) {
    vf32 magnitudes = vf32_zero();
    for (size_t i = 0; i < numbers; i += VF32_LANES)
        magnitudes = larger_magnitude(magnitudes, vf32_load_upto(x + i, numbers - i));
    const bool is_finite = vmask_all(vf32_less_equal(magnitudes, vf32_splat(FLT_MAX)));
    float scale = is_finite ? vf32_reduce_max(magnitudes) : NAN;
    if (scale > 0) {
        float normalized[TFC_LONGEST_BLOCK], normalized_scale;
        for (size_t i = 0; i < numbers; i += VF32_LANES)
            vf32_store(normalized + i, vf32_div(vf32_load_upto(x + i, numbers - i), vf32_splat(scale)));
        const tfc_blocks one = {numbers, 1, blocks->length, blocks->words};
        (bits == 8 ? ISA(tfc_round_rows_int8) : ISA(tfc_round_rows_int16))(normalized, 1, 0, &one, a);
        memcpy(&normalized_scale, a + TFC_SCALE_WORD, sizeof normalized_scale);
        scale *= normalized_scale;
    } else {
        memset(a, 0, blocks->words * sizeof *a);
    }
    memcpy(a + TFC_SCALE_WORD, &scale, sizeof scale);
}

VEC_INLINE void round_batch(size_t bits, const batch *b, const tfc_blocks *blocks, int32_t *a) {
    /* One step is left over, because the zero point is rounded up. */
    const float steps = bits == 8 ? DOT8_HIGHEST - DOT8_LOWEST - 1 : INPUT_LENGTH;
    const vf32 spreads = vf32_load(b->spreads), extents = bits == 8 ? spreads : vf32_sqrt(spreads);
    const unsigned ordinary =
        vmask_bits(vmask_and(vf32_greater(spreads, vf32_splat(0x1p-80F)), vf32_less(spreads, vf32_splat(0x1p100F))));
    float factors[VF32_LANES], scales[VF32_LANES], zero_points[VF32_LANES];
    vf32_store(factors, vf32_div(vf32_splat(steps), extents));
    vf32_store(scales, vf32_mul(extents, vf32_splat(1 / steps)));
    vf32_store(zero_points, vf32_ceil(vf32_fnma(vf32_load(b->lows), vf32_load(factors), vf32_splat(DOT8_LOWEST))));
    VEC_NO_UNROLL
    for (size_t i = 0; i < b->count; i++, a += blocks->words) {
        if (!(ordinary >> i & 1)) {
            round_extreme_block(bits, b->x[i], b->numbers[i], blocks, a);
            continue;
        }
        memcpy(a + TFC_SCALE_WORD, scales + i, sizeof *a);
        if (bits == 8)
            a[TFC_ZERO_POINT_WORD] = -(int32_t)zero_points[i];
        write_integers(bits, b->x[i], b->numbers[i], blocks->length, factors[i], bits == 8 ? zero_points[i] : 0,
                       (char *)(a + header_words(bits)));
    }
}

VEC_INLINE void round_rows(size_t bits, const float *x, size_t rows, size_t stride, const tfc_blocks *layout,
                           int32_t *a) {
    const tfc_blocks blocks = *layout;
    batch b;
    vf32_store(b.spreads, vf32_splat(1));
    vf32_store(b.lows, vf32_zero());
    for (size_t row = 0, first = 0; row < rows; a += b.count * blocks.words) {
        for (b.count = 0; b.count < VF32_LANES && row < rows;) {
            add_block(bits, &b, x + row * stride + first, TFC_MIN(blocks.length, blocks.numbers - first));
            first += blocks.length;
            if (first >= blocks.numbers) {
                first = 0;
                row++;
            }
        }
        round_batch(bits, &b, &blocks, a);
    }
}

void ISA(tfc_round_rows_int16)(const float *x, size_t rows, size_t stride, const tfc_blocks *blocks, void *a) {
    round_rows(16, x, rows, stride, blocks, a);
}

void ISA(tfc_round_rows_int8)(const float *x, size_t rows, size_t stride, const tfc_blocks *blocks, void *a) {
    round_rows(8, x, rows, stride, blocks, a);
}

/* ---- B. Each lane is a column. ---- */

/* A row of the strip as shares of each column's largest magnitude, whose own reciprocal may be out of range. */
VEC_INLINE vf32 normalized_row(const float *weights, size_t row, vf32 reciprocal_root, vmask is_ordinary) {
    const vf32 shares = vf32_mul(vf32_mul(vf32_load(weights + row * VF32_LANES), reciprocal_root), reciprocal_root);
    return vf32_select(is_ordinary, shares, vf32_zero());
}

VEC_INLINE void round_strip(size_t bits, const float *weights, size_t length, int32_t *b) {
    vf32 largest = vf32_zero();
    for (size_t i = 0; i < length; i++)
        largest = larger_magnitude(largest, vf32_load(weights + i * VF32_LANES));
    const vmask is_finite = vf32_less_equal(largest, vf32_splat(FLT_MAX));
    const vmask is_ordinary = vmask_and(is_finite, vf32_greater(largest, vf32_zero()));
    const vf32 reciprocal_root = vf32_div(vf32_splat(1), vf32_sqrt(largest));

    vf32 factor = vf32_splat(bits == 8 ? INT8_MAX : INT16_MAX);
    if (bits == 16) {
        vf32 squares = vf32_zero();
        for (size_t i = 0; i < length; i++) {
            const vf32 v = normalized_row(weights, i, reciprocal_root, is_ordinary);
            squares = vf32_fma(v, v, squares);
        }
        factor = vf32_min(factor, vf32_div(vf32_splat(WEIGHT_LENGTH), vf32_sqrt(squares)));
    }
    vi32_store(b + (size_t)TFC_SCALE_WORD * VF32_LANES,
               vf32_bits(vf32_select(is_finite, vf32_div(largest, factor), vf32_splat(NAN))));

    vi32 sum = vi32_splat(0);
    int32_t *words = b + header_words(bits) * VF32_LANES;
    for (size_t i = 0; i < length; words += VF32_LANES) {
        vi32 word = vi32_splat(0);
        VEC_UNROLL
        for (size_t shift = 0; shift < 32; shift += bits, i++) {
            const vf32 rounded =
                vf32_fma(normalized_row(weights, i, reciprocal_root, is_ordinary), factor, vf32_splat(rounder));
            const vi32 integers = vi32_sub(vf32_bits(rounded), vf32_bits(vf32_splat(rounder)));
            sum = vi32_add(sum, integers);
            word = vi32_or(word, vi32_shift_left(vi32_and(integers, vi32_splat((1 << bits) - 1)), (int)shift));
        }
        vi32_store(words, word);
    }
    if (bits == 8)
        vi32_store(b + (size_t)TFC_ZERO_POINT_WORD * VF32_LANES, sum);
}

void ISA(tfc_round_strip_int16)(const float *weights, size_t length, void *b) {
    round_strip(16, weights, length, b);
}

void ISA(tfc_round_strip_int8)(const float *weights, size_t length, void *b) {
    round_strip(8, weights, length, b);
}
