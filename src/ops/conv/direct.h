/* The matrix product that a convolution amounts to. */
#pragma once

#include "compute/product/float_product.h"
#include "ops/conv/convolution.h"

/* It points into itself, so it cannot be copied. */
typedef struct tfc_conv_product {
    tfc_product product;
    tfc_float_extras extras;
    tfc_product_axis groups;
    tfc_product_axis rows[TFC_ROW_AXES]; /* The images and their axes. Unused if each window is one pixel. */
} tfc_conv_product;

/* For a convolution that suits tfc_conv_direct. A padded copy of the image may go into the call's scratch memory. */
TFC_NODISCARD TF_Code tfc_conv_as_product(const tfc_call *k, const tfc_conv *conv, const tfc_conv_data *data,
                                          tfc_conv_product *out);
