/* From a request to the graph that will run, in the form that passes.h describes. It is fused once, for all the shapes
 * that pass its guards. The caller sets the floating-point mode. */
#pragma once

#include "plan/passes.h"

/* What a plan may take for granted. */
typedef struct tfc_premises {
    const tfc_shape *feeds; /* A dimension that is unknown here becomes a symbol. */
    /* It makes no symbols and computes no weights in advance, so it has no guards and nothing that can fail early. */
    bool is_cautious;
} tfc_premises;

/* All of it ends with the graph. */
typedef struct tfc_plan {
    tfc_graph *graph; /* Its results begin with the fetches. */
    const tfc_symbols *symbols;
    const tfc_formulas *formulas;
} tfc_plan;

/* The caller releases out->graph. Takes the lock of `source`. */
TFC_NODISCARD TF_Code tfc_make_plan(tfc_graph *source, const tfc_request *request, tfc_premises premises,
                                    tfc_runtime *runtime, tfc_plan *out, TF_Status *status);
