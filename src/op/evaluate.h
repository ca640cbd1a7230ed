/* Driving an op: its shape function, then prepare, then the kernel. Errors from these name the node. */
#pragma once

#include "op/op.h"

/* Sets the facts of a node's outputs from those of its inputs, following small values as it goes. A node without an op
 * keeps its types alone, as does one that fails. */
TFC_NODISCARD TF_Code tfc_infer_node(tfc_node *node, bool trusts_declarations, TF_Status *status);

/* The facts of a node's inputs as an array in `region`, or NULL. An unconnected input has the type of output 0. */
TFC_NODISCARD tfc_fact *tfc_input_facts(const tfc_node *node, tfc_region *region);

/* A node made ready for inputs of certain shapes. All of it lives in the region that it was bound in. */
typedef struct tfc_binding {
    const tfc_fact *outputs;
    const tfc_fact *wide_outputs; /* What the kernel sees instead, if its 16-bit floats are widened; otherwise NULL. */
    const void *state;
    const tfc_view *views; /* One for each output if the kernel has nothing to do, otherwise NULL. */
    double flops;
    bool is_ready;    /* False if the op needs a value that the facts lacked. */
    bool is_reusable; /* It serves any later inputs of these shapes. */
} tfc_binding;

/* Every shape in `inputs` is known but for those of references, and lasts as long as `region`. The node needs no
 * edges. */
TFC_NODISCARD TF_Code tfc_bind_node(const tfc_node *node, const tfc_fact *inputs, tfc_runtime *runtime,
                                    tfc_region *region, tfc_binding *out, TF_Status *status);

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

/* A call of a bound node, but for its tensors. It can be used again and again. */
tfc_call tfc_call_of(const tfc_node *node, const tfc_binding *binding, tfc_run_scope *scope, TF_Status *status);
/* Makes the outputs that are NULL in k->out, and runs the kernel. The caller releases them, even after a failure. */
TFC_NODISCARD TF_Code tfc_invoke(const tfc_binding *binding, const tfc_call *k);

/* Replaces by copies those outputs that are views of borrowed inputs. */
TFC_NODISCARD TF_Code tfc_keep_outputs(tfc_tensor **outputs, int count, TF_Status *status);

/* Binds and runs a node once, as constant folding and eager calls do. The caller owns the outputs, which are NULL after
 * a failure and never borrowed. */
TFC_NODISCARD TF_Code tfc_evaluate(const tfc_node *node, const tfc_tensor *const *inputs, tfc_run_scope *scope,
                                   tfc_tensor **outputs, TF_Status *status);
