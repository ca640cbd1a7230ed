/* Inputs and weights on which careless arithmetic goes wrong. */
#pragma once

#include "random_choices.h"
#include "support/tensors.h"

typedef enum {
    DATA_ORDINARY,
    DATA_OFFSET,     /* Small differences between large numbers. */
    DATA_OUTLIERS,   /* A few elements or pixels dwarf the others. */
    DATA_NOT_FINITE, /* A few are NaN or infinite. */
    DATA_MASK,       /* Runs of zeros and ones. */
    DATA_INTEGERS,
    DATA_TINY,
    DATA_HUGE,
    DATA_KIND_COUNT,
} data_kind;

/* A float tensor, for TF_DeleteTensor. */
TF_Tensor *random_input(chooser *c, data_kind kind, const test_shape *shape);

/* The elements, in the tests' notation, of a filter or a matrix, and of an operand such as a bias or a scale. */
const char *random_filter_elements(chooser *c);
const char *random_operand_elements(chooser *c);
