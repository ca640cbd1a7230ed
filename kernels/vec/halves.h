/* Rounds floats to the nearest values of a 16-bit type, with ties to even. They stay floats. */
#pragma once

#include <math.h>

#include "kernels/vec/vec.h"

VEC_INLINE vf32 vf32_round_to_half(vf32 x) {
#if defined(TFC_VEC_AVX512)
    return _mm512_cvtph_ps(_mm512_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
#elif defined(TFC_VEC_AVX2)
    return _mm256_cvtph_ps(_mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
#elif defined(TFC_VEC_NEON)
    return vcvt_f32_f16(vcvt_f16_f32(x));
#else
    /* Adding 2^13 times a number's leading bit pushes out the bits that a half lacks. */
    const vf32 leading = vf32_from_bits(vi32_and(vf32_bits(x), vf32_bits(vf32_splat(INFINITY))));
    const vf32 rounder = vf32_clamp(leading, vf32_splat(0x1p-14F), vf32_splat(0x1p15F)) * 0x1p13F;
    const vf32 rounded = vf32_abs(x) + rounder - rounder;
    return vf32_copysign(vf32_select(vf32_greater(rounded, vf32_splat(65504)), vf32_splat(INFINITY), rounded), x);
#endif
}

VEC_INLINE vf32 vf32_round_to_bfloat16(vf32 x) {
#if defined(TFC_VEC_AVX512)
    /* Ties go up. They leave a lower half of zeros, which alone does not saturate, and then lose their last bit. */
    const __m512i raised = _mm512_add_epi32((__m512i)x, _mm512_set1_epi32(0x8000));
    const __m512i kept = _mm512_slli_epi32(_mm512_adds_epu16(raised, _mm512_set1_epi32(0xfffe)), 16);
    return (vf32)_mm512_mask_and_epi32((__m512i)vf32_splat(NAN), vf32_equal(x, x), raised, kept);
#else
    const vu32 bits = (vu32)x, rounded = (bits + 0x7fff + (bits >> 16 & 1)) & 0xffff0000;
    return vf32_select(vf32_equal(x, x), (vf32)rounded, vf32_splat(NAN));
#endif
}

#ifdef TFC_VEC_AVX512
/* Rounds the lanes of a and then of b to bfloat16 numbers, two to a lane. It needs TFC_X86_AVX512_BF16, and takes a
 * subnormal number as zero. */
VEC_INLINE vf32 vf32_pair_bfloats(vf32 a, vf32 b) {
    vf32 pairs;
    __asm__("vcvtne2ps2bf16 %1, %2, %0" : "=v"(pairs) : "vm"(a), "v"(b));
    return pairs;
}

/* The first or the second half of those numbers, as floats again. */
VEC_INLINE vf32 vf32_unpair_bfloats(vf32 pairs, int half) {
    const vi32 sources = (vi32_iota() + half * VF32_LANES) << 16;
    return (vf32)_mm512_maskz_permutexvar_epi16(0xaaaaaaaa, (__m512i)sources, (__m512i)pairs);
}
#endif
