/* Turns a term into the arrays that the API's attribute setters take. */
#pragma once

#include "support/notation.h"

/* A single value is held as a list of one. Only the arrays of its kind mean anything. */
typedef struct {
    term_kind kind; /* INT, FLOAT, BOOL, STRING, TYPE, SHAPE or TENSOR. An empty list is of INT. */
    bool is_list;
    int count;
    int64_t *ints;
    float *floats;
    unsigned char *bools;
    const void **strings;
    size_t *sizes;
    TF_DataType *types;
    const int64_t **dims;
    int *ranks;
    TF_Tensor *tensor;
} test_attribute;

/* The result borrows from the term. */
test_attribute attribute_from_term(const term *t);
void attribute_free(test_attribute *a);
