/* Elementary functions of vectors of doubles, good to a few units in the last place. NaN passes through all of them.
 * A polynomial that is spelt out here is a Taylor series, cut where its next term is lost in the rounding. */
#pragma once

#include <float.h>
#include <math.h>

#include "kernels/vec/double.h"
#include "kernels/vec/fits.h"

/* Highest power first. There are at least three. */
#define VF64_POLYNOMIAL(x, coefficients) vf64_horner(x, coefficients, sizeof(coefficients) / sizeof(double))

/* The even and the odd powers make two chains, which halves the wait for each multiply-add. */
VEC_INLINE vf64 vf64_horner(vf64 x, const double *coefficients, size_t count) {
    vf64 sums[] = {vf64_splat(coefficients[0]), vf64_splat(coefficients[1])};
    VEC_UNROLL
    for (size_t i = 2; i < count - 1; i++)
        sums[i % 2] = vf64_fma(sums[i % 2], x * x, vf64_splat(coefficients[i]));
    const vf64 higher = vf64_fma(sums[(count - 1) % 2], x, sums[count % 2]);
    return vf64_fma(higher, x, vf64_splat(coefficients[count - 1]));
}

/* Adding this to a small number rounds it to an integer, which the sum holds in its last bits. */
#define VF64_ROUNDER 0x1.8p52

/* ln 2 is the sum of these. */
#define VF64_LN2_HIGH 0x1.62e42fefa39efp-1
#define VF64_LN2_LOW 0x1.abc9e3b39803fp-56

enum { VF64_EXPONENT_BIAS = DBL_MAX_EXP - 1, VF64_FRACTION_BITS = DBL_MANT_DIG - 1 };

/* ---- Exponentials ---- */

/* Beyond these bounds, e^x is zero or infinite. vf64_exp_split_bounded takes no x that is. */
enum { VF64_LEAST_EXPONENT = -746, VF64_GREATEST_EXPONENT = 710 };

#ifdef VEC_HAS_SCALE

/* e^x = e^rest * 2^n, where n is in sixteenths. `root` is 2^(n - floor n), and `excess` is e^rest - 1. */
typedef struct vf64_exp_parts {
    vf64 rest, excess, root, n;
} vf64_exp_parts;

VEC_INLINE vf64_exp_parts vf64_exp_split_bounded(vf64 x) {
    static const double series[] = {1.0 / 5040, 1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 1.0 / 2};
    /* 2^(i / 16), and the share of it that its rounding has lost. */
    static const double roots[] = {1,
                                   0x1.0b5586cf9890fp0,
                                   0x1.172b83c7d517bp0,
                                   0x1.2387a6e756238p0,
                                   0x1.306fe0a31b715p0,
                                   0x1.3dea64c123422p0,
                                   0x1.4bfdad5362a27p0,
                                   0x1.5ab07dd485429p0,
                                   0x1.6a09e667f3bcdp0,
                                   0x1.7a11473eb0187p0,
                                   0x1.8ace5422aa0dbp0,
                                   0x1.9c49182a3f090p0,
                                   0x1.ae89f995ad3adp0,
                                   0x1.c199bdd85529cp0,
                                   0x1.d5818dcfba487p0,
                                   0x1.ea4afa2a490dap0};
    static const double losses[] = {0,         8.189e-17, -2.794e-17, 7.827e-17,  3.348e-17, 3.751e-17,
                                    1.957e-17, 5.686e-17, -6.836e-17, -2.359e-17, 5.155e-17, 1.534e-17,
                                    4.875e-17, 1.685e-17, 1.790e-17,  -5.545e-17};
    const vf64 rounder = vf64_splat(VF64_ROUNDER / VF64_TABLE_LENGTH);
    const vf64 rounded = vf64_fma(x, vf64_splat(M_LOG2E), rounder), n = rounded - rounder;
    const vf64 rest = vf64_fma(n, vf64_splat(-VF64_LN2_HIGH), x) +
                      vf64_fma(n, vf64_splat(-VF64_LN2_LOW), vf64_look_up(losses, rounded));
    return (vf64_exp_parts){rest, vf64_fma(rest * rest, VF64_POLYNOMIAL(rest, series), rest),
                            vf64_look_up(roots, rounded), n};
}

VEC_INLINE vf64 vf64_exp_of(vf64_exp_parts parts) {
    return vf64_scale(vf64_fma(parts.excess, parts.root, parts.root), parts.n);
}

/* e^x / (1 + excess) */
VEC_INLINE vf64 vf64_power_of(vf64_exp_parts parts) {
    return vf64_scale(parts.root, parts.n);
}

#else

/* e^x = (1 + excess) * scale * rescale. There are two powers of two, because their product may be out of range when the
 * result is not. */
