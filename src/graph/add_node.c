/* Checked nodes and edges. */
#include "graph/add_node.h"

#include "ir/conform.h"
#include "op/registry.h"

static TF_Code operand_of(tfc_output from, tfc_operand *out, TF_Status *status) {
    if (!from.node) {
        *out = (tfc_operand){TFC_NO_DTYPE};
        return TF_OK;
    }
    if (from.index < 0 || from.index >= from.node->output_count)
        return tfc_fail(status, TF_OUT_OF_RANGE, "node '%s' has %d outputs, and so no output %d", from.node->name,
                        from.node->output_count, from.index);
    *out = (tfc_operand){tfc_output_fact(from)->dtype, tfc_output_fact(from)->is_ref};
    return TF_OK;
}

/* Copies all that is not the signature's own. */
static TF_Code own_attrs(tfc_region *region, const tfc_op_def *def, const tfc_conformed *conformed, TF_Status *status) {
    for (int i = 0; i < conformed->attr_count; i++) {
        tfc_attr *attr = &conformed->attrs[i];
        if (i >= def->attr_count && !(attr->name = tfc_region_strdup(region, attr->name)))
            return tfc_out_of_memory(status);
        const tfc_attr_value *standard = i < def->attr_count ? def->attrs[i].default_value : NULL;
        if (!standard || standard->items != attr->value.items)
            TFC_TRY(tfc_attr_value_copy(region, &attr->value, &attr->value, status));
    }
    return TF_OK;
}

TF_Code tfc_conform_node(tfc_graph *graph, const tfc_op_def *def, const tfc_node_spec *spec, tfc_conformed *out,
                         TF_Status *status) {
    tfc_operand few[8];
    const size_t count = (size_t)spec->input_count;
    tfc_operand *operands = count <= TFC_COUNT_OF(few) ? few : tfc_region_new(&graph->region, tfc_operand, count);
    if (!operands)
        return tfc_out_of_memory(status);
    for (int i = 0; i < spec->input_count; i++)
        TFC_TRY(operand_of(spec->inputs[i], &operands[i], status));
    const tfc_use use = {def, spec->attrs, spec->input_count, operands, spec->arg_lengths};
    TFC_TRY(tfc_conform(&use, &graph->region, out, status));
    return spec->is_lasting ? TF_OK : own_attrs(&graph->region, def, out, status);
}

static bool takes_same_types(const tfc_node *node, const tfc_node_spec *spec) {
    if (node->input_count != spec->input_count)
        return false;
    for (int i = 0; i < node->input_count; i++) {
        const tfc_output its = tfc_node_input(node, i), given = spec->inputs[i];
        if (!its.node || !given.node || given.index < 0 || given.index >= given.node->output_count)
            return false;
        const tfc_fact *a = tfc_output_fact(its), *b = tfc_output_fact(given);
        if (a->dtype != b->dtype || a->is_ref != b->is_ref)
            return false;
    }
    return true;
}

/* The node has no name yet, and its inputs are not connected. */
static TF_Code add_checked_node(tfc_graph *graph, const tfc_node_spec *spec, tfc_node **out, TF_Status *status) {
    if (spec->alike && takes_same_types(spec->alike, spec))
        return (*out = tfc_graph_clone_node(graph, spec->alike)) ? TF_OK : tfc_out_of_memory(status);
    const tfc_op_def *def;
    tfc_conformed conformed;
    TFC_TRY(tfc_library_find_signature(graph->library, spec->type, &def, status));
    TFC_TRY(tfc_conform_node(graph, def, spec, &conformed, status));
    tfc_node *node = *out = tfc_graph_new_node(graph, spec->input_count, conformed.output_count);
    if (!node)
        return tfc_out_of_memory(status);
    node->def = def;
    /* An op counts on real values, so a node that waits for a function's attributes has none. */
    node->op = conformed.has_placeholders ? NULL : tfc_op_find(spec->type);
    node->attrs = (tfc_attrs){conformed.attr_count, conformed.attrs};
    tfc_type_outputs(node->def, node->attrs, node->outputs);
    return TF_OK;
}

static TF_Code add_node(tfc_graph *graph, const tfc_node_spec *spec, tfc_node **out, TF_Status *status) {
    const char *name = spec->is_lasting ? spec->name : tfc_region_strdup(&graph->region, spec->name);
    const char *device = spec->device && *spec->device ? tfc_region_strdup(&graph->region, spec->device) : "";
    if (!name || !device)
        return tfc_out_of_memory(status);
    tfc_node *node;
    TFC_TRY(add_checked_node(graph, spec, &node, status));
    node->name = name;
    node->device = device;
    for (int i = 0; i < spec->input_count; i++)
        tfc_edge_connect(&node->inputs[i], spec->inputs[i]);
    *out = node;
    return TF_OK;
}

TF_Code tfc_graph_add_node(tfc_graph *graph, const tfc_node_spec *spec, tfc_node **out, TF_Status *status) {
    TF_Code code = add_node(graph, spec, out, status);
    if (code != TF_OK)
        tfc_add_context(status, "node '%s' (%s)", spec->name, spec->type);
    return code;
}

TF_Code tfc_node_rewire(tfc_node *node, int input, tfc_output from, TF_Status *status) {
    int within = input;
    const tfc_arg_def *arg = tfc_node_arg_at(node, node->def->inputs, &within);
    tfc_operand operand;
    if (operand_of(from, &operand, status) != TF_OK ||
        tfc_check_operand(arg, tfc_arg_type(arg, node->attrs, within), operand, status) != TF_OK)
        return tfc_blame_node(node, status);
    tfc_edge_connect(&node->inputs[input], from);
    return TF_OK;
}
