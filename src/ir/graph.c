/* Edges are linked at both ends, so that any change to a graph takes constant time. */
#include "ir/graph.h"

tfc_graph *tfc_graph_new(tfc_library *library) {
    tfc_graph *graph = tfc_calloc(1, sizeof *graph);
    if (!graph)
        return NULL;
    graph->library = library ? tfc_library_retain(library) : tfc_library_new();
    if (!graph->library) {
        tfc_free(graph);
        return NULL;
    }
    atomic_init(&graph->refs, 1);
    graph->lock = (tfc_mutex)TFC_MUTEX_INIT;
    return graph;
}

tfc_graph *tfc_graph_retain(tfc_graph *graph) {
    tfc_ref(&graph->refs);
    return graph;
}

void tfc_graph_release(void *graph) {
    tfc_graph *counted = graph;
    if (!counted || !tfc_unref(&counted->refs))
        return;
    tfc_map_free(&counted->names);
    tfc_vector_free(&counted->nodes);
    tfc_region_free(&counted->region);
    tfc_library_release(counted->library);
    tfc_free(counted);
}

tfc_node *tfc_graph_new_node(tfc_graph *graph, int input_count, int output_count) {
    /* The parts lie in one block. None needs more alignment than the one before it. */
    const uint64_t size = sizeof(tfc_node) + (uint64_t)input_count * sizeof(tfc_edge) +
                          (uint64_t)output_count * (sizeof(tfc_fact) + sizeof(tfc_edge *));
    tfc_node *node = tfc_region_aligned(&graph->region, 1, (size_t)TFC_MIN(size, SIZE_MAX), _Alignof(tfc_node));
    if (!node || !tfc_vector_push(&graph->nodes, node))
        return NULL;
    tfc_edge *inputs = (tfc_edge *)(node + 1);
    tfc_fact *outputs = (tfc_fact *)(inputs + input_count);
    node->graph = graph;
    node->name = node->device = "";
    node->input_count = input_count;
    node->output_count = output_count;
    node->inputs = inputs;
    node->outputs = outputs;
    node->newest_uses = (tfc_edge **)(outputs + output_count);
    node->id = graph->nodes.count - 1;
    for (int i = 0; i < input_count; i++) {
        inputs[i].to = node;
        inputs[i].input = i;
    }
    for (int i = 0; i < output_count; i++)
        tfc_fact_reset(&outputs[i], TFC_NO_DTYPE, false);
    return node;
}

tfc_node *tfc_graph_clone_node(tfc_graph *graph, const tfc_node *model) {
    tfc_node *node = tfc_graph_new_node(graph, model->input_count, model->output_count);
    if (!node)
        return NULL;
    node->name = model->name;
    node->def = model->def;
    node->op = model->op;
    node->attrs = model->attrs;
    node->is_fetched = model->is_fetched;
    node->is_in_tiny_graph = model->is_in_tiny_graph;
    for (int i = 0; i < node->output_count; i++) {
        node->outputs[i].dtype = model->outputs[i].dtype;
        node->outputs[i].is_ref = model->outputs[i].is_ref;
    }
    return node;
}

void tfc_node_remove(tfc_node *node) {
    for (int i = 0; i < node->input_count; i++)
        tfc_edge_connect(&node->inputs[i], (tfc_output){0});
    tfc_node_clear_controls(node);
    node->graph->nodes.items[node->id] = NULL;
}

static tfc_edge **newest_of_its_kind(const tfc_edge *edge) {
    tfc_node *source = edge->from.node;
    return edge->input == TFC_CONTROL ? &source->newest_control_use : &source->newest_uses[edge->from.index];
}

static tfc_edge *next_of_its_kind(const tfc_edge *edge) {
    tfc_edge *next = edge->next_use;
    return next && newest_of_its_kind(next) == newest_of_its_kind(edge) ? next : NULL;
}

static void unlink_use(tfc_edge *edge) {
    tfc_edge **newest = newest_of_its_kind(edge);
    if (*newest == edge)
        *newest = next_of_its_kind(edge);
    *edge->previous_use = edge->next_use;
    if (edge->next_use)
        edge->next_use->previous_use = edge->previous_use;
    edge->from.node->data_use_count -= edge->input != TFC_CONTROL;
}

static void link_use(tfc_edge *edge) {
    tfc_edge **newest = newest_of_its_kind(edge);
    edge->previous_use = *newest ? (*newest)->previous_use : &edge->from.node->uses;
    edge->next_use = *edge->previous_use;
    if (edge->next_use)
        edge->next_use->previous_use = &edge->next_use;
    *newest = *edge->previous_use = edge;
    edge->from.node->data_use_count += edge->input != TFC_CONTROL;
}

void tfc_edge_connect(tfc_edge *edge, tfc_output from) {
    if (edge->from.node)
        unlink_use(edge);
    edge->from = from;
    if (from.node)
        link_use(edge);
}

tfc_edge *tfc_next_use(tfc_output output, const tfc_edge *use) {
    if (use)
        return next_of_its_kind(use);
    return output.index >= 0 && output.index < output.node->output_count ? output.node->newest_uses[output.index]
                                                                         : NULL;
}

TF_Code tfc_node_add_control(tfc_node *node, tfc_node *from, TF_Status *status) {
    return tfc_node_wait_for(node, (tfc_output){from, TFC_CONTROL}, status);
}

TF_Code tfc_node_wait_for(tfc_node *node, tfc_output from, TF_Status *status) {
    tfc_edge *edge = tfc_region_new(&node->graph->region, tfc_edge, 1);
    if (!edge)
        return tfc_out_of_memory(status);
    *edge = (tfc_edge){.to = node, .input = TFC_CONTROL};
    tfc_edge_connect(edge, from);
    *(node->controls ? &node->last_control->next_control : &node->controls) = edge;
    node->last_control = edge;
    return TF_OK;
}

void tfc_node_clear_controls(tfc_node *node) {
    for (tfc_edge *edge = node->controls; edge; edge = edge->next_control)
        tfc_edge_connect(edge, (tfc_output){0});
    node->controls = NULL;
}

TF_Code tfc_blame_node(const tfc_node *node, TF_Status *status) {
    return tfc_add_context(status, "node '%s' (%s)", node->name, node->def->name);
}
