/* Floats that are rounded to the values of a 16-bit type, and stay floats. */
#include "compute/elementwise.h"

const tfc_op tfc_op__RoundToHalf = {TFC_ELEMENTWISE(TFC_F32_ROUND_TO_HALF),
                                    .signature = "_RoundToHalf(x: float) -> (y: float)"};
const tfc_op tfc_op__RoundToBfloat16 = {TFC_ELEMENTWISE(TFC_F32_ROUND_TO_BFLOAT16),
                                        .signature = "_RoundToBfloat16(x: float) -> (y: float)"};

/* A GELU that is no more accurate than it must be to stand for a graph of 16-bit ops, and then its rounding. */
const tfc_op tfc_op__GeluToHalf = {TFC_ELEMENTWISE(TFC_F32_GELU_TO_HALF),
                                   .signature = "_GeluToHalf(x: float) -> (y: float)"};
const tfc_op tfc_op__GeluToBfloat16 = {TFC_ELEMENTWISE(TFC_F32_GELU_TO_BFLOAT16),
                                       .signature = "_GeluToBfloat16(x: float) -> (y: float)"};
