/* The passes that run once input shapes are bound. fusions.c gives their order. Shapes that depend on data are still
 * unknown then, and so are dimensions that a session has seen take too many values. */
#pragma once

#include "plan/rewrite.h"

/* Folds padding, transposition, scales, biases, residuals and activations into products and convolutions. */
TF_Code tfc_fuse_producers(tfc_rewrite *r);
/* Runs consecutive convolutions of large images in bands that stay in the cache. */
TF_Code tfc_chain_convolutions(tfc_rewrite *r);

/* Ends with NULL. */
extern const tfc_pass tfc_fusions[];
