/* The step statistics of a traced run, as a RunMetadata. */
#pragma once

#include "base/text.h"
#include "run/session.h"

/* Starts zeroed. */
typedef struct tfc_trace {
    tfc_text metadata;
    size_t step_count;
    size_t stats_mark, device_mark;
    int64_t clock_offset; /* From tfc_nanoseconds to nanoseconds since 1970. */
} tfc_trace;

/* Makes the run of these options report to the trace. */
void tfc_trace_start(tfc_trace *trace, tfc_run_options *options);
/* Completes trace->metadata. */
void tfc_trace_finish(tfc_trace *trace);
