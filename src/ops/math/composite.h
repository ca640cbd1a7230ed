/* Functions in single precision that are put together from the vector kernels. Each is a tfc_elementwise's
 * `composite`. */
#pragma once

#include <stddef.h>

/* Of floats. */
void tfc_asin_loop(size_t n, const void *const in[], void *out);
void tfc_acos_loop(size_t n, const void *const in[], void *out);
void tfc_atanh_loop(size_t n, const void *const in[], void *out);
void tfc_xlogy_loop(size_t n, const void *const in[], void *out);
void tfc_xlog1py_loop(size_t n, const void *const in[], void *out);

/* Of complex64. */
void tfc_angle_loop(size_t n, const void *const in[], void *out);
void tfc_complex_exp_loop(size_t n, const void *const in[], void *out);
