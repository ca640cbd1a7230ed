/* Guessing a graph's inputs and outputs. */
#include "run/likely_signature.h"

#include "graph/unknown_ops.h"
#include "graph/user_graph.h"

typedef TFC_VECTOR(tfc_port) port_list;

static bool is_input(const tfc_node *node) {
    return tfc_node_is(node, "Placeholder") || tfc_node_is(node, "PlaceholderV2");
}

/* Assignments, handles and the unused side of a condition are dead ends, not results. What an unknown op gives
 * only looks like a handle. */
static bool is_result(const tfc_node *node, int index) {
    const tfc_fact *fact = &node->outputs[index];
    if (node->uses || fact->is_ref || is_input(node) || tfc_is_switch(node))
        return false;
    return !tfc_dtype_is(fact->dtype, TFC_OBJECTS) || tfc_is_unknown_op(node->graph->library, node->def->name);
}

/* Sets follows[id] for the inputs and all that they lead to. `stack` has room for every node. */
static void mark_followers(const tfc_graph *graph, bool *follows, const tfc_node **stack) {
    size_t count = 0;
    for (size_t id = 0; id < graph->nodes.count; id++) {
        follows[id] = graph->nodes.items[id] && is_input(graph->nodes.items[id]);
        if (follows[id])
            stack[count++] = graph->nodes.items[id];
    }
    while (count > 0) {
        for (const tfc_edge *use = stack[--count]->uses; use; use = use->next_use) {
            if (!follows[use->to->id])
                stack[count++] = use->to;
            follows[use->to->id] = true;
        }
    }
}

static bool add_port(port_list *ports, const tfc_node *node, int index, tfc_region *region) {
    const tfc_fact *fact = &node->outputs[index];
    const char *tensor = tfc_region_printf(region, "%s:%d", node->name, index);
    return tensor && tfc_vector_push(ports, (tfc_port){index == 0 ? node->name : tensor, fact->dtype, fact->shape.rank,
                                                       fact->shape.dims, tensor});
}

/* The inputs, then the outputs. Without inputs, any unused value is one. */
static bool list_ports(const tfc_graph *graph, const bool *follows, tfc_region *region, port_list *ports,
                       int *input_count) {
    for (size_t id = 0; id < graph->nodes.count; id++)
        if (follows[id] && is_input(graph->nodes.items[id]) && !add_port(ports, graph->nodes.items[id], 0, region))
            return false;
    *input_count = (int)ports->count;
    for (size_t id = 0; id < graph->nodes.count; id++) {
        const tfc_node *node = graph->nodes.items[id];
        for (int i = 0; node && (follows[id] || *input_count == 0) && i < node->output_count; i++)
            if (is_result(node, i) && !add_port(ports, node, i, region))
                return false;
    }
    return true;
}

TF_Code tfc_likely_signature(const tfc_graph *graph, tfc_region *region, tfc_signature *out, TF_Status *status) {
    tfc_region scratch = {0};
    bool *follows = tfc_region_new(&scratch, bool, graph->nodes.count);
    const tfc_node **stack = tfc_region_new(&scratch, const tfc_node *, graph->nodes.count);
    port_list ports = {0};
    *out = (tfc_signature){"serving_default"};
    if (follows && stack) {
        mark_followers(graph, follows, stack);
        if (list_ports(graph, follows, region, &ports, &out->input_count))
            out->inputs = tfc_region_copy(region, ports.items, ports.count * sizeof *ports.items);
    }
    out->output_count = (int)ports.count - out->input_count;
    tfc_vector_free(&ports);
    tfc_region_free(&scratch);
    if (!out->inputs)
        return tfc_out_of_memory(status);
    out->outputs = out->inputs + out->input_count;
    return TF_OK;
}
