/* Driving an op: its shape function, then prepare, then the kernel. Errors from these name the node. */
#pragma once

#include "op/op.h"

/* Sets the facts of a node's outputs from those of its inputs, following small values as it goes. A node without an op
 * keeps its types alone, as does one that fails. */
TFC_NODISCARD TF_Code tfc_infer_node(tfc_node *node, bool trusts_declarations, TF_Status *status);

/* The same, on facts that are kept apart from the node and have no symbols. What they point to lives in `region`. */
TFC_NODISCARD TF_Code tfc_infer_outputs(const tfc_node *node, const tfc_fact *inputs, tfc_fact *outputs,
                                        tfc_region *region, TF_Status *status);

/* The facts of a node's inputs as an array in `region`, or NULL. An unconnected input has the type of output 0. */
TFC_NODISCARD tfc_fact *tfc_input_facts(const tfc_node *node, tfc_region *region);
/* Gives `outputs` the node's types, and nothing else. It may be node->outputs. */
void tfc_reset_outputs(const tfc_node *node, tfc_fact *outputs);

/* An op made ready for inputs of certain shapes. All of it lives in the region that it was bound in. */
typedef struct tfc_bound_op {
    const tfc_fact *outputs;
    const tfc_fact *wide_outputs; /* What the kernel sees instead, if its 16-bit floats are widened; otherwise NULL. */
    const void *state;
    const tfc_view *views; /* One for each output if the kernel has nothing to do, otherwise NULL. */
    const tfc_part *parts; /* A list, which may be empty. */
    const bool *is_packed; /* For each input: whether the kernel can do without its elements. May be NULL. */
    double flops;
    bool is_ready;    /* False if the op needs a value that the facts lacked. */
    bool is_reusable; /* It serves any later inputs of these shapes. */
} tfc_bound_op;

/* Every shape in `inputs` is known but for those of references, and lasts as long as `region`. It fills in `outputs`,
 * which must last as long. The node needs no edges. */
TFC_NODISCARD TF_Code tfc_bind_node(const tfc_node *node, const tfc_fact *inputs, tfc_fact *outputs,
                                    tfc_runtime *runtime, tfc_region *region, tfc_bound_op *out, TF_Status *status);

/* The part of a call that all the steps of one run share. */
typedef struct tfc_run_scope {
    tfc_runtime *runtime;
    tfc_resource_store resources;
    tfc_region scratch;
    tfc_region binding; /* For tfc_evaluate. */
    tfc_interruption interruption;
    tfc_function_service functions;
} tfc_run_scope;

static inline tfc_run_scope tfc_run_scope_of(tfc_runtime *runtime) {
    return (tfc_run_scope){runtime, TFC_EMPTY_STORE};
}
void tfc_run_scope_free(tfc_run_scope *scope);

/* What the calls of one run have in common. */
tfc_call tfc_call_in(tfc_run_scope *scope, TF_Status *status);

/* Makes it a call of this node, but for its tensors. */
static inline void tfc_aim_call(tfc_call *k, const tfc_node *node, const tfc_bound_op *bound) {
    k->node = node;
    k->attrs = node->attrs;
    k->data = node->op->data;
    k->state = bound->state;
    k->input_count = node->input_count;
    k->output_count = node->output_count;
    k->out_facts = bound->outputs;
}

/* Makes the outputs that are NULL in k->out, and runs the kernel. The caller releases them, even after a failure. */
TFC_NODISCARD TF_Code tfc_invoke(const tfc_bound_op *bound, const tfc_call *k);

/* Binds and runs a node once, as constant folding and eager calls do. The caller owns the outputs, which are NULL after
 * a failure and never borrowed. */
TFC_NODISCARD TF_Code tfc_evaluate(const tfc_node *node, const tfc_tensor *const *inputs, tfc_run_scope *scope,
                                   tfc_tensor **outputs, TF_Status *status);
