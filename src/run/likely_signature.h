/* A signature for a graph that came without one. */
#pragma once

#include "ir/graph.h"
#include "tfc/tfc.h"

/* From the placeholders to the values that follow from them and that nothing uses. It borrows from the graph, which
 * must not be changing. */
TFC_NODISCARD TF_Code tfc_likely_signature(const tfc_graph *graph, tfc_region *region, tfc_signature *out,
                                           TF_Status *status);
