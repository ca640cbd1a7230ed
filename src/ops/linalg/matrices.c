/* What the functions of matrices share. */
#include "ops/linalg/matrices.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>

#include "ops/linalg/blocked.h"

/* ---- Shapes ---- */

TF_Code tfc_input_matrices(tfc_infer *c, int input, tfc_matrices_shape *out) {
    TFC_TRY(tfc_require_min_rank(c, input, 2));
    tfc_shape shape = tfc_input_shape(c, input);
    *out = (tfc_matrices_shape){tfc_shape_slice(shape, 0, shape.rank - 2), tfc_shape_dim(shape, -2),
                                tfc_shape_dim(shape, -1)};
    return TF_OK;
}

TF_Code tfc_input_square_matrices(tfc_infer *c, int input, tfc_matrices_shape *out) {
    TFC_TRY(tfc_input_matrices(c, input, out));
    if (out->rows != TFC_UNKNOWN && out->columns != TFC_UNKNOWN && out->rows != out->columns)
        return tfc_invalid(c, "the matrices must be square, not %" PRId64 " by %" PRId64, out->rows, out->columns);
    out->rows = out->columns = TFC_MAX(out->rows, out->columns);
    out->is_square = true;
    return TF_OK;
}

TF_Code tfc_set_batched_shape(tfc_infer *c, int output, tfc_shape batch, tfc_shape item) {
    tfc_shape shape;
    TFC_TRY(tfc_concat_shapes(c, batch, item, &shape));
    return tfc_set_output_shape(c, output, shape);
}

TF_Code tfc_set_solution_shape(tfc_infer *c, tfc_matrices_shape a, int b_input, tfc_shape_join join) {
    tfc_matrices_shape b;
    TFC_TRY(tfc_input_matrices(c, b_input, &b));
    if (tfc_merge_dims(c, a.rows, b.rows, &b.rows) != TF_OK)
        return tfc_add_context(c->status, "both sides must have as many rows");
    TFC_TRY(join(c, a.batch, b.batch, &b.batch));
    int64_t unknowns = a.is_square ? b.rows : a.columns;
    return tfc_set_batched_shape(c, 0, b.batch, TFC_SHAPE(unknowns, b.columns));
}

TF_Code tfc_square_shape(tfc_infer *c) {
    tfc_matrices_shape a;
    TFC_TRY(tfc_input_square_matrices(c, 0, &a));
    return tfc_set_batched_shape(c, 0, a.batch, TFC_SHAPE(a.rows, a.rows));
}

/* ---- Elements ---- */

static size_t double_count(tfc_wide_matrix m) {
    return (size_t)m.rows * (size_t)m.columns << m.is_complex;
}

void tfc_matrix_copy(tfc_wide_matrix to, tfc_wide_matrix from) {
    size_t size = (size_t)TFC_MIN(to.rows, from.rows) * sizeof(double) << to.is_complex;
    const int columns = TFC_MIN(to.columns, from.columns), at_once = to.rows == from.rows ? columns : 1;
    for (int column = 0; size > 0 && column < columns; column += at_once)
        memcpy(tfc_matrix_at(to, 0, column), tfc_matrix_at(from, 0, column), size * (size_t)at_once);
}

void tfc_matrix_add_to_diagonal(tfc_wide_matrix m, double value) {
    for (int i = 0; i < TFC_MIN(m.rows, m.columns); i++)
        *tfc_matrix_at(m, i, i) += value;
}

void tfc_matrix_clear_above_diagonal(tfc_wide_matrix m) {
    for (int column = 1; column < m.columns; column++)
        memset(tfc_matrix_at(m, 0, column), 0, (size_t)TFC_MIN(column, m.rows) * sizeof(double) << m.is_complex);
}

void tfc_matrix_pack_real_parts(tfc_wide_matrix m) {
    for (size_t i = 0; i < double_count(m) / 2; i++)
        m.data[i] = m.data[2 * i];
}

static void make_outputs_nan(const tfc_matrix_job *job) {
    for (int output = 0; output < job->k->output_count; output++)
        for (size_t i = 0; i < double_count(job->out[output]); i += 1 + job->out[output].is_complex)
            job->out[output].data[i] = NAN;
}

void tfc_mark_unsolved(const tfc_matrix_job *job) {
    if (!job->is_complex)
        make_outputs_nan(job);
}

