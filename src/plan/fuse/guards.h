/* A node's guard is what decides whether a run skips it. It is one side of a branch, or the control output of a node
 * at which several guards meet, or a null node if no run skips it. Nodes with equal guards are skipped together. */
#pragma once

#include "plan/rewrite.h"

/* The guard of each node of a sorted graph, by id, for tfc_free. NULL without memory. */
TFC_NODISCARD tfc_output *tfc_find_guards(const tfc_graph *graph);
