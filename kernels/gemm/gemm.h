/* Float matrix products on register tiles, with addressing general enough for convolution. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "kernels/matrix.h"

/* C = steps(A * B), where C is m x n. Strides and offsets count floats.
 *
 * A row of A is `taps` runs of `depth` floats, which is how a convolution reads its input in place: a row is an output
 * pixel, and a tap is a position under the filter. B has taps * depth rows. */
typedef struct tfc_gemm {
    size_t m, n, depth, taps;
    const size_t *tap_offsets; /* Where each run starts within a row of A. May be NULL for a single tap. */

    const float *a;
    size_t a_stride;
    const size_t *a_rows; /* If not NULL, where each row starts, in place of a_stride. */

    const float *b;
    size_t b_stride; /* 0 if B is packed. Otherwise B is read where it lies, in whole vectors of `lanes`. */

    float *c;
    size_t c_stride;
    const size_t *c_rows; /* If not NULL, where each row starts, in place of c_stride. */
    bool c_is_cold;       /* It is unlikely to be in the cache, so that each tile is worth fetching ahead. */
    bool accumulates;     /* C holds a part of each sum already. */

    tfc_channel_steps steps; /* A channel is a column. */
    const float *addend;     /* Laid out like C, or NULL. It does not overlap C. */

    /* Optional: memory that the caller will want next, to be fetched meanwhile. It need not exist. */
    uintptr_t upcoming;
    size_t upcoming_floats;
} tfc_gemm;

enum {
    /* The most rows of a packed panel in one pass: with the caller's block of A, two such slices fit in L2. Each slice
     * is summed from zero, which keeps the small terms of a long sum from being rounded away. */
    TFC_GEMM_SLICE = 512,
    /* The most rows of a B that is not packed. Its slices are much thinner, so more would lose accuracy. */
    TFC_GEMM_UNPACKED_DEPTH = 8192,
    TFC_GEMM_WIDEST_PANEL = 64,
};

/* Packed, B is a sequence of panels of `panel_width` columns, each of them row-major. The last is only as wide as it
 * must be, rounded up with zeros to a multiple of `lanes`. So the panel of column j starts at j * rows. */
typedef struct tfc_gemm_kernels {
    size_t lanes, panel_width;
    size_t tile_rows;      /* Products run best on multiples of this many rows. */
    size_t narrow_columns; /* Up to this many cost what they hold, and not a whole vector. */

    /* Packs b as rows first_row onwards of a packed matrix of total_rows rows. */
    void (*pack)(const tfc_matrix *b, float *packed, size_t first_row, size_t total_rows);
    /* The reverse, bit for bit. It writes to `data`, which stands in for b's own. */
    void (*unpack)(const tfc_matrix *b, float *data, const float *packed, size_t first_row, size_t total_rows);

    /* Copies a to dense row-major order. */
    void (*gather)(const tfc_matrix *a, float *dense);

    /* Blocks over depth and columns. The caller blocks over rows, so that its part of A stays in cache. */
    void (*multiply)(const tfc_gemm *product);

    /* y[i * y_stride] = the dot product of x and row i of a, whose column stride must be 1. */
    void (*dot_rows)(const tfc_matrix *a, const float *x, float *y, size_t y_stride);
} tfc_gemm_kernels;

/* The floats in a packed matrix. */
static inline size_t tfc_packed_size(const tfc_gemm_kernels *kernels, size_t rows, size_t columns) {
    return rows * ((columns + kernels->lanes - 1) & ~(kernels->lanes - 1));
}
