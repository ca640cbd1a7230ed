/* A direct call needs only a node on the stack. The context's library may lose functions, so whatever uses one is
 * given a snapshot of it. */
#include "run/eager.h"

#include "base/os/float_mode.h"
#include "graph/user_graph.h"
#include "ir/conform.h"
#include "ir/signatures.h"
#include "run/session.h"

struct tfc_eager {
    tfc_graph *graph;     /* It has no nodes. */
    tfc_session *session; /* It holds the runtime and the planned calls. */
};

tfc_eager *tfc_eager_new(const tfc_config *config) {
    tfc_eager *eager = tfc_calloc(1, sizeof *eager);
    tfc_runtime *runtime = tfc_runtime_new(config);
    if (eager && runtime && (eager->graph = tfc_user_graph_new()))
        eager->session = tfc_session_new(eager->graph, runtime);
    tfc_runtime_release(runtime);
    if (eager && eager->session)
        return eager;
    tfc_eager_free(eager);
    return NULL;
}

void tfc_eager_free(tfc_eager *eager) {
    if (!eager)
        return;
    tfc_session_free(eager->session);
    tfc_graph_release(eager->graph);
    tfc_free(eager);
}

tfc_library *tfc_eager_library(const tfc_eager *eager) {
    return eager->graph->library;
}

tfc_runtime *tfc_eager_runtime(const tfc_eager *eager) {
    return tfc_session_runtime(eager->session);
}

bool tfc_eager_remove_function(tfc_eager *eager, const char *name) {
    bool removed = tfc_library_remove_function(eager->graph->library, name);
    if (removed)
        tfc_session_forget_plans(eager->session);
    return removed;
}

void tfc_eager_clear_caches(tfc_eager *eager) {
    tfc_session_forget_plans(eager->session);
    tfc_store_remove_container(&tfc_eager_runtime(eager)->resources, TFC_NODE_STATE_CONTAINER);
}

static TF_Code run_planned(tfc_eager *eager, const tfc_eager_call *call, tfc_region *region, int output_count,
                           tfc_tensor **outputs, TF_Status *status) {
    static const bool yes = true;
    tfc_invocation invocation = {.callee = {call->def->name},
                                 .input_count = call->input_count,
                                 .output_count = output_count,
                                 .inputs = call->inputs,
                                 .outputs = outputs};
    TFC_TRY(tfc_attrs_with(region, call->attrs, TFC_EAGER_ATTR,
                           &(tfc_attr_value){TF_ATTR_BOOL, false, 1, .bools = &yes}, &invocation.callee.attrs, status));
    if (!(invocation.library = tfc_library_snapshot(eager->graph->library)))
        return tfc_out_of_memory(status);
    const tfc_interruption interruption = {call->is_cancelled};
    TF_Code code = tfc_calls_run(tfc_session_calls(eager->session), &invocation,
                                 call->is_cancelled ? &interruption : NULL, status);
    tfc_library_release(invocation.library);
    return code;
}

/* Gives a node that names functions a graph in which they last. It ends with the region. */
static TF_Code provide_functions(tfc_node *node, tfc_region *region, TF_Status *status) {
    if (!tfc_attrs_name_function(node->attrs))
        return TF_OK;
    tfc_library *snapshot = tfc_library_snapshot(node->graph->library);
    node->graph = snapshot ? tfc_graph_new(snapshot) : NULL;
    tfc_library_release(snapshot);
    return node->graph && tfc_region_defer(region, tfc_graph_release, node->graph) ? TF_OK : tfc_out_of_memory(status);
}

/* The tensor whose elements a view shares. */
static tfc_tensor *base_of(const tfc_tensor *tensor) {
    while (tensor->release_owner == tfc_tensor_release)
        tensor = tensor->owner;
    return (tfc_tensor *)tensor;
}

/* Only an op that has state, or makes or takes an object, can keep a tensor or give out one that is kept. */
static void note_stored_tensors(const tfc_node *node, const tfc_tensor *const *inputs, tfc_tensor **outputs) {
    bool stores = node->def->is_stateful;
    for (int i = 0; i < node->input_count; i++)
        stores |= tfc_dtype_is(inputs[i]->dtype, TFC_OBJECTS);
    for (int i = 0; i < node->output_count; i++)
        stores |= tfc_dtype_is(node->outputs[i].dtype, TFC_OBJECTS);
    for (int i = 0; stores && i < node->input_count; i++)
        atomic_store_explicit(&base_of(inputs[i])->may_be_stored, true, memory_order_relaxed);
    for (int i = 0; stores && i < node->output_count; i++)
        if (outputs[i] && !tfc_tensor_is_unshared(outputs[i]))
            atomic_store_explicit(&base_of(outputs[i])->may_be_stored, true, memory_order_relaxed);
}

