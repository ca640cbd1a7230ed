/* What all optimiser ops share. The signature says which inputs are variables, the gradient, its indices and scalars.
 */
#pragma once

#include "op/op.h"

/* The scalars that optimisers take, by the name of the input. Those that an op lacks are zero. */
typedef enum tfc_setting {
    TFC_LR,
    TFC_ALPHA,
    TFC_BETA,
    TFC_BETA1,
    TFC_BETA2,
    TFC_BETA1_POWER,
    TFC_BETA2_POWER,
    TFC_EPSILON,
    TFC_GLOBAL_STEP,
    TFC_L1,
    TFC_L2,
    TFC_L2_SHRINKAGE,
    TFC_LOGBASE,
    TFC_LR_POWER,
    TFC_MOMENTUM,
    TFC_RHO,
    TFC_SIGN_DECAY,
    TFC_SETTING_COUNT
} tfc_setting;

typedef struct tfc_update {
    size_t count;
    void *const *variables; /* In the order of the inputs: the one being trained, then the optimiser's own. */
    const void *gradient, *settings;
    bool use_nesterov, update_slots, multiply_linear_by_lr;
} tfc_update;

typedef void (*tfc_update_rule)(const tfc_update *update);

/* The op's data is a table of rules by type. Halves use the one for float. */
TF_Code tfc_apply_shape(tfc_infer *c);
TF_Code tfc_apply_run(const tfc_call *k);
