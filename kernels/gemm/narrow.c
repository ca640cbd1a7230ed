/* A panel of so few columns that tiles would leave most lanes idle. Its vectors run along the depth instead. */
#include "kernels/gemm/pass.h"

enum { ROWS = VF32_LANES / NARROW_COLUMNS };

/* Lane i of the result is the sum of vectors[i]. `count` is a power of two. */
VEC_INLINE vf32 sum_each(size_t count, vf32 vectors[VF32_LANES]) {
    VEC_UNROLL
    for (int round = 1; round <= __builtin_ctz(VF32_LANES); round++) {
        const size_t pairs = count >> round;
        VEC_UNROLL
        for (size_t i = 0; i < VF32_LANES / 2; i++) {
            if (i > 0 && i >= pairs)
                continue;
            const vf32 a = vectors[2 * i], b = pairs ? vectors[2 * i + 1] : a;
            vectors[i] = vf32_evens(a, b) + vf32_odds(a, b);
        }
    }
    return vectors[0];
}

VEC_INLINE void accumulate(size_t columns, size_t lanes, vf32 sums[VF32_LANES], const float *const a[ROWS], size_t k,
                           const float *b) {
    VEC_UNROLL
    for (size_t i = 0; i < ROWS; i++) {
        const vf32 x = vf32_load_upto(a[i] + k, lanes);
        VEC_UNROLL
        for (size_t j = 0; j < columns; j++)
            sums[j * ROWS + i] = vf32_fma(x, vf32_load_upto(b + j * TFC_GEMM_SLICE, lanes), sums[j * ROWS + i]);
    }
}

/* Column j of row `row + i` is in lane j * ROWS + i. Past the last row, that one is repeated. */
VEC_INLINE vf32 multiply_rows(size_t columns, const pass *p, size_t row, const float *b) {
    const float *a[ROWS];
    vf32 sums[VF32_LANES];
    VEC_UNROLL
    for (size_t i = 0; i < VF32_LANES; i++)
        sums[i] = vf32_zero();
    VEC_UNROLL
    for (size_t i = 0; i < ROWS; i++)
        a[i] = p->a + a_offset(p->product, TFC_MIN(row + i, p->product->m - 1));
    const size_t rest = p->depth % VF32_LANES, whole = p->depth - rest;
    for (size_t tap = 0; tap < p->taps; tap++, b += p->depth) {
        const size_t start = p->tap_offsets[tap];
        for (size_t k = 0; k < whole; k += VF32_LANES)
            accumulate(columns, VF32_LANES, sums, a, start + k, b + k);
        if (rest)
            accumulate(columns, rest, sums, a, start + whole, b + whole);
    }
    return sum_each((columns == 3 ? 4 : columns) * ROWS, sums);
}

/* As store_vector, for one element. */
VEC_INLINE void store_element(const pass *p, size_t offset, size_t column, float sum) {
    const tfc_channel_steps *steps = &p->steps;
    const size_t at = offset + column;
    if (p->accumulates)
        sum += p->c[at];
    if (steps->bias)
        sum += steps->bias[column];
    if (steps->mean)
        sum -= steps->mean[column];
    if (steps->scale) {
        const vf32 shift = vf32_splat(steps->offset ? steps->offset[column] : -0.0F);
        sum = vf32_fma(vf32_splat(sum), vf32_splat(steps->scale[column]), shift)[0];
    }
    if (p->addend)
        sum += p->addend[at];
    sum = steps->clamp.low > sum ? steps->clamp.low : sum;
    p->c[at] = steps->clamp.high < sum ? steps->clamp.high : sum;
}

VEC_INLINE void run_rows(size_t columns, const pass *p, const float *b) {
    if (columns > NARROW_COLUMNS)
        return;
    const tfc_gemm *g = p->product;
    for (size_t row = 0; row < g->m; row += ROWS) {
        float sums[VF32_LANES];
        vf32_store(sums, multiply_rows(columns, p, row, b));
        VEC_NO_UNROLL
        for (size_t i = 0; i < TFC_MIN(ROWS, g->m - row); i++) {
            VEC_NO_UNROLL
            for (size_t j = 0; j < columns; j++)
                store_element(p, c_offset(g, row + i), j, sums[j * ROWS + i]);
        }
    }
}

void ISA(tfc_gemm_narrow_pass)(const pass *p) {
    _Alignas(vf32) float turned[NARROW_COLUMNS * TFC_GEMM_SLICE];
    for (size_t j = 0; j < p->columns; j++)
        for (size_t k = 0; k < p->taps * p->depth; k++)
            turned[j * TFC_GEMM_SLICE + k] = p->b[k * p->b_stride + j];
    if (p->columns == 1)
        run_rows(1, p, turned);
    else if (p->columns == 2)
        run_rows(2, p, turned);
    else if (p->columns == 3)
        run_rows(3, p, turned);
    else
        run_rows(4, p, turned);
}
