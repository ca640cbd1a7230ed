/* Systems whose matrix is triangular, whether whole or as its bands. */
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
    return tfc_solve_triangular(job, triangle_of(job), job->in[0], job->out[0]);
}

const tfc_op tfc_op_MatrixTriangularSolve = TFC_MATRIX_OP(triangular_shape, solve_triangular);
const tfc_op tfc_op_BatchMatrixTriangularSolve = TFC_MATRIX_OP(triangular_shape, solve_triangular);

/* ---- Bands. Each is a row of the input, and they run from the topmost down. ---- */

static TF_Code banded_shape(tfc_infer *c) {
    tfc_matrices_shape bands;
    TFC_TRY(tfc_input_matrices(c, 0, &bands));
    if (bands.rows == 0 || (bands.columns != TFC_UNKNOWN && bands.rows > bands.columns))
        return tfc_invalid(c, "there must be at least one band, and no more than the matrix has rows");
    return tfc_set_solution_shape(c, tfc_matrices_of_bands(bands), 1, tfc_broadcast_shapes);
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
            tfc_copy_element(bands, tfc_matrix_at(shifted, band, column), tfc_matrix_at(bands, band, column + shift));
    }
    tfc_matrix_copy(x, job->in[1]);
    job->lapack->tbtrs[job->is_complex](how.is_lower ? "L" : "U", how.is_adjoint ? "C" : "N", "N", &x.rows, &others,
                                        &x.columns, shifted.data, &shifted.stride, x.data, &x.stride, &info, 1, 1, 1);
    return info == 0 ? TF_OK : tfc_invalid(job->k, "a matrix is singular");
}

const tfc_op tfc_op_BandedTriangularSolve = TFC_MATRIX_OP(banded_shape, solve_banded);
