/* What the products, convolutions and poolings have in common: strided matrices, and what follows a sum. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

#include "kernels/sizes.h"

/* Element (i, j) is i * row_stride + j * column_stride elements past `data`. */
typedef struct tfc_matrix {
    const void *data;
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

/* The steps that kernels take on a finished sum while it is in a register, in this order:
 *
 *     clamp((sum + bias - mean) * scale + offset + addend)
 *
 * Each vector has a value for every channel, or is NULL where there is no such step. An offset needs a scale. The
 * addend has a value for every result, and so is given beside the output. */
typedef struct tfc_channel_steps {
    const float *bias, *mean, *scale, *offset;
    tfc_clamp clamp;
} tfc_channel_steps;

#define TFC_NO_STEPS ((tfc_channel_steps){.clamp = TFC_NO_CLAMP})

/* The same steps for the channels from `first` on. */
static inline tfc_channel_steps tfc_steps_from(const tfc_channel_steps *steps, size_t first) {
    return (tfc_channel_steps){
        .bias = steps->bias ? steps->bias + first : NULL,
        .mean = steps->mean ? steps->mean + first : NULL,
        .scale = steps->scale ? steps->scale + first : NULL,
        .offset = steps->offset ? steps->offset + first : NULL,
        .clamp = steps->clamp,
    };
}
