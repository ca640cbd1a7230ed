/* Facts about number types, and a step on their elements, that several families of ops need. */
#pragma once

#include <float.h>

#include "op/op.h"

/* The greatest finite value of a float type of any width, or 0 for other types. */
static inline double tfc_largest_float(TF_DataType dtype) {
    static const double largest[TFC_DTYPE_COUNT] = {
        [TF_HALF] = 65504, [TF_BFLOAT16] = 0x1.fep127, [TF_FLOAT] = FLT_MAX, [TF_DOUBLE] = DBL_MAX};
    return largest[dtype];
}

/* The type of a complex number's parts. Any other is its own. */
static inline TF_DataType tfc_real_dtype(TF_DataType dtype) {
    return dtype == TF_COMPLEX64 ? TF_FLOAT : dtype == TF_COMPLEX128 ? TF_DOUBLE : dtype;
}

/* Real numbers stay as they are. */
static inline void tfc_conjugate_in_place(tfc_tensor *tensor) {
    for (size_t i = 0; tensor->dtype == TF_COMPLEX64 && i < tensor->count; i++)
        ((float *)tensor->data)[2 * i + 1] *= -1;
    for (size_t i = 0; tensor->dtype == TF_COMPLEX128 && i < tensor->count; i++)
        ((double *)tensor->data)[2 * i + 1] *= -1;
}
