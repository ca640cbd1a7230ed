/* Exponential, logarithmic, circular and hyperbolic functions. */
#include "compute/elementwise.h"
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

static double xlogy(double x, double y) {
    return x == 0 ? 0 : x * log(y);
}

static double complex complex_xlogy(double complex x, double complex y) {
    return x == 0 ? 0 : x * clog(y);
}

static double xlog1py(double x, double y) {
    return x == 0 ? 0 : x * log1p(y);
}

static double complex complex_xlog1py(double complex x, double complex y) {
    return x == 0 ? 0 : x * complex_log1p(y);
}

const tfc_op tfc_op_Exp = {
    TFC_ELEMENTWISE(TFC_F32_EXP, .real = {exp}, .complex_ = {cexp}, .composite = tfc_complex_exp_loop, TF_COMPLEX64),
    .grad = tfc_exp_grad};
const tfc_op tfc_op_Expm1 = {TFC_ELEMENTWISE(TFC_F32_EXPM1, .real = {expm1}, .complex_ = {complex_expm1}),
                             .grad = tfc_expm1_grad};
const tfc_op tfc_op_Log = {TFC_ELEMENTWISE(TFC_F32_LOG, .real = {log}, .complex_ = {clog}), .grad = tfc_log_grad};
const tfc_op tfc_op_Log1p = {TFC_ELEMENTWISE(TFC_F32_LOG1P, .real = {log1p}, .complex_ = {complex_log1p}),
                             .grad = tfc_log1p_grad};
const tfc_op tfc_op_Xlogy = {
    TFC_ELEMENTWISE(.real.binary = xlogy, .complex_.binary = complex_xlogy, .composite = tfc_xlogy_loop, TF_FLOAT)};
const tfc_op tfc_op_Xlog1py = {TFC_ELEMENTWISE(.real.binary = xlog1py, .complex_.binary = complex_xlog1py,
                                               .composite = tfc_xlog1py_loop, TF_FLOAT)};

const tfc_op tfc_op_Sin = {TFC_ELEMENTWISE(TFC_F32_SIN, .real = {sin}, .complex_ = {csin}), .grad = tfc_sin_grad};
const tfc_op tfc_op_Cos = {TFC_ELEMENTWISE(TFC_F32_COS, .real = {cos}, .complex_ = {ccos}), .grad = tfc_cos_grad};
const tfc_op tfc_op_Tan = {TFC_ELEMENTWISE(TFC_F32_TAN, .real = {tan}, .complex_ = {ctan}), .grad = tfc_tan_grad};
const tfc_op tfc_op_Asin = {TFC_ELEMENTWISE(.real = {asin}, .complex_ = {casin}, .composite = tfc_asin_loop, TF_FLOAT),
                            .grad = tfc_asin_grad};
const tfc_op tfc_op_Acos = {TFC_ELEMENTWISE(.real = {acos}, .complex_ = {cacos}, .composite = tfc_acos_loop, TF_FLOAT),
                            .grad = tfc_acos_grad};
const tfc_op tfc_op_Atan = {TFC_ELEMENTWISE(TFC_F32_ATAN, .real = {atan}, .complex_ = {catan}), .grad = tfc_atan_grad};
const tfc_op tfc_op_Atan2 = {TFC_ELEMENTWISE(TFC_F32_ATAN2, .real.binary = atan2), .grad = tfc_atan2_grad};

const tfc_op tfc_op_Sinh = {TFC_ELEMENTWISE(.real = {sinh}, .complex_ = {csinh}), .grad = tfc_sinh_grad};
const tfc_op tfc_op_Cosh = {TFC_ELEMENTWISE(.real = {cosh}, .complex_ = {ccosh}), .grad = tfc_cosh_grad};
const tfc_op tfc_op_Tanh = {TFC_ELEMENTWISE(TFC_F32_TANH, .real = {tanh}, .complex_ = {ctanh}), .grad = tfc_tanh_grad};
const tfc_op tfc_op_Asinh = {TFC_ELEMENTWISE(.real = {asinh}, .complex_ = {casinh}), .grad = tfc_asinh_grad};
const tfc_op tfc_op_Acosh = {TFC_ELEMENTWISE(.real = {acosh}, .complex_ = {cacosh}), .grad = tfc_acosh_grad};
const tfc_op tfc_op_Atanh = {
    TFC_ELEMENTWISE(.real = {atanh}, .complex_ = {catanh}, .composite = tfc_atanh_loop, TF_FLOAT),
    .grad = tfc_atanh_grad};
