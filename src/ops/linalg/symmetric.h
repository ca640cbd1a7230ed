/* Eigenvalues of small real symmetric matrices, on which LAPACK spends most of its time between its loops. */
#pragma once

#include "ops/linalg/matrices.h"

static inline bool tfc_suits_symmetric_qr(tfc_wide_matrix a) {
    enum { LARGEST = 128 }; /* Beyond this, LAPACK's division into halves wins. */
    return !a.is_complex && a.rows <= LARGEST;
}

/* As tfc_jacobi_eigen. */
TFC_NODISCARD TF_Code tfc_symmetric_qr_eigen(tfc_matrix_job *job);
