/* A user's graph as a file has it. The results borrow from the graph, whose lock the caller holds. */
#pragma once

#include "ir/graph.h"

/* The node's attributes, but for those that have their default and that an older TensorFlow would not know. */
TFC_NODISCARD TF_Code tfc_exported_attrs(const tfc_node *node, tfc_region *region, tfc_attrs *out, TF_Status *status);
TFC_NODISCARD TF_Code tfc_node_export(const tfc_node *node, tfc_region *region, tfc_node_def *out, TF_Status *status);
TFC_NODISCARD TF_Code tfc_graph_export(const tfc_graph *graph, tfc_region *region, tfc_graph_def *out,
                                       TF_Status *status);
