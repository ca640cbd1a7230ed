/* Which nodes of an inlined function must have run before it counts as finished.
 *
 * TensorFlow either dissolves a function into the graph around it, or runs it as a graph of its own. It dissolves the
 * branches and loops that are marked for lowering, and a call that something waits for, if that loses none of its
 * effects. The graph that a node ends up in decides whether it runs when nothing needs it. */
#pragma once

#include "graph/expand_function.h"
#include "plan/edit.h"

/* The nodes of one expansion, which have the ids [first, end). */
typedef struct tfc_function_body {
    size_t first, end;
    bool has_frames;
    tfc_expansion outputs;
} tfc_function_body;

/* Makes `waiter` wait for the stateful nodes behind those outputs of `caller` that are used, and if `includes_loose`
 * for every other effect too. With a null `caller` all results count as used. */
TFC_NODISCARD TF_Code tfc_wait_for_effects(tfc_rewrite *r, const tfc_function_body *body, tfc_node *caller,
                                           bool includes_loose, tfc_node *waiter);

/* Whether TensorFlow dissolves this call of `function`, of which `body` is the expansion. */
TFC_NODISCARD TF_Code tfc_call_dissolves(tfc_rewrite *r, const tfc_node *call, const tfc_function_def *function,
                                         const tfc_function_body *body, bool *dissolves);
