/* Products of bfloat16 numbers, two to a lane, on AVX-512's dot product. Each product is exact, and sums are floats.
 * The instructions take a subnormal number as zero, as TensorFlow's kernels do. */
#include "kernels/types/types.h"

#if defined(HAS_TYPE_KERNELS) && defined(TFC_VEC_AVX512)
#include "kernels/dispatch/cpu.h"
#include "kernels/types/float_sums.h"
#include "kernels/vec/halves.h"

enum { GROUP = 2 };

VEC_INLINE vf32 load_weights(tfc_number_kind kind, const weight *p) {
    (void)kind;
    return vf32_load((const float *)p);
}

VEC_INLINE vf32 add_product(vf32 sum, const float *a, vf32 b) {
    int32_t pair;
    memcpy(&pair, a, sizeof pair);
    return vf32_dot_bfloats(sum, vf32_from_bits(vi32_splat(pair)), b);
}

VEC_INLINE void round_both(tfc_number_kind kind, vf32 *first, vf32 *second) {
    (void)kind;
    const vf32 pairs = vf32_pair_bfloats(*first, *second);
    *second = vf32_unpair_bfloats(pairs, 1);
    *first = vf32_unpair_bfloats(pairs, 0);
}

#include "kernels/types/product.inc"

static void compute(slice *s) {
    compute_slice(TFC_NUMBER_BRAIN_FLOAT, s);
}

static void multiply(const tfc_gemm *g) {
    multiply_with(compute, g);
}

/* Rounds each row's floats, and puts them in pairs in the first half of its place. */
static void gather_pairs(const tfc_matrix *a, void *dense) {
    const size_t n = a->columns, step = (size_t)GROUP * LANES, whole = n - n % step, rest = n - whole;
    const bool is_strided = a->column_stride != 1;
    if (is_strided)
        ISA(tfc_gemm_gather)(a, dense);
    for (size_t i = 0; i < a->rows; i++) {
        float *pairs = (float *)dense + i * n;
        const float *row = is_strided ? pairs : (const float *)a->data + i * a->row_stride;
        for (size_t j = 0; j < whole; j += step)
            vf32_store(pairs + j / GROUP, vf32_pair_bfloats(vf32_load(row + j), vf32_load(row + j + LANES)));
        if (rest > 0) {
            const vf32 second = rest > LANES ? vf32_load_first(row + whole + LANES, rest - LANES) : vf32_zero();
            vf32_store_first(pairs + whole / GROUP, vf32_pair_bfloats(vf32_load_upto(row + whole, rest), second),
                             tfc_divide_up(rest, GROUP));
        }
    }
}

/* The panels of floats are as wide as these, so that only their rows need to be paired. */
static void repack_floats(void *packed, size_t rows, size_t columns) {
    const float *from = packed;
    float *to = packed;
    for (size_t column = 0; column < columns; column += PANEL_COLUMNS) {
        const size_t width = width_of_panel(columns - column);
        for (size_t row = 0; row < rows; row += GROUP, to += width) {
            for (size_t j = 0; j < width; j += LANES) {
                const float *at = from + row * width + j;
                const vi32 low = vi32_shift_right_logical(vf32_bits(vf32_load(at)), 16);
                const vf32 high = row + 1 < rows ? vf32_load(at + width) : vf32_zero();
                vf32_store(to + j, vf32_from_bits(vi32_or(low, vi32_and(vf32_bits(high), vi32_splat(~0xffff)))));
            }
        }
        from += rows * width;
    }
}

const tfc_gemm_kernels ISA(tfc_gemm_bfloat16_dot) = {
    .a = {TFC_NUMBER_BRAIN_FLOAT, sizeof(float)},
    .b = {TFC_NUMBER_BRAIN_FLOAT, sizeof(weight)},
    .feature = TFC_X86_AVX512_BF16,
    .rounding = TFC_F32_ROUND_TO_BFLOAT16,
    .repack_floats = repack_floats,
    .gather = gather_pairs,
    .always_gathers = true,
    .multiply = multiply,
    PRODUCT_FIELDS,
};
#endif
