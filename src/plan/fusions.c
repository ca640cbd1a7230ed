/* The graph is simplified again after each pass that changes it. */
#include "plan/fusions.h"

const tfc_pass tfc_fusions[] = {
    tfc_fuse_producers,
    tfc_chain_convolutions,
    NULL,
};
