/* What a run asks of a graph. */
#pragma once

#include "graph/graph.h"

typedef struct tfc_request {
    int feed_count, fetch_count, target_count;
    const tfc_output *feeds, *fetches;
    tfc_node *const *targets;
} tfc_request;

typedef TFC_VECTOR(const char *) tfc_op_names;

/* Adds to `names`, once each, the types of the ops that the request needs and this build lacks, those in functions
 * included. The names live as long as the graph. Takes the graph's lock. */
TFC_NODISCARD TF_Code tfc_request_missing_ops(tfc_graph *graph, const tfc_request *request, tfc_op_names *names,
                                              TF_Status *status);
