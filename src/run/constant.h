/* The value of a tensor that needs no feed and no state. */
#pragma once

#include "ir/graph.h"

/* *out is the caller's own, or NULL if the tensor is not constant. Takes the graph's lock. */
TFC_NODISCARD TF_Code tfc_evaluate_constant(tfc_graph *graph, tfc_output output, tfc_tensor **out, TF_Status *status);
