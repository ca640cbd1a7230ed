/* Dot products of the narrow integers in each 32-bit lane. TFC_VEC_DOT says that the CPU has an instruction for them.
 *
 *   vi32_dot16(sum, a, b)              sum + the products of two signed 16-bit integers; it wraps
 *   vi32_dot8(sum, a, b)               likewise for four bytes: signed in b, and from DOT8_LOWEST to DOT8_HIGHEST in a
 *   vi32_store_int16(p, v, n)          the low 16 bits of each of the first n lanes, where n is 8 or all of them
 *   vi32_store_int8(p, v, n)           likewise the low 8 bits
 *
 * DOT16_RATE and DOT8_RATE say roughly how many multiply-adds these do while ten are done in floats.
 * DOT_IS_EMULATED says that they are made of plain arithmetic.
 *
 * On x86 the sums are written in assembly, for the reason that vf32_accumulate gives. */
#pragma once

#include "kernels/vec/vec.h"

#if (defined(TFC_VEC_AVX512) || defined(TFC_VEC_AVX2)) && defined(TFC_VEC_DOT)

enum { DOT8_LOWEST = 0, DOT8_HIGHEST = 255, DOT16_RATE = 20, DOT8_RATE = 40 };

#ifdef TFC_VEC_AVX2
#define DOT_ENCODING "%{vex%} " /* Without it, the assembler picks the form that needs AVX-512. */
#else
#define DOT_ENCODING ""
#endif

