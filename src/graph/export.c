/* Edges become names again. */
#include "graph/export.h"

/* Readers older than this do not know that a node's type may be a function. */
enum { FIRST_VERSION_WITH_FUNCTIONS = 12 };

static const char *input_name(tfc_region *region, tfc_output from) {
    if (from.index == TFC_CONTROL)
        return tfc_region_printf(region, "^%s", from.node->name);
    return from.index == 0 ? from.node->name : tfc_region_printf(region, "%s:%d", from.node->name, from.index);
}

TF_Code tfc_exported_attrs(const tfc_node *node, tfc_region *region, tfc_attrs *out, TF_Status *status) {
    *out = node->attrs;
    for (int i = 0; i < node->def->attr_count; i++) {
        const tfc_attr_def *declared = &node->def->attrs[i];
        if (declared->is_recent && tfc_attr_value_equal(&node->attrs.items[i].value, declared->default_value))
            TFC_TRY(tfc_attrs_with(region, *out, declared->name, NULL, out, status));
    }
    return TF_OK;
}

TF_Code tfc_node_export(const tfc_node *node, tfc_region *region, tfc_node_def *out, TF_Status *status) {
    int count = tfc_node_edge_count(node);
    const char **inputs = tfc_region_new(region, const char *, (size_t)count);
    if (!inputs)
        return tfc_out_of_memory(status);
    *out = (tfc_node_def){node->name, node->def->name, node->device, count, inputs};
    TFC_TRY(tfc_exported_attrs(node, region, &out->attrs, status));
    for (const tfc_edge *edge = NULL; (edge = tfc_node_next_edge(node, edge));)
        if (!(*inputs++ = input_name(region, edge->from)))
            return tfc_out_of_memory(status);
    return TF_OK;
}

TF_Code tfc_graph_export(const tfc_graph *graph, tfc_region *region, tfc_graph_def *out, TF_Status *status) {
    tfc_node_def *nodes = tfc_region_new(region, tfc_node_def, graph->nodes.count);
    if (!nodes)
        return tfc_out_of_memory(status);
    *out = (tfc_graph_def){.node_count = (int)graph->nodes.count, .nodes = nodes, .versions = graph->versions};
    for (size_t i = 0; i < graph->nodes.count; i++)
        TFC_TRY(tfc_node_export(graph->nodes.items[i], region, &nodes[i], status));
    TFC_TRY(tfc_library_export(graph->library, region, out, status));
    if (out->function_count > 0)
        out->versions.min_consumer = TFC_MAX(out->versions.min_consumer, FIRST_VERSION_WITH_FUNCTIONS);
    return TF_OK;
}
