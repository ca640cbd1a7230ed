/* The gamma function's family: its logarithm and derivatives, the zeta function, and the incomplete gamma and beta
 * integrals. The formulas are those of the NIST Digital Library of Mathematical Functions, cited as DLMF. */
#include <float.h>
#include <math.h>

#include "compute/elementwise.h"
#include "ops/math/gradients.h"

enum { MAX_TERMS = 20000 }; /* The integrals need a few times the square root of their largest parameter. */

/* The Bernoulli numbers B2, B4 and so on. The series in them are accurate from ASYMPTOTIC up. */
static const double bernoulli[] = {1.0 / 6,       -1.0 / 30, 1.0 / 42,      -1.0 / 30,     5.0 / 66,
                                   -691.0 / 2730, 7.0 / 6,   -3617.0 / 510, 43867.0 / 798, -174611.0 / 330};
enum { ASYMPTOTIC = 10, DIGAMMA_TERMS = 8 };

/* lgamma itself writes to a global variable. */
static double log_gamma(double x) {
    int sign;
    return lgamma_r(x, &sign);
}

static bool is_integer(double x) {
    return x == floor(x);
}

/* DLMF 5.5.4, 5.5.2 and 5.11.2: reflect, step up, then sum the asymptotic series. */
static double digamma(double x) {
    double sum = 0;
    if (x <= 0) {
        if (is_integer(x))
            return NAN;
        double fraction = x - rint(x);
        sum = fabs(fraction) == 0.5 ? 0 : -M_PI / tan(M_PI * fraction);
        x = 1 - x;
    }
    if (x < ASYMPTOTIC) { /* The terms 1 / (x + k) and 1 / (x + 9 - k) share a division. */
        const double last = ASYMPTOTIC - 1, product = x * (x + last);
        double inverses = 0;
#pragma GCC unroll 4
        for (int k = ASYMPTOTIC / 2 - 1; k > 0; k--)
            inverses += 1 / (product + k * (last - k));
        sum -= (2 * x + last) * inverses + (2 * x + last) / product;
        x += ASYMPTOTIC;
    }
    const double inverse = 1 / x, inverse_square = inverse * inverse;
    double series = 0;
#pragma GCC unroll 8
    for (int k = DIGAMMA_TERMS; k > 0; k--)
        series = (series + bernoulli[k - 1] / (2 * k)) * inverse_square;
    return sum + log(x) - (inverse / 2 + series);
}

/* The sum of (q + k)^-s over k >= 0, for q > 0, by the Euler-Maclaurin formula (DLMF 25.11.43). */
static double zeta_of_positive(double s, double q) {
    double sum = 0;
    for (int k = 0; k < ASYMPTOTIC; k++)
        sum += pow(q++, -s);
    double power = pow(q, -s), term = power * s / (2 * q);
    if (power == 0)
        return sum + pow(q, 1 - s) / (s - 1);
    sum += power * (q / (s - 1) + 0.5);
    for (size_t k = 1; k <= TFC_COUNT_OF(bernoulli); k++) {
        double order = (double)(2 * k);
        sum += term * bernoulli[k - 1];
        term *= (s + order - 1) * (s + order) / ((order + 1) * (order + 2) * q * q);
    }
    return sum;
}

static double zeta(double s, double q) {
    if (s <= 1 || isnan(s) || isnan(q))
        return s == 1 ? INFINITY : NAN;
    if (q > 0)
        return zeta_of_positive(s, q);
    bool is_even = is_integer(s / 2);
    if (!is_integer(s) || is_integer(q))
        return is_integer(q) && is_even ? INFINITY : NAN;
    /* The terms with a negative base are a stretch of another such sum. */
    double fraction = q - floor(q), negative = zeta_of_positive(s, 1 - fraction) - zeta_of_positive(s, 1 - q);
    return zeta_of_positive(s, fraction) + (is_even ? negative : -negative);
}

/* DLMF 25.11.12. */
static double polygamma(double n, double x) {
    if (n <= 0 || !is_integer(n))
        return n == 0 ? digamma(x) : NAN;
    return (is_integer(n / 2) ? -1 : 1) * tgamma(n + 1) * zeta(n + 1, x);
}

/* ---- The incomplete gamma integrals ---- */

/* One of the two tails is the value times the weight, x^a e^-x / gamma(a). */
typedef struct gamma_tail {
    bool is_upper;
    double value, slope; /* The slope is the value's derivative by a. */
} gamma_tail;

/* DLMF 8.7.1. The slope leaves out that of the factor 1 / a, which would cancel against the weight's. */
TFC_INLINE gamma_tail lower_tail(double a, double x) {
    double term = 1 / a, log_slope = 0, value = 0, slope = 0;
    for (int k = 1; k < MAX_TERMS && term > DBL_EPSILON / 8 * value; k++) {
        const double inverse = 1 / (a + k);
        value += term;
        slope += term * log_slope;
        term *= x * inverse;
        log_slope -= inverse;
    }
    return (gamma_tail){false, value, slope};
}

/* Legendre's continued fraction (DLMF 8.9.2, contracted), as the sum of its convergents' differences, which is Steed's
 * method. Each quantity is followed by its derivative. */
