/* The way into OpenBLAS, which also holds LAPACK. It is loaded on first use, and serves one caller at a time. */
#pragma once

#include "base/dynamic_library.h"

/* The first members of a tfc_dynamic_library, which goes on to name the routines that its user wants. */
#define TFC_OPENBLAS .soname = "libopenblas.so.0", .package = "libopenblas0"

/* Loads `routines` and takes the lock under which they may be called. Never do so from a task of the pool.
 *
 * The routines print on a bad argument, and LAPACK's may never return from input that is not finite: check both first.
 * Dimensions and strides are int. */
TFC_NODISCARD TF_Code tfc_blas_enter(tfc_dynamic_library *routines, TF_Status *status);
/* Follows each tfc_blas_enter that succeeded. */
void tfc_blas_leave(void);
