/* Finding the small values that a graph computes from constants and shapes, with Shape, StridedSlice, Pack and
 * arithmetic. That is how the shapes that it builds come to be known. */
#pragma once

#include "op/op.h"

/* Adds values to the facts in c->out, after the node's shape function has set them. Fails only for lack of memory. */
TFC_NODISCARD TF_Code tfc_follow_values(tfc_infer *c);

/* The part of that for integer arithmetic on symbols. It does nothing for other ops. */
TFC_NODISCARD TF_Code tfc_follow_sizes(tfc_infer *c);
