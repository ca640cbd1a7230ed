/* The softmax in double, and its parts for the ops that put them together in other ways. */
#pragma once

#include "kernels/isa.h"

typedef struct tfc_softmax_terms {
    double *shifted; /* Each logit less the greatest of its row. It may be the logits. */
    double *weights; /* Their exponentials. It may be `shifted`, if that is not wanted. */
    double *sums;    /* Of each row's weights. */
} tfc_softmax_terms;

/* Short rows go many at a time, so that their exponentials fill vectors. */
enum { TFC_SOFTMAX_GROUP = 512 };

/* How many rows to take at a time. They hold at most TFC_SOFTMAX_GROUP elements, unless there is only one. */
static inline size_t tfc_softmax_group_rows(size_t length) {
    return TFC_MAX(1, TFC_SOFTMAX_GROUP / TFC_MAX(length, 1));
}

void tfc_find_softmax_terms(const tfc_isa *isa, size_t rows, size_t length, const double *logits,
                            tfc_softmax_terms terms);

/* The softmax of one group of rows, or its logarithm if there is a `log_workspace` of as many elements. y may be x. */
void tfc_softmax_doubles(const tfc_isa *isa, size_t rows, size_t length, const double *x, double *y,
                         double *log_workspace);

/* The sum of each row. */
void tfc_sum_double_rows(size_t rows, size_t length, const double *x, double *sums);