typedef struct vf64_exp_parts {
    vf64 excess, scale, rescale;
} vf64_exp_parts;

VEC_INLINE vf64_exp_parts vf64_exp_split_bounded(vf64 x) {
    static const double series[] = {1.0 / 6227020800, 1.0 / 479001600, 1.0 / 39916800, 1.0 / 3628800,
                                    1.0 / 362880,     1.0 / 40320,     1.0 / 5040,     1.0 / 720,
                                    1.0 / 120,        1.0 / 24,        1.0 / 6,        1.0 / 2};
    const vf64 rounder = vf64_splat(VF64_ROUNDER + 2 * VF64_EXPONENT_BIAS);
    const vf64 rounded = vf64_fma(x, vf64_splat(M_LOG2E), rounder), n = rounded - rounder;
    const vf64 rest = vf64_fma(n, vf64_splat(-VF64_LN2_LOW), vf64_fma(n, vf64_splat(-VF64_LN2_HIGH), x));
    const vu64 both = (vu64)rounded, first = both >> 1;
    return (vf64_exp_parts){
        .excess = vf64_fma(rest * rest, VF64_POLYNOMIAL(rest, series), rest),
        .scale = (vf64)(first << VF64_FRACTION_BITS),
        .rescale = (vf64)((both - first) << VF64_FRACTION_BITS),
    };
}

VEC_INLINE vf64 vf64_exp_of(vf64_exp_parts parts) {
    return vf64_fma(parts.excess, parts.scale, parts.scale) * parts.rescale;
}

VEC_INLINE vf64 vf64_power_of(vf64_exp_parts parts) {
    return parts.scale * parts.rescale;
}

#endif

VEC_INLINE vf64_exp_parts vf64_exp_split(vf64 x) {
    return vf64_exp_split_bounded(vf64_clamp(x, vf64_splat(VF64_LEAST_EXPONENT), vf64_splat(VF64_GREATEST_EXPONENT)));
}

/* The parts of e^-|x|. */
VEC_INLINE vf64_exp_parts vf64_decay_split(vf64 x) {
    return vf64_exp_split_bounded(vf64_max(vf64_splat(VF64_LEAST_EXPONENT), (vf64)((vu64)x | (vu64)vf64_splat(-0.0))));
}

VEC_INLINE vf64 vf64_exp(vf64 x) {
    return vf64_exp_of(vf64_exp_split(x));
}

/* For x < 709. */
VEC_INLINE vf64 vf64_expm1_of(vf64_exp_parts parts) {
    const vf64 scale = vf64_power_of(parts);
    return vf64_fma(parts.excess, scale, scale - 1);
}

VEC_INLINE vf64 vf64_expm1(vf64 x) {
    const vf64_exp_parts parts = vf64_exp_split(x);
    return vf64_if_less(vf64_splat(40), x, vf64_exp_of(parts), vf64_copysign(vf64_expm1_of(parts), x));
}

VEC_INLINE vf64 vf64_sigmoid(vf64 x) {
#ifdef VEC_HAS_SCALE
    /* Pade's approximant (even + odd) / (even - odd) is shorter than the series, and shares the division. */
    const vf64_exp_parts parts = vf64_exp_split(-x);
    const vf64 square = parts.rest * parts.rest, even = vf64_fma(square, vf64_splat(1.0 / 10), vf64_splat(1));
    const vf64 odd = parts.rest * vf64_fma(square, vf64_splat(1.0 / 120), vf64_splat(0.5));
    return (even - odd) / vf64_fma(vf64_power_of(parts), even + odd, even - odd);
#else
    return 1 / (1 + vf64_exp(-x));
#endif
}

VEC_INLINE vf64 vf64_tanh(vf64 x) {
    const vf64 e = vf64_expm1_of(vf64_decay_split(x + x));
    return vf64_copysign(e / (e + 2), x);
}

/* ---- Logarithms ---- */

/* log x + correction, for a positive, normal x. x = 2^n m with m within a factor sqrt 2 of 1, and
 * log m = 2 atanh((m - 1) / (m + 1)). */
VEC_INLINE vf64 vf64_log_of_normal(vf64 x, vf64 correction) {
    static const double series[] = {2.0 / 21, 2.0 / 19, 2.0 / 17, 2.0 / 15, 2.0 / 13,
                                    2.0 / 11, 2.0 / 9,  2.0 / 7,  2.0 / 5,  2.0 / 3};
    const vu64 one = (vu64)vf64_splat(1);
    const vu64 exponent = ((vu64)x - (vu64)vf64_splat(M_SQRT1_2) + one) >> VF64_FRACTION_BITS;
    const vf64 n = (vf64)(exponent + (vu64)vf64_splat(VF64_ROUNDER)) - (VF64_ROUNDER + VF64_EXPONENT_BIAS);
    const vf64 f = (vf64)((vu64)x - (exponent << VF64_FRACTION_BITS) + one) - 1;
    const vf64 s = f / (f + 2), s2 = s * s;
    const vf64 small = vf64_fma(n, vf64_splat(VF64_LN2_LOW), correction);
    const vf64 log_m = f + vf64_fma(s, vf64_fma(s2, VF64_POLYNOMIAL(s2, series), -f), small);
    return vf64_fma(n, vf64_splat(VF64_LN2_HIGH), log_m);
}

