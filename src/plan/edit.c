#include "plan/edit.h"

#include "op/registry.h"

TF_Code tfc_become(tfc_rewrite *r, tfc_node *node, const char *type) {
    TFC_TRY(tfc_library_find_signature(r->graph->library, type, &node->def, r->status));
    node->op = tfc_op_find(type);
    node->attrs = (tfc_attrs){0};
    return TF_OK;
}

TF_Code tfc_add_bare(tfc_rewrite *r, const char *type, int input_count, int output_count, tfc_node **out) {
    *out = tfc_graph_new_node(r->graph, input_count, output_count);
    if (!*out)
        return tfc_out_of_memory(r->status);
    (*out)->name = r->name;
    return tfc_become(r, *out, type);
}

TF_Code tfc_add_unary(tfc_rewrite *r, const char *type, tfc_output input, TF_DataType dtype, tfc_output *out) {
    tfc_node *node;
    TFC_TRY(tfc_add_bare(r, type, 1, 1, &node));
    tfc_edge_connect(&node->inputs[0], input);
    node->outputs[0].dtype = dtype;
    *out = (tfc_output){node, 0};
    return TF_OK;
}

TF_Code tfc_add_gated(tfc_rewrite *r, tfc_output value, tfc_output gate, tfc_output *out) {
    TFC_TRY(tfc_add_unary(r, "Identity", value, TFC_NO_DTYPE, out));
    *tfc_output_fact(*out) = *tfc_output_fact(value);
    if (gate.node)
        TFC_TRY(tfc_node_wait_for(out->node, gate, r->status));
    tfc_update_order(out->node);
    return TF_OK;
}

TF_Code tfc_become_holder(tfc_rewrite *r, tfc_node *node, const char *type, tfc_tensor *value) {
    tfc_attrs attrs;
    const TF_Code code =
        tfc_attrs_copy(&r->graph->region, TFC_ATTRS(TFC_TENSOR_ATTR("value", value)), &attrs, r->status);
    tfc_tensor_release(value);
    TFC_TRY(code);
    TFC_TRY(tfc_become(r, node, type));
    node->attrs = attrs;
    return TF_OK;
}

TF_Code tfc_add_holder(tfc_rewrite *r, const char *type, tfc_tensor *value, tfc_output *out) {
    tfc_node *node = tfc_graph_new_node(r->graph, 0, 1);
    if (!node) {
        tfc_tensor_release(value);
        return tfc_out_of_memory(r->status);
    }
    node->name = r->name;
    TFC_TRY(tfc_become_holder(r, node, type, value));
    node->outputs[0] = tfc_fact_of_constant(tfc_attr_tensor(node->attrs, "value"));
    if (node->op == &tfc_op__Sizes) {
        node->outputs[0].is_constant = false;
        node->outputs[0].is_partial = true;
    }
    *out = (tfc_output){node, 0};
    return TF_OK;
}

TF_Code tfc_add_scalar(tfc_rewrite *r, TF_DataType dtype, int64_t value, tfc_output *out) {
    tfc_tensor *scalar;
    TFC_TRY(tfc_tensor_new(dtype, TFC_SCALAR, &scalar, r->status));
    tfc_tensor_set_int(scalar, 0, value);
    return tfc_add_constant(r, scalar, out);
}

/* Gives a loop an empty body, which ends with the loop's graph. */
static TF_Code new_body(tfc_node *loop, TF_Status *status) {
    tfc_graph *body = tfc_graph_new(loop->graph->library);
    if (!body || !tfc_region_defer(&loop->graph->region, tfc_graph_release, body))
        return tfc_out_of_memory(status);
    body->versions = loop->graph->versions;
    body->is_loop_body = true;
    body->symbols = loop->graph->symbols;
    loop->body = body;
    return TF_OK;
}

TF_Code tfc_add_loop(tfc_rewrite *r, int input_count, int output_count, tfc_node **out) {
    TFC_TRY(tfc_add_bare(r, "_Loop", input_count, output_count, out));
    TFC_TRY(new_body(*out, r->status));
    tfc_rewrite inside = tfc_rewrite_of(r, (*out)->body);
    TFC_TRY(tfc_add_bare(&inside, "_Arguments", 0, input_count, &inside.graph->arguments));
    return tfc_add_bare(&inside, "_Results", output_count + 1 + input_count, 0, &inside.graph->results);
}

TF_Code tfc_hollow(tfc_rewrite *r, tfc_node *node, bool keeps_order) {
    for (int i = 0; i < node->input_count; i++) {
        if (keeps_order)
            TFC_TRY(tfc_node_wait_for(node, tfc_signal_of(tfc_node_input(node, i)), r->status));
        tfc_edge_connect(&node->inputs[i], (tfc_output){0});
    }
    node->input_count = node->output_count = 0;
    node->body = NULL;
    TFC_TRY(tfc_become(r, node, "NoOp"));
    tfc_update_order(node);
    return TF_OK;
}

bool tfc_has_data_use(const tfc_node *node) {
    return node->data_use_count > 0;
}

