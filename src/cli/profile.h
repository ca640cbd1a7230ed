/* Where the time of a run goes. */
#pragma once

#include "values.h"

/* Runs `runs` times, and prints a table of the steps, or the JSON members "steps" and "ops". */
void print_profile(tfc_model *model, run_values *values, size_t runs, const arguments *args);
/* Writes one run in the Trace Event format. */
void write_trace(tfc_model *model, run_values *values, const char *path);
