/* Sums of products of two tensors over any of their axes, carried out as a batch of matrix products. */
#pragma once

#include "compute/product/tiled_product.h"
#include "compute/strided.h"

enum { TFC_LEFT, TFC_RIGHT, TFC_RESULT, TFC_CONTRACTION_TENSORS };

/* An index of the sum, and its stride in each tensor: zero where the tensor lacks it. One that the result lacks is
 * summed over, and both operands have it unless its size is 1. */
typedef struct tfc_index {
    size_t size, strides[TFC_CONTRACTION_TENSORS];
} tfc_index;

/* What to plan. No size is zero. */
typedef struct tfc_contraction_spec {
    int index_count;
    tfc_index *indices; /* Planning rearranges them. */
    bool is_weight[2];  /* The operand is the input of its index as that lies, and the same in every run. */
    bool conjugates[2];
} tfc_contraction_spec;

typedef struct tfc_contraction tfc_contraction;

/* The operands are inputs 0 and 1. The result is output 0, and has the node's epilogue applied. */
TFC_NODISCARD TF_Code tfc_plan_contraction(tfc_infer *c, tfc_contraction_spec spec, const tfc_contraction **out);
/* The plan for when an operand is empty: every sum is zero. */
TFC_NODISCARD TF_Code tfc_plan_empty_contraction(tfc_infer *c, const tfc_contraction **out);

TFC_NODISCARD TF_Code tfc_contract(const tfc_call *k, const tfc_contraction *plan, const void *left, const void *right);
