/* The gradient rules of reductions. */
#pragma once

#include "graph/gradient.h"

tfc_gradient_rule tfc_sum_grad, tfc_mean_grad, tfc_extreme_grad, tfc_prod_grad, tfc_l2_loss_grad, tfc_cumsum_grad,
    tfc_segment_sum_grad, tfc_segment_extreme_grad;
