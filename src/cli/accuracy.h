/* How far a reduced precision moves a model's outputs from what float32 gives. */
#pragma once

#include "values.h"

/* If --precision asks for integers, opens the model in that precision and in float32, runs each once on the inputs, and
 * prints each output's error. */
void print_accuracy(const run_values *values, const arguments *args);
