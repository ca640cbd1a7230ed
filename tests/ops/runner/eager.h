/* Runs a case's statements one by one, through the eager API. */
#pragma once

#include "support/graphs.h"
#include "tensorflow/c/eager/c_api.h"

typedef struct eager_run eager_run;

/* It borrows all three, and reports each failure in the status. */
eager_run *eager_run_new(const term *program, TFE_Context *context, TF_Status *status);
/* May be repeated, and makes each literal's tensor only once. `results` may be NULL. */
void eager_run_execute(eager_run *run, tensor_set *results);
void eager_run_free(eager_run *run);
