/* Convolutions of many small images with few channels, of floats, doubles or int32. */
#pragma once

#include "ops/conv/convolution.h"

bool tfc_suits_interleaving(const tfc_conv *conv);
/* As tfc_convolve_patches. */
TFC_NODISCARD TF_Code tfc_convolve_interleaved(const tfc_call *k, const tfc_conv_tensors *tensors);
