/* Probabilities held as their logarithms, in double, for losses and decoders. */
#pragma once

#include <math.h>

#include "tensor/convert.h"

#define TFC_IMPOSSIBLE (-HUGE_VAL)

/* The logarithm of the sum of two probabilities. */
static inline double tfc_log_add(double a, double b) {
    if (a == TFC_IMPOSSIBLE || b == TFC_IMPOSSIBLE)
        return a == TFC_IMPOSSIBLE ? b : a;
    return a > b ? a + log1p(exp(b - a)) : b + log1p(exp(a - b));
}

/* The logarithm of the softmax of `count` logits from element `first` on. */
static inline void tfc_log_probabilities(const tfc_tensor *logits, size_t first, size_t count, double *out) {
    tfc_convert(count, logits->dtype, tfc_tensor_at(logits, first), TF_DOUBLE, out);
    double peak = TFC_IMPOSSIBLE, sum = 0;
    for (size_t i = 0; i < count; i++)
        peak = TFC_MAX(out[i], peak);
    for (size_t i = 0; i < count; i++)
        sum += exp(out[i] - peak);
    const double log_sum = log(sum);
    for (size_t i = 0; i < count; i++)
        out[i] = out[i] - peak - log_sum;
}
