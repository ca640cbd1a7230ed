/* Sums and zeros of tensors of any type, which reach into lists, maps and optionals. Gradients need these. */
#pragma once

#include "op/op.h"

/* Kernels for AddN and ZerosLike of variants, whose output has been allocated. */
TF_Code tfc_add_variants(const tfc_call *k);
TF_Code tfc_zero_variants(const tfc_call *k);

/* Replaces *sum by *sum + x, in place if it is unshared. Fails unless they have the same type and shape. */
TFC_NODISCARD TF_Code tfc_accumulate(const tfc_call *k, tfc_tensor **sum, const tfc_tensor *x);