/* y, unless x is one of the numbers whose logarithm is not finite. */
VEC_INLINE vf64 vf64_log_edges(vf64 x, vf64 y) {
    const vf64 zero = vf64_splat(0), at_most_zero = vf64_if_less(x, zero, vf64_splat(NAN), vf64_splat(-INFINITY));
    return vf64_if_less(x, vf64_splat(INFINITY), vf64_if_less(zero, x, y, at_most_zero), x);
}

VEC_INLINE vf64 vf64_log(vf64 x) {
    const vf64 least = vf64_splat(DBL_MIN), normal = vf64_if_less(x, least, x * 0x1p54, x);
    return vf64_log_edges(x,
                          vf64_log_of_normal(normal, vf64_if_less(x, least, vf64_splat(-54 * M_LN2), vf64_splat(0))));
}

/* The quotient makes up for what rounding 1 + x lost. */
VEC_INLINE vf64 vf64_log1p(vf64 x) {
    const vf64 u = x + 1;
    return vf64_log_edges(u, vf64_copysign(vf64_log_of_normal(u, (x - (u - 1)) / u), x));
}

#ifdef VEC_HAS_SCALE

/* For x from 0 to 1, log(1 + x) = log(1 + c) + 2 atanh((x - c) / (2 + x + c)), where c is in sixteenths. */
VEC_INLINE vf64 vf64_log1p_of_fraction(vf64 x) {
    static const double series[] = {1.0 / (9 * 256), 1.0 / (7 * 64), 1.0 / (5 * 16), 1.0 / (3 * 4)};
    static const double logarithms[] = {0,
                                        0x1.f0a30c01162a6p-5,
                                        0x1.e27076e2af2e6p-4,
                                        0x1.5ff3070a793d4p-3,
                                        0x1.c8ff7c79a9a22p-3,
                                        0x1.1675cababa60ep-2,
                                        0x1.4618bc21c5ec2p-2,
                                        0x1.739d7f6bbd007p-2,
                                        0x1.9f323ecbf984cp-2,
                                        0x1.c8ff7c79a9a22p-2,
                                        0x1.f128f5faf06edp-2,
                                        0x1.0be72e4252a83p-1,
                                        0x1.1e85f5e7040d0p-1,
                                        0x1.307d7334f10bep-1,
                                        0x1.41d8fe84672aep-1,
                                        0x1.52a2d265bc5abp-1};
    const vf64 rounder = vf64_splat(VF64_ROUNDER / VF64_TABLE_LENGTH);
    const vf64 rounded = vf64_min(vf64_splat(15.0 / 16), x) + rounder, c = rounded - rounder;
    const vf64 twice = (x - c) / vf64_fma(x + c, vf64_splat(0.5), vf64_splat(1)), square = twice * twice;
    return vf64_look_up(logarithms, rounded) + vf64_fma(twice * square, VF64_POLYNOMIAL(square, series), twice);
}

#else

/* For x from 0 to 1, log(1 + x) = 2 atanh(x / (2 + x)). */
VEC_INLINE vf64 vf64_log1p_of_fraction(vf64 x) {
    static const double series[] = {2.0 / 33, 2.0 / 31, 2.0 / 29, 2.0 / 27, 2.0 / 25, 2.0 / 23, 2.0 / 21, 2.0 / 19,
                                    2.0 / 17, 2.0 / 15, 2.0 / 13, 2.0 / 11, 2.0 / 9,  2.0 / 7,  2.0 / 5,  2.0 / 3};
    const vf64 s = x / (x + 2), s2 = s * s;
    return vf64_fma(s, vf64_fma(s2, VF64_POLYNOMIAL(s2, series), -x), x);
}

#endif

VEC_INLINE vf64 vf64_softplus(vf64 x) {
    return vf64_max(vf64_splat(0), x) + vf64_log1p_of_fraction(vf64_exp_of(vf64_decay_split(x)));
}

/* ---- Circular functions ---- */

