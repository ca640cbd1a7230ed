/* Values that a loop never changes. Taking them past its boundary lets the other passes see what they are. */
#include "plan/edit.h"
#include "plan/passes.h"

TF_Code tfc_sink_constants(tfc_rewrite *r, tfc_node *loop) {
    tfc_rewrite inside = tfc_rewrite_of(r, loop->body);
    tfc_output *copies = tfc_region_new(&r->graph->region, tfc_output, (size_t)loop->input_count);
    if (!copies)
        return tfc_out_of_memory(r->status);
    for (int i = 0; i < loop->input_count; i++) {
        const tfc_node *source = tfc_node_input(loop, i).node;
        if (!tfc_is_constant_node(source) || !tfc_is_invariant(loop->body, i))
            continue;
        copies[i].node = tfc_graph_clone_node(loop->body, source);
        if (!copies[i].node)
            return tfc_out_of_memory(r->status);
    }
    tfc_move_all_uses(loop->body->arguments, copies);
    for (int i = 0; i < loop->input_count; i++)
        if (copies[i].node)
            tfc_edge_connect(tfc_next_edge(loop->body, i), (tfc_output){loop->body->arguments, i});
    return tfc_sort_graph(&inside);
}

tfc_output tfc_exit_source(const tfc_graph *body, int output) {
    const tfc_output exit = tfc_node_input(body->results, output);
    return exit.node->op == &tfc_op_Identity ? tfc_node_input(exit.node, 0) : exit;
}

TF_Code tfc_bypass_loop(tfc_rewrite *r, tfc_node *loop) {
    for (int i = 0; i < loop->output_count; i++) {
        const tfc_output exit = tfc_exit_source(loop->body, i);
        if (exit.node == loop->body->arguments && tfc_is_invariant(loop->body, exit.index))
            TFC_TRY(tfc_replace(r, (tfc_output){loop, i}, tfc_node_input(loop, exit.index)));
    }
    return TF_OK;
}
