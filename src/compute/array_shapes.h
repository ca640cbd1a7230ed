/* Shape functions that array ops share with their quantized siblings. */
#pragma once

#include "op/op.h"

/* Gives output 0 the elements of input 0 in the shape that input 1 spells. */
TF_Code tfc_reshape_shape(tfc_infer *c);
/* Output 0 joins `count` inputs from `first` on. The axis is the input before them, or if there is none the one after.
 */
TFC_NODISCARD TF_Code tfc_joined_shape(tfc_infer *c, int first, int count);
