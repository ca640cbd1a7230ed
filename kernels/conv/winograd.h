/* The transforms of Winograd's F(4x4, 3x3), which convolves a 6x6 patch in 36 multiplications in place of 144. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "kernels/matrix.h"

enum {
    TFC_WINOGRAD_FILTER = 3,
    TFC_WINOGRAD_TILE = 4,
    TFC_WINOGRAD_PATCH = TFC_WINOGRAD_TILE + TFC_WINOGRAD_FILTER - 1,
    TFC_WINOGRAD_POINTS = TFC_WINOGRAD_PATCH * TFC_WINOGRAD_PATCH,
    TFC_WINOGRAD_GROUP = 4,
};

/* Where a tile of output goes. At the image's edge it has fewer than four rows or columns. */
typedef struct tfc_winograd_tile {
    float *y;
    const float *bias, *addend; /* Either may be NULL. The addend is laid out like y. */
    size_t rows, columns, channels;
    size_t row_stride, column_stride;
    tfc_clamp clamp;
} tfc_winograd_tile;

/* The products of a group of tiles with the filters of one vector of output channels. */
typedef struct tfc_winograd_group {
    const float *taps;   /* [channels][9][lanes], from `pack`. */
    const float *inputs; /* [vector of channels][point][tile][lanes] */
    size_t channels;
    float *sums; /* [point][tile][lanes] */
    /* Memory to fetch meanwhile, which need not exist. It moves on by the step, in bytes, six times for each channel.
     */
    uintptr_t upcoming;
    size_t upcoming_step;
} tfc_winograd_group;

/* In the transformed domain, point p of each array starts p * stride floats in. These arrays are read and written in
 * whole vectors, so their channels need room up to a multiple of the gemm family's `lanes`. */
typedef struct tfc_winograd_kernels {
    /* Transforms the patch whose pixels, row by row, are at `pixels`. Vectors of channels go vector_stride apart. */
    void (*input)(const float *const pixels[TFC_WINOGRAD_POINTS], size_t channels, float *points, size_t stride,
                  size_t vector_stride);

    /* Gives the six points of one row for `count` filters, whose nine taps lie tap_stride apart. */
    void (*filter)(size_t row, const float *taps, size_t tap_stride, size_t count, float *points, size_t stride);

    /* Turns the sums of products of the above into output. */
    void (*output)(const float *points, size_t stride, const tfc_winograd_tile *tile);

    /* In place of `filter` and matrix products; NULL where there are too few registers. The filter is
     * [9][inputs][outputs], and its outputs are multiplied by `scale` unless that is NULL. */
    void (*pack)(const float *filter, size_t inputs, size_t outputs, const float *scale, float *packed);
    void (*multiply)(tfc_winograd_group *group);
} tfc_winograd_kernels;
