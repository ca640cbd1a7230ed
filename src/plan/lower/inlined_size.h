/* How many nodes a call would become. Functions that each call the next twice fit in a small file, and would take
 * gigabytes before the count of actual nodes stopped them. */
#pragma once

#include "ir/graph.h"

/* What is known of each function so far. Starts zeroed. */
typedef struct tfc_inlined_sizes {
    tfc_map by_name;
    tfc_region region;
} tfc_inlined_sizes;

/* At most TFC_MAX_PLAN_NODES + 1. Functions that are absent, damaged, recursive or too deep count for nothing, as do
 * all when memory runs out: inlining reports those. */
size_t tfc_inlined_size(tfc_inlined_sizes *sizes, const tfc_node *node);
void tfc_inlined_sizes_free(tfc_inlined_sizes *sizes);
