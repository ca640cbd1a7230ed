/* The steps that usually lie around a rounding to 16 bits, in one pass. */
#pragma once

#include "kernels/elementwise/elementwise.h"
#include "kernels/matrix.h"

/* clamp(round(round(y) * scale + offset)), with the bits that a loop for each step would give. */
typedef struct tfc_rounded_steps {
    tfc_float_op rounding;
    bool rounds_first;
    const float *scale, *offset; /* An element for each of y's, or NULL where there is no such step. */
    tfc_clamp clamp;
} tfc_rounded_steps;

typedef void tfc_rounded_steps_kernel(size_t n, const tfc_rounded_steps *steps, float *y);
