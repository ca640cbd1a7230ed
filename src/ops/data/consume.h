/* What the ops whose outputs are an element share. */
#pragma once

#include "ops/data/dataset.h"

/* A shape function: the outputs have the shapes of output_shapes, which the kernel checks. */
TF_Code tfc_element_shapes(tfc_infer *c);
/* As tfc_iterator_next, for an element that must be as the node declares. */
TFC_NODISCARD TF_Code tfc_read_declared(const tfc_call *k, tfc_iterator *iterator, tfc_tensor **element);
