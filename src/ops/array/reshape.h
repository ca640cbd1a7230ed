/* What Reshape shares with its quantized sibling. */
#pragma once

#include "graph/op.h"

/* Gives output 0 the elements of input 0 in the shape that input 1 spells. */
TF_Code tfc_reshape_shape(tfc_infer *c);
