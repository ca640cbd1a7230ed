/* The passes that run once input shapes are bound. fusions.c gives their order. Shapes that depend on data are still
 * unknown then, and so are dimensions that a session has seen take too many values. */
#pragma once

#include "plan/rewrite.h"

/* Says what shapes the items of a loop's lists have, where the model leaves that open. */
TF_Code tfc_narrow_lists(tfc_rewrite *r);
/* Drops neutral operands, and respells small powers and batch normalisation with constant statistics. */
TF_Code tfc_apply_identities(tfc_rewrite *r);
/* Makes one op of a swish, a GELU or their kin. */
TF_Code tfc_fuse_activations(tfc_rewrite *r);
/* Makes one op of a layer normalisation or a softmax. */
TF_Code tfc_fuse_normalizations(tfc_rewrite *r);
/* Multiplies a whole sequence by the weights that a loop would apply to each of its steps. */
TF_Code tfc_hoist_products(tfc_rewrite *r);
/* Folds padding, transposition, scales, biases, residuals and activations into products and convolutions. */
TF_Code tfc_fuse_producers(tfc_rewrite *r);
/* Runs consecutive convolutions of large images in bands that stay in the cache. */
TF_Code tfc_chain_convolutions(tfc_rewrite *r);
/* Folds a constant factor into the softmax that follows it. */
TF_Code tfc_fuse_softmax_scales(tfc_rewrite *r);
/* Gathers the element-wise ops that are left into passes over blocks. */
TF_Code tfc_fuse_chains(tfc_rewrite *r);

/* What a rule does to the results. docs/architecture.md says what it may do. */
typedef enum tfc_numeric_effect {
    /* Every element has the bits that the graph's own ops would give. */
    TFC_SAME_BITS,
    /* Only rounding differs: the terms of a sum are reordered, a product is fused with its addition, or a value is kept
     * wider. The error stays within the bound that the graph's own steps have. */
    TFC_ROUNDS_DIFFERENTLY,
    /* TensorFlow's optimiser makes the same rewrite, and the result is its result, however far from the graph's. */
    TFC_AS_GRAPPLER,
} tfc_numeric_effect;

typedef struct tfc_fusion {
    const char *name;
    const char *makes; /* The ops that it adds, as op/makes.h describes. It holds back in a build that lacks one. */
    tfc_numeric_effect numbers;
    tfc_pass apply;
} tfc_fusion;

/* In the order in which they apply. The last has no name. */
extern const tfc_fusion tfc_fusions[];
