/* Float products on our own kernels: packed weights, an epilogue, and the addressing that convolutions need. */
#pragma once

#include "compute/product/epilogue.h"
#include "compute/product/product.h"
#include "kernels/gemm/gemm.h"

enum { TFC_ROW_AXES = 4 };

typedef struct tfc_float_extras {
    const tfc_epilogue *epilogue;
    const float *addend; /* Laid out like C, or NULL. May be C itself. */
    bool is_packed;      /* B's data is packed, and the epilogue's scale is part of it. */
    bool is_grouped;     /* The batch runs along C's rows, so that each of its items has its own part of the bias. */

    /* The rest needs a packed B. If `tap_offsets` is set, a row of A is `taps` runs, as tfc_gemm describes. */
    size_t taps;
    const size_t *tap_offsets;
    const tfc_product_axis *row_axes; /* If set, the rows of A and C lie on a grid of TFC_ROW_AXES nested axes. */
} tfc_float_extras;

/* As tfc_multiply, for a product that is not empty. `accumulates` is not looked at. */
TFC_NODISCARD TF_Code tfc_multiply_floats(const tfc_call *k, const tfc_product *product,
                                          const tfc_float_extras *extras);

/* Packs a matrix that lies in a constant, its columns multiplied by `scale` unless that is NULL. */
TFC_NODISCARD TF_Code tfc_pack_constant(tfc_infer *c, const tfc_tensor *constant, const tfc_matrix *matrix,
                                        const float *scale, const void **packed);