/* sin(x + quarter_turns * pi / 2). Angles too large for pi / 2 in three parts go to the C library. */
VEC_INLINE vf64 vf64_shifted_sine(vf64 x, unsigned quarter_turns) {
    static const double sine[] = {1.0 / 355687428096000,
                                  -1.0 / 1307674368000,
                                  1.0 / 6227020800,
                                  -1.0 / 39916800,
                                  1.0 / 362880,
                                  -1.0 / 5040,
                                  1.0 / 120,
                                  -1.0 / 6,
                                  1};
    static const double cosine[] = {1.0 / 20922789888000,
                                    -1.0 / 87178291200,
                                    1.0 / 479001600,
                                    -1.0 / 3628800,
                                    1.0 / 40320,
                                    -1.0 / 720,
                                    1.0 / 24,
                                    -1.0 / 2,
                                    1};
    static const double quarter_turn[] = {0x1.921fb54442d18p0, 0x1.1a62633145c06p-54, 0x1.c1cd129024e09p-107};
    const double farthest = 0x1p30;
    const vf64 rounded = vf64_fma(x, vf64_splat(M_2_PI), vf64_splat(VF64_ROUNDER)), n = rounded - VF64_ROUNDER;
    vf64 r = x;
    VEC_UNROLL
    for (size_t i = 0; i < sizeof quarter_turn / sizeof *quarter_turn; i++)
        r = vf64_fma(n, vf64_splat(-quarter_turn[i]), r);
    const vu64 quadrant = (vu64)rounded + quarter_turns, is_odd = -(quadrant & 1);
    const vu64 if_even = (vu64)(r * VF64_POLYNOMIAL(r * r, sine)), if_odd = (vu64)VF64_POLYNOMIAL(r * r, cosine);
    vf64 y = (vf64)(((if_odd & is_odd) | (if_even & ~is_odd)) ^ (quadrant >> 1 << 63));
    if (vf64_any_less(vf64_splat(farthest), vf64_abs(x))) {
        VEC_NO_UNROLL
        for (int lane = 0; lane < VF64_LANES; lane++)
            if (fabs(x[lane]) > farthest)
                y[lane] = quarter_turns ? cos(x[lane]) : sin(x[lane]);
    }
    return y;
}

/* eighths * pi / 4 + atan(slope), for a slope of up to 1/2 either way. */
VEC_INLINE vf64 vf64_angle_from(vf64 eighths, vf64 slope) {
    static const double fit[] = {FIT_ARCTANGENT};
    const double eighth_turn_rest = 0x1.1a62633145c07p-55; /* What M_PI_4 lacks. */
    const vf64 square = slope * slope;
    const vf64 rest = slope + vf64_fma(slope * square, VF64_POLYNOMIAL(square, fit), eighths * eighth_turn_rest);
    return vf64_fma(eighths, vf64_splat(M_PI_4), rest);
}

/* The angle is measured from the nearest axis or diagonal. */
VEC_INLINE vf64 vf64_atan(vf64 x) {
    const vf64 a = vf64_abs(x), half = vf64_splat(0.5), one = vf64_splat(1), two = vf64_splat(2);
    const vf64 rise = vf64_if_less(a, half, a, vf64_if_less(a, two, a - 1, -one));
    const vf64 run = vf64_if_less(a, half, one, vf64_if_less(a, two, a + 1, a));
    const vf64 eighths = vf64_if_less(a, half, vf64_splat(0), vf64_if_less(a, two, one, two));
    return vf64_copysign(vf64_angle_from(eighths, rise / run), x);
}

/* The same in the first octant, reflected into place. */
VEC_INLINE vf64 vf64_atan2(vf64 y, vf64 x) {
    const vf64 zero = vf64_splat(0), one = vf64_splat(1), a = vf64_abs(y), b = vf64_abs(x);
    vf64 low = vf64_if_less(a, b, a, b), high = vf64_if_less(a, b, b, a);
    /* This keeps their sum finite and their difference normal. */
    const vf64 scale = vf64_if_less(one, low, vf64_splat(0.5), vf64_if_less(high, one, vf64_splat(0x1p100), one));
    /* Two infinities lie on the diagonal, and two zeros on the axis. */
    high = vf64_if_less(vf64_splat(DBL_MAX), low, one, vf64_if_less(zero, high, high * scale, one));
    low = vf64_if_less(vf64_splat(DBL_MAX), low, one, low * scale);
    vf64 eighths = vf64_if_less(high, low + low, one, zero);
    const vf64 slope = vf64_if_less(high, low + low, low - high, low) / vf64_fma(eighths, low, high);
    const vf64 side = vf64_copysign(one, x), direction = vf64_if_less(b, a, -side, side);
    eighths = vf64_if_less(b, a, 2 - eighths, eighths);
    eighths = vf64_if_less(side, zero, 4 - eighths, eighths);
    return vf64_if_less(-one, a + b, vf64_copysign(vf64_angle_from(eighths, slope * direction), y), a + b);
}
