#include "error_bounds.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Relative errors. */
#define ROUNDING ((double)FLT_EPSILON) /* Two roundings, since a rewrite may round elsewhere. */
#define FUNCTION_ERROR 2e-6
#define SUM_ERROR 4e-6 /* Of the sum of the terms' magnitudes. */

/* What flushing subnormals to zero can cost one op, with those inside it. */
#define UNDERFLOW_ERROR 1e-34
/* Above this, a partial sum or a mean's sum may have overflowed. */
#define LARGEST_SAFE_SUM 1e34

static const estimate anything = {0, INFINITY};

struct scalar_op {
    const char *type;
    double (*unary)(double);
    double (*binary)(double, double);
    bool is_approximate; /* Otherwise it is exact whenever a float can hold its result. */
};

// clang-format off
static double add(double x, double y)                { return x + y; }
static double subtract(double x, double y)           { return x - y; }
static double multiply(double x, double y)           { return x * y; }
static double divide(double x, double y)             { return x / y; }
static double squared_difference(double x, double y) { return (x - y) * (x - y); }
static double maximum(double x, double y)            { return isnan(x) || x > y ? x : y; }
static double minimum(double x, double y)            { return isnan(x) || x < y ? x : y; }
static double negate(double x)                       { return -x; }
static double sign(double x)                         { return x > 0 ? 1 : x < 0 ? -1 : x; }
static double relu(double x)                         { return maximum(x, 0); }
static double relu6(double x)                        { return minimum(relu(x), 6); }
static double rsqrt(double x)                        { return 1 / sqrt(x); }
static double sigmoid(double x)                      { return 1 / (1 + exp(-x)); }
// clang-format on

static const scalar_op scalar_ops[] = {
    {"AddV2", .binary = add},
    {"BiasAdd", .binary = add},
    {"Sub", .binary = subtract},
    {"Mul", .binary = multiply},
    {"RealDiv", .binary = divide},
    {"Maximum", .binary = maximum},
    {"Minimum", .binary = minimum},
    {"SquaredDifference", .binary = squared_difference, .is_approximate = true},
    {"Pow", .binary = pow, .is_approximate = true},
    {"Neg", negate},
    {"Sign", sign},
    {"Floor", floor},
    {"Relu", relu},
    {"Relu6", relu6},
    {"Sqrt", sqrt},
    {"Rsqrt", rsqrt, .is_approximate = true},
    {"Exp", exp, .is_approximate = true},
    {"Log", log, .is_approximate = true},
    {"Tanh", tanh, .is_approximate = true},
    {"Sigmoid", sigmoid, .is_approximate = true},
    {"Erf", erf, .is_approximate = true},
    {"Erfc", erfc, .is_approximate = true},
};

const scalar_op *find_scalar_op(const char *type) {
    for (size_t i = 0; i < sizeof scalar_ops / sizeof *scalar_ops; i++)
        if (strcmp(scalar_ops[i].type, type) == 0)
            return &scalar_ops[i];
    return NULL;
}

static double apply(const scalar_op *op, double x, double y) {
    return op->unary ? op->unary(x) : op->binary(x, y);
}

static bool is_float(double x) {
    return x == 0 || (fabs(x) >= FLT_MIN && fabs(x) <= FLT_MAX && (float)x == x);
}

/* Whether the op's result is so far from its operands' size that a double cannot tell if it was rounded. */
static bool absorbs_an_operand(const scalar_op *op, double x, double y, double value) {
    return (op->binary == add || op->binary == subtract) && x != 0 && y != 0 && (value == x || fabs(value) == fabs(y));
}

/* Each op is monotonic or convex in each operand, so it strays furthest at the ends of their ranges. */
estimate estimate_scalar(const scalar_op *op, estimate x, estimate y) {
    if (op->unary == exp || op->unary == erfc) /* These round their argument again, as they change its base. */
        x.bound += isfinite(x.value) ? ROUNDING * fabs(x.value) : 0;
    if (isinf(x.bound) || isinf(y.bound) || (op->binary == divide && y.bound > 0 && fabs(y.value) <= y.bound))
        return anything;
    const double value = apply(op, x.value, y.value);
    double spread = 0;
    for (int corner = 0; corner < 4; corner++) {
        const double other = apply(op, corner & 1 ? x.value + x.bound : x.value - x.bound,
                                   corner & 2 ? y.value + y.bound : y.value - y.bound);
        if (isfinite(value) && isfinite(other))
            spread = fmax(spread, fabs(other - value));
        else if (isnan(value) ? !isnan(other) : other != value)
            return anything;
    }
    /* A quotient's sign is that of the zero that it divides by, which is not kept track of. */
    if (!isfinite(value))
        return op->binary == divide && y.value == 0 ? anything : (estimate){value, 0};
    if (fabs(value) + spread > FLT_MAX / 2)
        return anything;
    const bool has_exact_operands = x.bound == 0 && y.bound == 0;
    if (has_exact_operands && !op->is_approximate && is_float(value) &&
        !absorbs_an_operand(op, x.value, y.value, value))
        return (estimate){value, 0};
    const double error = op->is_approximate ? FUNCTION_ERROR : ROUNDING;
    return (estimate){value, spread + error * (fabs(value) + spread) + UNDERFLOW_ERROR};
}

estimate estimate_sum(sum_of_terms sum) {
    if (isnan(sum.value))
        return (estimate){NAN, 0};
    if (!(sum.inflated < LARGEST_SAFE_SUM))
        return anything;
    if (sum.inflated == 0 || (sum.has_whole_terms && sum.inflated <= 1 << FLT_MANT_DIG))
        return (estimate){sum.value, 0};
    return (estimate){sum.value, sum.inflated - sum.magnitude + SUM_ERROR * sum.inflated + UNDERFLOW_ERROR};
}

bool estimate_allows(estimate e, float result) {
    if (isinf(e.bound))
        return true;
    return isnan(e.value) ? isnan(result) : result == e.value || fabs(result - e.value) <= e.bound;
}
