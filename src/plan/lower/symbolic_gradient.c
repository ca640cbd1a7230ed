/* SymbolicGradient. A function that names its own gradient becomes a call of that. Any other function, or an op, is
 * differentiated in a graph of its own by the rules that TF_AddGradients uses, and the nodes are copied to the plan. */
#include "graph/expand_function.h"
#include "graph/gradient.h"
#include "graph/user_graph.h"
#include "op/makes.h"
#include "plan/lower/lower.h"

TFC_MAKES("PartitionedCall ReadVariableOp ZerosLike from SymbolicGradient");

/* The graph's first nodes are placeholders for the inputs of `node`. */
typedef struct derivation {
    const tfc_node *node;
    tfc_graph *graph;
    tfc_output *inputs, *gradients;
} derivation;

static TF_Code apply_forward(const derivation *d, tfc_expansion *out, TF_Status *status) {
    const tfc_func_ref *f = tfc_attr_func(d->node->attrs, "f");
    int count = d->node->output_count;
    if (tfc_library_has_function(d->graph->library, f->name))
        return tfc_function_expand(d->graph, f, "forward", count, d->inputs, out, status);
    tfc_node *op;
    TFC_TRY(tfc_check_public_type(f->name, status));
    TFC_TRY(tfc_graph_add_node(d->graph, &(tfc_node_spec){f->name, "forward", NULL, f->attrs, count, d->inputs}, &op,
                               status));
    *out = (tfc_expansion){op->output_count,
                           .results = tfc_region_new(&d->graph->region, tfc_output, (size_t)op->output_count)};
    for (int i = 0; out->results && i < op->output_count; i++)
        out->results[i] = (tfc_output){op, i};
    return out->results ? TF_OK : tfc_out_of_memory(status);
}

static TF_Code fill_with_zeros(const derivation *d, TF_Status *status) {
    tfc_builder b = {.graph = d->graph, .scope = "zeros", .status = status};
    for (int i = 0; i < d->node->output_count; i++) {
        TF_DataType wanted = d->node->outputs[i].dtype;
        tfc_output x = d->inputs[i];
        if (!d->gradients[i].node && tfc_dtype_of(x) == TF_RESOURCE)
            x = TFC_BUILD_WITH(&b, "ReadVariableOp", TFC_ATTRS(TFC_TYPE_ATTR("dtype", wanted)), x);
        if (!d->gradients[i].node)
            d->gradients[i] = TFC_BUILD(&b, "ZerosLike", x);
        if (status->code == TF_OK && tfc_dtype_of(d->gradients[i]) != wanted)
            tfc_status_set(status, TF_INVALID_ARGUMENT, "gradient %d is %s, not %s", i,
                           tfc_dtype_name(tfc_dtype_of(d->gradients[i])), tfc_dtype_name(wanted));
    }
    return tfc_builder_finish(&b);
}

static TF_Code derive(derivation *d, TF_Status *status) {
    const tfc_node *node = d->node;
    d->inputs = tfc_region_new(&d->graph->region, tfc_output, (size_t)node->input_count);
    d->gradients = tfc_region_new(&d->graph->region, tfc_output, (size_t)node->output_count);
    if (!d->inputs || !d->gradients)
        return tfc_out_of_memory(status);
    for (int i = 0; i < node->input_count; i++) {
        const tfc_node_spec input = {"Placeholder", "input",
                                     .attrs = TFC_ATTRS(TFC_TYPE_ATTR("dtype", tfc_dtype_of(tfc_node_input(node, i))))};
        TFC_TRY(tfc_graph_add_node(d->graph, &input, &d->inputs[i].node, status));
    }
    tfc_expansion forward;
    TFC_TRY(apply_forward(d, &forward, status));
    if (forward.result_count != node->input_count - node->output_count)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "there are %d gradients for %d results",
                        node->input_count - node->output_count, forward.result_count);
    for (size_t i = 0; i < d->graph->nodes.count; i++)
        TFC_TRY(tfc_infer_static_shapes(d->graph->nodes.items[i], status));
    const tfc_gradient_request request = {.y_count = forward.result_count,
                                          .y = forward.results,
                                          .dy = d->inputs + node->output_count,
                                          .x_count = node->output_count,
                                          .x = d->inputs,
                                          .is_symbolic = true};
    TFC_TRY(tfc_add_gradients(d->graph, &request, d->gradients, status));
    return fill_with_zeros(d, status);
}

static tfc_output copy_of(tfc_node *const *copies, tfc_output original) {
    return (tfc_output){copies[original.node->id], original.index};
}

/* The copies borrow from the derivation's graph. Their inputs wait for what the node waits for. */
static TF_Code copy_to_plan(tfc_rewrite *r, derivation *d) {
    size_t count = d->graph->nodes.count, input_count = (size_t)d->node->input_count;
    tfc_node **copies = tfc_region_new(&d->graph->region, tfc_node *, count);
    if (!copies)
        return tfc_out_of_memory(r->status);
    for (size_t i = 0; i < input_count; i++) {
        tfc_output input;
        TFC_TRY(tfc_add_gated(r, tfc_node_input(d->node, (int)i), (tfc_output){0}, &input));
        TFC_TRY(tfc_copy_controls(copies[i] = input.node, d->node, r->status));
    }
    for (size_t i = input_count; i < count; i++) {
        if (!(copies[i] = tfc_graph_clone_node(r->graph, d->graph->nodes.items[i])))
            return tfc_out_of_memory(r->status);
        copies[i]->name = r->name;
    }
    for (size_t i = input_count; i < count; i++) {
        for (const tfc_edge *edge = NULL; (edge = tfc_node_next_edge(d->graph->nodes.items[i], edge));) {
            if (edge->input == TFC_CONTROL)
                TFC_TRY(tfc_node_wait_for(copies[i], copy_of(copies, edge->from), r->status));
            else
                tfc_edge_connect(&copies[i]->inputs[edge->input], copy_of(copies, edge->from));
        }
    }
    for (int i = 0; i < d->node->output_count; i++)
        d->gradients[i] = copy_of(copies, d->gradients[i]);
    return TF_OK;
}

static TF_Code call_gradient(tfc_rewrite *r, tfc_node *node, const char *name) {
    const tfc_func_ref gradient = {name, tfc_attr_func(node->attrs, "f")->attrs};
    const tfc_attr callee = {"f", {TF_ATTR_FUNC, .count = 1, .funcs = &gradient}};
    TFC_TRY(tfc_become(r, node, "PartitionedCall"));
    return tfc_attrs_copy(&r->graph->region, (tfc_attrs){1, &callee}, &node->attrs, r->status);
}

TF_Code tfc_lower_symbolic_gradient(tfc_lowering *l, tfc_node *node) {
    tfc_rewrite *r = l->r;
    const char *own = tfc_library_find_gradient(r->graph->library, tfc_attr_func(node->attrs, "f")->name);
    if (own)
        return call_gradient(r, node, own);
    if (node->input_count < node->output_count)
        return tfc_fail(r->status, TF_INVALID_ARGUMENT, "there are fewer inputs than outputs");
    derivation d = {node, tfc_graph_new(r->graph->library)};
    if (!d.graph || !tfc_region_defer(&r->graph->region, tfc_graph_release, d.graph))
        return tfc_out_of_memory(r->status);
    d.graph->versions.producer = TFC_GRAPH_VERSION;
    TFC_TRY(derive(&d, r->status));
    TFC_TRY(copy_to_plan(r, &d));
    tfc_move_all_uses(node, d.gradients);
    return tfc_hollow(r, node, true);
}
