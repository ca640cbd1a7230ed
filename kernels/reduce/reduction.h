/* Sums, products and extremes of the rows or columns of a float matrix. Extremes are NaN if any element is. */
#pragma once

#include <stddef.h>

typedef enum tfc_fold { TFC_FOLD_SUM, TFC_FOLD_PRODUCT, TFC_FOLD_MIN, TFC_FOLD_MAX, TFC_FOLD_COUNT } tfc_fold;

/* Inputs are not empty. Rounding errors grow with the length that is folded, so callers cut long sums into pieces. */

/* One result for each of the dense rows. */
typedef void (*tfc_row_fold)(size_t rows, size_t columns, const void *x, void *out);
/* One result for each column of `count` consecutive matrices, whose rows start `stride` floats apart. */
typedef void (*tfc_column_fold)(size_t count, size_t rows, size_t columns, size_t stride, const float *x, float *out);

typedef struct tfc_reduction_kernels {
    tfc_row_fold across[TFC_FOLD_COUNT];
    tfc_column_fold down[TFC_FOLD_COUNT];
    /* Where the greatest of sign * x[i] first occurs, for a sign of 1 or -1. Only those above -FLT_MAX count, which
     * leaves out NaN; 0 if there is none. */
    size_t (*find_greatest)(size_t n, const float *x, float sign);
} tfc_reduction_kernels;
