/* The Cholesky factor, its gradient, and least squares. */
#include <math.h>

#include "ops/linalg/matrices.h"

static const tfc_triangle lower = {.is_lower = true}, lower_adjoint = {.is_lower = true, .is_adjoint = true};

static bool factor_tiny(tfc_wide_matrix a) {
    for (int column = 0; column < a.rows; column++) {
        for (int row = column; row < a.rows; row++) {
            double rest = *tfc_matrix_at(a, row, column);
            for (int i = 0; i < column; i++)
                rest -= *tfc_matrix_at(a, row, i) * *tfc_matrix_at(a, column, i);
            if (row == column && !(rest > 0))
                return false;
            *tfc_matrix_at(a, row, column) = row == column ? sqrt(rest) : rest / *tfc_matrix_at(a, column, column);
        }
    }
    return true;
}

/* In place, from the lower triangle. False if the matrix is not positive definite. */
static bool factor(const tfc_matrix_job *job, tfc_wide_matrix a) {
    if (tfc_matrix_is_tiny(a))
        return factor_tiny(a);
    int info;
    job->lapack->potrf[job->is_complex]("L", &a.rows, a.data, &a.stride, &info, 1);
    return info == 0;
}

static TF_Code cholesky(tfc_matrix_job *job) {
    tfc_wide_matrix a = job->in[0];
    tfc_matrix_clear_above_diagonal(a);
    if (!tfc_spread_nan(job, a) && factor(job, a))
        tfc_matrix_copy(job->out[0], a);
    else
        tfc_mark_unsolved(job);
    tfc_matrix_clear_above_diagonal(job->out[0]);
    return TF_OK;
}

const tfc_op tfc_op_Cholesky = TFC_MATRIX_OP(tfc_square_shape, cholesky);
const tfc_op tfc_op_BatchCholesky = TFC_MATRIX_OP(tfc_square_shape, cholesky);

static TF_Code grad_shape(tfc_infer *c) {
    TFC_TRY(tfc_square_shape(c));
    return tfc_merge_shapes(c, c->out[0].shape, tfc_input_shape(c, 1), &c->out[0].shape);
}

/* inverse(L)' * S * inverse(L), where S is half the lower triangle of L' * gradient, mirrored. */
static TF_Code cholesky_grad(tfc_matrix_job *job) {
    tfc_wide_matrix l = job->in[0], s = job->out[0];
    tfc_matrix_clear_above_diagonal(l);
    tfc_matrix_clear_above_diagonal(job->in[1]);
    TFC_TRY(tfc_matrix_multiply(job, l, "C", job->in[1], "N", s));
    for (int j = 0; j < s.rows; j++)
        for (int i = j; i < s.rows; i++)
            *tfc_matrix_at(s, j, i) = *tfc_matrix_at(s, i, j) /= 2;
    TFC_TRY(tfc_solve_triangular(job, lower_adjoint, l, s));
    return tfc_solve_triangular(job, (tfc_triangle){.is_lower = true, .is_on_right = true}, l, s);
}

const tfc_op tfc_op_CholeskyGrad = TFC_MATRIX_OP(grad_shape, cholesky_grad);

/* ---- Least squares ---- */

static TF_Code least_squares_shape(tfc_infer *c) {
    tfc_matrices_shape a;
    TFC_TRY(tfc_input_matrices(c, 0, &a));
    TFC_TRY(tfc_require_rank(c, 2, 0));
    return tfc_set_solution_shape(c, a, 1, tfc_merge_shapes);
}

/* Through the smaller of A' * A and A * A'. */
static TF_Code solve_normal_equations(tfc_matrix_job *job, double regularizer) {
    tfc_wide_matrix a = job->in[0], b = job->in[1], x = job->out[0], gram;
    bool is_tall = a.rows >= a.columns;
    int size = TFC_MIN(a.rows, a.columns);
    TFC_TRY(tfc_new_matrix(job, size, size, &gram));
    TFC_TRY(tfc_matrix_multiply(job, a, is_tall ? "C" : "N", a, is_tall ? "N" : "C", gram));
    tfc_matrix_add_to_diagonal(gram, regularizer);
    if (tfc_spread_nan(job, gram))
        return TF_OK;
    if (!factor(job, gram))
        return tfc_invalid(job->k, "a matrix lacks full rank; raise l2_regularizer, or set fast to false");
    if (is_tall)
        TFC_TRY(tfc_matrix_multiply(job, a, "C", b, "N", x));
    TFC_TRY(tfc_solve_triangular(job, lower, gram, is_tall ? x : b));
    TFC_TRY(tfc_solve_triangular(job, lower_adjoint, gram, is_tall ? x : b));
    if (!is_tall)
        TFC_TRY(tfc_matrix_multiply(job, a, "C", b, "N", x));
    return TF_OK;
}

/* The solution of least norm, by a complete orthogonal decomposition. */
static TF_Code solve_orthogonally(tfc_matrix_job *job) {
    tfc_wide_matrix a = job->in[0], x;
    if (tfc_spread_nan(job, a) || tfc_spread_nan(job, job->in[1]))
        return TF_OK;
    int *pivots, rank;
    double *reals, threshold = tfc_input_epsilon(job) * TFC_MIN(a.rows, a.columns);
    TFC_TRY(tfc_new_matrix(job, TFC_MAX(a.rows, a.columns), job->in[1].columns, &x));
    TFC_TRY(tfc_new_integers(job, a.columns, &pivots));
    TFC_TRY(tfc_new_reals(job, 2 * a.columns, &reals));
    tfc_matrix_copy(x, job->in[1]);
    tfc_workspace work = TFC_WORKSPACE_QUERY;
    do {
        if (job->is_complex)
            job->lapack->zgelsy(&a.rows, &a.columns, &x.columns, a.data, &a.stride, x.data, &x.stride, pivots,
                                &threshold, &rank, work.data, &work.size, reals, &work.info);
        else
            job->lapack->dgelsy(&a.rows, &a.columns, &x.columns, a.data, &a.stride, x.data, &x.stride, pivots,
                                &threshold, &rank, work.data, &work.size, &work.info);
    } while (tfc_grant_workspace(job, &work));
    tfc_matrix_copy(job->out[0], x);
    return tfc_workspace_result(job, &work);
}

static TF_Code least_squares(tfc_matrix_job *job) {
    double regularizer = tfc_tensor_real(job->k->in[2], 0);
    if (!(regularizer >= 0))
        return tfc_invalid(job->k, "l2_regularizer must be zero or more");
    if (job->in[0].rows == 0)
        return TF_OK;
    return tfc_attr_bool(job->k->attrs, "fast") ? solve_normal_equations(job, regularizer) : solve_orthogonally(job);
}

const tfc_op tfc_op_MatrixSolveLs = TFC_MATRIX_OP(least_squares_shape, least_squares);
const tfc_op tfc_op_BatchMatrixSolveLs = TFC_MATRIX_OP(least_squares_shape, least_squares);
