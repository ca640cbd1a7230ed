/* Small inputs of array ops. Some of TensorFlow's kernels take forms that its shape functions refuse, such as a vector
 * of one for a scalar. These too are strict only in a user's graph. */
#pragma once

#include "op/op.h"

/* A scalar, or in a run any one element. */
TFC_NODISCARD TF_Code tfc_require_scalar_like(tfc_infer *c, int input);
/* Such an input as an axis in [0, rank). TFC_UNKNOWN while that cannot be told. */
TFC_NODISCARD TF_Code tfc_input_axis(tfc_infer *c, int input, int rank, int *axis);
/* Whether a run gives a scalar in place of this vector. */
bool tfc_is_scalar_for_vector(const tfc_infer *c, int input);

/* For an input with an entry for each dimension of input 0: merges `length` into the rank, and gives input 0's shape
 * with that rank. */
TFC_NODISCARD TF_Code tfc_input_with_entries(tfc_infer *c, int64_t length, tfc_shape *out);
