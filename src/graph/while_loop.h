/* Building a loop of Enter, Merge, Switch, NextIteration and Exit nodes in a user's graph. */
#pragma once

#include "ir/graph.h"

/* A loop's condition or body. The first nodes of the graph are placeholders, one for each loop variable. */
typedef struct tfc_loop_part {
    tfc_graph *graph;
    const tfc_output *results; /* One for the condition, and one for each variable for the body. */
} tfc_loop_part;

typedef struct tfc_while_loop {
    const char *name;
    int count; /* Of variables; at least 1. */
    const tfc_output *initial;
    tfc_loop_part condition, body;
} tfc_while_loop;

/* Writes the variables' last values to `outputs`. The caller holds the lock. A failure leaves the graph as it was. */
TFC_NODISCARD TF_Code tfc_graph_add_while_loop(tfc_graph *graph, const tfc_while_loop *loop, tfc_output *outputs,
                                               TF_Status *status);
