/* Walks back from the results, so that only what is needed gets inlined, and an outer loop is met before an inner. */
#include "plan/lower/lower.h"

#include "base/limits.h"
#include "graph/user_graph.h"
#include "op/evaluate.h"
#include "plan/lower/inlined_size.h"
#include "plan/passes.h"

/* Gives the uses of the node's outputs to Identities of `values` that wait for it, and makes it a NoOp. */
static TF_Code hand_over(tfc_rewrite *r, tfc_node *node, tfc_output *values, bool keeps_order) {
    for (int i = 0; i < node->output_count; i++)
        TFC_TRY(tfc_add_gated(r, values[i], tfc_control_of(node), &values[i]));
    tfc_move_all_uses(node, values);
    return tfc_hollow(r, node, keeps_order);
}

static TF_Code lower_identity(tfc_lowering *l, tfc_node *node) {
    return tfc_become(l->r, node, "Identity");
}

static TF_Code lower_identities(tfc_lowering *l, tfc_node *node) {
    tfc_output *values = tfc_region_new(&l->r->graph->region, tfc_output, (size_t)node->output_count);
    if (!values)
        return tfc_out_of_memory(l->r->status);
    tfc_list_inputs(node, values);
    return hand_over(l->r, node, values, true);
}

static TF_Code lower_const(tfc_lowering *l, tfc_node *node) {
    tfc_output bare = {tfc_graph_clone_node(l->r->graph, node), 0};
    if (!bare.node)
        return tfc_out_of_memory(l->r->status);
    bare.node->op = &tfc_op_Const;
    return hand_over(l->r, node, &bare, false);
}

/* No constant is ever run, so none can be left to fail then. */
static TF_Code refuse_const(tfc_lowering *l, tfc_node *node) {
    return tfc_infer_node(node, false, l->r->status);
}

static TF_Code lower_handle(tfc_lowering *l, tfc_node *node) {
    tfc_run_scope scope = tfc_run_scope_of(l->r->runtime);
    tfc_tensor *handle;
    TF_Code code = tfc_evaluate(node, NULL, &scope, &handle, l->r->status);
    tfc_run_scope_free(&scope);
    TFC_TRY(code);
    if (!node->controls && node->input_count == 0)
        return tfc_become_holder(l->r, node, "_Handle", handle);
    tfc_output holder;
    TFC_TRY(tfc_add_holder(l->r, "_Handle", handle, &holder));
    *tfc_output_fact(holder) = node->outputs[0];
    return hand_over(l->r, node, &holder, false);
}

static TF_Code lower_switch(tfc_lowering *l, tfc_node *node) {
    tfc_node *branch;
    TFC_TRY(tfc_add_bare(l->r, "_Branch", 1, node->output_count, &branch));
    tfc_edge_connect(&branch->inputs[0], tfc_node_input(node, 1));
    TFC_TRY(tfc_copy_controls(branch, node, l->r->status));
    tfc_output *sides = tfc_region_new(&l->r->graph->region, tfc_output, (size_t)node->output_count);
    if (!sides)
        return tfc_out_of_memory(l->r->status);
    for (int i = 0; i < node->output_count; i++) {
        TFC_TRY(tfc_add_gated(l->r, tfc_node_input(node, 0), (tfc_output){branch, i}, &sides[i]));
        tfc_output_fact(sides[i])->is_ref = node->outputs[i].is_ref;
    }
    tfc_move_all_uses(node, sides);
    return tfc_hollow(l->r, node, true);
}

static TF_Code lower_merge(tfc_lowering *l, tfc_node *node) {
    if (node->controls) {
        tfc_node *trigger;
        TFC_TRY(tfc_add_bare(l->r, "ControlTrigger", 0, 0, &trigger));
        TFC_TRY(tfc_copy_controls(trigger, node, l->r->status));
        tfc_node_clear_controls(node);
        TFC_TRY(tfc_node_add_control(node, trigger, l->r->status));
    }
    return tfc_become(l->r, node, "_Merge");
}

static TF_Code refuse_loop_value(tfc_lowering *l, tfc_node *node) {
    return tfc_fail(l->r->status, TF_INVALID_ARGUMENT, "'%s' is inside a loop, and is needed outside it", node->name);
}

