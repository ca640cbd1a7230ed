/* Plain C, which the compiler turns into this instruction set's vectors. */
#include "kernels/types/mixed.h"

#include "kernels/types/types.h"

#ifdef HAS_TYPE_KERNELS
#include "kernels/vec/vec.h"

enum { BLOCK = sizeof(vf32) }; /* Elements, whose bytes fill a vector. */

/* The tail stays scalar, because vectors for it would double the code. */
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and operators
#define DEFINE_LOOP(name, arity, In, Out, expression)                                                                  \
    VEC_INLINE Out name##_of(In a, In b) {                                                                             \
        (void)b;                                                                                                       \
        return (Out)(expression);                                                                                      \
    }                                                                                                                  \
    static __attribute__((noinline)) void name(size_t n, const void *const in[], void *out) {                          \
        const In *x = in[0], *y = in[arity - 1];                                                                       \
        size_t i = 0;                                                                                                  \
        for (; i + BLOCK <= n; i = vec_opaque(i + BLOCK)) {                                                            \
            Out block[BLOCK];                                                                                          \
            VEC_NO_UNROLL                                                                                              \
            for (size_t j = 0; j < BLOCK; j++)                                                                         \
                block[j] = name##_of(x[i + j], y[i + j]);                                                              \
            memcpy((Out *)out + i, block, sizeof block);                                                               \
        }                                                                                                              \
        for (; i < n; i = vec_opaque(i + 1))                                                                           \
            ((Out *)out)[i] = name##_of(x[i], y[i]);                                                                   \
    }

#define DEFINE_SWAPPED(name, other)                                                                                    \
    static void name(size_t n, const void *const in[], void *out) {                                                    \
        other(n, (const void *[]){in[1], in[0]}, out);                                                                 \
    }

#define DEFINE_COMPARISONS(T)                                                                                          \
    DEFINE_LOOP(equal_##T, 2, T, uint8_t, a == b)                                                                      \
    DEFINE_LOOP(unequal_##T, 2, T, uint8_t, a != b)                                                                    \
    DEFINE_LOOP(less_##T, 2, T, uint8_t, a < b)                                                                        \
    DEFINE_LOOP(at_most_##T, 2, T, uint8_t, a <= b)                                                                    \
    DEFINE_SWAPPED(greater_##T, less_##T)                                                                              \
    DEFINE_SWAPPED(at_least_##T, at_most_##T)
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_COMPARISONS(float)
DEFINE_COMPARISONS(double)
DEFINE_COMPARISONS(int32_t)
DEFINE_COMPARISONS(int64_t)

/* It chooses between the bits, because GCC leaves a choice between floats scalar. */
VEC_INLINE int32_t word_of(float x) {
    const int32_t two_to_31 = 0x4f000000;
    int32_t bits;
    memcpy(&bits, &x, sizeof bits);
    const int32_t fits = -((bits & INT32_MAX) < two_to_31);
    bits = (bits & fits) | ((two_to_31 | INT32_MIN) & ~fits);
    memcpy(&x, &bits, sizeof x);
    return (int32_t)x;
}

DEFINE_LOOP(float_to_word, 1, float, int32_t, word_of(a))
DEFINE_LOOP(float_to_byte, 1, float, uint8_t, word_of(a))
DEFINE_LOOP(word_to_byte, 1, int32_t, uint8_t, a)
DEFINE_LOOP(byte_to_float, 1, uint8_t, float, a)
DEFINE_LOOP(float_to_bool, 1, float, uint8_t, a != 0)
DEFINE_LOOP(word_to_bool, 1, int32_t, uint8_t, a != 0)

#define IN_EACH_TYPE(name)                                                                                             \
    { name##_float, name##_double, name##_int32_t, name##_int64_t }
const tfc_mixed_kernels ISA(tfc_mixed) = {
    .comparisons = {[TFC_IS_EQUAL] = IN_EACH_TYPE(equal),
                    [TFC_IS_UNEQUAL] = IN_EACH_TYPE(unequal),
                    [TFC_IS_LESS] = IN_EACH_TYPE(less),
                    [TFC_IS_AT_MOST] = IN_EACH_TYPE(at_most),
                    [TFC_IS_GREATER] = IN_EACH_TYPE(greater),
                    [TFC_IS_AT_LEAST] = IN_EACH_TYPE(at_least)},
    .float_to_word = float_to_word,
    .float_to_byte = float_to_byte,
    .word_to_byte = word_to_byte,
    .byte_to_float = byte_to_float,
    .float_to_bool = float_to_bool,
    .word_to_bool = word_to_bool,
};
#endif
