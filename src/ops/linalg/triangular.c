/* Systems whose matrix is triangular, banded or tridiagonal. */
#include <math.h>

#include "ops/linalg/matrices.h"

static tfc_triangle triangle_of(const tfc_matrix_job *job) {
    return (tfc_triangle){tfc_attr_bool(job->k->attrs, "lower"), tfc_attr_bool(job->k->attrs, "adjoint")};
}

static TF_Code triangular_shape(tfc_infer *c) {
    tfc_matrices_shape a;
    TFC_TRY(tfc_input_square_matrices(c, 0, &a));
    return tfc_set_solution_shape(c, a, 1, tfc_broadcast_shapes);
}

static TF_Code solve_triangular(tfc_matrix_job *job) {
    tfc_matrix_copy(job->out[0], job->in[1]);
    tfc_solve_triangular(job, triangle_of(job), job->in[0], job->out[0]);
    return TF_OK;
}

const tfc_op tfc_op_MatrixTriangularSolve = TFC_MATRIX_OP(triangular_shape, solve_triangular);
const tfc_op tfc_op_BatchMatrixTriangularSolve = TFC_MATRIX_OP(triangular_shape, solve_triangular);

/* ---- Bands. Each is a row of the input, and they run from the topmost down. ---- */

static tfc_matrices_shape matrices_of_bands(tfc_matrices_shape bands) {
    return (tfc_matrices_shape){bands.batch, bands.columns, bands.columns, true};
}

static TF_Code banded_shape(tfc_infer *c) {
    tfc_matrices_shape bands;
    TFC_TRY(tfc_input_matrices(c, 0, &bands));
    if (bands.rows == 0 || (bands.columns != TFC_UNKNOWN && bands.rows > bands.columns))
        return tfc_invalid(c, "there must be at least one band, and no more than the matrix has rows");
    return tfc_set_solution_shape(c, matrices_of_bands(bands), 1, tfc_broadcast_shapes);
}

/* The input lines elements up by their row in the matrix, and LAPACK by their column. */
static TF_Code solve_banded(tfc_matrix_job *job) {
    tfc_wide_matrix bands = job->in[0], x = job->out[0], shifted;
    tfc_triangle how = triangle_of(job);
    int others = bands.rows - 1, info;
    TFC_TRY(tfc_new_matrix(job, bands.rows, bands.columns, &shifted));
    for (int band = 0; band < bands.rows; band++) {
        int shift = how.is_lower ? band : band - others;
        for (int column = TFC_MAX(-shift, 0); column < bands.columns - TFC_MAX(shift, 0); column++)
            tfc_matrix_set(shifted, band, column, tfc_matrix_get(bands, band, column + shift));
    }
    tfc_matrix_copy(x, job->in[1]);
    job->lapack->tbtrs[job->is_complex](how.is_lower ? "L" : "U", how.is_adjoint ? "C" : "N", "N", &x.rows, &others,
                                        &x.columns, shifted.data, &shifted.stride, x.data, &x.stride, &info, 1, 1, 1);
    return info == 0 ? TF_OK : tfc_invalid(job->k, "a matrix is singular");
}

const tfc_op tfc_op_BandedTriangularSolve = TFC_MATRIX_OP(banded_shape, solve_banded);

/* ---- Three diagonals. The upper one's last element is padding, as is the lower one's first. ---- */

enum { ABOVE, MIDDLE, BELOW, FILL_IN };

static TF_Code tridiagonal_solve_shape(tfc_infer *c) {
    tfc_matrices_shape bands;
    TFC_TRY(tfc_input_matrices(c, 0, &bands));
    if (bands.rows != TFC_UNKNOWN && bands.rows != 3)
        return tfc_invalid(c, "there must be three diagonals");
    return tfc_set_solution_shape(c, matrices_of_bands(bands), 1, tfc_merge_shapes);
}

/* Without pivoting, elimination stops at a zero on the diagonal. */
static bool needs_pivoting(tfc_wide_matrix d) {
    double complex pivot = tfc_matrix_get(d, 0, MIDDLE);
    for (int i = 1; i < d.rows && pivot != 0; i++)
        pivot = tfc_matrix_get(d, i, MIDDLE) - tfc_matrix_get(d, i, BELOW) * (tfc_matrix_get(d, i - 1, ABOVE) / pivot);
    return pivot == 0;
}

