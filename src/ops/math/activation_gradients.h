/* The gradient rules of activations and biases. */
#pragma once

#include "graph/gradient.h"

tfc_gradient_rule tfc_relu_grad, tfc_relu6_grad, tfc_leaky_relu_grad, tfc_leaky_relu_grad_grad, tfc_softplus_grad,
    tfc_softsign_grad, tfc_elu_grad, tfc_selu_grad, tfc_bias_add_grad;
