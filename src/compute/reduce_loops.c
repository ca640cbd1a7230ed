/* The tables of the typed row folds. */
#include "compute/reduce_loops.h"

#include <stdbool.h>
#include <string.h>

#include "kernels/dispatch/vectorized.h"
#include "kernels/kept.h"

#define ROW_FOLD(name) TFC_TYPED(name, (size_t rows, size_t columns, const void *x, void *out), (rows, columns, x, out))

#define TFC_TEMPLATE "compute/reduce.inc"
#define TFC_KINDS TFC_NUMBERS
#include "tensor/each_type.h"

const tfc_row_fold tfc_row_folds[TFC_FOLD_COUNT][TFC_DTYPE_COUNT] = {
    [TFC_FOLD_SUM] = {[TF_DOUBLE] = sum_f64, TFC_BY_INTEGER_WIDTH(sum), TFC_BY_COMPLEXES(sum)},
#if TFC_KEEPS(TFC_FOLD_PRODUCT)
    [TFC_FOLD_PRODUCT] = {[TF_DOUBLE] = product_f64, TFC_BY_INTEGER_WIDTH(product), TFC_BY_COMPLEXES(product)},
#endif
#if TFC_KEEPS(TFC_FOLD_MIN)
    [TFC_FOLD_MIN] = {[TF_DOUBLE] = least_f64, TFC_BY_INTEGERS(least), [TF_BOOL] = least_u8},
#endif
#if TFC_KEEPS(TFC_FOLD_MAX)
    [TFC_FOLD_MAX] = {[TF_DOUBLE] = greatest_f64, TFC_BY_INTEGERS(greatest), [TF_BOOL] = greatest_u8},
#endif
};

const tfc_row_adder tfc_row_adders[TFC_DTYPE_COUNT] = {[TF_DOUBLE] = add_rows_f64, [TF_INT64] = add_rows_u64};

const tfc_row_fold tfc_row_squares[TFC_DTYPE_COUNT] = {
    [TF_FLOAT] = squares_f32,  [TF_DOUBLE] = squares_f64, [TF_INT32] = squares_u32,
    [TF_UINT32] = squares_u32, [TF_INT64] = squares_u64,  [TF_UINT64] = squares_u64};

static void fill_neutral_bool(tfc_fold fold, size_t count, void *out) {
    memset(out, fold == TFC_FOLD_MIN, count);
}

void (*const tfc_neutral_fills[TFC_DTYPE_COUNT])(tfc_fold, size_t, void *) = {TFC_BY_NUMBERS(fill_neutral),
                                                                              TFC_BY_BOOLS(fill_neutral)};
