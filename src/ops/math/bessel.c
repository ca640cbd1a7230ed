/* Bessel functions of orders 0 and 1. The C library has J and Y; the modified ones, I and K, follow the NIST Digital
 * Library of Mathematical Functions (DLMF), and come with or without their exponential growth or decay. */
#include <float.h>
#include <math.h>

#include "compute/elementwise.h"

/* e^-|x| I(x): DLMF 10.25.2, or 10.40.1 for large x. */
static double scaled_i(int order, double x) {
    double a = fabs(x), sum = 0, term = 1, factor;
    if (a < 20) {
        for (int k = 1; term > DBL_EPSILON / 4 * sum; k++) {
            sum += term;
            term *= a * a / (4 * k * (k + order));
        }
        factor = exp(-a) * (order ? a / 2 : 1);
    } else {
        for (int k = 1; k < 30; k++) {
            sum += term;
            term *= ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k * a);
        }
        factor = 1 / sqrt(2 * M_PI * a);
    }
    return order ? copysign(factor * sum, x) : factor * sum;
}

/* K(x) for 0 < x <= 2: DLMF 10.31.1. */
static double small_k(int order, double x) {
    const double euler = 0.57721566490153286061, log_half = log(x / 2);
    double sum = 0, term = 1, digamma = -euler;
    for (int k = 1; k < 16; k++) {
        sum += term * (digamma + order / (2.0 * k) - log_half);
        term *= x * x / (4 * k * (k + order));
        digamma += 1.0 / k;
    }
    return order ? 1 / x - x / 2 * sum : sum;
}

/* e^x K(x). DLMF 10.32.9, with u^2 = x (cosh t - 1), has a smooth Gaussian integrand, on which the trapezoidal rule
 * converges exponentially. */
static double scaled_k(int order, double x) {
    if (!(x > 2))
        return x > 0 ? exp(x) * small_k(order, x) : x <= 0 ? INFINITY : NAN;
    const double step = 0.3;
    double sum = 0;
    for (int i = 21; i >= 0; i--) {
        double square = i * step * i * step;
        sum += (i > 0 ? 2 : 1) * exp(-square) * (1 + order * square / x) / sqrt(2 * x + square);
    }
    return step * sum;
}

static double i0_scaled(double x) {
    return scaled_i(0, x);
}

static double i1_scaled(double x) {
    return scaled_i(1, x);
}

static double k0_scaled(double x) {
    return scaled_k(0, x);
}

static double k1_scaled(double x) {
    return scaled_k(1, x);
}

static double i0(double x) {
    return scaled_i(0, x) * exp(fabs(x));
}

static double i1(double x) {
    return scaled_i(1, x) * exp(fabs(x));
}

static double k0(double x) {
    return scaled_k(0, x) * exp(-x);
}

static double k1(double x) {
    return scaled_k(1, x) * exp(-x);
}

/* Below zero, where they have no real value, TensorFlow gives K and Y their limits at zero. */
static double extended_y0(double x) {
    return x < 0 ? -INFINITY : y0(x);
}

static double extended_y1(double x) {
    return x < 0 ? -INFINITY : y1(x);
}

const tfc_op tfc_op_BesselI0 = {TFC_ELEMENTWISE(.real = {i0})};
const tfc_op tfc_op_BesselI1 = {TFC_ELEMENTWISE(.real = {i1})};
const tfc_op tfc_op_BesselI0e = {TFC_ELEMENTWISE(.real = {i0_scaled})};
const tfc_op tfc_op_BesselI1e = {TFC_ELEMENTWISE(.real = {i1_scaled})};
const tfc_op tfc_op_BesselK0 = {TFC_ELEMENTWISE(.real = {k0})};
const tfc_op tfc_op_BesselK1 = {TFC_ELEMENTWISE(.real = {k1})};
const tfc_op tfc_op_BesselK0e = {TFC_ELEMENTWISE(.real = {k0_scaled})};
const tfc_op tfc_op_BesselK1e = {TFC_ELEMENTWISE(.real = {k1_scaled})};
const tfc_op tfc_op_BesselJ0 = {TFC_ELEMENTWISE(.real = {j0})};
const tfc_op tfc_op_BesselJ1 = {TFC_ELEMENTWISE(.real = {j1})};
const tfc_op tfc_op_BesselY0 = {TFC_ELEMENTWISE(.real = {extended_y0})};
const tfc_op tfc_op_BesselY1 = {TFC_ELEMENTWISE(.real = {extended_y1})};
