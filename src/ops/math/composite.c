/* Each works a block at a time, and writes a block's output only after it has read its input, which may be the same. */
#include "ops/math/composite.h"

#include <math.h>

#include "compute/elementwise.h"

enum { BLOCK = 256 };

static void apply(const void *parameter, tfc_float_op op, size_t n, const float *x, const float *y, float *out) {
    tfc_combine((*(const tfc_elementwise_kernels *const *)parameter)->loops[op], n, x, y, out);
}

/* The angle of a right triangle whose hypotenuse is 1, and in which x is the opposite side or else the adjacent one. */
static void angle_of_side(size_t count, const void *const in[], float *out, bool is_opposite) {
    for (size_t first = 0; first < count; first += BLOCK) {
        const size_t n = TFC_MIN(count - first, BLOCK);
        const float *x = (const float *)in[0] + first;
        float other[BLOCK];
        for (size_t i = 0; i < n; i++)
            other[i] = (1 - x[i]) * (1 + x[i]); /* Unlike 1 - x * x, this is accurate near 1. */
        apply(in[1], TFC_F32_SQRT, n, other, NULL, other);
        apply(in[1], TFC_F32_ATAN2, n, is_opposite ? x : other, is_opposite ? other : x, out + first);
    }
}

void tfc_asin_loop(size_t n, const void *const in[], void *out) {
    angle_of_side(n, in, out, true);
}

void tfc_acos_loop(size_t n, const void *const in[], void *out) {
    angle_of_side(n, in, out, false);
}

void tfc_atanh_loop(size_t n, const void *const in[], void *out) {
    for (size_t first = 0; first < n; first += BLOCK) {
        const size_t count = TFC_MIN(n - first, BLOCK);
        const float *x = (const float *)in[0] + first;
        float twice[BLOCK];
        for (size_t i = 0; i < count; i++)
            twice[i] = 2 * fabsf(x[i]) / (1 - fabsf(x[i]));
        apply(in[1], TFC_F32_LOG1P, count, twice, NULL, twice);
        TFC_EACH (i, count)
            ((float *)out)[first + i] = copysignf(twice[i] / 2, x[i]);
    }
}

static void weigh_logarithms(size_t count, const void *const in[], float *out, tfc_float_op logarithm) {
    for (size_t first = 0; first < count; first += BLOCK) {
        const size_t n = TFC_MIN(count - first, BLOCK);
        const float *x = (const float *)in[0] + first;
        float logs[BLOCK];
        apply(in[2], logarithm, n, (const float *)in[1] + first, NULL, logs);
        TFC_EACH (i, n) {
            const float weight = x[i], value = logs[i];
            out[first + i] = weight == 0 ? 0 : weight * value;
        }
    }
}

void tfc_xlogy_loop(size_t n, const void *const in[], void *out) {
    weigh_logarithms(n, in, out, TFC_F32_LOG);
}

void tfc_xlog1py_loop(size_t n, const void *const in[], void *out) {
    weigh_logarithms(n, in, out, TFC_F32_LOG1P);
}

static void split_parts(size_t n, const float *z, float *restrict reals, float *restrict imaginaries) {
    for (size_t i = 0; i < n; i++) {
        reals[i] = z[2 * i];
        imaginaries[i] = z[2 * i + 1];
    }
}

void tfc_angle_loop(size_t n, const void *const in[], void *out) {
    for (size_t first = 0; first < n; first += BLOCK) {
        const size_t count = TFC_MIN(n - first, BLOCK);
        float reals[BLOCK], imaginaries[BLOCK];
        split_parts(count, (const float *)in[0] + 2 * first, reals, imaginaries);
        apply(in[1], TFC_F32_ATAN2, count, imaginaries, reals, (float *)out + first);
    }
}

/* Elsewhere a part may be finite though the modulus is not, and infinities follow rules of their own. */
static bool has_plain_exponential(float real, float imaginary) {
    return (fabsf(real) < 80) & (fabsf(imaginary) < INFINITY);
}

void tfc_complex_exp_loop(size_t n, const void *const in[], void *out) {
    for (size_t first = 0; first < n; first += BLOCK) {
        const size_t count = TFC_MIN(n - first, BLOCK);
        float reals[BLOCK], angles[BLOCK], moduli[BLOCK], cosines[BLOCK], sines[BLOCK];
        split_parts(count, (const float *)in[0] + 2 * first, reals, angles);
        apply(in[1], TFC_F32_EXP, count, reals, NULL, moduli);
        apply(in[1], TFC_F32_COS, count, angles, NULL, cosines);
        apply(in[1], TFC_F32_SIN, count, angles, NULL, sines);
        float *parts = (float *)out + 2 * first;
        unsigned are_plain = 1;
        for (size_t i = 0; i < count; i++) {
            parts[2 * i] = moduli[i] * cosines[i];
            parts[2 * i + 1] = moduli[i] * sines[i];
            are_plain &= has_plain_exponential(reals[i], angles[i]);
        }
        for (size_t i = 0; !are_plain && i < count; i++)
            if (!has_plain_exponential(reals[i], angles[i]))
                ((float complex *)parts)[i] = (float complex)cexp(__builtin_complex(reals[i], angles[i]));
    }
}
