/* Evaluates a float32 graph in float64, one node at a time, with an error bound for each element that comes from that
 * element's own terms. Where a node NAME has a twin NAME_means, the twin is evaluated in its place. */
#pragma once

#include "error_bounds.h"
#include "support/graphs.h"

typedef struct reference reference;

/* Borrows its arguments. */
reference *reference_new(const test_graph *g, const tensor_set *feeds);
void reference_free(reference *r);

/* Tensors of doubles, of one shape. For a tensor that does not hold floats, `bounds` is NULL and `values` is as it is.
 */
typedef struct {
    TF_Tensor *values, *bounds;
} estimates;

/* The result lasts as long as the reference. It has no values if an op fails. */
estimates reference_evaluate(reference *r, TF_Output output);

static inline estimate estimate_at(estimates e, size_t index) {
    return (estimate){((const double *)TF_TensorData(e.values))[index],
                      ((const double *)TF_TensorData(e.bounds))[index]};
}
