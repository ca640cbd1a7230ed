/* Walks back through pure ops to values that static inference already knows, and runs what lies between. */
#include "run/constant.h"

#include "graph/user_graph.h"
#include "op/op.h"
#include "run/session.h"

typedef struct search {
    bool *is_seen; /* By node id. */
    TFC_VECTOR(tfc_node *) stack;
    TFC_VECTOR(tfc_output) feeds;
    TFC_VECTOR(const tfc_tensor *) values;
    bool is_constant;
} search;

static bool is_known(const tfc_fact *fact) {
    return fact->value && !fact->is_partial;
}

/* These two are false when memory runs out. */
static bool reach(search *s, tfc_output output) {
    tfc_node *node = output.node;
    if (output.index == TFC_CONTROL || !is_known(tfc_output_fact(output)))
        s->is_constant &= node->op && (node->op->flags & TFC_OP_PURE);
    if (s->is_seen[node->id])
        return true;
    s->is_seen[node->id] = true;
    return tfc_vector_push(&s->stack, node);
}

static bool visit(search *s, tfc_node *node) {
    int known = 0;
    for (int i = 0; i < node->output_count; i++) {
        if (!is_known(&node->outputs[i]))
            continue;
        known++;
        if (!tfc_vector_push(&s->feeds, (tfc_output){node, i}) || !tfc_vector_push(&s->values, node->outputs[i].value))
            return false;
    }
    for (const tfc_edge *edge = NULL;
         (known == 0 || known < node->output_count) && (edge = tfc_node_next_edge(node, edge));)
        if (!reach(s, edge->from))
            return false;
    return true;
}

static TF_Code find_known_values(search *s, const tfc_graph *graph, tfc_output output, TF_Status *status) {
    TFC_TRY(tfc_graph_check_output(graph, output, status));
    if (!(s->is_seen = tfc_calloc(graph->nodes.count, sizeof(bool))) || !reach(s, output))
        return tfc_out_of_memory(status);
    while (s->is_constant && s->stack.count > 0)
        if (!visit(s, s->stack.items[--s->stack.count]))
            return tfc_out_of_memory(status);
    return TF_OK;
}

static TF_Code run(const search *s, tfc_graph *graph, tfc_output output, tfc_tensor **out, TF_Status *status) {
    tfc_runtime *runtime = tfc_runtime_new(&(tfc_config){.threads = 1});
    tfc_session *session = runtime ? tfc_session_new(graph, runtime) : NULL;
    tfc_runtime_release(runtime);
    if (!session)
        return tfc_out_of_memory(status);
    const tfc_request request = {(int)s->feeds.count, 1, 0, s->feeds.items, &output};
    TF_Code code = tfc_session_run(session, &request, s->values.items, out, NULL, status);
    tfc_session_free(session);
    return tfc_forgive(code, status);
}

TF_Code tfc_evaluate_constant(tfc_graph *graph, tfc_output output, tfc_tensor **out, TF_Status *status) {
    search s = {.is_constant = true};
    *out = NULL;
    tfc_lock(&graph->lock);
    TF_Code code = find_known_values(&s, graph, output, status);
    tfc_unlock(&graph->lock);
    if (code == TF_OK && s.is_constant)
        code = run(&s, graph, output, out, status);
    tfc_free(s.is_seen);
    tfc_vector_free(&s.stack);
    tfc_vector_free(&s.feeds);
    tfc_vector_free(&s.values);
    return code;
}
