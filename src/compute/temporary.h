/* Values that last until the kernel returns. */
#pragma once

#include "op/op.h"

/* Scratch memory for `count` numbers. */
TFC_NODISCARD TF_Code tfc_new_ints(const tfc_call *k, size_t count, int64_t **out);
/* The same, holding 0, 1, 2 and so on. */
TFC_NODISCARD TF_Code tfc_new_iota(const tfc_call *k, size_t count, int64_t **out);

/* Of known shapes. */
bool tfc_broadcasts_to(tfc_shape from, tfc_shape to);
/* Both give the tensor itself if that will do. The caller has checked that it broadcasts to `shape`. */
TFC_NODISCARD TF_Code tfc_broadcast_tensor(const tfc_call *k, const tfc_tensor *tensor, tfc_shape shape,
                                           const tfc_tensor **out);
TFC_NODISCARD TF_Code tfc_cast_tensor(const tfc_call *k, const tfc_tensor *tensor, TF_DataType dtype,
                                      const tfc_tensor **out);
/* For each element of the shape `to`, the number of the element of `from` that is broadcast there. */
TFC_NODISCARD TF_Code tfc_broadcast_numbers(const tfc_call *k, tfc_shape from, tfc_shape to, const int64_t **numbers);

/* The type in which long sums of `dtype` keep their accuracy. */
static inline TF_DataType tfc_precise_dtype(TF_DataType dtype) {
    if (tfc_dtype_is(dtype, TFC_FLOATS | TFC_HALVES))
        return TF_DOUBLE;
    return dtype == TF_COMPLEX64 ? TF_COMPLEX128 : dtype;
}
