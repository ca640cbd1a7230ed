/* The typed loops of the general convolution, for float, double and int32. */
#pragma once

#include "ops/conv/convolution.h"

/* A convolution with one input channel in each group, which is too thin for matrix products. */
typedef struct tfc_channelwise {
    const tfc_conv *conv;
    void *input, *filter, *output;
} tfc_channelwise;

/* Visitors of a tfc_channelwise. They add to the tensor that is computed. */
extern const tfc_window_visitor tfc_convolve_channels[TFC_DTYPE_COUNT];
