/* Joining elements. */
#pragma once

#include "ops/data/dataset.h"

/* Stacks one component of the elements in `elements`, which have `width` each and must agree in shape. There
 * is at least one. The caller releases *out, even after a failure. */
TFC_NODISCARD TF_Code tfc_stack_component(const tfc_call *k, const tfc_tensors *elements, size_t width,
                                          size_t component, tfc_tensor **out);
