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

/* The lanes that a row of results takes. */
VEC_INLINE size_t lanes_of_row(size_t columns) {
    return columns == 3 ? 4 : columns;
}

VEC_INLINE void accumulate(size_t columns, size_t lanes, vf32 sums[VF32_LANES], const float *const a[ROWS], size_t k,
                           const float *b) {
    VEC_UNROLL
    for (size_t i = 0; i < ROWS; i++) {
        const vf32 x = vf32_load_upto(a[i] + k, lanes);
        vf32 *row = sums + i * lanes_of_row(columns);
        VEC_UNROLL
        for (size_t j = 0; j < columns; j++)
            row[j] = vf32_fma(x, vf32_load_upto(b + j * TFC_GEMM_SLICE, lanes), row[j]);
    }
}

/* The lanes hold the rows from `row` on, one after another. Past the last row, that one is repeated. */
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
    return sum_each(lanes_of_row(columns) * ROWS, sums);
}

/* The steps, with the values of the columns repeated for each row of a vector. */
typedef struct spread_steps {
    tfc_channel_steps steps;
    float values[4][VF32_LANES];
} spread_steps;

static void spread(const pass *p, spread_steps *out) {
    out->steps = p->steps;
    const float **vectors[] = {&out->steps.bias, &out->steps.mean, &out->steps.scale, &out->steps.offset};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++) {
        if (!*vectors[i])
            continue;
        VEC_NO_UNROLL
        for (size_t lane = 0; lane < VF32_LANES; lane++)
            out->values[i][lane] = (*vectors[i])[TFC_MIN(lane & (lanes_of_row(p->columns) - 1), p->columns - 1)];
        *vectors[i] = out->values[i];
    }
}

/* Copies some rows of a matrix that is laid out like C, as the lanes have them. */
__attribute__((noinline)) static const float *gather_rows(const pass *p, const float *matrix, size_t row,
                                                          float *lanes) {
    for (size_t i = 0; i < TFC_MIN(ROWS, p->product->m - row); i++)
        for (size_t j = 0; j < p->columns; j++)
            lanes[i * lanes_of_row(p->columns) + j] = matrix[c_offset(p->product, row + i) + j];
    return lanes;
}

VEC_INLINE void run_rows(size_t columns, const pass *p, const float *b, const tfc_channel_steps *steps) {
    if (columns > NARROW_COLUMNS)
        return;
    const tfc_gemm *g = p->product;
    float gathered[VF32_LANES] = {0}, results[VF32_LANES];
    for (size_t row = 0; row < g->m; row += ROWS) {
        vf32 sums = multiply_rows(columns, p, row, b);
        if (p->accumulates)
            sums += vf32_load(gather_rows(p, p->c, row, gathered));
        const float *addend = p->addend ? gather_rows(p, p->addend, row, gathered) : NULL;
        vf32_store(results, finish_vector(sums, steps, 0, VF32_LANES, addend));
        VEC_NO_UNROLL
        for (size_t i = 0; i < TFC_MIN(ROWS, g->m - row); i++)
            memcpy(p->c + c_offset(g, row + i), results + i * lanes_of_row(columns), columns * sizeof(float));
    }
}

void ISA(tfc_gemm_narrow_pass)(const pass *p) {
    _Alignas(vf32) float turned[NARROW_COLUMNS * TFC_GEMM_SLICE];
    for (size_t j = 0; j < p->columns; j++)
        for (size_t k = 0; k < p->taps * p->depth; k++)
            turned[j * TFC_GEMM_SLICE + k] = p->b[k * p->b_stride + j];
    spread_steps each_row;
    spread(p, &each_row);
    if (p->columns == 1)
        run_rows(1, p, turned, &each_row.steps);
    else if (p->columns == 2)
        run_rows(2, p, turned, &each_row.steps);
    else if (p->columns == 3)
        run_rows(3, p, turned, &each_row.steps);
    else
        run_rows(4, p, turned, &each_row.steps);
}
