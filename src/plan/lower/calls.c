/* Calls, and the control flow that is written with functions. The node that is lowered stays as a NoOp that waits for
 * the effects of what replaced it. */
#include "graph/expand_function.h"
#include "plan/lower/lower.h"

typedef struct inlined {
    int result_count;
    tfc_output *results;
    tfc_output done; /* Waits for the function's effects, and is dead if its gate was. */
} inlined;

static bool is_bare_constant(const tfc_node *node) {
    return node->op == &tfc_op_Const && !node->controls;
}

/* Whether nothing else in the function would make the node dead. */
static bool needs_gate(const tfc_node *node, size_t first) {
    for (const tfc_edge *edge = NULL; (edge = tfc_node_next_edge(node, edge));)
        if (edge->from.node->id >= first && !is_bare_constant(edge->from.node))
            return false;
    return !is_bare_constant(node);
}

static bool has_effect(const tfc_node *node) {
    return node->def->is_stateful && !tfc_has_flag(node, TFC_OP_ONLY_READS | TFC_OP_NAMES_RESOURCE);
}

/* A function lists the nodes that must run. One from before such lists runs all that have effects, unless it has loop
 * frames, whose insides cannot be waited for. */
static TF_Code wait_for_effects(tfc_rewrite *r, tfc_node *trigger, size_t first, const tfc_expansion *body) {
    for (int i = 0; i < body->control_result_count; i++)
        TFC_TRY(tfc_node_add_control(trigger, body->control_results[i], r->status));
    bool runs_all = body->control_result_count == 0;
    for (size_t i = first; runs_all && i < trigger->id; i++)
        runs_all = !tfc_is_either(r->graph->nodes.items[i], "RefEnter");
    for (size_t i = first; runs_all && i < trigger->id; i++)
        if (has_effect(r->graph->nodes.items[i]))
            TFC_TRY(tfc_node_add_control(trigger, r->graph->nodes.items[i], r->status));
    return TF_OK;
}

/* `gate` may have a null node. */
static TF_Code inline_function(tfc_rewrite *r, const tfc_func_ref *callee, int arg_count, const tfc_output *args,
                               tfc_output gate, inlined *out) {
    size_t first = r->graph->nodes.count;
    tfc_expansion body;
    TFC_TRY(tfc_function_expand(r->graph, callee, r->name, arg_count, args, &body, r->status));
    for (size_t i = first; gate.node && i < r->graph->nodes.count; i++)
        if (needs_gate(r->graph->nodes.items[i], first))
            TFC_TRY(tfc_node_wait_for(r->graph->nodes.items[i], gate, r->status));

    tfc_node *trigger, *done;
    TFC_TRY(tfc_add_bare(r, "ControlTrigger", 0, 0, &trigger));
    TFC_TRY(wait_for_effects(r, trigger, first, &body));
    TFC_TRY(tfc_add_bare(r, "NoOp", 0, 0, &done));
    TFC_TRY(tfc_node_add_control(done, trigger, r->status));
    if (gate.node)
        TFC_TRY(tfc_node_wait_for(done, gate, r->status));
    *out = (inlined){body.result_count, body.results, tfc_control_of(done)};
    return TF_OK;
}

/* Checks the results against the outputs of the node that they stand for. */
static TF_Code check_results(tfc_rewrite *r, const tfc_func_ref *callee, const inlined *body, const tfc_node *node) {
    if (body->result_count != node->output_count)
        return tfc_fail(r->status, TF_INVALID_ARGUMENT, "function '%s' has %d results where %d are expected",
                        callee->name, body->result_count, node->output_count);
    for (int i = 0; i < body->result_count; i++) {
        TF_DataType given = tfc_output_fact(body->results[i])->dtype;
        if (given != node->outputs[i].dtype)
            return tfc_fail(r->status, TF_INVALID_ARGUMENT, "result %d of function '%s' is %s, not %s", i, callee->name,
                            tfc_dtype_name(given), tfc_dtype_name(node->outputs[i].dtype));
    }
    return TF_OK;
}

/* Inlines a function on the node's inputs from `first_arg` on. Its results wait for its effects. */
static TF_Code inline_for_node(tfc_rewrite *r, const tfc_func_ref *callee, const tfc_node *node, int first_arg,
                               tfc_output gate, inlined *out) {
    int count = node->input_count - first_arg;
    tfc_output *args = tfc_region_new(&r->graph->region, tfc_output, (size_t)count);
    if (!args)
        return tfc_out_of_memory(r->status);
    for (int i = 0; i < count; i++)
        args[i] = tfc_node_input(node, first_arg + i);
    TFC_TRY(inline_function(r, callee, count, args, gate, out));
    TFC_TRY(check_results(r, callee, out, node));
    for (int i = 0; i < out->result_count; i++)
        TFC_TRY(tfc_add_gated(r, out->results[i], out->done, &out->results[i]));
    return TF_OK;
}

