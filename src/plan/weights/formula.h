/* How a plan's weights follow from variables and constants. The plan holds only these formulas and no values, so an
 * assignment changes nothing in it. Each _Weight node names one by its index. */
#pragma once

#include "ir/graph.h"
#include "op/runtime.h"
#include "tensor/variable.h"

/* It is a variable, a constant, or one output of a pure op on other formulas. */
typedef struct tfc_formula {
    size_t index;
    tfc_bytes key; /* Two formulas of any plans that have the same key give the same value. */
    TF_DataType dtype;
    tfc_shape shape;
    bool is_used; /* The finished plan has a node for it. */

    tfc_variable *variable; /* The type is TFC_NO_DTYPE if it had no value. */
    const tfc_tensor *constant;
    const tfc_node *node; /* It is in no graph. */
    int output;
    const struct tfc_formula **inputs;
} tfc_formula;

/* It starts zeroed. The formulas themselves live in the plan's graph. */
typedef struct tfc_formulas {
    TFC_VECTOR(tfc_formula *) all;
    tfc_map by_key;
} tfc_formulas;

/* Takes the variables' present values, and works out each formula that is used, or finds it already worked out. The
 * caller is a user of the lease, which has the weights by their formulas' indices. *out is NULL if a variable no longer
 * has the type and shape that the plan took it to have. */
TFC_NODISCARD TF_Code tfc_lease_weights(const tfc_formulas *formulas, tfc_runtime *runtime, tfc_lease **out,
                                        TF_Status *status);
