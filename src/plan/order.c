/* Sorting a graph. Depth first, so that a value tends to be used soon after it is made, while it is still in cache. */
#include "plan/passes.h"

enum { UNSEEN, OPEN, PLACED };

typedef struct visit {
    tfc_node *node;
    const tfc_edge *edge; /* The last one followed. */
} visit;

typedef struct sorter {
    TFC_VECTOR(visit) path;
    TFC_VECTOR(tfc_node *) order;
} sorter;

/* Control inputs come first, so that one critical section ends before the next begins. For the results they come last:
 * a loop's exits must be placed early, or its variables could not be changed in place. */
static const tfc_edge *next_edge(const tfc_node *node, const tfc_edge *edge) {
    if (node == node->graph->results)
        return tfc_node_next_edge(node, edge);
    if (edge && edge->input != TFC_CONTROL)
        return edge->input + 1 < node->input_count ? edge + 1 : NULL;
    const tfc_edge *control = edge ? edge->next_control : node->controls;
    return control || node->input_count == 0 ? control : node->inputs;
}

static TF_Code place_with_inputs(sorter *s, tfc_node *root, TF_Status *status) {
    root->mark = OPEN;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the path has room for every node
    s->path.items[s->path.count++] = (visit){root};
    while (s->path.count > 0) {
        visit *top = &s->path.items[s->path.count - 1];
        top->edge = next_edge(top->node, top->edge);
        if (!top->edge) {
            top->node->mark = PLACED;
            s->order.items[s->order.count++] = top->node;
            s->path.count--;
            continue;
        }
        tfc_node *source = top->edge->from.node;
        if (source->mark == OPEN)
            return tfc_fail(status, TF_INVALID_ARGUMENT, "node '%s' depends on itself", source->name);
        if (source->mark == UNSEEN) {
            source->mark = OPEN;
            s->path.items[s->path.count++] = (visit){source};
        }
    }
    return TF_OK;
}

static TF_Code sort(sorter *s, tfc_graph *graph, TF_Status *status) {
    if (!tfc_vector_reserve(&s->path, graph->nodes.count) || !tfc_vector_reserve(&s->order, graph->nodes.count))
        return tfc_out_of_memory(status);
    for (size_t i = 0; i < graph->nodes.count; i++)
        if (graph->nodes.items[i])
            graph->nodes.items[i]->mark = UNSEEN;
    TFC_TRY(place_with_inputs(s, graph->arguments, status));
    TFC_TRY(place_with_inputs(s, graph->results, status));

    for (size_t i = 0; i < graph->nodes.count; i++)
        if (graph->nodes.items[i] && graph->nodes.items[i]->mark == UNSEEN)
            tfc_node_remove(graph->nodes.items[i]);
    graph->nodes.count = s->order.count;
    for (size_t i = 0; i < s->order.count; i++) {
        graph->nodes.items[i] = s->order.items[i];
        graph->nodes.items[i]->id = i;
        graph->nodes.items[i]->mark = 0;
    }
    return TF_OK;
}

TF_Code tfc_sort_graph(tfc_rewrite *r) {
    sorter s = {0};
    TF_Code code = sort(&s, r->graph, r->status);
    tfc_vector_free(&s.path);
    tfc_vector_free(&s.order);
    return code;
}