static gamma_tail upper_tail(double a, double x) {
    double value = 0, slope = 0;
    double d = 1 / (x + 1 - a), d_slope = d * d, step = d, step_slope = d_slope;
    for (int k = 1; k < MAX_TERMS; k++) {
        value += step;
        slope += step_slope;
        if (fabs(step) <= DBL_EPSILON * value && fabs(step_slope) <= DBL_EPSILON * fabs(slope))
            break;
        double part = k * (a - k) * d, part_slope = k * (d + (a - k) * d_slope);
        d = 1 / (x + 1 - a + 2 * k + part);
        d_slope = d * d * (1 - part_slope);
        step_slope = -(step_slope * part * d + step * (part_slope * d + part * d_slope));
        step *= -part * d;
    }
    return (gamma_tail){true, value, slope};
}

/* For a > 0 and x > 0. Picks the tail that converges quickly. It is inlined, so that an unused slope costs
 * nothing. */
TFC_INLINE gamma_tail gamma_tail_of(double a, double x) {
    const bool is_upper = x > 1 && x > a;
    if (isinf(x) || isinf(a))
        return (gamma_tail){is_upper};
    return is_upper ? upper_tail(a, x) : lower_tail(a, x);
}

static double weight_of(double a, double x, double log_x) {
    return isinf(x) || isinf(a) ? 0 : exp(a * log_x - x - log_gamma(a));
}

static double gamma_integral(bool upper, double a, double x) {
    if (!(a > 0 && x > 0))
        return x == 0 && (a > 0 || !upper) ? (double)upper : NAN;
    const double weight = weight_of(a, x, log(x));
    const gamma_tail tail = gamma_tail_of(a, x);
    return tail.is_upper == upper ? weight * tail.value : 1 - weight * tail.value;
}

static double lower_gamma(double a, double x) {
    return gamma_integral(false, a, x);
}

static double upper_gamma(double a, double x) {
    return gamma_integral(true, a, x);
}

/* The derivative of the lower integral by a, over the weight. */
static double relative_slope(double a, double x, double log_x) {
    const gamma_tail tail = gamma_tail_of(a, x);
    const double log_weight_slope = log_x - digamma(tail.is_upper ? a : a + 1);
    return (tail.is_upper ? -1 : 1) * (tail.slope + tail.value * log_weight_slope);
}

static double lower_gamma_by_a(double a, double x) {
    if (!(a > 0 && x > 0) || isinf(x))
        return x == 0 || (a > 0 && x > 0) ? 0 : NAN;
    const double log_x = log(x);
    return weight_of(a, x, log_x) * relative_slope(a, x, log_x);
}

/* How a sample x moves with a if its quantile stays. The density is the weight over x. */
static double sample_by_a(double a, double x) {
    if (!(a > 0 && x > 0) || isinf(x))
        return lower_gamma_by_a(a, x);
    return -x * relative_slope(a, x, log(x));
}

/* ---- The incomplete beta integral ---- */

static double away_from_zero(double x) {
    return fabs(x) < 1e-300 ? 1e-300 : x;
}

/* DLMF 8.17.22, by Lentz's method. It converges quickly below the distribution's bulk. */
static double beta_fraction(double a, double b, double x) {
    double value = 1, c = 1, d = 0;
    for (int k = 1; k < MAX_TERMS; k++) {
        double m = floor(k / 2.0),
               part = (k % 2 ? -(a + m) * (a + b + m) : m * (b - m)) * x / ((a + (k - 1)) * (a + k));
        c = away_from_zero(1 + part / c);
        d = 1 / away_from_zero(1 + part * d);
        value *= c * d;
        if (!(fabs(c * d - 1) > DBL_EPSILON) && k % 2)
            break;
    }
    return 1 / (a * value);
}

static double beta_integral(double a, double b, double x) {
    if (!(a > 0 && b > 0 && x >= 0 && x <= 1))
        return NAN;
    if (x == 0 || x == 1)
        return x;
    double weight = exp(a * log(x) + b * log1p(-x) + log_gamma(a + b) - log_gamma(a) - log_gamma(b));
    return x < (a + 1) / (a + b + 2) ? weight * beta_fraction(a, b, x) : 1 - weight * beta_fraction(b, a, 1 - x);
}

const tfc_op tfc_op_Lgamma = {TFC_ELEMENTWISE(.real = {log_gamma}), .grad = tfc_lgamma_grad};
const tfc_op tfc_op_Digamma = {TFC_ELEMENTWISE(.real = {digamma})};
const tfc_op tfc_op_Polygamma = {TFC_ELEMENTWISE(.real.binary = polygamma)};
const tfc_op tfc_op_Zeta = {TFC_ELEMENTWISE(.real.binary = zeta)};
const tfc_op tfc_op_Igamma = {TFC_ELEMENTWISE(.real.binary = lower_gamma)};
const tfc_op tfc_op_Igammac = {TFC_ELEMENTWISE(.real.binary = upper_gamma)};
const tfc_op tfc_op_IgammaGradA = {TFC_ELEMENTWISE(.real.binary = lower_gamma_by_a)};
const tfc_op tfc_op_RandomGammaGrad = {TFC_ELEMENTWISE(.real.binary = sample_by_a)};
const tfc_op tfc_op_Betainc = {TFC_ELEMENTWISE_SHAPED(tfc_same_shape_or_scalar, .real.ternary = beta_integral)};
