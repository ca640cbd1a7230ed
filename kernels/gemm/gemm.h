/* Matrix products on register tiles, with addressing general enough for convolution. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "kernels/elementwise/elementwise.h"
#include "kernels/matrix.h"

/* C = steps(A * B), where C is m x n. Strides and offsets count elements, of the types that the kernels name.
 *
 * A row of A is `taps` runs of `depth` elements, which is how a convolution reads its input in place: a row is an
 * output pixel, and a tap is a position under the filter. B has taps * depth rows. */
typedef struct tfc_gemm {
    size_t m, n, depth, taps;
    const size_t *tap_offsets; /* Where each run starts within a row of A. May be NULL for a single tap. */
    size_t block_words;        /* Only for the kernels of kernels/integer. It divides `depth`. */

    const void *a;
    size_t a_stride;
    const size_t *a_rows; /* If not NULL, where each row starts, in place of a_stride. */

    const void *b;
    size_t b_stride; /* 0 if B is packed. Otherwise B is read where it lies, in whole vectors of `lanes`. */

    void *c;
    size_t c_stride;
    const size_t *c_rows; /* If not NULL, where each row starts, in place of c_stride. */
    bool c_is_cold;       /* It is unlikely to be in the cache, so that each tile is worth fetching ahead. */
    bool accumulates;     /* C holds a part of each sum already. */

    /* These two are for a C of floats. One of doubles takes only the bias, which is then of doubles, and the clamp. */
    tfc_channel_steps steps; /* A channel is a column. */
    const float *addend;     /* Laid out like C, or NULL. It does not overlap C. */
    bool rounds;             /* The steps end in the kernels' `rounding`. */

    /* Optional: memory that the caller will want next, to be fetched meanwhile. It need not exist. */
    uintptr_t upcoming;
    size_t upcoming_floats;
} tfc_gemm;

enum {
    /* The most rows of a packed panel in one pass: with the caller's block of A, two such slices fit in L2. Each slice
     * is summed from zero, which keeps the small terms of a long sum from being rounded away. */
    TFC_GEMM_SLICE = 512,
    TFC_GEMM_WIDEST_PANEL = 64,
};

/* A brain float of four bytes is a float that is known to hold a bfloat16 number. */
typedef enum tfc_number_kind { TFC_NUMBER_FLOAT, TFC_NUMBER_BRAIN_FLOAT, TFC_NUMBER_INTEGER } tfc_number_kind;

typedef struct tfc_number_type {
    tfc_number_kind kind;
    size_t size; /* In bytes. */
} tfc_number_type;

static inline bool tfc_same_number_type(tfc_number_type a, tfc_number_type b) {
    return a.kind == b.kind && a.size == b.size;
}

/* One way to multiply matrices. The code that shares out a product and cuts it into blocks knows only this record. */
typedef struct tfc_gemm_kernels {
    tfc_number_type a, b, c; /* As the caller holds them. */
    tfc_number_type sums;    /* As they are added up. */
    unsigned feature;        /* The tfc_x86_feature that it needs beyond its instruction set, or 0. */
    tfc_float_op rounding;   /* The rounding to a 16-bit type that it can take in registers, or none. */

    /* Packed, B is a sequence of panels of `panel_width` columns. The last is only as wide as it must be, rounded up
     * with zeros to a multiple of `lanes`. So the panel of column j starts packed_bytes(rows, j) bytes in. */
    size_t lanes, panel_width;
    size_t (*packed_bytes)(size_t rows, size_t columns); /* A multiple of the size of b. */
    size_t tile_rows;                                    /* Products run best on multiples of this many rows. */
    size_t narrow_columns; /* Up to this many cost what they hold, and not a whole vector. */
    size_t unpacked_depth; /* Up to this many rows, `multiply` can read a B that is not packed. */

    /* Packs b as rows first_row onwards of a packed matrix of total_rows rows. */
    void (*pack)(const tfc_matrix *b, void *packed, size_t first_row, size_t total_rows);
    /* The reverse, bit for bit, or NULL if packing loses any. It writes to `data`, which stands in for b's own. */
    void (*unpack)(const tfc_matrix *b, void *data, const void *packed, size_t first_row, size_t total_rows);

    /* Optional: gives this packed form, in place, to a matrix that the float kernels have packed. Its numbers must
     * all be of b's type. */
    void (*repack_floats)(void *packed, size_t rows, size_t columns);

    /* Copies a to dense row-major order. */
    void (*gather)(const tfc_matrix *a, void *dense);
    /* `gather` also takes the `rounding` and changes the form of each row, and `multiply` takes no other. It can do so
     * in place, if the column stride is 1. */
    bool always_gathers;

    /* Blocks over depth and columns. The caller blocks over rows, so that its part of A stays in cache. */
    void (*multiply)(const tfc_gemm *product);

    /* Optional: y[i * y_stride] = the dot product of x and row i of a, whose column stride must be 1. */
    void (*dot_rows)(const tfc_matrix *a, const void *x, void *y, size_t y_stride);
} tfc_gemm_kernels;

/* The length of a packed matrix, in elements of B's type. */
static inline size_t tfc_packed_size(const tfc_gemm_kernels *kernels, size_t rows, size_t columns) {
    return kernels->packed_bytes(rows, columns) >> __builtin_ctzl(kernels->b.size);
}
