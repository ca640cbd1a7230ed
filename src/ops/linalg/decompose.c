/* QR, singular values and eigenvalues. */
#include "base/sort.h"
#include "ops/linalg/jacobi.h"
#include "ops/linalg/matrices.h"
#include "ops/linalg/packed.h"
#include "ops/linalg/symmetric.h"

/* For an output that the attributes leave out, TensorFlow declares an empty vector but gives a scalar. */
static TF_Code omit_output(tfc_infer *c, int output) {
    return tfc_set_output_shape(c, output, c->trusts_declarations ? TFC_SHAPE(0) : TFC_SCALAR);
}

static int64_t smaller_side(tfc_matrices_shape a) {
    return a.rows == 0 || a.columns == 0 ? 0 : TFC_MIN(a.rows, a.columns);
}

static void set_column(tfc_wide_matrix column, const double *values) {
    for (int i = 0; i < column.rows; i++)
        tfc_matrix_set(column, i, 0, values[i]);
}

/* ---- QR ---- */

static TF_Code qr_shape(tfc_infer *c) {
    tfc_matrices_shape a;
    TFC_TRY(tfc_input_matrices(c, 0, &a));
    int64_t inner = tfc_attr_bool(c->attrs, "full_matrices") ? a.rows : smaller_side(a);
    TFC_TRY(tfc_set_batched_shape(c, 0, a.batch, TFC_SHAPE(a.rows, inner)));
    return tfc_set_batched_shape(c, 1, a.batch, TFC_SHAPE(inner, a.columns));
}

static TF_Code qr(tfc_matrix_job *job) {
    tfc_wide_matrix a = job->in[0], q = job->out[0], r = job->out[1], scales;
    if (tfc_spread_nan(job, a))
        return TF_OK;
    TFC_TRY(tfc_new_matrix(job, TFC_MIN(a.rows, a.columns), 1, &scales));
    TFC_TRY(tfc_factor_qr(job, a, scales));
    for (int column = 0; column < r.columns; column++)
        for (int row = 0; row <= column && row < r.rows; row++)
            tfc_matrix_set(r, row, column, tfc_matrix_get(a, row, column));

    tfc_matrix_copy(q, a);
    return tfc_multiply_reflectors(job, q, scales);
}

const tfc_op tfc_op_Qr = TFC_MATRIX_OP(qr_shape, qr);

/* ---- Singular values ---- */

static TF_Code svd_shape(tfc_infer *c) {
    tfc_matrices_shape a;
    TFC_TRY(tfc_input_matrices(c, 0, &a));
    int64_t size = smaller_side(a), sides[] = {a.rows, a.columns};
    bool is_full = tfc_attr_bool(c->attrs, "full_matrices");
    for (int i = 0; i < 2; i++)
        TFC_TRY(tfc_attr_bool(c->attrs, "compute_uv")
                    ? tfc_set_batched_shape(c, 1 + i, a.batch, TFC_SHAPE(sides[i], is_full ? sides[i] : size))
                    : omit_output(c, 1 + i));
    return tfc_set_batched_shape(c, 0, a.batch, TFC_SHAPE(size));
}

static TF_Code divide_and_conquer(tfc_matrix_job *job, const char *vectors, double *values, tfc_wide_matrix v_adjoint) {
    tfc_wide_matrix a = job->in[0], u = job->out[1];
    int size = TFC_MIN(a.rows, a.columns), *integers;
    double *reals = NULL;
    TFC_TRY(tfc_new_integers(job, 8 * size, &integers));
    if (job->is_complex)
        TFC_TRY(tfc_new_reals(job, 7 * size + (*vectors == 'N' ? 0 : 5 * a.rows * a.columns), &reals));
    tfc_workspace work = TFC_WORKSPACE_QUERY;
    do {
        if (job->is_complex)
            job->lapack->zgesdd(vectors, &a.rows, &a.columns, a.data, &a.stride, values, u.data, &u.stride,
                                v_adjoint.data, &v_adjoint.stride, work.data, &work.size, reals, integers, &work.info,
                                1);
        else
            job->lapack->dgesdd(vectors, &a.rows, &a.columns, a.data, &a.stride, values, u.data, &u.stride,
                                v_adjoint.data, &v_adjoint.stride, work.data, &work.size, integers, &work.info, 1);
    } while (tfc_grant_workspace(job, &work));
    return tfc_workspace_result(job, &work);
}

