/* From a request to the graph that will run, in two stages: all that holds for any inputs, and then all that follows
 * from their shapes. The graphs are in the form that passes.h describes. The caller sets the floating-point mode. */
#pragma once

#include "plan/passes.h"

typedef struct tfc_plan {
    tfc_graph *graph; /* Its results begin with the fetches. */
    tfc_watches watches;
} tfc_plan;

/* `plan` starts zeroed, and is to be freed even after a failure. Takes the lock of `source`. */
TFC_NODISCARD TF_Code tfc_make_plan(tfc_graph *source, const tfc_request *request, tfc_runtime *runtime, tfc_plan *plan,
                                    TF_Status *status);
void tfc_plan_free(tfc_plan *plan);

/* Whether a variable that it took as constant has changed. Asking counts against that variable, so drop the plan. */
bool tfc_plan_is_stale(const tfc_plan *plan);

/* A copy of a plan's graph, optimised for feeds of these shapes, which may be partial. The caller releases it. */
TFC_NODISCARD TF_Code tfc_specialize(tfc_graph *plan, const tfc_shape *shapes, tfc_runtime *runtime, tfc_graph **out,
                                     TF_Status *status);
