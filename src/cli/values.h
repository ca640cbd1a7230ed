/* The inputs and outputs of one run, from the command line. */
#pragma once

#include "command.h"

typedef struct run_values {
    const char *signature;
    int input_count, output_count;
    tfc_value *inputs, *outputs; /* They own their keys. */
} run_values;

/* With `generate`, inputs of the signature that were not given are made up. */
run_values gather_values(tfc_model *model, const arguments *args, bool generate);
void run_model(tfc_model *model, run_values *values);
void delete_outputs(run_values *values);
void free_values(run_values *values);
