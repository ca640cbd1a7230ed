/* The second stage of a plan, once the shapes of the feeds are known. */
#include "plan/edit.h"
#include "plan/fuse/fusions.h"
#include "plan/plan.h"

/* `model` is sorted, so each copy gets its original's id. */
static TF_Code copy_graph(tfc_graph *graph, const tfc_graph *model, TF_Status *status) {
    graph->versions = model->versions;
    for (size_t i = 0; i < model->nodes.count; i++) {
        const tfc_node *original = model->nodes.items[i];
        tfc_node *node = tfc_graph_clone_node(graph, original);
        if (!node)
            return tfc_out_of_memory(status);
        for (const tfc_edge *edge = NULL; (edge = tfc_node_next_edge(original, edge));) {
            tfc_output from = {graph->nodes.items[edge->from.node->id], edge->from.index};
            if (edge->input == TFC_CONTROL)
                TFC_TRY(tfc_node_wait_for(node, from, status));
            else
                tfc_edge_connect(&node->inputs[edge->input], from);
        }
        if (original->body) {
            TFC_TRY(tfc_new_body(node, status));
            TFC_TRY(copy_graph(node->body, original->body, status));
        }
    }
    graph->arguments = graph->nodes.items[model->arguments->id];
    graph->results = graph->nodes.items[model->results->id];
    return TF_OK;
}

static TF_Code set_argument_shapes(tfc_graph *graph, const tfc_shape *shapes, TF_Status *status) {
    tfc_infer c = {.out = graph->arguments->outputs, .region = &graph->region, .status = status};
    for (int i = 0; i < graph->arguments->output_count; i++)
        TFC_TRY(tfc_set_output_shape(&c, i, shapes[i]));
    return TF_OK;
}

/* Sets r->changed if the pass changes the graph or any body in it. */
static TF_Code apply_everywhere(tfc_rewrite *r, tfc_pass pass) {
    for (size_t i = 0; i < r->graph->nodes.count; i++) {
        if (!r->graph->nodes.items[i]->body)
            continue;
        tfc_rewrite inside = tfc_rewrite_of(r, r->graph->nodes.items[i]->body);
        TFC_TRY(apply_everywhere(&inside, pass));
        r->changed |= inside.changed;
    }
    r->first_new = r->graph->nodes.count;
    TFC_TRY(pass(r));
    return tfc_sort_graph(r);
}

static TF_Code specialize(tfc_rewrite *r, tfc_graph *plan, const tfc_shape *shapes) {
    if (!r->graph || !tfc_region_defer(&r->graph->region, tfc_graph_release, tfc_graph_retain(plan)))
        return tfc_out_of_memory(r->status);
    TFC_TRY(copy_graph(r->graph, plan, r->status));
    TFC_TRY(set_argument_shapes(r->graph, shapes, r->status));
    if (!r->runtime->optimize)
        return tfc_propagate(r);
    TFC_TRY(tfc_simplify(r));
    for (const tfc_fusion *rule = tfc_fusions; rule->name; rule++) {
        r->changed = false;
        TFC_TRY(apply_everywhere(r, rule->apply));
        if (r->changed)
            TFC_TRY(tfc_simplify(r));
    }
    return tfc_propagate(r);
}

TF_Code tfc_specialize(tfc_graph *plan, const tfc_shape *shapes, tfc_runtime *runtime, tfc_graph **out,
                       TF_Status *status) {
    tfc_rewrite r = {tfc_graph_new(plan->library), runtime, status};
    TF_Code code = specialize(&r, plan, shapes);
    if (code != TF_OK) {
        tfc_graph_release(r.graph);
        return code;
    }
    *out = r.graph;
    return TF_OK;
}