/* Makes `first` wait for all that decides when, and whether, the node starts. */
static TF_Code wait_for_start(tfc_lowering *l, tfc_node *first, const tfc_node *node) {
    for (int i = 0; l->has_switch && i < node->input_count; i++) {
        tfc_output seen; /* A Switch itself is live even where this output of it is dead. */
        TFC_TRY(tfc_add_gated(l->r, tfc_node_input(node, i), (tfc_output){0}, &seen));
        TFC_TRY(tfc_node_add_control(first, seen.node, l->r->status));
    }
    return tfc_copy_controls(first, node, l->r->status);
}

static TF_Code finish(tfc_rewrite *r, tfc_node *node, const tfc_output *outputs, tfc_output done) {
    tfc_move_all_uses(node, outputs);
    TFC_TRY(tfc_hollow(r, node, false));
    return tfc_node_wait_for(node, done, r->status);
}

TF_Code tfc_lower_call(tfc_lowering *l, tfc_node *call) {
    const tfc_func_ref by_name = {call->def->name, call->attrs};
    tfc_node *start;
    TFC_TRY(tfc_add_bare(l->r, "NoOp", 0, 0, &start));
    TFC_TRY(wait_for_start(l, start, call));
    inlined body;
    TFC_TRY(inline_for_node(l->r, call->op ? tfc_attr_func(call->attrs, "f") : &by_name, call, 0,
                            tfc_control_of(start->controls ? start : NULL), &body));
    return finish(l->r, call, body.results, body.done);
}

static TF_Code add_branch(tfc_rewrite *r, tfc_output selector, int count, tfc_node **out) {
    TFC_TRY(tfc_add_bare(r, "_Branch", 1, count, out));
    tfc_edge_connect(&(*out)->inputs[0], selector);
    return TF_OK;
}

static TF_Code add_merges(tfc_rewrite *r, const tfc_node *node, int branch_count, tfc_output **out) {
    *out = tfc_region_new(&r->graph->region, tfc_output, (size_t)node->output_count);
    if (!*out)
        return tfc_out_of_memory(r->status);
    for (int i = 0; i < node->output_count; i++) {
        TFC_TRY(tfc_add_bare(r, "_Merge", branch_count, 2, &(*out)[i].node));
        (*out)[i].node->outputs[0].dtype = node->outputs[i].dtype;
        (*out)[i].node->outputs[1].dtype = TF_INT32;
    }
    return TF_OK;
}

static TF_Code lower_branches(tfc_lowering *l, tfc_node *node, tfc_output selector, int count,
                              const tfc_func_ref *functions) {
    tfc_rewrite *r = l->r;
    tfc_node *branch, *any_done;
    tfc_output *merges;
    TFC_TRY(add_branch(r, selector, count, &branch));
    TFC_TRY(wait_for_start(l, branch, node));
    TFC_TRY(add_merges(r, node, count, &merges));
    TFC_TRY(tfc_add_bare(r, "ControlTrigger", 0, 0, &any_done));
    for (int side = 0; side < count; side++) {
        inlined body;
        TFC_TRY(inline_for_node(r, &functions[side], node, 1, (tfc_output){branch, side}, &body));
        for (int i = 0; i < body.result_count; i++)
            tfc_edge_connect(&merges[i].node->inputs[side], body.results[i]);
        TFC_TRY(tfc_node_wait_for(any_done, body.done, r->status));
    }
    TFC_TRY(finish(r, node, merges, tfc_control_of(any_done)));
    return tfc_node_add_control(node, branch, r->status);
}

TFC_MAKES("ToBool from If StatelessIf");

TF_Code tfc_lower_if(tfc_lowering *l, tfc_node *node) {
    const tfc_func_ref sides[] = {*tfc_attr_func(node->attrs, "else_branch"),
                                  *tfc_attr_func(node->attrs, "then_branch")};
    tfc_output truth;
    TFC_TRY(tfc_add_unary(l->r, "ToBool", tfc_node_input(node, 0), TF_BOOL, &truth));
    return lower_branches(l, node, truth, 2, sides);
}

TF_Code tfc_lower_case(tfc_lowering *l, tfc_node *node) {
    tfc_attr_value cases = tfc_attr_list(node->attrs, "branches", TF_ATTR_FUNC);
    return lower_branches(l, node, tfc_node_input(node, 0), cases.count, cases.funcs);
}

/* A loop being built, whose outputs are the last values of its arguments from `first_exit` on. */
typedef struct new_loop {
    tfc_node *node;
    int first_exit;
    tfc_rewrite inside;
    tfc_output *args;
    tfc_node *test;
} new_loop;

