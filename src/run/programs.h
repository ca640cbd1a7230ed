/* The programs of one request. One serves all the feeds that have the ranks and dimensions that the graph declares, and
 * that pass its guards. Only other feeds, which are rare, need another.
 *
 * Where the graph declares not even a rank, the dimensions that all feeds have shared so far take the place of that. */
#pragma once

#include "run/binding.h"

typedef struct tfc_programs {
    tfc_graph *graph;
    tfc_runtime *runtime;
    tfc_region region;
    tfc_request request;
    size_t edits;        /* Of the graph, at the start. */
    atomic_size_t bytes; /* That the programs hold. */

    tfc_mutex lock; /* Held while planning, so that callers who arrive together wait for one plan. */
    struct tfc_planned *newest;
    tfc_shape *shared; /* For each feed, what all its shapes have had in common. NULL before the first. */
} tfc_programs;

/* The graph and the runtime must outlast it. It is to be freed even after a failure. */
TFC_NODISCARD TF_Code tfc_programs_start(tfc_programs *programs, tfc_graph *graph, const tfc_request *request,
                                         tfc_runtime *runtime, TF_Status *status);
/* Revokes the leases of its bindings. */
void tfc_programs_free(tfc_programs *programs);

/* As tfc_cache_bind. *out is untouched on failure. */
TFC_NODISCARD TF_Code tfc_programs_bind(tfc_programs *programs, const tfc_tensor *const *inputs, tfc_binding **out,
                                        TF_Status *status);

/* The plan that is tried first for feeds of these shapes, which may be partial. */
TFC_NODISCARD TF_Code tfc_explain_request(tfc_graph *graph, const tfc_request *request, const tfc_shape *feeds,
                                          tfc_runtime *runtime, tfc_plan *out, TF_Status *status);
