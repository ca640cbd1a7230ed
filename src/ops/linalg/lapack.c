/* Finds the routines in OpenBLAS. */
#include "ops/linalg/lapack.h"

#include "ops/common/blas.h"

static const char *const names[] = {
    "dgemm_",  "zgemm_",  "dtrsm_",  "ztrsm_",  "dgetrf_", "zgetrf_", "dpotrf_", "zpotrf_", "dtbtrs_", "ztbtrs_",
    "dgttrf_", "zgttrf_", "dgttrs_", "zgttrs_", "dlagtm_", "zlagtm_", "dgeqrf_", "zgeqrf_", "dorgqr_", "zungqr_",
    "dgelsy_", "zgelsy_", "dgesdd_", "zgesdd_", "dsyevd_", "zheevd_", "dgeev_",  "zgeev_",  "zgees_",  NULL,
};

static tfc_lapack routines;
static tfc_dynamic_library library = {TFC_OPENBLAS, names, &routines};

_Static_assert(sizeof routines == sizeof names - sizeof *names, "each routine has a name");

TF_Code tfc_lapack_enter(const tfc_lapack **out, TF_Status *status) {
    *out = &routines;
    return tfc_blas_enter(&library, status);
}
