/* Products with float16 or bfloat16 weights, which widen in registers. */
#include "kernels/types/types.h"

#ifdef HAS_TYPE_KERNELS
#include "kernels/types/float_sums.h"
#include "kernels/vec/halves.h"

enum { GROUP = 1 };

VEC_INLINE vf32 load_weights(tfc_number_kind kind, const weight *p) {
    return kind == TFC_NUMBER_BRAIN_FLOAT ? vf32_load_bfloats(p) : vf32_load_halves(p);
}

VEC_INLINE vf32 add_product(vf32 sum, const float *a, vf32 b) {
    return vf32_accumulate(sum, vf32_splat(*a), b);
}

VEC_INLINE void round_both(tfc_number_kind kind, vf32 *first, vf32 *second) {
    const vf32 x = *first, y = *second;
    *first = kind == TFC_NUMBER_BRAIN_FLOAT ? vf32_round_to_bfloat16(x) : vf32_round_to_half(x);
    *second = kind == TFC_NUMBER_BRAIN_FLOAT ? vf32_round_to_bfloat16(y) : vf32_round_to_half(y);
}

#include "kernels/types/product.inc"

static void compute_halves(slice *s) {
    compute_slice(TFC_NUMBER_FLOAT, s);
}

static void compute_bfloats(slice *s) {
    compute_slice(TFC_NUMBER_BRAIN_FLOAT, s);
}

static void multiply_halves(const tfc_gemm *g) {
    multiply_with(compute_halves, g);
}

static void multiply_bfloats(const tfc_gemm *g) {
    multiply_with(compute_bfloats, g);
}

const tfc_gemm_kernels ISA(tfc_gemm_half) = {
    .a = {TFC_NUMBER_FLOAT, sizeof(float)},
    .b = {TFC_NUMBER_FLOAT, sizeof(weight)},
    .rounding = TFC_F32_ROUND_TO_HALF,
    .gather = ISA(tfc_gemm_gather),
    .multiply = multiply_halves,
    PRODUCT_FIELDS,
};

const tfc_gemm_kernels ISA(tfc_gemm_bfloat16) = {
    .a = {TFC_NUMBER_FLOAT, sizeof(float)},
    .b = {TFC_NUMBER_BRAIN_FLOAT, sizeof(weight)},
    .rounding = TFC_F32_ROUND_TO_BFLOAT16,
    .gather = ISA(tfc_gemm_gather),
    .multiply = multiply_bfloats,
    PRODUCT_FIELDS,
};
#endif