/* Moves pivots that are lost in rounding away from zero. */
static void perturb_pivots(tfc_wide_matrix factors, double epsilon) {
    double largest = 0;
    for (int i = 0; i < factors.rows; i++)
        largest = fmax(largest, cabs(tfc_matrix_get(factors, i, MIDDLE)) + cabs(tfc_matrix_get(factors, i, ABOVE)));
    double least = epsilon * (largest > 0 ? largest : 1);
    for (int i = 0; i < factors.rows; i++)
        if (cabs(tfc_matrix_get(factors, i, MIDDLE)) < least)
            tfc_matrix_set(factors, i, MIDDLE, copysign(least, *tfc_matrix_at(factors, i, MIDDLE)));
}

static TF_Code solve_tridiagonal(tfc_matrix_job *job) {
    bool pivots_rows = tfc_attr_bool(job->k->attrs, "partial_pivoting");
    bool perturbs = tfc_attr_bool(job->k->attrs, "perturb_singular");
    if (perturbs && !pivots_rows)
        return tfc_invalid(job->k, "perturb_singular needs partial_pivoting");
    tfc_wide_matrix x = job->out[0], d;
    int n = x.rows, *pivots, info;
    TFC_TRY(tfc_new_matrix(job, n, FILL_IN + 1, &d));
    TFC_TRY(tfc_new_integers(job, n, &pivots));
    for (int band = ABOVE; band <= BELOW; band++)
        for (int i = band == BELOW; i < n - (band == ABOVE); i++)
            tfc_matrix_set(d, i, band, tfc_matrix_get(job->in[0], band, i));
    bool is_stuck = !pivots_rows && needs_pivoting(d);

    double *below = tfc_matrix_at(d, 1, BELOW), *middle = tfc_matrix_at(d, 0, MIDDLE);
    double *above = tfc_matrix_at(d, 0, ABOVE), *fill_in = tfc_matrix_at(d, 0, FILL_IN);
    job->lapack->gttrf[job->is_complex](&n, below, middle, above, fill_in, pivots, &info);
    if (perturbs) {
        perturb_pivots(d, tfc_input_epsilon(job));
    } else if (is_stuck || info > 0) {
        tfc_mark_unsolved(job);
        return TF_OK;
    }
    tfc_matrix_copy(x, job->in[1]);
    job->lapack->gttrs[job->is_complex]("N", &n, &x.columns, below, middle, above, fill_in, pivots, x.data, &x.stride,
                                        &info, 1);
    return TF_OK;
}

const tfc_op tfc_op_TridiagonalSolve = TFC_MATRIX_OP(tridiagonal_solve_shape, solve_tridiagonal);

static TF_Code tridiagonal_product_shape(tfc_infer *c) {
    tfc_matrices_shape x;
    tfc_shape diagonal;
    TFC_TRY(tfc_input_matrices(c, 3, &x));
    TFC_TRY(tfc_concat_shapes(c, x.batch, TFC_SHAPE(1, x.rows), &diagonal));
    for (int i = ABOVE; i <= BELOW; i++)
        TFC_TRY(tfc_merge_shapes(c, diagonal, tfc_input_shape(c, i), &diagonal));
    return tfc_set_output_shape(c, 0, tfc_input_shape(c, 3));
}

static TF_Code multiply_tridiagonal(tfc_matrix_job *job) {
    tfc_wide_matrix x = job->in[3], y = job->out[0];
    job->lapack->lagtm[job->is_complex]("N", &x.rows, &x.columns, &(double){1}, tfc_matrix_at(job->in[BELOW], 0, 1),
                                        job->in[MIDDLE].data, job->in[ABOVE].data, x.data, &x.stride, &(double){0},
                                        y.data, &y.stride, 1);
    return TF_OK;
}

const tfc_op tfc_op_TridiagonalMatMul = TFC_MATRIX_OP(tridiagonal_product_shape, multiply_tridiagonal);
