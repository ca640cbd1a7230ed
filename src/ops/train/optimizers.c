/* The optimisers. Each rule serves dense and sparse gradients, and both kinds of variable. */
#include "ops/train/apply.h"

#define TFC_TEMPLATE "ops/train/optimizers.inc"
#define TFC_KINDS (TFC_FLOATS | TFC_COMPLEXES)
#include "tensor/each_type.h"

#define OPTIMIZER(rule)                                                                                                \
    { .flags = TFC_OP_MAKES_OUTPUTS, .shape = tfc_apply_shape, .run = tfc_apply_run, .data = (rule) }

static const tfc_update_rule gradient_descent[TFC_DTYPE_COUNT] = {TFC_BY_FLOATS(gradient_descent),
                                                                  TFC_BY_COMPLEXES(gradient_descent)};
const tfc_op tfc_op_ApplyGradientDescent = OPTIMIZER(gradient_descent);
const tfc_op tfc_op_ResourceApplyGradientDescent = OPTIMIZER(gradient_descent);

static const tfc_update_rule adadelta[TFC_DTYPE_COUNT] = {TFC_BY_FLOATS(adadelta), TFC_BY_COMPLEXES(adadelta)};
const tfc_op tfc_op_ApplyAdadelta = OPTIMIZER(adadelta);
const tfc_op tfc_op_ResourceApplyAdadelta = OPTIMIZER(adadelta);
const tfc_op tfc_op_SparseApplyAdadelta = OPTIMIZER(adadelta);
const tfc_op tfc_op_ResourceSparseApplyAdadelta = OPTIMIZER(adadelta);

static const tfc_update_rule adagrad[TFC_DTYPE_COUNT] = {TFC_BY_FLOATS(adagrad), TFC_BY_COMPLEXES(adagrad)};
const tfc_op tfc_op_ApplyAdagrad = OPTIMIZER(adagrad);
const tfc_op tfc_op_ResourceApplyAdagrad = OPTIMIZER(adagrad);
const tfc_op tfc_op_SparseApplyAdagrad = OPTIMIZER(adagrad);
const tfc_op tfc_op_ResourceSparseApplyAdagrad = OPTIMIZER(adagrad);
const tfc_op tfc_op_ApplyAdagradV2 = OPTIMIZER(adagrad);
const tfc_op tfc_op_ResourceApplyAdagradV2 = OPTIMIZER(adagrad);
const tfc_op tfc_op_SparseApplyAdagradV2 = OPTIMIZER(adagrad);
const tfc_op tfc_op_ResourceSparseApplyAdagradV2 = OPTIMIZER(adagrad);

static const tfc_update_rule momentum[TFC_DTYPE_COUNT] = {TFC_BY_FLOATS(momentum), TFC_BY_COMPLEXES(momentum)};
const tfc_op tfc_op_ApplyMomentum = OPTIMIZER(momentum);
const tfc_op tfc_op_ResourceApplyMomentum = OPTIMIZER(momentum);
const tfc_op tfc_op_SparseApplyMomentum = OPTIMIZER(momentum);
const tfc_op tfc_op_ResourceSparseApplyMomentum = OPTIMIZER(momentum);

static const tfc_update_rule keras_momentum[TFC_DTYPE_COUNT] = {TFC_BY_FLOATS(keras_momentum),
                                                                TFC_BY_COMPLEXES(keras_momentum)};
const tfc_op tfc_op_ResourceApplyKerasMomentum = OPTIMIZER(keras_momentum);
const tfc_op tfc_op_ResourceSparseApplyKerasMomentum = OPTIMIZER(keras_momentum);

static const tfc_update_rule adam[TFC_DTYPE_COUNT] = {TFC_BY_FLOATS(adam), TFC_BY_COMPLEXES(adam)};
const tfc_op tfc_op_ApplyAdam = OPTIMIZER(adam);
const tfc_op tfc_op_ResourceApplyAdam = OPTIMIZER(adam);

static const tfc_update_rule rms_prop[TFC_DTYPE_COUNT] = {TFC_BY_FLOATS(rms_prop), TFC_BY_COMPLEXES(rms_prop)};
const tfc_op tfc_op_ApplyRMSProp = OPTIMIZER(rms_prop);
const tfc_op tfc_op_ResourceApplyRMSProp = OPTIMIZER(rms_prop);
const tfc_op tfc_op_SparseApplyRMSProp = OPTIMIZER(rms_prop);
const tfc_op tfc_op_ResourceSparseApplyRMSProp = OPTIMIZER(rms_prop);

