/* The record of the float kernels, and the matrix-vector product. */
#include "kernels/gemm/tile.h"

enum { DOT_ROWS = 4, DOT_WAYS = 2, DOT_SLICE = TFC_GEMM_SLICE * DOT_WAYS * VF32_LANES };

VEC_INLINE void add_dot_slice(size_t rows, const float *a, size_t a_stride, const float *x, size_t n,
                              float totals[DOT_ROWS]) {
    const size_t step = (size_t)DOT_WAYS * VF32_LANES;
    vf32 sums[DOT_ROWS][DOT_WAYS];
    VEC_UNROLL
    for (size_t i = 0; i < rows; i++)
        sums[i][0] = sums[i][1] = vf32_zero();
    size_t k = 0;
    for (; k + step <= n; k += step) {
        VEC_UNROLL
        for (size_t way = 0; way < DOT_WAYS; way++) {
            const size_t at = k + way * VF32_LANES;
            VEC_UNROLL
            for (size_t i = 0; i < rows; i++)
                sums[i][way] = vf32_fma(vf32_load(a + i * a_stride + at), vf32_load(x + at), sums[i][way]);
        }
    }
    for (; k < n; k += VF32_LANES) {
        const vf32 rest = vf32_load_upto(x + k, n - k);
        VEC_UNROLL
        for (size_t i = 0; i < rows; i++)
            sums[i][0] = vf32_fma(vf32_load_upto(a + i * a_stride + k, n - k), rest, sums[i][0]);
    }
    VEC_UNROLL
    for (size_t i = 0; i < rows; i++)
        totals[i] += vf32_reduce_add(vf32_add(sums[i][0], sums[i][1]));
}

VEC_INLINE void dot_block(size_t rows, const float *a, size_t a_stride, const float *x, size_t n, float *y,
                          size_t y_stride) {
    float totals[DOT_ROWS] = {0};
    for (size_t k = 0; k < n; k += DOT_SLICE)
        add_dot_slice(rows, a + k, a_stride, x + k, TFC_MIN(DOT_SLICE, n - k), totals);
    VEC_UNROLL
    for (size_t i = 0; i < rows; i++)
        y[i * y_stride] = totals[i];
}

static void dot_rows(const tfc_matrix *a, const void *x, void *result, size_t y_stride) {
    const float *rows = a->data;
    float *y = result;
    size_t i = 0;
    for (; i + DOT_ROWS <= a->rows; i += DOT_ROWS)
        dot_block(DOT_ROWS, rows + i * a->row_stride, a->row_stride, x, a->columns, y + i * y_stride, y_stride);
    for (; i < a->rows; i++)
        dot_block(1, rows + i * a->row_stride, a->row_stride, x, a->columns, y + i * y_stride, y_stride);
}

static size_t packed_bytes(size_t rows, size_t columns) {
    return rows * tfc_round_up(columns, VF32_LANES) * sizeof(float);
}

const tfc_gemm_kernels ISA(tfc_gemm) = {
    .a = {TFC_NUMBER_FLOAT, sizeof(float)},
    .b = {TFC_NUMBER_FLOAT, sizeof(float)},
    .c = {TFC_NUMBER_FLOAT, sizeof(float)},
    .sums = {TFC_NUMBER_FLOAT, sizeof(float)},
    .lanes = VF32_LANES,
    .panel_width = PANEL_WIDTH,
    .packed_bytes = packed_bytes,
    .tile_rows = TILE_ROWS,
    .narrow_columns = NARROW_COLUMNS,
    .unpacked_depth = 16 * TFC_GEMM_SLICE, /* Its slices are thin, so more would lose accuracy. */
    .pack = ISA(tfc_gemm_pack),
    .unpack = ISA(tfc_gemm_unpack),
    .gather = ISA(tfc_gemm_gather),
    .multiply = ISA(tfc_gemm_multiply),
    .dot_rows = dot_rows,
};
