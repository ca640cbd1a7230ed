/* Compares tensors, to the tolerance of their type. */
#pragma once

#include "support/tensors.h"

/* A float passes where |got - want| <= atol + rtol * |want|, with the rtol of its element_type. */
typedef enum {
    COMPARE_CLOSE,     /* atol is rtol times the largest expected magnitude, or 0.1 if that is more. */
    COMPARE_POINTWISE, /* atol is rtol / 10. */
    COMPARE_EXACT,     /* Equal, or both NaN. */
    COMPARE_MAGNITUDE, /* Close, whatever the sign or phase. */
    COMPARE_SHAPE,     /* The elements are unspecified. */
} comparison;

/* The largest finite magnitude. */
double tensor_peak(const TF_Tensor *tensor);
long double tolerance_for(const element_type *type, comparison how, double peak, element want);

/* Each writes the first difference, if there is one, to `why`. */
bool layout_matches(const TF_Tensor *got, const element_type *type, const test_shape *shape, FILE *why);
bool elements_match(const TF_Tensor *got, const TF_Tensor *want, comparison how, double peak, FILE *why);
bool tensors_match(const TF_Tensor *got, const TF_Tensor *want, comparison how, FILE *why);

bool shapes_equal(const test_shape *a, const test_shape *b);
