/* Making a function of part of a user's graph. */
#pragma once

#include "ir/graph.h"

/* In place of a count of nodes: all but those of the inputs. */
enum { TFC_ALL_NODES = -1 };

typedef struct tfc_outline {
    const char *name;
    int node_count, input_count, output_count, control_count;
    tfc_node *const *nodes, *const *controls;
    const tfc_output *inputs, *outputs;
    const char *const *output_names, *const *control_names; /* Each may be NULL. */
} tfc_outline;

/* The result lives in `region`, and borrows from the outline and from the graph, whose lock the caller holds. */
TFC_NODISCARD TF_Code tfc_outline_function(const tfc_graph *graph, const tfc_outline *outline, tfc_region *region,
                                           tfc_function_def *out, TF_Status *status);
