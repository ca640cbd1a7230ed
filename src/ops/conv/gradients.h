/* The gradient rules of convolutions. */
#pragma once

#include "graph/gradient.h"

tfc_gradient_rule tfc_conv2d_grad, tfc_depthwise_grad, tfc_transposed_conv2d_grad;
