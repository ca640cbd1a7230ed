/* The order of the passes. */
#include "plan/plan.h"

#include "base/text.h"
#include "plan/edit.h"

typedef TFC_VECTOR(const char *) op_names;

/* Finds those that every run reaches. Any other fails when its turn comes, if it ever does. */
static TF_Code find_missing_ops(const tfc_graph *graph, op_names *names, TF_Status *status) {
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const tfc_node *node = graph->nodes.items[i];
        if (node->liveness != TFC_ALWAYS_LIVE)
            continue;
        if (node->body)
            TFC_TRY(find_missing_ops(node->body, names, status));
        bool is_new = !node->op;
        for (size_t known = 0; is_new && known < names->count; known++)
            is_new = !tfc_node_is(node, names->items[known]);
        if (is_new && !tfc_vector_push(names, node->def->name))
            return tfc_out_of_memory(status);
    }
    return TF_OK;
}

static TF_Code require_kernels(const tfc_graph *graph, TF_Status *status) {
    op_names names = {0};
    tfc_text list = {0};
    TF_Code code = find_missing_ops(graph, &names, status);
    for (size_t i = 0; i < names.count; i++)
        tfc_text_printf(&list, "%s%s", i ? ", " : "", names.items[i]);
    if (list.failed)
        code = tfc_out_of_memory(status);
    if (code == TF_OK && names.count > 0)
        code = tfc_fail(status, TF_INVALID_ARGUMENT, "this run needs ops that libtfc has no kernel for: %s", list.data);
    tfc_text_free(&list);
    tfc_vector_free(&names);
    return code;
}

static bool has_loop(const tfc_graph *graph) {
    for (size_t i = 0; i < graph->nodes.count; i++)
        if (graph->nodes.items[i]->body)
            return true;
    return false;
}

static TF_Code optimize(tfc_rewrite *r, tfc_watches *watches) {
    TFC_TRY(tfc_simplify(r));
    /* The first sweep finds what loops leave unchanged, and the second takes it into their bodies. */
    if (has_loop(r->graph))
        TFC_TRY(tfc_simplify(r));
    TFC_TRY(tfc_freeze_variables(r, watches));
    return watches->count > 0 ? tfc_simplify(r) : TF_OK;
}

static TF_Code run_passes(tfc_graph *source, const tfc_request *request, tfc_runtime *runtime, tfc_plan *plan,
                          TF_Status *status) {
    plan->graph = tfc_graph_new(source->library);
    if (!plan->graph)
        return tfc_out_of_memory(status);
    tfc_rewrite r = {plan->graph, runtime, status};
    TFC_TRY(tfc_copy_request(&r, source, request));
    TFC_TRY(tfc_lower(&r));
    TFC_TRY(tfc_read_references(&r));
    return runtime->optimize ? optimize(&r, &plan->watches) : tfc_propagate(&r);
}

TF_Code tfc_make_plan(tfc_graph *source, const tfc_request *request, tfc_runtime *runtime, tfc_plan *plan,
                      TF_Status *status) {
    TFC_TRY(run_passes(source, request, runtime, plan, status));
    return require_kernels(plan->graph, status);
}

void tfc_plan_free(tfc_plan *plan) {
    tfc_graph_release(plan->graph);
    tfc_vector_free(&plan->watches);
}

bool tfc_plan_is_stale(const tfc_plan *plan) {
    bool is_stale = false;
    for (size_t i = 0; i < plan->watches.count; i++) {
        const tfc_watch *watch = &plan->watches.items[i];
        if (atomic_load(&watch->variable->version) == watch->version)
            continue;
        is_stale = true;
        if (watch->is_frozen)
            atomic_fetch_add(&watch->variable->thaws, 1);
    }
    return is_stale;
}
