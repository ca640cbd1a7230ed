/* The tables of the typed row folds. */
#include "compute/reduce_loops.h"

#include <string.h>

#define TFC_TEMPLATE "compute/reduce.inc"
#define TFC_KINDS TFC_NUMBERS
#include "tensor/each_type.h"

const tfc_row_fold tfc_row_folds[TFC_FOLD_COUNT][TFC_DTYPE_COUNT] = {
    [TFC_FOLD_SUM] = {TFC_BY_FLOATS(sum), TFC_BY_INTEGER_WIDTH(sum), TFC_BY_COMPLEXES(sum)},
    [TFC_FOLD_PRODUCT] = {TFC_BY_FLOATS(product), TFC_BY_INTEGER_WIDTH(product), TFC_BY_COMPLEXES(product)},
    [TFC_FOLD_MIN] = {TFC_BY_REALS(least), [TF_BOOL] = least_u8},
    [TFC_FOLD_MAX] = {TFC_BY_REALS(greatest), [TF_BOOL] = greatest_u8},
};

static void fill_neutral_bool(tfc_fold fold, size_t count, void *out) {
    memset(out, fold == TFC_FOLD_MIN, count);
}

void (*const tfc_neutral_fills[TFC_DTYPE_COUNT])(tfc_fold, size_t, void *) = {TFC_BY_NUMBERS(fill_neutral),
                                                                              TFC_BY_BOOLS(fill_neutral)};
