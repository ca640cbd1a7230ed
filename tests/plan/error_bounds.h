/* How far the float32 result of one op may lie from its exact value, given how far its operands may. */
#pragma once

#include <stdbool.h>

/* A correct result lies within `bound` of `value`. An infinite bound allows any result, NaN included. */
typedef struct {
    double value, bound;
} estimate;

typedef struct scalar_op scalar_op;

/* NULL unless the op is an element-wise one that has a rule here. */
const scalar_op *find_scalar_op(const char *type);
/* A unary op ignores y. */
estimate estimate_scalar(const scalar_op *op, estimate x, estimate y);

/* What is known of one sum of terms, each of which is an operand or a product of two. */
typedef struct {
    double value;
    double magnitude; /* The sum of the terms' magnitudes. */
    double inflated;  /* The same, with each operand grown by its bound. */
    bool has_whole_terms;
} sum_of_terms;

/* The terms may be added in any order. */
estimate estimate_sum(sum_of_terms sum);

bool estimate_allows(estimate e, float result);
