/* Vectors of doubles, for the instruction sets that fuse a multiplication with its addition. The rest follows from the
 * compiler's vector operators, whose comparisons give all ones or all zeros in each lane. */
#pragma once

#include "kernels/vec/vec.h"

enum { VF64_LANES = VF32_LANES / 2 };

typedef double vf64 __attribute__((vector_size(sizeof(vf32))));
typedef uint64_t vu64 __attribute__((vector_size(sizeof(vf32))));

VEC_INLINE vf64 vf64_splat(double x) {
    return x - (vf64){0};
}

VEC_INLINE vf64 vf64_load_upto(const double *p, size_t n) {
    return (vf64)vf32_load_upto((const float *)p, 2 * n);
}

VEC_INLINE void vf64_store_upto(double *p, vf64 v, size_t n) {
    vf32_store_upto((float *)p, (vf32)v, 2 * n);
}

/* c + a * b, rounded once. */
VEC_INLINE vf64 vf64_fma(vf64 a, vf64 b, vf64 c) {
#if defined(TFC_VEC_AVX512)
    return _mm512_fmadd_pd(a, b, c);
#elif defined(TFC_VEC_AVX2)
    return _mm256_fmadd_pd(a, b, c);
#else
    return vfmaq_f64(c, a, b);
#endif
}

/* As vf32_accumulate. */
VEC_INLINE vf64 vf64_accumulate(vf64 sum, vf64 a, vf64 b) {
#if defined(TFC_VEC_AVX2) || defined(TFC_VEC_AVX512)
    __asm__ volatile("vfmadd231pd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
#else
    return vf64_fma(a, b, sum);
#endif
}

/* a < b ? yes : no, so `no` if either is NaN. */
VEC_INLINE vf64 vf64_if_less(vf64 a, vf64 b, vf64 yes, vf64 no) {
#if defined(TFC_VEC_AVX512)
    return _mm512_mask_blend_pd(_mm512_cmp_pd_mask(a, b, _CMP_LT_OQ), no, yes);
#else
    return (vf64)vf32_select((vmask)(a < b), (vf32)yes, (vf32)no);
#endif
}

/* Like vf32_max and vf32_min, these two give b if either is NaN. */
VEC_INLINE vf64 vf64_max(vf64 a, vf64 b) {
#if defined(TFC_VEC_AVX512)
    return _mm512_max_pd(a, b);
#elif defined(TFC_VEC_AVX2)
    return _mm256_max_pd(a, b);
#else
    return vf64_if_less(b, a, a, b);
#endif
}

VEC_INLINE vf64 vf64_min(vf64 a, vf64 b) {
#if defined(TFC_VEC_AVX512)
    return _mm512_min_pd(a, b);
#elif defined(TFC_VEC_AVX2)
    return _mm256_min_pd(a, b);
#else
    return vf64_if_less(a, b, a, b);
#endif
}

/* A NaN in v passes through. */
VEC_INLINE vf64 vf64_clamp(vf64 v, vf64 low, vf64 high) {
    return vf64_min(high, vf64_max(low, v));
}

/* Whether a < b in any lane. */
VEC_INLINE bool vf64_any_less(vf64 a, vf64 b) {
    return vmask_any(vi32_equal((vi32)(a < b), vi32_splat(-1)));
}

VEC_INLINE vf64 vf64_abs(vf64 v) {
    return (vf64)((vu64)v & ~(UINT64_C(1) << 63));
}

VEC_INLINE vf64 vf64_copysign(vf64 magnitude, vf64 sign) {
    return (vf64)((vu64)vf64_abs(magnitude) | ((vu64)sign & UINT64_C(1) << 63));
}

#ifdef VEC_HAS_SCALE
enum { VF64_TABLE_LENGTH = 16 };

/* The entry that the last four bits of each lane name. */
VEC_INLINE vf64 vf64_look_up(const double table[VF64_TABLE_LENGTH], vf64 index) {
    return _mm512_permutex2var_pd(_mm512_loadu_pd(table), (__m512i)index, _mm512_loadu_pd(table + VF64_LANES));
}

/* v * 2^floor(exponent) */
VEC_INLINE vf64 vf64_scale(vf64 v, vf64 exponent) {
    return _mm512_scalef_pd(v, exponent);
}
#endif
