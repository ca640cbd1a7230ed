/* Real factorisations and substitutions that halve their matrix, so that most of the work is products on our own
 * kernels. Those are wider than OpenBLAS's on a CPU that is newer than it, and start sooner on small matrices. */
#pragma once

#include "ops/linalg/matrices.h"

/* Whether the functions below can take a matrix of the job's type with that many rows. */
bool tfc_suits_blocks(const tfc_matrix_job *job, int rows);

/* As tfc_matrix_multiply or tfc_matrix_add_product, and as tfc_solve_triangular. */
TFC_NODISCARD TF_Code tfc_multiply_in_blocks(const tfc_matrix_job *job, tfc_wide_matrix a, bool transposes_a,
                                             tfc_wide_matrix b, bool transposes_b, tfc_wide_matrix c, bool accumulates);
TFC_NODISCARD TF_Code tfc_solve_in_blocks(const tfc_matrix_job *job, tfc_triangle how, tfc_wide_matrix a,
                                          tfc_wide_matrix b);

/* As LAPACK's getrf, for a finite square matrix. */
TFC_NODISCARD TF_Code tfc_factor_lu_in_blocks(const tfc_matrix_job *job, tfc_wide_matrix a, int *pivots,
                                              bool *is_singular);

/* Swaps each of rows [begin, end) in turn with the one that its pivot names. This alone takes any matrix. */
void tfc_swap_rows(tfc_wide_matrix m, const int *pivots, int begin, int end);
