/* JAX spells out functions that TensorFlow has ops for, and that the planner's fusions know by those ops. A long one is
 * matched by building it again, which gives the very same value if it is the same expression. */
#include <math.h>

#include "ops/xla/lower/operations.h"

xla_value tfc_xla_recognize_mean(xla_builder *b, xla_value x, xla_value y) {
    xla_value compact = tfc_xla_compact(x), sum = tfc_xla_unshaped(compact), count = tfc_xla_compact(y);
    if (!sum->mean || sum->term_count != count || y->shape.count > x->shape.count)
        return NULL;
    return tfc_xla_broadcast(b, tfc_xla_reshape(b, sum->mean, compact->shape), x->shape);
}

/* The other operand, if x is such an op on that number; otherwise NULL. Also NULL for a null x. */
static xla_value beside_number(xla_value x, const char *type, double number) {
    for (int i = 0; x && tfc_xla_is(x, type) && i < 2; i++)
        if (tfc_xla_input(x, i)->shape.count == 0 && tfc_xla_equals(tfc_xla_input(x, i), number))
            return tfc_xla_input(x, 1 - i);
    return NULL;
}

static xla_value argument_of(xla_value x, const char *type) {
    return x && tfc_xla_is(x, type) ? tfc_xla_input(x, 0) : NULL;
}

/* The coefficients start with that of the highest power. */
static xla_value polynomial(xla_builder *b, xla_value x, size_t count, const float *coefficients) {
    xla_value sum = tfc_xla_number(b, TF_FLOAT, coefficients[0]);
    for (size_t i = 1; i < count; i++)
        sum = tfc_xla_with_number(b, "AddV2", tfc_xla_mul(b, sum, x), coefficients[i]);
    return sum;
}

/* The approximation of erfc for float from the Cephes library, as StableHLO's exporter expands it. */
static xla_value expanded_erfc(xla_builder *b, xla_value x) {
    static const float below_one[] = {7.853861353153693E-5F,  -8.010193625184903E-4F, 5.188327685732524E-3F,
                                      -2.685381193529856E-2F, 1.128358514861418E-1F,  -3.761262582423300E-1F,
                                      1.128379165726710F};
    static const float below_two[] = {2.326819970068386E-2F,  -1.387039388740657E-1F, 3.687424674597105E-1F,
                                      -5.824733027278666E-1F, 6.210004621745983E-1F,  -4.944515323274145E-1F,
                                      3.404879937665872E-1F,  -2.741127028184656E-1F, 5.638259427386472E-1F};
    static const float beyond[] = {-1.047766399936249E+1F, 1.297719955372516E+1F, -7.495518717768503F,
                                   2.921019019210786F,     -1.015265279202700F,   4.218463358204948E-1F,
                                   -2.820767439740514E-1F, 5.641895067754075E-1F};
    const double least_exponent = -88.72283905206835;
    xla_value zero = tfc_xla_number(b, TF_FLOAT, 0), one = tfc_xla_number(b, TF_FLOAT, 1);
    xla_value square = tfc_xla_mul(b, x, x), exponent = tfc_xla_unary(b, "Neg", square);
    xla_value size = tfc_xla_unary(b, "Abs", x), inverse_square = tfc_xla_binary(b, "RealDiv", one, square);
    xla_value series = tfc_xla_select(b, tfc_xla_test_number(b, "Less", size, 2),
                                      polynomial(b, inverse_square, TFC_COUNT_OF(below_two), below_two),
                                      polynomial(b, inverse_square, TFC_COUNT_OF(beyond), beyond));
    xla_value decay = tfc_xla_mul(b, tfc_xla_unary(b, "Exp", exponent), tfc_xla_binary(b, "RealDiv", one, size));
    xla_value tail = tfc_xla_select(b, tfc_xla_test_number(b, "Less", exponent, least_exponent), zero,
                                    tfc_xla_mul(b, decay, series));
    xla_value far =
        tfc_xla_select(b, tfc_xla_test(b, "Less", x, zero), tfc_xla_sub(b, tfc_xla_number(b, TF_FLOAT, 2), tail), tail);
    xla_value near = tfc_xla_sub(b, one, tfc_xla_mul(b, x, polynomial(b, square, TFC_COUNT_OF(below_one), below_one)));
    return tfc_xla_select(b, tfc_xla_test(b, "Less", size, one), near, far);
}

static xla_value recognize(xla_builder *b, xla_value y) {
    xla_value x;
    if ((x = beside_number(y, "Maximum", -INFINITY)))
        return x;
    if ((x = beside_number(y, "Maximum", 0)))
        return tfc_xla_unary(b, "Relu", x);
    if ((x = argument_of(beside_number(y, "Minimum", 6), "Relu")))
        return tfc_xla_unary(b, "Relu6", x);
    if (tfc_xla_is(y, "RealDiv") && (x = beside_number(y, "RealDiv", 1)) && x == tfc_xla_input(y, 1) &&
        (x = argument_of(argument_of(beside_number(x, "AddV2", 1), "Exp"), "Neg")))
        return tfc_xla_unary(b, "Sigmoid", x);
    if ((x = argument_of(beside_number(argument_of(y, "SelectV2"), "Less", 1), "Abs")) && x->dtype == TF_FLOAT &&
        expanded_erfc(b, x) == y)
        return tfc_xla_unary(b, "Erfc", x);
    return y;
}

xla_value tfc_xla_recognize(xla_builder *b, xla_value x) {
    xla_value compact = tfc_xla_compact(x);
    xla_value known = tfc_dtype_is(x->dtype, TFC_FLOATS | TFC_HALVES) ? recognize(b, compact) : compact;
    return known == compact ? x : x == compact ? known : tfc_xla_broadcast(b, known, x->shape);
}
