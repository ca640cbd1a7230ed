/* The typed loops behind tfc_reduce. */
#pragma once

#include "kernels/reduce/reduction.h"
#include "tensor/dtype.h"

/* Like the float kernels `across`. NULL for floats, and where a type lacks the fold. */
extern const tfc_row_fold tfc_row_folds[TFC_FOLD_COUNT][TFC_DTYPE_COUNT];
/* The sums of the squares, for the types that have such a loop. */
extern const tfc_row_fold tfc_row_squares[TFC_DTYPE_COUNT];

/* Adds TFC_ADDED_ROWS rows, which start `stride` elements apart, to the totals. Only some types have one. */
enum { TFC_ADDED_ROWS = 4 };
typedef void (*tfc_row_adder)(size_t columns, size_t stride, const void *x, void *totals);
extern const tfc_row_adder tfc_row_adders[TFC_DTYPE_COUNT];

extern void (*const tfc_neutral_fills[TFC_DTYPE_COUNT])(tfc_fold fold, size_t count, void *out);
