/* Gradients of the element-wise functions of one argument. They are made of ops that have gradients themselves. */
#include <math.h>

#include "ops/math/gradients.h"

static void chain(tfc_builder *b, tfc_grad *g, tfc_output derivative) {
    g->dx[0] = tfc_mul(b, g->dy[0], tfc_conjugate(b, derivative));
}

/* For a derivative of 1 / divisor. */
static void chain_over(tfc_builder *b, tfc_grad *g, tfc_output divisor) {
    g->dx[0] = tfc_div(b, g->dy[0], tfc_conjugate(b, divisor));
}

static tfc_output times(tfc_builder *b, double factor, tfc_output x) {
    return tfc_mul(b, tfc_number(b, x, factor), x);
}

static tfc_output one_plus(tfc_builder *b, tfc_output x) {
    return tfc_add(b, tfc_number(b, x, 1), x);
}

static tfc_output one_minus(tfc_builder *b, tfc_output x) {
    return tfc_sub(b, tfc_number(b, x, 1), x);
}

static tfc_output square(tfc_builder *b, tfc_output x) {
    return TFC_BUILD(b, "Square", x);
}

/* scale * exp(rate * x^2) */
static tfc_output bell(tfc_builder *b, double scale, double rate, tfc_output x) {
    return times(b, scale, TFC_BUILD(b, "Exp", times(b, rate, square(b, x))));
}

void tfc_abs_grad(tfc_builder *b, tfc_grad *g) {
    chain(b, g, TFC_BUILD(b, "Sign", g->x[0]));
}

void tfc_neg_grad(tfc_builder *b, tfc_grad *g) {
    g->dx[0] = TFC_BUILD(b, "Neg", g->dy[0]);
}

void tfc_sign_grad(tfc_builder *b, tfc_grad *g) {
    g->dx[0] = TFC_BUILD(b, "ZerosLike", g->x[0]);
}

void tfc_reciprocal_grad(tfc_builder *b, tfc_grad *g) {
    chain(b, g, times(b, -1, square(b, g->y[0])));
}

void tfc_square_grad(tfc_builder *b, tfc_grad *g) {
    chain(b, g, times(b, 2, g->x[0]));
}

void tfc_sqrt_grad(tfc_builder *b, tfc_grad *g) {
    chain_over(b, g, times(b, 2, g->y[0]));
}

void tfc_rsqrt_grad(tfc_builder *b, tfc_grad *g) {
    chain(b, g, tfc_mul(b, times(b, -0.5, g->y[0]), square(b, g->y[0])));
}

void tfc_exp_grad(tfc_builder *b, tfc_grad *g) {
    chain(b, g, g->y[0]);
}

void tfc_expm1_grad(tfc_builder *b, tfc_grad *g) {
    chain(b, g, TFC_BUILD(b, "Exp", g->x[0]));
}

void tfc_log_grad(tfc_builder *b, tfc_grad *g) {
    chain_over(b, g, g->x[0]);
}

void tfc_log1p_grad(tfc_builder *b, tfc_grad *g) {
    chain_over(b, g, one_plus(b, g->x[0]));
}

void tfc_sin_grad(tfc_builder *b, tfc_grad *g) {
    chain(b, g, TFC_BUILD(b, "Cos", g->x[0]));
}

void tfc_cos_grad(tfc_builder *b, tfc_grad *g) {
    chain(b, g, times(b, -1, TFC_BUILD(b, "Sin", g->x[0])));
}

void tfc_tan_grad(tfc_builder *b, tfc_grad *g) {
    chain(b, g, one_plus(b, square(b, g->y[0])));
}

void tfc_asin_grad(tfc_builder *b, tfc_grad *g) {
    chain_over(b, g, TFC_BUILD(b, "Sqrt", one_minus(b, square(b, g->x[0]))));
}

void tfc_acos_grad(tfc_builder *b, tfc_grad *g) {
    chain_over(b, g, times(b, -1, TFC_BUILD(b, "Sqrt", one_minus(b, square(b, g->x[0])))));
}

void tfc_atan_grad(tfc_builder *b, tfc_grad *g) {
    chain_over(b, g, one_plus(b, square(b, g->x[0])));
}

void tfc_sinh_grad(tfc_builder *b, tfc_grad *g) {
    chain(b, g, TFC_BUILD(b, "Cosh", g->x[0]));
}

void tfc_cosh_grad(tfc_builder *b, tfc_grad *g) {
    chain(b, g, TFC_BUILD(b, "Sinh", g->x[0]));
}

void tfc_tanh_grad(tfc_builder *b, tfc_grad *g) {
    chain(b, g, one_minus(b, square(b, g->y[0])));
}

void tfc_asinh_grad(tfc_builder *b, tfc_grad *g) {
    chain_over(b, g, TFC_BUILD(b, "Cosh", g->y[0]));
}

void tfc_acosh_grad(tfc_builder *b, tfc_grad *g) {
    chain_over(b, g, TFC_BUILD(b, "Sinh", g->y[0]));
}

void tfc_atanh_grad(tfc_builder *b, tfc_grad *g) {
    chain_over(b, g, one_minus(b, square(b, g->x[0])));
}

void tfc_sigmoid_grad(tfc_builder *b, tfc_grad *g) {
    chain(b, g, tfc_mul(b, g->y[0], one_minus(b, g->y[0])));
}

void tfc_erf_grad(tfc_builder *b, tfc_grad *g) {
    chain(b, g, bell(b, M_2_SQRTPI, -1, g->x[0]));
}

void tfc_erfinv_grad(tfc_builder *b, tfc_grad *g) {
    chain(b, g, bell(b, 1 / M_2_SQRTPI, 1, g->y[0]));
}

void tfc_ndtri_grad(tfc_builder *b, tfc_grad *g) {
    chain(b, g, bell(b, sqrt(2 * M_PI), 0.5, g->y[0]));
}

void tfc_lgamma_grad(tfc_builder *b, tfc_grad *g) {
    chain(b, g, TFC_BUILD(b, "Digamma", g->x[0]));
}

void tfc_conj_grad(tfc_builder *b, tfc_grad *g) {
    g->dx[0] = tfc_conjugate(b, g->dy[0]);
}

static tfc_output complex_like(tfc_builder *b, tfc_output like, tfc_output re, tfc_output im) {
    return TFC_BUILD_WITH(b, "Complex", TFC_ATTRS(TFC_TYPE_ATTR("Tout", tfc_dtype_of(like))), re, im);
}

void tfc_real_grad(tfc_builder *b, tfc_grad *g) {
    g->dx[0] = complex_like(b, g->x[0], g->dy[0], tfc_number(b, g->dy[0], 0));
}

void tfc_imag_grad(tfc_builder *b, tfc_grad *g) {
    g->dx[0] = complex_like(b, g->x[0], tfc_number(b, g->dy[0], 0), g->dy[0]);
}

void tfc_angle_grad(tfc_builder *b, tfc_grad *g) {
    tfc_imag_grad(b, g);
    g->dx[0] = tfc_div(b, g->dx[0], tfc_conjugate(b, g->x[0]));
}

void tfc_cast_grad(tfc_builder *b, tfc_grad *g) {
    const unsigned continuous = TFC_FLOATS | TFC_HALVES | TFC_COMPLEXES;
    if (tfc_dtype_is(tfc_dtype_of(g->x[0]), continuous) && tfc_dtype_is(tfc_dtype_of(g->y[0]), continuous))
        g->dx[0] = tfc_cast(b, g->dy[0], tfc_dtype_of(g->x[0]));
}
