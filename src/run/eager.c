/* A direct call needs only a node on the stack. A planned one is a node, fed by placeholders, in the context's graph.
 */
#include "run/eager.h"

#include "base/os/float_mode.h"
#include "graph/user_graph.h"
#include "ir/conform.h"
#include "ir/signatures.h"
#include "run/session.h"

typedef struct planned_call {
    struct planned_call *next; /* Of the same type. */
    tfc_node *node;
    tfc_request request;
} planned_call;

struct tfc_eager {
    tfc_graph *graph; /* Its lock guards `planned` too. */
    tfc_session *session;
    tfc_map planned; /* By type. */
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
    tfc_map_free(&eager->planned);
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
    tfc_store_remove_container(&tfc_eager_runtime(eager)->resources, TFC_RANDOM_CONTAINER);
}

static TF_Code add_planned_call(tfc_eager *eager, const tfc_eager_call *call, planned_call *planned,
                                TF_Status *status) {
    tfc_graph *graph = eager->graph;
    tfc_output *feeds = tfc_region_new(&graph->region, tfc_output, (size_t)call->input_count);
    if (!planned || !feeds)
        return tfc_out_of_memory(status);
    for (int i = 0; i < call->input_count; i++) {
        const tfc_node_spec input = {"Placeholder", "input",
                                     .attrs = TFC_ATTRS(TFC_TYPE_ATTR("dtype", call->inputs[i]->dtype))};
        TFC_TRY(tfc_graph_add_node(graph, &input, &feeds[i].node, status));
    }
    const tfc_node_spec spec = {call->def->name, call->def->name, NULL, call->attrs, call->input_count, feeds};
    TFC_TRY(tfc_graph_add_node(graph, &spec, &planned->node, status));
    if (planned->node->def != call->def)
        return tfc_fail(status, TF_NOT_FOUND, "function '%s' was replaced after the op was made", call->def->name);

    int count = planned->node->output_count;
    tfc_output *fetches = tfc_region_new(&graph->region, tfc_output, (size_t)count);
    if (!fetches)
        return tfc_out_of_memory(status);
    for (int i = 0; i < count; i++)
        fetches[i] = (tfc_output){planned->node, i};
    planned->request = (tfc_request){call->input_count, count, 1, feeds, fetches, &planned->node};
    tfc_bytes type = tfc_bytes_of(call->def->name);
    planned->next = tfc_map_get(&eager->planned, type);
    return tfc_map_put(&eager->planned, type, planned) ? TF_OK : tfc_out_of_memory(status);
}

/* The attributes have been conformed, and so settle the inputs' types. NULL on failure. */
static const planned_call *find_planned_call(tfc_eager *eager, const tfc_eager_call *call, TF_Status *status) {
    tfc_lock(&eager->graph->lock);
    planned_call *planned = tfc_map_get(&eager->planned, tfc_bytes_of(call->def->name));
    while (planned && (planned->node->def != call->def || !tfc_attrs_equal(planned->node->attrs, call->attrs)))
        planned = planned->next;
    if (!planned) {
        planned = tfc_region_new(&eager->graph->region, planned_call, 1);
        if (add_planned_call(eager, call, planned, status) != TF_OK)
            planned = NULL;
    }
    tfc_unlock(&eager->graph->lock);
    return planned;
}

static TF_Code run_planned(tfc_eager *eager, const tfc_eager_call *call, tfc_tensor **outputs, TF_Status *status) {
    const planned_call *planned = find_planned_call(eager, call, status);
    return planned ? tfc_session_run(eager->session, &planned->request, call->inputs, outputs, NULL, status)
                   : status->code;
}

static TF_Code run_directly(const tfc_node *node, const tfc_eager_call *call, tfc_run_scope *scope,
                            tfc_tensor **outputs, TF_Status *status) {
    tfc_float_mode host = tfc_float_mode_enter();
    TF_Code code = tfc_evaluate(node, call->inputs, scope, outputs, status);
    tfc_pool_end_run();
    tfc_float_mode_leave(host);
    if (scope->resources.by_name.count > 0)
        tfc_store_clear(&scope->resources);
    return code;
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
    tfc_eager_call complete = *call;
    complete.attrs = (tfc_attrs){conformed.attr_count, conformed.attrs};
    if (call->op ? call->op->flags & TFC_OP_NEEDS_PLAN : !tfc_signature_exists(call->def->name))
        return run_planned(eager, &complete, outputs, status);

    const tfc_node node = {.graph = eager->graph,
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
    return run_directly(&node, call, scope, outputs, status);
}
