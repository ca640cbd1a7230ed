/* Function definitions as values. */
#pragma once

#include "ir/graph_def.h"

/* A deep copy into `region`, which shares the tensors. */
TFC_NODISCARD TF_Code tfc_function_def_copy(tfc_region *region, const tfc_function_def *function, tfc_function_def *out,
                                            TF_Status *status);

/* Whether the two have the same arguments, attributes, nodes and results. */
bool tfc_function_def_equal(const tfc_function_def *a, const tfc_function_def *b);
