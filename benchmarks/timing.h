/* What the timers share. */
#pragma once

#include <tensorflow/c/eager/c_api.h>

#include "support/graphs.h"

/* On CLOCK_MONOTONIC. */
double seconds_now(void);
/* The median time of one call. Short calls are timed in batches, so that the clock does not count. */
double median_microseconds(void (*work)(void *), void *context, double seconds);

/* Ends the program on an error. */
void require(const TF_Status *status);
/* Both are for that many threads within an op. Ops start on the caller, which is libtensorflow's fastest way. */
TF_SessionOptions *new_options(int threads, TF_Status *status);
TFE_Context *new_eager_context(int threads, TF_Status *status);

/* One fetch, or one target if `fetch.index` is negative. */
typedef struct timed_run {
    TF_Session *session;
    tensor_set feeds;
    TF_Output fetch;
    TF_Status *status;
    TF_Tensor *result; /* Of the last run. */
} timed_run;

void run_once(void *run);
