/* LU factorisation with partial pivoting, and what follows from it: determinants, inverses and solutions. */
#include <math.h>

#include "ops/linalg/blocked.h"

typedef struct factors {
    tfc_wide_matrix lu;
    int *pivots; /* The row, counted from 1, that each was swapped with in turn. */
    bool is_singular;
} factors;

static double magnitude(tfc_wide_matrix m, int row, int column) {
    return m.is_complex ? cabs(tfc_matrix_get(m, row, column)) : fabs(*tfc_matrix_at(m, row, column));
}

/* Clears the column below a pivot, and leaves the multipliers there. */
static void eliminate(tfc_wide_matrix m, int step) {
    const double complex pivot = tfc_matrix_get(m, step, step);
    for (int row = step + 1; row < m.rows; row++) {
        const double complex below = tfc_matrix_get(m, row, step);
        tfc_matrix_set(m, row, step, m.is_complex ? below / pivot : creal(below) / creal(pivot));
    }
    for (int column = step + 1; column < m.columns; column++) {
        const double complex above = tfc_matrix_get(m, step, column);
        for (int row = step + 1; row < m.rows; row++)
            tfc_matrix_set(m, row, column, tfc_matrix_get(m, row, column) - tfc_matrix_get(m, row, step) * above);
    }
}

/* In place of the first input, as TensorFlow does it. LAPACK picks complex pivots by |re| + |im|, not by modulus. And
 * OpenBLAS multiplies by a pivot's reciprocal, so that equal rows may not cancel. */
static TF_Code factor_unblocked(tfc_matrix_job *job, factors *f) {
    *f = (factors){job->in[0]};
    const int n = f->lu.rows;
    TFC_TRY(tfc_new_integers(job, n, &f->pivots));
    for (int step = 0; step < n && !f->is_singular; step++) {
        int best = step;
        for (int row = step + 1; row < n; row++)
            if (magnitude(f->lu, row, step) > magnitude(f->lu, best, step))
                best = row;
        f->pivots[step] = best + 1;
        tfc_swap_rows(f->lu, f->pivots, step, step + 1);
        f->is_singular = tfc_matrix_get(f->lu, step, step) == 0;
        eliminate(f->lu, step);
    }
    return TF_OK;
}

static TF_Code factor(tfc_matrix_job *job, factors *f) {
    enum { LARGEST_UNBLOCKED = 16 };
    int info;
    f->lu = job->in[0];
    const bool takes_blocks = tfc_suits_blocks(job, f->lu.rows);
    if ((!takes_blocks && f->lu.rows <= LARGEST_UNBLOCKED) || !tfc_matrix_is_finite(f->lu))
        return factor_unblocked(job, f);
    TFC_TRY(tfc_new_integers(job, f->lu.rows, &f->pivots));
    if (takes_blocks)
        return tfc_factor_lu_in_blocks(job, f->lu, f->pivots, &f->is_singular);
    job->lapack->getrf[job->is_complex](&f->lu.rows, &f->lu.rows, f->lu.data, &f->lu.stride, f->pivots, &info);
    f->is_singular = info > 0;
    return TF_OK;
}

/* As in TensorFlow, NaN spreads through its own matrix and spares the rest of the batch, unless it is the first pivot.
 */
static TF_Code factor_invertible(tfc_matrix_job *job, TF_Code (*method)(tfc_matrix_job *, factors *), factors *f) {
    TFC_TRY(method(job, f));
    if (isnan(magnitude(f->lu, 0, 0)))
        return tfc_invalid(job->k, "a matrix starts with NaN");
    return f->is_singular ? tfc_invalid(job->k, "a matrix is singular") : TF_OK;
}

static TF_Code lu_shape(tfc_infer *c) {
    tfc_matrices_shape a;
    TFC_TRY(tfc_input_square_matrices(c, 0, &a));
    TFC_TRY(tfc_set_batched_shape(c, 1, a.batch, TFC_SHAPE(a.rows)));
    return tfc_square_shape(c);
}

static TF_Code lu(tfc_matrix_job *job) {
    tfc_wide_matrix order = job->out[1];
    factors f;
    TFC_TRY(factor_invertible(job, job->is_complex ? factor_unblocked : factor, &f));
    tfc_matrix_copy(job->out[0], f.lu);
    for (int row = 0; row < order.rows; row++)
        tfc_matrix_set(order, row, 0, row);
    tfc_swap_rows(order, f.pivots, 0, order.rows);
    return TF_OK;
}

const tfc_op tfc_op_Lu = TFC_MATRIX_OP(lu_shape, lu);

/* ---- Determinants ---- */

static TF_Code determinant_shape(tfc_infer *c) {
    tfc_matrices_shape a;
    TFC_TRY(tfc_input_square_matrices(c, 0, &a));
    for (int i = 0; i < c->output_count; i++)
        TFC_TRY(tfc_set_output_shape(c, i, a.batch));
    return TF_OK;
}

