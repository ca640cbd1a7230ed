/* The geometry of StridedSlice and its kin, which all take begin, end and strides as inputs 1 to 3, and five masks. */
#pragma once

#include "compute/strided.h"

typedef struct tfc_strided_slice {
    tfc_shape shape;
    /* The copy out of the whole into a dense slice, with an axis for each dimension of `shape`, and the element of the
     * whole where it starts. They mean something only if the whole's shape and the three inputs were known. */
    tfc_axis *axes;
    int64_t offset;
} tfc_strided_slice;

/* Checks the slice, and describes it as far as it is known. */
TFC_NODISCARD TF_Code tfc_infer_slice(tfc_infer *c, tfc_shape whole, tfc_strided_slice *out);

/* For a kernel: broadcasts input 4 into the slice of `target`. Checks everything, before anything changes. */
TFC_NODISCARD TF_Code tfc_assign_slice(const tfc_call *k, tfc_tensor *target);
