/* Changes to a plan's graph that are checked against no signature, for the planner's own passes. */
#pragma once

#include "plan/forms.h"
#include "plan/rewrite.h"

static inline tfc_output tfc_control_of(tfc_node *node) {
    return (tfc_output){node, TFC_CONTROL};
}

/* What to wait on in place of taking `from` as an input. */
static inline tfc_output tfc_signal_of(tfc_output from) {
    return tfc_is_branch(from.node) ? from : tfc_control_of(from.node);
}

/* Whether nothing would be lost if it did not run. */
static inline bool tfc_is_pure(const tfc_node *node) {
    return tfc_has_flag(node, TFC_OP_PURE) && !node->def->is_stateful;
}

/* The same rewrite, on a loop's body. */
static inline tfc_rewrite tfc_rewrite_of(const tfc_rewrite *r, tfc_graph *body) {
    return (tfc_rewrite){
        .graph = body, .runtime = r->runtime, .status = r->status, .planning = r->planning, .name = r->name};
}

/* A node without attributes, unconnected and untyped. */
TFC_NODISCARD TF_Code tfc_add_bare(tfc_rewrite *r, const char *type, int input_count, int output_count, tfc_node **out);
/* The same, with one input and one output of the given type. */
TFC_NODISCARD TF_Code tfc_add_unary(tfc_rewrite *r, const char *type, tfc_output input, TF_DataType dtype,
                                    tfc_output *out);
/* An Identity of `value`, which also waits for `gate` unless that has a null node. */
TFC_NODISCARD TF_Code tfc_add_gated(tfc_rewrite *r, tfc_output value, tfc_output gate, tfc_output *out);
/* A Const, a _Handle or a _Sizes. Takes over the reference to `value`, even on failure. */
TFC_NODISCARD TF_Code tfc_add_holder(tfc_rewrite *r, const char *type, tfc_tensor *value, tfc_output *out);
/* The same of a node that has no inputs. What is known of its output stays. */
TFC_NODISCARD TF_Code tfc_become_holder(tfc_rewrite *r, tfc_node *node, const char *type, tfc_tensor *value);
TFC_NODISCARD TF_Code tfc_add_scalar(tfc_rewrite *r, TF_DataType dtype, int64_t value, tfc_output *out);
/* An unconnected _Loop with a body that has only its untyped arguments and its unconnected results. */
TFC_NODISCARD TF_Code tfc_add_loop(tfc_rewrite *r, int input_count, int output_count, tfc_node **out);

/* Changes the node's op, and drops its attributes. */
TFC_NODISCARD TF_Code tfc_become(tfc_rewrite *r, tfc_node *node, const char *type);
/* Makes a node whose outputs are unused a NoOp, which waits for what were its inputs if `keeps_order`. */
TFC_NODISCARD TF_Code tfc_hollow(tfc_rewrite *r, tfc_node *node, bool keeps_order);
/* Hollows the node, and then each pure node that only it used. */
TFC_NODISCARD TF_Code tfc_retire(tfc_rewrite *r, tfc_node *node);
/* Connects the uses of an Identity to its input, and makes them wait for what it waits for. Those that need to see a
 * dead value keep it. */
TFC_NODISCARD TF_Code tfc_bypass_identity(tfc_rewrite *r, tfc_node *identity);

bool tfc_has_data_use(const tfc_node *node);
/* Moves the data edges that leave `old`. */
void tfc_move_uses(tfc_output old, tfc_output with);
/* The same for every output at once. A null node in `with` leaves that output's edges alone. */
void tfc_move_all_uses(tfc_node *node, const tfc_output *with);
TFC_NODISCARD TF_Code tfc_copy_controls(tfc_node *to, const tfc_node *from, TF_Status *status);

/* ---- Liveness and order ---- */

tfc_liveness tfc_liveness_of(tfc_output from);
/* Whether waiting for it orders an effect, or can make a node dead. */
bool tfc_is_worth_waiting_for(tfc_output from);
/* Sets node->liveness and node->is_ordered from its inputs. */
void tfc_update_order(tfc_node *node);
