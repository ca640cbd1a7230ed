/* Products with float16 or bfloat16 weights, which widen in registers. */
#include "kernels/types/types.h"

#ifdef HAS_TYPE_KERNELS
#include "kernels/types/float_sums.h"

enum { GROUP = 1 };

VEC_INLINE vf32 load_weights(tfc_number_kind kind, const weight *p) {
    return kind == TFC_NUMBER_BRAIN_FLOAT ? vf32_load_bfloats(p) : vf32_load_halves(p);
}

VEC_INLINE vf32 add_product(vf32 sum, const float *a, vf32 b) {
    return vf32_fma(vf32_splat(*a), b, sum);
}

#include "kernels/types/product.inc"

static size_t half_rows(slice *s, size_t row, tile sums) {
    return compute_rows(TFC_NUMBER_FLOAT, s, row, sums);
}

static size_t bfloat16_rows(slice *s, size_t row, tile sums) {
    return compute_rows(TFC_NUMBER_BRAIN_FLOAT, s, row, sums);
}

static void multiply_halves(const tfc_gemm *g) {
    multiply_with(half_rows, g);
}

static void multiply_bfloats(const tfc_gemm *g) {
    multiply_with(bfloat16_rows, g);
}

const tfc_gemm_kernels ISA(tfc_gemm_half) = {
    .a = {TFC_NUMBER_FLOAT, sizeof(float)},
    .b = {TFC_NUMBER_FLOAT, sizeof(weight)},
    .gather = ISA(tfc_gemm_gather),
    .multiply = multiply_halves,
    PRODUCT_FIELDS,
};

const tfc_gemm_kernels ISA(tfc_gemm_bfloat16) = {
    .a = {TFC_NUMBER_FLOAT, sizeof(float)},
    .b = {TFC_NUMBER_BRAIN_FLOAT, sizeof(weight)},
    .gather = ISA(tfc_gemm_gather),
    .multiply = multiply_bfloats,
    PRODUCT_FIELDS,
};
#endif
