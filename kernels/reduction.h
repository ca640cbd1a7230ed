/* Sums, products and extremes of the rows or columns of a float matrix. Extremes are NaN if any element is. */
#pragma once

#include <stddef.h>

typedef enum tfc_fold { TFC_FOLD_SUM, TFC_FOLD_PRODUCT, TFC_FOLD_MIN, TFC_FOLD_MAX, TFC_FOLD_COUNT } tfc_fold;

/* Rows start `stride` elements apart, and the matrix is not empty. Rounding errors grow with the length that is folded,
 * so callers cut long sums into pieces. */
typedef void (*tfc_fold_loop)(size_t rows, size_t columns, size_t stride, const void *x, void *out);

typedef struct tfc_reduction_kernels {
    tfc_fold_loop across[TFC_FOLD_COUNT]; /* One result for each row. */
    tfc_fold_loop down[TFC_FOLD_COUNT];   /* One for each column. */
    /* Where the greatest of sign * x[i] first occurs, for a sign of 1 or -1. Only those above -FLT_MAX count, which
     * leaves out NaN; 0 if there is none. */
    size_t (*find_greatest)(size_t n, const float *x, float sign);
} tfc_reduction_kernels;
