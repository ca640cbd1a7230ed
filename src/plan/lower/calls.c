/* Calls, and the control flow that is written with functions. The node that is lowered stays as a NoOp that waits for
 * the effects of what replaced it. */
#include "op/defined.h"
#include "plan/lower/effects.h"
#include "plan/lower/lower.h"

/* One use of a function. */
typedef struct invocation {
    const tfc_func_ref *callee;
    int arg_count;
    const tfc_output *args;
    tfc_output gate;  /* What the whole body waits for. It may have a null node. */
    tfc_node *caller; /* The node whose outputs the results become, if there is one. */
    bool is_call;     /* As against a branch, or a part of a loop. */
} invocation;

typedef struct inlined {
    int result_count;
    tfc_output *results;
    tfc_output done; /* Waits for the function's effects, and is dead if its gate was. */
} inlined;

static bool is_bare_constant(const tfc_node *node) {
    return node->op == &tfc_op_Const && !node->controls;
}

static bool runs_function(const tfc_node *node) {
    return !node->op || tfc_attrs_name_function(node->attrs);
}

/* Whether the edge is sure to make all of its node dead when the gate of the body is. A value does not do that for a
 * node that is inlined in its turn, because parts of it may not take that value. No gate can reach into a frame, but
 * where there is one, has_switch sees to those nodes. */
static bool carries_gate(const tfc_edge *edge, const tfc_function_body *body) {
    const tfc_node *source = edge->from.node;
    if (source->id < body->first || is_bare_constant(source))
        return false;
    return body->has_frames ||
           (source->op != &tfc_op_ControlTrigger && (edge->input == TFC_CONTROL || !runs_function(edge->to)));
}

/* A Merge takes no notice of dead control inputs, so its values are gated instead. */
static TF_Code gate_node(tfc_rewrite *r, tfc_node *node, const tfc_function_body *body, tfc_output gate) {
    const bool is_merge = tfc_is_either(node, "RefMerge");
    bool is_gated = is_bare_constant(node) || is_merge;
    for (tfc_edge *edge = NULL; (edge = tfc_node_next_edge(node, edge));) {
        tfc_output gated;
        if (carries_gate(edge, body)) {
            is_gated = true;
        } else if (is_merge && edge->input != TFC_CONTROL) {
            TFC_TRY(tfc_add_gated(r, edge->from, gate, &gated));
            tfc_edge_connect(edge, gated);
        }
    }
    return is_gated ? TF_OK : tfc_node_wait_for(node, gate, r->status);
}

static TF_Code add_done(tfc_lowering *l, const invocation *use, const tfc_function_body *body, tfc_output *out) {
    tfc_rewrite *r = l->r;
    tfc_node *trigger, *done;
    TFC_TRY(tfc_add_bare(r, "ControlTrigger", 0, 0, &trigger));
    for (int i = 0; i < body->outputs.control_result_count; i++)
        TFC_TRY(tfc_node_add_control(trigger, body->outputs.control_results[i], r->status));
    const bool includes_loose = l->kind != TFC_IN_PRUNED_GRAPH;
    const bool waits_for_all_results = use->is_call && !use->caller->op && !includes_loose; /* Dissolved, by name. */
    if (includes_loose || use->is_call)
        TFC_TRY(tfc_wait_for_effects(r, body, waits_for_all_results ? NULL : use->caller, includes_loose, trigger));
    TFC_TRY(tfc_add_bare(r, "NoOp", 0, 0, &done));
    TFC_TRY(tfc_node_add_control(done, trigger, r->status));
    *out = tfc_control_of(done);
    return use->gate.node ? tfc_node_wait_for(done, use->gate, r->status) : TF_OK;
}

static TF_Code enter_call(tfc_lowering *l, const tfc_node *call, const tfc_function_def *function,
                          const tfc_function_body *body) {
    if (!call->op && tfc_attr_bool(call->attrs, TFC_EAGER_ATTR))
        l->kind = TFC_IN_EAGER_CALL;
    const tfc_graph_kind own = call->op ? TFC_IN_PRUNED_GRAPH : TFC_IN_FUNCTION;
    bool dissolves = l->kind == TFC_IN_EAGER_CALL;
    if (!dissolves && l->kind != own)
        TFC_TRY(tfc_call_dissolves(l->r, call, function, body, &dissolves));
    if (!dissolves)
        l->kind = own;
    return TF_OK;
}

