/* What the products, convolutions and poolings have in common: strided matrices and output bounds. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

#include "kernels/sizes.h"

/* Element (i, j) is data[i * row_stride + j * column_stride]. */
typedef struct tfc_matrix {
    const float *data;
    size_t rows, columns;
    size_t row_stride, column_stride;
} tfc_matrix;

/* Bounds on a result, as Relu and Relu6 set them. NaN passes through. */
typedef struct tfc_clamp {
    float low, high;
} tfc_clamp;

#define TFC_NO_CLAMP ((tfc_clamp){-INFINITY, INFINITY})

static inline bool tfc_clamps(tfc_clamp clamp) {
    return clamp.low != -INFINITY || clamp.high != INFINITY;
}