static TF_Code svd(tfc_matrix_job *job) {
    tfc_wide_matrix s = job->out[0], v = job->out[2], v_adjoint;
    if (s.rows == 0) {
        tfc_matrix_add_to_diagonal(job->out[1], 1);
        tfc_matrix_add_to_diagonal(v, 1);
        return TF_OK;
    }
    if (tfc_spread_nan(job, job->in[0]))
        return TF_OK;
    if (tfc_suits_jacobi(job->in[0])) {
        tfc_jacobi_svd(job);
        return TF_OK;
    }
    double *values;
    TFC_TRY(tfc_new_reals(job, s.rows, &values));
    TFC_TRY(tfc_new_matrix(job, v.columns, v.rows, &v_adjoint));
    const char *vectors = tfc_attr_bool(job->k->attrs, "full_matrices") ? "A" : "S";
    TFC_TRY(divide_and_conquer(job, v.rows > 0 ? vectors : "N", values, v_adjoint));
    set_column(s, values);
    for (int j = 0; j < v.columns; j++)
        for (int i = 0; i < v.rows; i++)
            tfc_matrix_set(v, i, j, conj(tfc_matrix_get(v_adjoint, j, i)));
    return TF_OK;
}

const tfc_op tfc_op_Svd = TFC_MATRIX_OP(svd_shape, svd, .wants_rest = "compute_uv");
const tfc_op tfc_op_BatchSvd = TFC_MATRIX_OP(svd_shape, svd, .wants_rest = "compute_uv");

/* ---- Eigenvalues ---- */

static TF_Code eigen_shape(tfc_infer *c) {
    tfc_matrices_shape a;
    TFC_TRY(tfc_input_square_matrices(c, 0, &a));
    TFC_TRY(tfc_set_batched_shape(c, 0, a.batch, TFC_SHAPE(a.rows)));
    if (!tfc_attr_bool(c->attrs, "compute_v"))
        return omit_output(c, 1);
    return tfc_set_batched_shape(c, 1, a.batch, TFC_SHAPE(a.rows, a.rows));
}

static const char *wanted_vectors(const tfc_matrix_job *job) {
    return job->out[1].rows > 0 ? "V" : "N";
}

/* From the lower triangle, in rising order. */
static TF_Code self_adjoint_eigen(tfc_matrix_job *job) {
    tfc_wide_matrix a = job->in[0];
    tfc_matrix_clear_above_diagonal(a);
    TFC_TRY(tfc_require_finite(job, a));
    if (tfc_suits_jacobi(a)) {
        tfc_jacobi_eigen(job);
        return TF_OK;
    }
    if (tfc_suits_symmetric_qr(a))
        return tfc_symmetric_qr_eigen(job);
    int n = a.rows, integer_count = 3 + 5 * n, real_count = job->is_complex ? 1 + 5 * n + 2 * n * n : 0, *integers;
    double *values, *reals;
    TFC_TRY(tfc_new_reals(job, n, &values));
    TFC_TRY(tfc_new_reals(job, real_count, &reals));
    TFC_TRY(tfc_new_integers(job, integer_count, &integers));
    tfc_workspace work = TFC_WORKSPACE_QUERY;
    do {
        if (job->is_complex)
            job->lapack->zheevd(wanted_vectors(job), "L", &n, a.data, &a.stride, values, work.data, &work.size, reals,
                                &real_count, integers, &integer_count, &work.info, 1, 1);
        else
            job->lapack->dsyevd(wanted_vectors(job), "L", &n, a.data, &a.stride, values, work.data, &work.size,
                                integers, &integer_count, &work.info, 1, 1);
    } while (tfc_grant_workspace(job, &work));
    set_column(job->out[0], values);
    tfc_matrix_copy(job->out[1], a);
    return tfc_workspace_result(job, &work);
}

