/* The Cholesky factor, its gradient, and least squares. */
#include <math.h>

#include "compute/transpose_doubles.h"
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

/* Adds op(a) * op(b) to the lower triangle of c, and to some of the rest. */
static TF_Code add_lower_product(const tfc_matrix_job *job, tfc_wide_matrix a, const char *op_a, tfc_wide_matrix b,
                                 const char *op_b, tfc_wide_matrix c) {
    enum { BAND_ROWS = 32 };
    for (int row = 0; row < c.rows; row += BAND_ROWS) {
        const int rows = TFC_MIN(BAND_ROWS, c.rows - row), columns = row + rows;
        TFC_TRY(tfc_matrix_add_product(
            job, *op_a == 'N' ? tfc_matrix_part(a, row, rows, 0, a.columns) : tfc_matrix_part(a, 0, a.rows, row, rows),
            op_a,
            *op_b == 'N' ? tfc_matrix_part(b, 0, b.rows, 0, columns) : tfc_matrix_part(b, 0, columns, 0, b.columns),
            op_b, tfc_matrix_part(c, row, rows, 0, columns)));
    }
    return TF_OK;
}

/* As reverse_factoring, a column at a time. */
static void reverse_columns(tfc_wide_matrix l, tfc_wide_matrix g) {
    for (int j = l.rows - 1; j >= 0; j--) {
        const double *factors = tfc_matrix_at(l, 0, j);
        double *own = tfc_matrix_at(g, 0, j);
        for (int i = j + 1; i < l.rows; i++) {
            double *later = tfc_matrix_at(g, 0, i), sum = own[i];
            for (int k = j + 1; k < l.rows; k++)
                sum += later[k] * factors[k];
            later[j] = own[i] = -sum / factors[j];
            own[j] += own[i] * factors[i];
        }
        own[j] /= -factors[j];
    }
}

/* Goes back through the steps of a factorisation by halves. The lower triangle of g holds the factor's gradient, and
 * all of g becomes -2 times the matrix's, for which every product is added and none subtracted. */
static TF_Code reverse_factoring(const tfc_matrix_job *job, tfc_wide_matrix l, tfc_wide_matrix g) {
    enum { LARGEST_UNHALVED = 16 };
    if (l.rows <= LARGEST_UNHALVED) {
        reverse_columns(l, g);
        return TF_OK;
    }
    const int half = (int)tfc_round_up((size_t)l.rows / 2, LARGEST_UNHALVED), rest = l.rows - half;
    const tfc_wide_matrix l_first = tfc_matrix_part(l, 0, half, 0, half),
                          g_first = tfc_matrix_part(g, 0, half, 0, half);
    const tfc_wide_matrix l_below = tfc_matrix_part(l, half, rest, 0, half),
                          g_below = tfc_matrix_part(g, half, rest, 0, half);
    const tfc_wide_matrix g_above = tfc_matrix_part(g, 0, half, half, rest),
                          g_last = tfc_matrix_part(g, half, rest, half, rest);
    TFC_TRY(reverse_factoring(job, tfc_matrix_part(l, half, rest, half, rest), g_last));
    TFC_TRY(tfc_matrix_add_product(job, g_last, "N", l_below, "N", g_below));
    TFC_TRY(tfc_solve_triangular(job, (tfc_triangle){.is_lower = true, .is_on_right = true, .negates = true}, l_first,
                                 g_below));
    const ptrdiff_t stride = g.stride * (ptrdiff_t)sizeof(double);
    tfc_transpose_doubles((size_t)rest, (size_t)half, g_above.data, stride, g_below.data, stride);
    TFC_TRY(add_lower_product(job, g_above, "N", l_below, "N", g_first));
    return reverse_factoring(job, l_first, g_first);
}

static TF_Code cholesky_grad(tfc_matrix_job *job) {
    const tfc_wide_matrix g = job->in[1];
    TFC_TRY(reverse_factoring(job, job->in[0], g));
    for (size_t i = 0; i < (size_t)g.rows * (size_t)g.columns; i++)
        job->out[0].data[i] = g.data[i] / -2;
    return TF_OK;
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
    TFC_TRY(add_lower_product(job, a, is_tall ? "C" : "N", a, is_tall ? "N" : "C", gram));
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
