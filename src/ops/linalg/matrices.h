/* Runs a function on each matrix of a batch. Whatever the op's type, the function sees column-major matrices of double
 * or double complex, which it may hand to LAPACK. */
#pragma once

#include <complex.h>
#include <float.h>

#include "op/op.h"
#include "ops/linalg/lapack.h"

/* A vector is one column, and a scalar one element. */
typedef struct tfc_wide_matrix {
    int rows, columns;
    int stride; /* Between columns: the rows, but at least 1, as LAPACK demands. */
    bool is_complex;
    double *data;
} tfc_wide_matrix;

enum { TFC_MAX_MATRICES = 4, TFC_LARGEST_TINY = 4 };

typedef struct tfc_matrix_job {
    const tfc_call *k;
    const tfc_lapack *lapack;
    bool is_complex;                       /* Picks from LAPACK's pairs. */
    tfc_wide_matrix in[TFC_MAX_MATRICES];  /* May be overwritten, unless the op broadcasts batches. */
    tfc_wide_matrix out[TFC_MAX_MATRICES]; /* Zeroed. */
    tfc_region memory;                     /* Reset for each matrix. */
} tfc_matrix_job;

/* The `data` of an op whose kernel is tfc_run_on_matrices. */
typedef struct tfc_matrix_op {
    TF_Code (*compute)(tfc_matrix_job *job);
    bool needs_complex;
    const char *wants_rest; /* Optional: an attribute without which all outputs but the first have no rows. */
} tfc_matrix_op;

TF_Code tfc_run_on_matrices(const tfc_call *k);

#define TFC_MATRIX_OP(shape_function, ...)                                                                             \
    {                                                                                                                  \
        .flags = TFC_OP_PURE, .shape = (shape_function), .run = tfc_run_on_matrices,                                   \
        .data = &(const tfc_matrix_op){__VA_ARGS__},                                                                   \
    }

/* The precision that the inputs came in. */
static inline double tfc_input_epsilon(const tfc_matrix_job *job) {
    TF_DataType dtype = job->k->in[0]->dtype;
    return dtype == TF_DOUBLE || dtype == TF_COMPLEX128 ? DBL_EPSILON : FLT_EPSILON;
}

/* ---- Shapes ---- */

typedef struct tfc_matrices_shape {
    tfc_shape batch;
    int64_t rows, columns;
    bool is_square; /* Even where the size is unknown. */
} tfc_matrices_shape;

/* The square matrices whose diagonals are the rows of `bands`. */
static inline tfc_matrices_shape tfc_matrices_of_bands(tfc_matrices_shape bands) {
    return (tfc_matrices_shape){bands.batch, bands.columns, bands.columns, true};
}

TFC_NODISCARD TF_Code tfc_input_matrices(tfc_infer *c, int input, tfc_matrices_shape *out);
TFC_NODISCARD TF_Code tfc_input_square_matrices(tfc_infer *c, int input, tfc_matrices_shape *out);
TFC_NODISCARD TF_Code tfc_set_batched_shape(tfc_infer *c, int output, tfc_shape batch, tfc_shape item);
/* Output 0 is the x of a * x = b, where b is an input. `join` merges or broadcasts the batches. */
typedef TF_Code (*tfc_shape_join)(tfc_infer *c, tfc_shape a, tfc_shape b, tfc_shape *out);
TFC_NODISCARD TF_Code tfc_set_solution_shape(tfc_infer *c, tfc_matrices_shape a, int b_input, tfc_shape_join join);
/* A shape function: square matrices give matrices of the same shape. */
TF_Code tfc_square_shape(tfc_infer *c);

/* ---- Elements ---- */

static inline double *tfc_matrix_at(tfc_wide_matrix m, int row, int column) {
    return m.data + (((size_t)column * (size_t)m.stride + (size_t)row) << m.is_complex);
}

static inline double complex tfc_matrix_get(tfc_wide_matrix m, int row, int column) {
    const double *element = tfc_matrix_at(m, row, column);
    return m.is_complex ? *(const double complex *)element : *element;
}

/* Only products, triangular solutions and single elements take a part of a matrix. It is not empty. */
static inline tfc_wide_matrix tfc_matrix_part(tfc_wide_matrix m, int row, int rows, int column, int columns) {
    return (tfc_wide_matrix){rows, columns, m.stride, m.is_complex, tfc_matrix_at(m, row, column)};
}

