/* Exponential, logarithmic and circular functions. */
#include <math.h>

#include "compute/elementwise.h"
#include "kernels/vec/fits.h"
#include "ops/math/composite.h"
#include "ops/math/gradients.h"

/* These two keep their accuracy near zero. */
static double complex complex_expm1(double complex z) {
    double grown = expm1(creal(z)), half_sine = sin(cimag(z) / 2);
    return __builtin_complex(grown - 2 * (grown + 1) * half_sine * half_sine, exp(creal(z)) * sin(cimag(z)));
}

static double complex complex_log1p(double complex z) {
    double x = creal(z), y = cimag(z);
    if (fabs(x) < 0.5 && fabs(y) < 0.5)
        return __builtin_complex(log1p(x * (2 + x) + y * y) / 2, atan2(y, 1 + x));
    return clog(1 + z);
}

static double complex complex_xlogy(double complex x, double complex y) {
    return x == 0 ? 0 : x * clog(y);
}

static double complex complex_xlog1py(double complex x, double complex y) {
    return x == 0 ? 0 : x * complex_log1p(y);
}

/* asin x is x + x^3 P(x^2) up to 1/2. Beyond that, acos |x| is twice the asin of sqrt((1 - |x|) / 2). This gives four
 * times the square of either sine, which is then the square of the doubled one. */
TFC_INLINE float quadrupled_square(float x) {
    const float twice = fabsf(x) + fabsf(x), near = twice * twice, far = 2 - twice;
    return near < far ? near : far;
}

/* The angle for such a sine, times whatever the sine has been multiplied by. The fit is rescaled, exactly, to q. */
TFC_INLINE float small_angle(float sine, float q) {
    static const float fit[] = {FIT_ARCSINE};
    enum { TERMS = TFC_COUNT_OF(fit) };
    float sum = fit[0] / (1 << 2 * TERMS);
#pragma GCC unroll 8
    for (int i = 1; i < TERMS; i++)
        sum = sum * q + fit[i] / (float)(1 << 2 * (TERMS - i));
    return sine + sine * q * sum;
}

/* A quarter turn is the sum of these. */
static const float quarter_turn = (float)M_PI_2, quarter_turn_rest = (float)(M_PI_2 - (float)M_PI_2);

TFC_VECTORIZED_LOOP(asin_f32) {
    const float *values = in[0];
    TFC_EACH (i, n) {
        const float x = values[i], q = quadrupled_square(x), root = sqrtf(q);
        const float angle = small_angle(fabsf(x) > 0.5F ? root : x, q);
        ((float *)out)[i] = copysignf(fabsf(x) > 0.5F ? quarter_turn - (angle - quarter_turn_rest) : angle, x);
    }
}

TFC_VECTORIZED_LOOP(acos_f32) {
    const float *values = in[0];
    TFC_EACH (i, n) {
        const float x = values[i], q = quadrupled_square(x), root = copysignf(sqrtf(q), x);
        const float turns = quarter_turn - (fabsf(x) > 0.5F ? copysignf(quarter_turn, x) : 0);
        const float angle = small_angle(fabsf(x) > 0.5F ? root : -x, q);
        ((float *)out)[i] = turns + (turns * (quarter_turn_rest / quarter_turn) + angle);
    }
}

const tfc_op tfc_op_Exp = {
    TFC_ELEMENTWISE(TFC_F32_EXP, .real = {exp}, .complex_ = {cexp}, .composites = tfc_complex_exp_loops),
    .grad = tfc_exp_grad};
const tfc_op tfc_op_Expm1 = {TFC_ELEMENTWISE(TFC_F32_EXPM1, .real = {expm1}, .complex_ = {complex_expm1}),
                             .grad = tfc_expm1_grad};
const tfc_op tfc_op_Log = {TFC_ELEMENTWISE(TFC_F32_LOG, .real = {log}, .complex_ = {clog}), .grad = tfc_log_grad};
const tfc_op tfc_op_Log1p = {TFC_ELEMENTWISE(TFC_F32_LOG1P, .real = {log1p}, .complex_ = {complex_log1p}),
                             .grad = tfc_log1p_grad};
const tfc_op tfc_op_Xlogy = {TFC_ELEMENTWISE(.complex_.binary = complex_xlogy, .composites = tfc_xlogy_loops)};
const tfc_op tfc_op_Xlog1py = {TFC_ELEMENTWISE(.complex_.binary = complex_xlog1py, .composites = tfc_xlog1py_loops)};

const tfc_op tfc_op_Sin = {TFC_ELEMENTWISE(TFC_F32_SIN, .real = {sin}, .complex_ = {csin}), .grad = tfc_sin_grad};
const tfc_op tfc_op_Cos = {TFC_ELEMENTWISE(TFC_F32_COS, .real = {cos}, .complex_ = {ccos}), .grad = tfc_cos_grad};
const tfc_op tfc_op_Tan = {TFC_ELEMENTWISE(TFC_F32_TAN, .real = {tan}, .complex_ = {ctan}), .grad = tfc_tan_grad};
const tfc_op tfc_op_Asin = {
    TFC_ELEMENTWISE(.loops = TFC_LOOPS([TF_FLOAT] = asin_f32), .real = {asin}, .complex_ = {casin}),
    .grad = tfc_asin_grad};
const tfc_op tfc_op_Acos = {
    TFC_ELEMENTWISE(.loops = TFC_LOOPS([TF_FLOAT] = acos_f32), .real = {acos}, .complex_ = {cacos}),
    .grad = tfc_acos_grad};
const tfc_op tfc_op_Atan = {TFC_ELEMENTWISE(TFC_F32_ATAN, .real = {atan}, .complex_ = {catan}), .grad = tfc_atan_grad};
const tfc_op tfc_op_Atan2 = {TFC_ELEMENTWISE(TFC_F32_ATAN2, .real.binary = atan2), .grad = tfc_atan2_grad};
