/* The gradient rules of poolings. */
#pragma once

#include "graph/gradient.h"

tfc_gradient_rule tfc_max_pool_grad, tfc_avg_pool_grad, tfc_fractional_max_pool_grad, tfc_fractional_avg_pool_grad;
