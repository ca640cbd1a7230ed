/* Functions defined by integrals: the error function and its kin, the exponential integral and the dilogarithm. DLMF is
 * the NIST Digital Library of Mathematical Functions. */
#include <float.h>
#include <math.h>

#include "compute/elementwise.h"
#include "ops/math/gradients.h"

static bool is_negligible(double term, double sum) {
    return !(fabs(term) > DBL_EPSILON / 4 * fabs(sum));
}

/* ---- Inverses of the error function ---- */

/* The x >= 0 whose erf and erfc are given; the smaller of the two is the accurate one. Starts from Winitzki's
 * approximation, which is within 0.2%, and takes steps of Halley's method. */
static double invert_erf(double erf_x, double erfc_x) {
    if (!(erfc_x > 0))
        return erfc_x == 0 ? INFINITY : NAN;
    const double shape = 0.147, log_rest = erf_x < 0.5 ? log1p(-erf_x * erf_x) : log(erfc_x * (1 + erf_x));
    const double middle = 2 / (M_PI * shape) + log_rest / 2;
    double x = erf_x < 0.01 ? erf_x / M_2_SQRTPI : sqrt(sqrt(middle * middle - log_rest / shape) - middle);
    for (int i = 0; i < 4 && exp(-x * x) > 0; i++) {
        double step = (erf_x < 0.5 ? erf(x) - erf_x : erfc_x - erfc(x)) / (M_2_SQRTPI * exp(-x * x));
        x -= step / (1 + x * step);
        if (fabs(step) < 1e-7 * x)
            break;
    }
    return x;
}

static double inverse_erf(double y) {
    return copysign(invert_erf(fabs(y), 1 - fabs(y)), y);
}

static double normal_quantile(double p) {
    return copysign(M_SQRT2 * invert_erf(fabs(2 * p - 1), 2 * (p < 0.5 ? p : 1 - p)), p - 0.5);
}

/* ---- Dawson's and Fresnel's integrals ---- */

/* The integral of e^(t^2) term by term, or for large x the asymptotic series. */
static double dawson(double x) {
    double square = x * x, sum = 0, term = 1;
    if (square > 40) {
        for (int k = 1; k < 40 && !is_negligible(term, sum); k++) {
            sum += term;
            term *= (k - 0.5) / square;
        }
        return sum / 2 / x;
    }
    for (int k = 0; !is_negligible(term, sum); k++) {
        sum += term / (2 * k + 1);
        term *= square / (k + 1);
    }
    return x * exp(-square) * sum;
}

/* C(x) + i S(x), the integral of e^(i pi t^2 / 2): term by term, or through erfc's continued fraction (DLMF 7.9.2). */
static double complex fresnel(double x) {
    const double angle = M_PI_2 * x * x;
    double complex sum = 0, term = x;
    if (fabs(x) < 2) {
        for (int k = 0; k < 45; k++) {
            sum += term / (2 * k + 1);
            term *= I * angle / (k + 1);
        }
        return sum;
    }
    const double complex limit = copysign(0.5, x) * (1 + I);
    if (fabs(x) > 1e16)
        return limit;
    for (int k = 40; k > 0; k--)
        sum = -(2 * k - 1) * 2 * k / (4 * k + 1 - 2 * I * angle + sum);
    return limit - x * cexp(I * angle) / (1 - 2 * I * angle + sum);
}

static double fresnel_cos(double x) {
    return isnan(x) ? x : creal(fresnel(x));
}

static double fresnel_sin(double x) {
    return isnan(x) ? x : cimag(fresnel(x));
}

/* ---- The exponential integral and the dilogarithm ---- */

/* DLMF 6.6.1 and 6.12.2. */
static double exponential_integral(double x) {
    const double euler = 0.57721566490153286061;
    double sum = 0, term = 1;
    if (x > 40) {
        for (int k = 1; k < 40; k++) {
            sum += term;
            term *= k / x;
        }
        return isinf(x) ? x : exp(x) / x * sum;
    }
    for (int k = 1; x > 0 && !is_negligible(term, sum); k++) {
        term *= x / k;
        sum += term / k;
    }
    return euler + log(x) + sum;
}

/* Li2(z), for |z| <= 1/2. */
static double small_dilogarithm(double z) {
    double sum = 0, power = z;
    for (int k = 1; !is_negligible(power, sum); k++) {
        sum += power / (k * k);
        power *= z;
    }
    return sum;
}

/* Li2(1 - x), brought into the series' range by DLMF 25.12.3 and 25.12.6. */
static double spence(double x) {
    if (!(x > 0) || isinf(x))
        return x == 0 ? M_PI * M_PI / 6 : x > 0 ? -INFINITY : NAN;
    double y = x > 1 ? 1 / x : x;
    double value = y >= 0.5 ? small_dilogarithm(1 - y) : M_PI * M_PI / 6 - log(y) * log1p(-y) - small_dilogarithm(y);
    return x > 1 ? -value - log(x) * log(x) / 2 : value;
}

const tfc_op tfc_op_Erf = {TFC_ELEMENTWISE(TFC_F32_ERF, .real = {erf}), .grad = tfc_erf_grad};
const tfc_op tfc_op_Erfc = {TFC_ELEMENTWISE(TFC_F32_ERFC, .real = {erfc})};
const tfc_op tfc_op_Erfinv = {TFC_ELEMENTWISE(.real = {inverse_erf}), .grad = tfc_erfinv_grad};
const tfc_op tfc_op_Ndtri = {TFC_ELEMENTWISE(.real = {normal_quantile}), .grad = tfc_ndtri_grad};
const tfc_op tfc_op_Dawsn = {TFC_ELEMENTWISE(.real = {dawson})};
const tfc_op tfc_op_FresnelCos = {TFC_ELEMENTWISE(.real = {fresnel_cos})};
const tfc_op tfc_op_FresnelSin = {TFC_ELEMENTWISE(.real = {fresnel_sin})};
const tfc_op tfc_op_Expint = {TFC_ELEMENTWISE(.real = {exponential_integral})};
const tfc_op tfc_op_Spence = {TFC_ELEMENTWISE(.real = {spence})};