static TF_Code start_loop(tfc_rewrite *r, const tfc_node *model, new_loop *loop) {
    TFC_TRY(tfc_add_loop(r, model->input_count, model->output_count, &loop->node));
    TFC_TRY(tfc_copy_controls(loop->node, model, r->status));
    loop->first_exit = model->input_count - model->output_count;
    loop->inside = tfc_rewrite_of(r, loop->node->body);
    loop->args = tfc_region_new(&r->graph->region, tfc_output, (size_t)model->input_count);
    if (!loop->args)
        return tfc_out_of_memory(r->status);
    for (int i = 0; i < model->input_count; i++) {
        tfc_edge_connect(&loop->node->inputs[i], tfc_node_input(model, i));
        loop->args[i] = (tfc_output){loop->node->body->arguments, i};
        tfc_output_fact(loop->args[i])->dtype = tfc_output_fact(tfc_node_input(model, i))->dtype;
    }
    return TF_OK;
}

static TF_Code finish_loop(tfc_rewrite *r, tfc_node *model, new_loop *loop, const inlined *step) {
    tfc_graph *body = loop->node->body;
    tfc_output again;
    TFC_TRY(tfc_add_scalar(&loop->inside, TF_BOOL, true, &again));
    TFC_TRY(tfc_add_gated(&loop->inside, again, step->done, &again));
    tfc_edge_connect(tfc_again_edge(body), again);
    tfc_output *outputs = loop->args + loop->first_exit;
    for (int i = 0; i < model->output_count; i++) {
        tfc_output exit;
        TFC_TRY(tfc_add_gated(&loop->inside, outputs[i], (tfc_output){loop->test, false}, &exit));
        tfc_edge_connect(&body->results->inputs[i], exit);
        tfc_edge_connect(tfc_next_edge(body, loop->first_exit + i), step->results[i]);
        loop->node->outputs[i].dtype = model->outputs[i].dtype;
        outputs[i] = (tfc_output){loop->node, i};
    }
    return finish(r, model, outputs, tfc_control_of(loop->node));
}

TFC_MAKES("ToBool from While StatelessWhile");

TF_Code tfc_lower_while(tfc_lowering *l, tfc_node *node) {
    const tfc_func_ref *cond = tfc_attr_func(node->attrs, "cond"), *body = tfc_attr_func(node->attrs, "body");
    new_loop loop;
    inlined test, step;
    tfc_output truth;
    TFC_TRY(start_loop(l->r, node, &loop));
    TFC_TRY(inline_function(&loop.inside, cond, node->input_count, loop.args, (tfc_output){0}, &test));
    if (test.result_count != 1)
        return tfc_fail(l->r->status, TF_INVALID_ARGUMENT, "the condition '%s' has %d results, not one", cond->name,
                        test.result_count);
    TFC_TRY(tfc_add_unary(&loop.inside, "ToBool", test.results[0], TF_BOOL, &truth));
    TFC_TRY(add_branch(&loop.inside, truth, 2, &loop.test));
    TFC_TRY(tfc_node_wait_for(loop.test, test.done, l->r->status));
    TFC_TRY(inline_function(&loop.inside, body, node->input_count, loop.args, (tfc_output){loop.test, true}, &step));
    TFC_TRY(check_results(l->r, body, &step, node));
    return finish_loop(l->r, node, &loop, &step);
}

TFC_MAKES("AddV2 _InRange from For");

TF_Code tfc_lower_for(tfc_lowering *l, tfc_node *node) {
    enum { INDEX, LIMIT, DELTA, STATE };
    const tfc_func_ref *body = tfc_attr_func(node->attrs, "body");
    new_loop loop;
    tfc_node *in_range, *next_index;
    TFC_TRY(start_loop(l->r, node, &loop));
    tfc_rewrite *inside = &loop.inside;
    TFC_TRY(tfc_add_op(inside, "_InRange", STATE, loop.args, (tfc_attrs){0}, &in_range));
    TFC_TRY(add_branch(inside, (tfc_output){in_range, 0}, 2, &loop.test));
    TFC_TRY(tfc_add_op(inside, "AddV2", 2, (tfc_output[]){loop.args[INDEX], loop.args[DELTA]}, (tfc_attrs){0},
                       &next_index));
    for (int i = 0; i < STATE; i++)
        tfc_edge_connect(tfc_next_edge(inside->graph, i), i == INDEX ? (tfc_output){next_index, 0} : loop.args[i]);

    inlined step;
    loop.args[STATE - 1] = loop.args[INDEX]; /* The function takes the index and then the state. */
    TFC_TRY(inline_function(inside, body, 1 + node->output_count, loop.args + STATE - 1, (tfc_output){loop.test, true},
                            &step));
    TFC_TRY(check_results(l->r, body, &step, node));
    return finish_loop(l->r, node, &loop, &step);
}
