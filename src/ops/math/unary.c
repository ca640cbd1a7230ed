/* Signs, powers, rounding and classification of single numbers. Where a kernel takes floats, the loops leave them out.
 */
#include "compute/arithmetic.h"
#include "compute/elementwise.h"
#include "ops/math/gradients.h"

#define TFC_TEMPLATE "ops/math/unary.inc"
#define TFC_KINDS TFC_NUMBERS
#include "tensor/each_type.h"

static double complex complex_sign(double complex z) {
    return z == 0 ? 0 : z / cabs(z);
}

static double complex complex_rsqrt(double complex z) {
    return 1 / csqrt(z);
}

const tfc_op tfc_op_Neg = {
    TFC_ELEMENTWISE(TFC_F32_NEG, TFC_LOOPS([TF_DOUBLE] = neg_f64, TFC_BY_INTEGER_WIDTH(neg), TFC_BY_COMPLEXES(neg))),
    .grad = tfc_neg_grad};
const tfc_op tfc_op_Abs = {TFC_ELEMENTWISE(TFC_F32_ABS, TFC_LOOPS([TF_DOUBLE] = abs_f64, TFC_BY_SIGNED(abs))),
                           .grad = tfc_abs_grad};
const tfc_op tfc_op_Sign = {
    TFC_ELEMENTWISE(TFC_F32_SIGN, TFC_LOOPS([TF_DOUBLE] = sign_f64, TFC_BY_SIGNED(sign)), .complex_ = {complex_sign}),
    .grad = tfc_sign_grad};

const tfc_op tfc_op_Square = {
    TFC_ELEMENTWISE(TFC_F32_SQUARE,
                    TFC_LOOPS([TF_DOUBLE] = square_f64, TFC_BY_INTEGER_WIDTH(square), TFC_BY_COMPLEXES(square))),
    .grad = tfc_square_grad};
const tfc_op tfc_op_Sqrt = {TFC_ELEMENTWISE(TFC_F32_SQRT, TFC_LOOPS([TF_DOUBLE] = sqrt_f64), .complex_ = {csqrt}),
                            .grad = tfc_sqrt_grad};
const tfc_op tfc_op_Rsqrt = {
    TFC_ELEMENTWISE(TFC_F32_RSQRT, TFC_LOOPS([TF_DOUBLE] = rsqrt_f64), .complex_ = {complex_rsqrt}),
    .grad = tfc_rsqrt_grad};

static const tfc_loop reciprocals[TFC_DTYPE_COUNT] = {[TF_DOUBLE] = reciprocal_f64, TFC_BY_COMPLEXES(reciprocal)};
const tfc_op tfc_op_Reciprocal = {TFC_ELEMENTWISE(TFC_F32_RECIPROCAL, reciprocals), .grad = tfc_reciprocal_grad};
const tfc_op tfc_op_Inv = {TFC_ELEMENTWISE(TFC_F32_RECIPROCAL, reciprocals), .grad = tfc_reciprocal_grad};

const tfc_op tfc_op_Floor = {TFC_ELEMENTWISE(TFC_F32_FLOOR, TFC_LOOPS([TF_DOUBLE] = floor_f64)), .grad = tfc_no_grad};
const tfc_op tfc_op_Ceil = {TFC_ELEMENTWISE(TFC_F32_CEIL, TFC_LOOPS([TF_DOUBLE] = ceil_f64))};
const tfc_op tfc_op_Rint = {TFC_ELEMENTWISE(TFC_F32_ROUND, TFC_LOOPS([TF_DOUBLE] = rint_f64))};
const tfc_op tfc_op_Round = {TFC_ELEMENTWISE(TFC_F32_ROUND, TFC_LOOPS([TF_DOUBLE] = rint_f64), .keeps_integers = true)};

const tfc_op tfc_op_IsNan = {TFC_ELEMENTWISE(.loops = TFC_LOOPS(TFC_BY_FLOATS(is_nan)))};
const tfc_op tfc_op_IsInf = {TFC_ELEMENTWISE(.loops = TFC_LOOPS(TFC_BY_FLOATS(is_inf)))};
const tfc_op tfc_op_IsFinite = {TFC_ELEMENTWISE(.loops = TFC_LOOPS(TFC_BY_FLOATS(is_finite)))};
