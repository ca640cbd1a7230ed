/* One row of A times a large B that lies unpacked. Each element of B is used once, so all that counts is to read B as
 * the hardware prefetcher likes it: a few rows at a time, from end to end. */
#include "kernels/gemm/pass.h"

enum { STREAMS = 8 };

/* c += a * B, where B is `rows` x n. */
VEC_INLINE void add_rows(size_t rows, size_t n, const float *a, const float *b, size_t b_stride, float *c) {
    vf32 factors[STREAMS];
    VEC_UNROLL
    for (size_t k = 0; k < rows; k++)
        factors[k] = vf32_splat(a[k]);
    for (size_t j = 0; j < n; j += VF32_LANES) {
        vf32 sums[2] = {vf32_zero(), vf32_zero()};
        VEC_UNROLL
        for (size_t k = 0; k < rows; k++)
            sums[k % 2] = vf32_fma(factors[k], vf32_load(b + k * b_stride + j), sums[k % 2]);
        vf32_store(c + j, vf32_add(vf32_load(c + j), vf32_add(sums[0], sums[1])));
    }
}

void ISA(tfc_gemm_stream)(const tfc_gemm *g, const size_t *tap_offsets) {
    const size_t n = g->n, b_stride = g->b_stride, offset = c_offset(g, 0);
    float *c = (float *)g->c + offset;
    if (!g->accumulates)
        memset(c, 0, n * sizeof *c);
    for (size_t tap = 0; tap < g->taps; tap++) {
        const float *a = (const float *)g->a + a_offset(g, 0) + tap_offsets[tap],
                    *b = (const float *)g->b + tap * g->depth * b_stride;
        size_t k = 0;
        for (; k + STREAMS <= g->depth; k += STREAMS)
            add_rows(STREAMS, n, a + k, b + k * b_stride, b_stride, c);
        for (; k < g->depth; k++)
            add_rows(1, n, a + k, b + k * b_stride, b_stride, c);
    }
    for (size_t j = 0; j < n; j += VF32_LANES) {
        const float *addend = g->addend ? g->addend + offset + j : NULL;
        vf32_store(c + j, finish_vector(vf32_load(c + j), &g->steps, j, VF32_LANES, addend));
    }
}
