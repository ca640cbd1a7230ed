/* A tensor in another shape or type, until the kernel returns. Each gives the tensor itself if that will do. */
#pragma once

#include "graph/op.h"

/* Of known shapes. */
bool tfc_broadcasts_to(tfc_shape from, tfc_shape to);
/* The caller has checked that the tensor broadcasts to `shape`. */
TFC_NODISCARD TF_Code tfc_broadcast_tensor(const tfc_call *k, const tfc_tensor *tensor, tfc_shape shape,
                                           const tfc_tensor **out);
TFC_NODISCARD TF_Code tfc_cast_tensor(const tfc_call *k, const tfc_tensor *tensor, TF_DataType dtype,
                                      const tfc_tensor **out);

/* The type in which long sums of `dtype` keep their accuracy. */
static inline TF_DataType tfc_precise_dtype(TF_DataType dtype) {
    if (tfc_dtype_is(dtype, TFC_FLOATS | TFC_HALVES))
        return TF_DOUBLE;
    return dtype == TF_COMPLEX64 ? TF_COMPLEX128 : dtype;
}
