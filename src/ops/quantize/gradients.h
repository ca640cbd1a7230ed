/* The gradient rules of quantization. */
#pragma once

#include "graph/gradient.h"

tfc_gradient_rule tfc_round_trip_grad;