/* Makes the input the output. One that a variable or a container may hold is left alone, for their sake. */
static TF_Code change_input(const tfc_tensor *input, tfc_tensor **output, TF_Status *status) {
    if (atomic_load_explicit(&base_of(input)->may_be_stored, memory_order_relaxed))
        return TF_OK;
    TF_Code code = tfc_copy_elements(input->dtype, input->data, (*output)->data, input->count, status);
    tfc_tensor_release(*output);
    *output = code == TF_OK ? tfc_tensor_retain(input) : NULL;
    return code;
}

static TF_Code run_directly(const tfc_node *node, const tfc_eager_call *call, tfc_run_scope *scope,
                            tfc_tensor **outputs, TF_Status *status) {
    tfc_float_mode host = tfc_float_mode_enter();
    TF_Code code = tfc_evaluate(node, call->inputs, scope, outputs, status);
    tfc_pool_end_run();
    tfc_float_mode_leave(host);
    if (scope->resources.by_name.count > 0)
        tfc_store_clear(&scope->resources);
    note_stored_tensors(node, call->inputs, outputs);
    TFC_TRY(code);
    const bool changes_input = node->op && (node->op->flags & TFC_OP_CHANGES_INPUT);
    return changes_input ? change_input(call->inputs[0], outputs, status) : TF_OK;
}

static TF_Code check(const tfc_eager_call *call, tfc_region *region, tfc_conformed *out, TF_Status *status) {
    tfc_operand *operands = tfc_region_new(region, tfc_operand, (size_t)call->input_count);
    if (!operands)
        return tfc_out_of_memory(status);
    for (int i = 0; i < call->input_count; i++)
        operands[i].dtype = call->inputs[i]->dtype;
    TFC_TRY(tfc_conform(&(tfc_use){call->def, call->attrs, call->input_count, operands}, region, out, status));
    if (out->has_placeholders)
        return tfc_fail(status, TF_INVALID_ARGUMENT,
                        "only a node in a function can have a placeholder for an attribute");
    if (out->output_count > call->output_room)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "there are %d outputs, but room for only %d", out->output_count,
                        call->output_room);
    return TF_OK;
}

TF_Code tfc_eager_run(tfc_eager *eager, const tfc_eager_call *call, tfc_run_scope *scope, tfc_region *region,
                      tfc_tensor **outputs, int *output_count, TF_Status *status) {
    tfc_conformed conformed = {0};
    if (check(call, region, &conformed, status) != TF_OK)
        return tfc_add_context(status, "%s", call->def->name);
    *output_count = conformed.output_count;
    for (int i = 0; i < conformed.output_count; i++)
        outputs[i] = NULL;
    if (call->is_cancelled && atomic_load(call->is_cancelled))
        return tfc_fail(status, TF_CANCELLED, "%s was cancelled before it began", call->def->name);
    tfc_eager_call complete = *call;
    complete.attrs = (tfc_attrs){conformed.attr_count, conformed.attrs};
    if (call->op ? call->op->flags & TFC_OP_NEEDS_PLAN : !tfc_signature_exists(call->def->name))
        return run_planned(eager, &complete, region, conformed.output_count, outputs, status);

    tfc_node node = {.graph = eager->graph,
                     .name = call->def->name,
                     .device = "",
                     .def = call->def,
                     .op = call->op,
                     .attrs = complete.attrs,
                     .input_count = call->input_count,
                     .output_count = conformed.output_count,
                     .outputs = tfc_region_new(region, tfc_fact, (size_t)conformed.output_count)};
    if (!node.outputs)
        return tfc_out_of_memory(status);
    tfc_type_outputs(node.def, node.attrs, node.outputs);
    scope->functions = tfc_calls_service(tfc_session_calls(eager->session));
    scope->interruption.is_cancelled = call->is_cancelled;
    TFC_TRY(provide_functions(&node, region, status));
    return run_directly(&node, call, scope, outputs, status);
}
