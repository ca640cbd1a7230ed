/* The gradient rules of matrix products. */
#pragma once

#include "graph/gradient.h"

tfc_gradient_rule tfc_matmul_grad, tfc_batch_matmul_grad, tfc_einsum_grad;