/* As a sign and a logarithm, it cannot overflow on the way. */
static TF_Code determinant(tfc_matrix_job *job) {
    if (tfc_spread_nan(job, job->in[0]))
        return TF_OK;
    factors f;
    TFC_TRY(factor(job, &f));
    double complex sign = f.is_singular ? 0 : 1;
    double logarithm = f.is_singular ? -INFINITY : 0;
    for (int i = 0; i < f.lu.rows && !f.is_singular; i++) {
        double complex pivot = tfc_matrix_get(f.lu, i, i);
        double size = magnitude(f.lu, i, i);
        sign *= (f.pivots[i] == i + 1 ? pivot : -pivot) / size;
        logarithm += log(size);
    }
    bool is_split = job->k->output_count == 2;
    tfc_matrix_set(job->out[0], 0, 0, is_split ? sign : sign * exp(logarithm));
    if (is_split)
        tfc_matrix_set(job->out[1], 0, 0, logarithm);
    return TF_OK;
}

const tfc_op tfc_op_MatrixDeterminant = TFC_MATRIX_OP(determinant_shape, determinant);
const tfc_op tfc_op_BatchMatrixDeterminant = TFC_MATRIX_OP(determinant_shape, determinant);
const tfc_op tfc_op_LogMatrixDeterminant = TFC_MATRIX_OP(determinant_shape, determinant);

/* ---- Inverses and solutions ---- */

/* The output holds the right-hand sides. This is getrs, which in OpenBLAS wakes threads for the smallest matrices. */
static TF_Code solve_in_place(tfc_matrix_job *job, factors f) {
    tfc_wide_matrix x = job->out[0];
    if (tfc_attr_bool(job->k->attrs, "adjoint")) {
        TFC_TRY(tfc_solve_triangular(job, (tfc_triangle){.is_adjoint = true, .negates = true}, f.lu, x));
        TFC_TRY(tfc_solve_triangular(
            job, (tfc_triangle){.is_lower = true, .is_adjoint = true, .has_unit_diagonal = true, .negates = true}, f.lu,
            x));
        for (int row = x.rows - 1; row >= 0; row--)
            tfc_swap_rows(x, f.pivots, row, row + 1);
    } else {
        tfc_swap_rows(x, f.pivots, 0, x.rows);
        TFC_TRY(tfc_solve_triangular(job, (tfc_triangle){.is_lower = true, .has_unit_diagonal = true, .negates = true},
                                     f.lu, x));
        TFC_TRY(tfc_solve_triangular(job, (tfc_triangle){.negates = true}, f.lu, x));
    }
    return TF_OK;
}

enum { INVERTED_ROWS = 32 };

/* The output holds the identity. Solving from the right gives the inverse of U first, and spares the zeros in that. */
static TF_Code invert_factors(tfc_matrix_job *job, factors f) {
    const tfc_wide_matrix x = job->out[0];
    const int n = x.rows;
    for (int row = 0; row < n; row += INVERTED_ROWS)
        TFC_TRY(tfc_solve_triangular(job, (tfc_triangle){.is_on_right = true, .negates = true},
                                     tfc_matrix_part(f.lu, row, n - row, row, n - row),
                                     tfc_matrix_part(x, row, TFC_MIN(INVERTED_ROWS, n - row), row, n - row)));
    TFC_TRY(tfc_solve_triangular(
        job, (tfc_triangle){.is_lower = true, .has_unit_diagonal = true, .is_on_right = true, .negates = true}, f.lu,
        x));
    const size_t size = (size_t)n * sizeof(double) << x.is_complex;
    for (int column = n - 1; column >= 0; column--) { /* The factors are done with, and so lend their memory. */
        double *own = tfc_matrix_at(x, 0, column), *other = tfc_matrix_at(x, 0, f.pivots[column] - 1);
        memcpy(f.lu.data, own, size);
        memmove(own, other, size);
        memcpy(other, f.lu.data, size);
    }
    return TF_OK;
}

static TF_Code invert(tfc_matrix_job *job) {
    factors f;
    TFC_TRY(factor_invertible(job, factor, &f));
    tfc_matrix_add_to_diagonal(job->out[0], 1);
    const bool has_zeros_to_spare =
        f.lu.rows > INVERTED_ROWS && !tfc_attr_bool(job->k->attrs, "adjoint") && tfc_matrix_is_finite(f.lu);
    return has_zeros_to_spare ? invert_factors(job, f) : solve_in_place(job, f);
}

const tfc_op tfc_op_MatrixInverse = TFC_MATRIX_OP(tfc_square_shape, invert);
const tfc_op tfc_op_BatchMatrixInverse = TFC_MATRIX_OP(tfc_square_shape, invert);

static TF_Code solve_shape(tfc_infer *c) {
    tfc_matrices_shape a;
    TFC_TRY(tfc_input_square_matrices(c, 0, &a));
    return tfc_set_solution_shape(c, a, 1, tfc_merge_shapes);
}

static TF_Code solve(tfc_matrix_job *job) {
    factors f;
    TFC_TRY(factor_invertible(job, factor, &f));
    tfc_matrix_copy(job->out[0], job->in[1]);
    return solve_in_place(job, f);
}

const tfc_op tfc_op_MatrixSolve = TFC_MATRIX_OP(solve_shape, solve);
const tfc_op tfc_op_BatchMatrixSolve = TFC_MATRIX_OP(solve_shape, solve);
