/* The gradient rules of normalisations. */
#pragma once

#include "graph/gradient.h"

tfc_gradient_rule tfc_softmax_grad, tfc_log_softmax_grad, tfc_cross_entropy_grad, tfc_lrn_grad, tfc_batch_norm_grad;
