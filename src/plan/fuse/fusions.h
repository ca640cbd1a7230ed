/* The rules that rewrite a plan for speed, or to give TensorFlow's answer. fusions.c lists them in order. */
#pragma once

#include "plan/rewrite.h"

/* Puts ordinary ops in the place of XlaDot and its kin. */
TF_Code tfc_inline_defined_ops(tfc_rewrite *r);
/* Says what shapes the items of a loop's lists have, where the model leaves that open. */
TF_Code tfc_narrow_lists(tfc_rewrite *r);
/* Puts LogSoftmax, Expm1 and the like where TensorFlow's optimiser does. */
TF_Code tfc_apply_grappler_forms(tfc_rewrite *r);
/* Makes one op of an int8 product and its conversion to floats. */
TF_Code tfc_fuse_byte_products(tfc_rewrite *r);
/* Spells arithmetic on 16-bit floats as float arithmetic and roundings. */
TF_Code tfc_widen_halves(tfc_rewrite *r);
/* Gives a product or a convolution its weights in 16 bits, where they come from those. */
TF_Code tfc_keep_weights_narrow(tfc_rewrite *r);
/* Gives a product or a look-up its weights as integers of 4 or 8 bits, where they come from those. */
TF_Code tfc_keep_levels(tfc_rewrite *r);
/* Gives the ops that fake a quantization one form, which can be a step of an epilogue. */
TF_Code tfc_spell_grids(tfc_rewrite *r);
/* Tells a product or a convolution the grid that its input lies on, so that it can work in integers. */
TF_Code tfc_note_input_grids(tfc_rewrite *r);
/* Drops neutral operands. */
TF_Code tfc_apply_identities(tfc_rewrite *r);
/* Spells a batch normalisation whose statistics are weights in plain arithmetic. */
TF_Code tfc_unfold_batch_norms(tfc_rewrite *r);
/* Makes one op of a swish, a GELU or their kin. */
TF_Code tfc_fuse_activations(tfc_rewrite *r);
/* Makes one op of an activation of doubles and its derivative. */
TF_Code tfc_share_slopes(tfc_rewrite *r);
/* Makes one op of a layer, RMS, group or instance normalisation. */
TF_Code tfc_fuse_layer_norms(tfc_rewrite *r);
/* Makes one op of a softmax. */
TF_Code tfc_fuse_softmaxes(tfc_rewrite *r);
/* Makes one op of a rotary position embedding. */
TF_Code tfc_fuse_rotary_embeddings(tfc_rewrite *r);
/* Appends to a stacked cache of keys and values without taking it apart. */
TF_Code tfc_grow_caches_once(tfc_rewrite *r);
/* Makes one op of two products and the softmax between them. */
TF_Code tfc_fuse_attention(tfc_rewrite *r);
/* Moves out of a loop what every iteration computes alike. */
TF_Code tfc_hoist_invariants(tfc_rewrite *r);
/* Multiplies a whole sequence by the weights that a loop would apply to each of its steps. */
TF_Code tfc_hoist_products(tfc_rewrite *r);
/* Makes a concatenation of channels that is then normalised able to take those steps. */
TF_Code tfc_fuse_joins(tfc_rewrite *r);
/* Folds padding, transposition, scales, biases, residuals and activations into products and convolutions. */
TF_Code tfc_fuse_producers(tfc_rewrite *r);
/* Spells the strides of pointwise convolutions as a slice, where the next rule can then spare their input's maker. */
TF_Code tfc_slice_before_strides(tfc_rewrite *r);
/* Computes only the rows that a slice keeps. */
TF_Code tfc_compute_needed_rows(tfc_rewrite *r);
/* Looks tokens up in the packed matrix of a product that shares their table. */
TF_Code tfc_tie_embeddings(tfc_rewrite *r);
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
    /* The ops without which it cannot fire, or NULL. "Mean, Rsqrt Sqrt" asks for Mean and either root, and "Conv*" for
     * any op whose name starts so. A trimmed build that lacks them has neither the rule nor what it makes. */
    const char *needs;
    const char *makes; /* The ops that it adds, as op/makes.h describes. It holds back in a build that lacks one. */
    tfc_numeric_effect numbers;
    tfc_pass apply;
} tfc_fusion;

/* In the order in which they apply. The last has no name. */
extern const tfc_fusion tfc_fusions[];
