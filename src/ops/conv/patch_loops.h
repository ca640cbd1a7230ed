/* The typed loops of the general convolution, for float, double and int32. */
#pragma once

#include "ops/conv/convolution.h"

/* Visitors of tfc_conv_tensors, for a convolution with one input channel in each group, which is too thin for matrix
 * products. They add to the tensor that is computed. */
extern const tfc_window_visitor tfc_convolve_channels[TFC_DTYPE_COUNT];
