/* Which nodes of a sorted graph never run together, because they lie on different sides of one branch. */
#pragma once

#include "ir/graph.h"

/* A side of a branch that must be taken for a node to run. NULL if none is known. */
typedef const struct tfc_side *tfc_side;

/* By node id, in `region`. NULL without memory. */
TFC_NODISCARD tfc_side *tfc_find_sides(const tfc_graph *graph, tfc_region *region);
/* Whether no run that reaches the edge's node has a use for its value after that. It may miss a case. */
bool tfc_is_last_live_use(const tfc_side *sides, const tfc_edge *edge);
