/* Decompositions of tiny real square matrices. */
#pragma once

#include "ops/linalg/matrices.h"

static inline bool tfc_suits_jacobi(tfc_wide_matrix a) {
    return tfc_matrix_is_tiny(a) && a.rows == a.columns;
}

/* Both take the job's first input, which is finite, and fill the outputs that have rows. */

/* The eigenvalues in rising order and their vectors, from the lower triangle. */
void tfc_jacobi_eigen(const tfc_matrix_job *job);
/* The singular values in falling order, then the left vectors and the right ones. */
void tfc_jacobi_svd(const tfc_matrix_job *job);
