/* One row of A times a large packed B. Each weight is used once, so the time is that of fetching it. A core keeps more
 * lines in flight when it follows several streams, so several panels are read side by side. */
#include "kernels/gemm/pass.h"

enum { MOST_PANELS = 6, CACHED_WEIGHTS = 1 << 16 /* A recurrent layer finds this many where it left them. */ };
_Static_assert(MOST_PANELS <= ACCUMULATORS / PANEL_VECTORS, "the sums fit the registers");

typedef vf32 row_of_sums[MOST_PANELS * PANEL_VECTORS];

/* The first of the panels is the one that the pass is aimed at. */
VEC_INLINE void sum_panels(size_t panels, const pass *p, row_of_sums result) {
    const tfc_gemm *g = p->product;
    const float *a = p->a + a_offset(g, 0), *b = p->b;
    const size_t panel_floats = g->taps * g->depth * PANEL_WIDTH;
    row_of_sums sums;
    VEC_UNROLL
    for (size_t j = 0; j < panels * PANEL_VECTORS; j++)
        sums[j] = vf32_zero();
    VEC_NO_UNROLL
    for (size_t tap = 0; tap < p->taps; tap++) {
        VEC_NO_UNROLL
        for (size_t k = 0; k < p->depth; k++, b += PANEL_WIDTH) {
            const vf32 x = vf32_splat(a[p->tap_offsets[tap] + k]);
            VEC_UNROLL
            for (size_t j = 0; j < panels * PANEL_VECTORS; j++)
                sums[j] = vf32_accumulate(
                    sums[j], x, vf32_load(b + j / PANEL_VECTORS * panel_floats + j % PANEL_VECTORS * VF32_LANES));
        }
    }
    VEC_UNROLL
    for (size_t j = 0; j < panels * PANEL_VECTORS; j++)
        result[j] = sums[j];
}

size_t ISA(tfc_gemm_passes_abreast)(pass *p, size_t b_row, bool last) {
    /* How many to take of the last few, so that none is left over. */
    static const unsigned char of_few[] = {[2] = 2, 3, 4, 3, 6, 4, 4};
    const tfc_gemm *g = p->product;
    const size_t rows = g->taps * g->depth;
    size_t column = 0;
    for (size_t left; (left = (g->n - column) / PANEL_WIDTH) >= 2;) {
        const size_t panels = left < sizeof of_few ? of_few[left] : MOST_PANELS;
        row_of_sums sums;
        aim_pass(p, b_row, column, last);
        for (size_t i = 0; rows * g->n > CACHED_WEIGHTS && i < panels; i++)
            prefetch_pages((uintptr_t)(p->b + i * rows * PANEL_WIDTH),
                           p->taps * p->depth * PANEL_WIDTH * sizeof(float));
        if (panels == MOST_PANELS)
            sum_panels(MOST_PANELS, p, sums);
        else if (panels == 4)
            sum_panels(4, p, sums);
        else if (panels == 3)
            sum_panels(3, p, sums);
        else
            sum_panels(2, p, sums);
        p->columns = panels * PANEL_WIDTH;
        VEC_NO_UNROLL
        for (size_t j = 0; j < panels * PANEL_VECTORS; j++)
            store_vector(p, c_offset(g, 0), j * VF32_LANES, sums[j]);
        column += p->columns;
    }
    return column;
}
