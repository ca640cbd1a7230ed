/* The ops that carry a gradient back through a function, given the function's result. */
#include "compute/elementwise.h"

#define TFC_TEMPLATE "ops/math/derivative.inc"
#define TFC_KINDS (TFC_FLOATS | TFC_COMPLEXES)
#include "tensor/each_type.h"

#define DERIVATIVE(name)                                                                                               \
    TFC_ELEMENTWISE_SHAPED(tfc_equal_operands_shape, .loops = TFC_LOOPS(TFC_BY_FLOATS(name), TFC_BY_COMPLEXES(name)))

const tfc_op tfc_op_SigmoidGrad = {DERIVATIVE(sigmoid_grad)};
const tfc_op tfc_op_TanhGrad = {DERIVATIVE(tanh_grad)};
const tfc_op tfc_op_ReciprocalGrad = {DERIVATIVE(reciprocal_grad)};
const tfc_op tfc_op_InvGrad = {DERIVATIVE(reciprocal_grad)};
const tfc_op tfc_op_SqrtGrad = {DERIVATIVE(sqrt_grad)};
const tfc_op tfc_op_RsqrtGrad = {DERIVATIVE(rsqrt_grad)};