typedef TFC_VECTOR(tfc_node *) node_stack;

static TF_Code retire_stacked(tfc_rewrite *r, node_stack *unused) {
    while (unused->count > 0) {
        tfc_node *node = unused->items[--unused->count];
        for (int i = 0; i < node->input_count; i++) {
            tfc_node *source = tfc_node_input(node, i).node;
            if (tfc_is_worth_waiting_for(tfc_node_input(node, i)))
                TFC_TRY(tfc_node_add_control(node, source, r->status));
            tfc_edge_connect(&node->inputs[i], (tfc_output){0});
            bool is_spare = source->input_count > 0 && tfc_is_pure(source) && !tfc_has_data_use(source);
            if (is_spare && !tfc_vector_push(unused, source))
                return tfc_out_of_memory(r->status);
        }
        TFC_TRY(tfc_hollow(r, node, false));
    }
    return TF_OK;
}

TF_Code tfc_retire(tfc_rewrite *r, tfc_node *node) {
    node_stack unused = {0};
    TF_Code code = tfc_vector_push(&unused, node) ? retire_stacked(r, &unused) : tfc_out_of_memory(r->status);
    tfc_vector_free(&unused);
    return code;
}

void tfc_move_uses(tfc_output old, tfc_output with) {
    for (tfc_edge *use = tfc_next_use(old, NULL), *next; use; use = next) {
        next = tfc_next_use(old, use);
        tfc_edge_connect(use, with);
    }
}

void tfc_move_all_uses(tfc_node *node, const tfc_output *with) {
    for (tfc_edge *use = node->uses, *next; use; use = next) {
        next = use->next_use;
        if (use->input != TFC_CONTROL && with[use->from.index].node)
            tfc_edge_connect(use, with[use->from.index]);
    }
}

TF_Code tfc_copy_controls(tfc_node *to, const tfc_node *from, TF_Status *status) {
    for (const tfc_edge *edge = from->controls; edge; edge = edge->next_control)
        TFC_TRY(tfc_node_wait_for(to, edge->from, status));
    return TF_OK;
}

/* Leaves the node one control input, so that handing that on to many uses stays linear. */
static TF_Code gather_controls(tfc_rewrite *r, tfc_node *node) {
    if (!node->controls || !node->controls->next_control)
        return TF_OK;
    tfc_node *all;
    TFC_TRY(tfc_add_bare(r, "NoOp", 0, 0, &all));
    TFC_TRY(tfc_copy_controls(all, node, r->status));
    tfc_update_order(all);
    tfc_node_clear_controls(node);
    return tfc_node_add_control(node, all, r->status);
}

static bool sees_dead_values(const tfc_edge *use) {
    return tfc_is_merge(use->to) || (use->to == use->to->graph->results && !tfc_is_next_edge(use));
}

TF_Code tfc_bypass_identity(tfc_rewrite *r, tfc_node *identity) {
    const tfc_output output = {identity, 0};
    TFC_TRY(gather_controls(r, identity));
    for (tfc_edge *use = tfc_next_use(output, NULL), *next; use; use = next) {
        next = tfc_next_use(output, use);
        if (identity->controls && sees_dead_values(use))
            continue;
        TFC_TRY(tfc_copy_controls(use->to, identity, r->status));
        tfc_edge_connect(use, tfc_node_input(identity, 0));
    }
    return tfc_has_data_use(identity) ? TF_OK : tfc_hollow(r, identity, true);
}

tfc_liveness tfc_liveness_of(tfc_output from) {
    const tfc_node *node = from.node;
    if (!tfc_is_branch(node) || from.index == TFC_CONTROL || node->liveness == TFC_NEVER_LIVE)
        return node->liveness;
    const tfc_tensor *selector = tfc_constant_of(tfc_node_input(node, 0));
    if (!selector || selector->shape.rank != 0)
        return TFC_MAYBE_LIVE;
    return tfc_branch_taken(node, selector) == from.index ? node->liveness : TFC_NEVER_LIVE;
}

bool tfc_is_worth_waiting_for(tfc_output from) {
    return from.node->is_ordered || tfc_liveness_of(from) != TFC_ALWAYS_LIVE;
}

void tfc_update_order(tfc_node *node) {
    bool is_merge = tfc_is_merge(node);
    node->liveness = is_merge ? TFC_NEVER_LIVE : TFC_ALWAYS_LIVE;
    node->is_ordered = !tfc_is_pure(node) && node != node->graph->arguments;
    for (const tfc_edge *edge = NULL; (edge = tfc_node_next_edge(node, edge));) {
        tfc_liveness liveness = tfc_liveness_of(edge->from);
        node->is_ordered |= tfc_is_worth_waiting_for(edge->from);
        if (!is_merge)
            node->liveness = TFC_MAX(node->liveness, liveness);
        else if (edge->input != TFC_CONTROL)
            node->liveness = TFC_MIN(node->liveness, liveness);
    }
    if (node->op == &tfc_op_ControlTrigger || node == node->graph->results)
        node->liveness = TFC_ALWAYS_LIVE;
}
