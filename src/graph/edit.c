/* What a change replaces stays in the graph's region, because plans may have borrowed it. */
#include "graph/edit.h"

#include "graph/call_shapes.h"
#include "graph/user_graph.h"
#include "ir/conform.h"

static TF_Code note_edit(const tfc_node *node) {
    atomic_fetch_add(&node->graph->edits, 1);
    return TF_OK;
}

TF_Code tfc_edit_input(tfc_node *node, int input, tfc_output from, TF_Status *status) {
    TFC_TRY(tfc_graph_check_output(node->graph, from, status));
    if (input < 0 || input >= node->input_count)
        return tfc_fail(status, TF_OUT_OF_RANGE, "node '%s' has %d inputs, and so no input %d", node->name,
                        node->input_count, input);
    tfc_shape before = tfc_output_fact(tfc_node_input(node, input))->shape, after = tfc_output_fact(from)->shape;
    if (!tfc_shape_compatible(before, after))
        return tfc_fail(status, TF_INVALID_ARGUMENT, "input %d of node '%s' has the shape %s, and cannot become %s",
                        input, node->name, TFC_SHAPE_TEXT(before), TFC_SHAPE_TEXT(after));
    TFC_TRY(tfc_node_rewire(node, input, from, status));
    return note_edit(node);
}

/* What the node would be with other attributes, and with `extra` as a further input unless that is NULL. */
static TF_Code reconsider(tfc_node *node, const char *name, const tfc_attr_value *value, const tfc_output *extra,
                          tfc_attrs *attrs, tfc_fact **outputs, TF_Status *status) {
    tfc_region *region = &node->graph->region;
    tfc_output *inputs = tfc_region_new(region, tfc_output, (size_t)node->input_count + 1);
    *outputs = tfc_region_new(region, tfc_fact, (size_t)node->output_count + 1);
    if (!inputs || !*outputs)
        return tfc_out_of_memory(status);
    tfc_node_spec spec = {.inputs = inputs};
    for (; spec.input_count < node->input_count; spec.input_count++)
        inputs[spec.input_count] = tfc_node_input(node, spec.input_count);
    if (extra)
        inputs[spec.input_count++] = *extra;

    tfc_conformed conformed;
    TFC_TRY(tfc_attrs_with(region, node->attrs, name, value, &spec.attrs, status));
    TFC_TRY(tfc_conform_node(node->graph, node->def, &spec, &conformed, status));
    *attrs = (tfc_attrs){conformed.attr_count, conformed.attrs};
    if (conformed.has_placeholders && node->op)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "a finished operation cannot be given a placeholder");
    if (conformed.output_count != node->output_count + (extra != NULL))
        return tfc_fail(status, TF_INVALID_ARGUMENT, "the number of its outputs cannot change");
    tfc_type_outputs(node->def, *attrs, *outputs);
    for (int i = 0; i < node->output_count; i++)
        if ((*outputs)[i].dtype != node->outputs[i].dtype)
            return tfc_fail(status, TF_INVALID_ARGUMENT, "the type of its output %d cannot change", i);
    return TF_OK;
}

TF_Code tfc_edit_attr(tfc_node *node, const char *name, const tfc_attr_value *value, TF_Status *status) {
    tfc_node changed = *node;
    if (reconsider(node, name, value, NULL, &changed.attrs, &changed.outputs, status) != TF_OK)
        return tfc_blame_node(node, status);
    /* An attribute that the op does not know has no bearing on its shapes, which may have been declared. */
    if (tfc_op_def_attr(node->def, name)) {
        TFC_TRY(tfc_infer_static_shapes(&changed, status));
        TFC_TRY(tfc_infer_call_shapes(&changed, &(int){TFC_CALL_SHAPES_BUDGET}, status));
        node->outputs = changed.outputs;
    }
    node->attrs = changed.attrs;
    return note_edit(node);
}

TF_Code tfc_edit_add_loop_variable(tfc_node *node, tfc_output initial, TF_Status *status) {
    TFC_TRY(tfc_graph_check_output(node->graph, initial, status));
    if (!tfc_node_is(node, "While") && !tfc_node_is(node, "StatelessWhile"))
        return tfc_fail(status, TF_INTERNAL, "node '%s' is a %s, not a While", node->name, node->def->name);
    tfc_edge *edges = tfc_region_new(&node->graph->region, tfc_edge, (size_t)node->input_count + 1);
    tfc_edge **newest_uses = tfc_region_new(&node->graph->region, tfc_edge *, (size_t)node->output_count + 1);
    if (!edges || !newest_uses)
        return tfc_out_of_memory(status);
    tfc_attrs attrs = {0};
    tfc_fact *outputs = NULL;
    if (reconsider(node, "T", NULL, &initial, &attrs, &outputs, status) != TF_OK)
        return tfc_blame_node(node, status);

    for (int i = 0; i <= node->input_count; i++) {
        edges[i] = (tfc_edge){.to = node, .input = i};
        tfc_edge_connect(&edges[i], i < node->input_count ? tfc_node_input(node, i) : initial);
    }
    for (int i = 0; i < node->input_count; i++) {
        tfc_edge_connect(&node->inputs[i], (tfc_output){0});
        outputs[i] = node->outputs[i];
    }
    tfc_copy(newest_uses, node->newest_uses, (size_t)node->output_count * sizeof(tfc_edge *));
    node->newest_uses = newest_uses;
    node->attrs = attrs;
    node->inputs = edges;
    node->outputs = outputs;
    node->output_count = ++node->input_count;
    return note_edit(node);
}

TF_Code tfc_edit_controls(tfc_node *node, tfc_node *added, TF_Status *status) {
    if (!added) {
        tfc_node_clear_controls(node);
        return note_edit(node);
    }
    TFC_TRY(tfc_graph_check_node(node->graph, added, status));
    for (const tfc_edge *edge = node->controls; edge; edge = edge->next_control)
        if (edge->from.node == added)
            return TF_OK;
    TFC_TRY(tfc_node_add_control(node, added, status));
    return note_edit(node);
}