/* Zero times a finite number is zero, and times any other is NaN. */
bool tfc_matrix_is_finite(tfc_wide_matrix m) {
    enum { CHAINS = 8 };
    const size_t count = double_count(m);
    double total = 0;
    size_t i = 0;
    if (count >= (size_t)2 * CHAINS) {
        double sums[CHAINS] = {0};
        for (; i + CHAINS <= count; i += CHAINS) {
#pragma GCC unroll 8
            for (size_t chain = 0; chain < CHAINS; chain++)
                sums[chain] += m.data[i + chain] * 0;
        }
        for (size_t chain = 0; chain < CHAINS; chain++)
            total += sums[chain];
    }
    bool is_finite = total == 0;
    for (; i < count; i++)
        is_finite &= isfinite(m.data[i]) != 0;
    return is_finite;
}

bool tfc_spread_nan(const tfc_matrix_job *job, tfc_wide_matrix m) {
    const bool is_finite = tfc_matrix_is_finite(m);
    if (!is_finite)
        make_outputs_nan(job);
    return !is_finite;
}

TF_Code tfc_require_finite(const tfc_matrix_job *job, tfc_wide_matrix m) {
    return tfc_spread_nan(job, m) ? tfc_invalid(job->k, "a matrix holds NaN or an infinity") : TF_OK;
}

static const double complex zero = 0, one = 1, minus_one = -1;

static TF_Code multiply(const tfc_matrix_job *job, tfc_wide_matrix a, const char *op_a, tfc_wide_matrix b,
                        const char *op_b, tfc_wide_matrix c, bool accumulates) {
    if (tfc_suits_blocks(job, INT_MAX) && a.rows > 0 && a.columns > 0)
        return tfc_multiply_in_blocks(job, a, *op_a != 'N', b, *op_b != 'N', c, accumulates);
    job->lapack->gemm[job->is_complex](op_a, op_b, &c.rows, &c.columns, *op_a == 'N' ? &a.columns : &a.rows, &one,
                                       a.data, &a.stride, b.data, &b.stride, accumulates ? &one : &zero, c.data,
                                       &c.stride, 1, 1);
    return TF_OK;
}

TF_Code tfc_matrix_multiply(const tfc_matrix_job *job, tfc_wide_matrix a, const char *op_a, tfc_wide_matrix b,
                            const char *op_b, tfc_wide_matrix c) {
    return multiply(job, a, op_a, b, op_b, c, false);
}

TF_Code tfc_matrix_add_product(const tfc_matrix_job *job, tfc_wide_matrix a, const char *op_a, tfc_wide_matrix b,
                               const char *op_b, tfc_wide_matrix c) {
    return multiply(job, a, op_a, b, op_b, c, true);
}

TF_Code tfc_solve_triangular(const tfc_matrix_job *job, tfc_triangle how, tfc_wide_matrix a, tfc_wide_matrix b) {
    if (tfc_suits_blocks(job, a.rows))
        return tfc_solve_in_blocks(job, how, a, b);
    job->lapack->trsm[job->is_complex](how.is_on_right ? "R" : "L", how.is_lower ? "L" : "U",
                                       how.is_adjoint ? "C" : "N", how.has_unit_diagonal ? "U" : "N", &b.rows,
                                       &b.columns, how.negates ? &minus_one : &one, a.data, &a.stride, b.data,
                                       &b.stride, 1, 1, 1, 1);
    return TF_OK;
}

/* ---- Memory ---- */

TF_Code tfc_new_matrix(tfc_matrix_job *job, int rows, int columns, tfc_wide_matrix *out) {
    *out = (tfc_wide_matrix){rows, columns, TFC_MAX(rows, 1), job->is_complex};
    out->data = tfc_region_new(&job->memory, double, double_count(*out));
    return out->data ? TF_OK : tfc_out_of_memory(job->k->status);
}

TF_Code tfc_new_reals(tfc_matrix_job *job, int count, double **out) {
    *out = tfc_region_new(&job->memory, double, (size_t)count);
    return *out ? TF_OK : tfc_out_of_memory(job->k->status);
}

TF_Code tfc_new_integers(tfc_matrix_job *job, int count, int **out) {
    *out = tfc_region_new(&job->memory, int, (size_t)count);
    return *out ? TF_OK : tfc_out_of_memory(job->k->status);
}

bool tfc_grant_workspace(tfc_matrix_job *job, tfc_workspace *work) {
    if (work->size >= 0)
        return false;
    work->size = (int)fmin(fmax(work->data[0], 1), INT_MAX);
    work->data = tfc_region_buffer(&job->memory, (size_t)work->size, sizeof(double) << job->is_complex);
    return work->data != NULL;
}

TF_Code tfc_workspace_result(const tfc_matrix_job *job, const tfc_workspace *work) {
    if (!work->data)
        return tfc_out_of_memory(job->k->status);
    return work->info == 0 ? TF_OK : tfc_invalid(job->k, "the decomposition did not converge");
}
