/* The one gather, for any element type: slices picked by indices along an axis, or by tuples of leading indices. */
#pragma once

#include "op/op.h"

/* Fails unless every index is in [0, limit). */
TFC_NODISCARD TF_Code tfc_check_indices(const int64_t *indices, size_t count, int64_t limit, TF_Status *status);

/* Row i of `to` becomes row rows[i] of `from`, for rows of `row_size` elements. The caller has checked the rows against
 * the end; a negative one stands for zeros. */
TFC_NODISCARD TF_Code tfc_gather_rows(const tfc_call *k, TF_DataType dtype, void *to, const void *from,
                                      const int64_t *rows, size_t count, size_t row_size);

/* GatherV2's axis and batch_dims. Either may count from the end. */
typedef struct tfc_gather_axes {
    int64_t axis, batch_dims;
} tfc_gather_axes;

/* Checks and gives the shape of the result, as far as it is known, in `region`. */
TFC_NODISCARD TF_Code tfc_gather_shape(tfc_shape params, tfc_shape indices, tfc_gather_axes axes, tfc_region *region,
                                       tfc_shape *out, TF_Status *status);
/* Fills output 0, which has that shape, from `params` and the indices in input 1. */
TFC_NODISCARD TF_Code tfc_gather(const tfc_call *k, const tfc_tensor *params, tfc_gather_axes axes);

/* The same two for GatherNd. They heed the attribute bad_indices_policy, if the op has it. */
TFC_NODISCARD TF_Code tfc_gather_nd_shape(tfc_shape params, tfc_shape indices, tfc_region *region, tfc_shape *out,
                                          TF_Status *status);
TFC_NODISCARD TF_Code tfc_gather_nd(const tfc_call *k, const tfc_tensor *params);

/* Turns `count` tuples from an input into row numbers in scratch memory; `leading` is the shape that they index. A
 * tuple outside it is an error, or the row -1 if bad_indices_policy says to ignore it. */
TFC_NODISCARD TF_Code tfc_rows_of_tuples(const tfc_call *k, int input, size_t count, tfc_shape leading,
                                         const int64_t **rows);