static void enter_control_flow(tfc_lowering *l, const tfc_node *node) {
    if (!tfc_is_marked_for_lowering(node))
        l->kind = TFC_IN_FUNCTION;
}

static TF_Code inline_function(tfc_lowering *l, const invocation *use, inlined *out) {
    tfc_rewrite *r = l->r;
    const tfc_function_def *function;
    TFC_TRY(tfc_library_select_function(r->graph->library, use->callee->name, &function, r->status));
    const tfc_func_ref callee = {function->signature.name, use->callee->attrs};
    tfc_function_body body = {.first = r->graph->nodes.count};
    TFC_TRY(tfc_function_expand(r->graph, &callee, r->name, use->arg_count, use->args, &body.outputs, r->status));
    for (body.end = body.first; body.end < r->graph->nodes.count; body.end++)
        body.has_frames |= tfc_frame_depth_change(r->graph->nodes.items[body.end]) != 0;
    if (use->is_call)
        TFC_TRY(enter_call(l, use->caller, function, &body));
    *out = (inlined){body.outputs.result_count, body.outputs.results};
    TFC_TRY(add_done(l, use, &body, &out->done));
    for (size_t id = body.first; use->gate.node && id < body.end; id++)
        TFC_TRY(gate_node(r, r->graph->nodes.items[id], &body, use->gate));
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

/* Inlines a function on the caller's inputs from `first_arg` on. Its results wait for its effects, unless it is a
 * branch that is dissolved into a pruned graph. */
static TF_Code inline_for_caller(tfc_lowering *l, invocation use, int first_arg, inlined *out) {
    tfc_rewrite *r = l->r;
    use.arg_count = use.caller->input_count - first_arg;
    tfc_output *args = tfc_region_new(&r->graph->region, tfc_output, (size_t)use.arg_count);
    if (!args)
        return tfc_out_of_memory(r->status);
    for (int i = 0; i < use.arg_count; i++)
        args[i] = tfc_node_input(use.caller, first_arg + i);
    use.args = args;
    TFC_TRY(inline_function(l, &use, out));
    TFC_TRY(check_results(r, use.callee, out, use.caller));
    const tfc_output ready = l->kind != TFC_IN_PRUNED_GRAPH || use.is_call ? out->done : use.gate;
    for (int i = 0; i < out->result_count; i++)
        TFC_TRY(tfc_add_gated(r, out->results[i], ready, &out->results[i]));
    return TF_OK;
}

static bool takes_resource(const tfc_node *node) {
    for (int i = 0; i < node->input_count; i++)
        if (tfc_output_fact(tfc_node_input(node, i))->dtype == TF_RESOURCE)
            return true;
    return false;
}

/* Such an input is never dead, and follows no effect. */
static bool is_there_from_the_start(const tfc_node *source) {
    return source->input_count == 0 && !source->controls && !runs_function(source) &&
           (!source->def->is_stateful || tfc_has_flag(source, TFC_OP_NAMES_RESOURCE));
}

/* Makes `first` wait for all that decides when, and whether, the node starts. A function that has state sees the
 * effects that lie behind all its inputs, even in the parts of it that take none of them. */
static TF_Code wait_for_start(tfc_lowering *l, tfc_node *first, const tfc_node *node) {
    const bool has_state = node->def->is_stateful || takes_resource(node);
    const bool is_strict = l->has_switch || (has_state && !tfc_is_marked_for_lowering(node));
    for (int i = 0; is_strict && i < node->input_count; i++) {
        if (is_there_from_the_start(tfc_node_input(node, i).node))
            continue;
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
    tfc_func_ref callee = {call->def->name, call->attrs};
    tfc_function_name defined;
    if (tfc_has_flag(call, TFC_OP_DEFINES_FUNCTION)) {
        const tfc_defined_use definition = {call->graph->library, call->op, call->attrs};
        TFC_TRY(tfc_define_function(&definition, &defined, l->r->status));
        callee = (tfc_func_ref){defined.text};
    } else if (call->op) {
        callee = *tfc_attr_func(call->attrs, "f");
    }
    tfc_node *start;
    TFC_TRY(tfc_add_bare(l->r, "NoOp", 0, 0, &start));
    TFC_TRY(wait_for_start(l, start, call));
    const invocation use = {
        .callee = &callee, .gate = tfc_control_of(start->controls ? start : NULL), .caller = call, .is_call = true};
    inlined body;
    TFC_TRY(inline_for_caller(l, use, 0, &body));
    return finish(l->r, call, body.results, body.done);
}

static TF_Code add_branch(tfc_rewrite *r, tfc_output selector, int count, tfc_node **out) {
    TFC_TRY(tfc_add_bare(r, "_Branch", 1, count, out));
    tfc_edge_connect(&(*out)->inputs[0], selector);
    return TF_OK;
}

TF_Code tfc_add_merge(tfc_rewrite *r, TF_DataType dtype, int input_count, tfc_node **out) {
    TFC_TRY(tfc_add_bare(r, "_Merge", input_count, 2, out));
    (*out)->outputs[0].dtype = dtype;
    (*out)->outputs[1].dtype = TF_INT32;
    return TF_OK;
}

static TF_Code add_merges(tfc_rewrite *r, const tfc_node *node, int branch_count, tfc_output **out) {
    *out = tfc_region_new(&r->graph->region, tfc_output, (size_t)node->output_count);
    if (!*out)
        return tfc_out_of_memory(r->status);
    for (int i = 0; i < node->output_count; i++)
        TFC_TRY(tfc_add_merge(r, node->outputs[i].dtype, branch_count, &(*out)[i].node));
    return TF_OK;
}

/* A run that fetches from a dissolved branch itself has its effects, as one that names it as a target does. */
static TF_Code wait_if_fetched(tfc_node *node, TF_Status *status) {
    for (const tfc_edge *use = node->uses; use; use = use->next_use)
        if (use->to == node->graph->results && !node->graph->is_loop_body)
            return tfc_node_add_control(use->to, node, status);
    return TF_OK;
}

static TF_Code lower_branches(tfc_lowering *l, tfc_node *node, tfc_output selector, int count,
                              const tfc_func_ref *functions) {
    tfc_rewrite *r = l->r;
    tfc_node *branch, *any_done;
    tfc_output *merges;
    enter_control_flow(l, node);
    TFC_TRY(wait_if_fetched(node, r->status));
    TFC_TRY(add_branch(r, selector, count, &branch));
    TFC_TRY(wait_for_start(l, branch, node));
    TFC_TRY(add_merges(r, node, count, &merges));
    TFC_TRY(tfc_add_bare(r, "ControlTrigger", 0, 0, &any_done));
    for (int side = 0; side < count; side++) {
        inlined body;
        const invocation use = {.callee = &functions[side], .gate = {branch, side}, .caller = node};
        TFC_TRY(inline_for_caller(l, use, 1, &body));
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
    enter_control_flow(l, node);
    tfc_lowering inside = {.r = &loop.inside, .kind = l->kind};
    TFC_TRY(inline_function(&inside, &(invocation){cond, node->input_count, loop.args}, &test));
    if (test.result_count != 1)
        return tfc_fail(l->r->status, TF_INVALID_ARGUMENT, "the condition '%s' has %d results, not one", cond->name,
                        test.result_count);
    TFC_TRY(tfc_add_unary(&loop.inside, "ToBool", test.results[0], TF_BOOL, &truth));
    TFC_TRY(add_branch(&loop.inside, truth, 2, &loop.test));
    if (l->kind != TFC_IN_PRUNED_GRAPH) /* Nothing waits for the control outputs of a dissolved condition. */
        TFC_TRY(tfc_node_wait_for(loop.test, test.done, l->r->status));
    TFC_TRY(inline_function(&inside, &(invocation){body, node->input_count, loop.args, {loop.test, true}}, &step));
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
    const invocation use = {body, 1 + node->output_count, loop.args + STATE - 1, {loop.test, true}};
    enter_control_flow(l, node);
    TFC_TRY(inline_function(&(tfc_lowering){.r = inside, .kind = l->kind}, &use, &step));
    TFC_TRY(check_results(l->r, body, &step, node));
    return finish_loop(l->r, node, &loop, &step);
}
