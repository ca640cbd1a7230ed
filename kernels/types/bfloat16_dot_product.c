/* Products of bfloat16 numbers, two to a lane, on AVX-512's dot product. Each product is exact, and sums are floats.
 * The instruction takes a subnormal number as zero, as TensorFlow's kernels do. */
#include "kernels/types/types.h"

#if defined(HAS_TYPE_KERNELS) && defined(TFC_VEC_AVX512)
#include "kernels/dispatch/cpu.h"
#include "kernels/types/float_sums.h"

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

#include "kernels/types/product.inc"

static size_t compute(slice *s, size_t row, tile sums) {
    return compute_rows(TFC_NUMBER_BRAIN_FLOAT, s, row, sums);
}

static void multiply(const tfc_gemm *g) {
    multiply_with(compute, g);
}

/* Puts the upper halves of each row's floats in pairs, in the first half of its place. */
static void gather_pairs(const tfc_matrix *a, void *dense) {
    const size_t n = a->columns;
    const bool is_strided = a->column_stride != 1;
    if (is_strided)
        ISA(tfc_gemm_gather)(a, dense);
    for (size_t i = 0; i < a->rows; i++) {
        float *pairs = (float *)dense + i * n;
        const float *row = is_strided ? pairs : (const float *)a->data + i * a->row_stride;
        for (size_t j = 0; j < n; j += (size_t)GROUP * LANES) {
            const vf32 first = vf32_load_upto(row + j, n - j);
            const vf32 second = n - j > LANES ? vf32_load_upto(row + j + LANES, n - j - LANES) : vf32_zero();
            const vi32 low = vi32_shift_right_logical(vf32_bits(vf32_evens(first, second)), 16);
            const vi32 high = vi32_and(vf32_bits(vf32_odds(first, second)), vi32_splat(~0xffff));
            vf32_store_upto(pairs + j / GROUP, vf32_from_bits(vi32_or(low, high)), tfc_divide_up(n - j, GROUP));
        }
    }
}

const tfc_gemm_kernels ISA(tfc_gemm_bfloat16_dot) = {
    .a = {TFC_NUMBER_BRAIN_FLOAT, sizeof(float)},
    .b = {TFC_NUMBER_BRAIN_FLOAT, sizeof(weight)},
    .feature = TFC_X86_AVX512_BF16,
    .gather = gather_pairs,
    .always_gathers = true,
    .multiply = multiply,
    PRODUCT_FIELDS,
};
#endif