typedef TF_Code (*lowerer)(tfc_lowering *l, tfc_node *node);

#define LOWERER(type, lower)                                                                                           \
    { TFC_IF_KEPT(type, #type), TFC_IF_KEPT(type, lower) }

static const struct {
    const char *type;
    lowerer lower;
} lowerers[] = {
    LOWERER(StatefulPartitionedCall, tfc_lower_call),
    LOWERER(PartitionedCall, tfc_lower_call),
    LOWERER(BatchFunction, tfc_lower_call),
    LOWERER(XlaCallModule, tfc_lower_call),
    LOWERER(If, tfc_lower_if),
    LOWERER(StatelessIf, tfc_lower_if),
    LOWERER(XlaIf, tfc_lower_if),
    LOWERER(Case, tfc_lower_case),
    LOWERER(StatelessCase, tfc_lower_case),
    LOWERER(While, tfc_lower_while),
    LOWERER(StatelessWhile, tfc_lower_while),
    LOWERER(XlaWhile, tfc_lower_while),
    LOWERER(For, tfc_lower_for),
    LOWERER(SymbolicGradient, tfc_lower_symbolic_gradient),
    LOWERER(Switch, lower_switch),
    LOWERER(RefSwitch, lower_switch),
    LOWERER(_SwitchN, lower_switch),
    LOWERER(Merge, lower_merge),
    LOWERER(RefMerge, lower_merge),
    LOWERER(Exit, tfc_lower_frame),
    LOWERER(RefExit, tfc_lower_frame),
    LOWERER(Enter, refuse_loop_value),
    LOWERER(RefEnter, refuse_loop_value),
    LOWERER(NextIteration, refuse_loop_value),
    LOWERER(RefNextIteration, refuse_loop_value),
    LOWERER(IdentityN, lower_identities),
    LOWERER(RefIdentity, lower_identity),
    LOWERER(LoopCond, lower_identity),
    LOWERER(PlaceholderWithDefault, lower_identity),
    LOWERER(_FusedMatMul, tfc_lower_fused_matmul),
    LOWERER(_FusedConv2D, tfc_lower_fused_conv),
    LOWERER(_UnaryOpsComposition, tfc_lower_composition),
    LOWERER(_TensorToHashBucketFast, tfc_lower_number_hash),
};

/* NULL for a node that stays. */
static lowerer lowerer_of(const tfc_node *node) {
    if (!node->op)
        return tfc_library_has_function(node->graph->library, node->def->name) ? tfc_lower_call : NULL;
    if (node->op == &tfc_op_Const && tfc_attr_tensor(node->attrs, "value")->dtype != node->outputs[0].dtype)
        return refuse_const;
    if (node->op == &tfc_op_Const)
        return node->controls ? lower_const : NULL;
    if (tfc_has_flag(node, TFC_OP_NAMES_RESOURCE) && node->output_count == 1)
        return tfc_attr_is(node->attrs, "shared_name", TFC_ANONYMOUS_NAME) ? NULL : lower_handle;
    if (!tfc_has_flag(node, TFC_OP_NEEDS_PLAN) && node->op->run)
        return NULL;
    for (size_t i = 0; i < TFC_COUNT_OF(lowerers); i++)
        if (lowerers[i].type && tfc_node_is(node, lowerers[i].type))
            return lowerers[i].lower;
    return NULL;
}

/* What a node takes over from the one that it replaces, or from the loop around it. */
typedef struct origin {
    int call_depth;
    tfc_graph_kind kind;
} origin;

typedef struct note {
    origin origin;
    bool is_lowered;
} note;

/* For a plan, with the bodies of its loops. */
typedef struct allowance {
    size_t nodes;
    tfc_inlined_sizes sizes;
} allowance;

typedef struct walk {
    tfc_lowering lowering;
    allowance *allowed;
    int loop_depth;
    TFC_VECTOR(note) notes; /* By id. */
    TFC_VECTOR(const tfc_edge *) edges;
} walk;

static TF_Code lower_graph(tfc_rewrite *r, allowance *allowed, origin from, int loop_depth);

static TF_Code refuse_growth(TF_Status *status) {
    return tfc_fail(status, TF_RESOURCE_EXHAUSTED, "with its calls inlined, the graph is above the limit of %d nodes",
                    TFC_MAX_PLAN_NODES);
}

static TF_Code note_new_nodes(walk *w, origin from) {
    const tfc_graph *graph = w->lowering.r->graph;
    TF_Status *status = w->lowering.r->status;
    if (from.call_depth > TFC_MAX_CALL_DEPTH)
        return tfc_fail(status, TF_RESOURCE_EXHAUSTED, "calls nest deeper than the limit of %d", TFC_MAX_CALL_DEPTH);
    if (!tfc_checked_sub(w->allowed->nodes, graph->nodes.count - w->notes.count, &w->allowed->nodes))
        return refuse_growth(status);
    if (!tfc_vector_reserve(&w->notes, graph->nodes.count))
        return tfc_out_of_memory(status);
    for (size_t i = w->notes.count; i < graph->nodes.count; i++) {
        const tfc_node *node = graph->nodes.items[i];
        w->lowering.has_switch |= node && tfc_is_switch(node);
        w->notes.items[w->notes.count++] = (note){from};
    }
    return TF_OK;
}

static TF_Code accept(walk *w, tfc_node *node) {
    tfc_rewrite *r = w->lowering.r;
    w->notes.items[node->id].is_lowered = true;
    for (const tfc_edge *edge = NULL; (edge = tfc_node_next_edge(node, edge));)
        if (!tfc_vector_push(&w->edges, edge))
            return tfc_out_of_memory(r->status);
    if (!tfc_is_loop(node))
        return TF_OK;
    if (w->loop_depth == TFC_MAX_LOOP_DEPTH)
        return tfc_fail(r->status, TF_RESOURCE_EXHAUSTED, "loops nest deeper than the limit of %d", TFC_MAX_LOOP_DEPTH);
    tfc_rewrite inside = tfc_rewrite_of(r, node->body);
    return lower_graph(&inside, w->allowed, w->notes.items[node->id].origin, w->loop_depth + 1);
}

static TF_Code lower_source(walk *w, const tfc_edge *edge) {
    for (tfc_node *node; !w->notes.items[(node = edge->from.node)->id].is_lowered;) {
        lowerer lower = lowerer_of(node);
        if (!lower)
            return accept(w, node);
        if (tfc_inlined_size(&w->allowed->sizes, node) > w->allowed->nodes)
            return refuse_growth(w->lowering.r->status);
        const tfc_node before = *node;
        const origin from = w->notes.items[node->id].origin;
        w->lowering.r->name = node->name;
        w->lowering.kind = from.kind;
        if (lower(&w->lowering, node) != TF_OK)
            return tfc_blame_node(&before, w->lowering.r->status);
        TFC_TRY(note_new_nodes(w, (origin){from.call_depth + 1, w->lowering.kind}));
    }
    return TF_OK;
}

static TF_Code walk_back(walk *w, origin from) {
    TFC_TRY(note_new_nodes(w, from));
    TFC_TRY(accept(w, w->lowering.r->graph->results));
    while (w->edges.count > 0)
        TFC_TRY(lower_source(w, w->edges.items[--w->edges.count]));
    TFC_TRY(tfc_sort_graph(w->lowering.r));
    tfc_follow_changed_inputs(w->lowering.r->graph);
    return TFC_KEEPS(_QueueAwaitRoom) ? tfc_order_queue_ops(w->lowering.r) : TF_OK; /* It comes with any queue op. */
}

static TF_Code lower_graph(tfc_rewrite *r, allowance *allowed, origin from, int loop_depth) {
    walk w = {{r}, allowed, loop_depth};
    TF_Code code = walk_back(&w, from);
    tfc_vector_free(&w.notes);
    tfc_vector_free(&w.edges);
    return code;
}

TF_Code tfc_lower(tfc_rewrite *r) {
    allowance allowed = {TFC_MAX_PLAN_NODES + r->graph->nodes.count};
    TF_Code code = lower_graph(r, &allowed, (origin){0}, 0);
    tfc_inlined_sizes_free(&allowed.sizes);
    return code;
}
