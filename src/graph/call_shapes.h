/* The static shapes of a call in a user's graph, found by following its inputs' through the function. */
#pragma once

#include "ir/graph.h"

/* How many nodes one operation, or one import, may follow. Calls within calls can multiply without end. */
enum { TFC_CALL_SHAPES_BUDGET = 100000 };

/* Does nothing to other nodes. Shapes stay unknown if the function is absent or faulty, which only a run reports, or
 * has more nodes than *budget, from which they are taken. Fails only for lack of memory. */
TFC_NODISCARD TF_Code tfc_infer_call_shapes(tfc_node *node, int *budget, TF_Status *status);