const tfc_op tfc_op_SelfAdjointEigV2 = TFC_MATRIX_OP(eigen_shape, self_adjoint_eigen, .wants_rest = "compute_v");
const tfc_op tfc_op_BatchSelfAdjointEigV2 = TFC_MATRIX_OP(eigen_shape, self_adjoint_eigen, .wants_rest = "compute_v");

static bool is_smaller(const void *values, size_t a, size_t b) {
    return cabs(((const double complex *)values)[a]) < cabs(((const double complex *)values)[b]);
}

static TF_Code output_by_magnitude(tfc_matrix_job *job, tfc_wide_matrix values, tfc_wide_matrix vectors) {
    size_t n = (size_t)values.rows, *order = tfc_region_new(&job->memory, size_t, 2 * n);
    if (!order)
        return tfc_out_of_memory(job->k->status);
    tfc_sort(n, order, order + n, is_smaller, values.data);
    for (int i = 0; i < values.rows; i++) {
        tfc_matrix_set(job->out[0], i, 0, tfc_matrix_get(values, (int)order[i], 0));
        for (int row = 0; row < vectors.rows; row++)
            tfc_matrix_set(job->out[1], row, i, tfc_matrix_get(vectors, row, (int)order[i]));
    }
    return TF_OK;
}

static TF_Code complex_eigen(tfc_matrix_job *job) {
    tfc_wide_matrix a = job->in[0], values, vectors;
    double *reals;
    TFC_TRY(tfc_new_matrix(job, a.rows, 1, &values));
    TFC_TRY(tfc_new_matrix(job, job->out[1].rows, job->out[1].columns, &vectors));
    TFC_TRY(tfc_new_reals(job, 2 * a.rows, &reals));
    tfc_workspace work = TFC_WORKSPACE_QUERY;
    do
        job->lapack->zgeev("N", wanted_vectors(job), &a.rows, a.data, &a.stride, values.data, NULL, &a.stride,
                           vectors.data, &vectors.stride, work.data, &work.size, reals, &work.info, 1, 1);
    while (tfc_grant_workspace(job, &work));
    TFC_TRY(tfc_workspace_result(job, &work));
    return output_by_magnitude(job, values, vectors);
}

/* In the order of the Schur form. The vectors of a conjugate pair come as a real part and an imaginary part. */
static TF_Code real_eigen(tfc_matrix_job *job) {
    tfc_wide_matrix a = job->in[0], v = job->out[1];
    int n = a.rows;
    double *parts, *vectors;
    TFC_TRY(tfc_new_reals(job, 2 * n, &parts));
    TFC_TRY(tfc_new_reals(job, v.rows * v.columns, &vectors));
    tfc_matrix_pack_real_parts(a);
    tfc_workspace work = TFC_WORKSPACE_QUERY;
    do
        job->lapack->dgeev("N", wanted_vectors(job), &n, a.data, &n, parts, parts + n, NULL, &n, vectors, &n, work.data,
                           &work.size, &work.info, 1, 1);
    while (tfc_grant_workspace(job, &work));
    TFC_TRY(tfc_workspace_result(job, &work));
    for (int j = 0; j < n; j++) {
        int sign = (parts[n + j] > 0) - (parts[n + j] < 0), first = (sign < 0 ? j - 1 : j) * n;
        tfc_matrix_set(job->out[0], j, 0, parts[j] + parts[n + j] * I);
        for (int i = 0; i < v.rows; i++)
            tfc_matrix_set(v, i, j, vectors[first + i] + (sign ? sign * vectors[first + n + i] * I : 0));
    }
    return TF_OK;
}

static TF_Code eigen(tfc_matrix_job *job) {
    if (tfc_input_epsilon(job) != (job->k->out[0]->dtype == TF_COMPLEX128 ? DBL_EPSILON : FLT_EPSILON))
        return tfc_invalid(job->k, "Tout must be the complex type with the precision of T");
    TFC_TRY(tfc_require_finite(job, job->in[0]));
    return tfc_dtype_is(job->k->in[0]->dtype, TFC_COMPLEXES) ? complex_eigen(job) : real_eigen(job);
}

const tfc_op tfc_op_Eig = TFC_MATRIX_OP(eigen_shape, eigen, .needs_complex = true, .wants_rest = "compute_v");
