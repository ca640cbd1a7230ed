/* The graph is simplified again after each pass that changes it. */
#include "plan/fuse/fusions.h"

const tfc_pass tfc_fusions[] = {
    tfc_narrow_lists,     /* First, so that the others see the shapes. */
    tfc_apply_identities, /* Early, so that the others meet one spelling. */
    tfc_fuse_activations,
    tfc_fuse_normalizations,
    tfc_hoist_products,
    tfc_fuse_producers,
    tfc_chain_convolutions,
    tfc_fuse_softmax_scales,
    tfc_fuse_chains, /* Last, because it hides what it takes. */
    NULL,
};
