/* The gradient rules of element-wise functions. */
#pragma once

#include "graph/gradient.h"

tfc_gradient_rule tfc_abs_grad, tfc_neg_grad, tfc_sign_grad, tfc_reciprocal_grad, tfc_square_grad, tfc_sqrt_grad,
    tfc_rsqrt_grad, tfc_exp_grad, tfc_expm1_grad, tfc_log_grad, tfc_log1p_grad, tfc_sin_grad, tfc_cos_grad,
    tfc_tan_grad, tfc_asin_grad, tfc_acos_grad, tfc_atan_grad, tfc_sinh_grad, tfc_cosh_grad, tfc_tanh_grad,
    tfc_asinh_grad, tfc_acosh_grad, tfc_atanh_grad, tfc_sigmoid_grad, tfc_erf_grad, tfc_erfinv_grad, tfc_ndtri_grad,
    tfc_lgamma_grad, tfc_conj_grad, tfc_real_grad, tfc_imag_grad, tfc_angle_grad, tfc_cast_grad, tfc_add_grad,
    tfc_add_n_grad, tfc_sub_grad, tfc_mul_grad, tfc_div_grad, tfc_squared_difference_grad, tfc_pow_grad,
    tfc_maximum_grad, tfc_minimum_grad, tfc_atan2_grad, tfc_complex_grad, tfc_clip_grad, tfc_select_grad;
