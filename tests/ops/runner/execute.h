/* Runs a case's statements in each of the ways that a program can. */
#pragma once

#include "support/graphs.h"

typedef enum { MODE_FED, MODE_CONST, MODE_UNSHAPED, MODE_EAGER, MODE_COUNT } run_mode;

extern const char *const mode_names[MODE_COUNT];

/* The results are the outputs of the unnamed statements, but for resources and variants. */
typedef struct {
    TF_Status *status;
    tensor_set results;
    test_shape static_shapes[TEST_MAX_TENSORS];
} outcome;

outcome *execute(const term *program, run_mode mode);
void outcome_free(outcome *o);
