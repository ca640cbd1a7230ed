/* Convolutions with a filter that is no weight, many channels, and many taps that fall on padding. */
#pragma once

#include "ops/conv/convolution.h"

bool tfc_suits_single_taps(const tfc_runtime *runtime, const tfc_conv *conv, TF_DataType dtype);
/* As tfc_convolve_patches. */
TFC_NODISCARD TF_Code tfc_convolve_single_taps(const tfc_call *k, const tfc_conv_tensors *tensors);