static const tfc_update_rule centered_rms_prop[TFC_DTYPE_COUNT] = {TFC_BY_FLOATS(centered_rms_prop),
                                                                   TFC_BY_COMPLEXES(centered_rms_prop)};
const tfc_op tfc_op_ApplyCenteredRMSProp = OPTIMIZER(centered_rms_prop);
const tfc_op tfc_op_ResourceApplyCenteredRMSProp = OPTIMIZER(centered_rms_prop);
const tfc_op tfc_op_SparseApplyCenteredRMSProp = OPTIMIZER(centered_rms_prop);
const tfc_op tfc_op_ResourceSparseApplyCenteredRMSProp = OPTIMIZER(centered_rms_prop);

static const tfc_update_rule amsgrad[TFC_DTYPE_COUNT] = {TFC_BY_FLOATS(amsgrad)};
const tfc_op tfc_op_ResourceApplyAdamWithAmsgrad = OPTIMIZER(amsgrad);

static const tfc_update_rule ada_max[TFC_DTYPE_COUNT] = {TFC_BY_FLOATS(ada_max)};
const tfc_op tfc_op_ApplyAdaMax = OPTIMIZER(ada_max);
const tfc_op tfc_op_ResourceApplyAdaMax = OPTIMIZER(ada_max);

static const tfc_update_rule adagrad_da[TFC_DTYPE_COUNT] = {TFC_BY_FLOATS(adagrad_da)};
const tfc_op tfc_op_ApplyAdagradDA = OPTIMIZER(adagrad_da);
const tfc_op tfc_op_ResourceApplyAdagradDA = OPTIMIZER(adagrad_da);
const tfc_op tfc_op_SparseApplyAdagradDA = OPTIMIZER(adagrad_da);
const tfc_op tfc_op_ResourceSparseApplyAdagradDA = OPTIMIZER(adagrad_da);

static const tfc_update_rule proximal_descent[TFC_DTYPE_COUNT] = {TFC_BY_FLOATS(proximal_descent)};
const tfc_op tfc_op_ApplyProximalGradientDescent = OPTIMIZER(proximal_descent);
const tfc_op tfc_op_ResourceApplyProximalGradientDescent = OPTIMIZER(proximal_descent);
const tfc_op tfc_op_SparseApplyProximalGradientDescent = OPTIMIZER(proximal_descent);
const tfc_op tfc_op_ResourceSparseApplyProximalGradientDescent = OPTIMIZER(proximal_descent);

static const tfc_update_rule proximal_adagrad[TFC_DTYPE_COUNT] = {TFC_BY_FLOATS(proximal_adagrad)};
const tfc_op tfc_op_ApplyProximalAdagrad = OPTIMIZER(proximal_adagrad);
const tfc_op tfc_op_ResourceApplyProximalAdagrad = OPTIMIZER(proximal_adagrad);
const tfc_op tfc_op_SparseApplyProximalAdagrad = OPTIMIZER(proximal_adagrad);
const tfc_op tfc_op_ResourceSparseApplyProximalAdagrad = OPTIMIZER(proximal_adagrad);

static const tfc_update_rule ftrl[TFC_DTYPE_COUNT] = {TFC_BY_FLOATS(ftrl)};
const tfc_op tfc_op_ApplyFtrl = OPTIMIZER(ftrl);
const tfc_op tfc_op_ResourceApplyFtrl = OPTIMIZER(ftrl);
const tfc_op tfc_op_SparseApplyFtrl = OPTIMIZER(ftrl);
const tfc_op tfc_op_ResourceSparseApplyFtrl = OPTIMIZER(ftrl);
const tfc_op tfc_op_ApplyFtrlV2 = OPTIMIZER(ftrl);
const tfc_op tfc_op_ResourceApplyFtrlV2 = OPTIMIZER(ftrl);
const tfc_op tfc_op_SparseApplyFtrlV2 = OPTIMIZER(ftrl);
const tfc_op tfc_op_ResourceSparseApplyFtrlV2 = OPTIMIZER(ftrl);

static const tfc_update_rule add_sign[TFC_DTYPE_COUNT] = {TFC_BY_FLOATS(add_sign)};
const tfc_op tfc_op_ApplyAddSign = OPTIMIZER(add_sign);
const tfc_op tfc_op_ResourceApplyAddSign = OPTIMIZER(add_sign);

static const tfc_update_rule power_sign[TFC_DTYPE_COUNT] = {TFC_BY_FLOATS(power_sign)};
const tfc_op tfc_op_ApplyPowerSign = OPTIMIZER(power_sign);
const tfc_op tfc_op_ResourceApplyPowerSign = OPTIMIZER(power_sign);
