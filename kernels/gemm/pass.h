/* The unit of work that a product is cut into. */
#pragma once

#include "kernels/channel_steps.h"
#include "kernels/gemm/tile.h"

/* One pass of all rows of A over a slice of one panel of B. Every pointer is at the slice's first row or column. */
typedef struct pass {
    const tfc_gemm *product;
    const float *a, *b, *addend;
    float *c;
    const size_t *tap_offsets;
    size_t taps, depth, b_stride, columns;
    bool accumulates;        /* C holds the sums of earlier slices. */
    tfc_channel_steps steps; /* These and the addend are for the last slice alone. */
    bool has_vector_steps, clamps;
    /* The tiles share out the fetching of the next slice, so that it arrives evenly while this one is in use. This
     * may run past the end of B, and so is not a pointer. */
    uintptr_t prefetch;
    size_t prefetch_step;
} pass;

static inline size_t a_offset(const tfc_gemm *g, size_t row) {
    return g->a_rows ? g->a_rows[row] : row * g->a_stride;
}

static inline size_t c_offset(const tfc_gemm *g, size_t row) {
    return g->c_rows ? g->c_rows[row] : row * g->c_stride;
}

/* Points the pass at the panel of a column, in the slice that starts at row b_row of B. */
static inline void aim_pass(pass *p, size_t b_row, size_t column, bool last) {
    const tfc_gemm *g = p->product;
    p->columns = TFC_MIN(g->n - column, PANEL_WIDTH);
    p->b_stride = g->b_stride ? g->b_stride : panel_width(g->n - column);
    p->b = (const float *)g->b + (g->b_stride ? column : column * g->taps * g->depth) + b_row * p->b_stride;
    p->c = (float *)g->c + column;
    p->addend = last && g->addend ? g->addend + column : NULL;
    p->steps = last ? tfc_steps_from(&g->steps, column) : TFC_NO_STEPS;
}

/* Completes and stores the vector of C that starts at a column of the panel, in the row at `offset`. */
VEC_INLINE void store_vector(const pass *p, size_t offset, size_t column, vf32 sum) {
    const size_t lanes = p->columns - column, at = offset + column;
    if (p->accumulates)
        sum = vf32_add(sum, vf32_load_upto(p->c + at, lanes));
    vf32_store_upto(p->c + at, finish_vector(sum, &p->steps, column, lanes, p->addend ? p->addend + at : NULL), lanes);
}

/* For at most NARROW_COLUMNS columns and TFC_GEMM_SLICE rows of B. */
void ISA(tfc_gemm_narrow_pass)(const pass *p);

/* The whole of a product of one row, whose B is not packed. */
void ISA(tfc_gemm_stream)(const tfc_gemm *g, const size_t *tap_offsets);

/* For one row and a slice of a packed B. It does the first columns, in whole panels, and says how many. */
size_t ISA(tfc_gemm_passes_abreast)(pass *p, size_t b_row, bool last);

/* Skipping zeros pays where a core loads as many vectors as it multiplies. */
#define GEMM_SKIPS_ZEROS (VF32_LANES > 4 && !VEC_FOR_SIZE)

enum { SPARSE_WIDTH = 8 * VF32_LANES, LEAST_SPARSE_ROWS = 12, LEAST_SPARSE_DEPTH = 32 };

/* These two are for a slice of a packed B, and for sizes no less than those. The first judges from a sample of A
 * whether the second is faster than tiles. That does the first columns, in multiples of SPARSE_WIDTH, and says how
 * many.
 */
bool ISA(tfc_gemm_is_sparse)(const pass *p);
size_t ISA(tfc_gemm_sparse_passes)(pass *p, size_t b_row, bool last);