/* A real matrix takes the real part. */
static inline void tfc_matrix_set(tfc_wide_matrix m, int row, int column, double complex value) {
    double *element = tfc_matrix_at(m, row, column);
    element[0] = creal(value);
    if (m.is_complex)
        element[1] = cimag(value);
}

/* Between matrices of the type of `m`. */
static inline void tfc_copy_element(tfc_wide_matrix m, double *to, const double *from) {
    to[0] = from[0];
    to[m.is_complex] = from[m.is_complex];
}

/* Whether it is real, and so small that plain loops are done before LAPACK has chosen its method. */
static inline bool tfc_matrix_is_tiny(tfc_wide_matrix m) {
    return !m.is_complex && m.rows <= TFC_LARGEST_TINY && m.columns <= TFC_LARGEST_TINY;
}

/* Copies the rows and columns that both have. */
void tfc_matrix_copy(tfc_wide_matrix to, tfc_wide_matrix from);
void tfc_matrix_add_to_diagonal(tfc_wide_matrix m, double value);
void tfc_matrix_clear_above_diagonal(tfc_wide_matrix m);
/* Moves the real parts of a complex matrix to the start of its memory, for a routine that takes reals. */
void tfc_matrix_pack_real_parts(tfc_wide_matrix m);
bool tfc_matrix_is_finite(tfc_wide_matrix m);
/* LAPACK may never return from a matrix that is not finite. If `m` is one, this makes the outputs NaN and is true. */
bool tfc_spread_nan(const tfc_matrix_job *job, tfc_wide_matrix m);
/* Or else it is an error. */
TFC_NODISCARD TF_Code tfc_require_finite(const tfc_matrix_job *job, tfc_wide_matrix m);
/* For ops that give a matrix without an answer no error. As in TensorFlow, real results are NaN and complex ones 0. */
void tfc_mark_unsolved(const tfc_matrix_job *job);

/* c = op(a) * op(b), where an op is "N" for nothing or "C" for the adjoint. */
TFC_NODISCARD TF_Code tfc_matrix_multiply(const tfc_matrix_job *job, tfc_wide_matrix a, const char *op_a,
                                          tfc_wide_matrix b, const char *op_b, tfc_wide_matrix c);
/* The same, but it adds to c. */
TFC_NODISCARD TF_Code tfc_matrix_add_product(const tfc_matrix_job *job, tfc_wide_matrix a, const char *op_a,
                                             tfc_wide_matrix b, const char *op_b, tfc_wide_matrix c);

/* Which triangle of a matrix is read, and how it is used. */
typedef struct tfc_triangle {
    bool is_lower, is_adjoint, has_unit_diagonal, is_on_right;
    bool negates; /* Gives -x, which is the quicker to find. Of two solutions in turn, both should. */
} tfc_triangle;

/* Overwrites b with the x of a * x = b, or of x * a = b. */
TFC_NODISCARD TF_Code tfc_solve_triangular(const tfc_matrix_job *job, tfc_triangle how, tfc_wide_matrix a,
                                           tfc_wide_matrix b);

/* ---- Memory, zeroed, for one matrix of the batch ---- */

TFC_NODISCARD TF_Code tfc_new_matrix(tfc_matrix_job *job, int rows, int columns, tfc_wide_matrix *out);
TFC_NODISCARD TF_Code tfc_new_reals(tfc_matrix_job *job, int count, double **out);
TFC_NODISCARD TF_Code tfc_new_integers(tfc_matrix_job *job, int count, int **out);

/* A routine is called twice: to ask how much work space it wants, and to work.
 *     tfc_workspace work = TFC_WORKSPACE_QUERY;
 *     do routine(..., work.data, &work.size, &work.info); while (tfc_grant_workspace(job, &work));
 *     TFC_TRY(tfc_workspace_result(job, &work)); */
typedef struct tfc_workspace {
    double *data;
    int size, info;
} tfc_workspace;

#define TFC_WORKSPACE_QUERY ((tfc_workspace){(double[2]){0}, -1, 0})

bool tfc_grant_workspace(tfc_matrix_job *job, tfc_workspace *work);
/* Fails if memory ran out or the routine did not converge. */
TFC_NODISCARD TF_Code tfc_workspace_result(const tfc_matrix_job *job, const tfc_workspace *work);
