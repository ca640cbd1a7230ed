/* The gradient rules of resizing and cropping. */
#pragma once

#include "graph/gradient.h"

tfc_gradient_rule tfc_nearest_grad, tfc_bilinear_grad, tfc_bicubic_grad, tfc_scale_and_translate_grad, tfc_crop_grad;
