/* Products of doubles. */
#include "kernels/types/types.h"

#ifdef HAS_TYPE_KERNELS
#include "kernels/types/tile_place.h"
#include "kernels/vec/double.h"

typedef double number;
typedef vf64 vector;
typedef double weight;
enum { LANES = VF64_LANES, GROUP = 1, DOT_WAYS = 4 };

VEC_INLINE vf64 load_weights(tfc_number_kind kind, const double *p) {
    (void)kind;
    return vf64_load_upto(p, LANES);
}

VEC_INLINE vf64 add_product(vf64 sum, const double *a, vf64 b) {
    return vf64_accumulate(sum, vf64_splat(*a), b);
}

VEC_INLINE void finish(tfc_number_kind kind, const tfc_gemm *g, tile_place place, vf64 (*sums)[TILE_ROWS]) {
    (void)kind;
    const size_t count = place.vectors * place.rows;
    if (g->steps.bias) {
        const double *bias = (const double *)g->steps.bias + place.column;
        VEC_UNROLL
        for (size_t n = 0; n < count; n++)
            sums[n / place.rows][n % place.rows] += vf64_load_upto(bias + n / place.rows * LANES, place.lanes);
    }
    if (tfc_clamps(g->steps.clamp)) {
        const vf64 low = vf64_splat(g->steps.clamp.low), high = vf64_splat(g->steps.clamp.high);
        VEC_UNROLL
        for (size_t n = 0; n < count; n++)
            sums[n / place.rows][n % place.rows] = vf64_clamp(sums[n / place.rows][n % place.rows], low, high);
    }
}

#include "kernels/types/product.inc"

static void compute(slice *s) {
    compute_slice(TFC_NUMBER_FLOAT, s);
}

static void gather(const tfc_matrix *a, void *dense) {
    for (size_t begin = 0; begin < a->columns; begin += PANEL_COLUMNS)
        for (size_t i = 0; i < a->rows; i++)
            copy_weights(TFC_MIN(PANEL_COLUMNS, a->columns - begin),
                         (const double *)a->data + i * a->row_stride + begin * a->column_stride, a->column_stride,
                         (double *)dense + i * a->columns + begin, 1);
}

VEC_ONE_COPY static double dot(size_t n, const double *x, const double *y) {
    const size_t step = (size_t)DOT_WAYS * LANES;
    vf64 sums[DOT_WAYS] = {{0}};
    size_t k = 0;
    for (; k + step <= n; k += step) {
        VEC_UNROLL
        for (size_t way = 0; way < DOT_WAYS; way++)
            sums[way] = vf64_fma(vf64_load_upto(x + k + way * LANES, LANES), vf64_load_upto(y + k + way * LANES, LANES),
                                 sums[way]);
    }
    vf64 sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    VEC_NO_UNROLL
    for (; k < n; k += LANES)
        sum = vf64_fma(vf64_load_upto(x + k, n - k), vf64_load_upto(y + k, n - k), sum);
    double total = 0;
    for (int lane = 0; lane < LANES; lane++)
        total += sum[lane];
    return total;
}

static void dot_rows(const tfc_matrix *a, const void *x, void *y, size_t y_stride) {
    for (size_t i = 0; i < a->rows; i++)
        ((double *)y)[i * y_stride] = dot(a->columns, (const double *)a->data + i * a->row_stride, x);
}

/* A single column would leave most lanes of a tile empty, so its sums are dot products. */
static void multiply_by_column(const tfc_gemm *g) {
    double column[TFC_GEMM_SLICE];
    copy_weights(g->depth, g->b, LANES, column, 1);
    for (size_t i = 0; i < g->m; i++) {
        double *c = (double *)g->c + i * g->c_stride;
        const double product = dot(g->depth, (const double *)g->a + i * g->a_stride, column);
        tile sums = {{vf64_splat(g->accumulates ? product + *c : product)}};
        finish(TFC_NUMBER_FLOAT, g, (tile_place){.rows = 1, .vectors = 1, .lanes = 1}, sums);
        *c = sums[0][0][0];
    }
}

static void multiply(const tfc_gemm *g) {
    const bool is_plain = !g->tap_offsets && !g->a_rows && !g->c_rows && !g->b_stride;
    if (g->n == 1 && is_plain && g->depth >= 2 * LANES && g->depth <= TFC_GEMM_SLICE)
        multiply_by_column(g);
    else
        multiply_with(compute, g);
}

const tfc_gemm_kernels ISA(tfc_gemm_double) = {
    .a = {TFC_NUMBER_FLOAT, sizeof(double)},
    .b = {TFC_NUMBER_FLOAT, sizeof(double)},
    .unpacked_depth = SIZE_MAX,
    .gather = gather,
    .dot_rows = dot_rows,
    .multiply = multiply,
    PRODUCT_FIELDS,
};
#endif
