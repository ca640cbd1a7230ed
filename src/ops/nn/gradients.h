/* The gradient rules of layers. */
#pragma once

#include "graph/gradient.h"

tfc_gradient_rule tfc_relu_grad, tfc_relu6_grad, tfc_leaky_relu_grad, tfc_leaky_relu_grad_grad, tfc_softplus_grad,
    tfc_softsign_grad, tfc_elu_grad, tfc_selu_grad, tfc_softmax_grad, tfc_log_softmax_grad, tfc_cross_entropy_grad,
    tfc_bias_add_grad, tfc_conv2d_grad, tfc_depthwise_grad, tfc_transposed_conv2d_grad, tfc_max_pool_grad,
    tfc_avg_pool_grad, tfc_fractional_max_pool_grad, tfc_fractional_avg_pool_grad, tfc_lrn_grad, tfc_batch_norm_grad;