VEC_INLINE vi32 vi32_dot16(vi32 sum, vi32 a, vi32 b) {
    __asm__ volatile(DOT_ENCODING "vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}

VEC_INLINE vi32 vi32_dot8(vi32 sum, vi32 a, vi32 b) {
    __asm__ volatile(DOT_ENCODING "vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}

#elif defined(TFC_VEC_AVX512) || defined(TFC_VEC_AVX2)

/* vpmaddubsw saturates the sum of two products at 16 bits, which 7-bit inputs cannot reach. */
enum { DOT8_LOWEST = 0, DOT8_HIGHEST = 127, DOT16_RATE = 15, DOT8_RATE = 20 };

VEC_INLINE vi32 vi32_dot16(vi32 sum, vi32 a, vi32 b) {
    vi32 products;
    __asm__ volatile("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0" : "+v"(sum), "=&v"(products) : "v"(a), "v"(b));
    return sum;
}

VEC_INLINE vi32 vi32_dot8(vi32 sum, vi32 a, vi32 b) {
    static const union {
        int16_t halves[32];
        vi32 vector;
    } ones = {{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1}};
    vi32 products;
    __asm__ volatile("vpmaddubsw %3, %2, %1\n\tvpmaddwd %4, %1, %1\n\tvpaddd %1, %0, %0"
                     : "+v"(sum), "=&v"(products)
                     : "v"(a), "v"(b), "vm"(ones.vector));
    return sum;
}

#elif defined(TFC_VEC_NEON)

enum { DOT8_LOWEST = -128, DOT8_HIGHEST = 127, DOT16_RATE = 10 };
#ifdef TFC_VEC_DOT
enum { DOT8_RATE = 40 };
#else
enum { DOT8_RATE = 10 };
#endif

VEC_INLINE vi32 vi32_dot16(vi32 sum, vi32 a, vi32 b) {
    return vmlal_s16(vmlal_s16(sum, vmovn_s32(a), vmovn_s32(b)), vshrn_n_s32(a, 16), vshrn_n_s32(b, 16));
}

VEC_INLINE vi32 vi32_dot8(vi32 sum, vi32 a, vi32 b) {
    const int8x16_t x = vreinterpretq_s8_s32(a), y = vreinterpretq_s8_s32(b);
#ifdef TFC_VEC_DOT
    return vdotq_s32(sum, x, y);
#else
    /* Two products fit 16 bits unless all four factors are -128, which b never holds. */
    return vpadalq_s16(sum, vpaddq_s16(vmull_s8(vget_low_s8(x), vget_low_s8(y)), vmull_high_s8(x, y)));
#endif
}

#else

enum { DOT8_LOWEST = -128, DOT8_HIGHEST = 127, DOT16_RATE = 3, DOT8_RATE = 3 };
#define DOT_IS_EMULATED

VEC_INLINE vi32 dot_of_fields(int bits, vi32 sum, vi32 a, vi32 b) {
    VEC_UNROLL
    for (int above = 0; above < 32; above += bits)
        sum = vi32_add(sum, vi32_mul(vi32_shift_right(vi32_shift_left(a, above), 32 - bits),
                                     vi32_shift_right(vi32_shift_left(b, above), 32 - bits)));
    return sum;
}

VEC_INLINE vi32 vi32_dot16(vi32 sum, vi32 a, vi32 b) {
    return dot_of_fields(16, sum, a, b);
}

VEC_INLINE vi32 vi32_dot8(vi32 sum, vi32 a, vi32 b) {
    return dot_of_fields(8, sum, a, b);
}

#endif

/* Adds the 16-bit halves of each lane apart. */
VEC_INLINE vi32 vi32_add16(vi32 a, vi32 b) {
    typedef uint16_t halves __attribute__((vector_size(sizeof(vi32))));
    return (vi32)((halves)a + (halves)b);
}

/* Of each four lanes, the first two get the low halves of the last two. All else is zero. */
VEC_INLINE vi32 vi32_partners(vi32 v) {
#ifdef TFC_VEC_AVX512
    return (vi32)_mm512_shuffle_epi8((__m512i)v, _mm512_set4_epi32(-1, -1, (int)0xffff0d0c, (int)0xffff0908));
#else
    vi32 partners = vi32_splat(0);
    for (int i = 0; i < VF32_LANES; i++)
        partners[i] = i % 4 < 2 ? v[i + 2] & UINT16_MAX : 0;
    return partners;
#endif
}

/* True in those lanes of the mask in which v has any of the bits. */
VEC_INLINE vmask vi32_has_any(vmask mask, vi32 v, vi32 bits) {
#ifdef TFC_VEC_AVX512
    return _mm512_mask_test_epi32_mask(mask, (__m512i)v, (__m512i)bits);
#else
    return vmask_and(mask, vmask_not(vi32_equal(vi32_and(v, bits), vi32_splat(0))));
#endif
}

VEC_INLINE vi32 vi32_max_unsigned(vi32 a, vi32 b) {
#if defined(TFC_VEC_AVX512)
    return (vi32)_mm512_max_epu32((__m512i)a, (__m512i)b);
#elif defined(TFC_VEC_AVX2)
    return (vi32)_mm256_max_epu32((__m256i)a, (__m256i)b);
#else
    const vi32 top = vi32_splat(INT32_MIN);
    return vi32_select(vi32_greater(vi32_xor(a, top), vi32_xor(b, top)), a, b);
#endif
}

#ifdef TFC_VEC_AVX512

VEC_INLINE void vi32_store_int16(void *p, vi32 v, size_t n) {
    const __m256i narrow = _mm512_cvtepi32_epi16((__m512i)v);
    memcpy(p, &narrow, n * sizeof(int16_t));
}

VEC_INLINE void vi32_store_int8(void *p, vi32 v, size_t n) {
    const __m128i narrow = _mm512_cvtepi32_epi8((__m512i)v);
    memcpy(p, &narrow, n);
}

#elif defined(TFC_VEC_AVX2)

/* Gathers bytes within each half of the vector, and then words from both. */
VEC_INLINE void store_gathered(void *p, vi32 v, int64_t bytes, __m256i words, size_t size) {
    const __m256i narrow =
        _mm256_permutevar8x32_epi32(_mm256_shuffle_epi8((__m256i)v, _mm256_set1_epi64x(bytes)), words);
    const __m128i low = _mm256_castsi256_si128(narrow);
    memcpy(p, &low, size);
}

VEC_INLINE void vi32_store_int16(void *p, vi32 v, size_t n) {
    store_gathered(p, v, 0x0d0c090805040100, _mm256_setr_epi32(0, 1, 4, 5, 0, 0, 0, 0), n * sizeof(int16_t));
}

VEC_INLINE void vi32_store_int8(void *p, vi32 v, size_t n) {
    store_gathered(p, v, 0x0c080400, _mm256_setr_epi32(0, 4, 0, 0, 0, 0, 0, 0), n);
}

#else

typedef uint16_t vu16_half __attribute__((vector_size(2 * VF32_LANES)));
typedef uint8_t vu8_quarter __attribute__((vector_size(VF32_LANES)));

VEC_INLINE void vi32_store_int16(void *p, vi32 v, size_t n) {
    const vu16_half narrow = __builtin_convertvector((vu32)v, vu16_half);
    memcpy(p, &narrow, n * sizeof(int16_t));
}

/* In two steps, because GCC would take a single one lane by lane. */
VEC_INLINE void vi32_store_int8(void *p, vi32 v, size_t n) {
    const vu8_quarter narrow = __builtin_convertvector(__builtin_convertvector((vu32)v, vu16_half), vu8_quarter);
    memcpy(p, &narrow, n);
}

#endif
