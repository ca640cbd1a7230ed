/* An expansion lists each node after its inputs, but for the back edges of frames. So each question is one sweep. */
#include "plan/lower/effects.h"

#include "plan/lower/lower.h"

typedef struct note {
    bool is_needed;
    bool is_waited_for; /* A needed node has a control edge from it. */
    int frame_depth;    /* Of its outputs. */
} note;

typedef struct survey {
    const tfc_function_body *body;
    const tfc_graph *graph;
    note *notes;
} survey;

static TF_Code start_survey(tfc_rewrite *r, const tfc_function_body *body, survey *s) {
    *s = (survey){body, r->graph, tfc_calloc(body->end - body->first + 1, sizeof(note))};
    return s->notes ? TF_OK : tfc_out_of_memory(r->status);
}

/* All nodes from outside the body share the first note. */
static note *note_of(const survey *s, const tfc_node *node) {
    return &s->notes[node->id < s->body->first ? 0 : node->id - s->body->first + 1];
}

static void need_inputs_of_needed(const survey *s) {
    for (size_t id = s->body->end; id-- > s->body->first;) {
        const tfc_node *node = s->graph->nodes.items[id];
        for (const tfc_edge *edge = NULL; note_of(s, node)->is_needed && (edge = tfc_node_next_edge(node, edge));) {
            note *source = note_of(s, edge->from.node);
            source->is_needed = true;
            source->is_waited_for |= edge->input == TFC_CONTROL;
        }
    }
}

static bool uses_state(const tfc_node *node) {
    return node->def->is_stateful && !tfc_has_flag(node, TFC_OP_NAMES_RESOURCE);
}

static bool has_effect(const tfc_node *node) {
    return uses_state(node) && !tfc_has_flag(node, TFC_OP_ONLY_READS);
}

/* Returns whether any effect lies inside a frame. */
static bool find_frame_depths(const survey *s) {
    bool has_framed_effect = false;
    for (size_t id = s->body->first; id < s->body->end; id++) {
        const tfc_node *node = s->graph->nodes.items[id];
        int depth = 0;
        for (const tfc_edge *edge = NULL; (edge = tfc_node_next_edge(node, edge));)
            depth = TFC_MAX(depth, note_of(s, edge->from.node)->frame_depth);
        note_of(s, node)->frame_depth = depth + tfc_frame_depth_change(node);
        has_framed_effect |= depth > 0 && has_effect(node);
    }
    return has_framed_effect;
}

/* Waiting for dissolved control flow itself runs its control outputs, so that is done only where the body does it. */
static TF_Code wait_for_needed_parts(tfc_rewrite *r, const survey *s, tfc_node *node, tfc_node *waiter) {
    if (note_of(s, node)->is_waited_for)
        TFC_TRY(tfc_node_add_control(waiter, node, r->status));
    for (int i = 0; i < node->output_count; i++) {
        tfc_output value = {node, i};
        if (!tfc_next_use(value, NULL))
            continue;
        TFC_TRY(tfc_add_gated(r, value, (tfc_output){0}, &value));
        TFC_TRY(tfc_node_add_control(waiter, value.node, r->status));
    }
    return TF_OK;
}

/* Nothing inside a frame can be waited for, so its Exits stand for what it does. */
static TF_Code wait_for_surveyed(tfc_rewrite *r, const survey *s, bool includes_loose, tfc_node *waiter) {
    const bool has_framed_effect = find_frame_depths(s);
    for (size_t id = s->body->first; id < s->body->end; id++) {
        tfc_node *node = s->graph->nodes.items[id];
        const note *its = note_of(s, node);
        const bool is_exit = tfc_frame_depth_change(node) < 0;
        const bool changes_state = is_exit ? has_framed_effect : has_effect(node);
        const bool runs = its->is_needed ? is_exit || uses_state(node) : includes_loose && changes_state;
        if (!runs || its->frame_depth != 0)
            continue;
        if (!includes_loose && tfc_is_marked_for_lowering(node))
            TFC_TRY(wait_for_needed_parts(r, s, node, waiter));
        else
            TFC_TRY(tfc_node_add_control(waiter, node, r->status));
    }
    return TF_OK;
}

TF_Code tfc_wait_for_effects(tfc_rewrite *r, const tfc_function_body *body, tfc_node *caller, bool includes_loose,
                             tfc_node *waiter) {
    survey s;
    TFC_TRY(start_survey(r, body, &s));
    for (int i = 0; i < body->outputs.result_count; i++)
        note_of(&s, body->outputs.results[i].node)->is_needed |= !caller || tfc_next_use((tfc_output){caller, i}, NULL);
    need_inputs_of_needed(&s);
    TF_Code code = wait_for_surveyed(r, &s, includes_loose, waiter);
    tfc_free(s.notes);
    return code;
}

/* Edges to the results and to triggers are the planner's own. */
static bool has_control_use(const tfc_node *call) {
    for (const tfc_edge *use = call->uses; use; use = use->next_use)
        if (use->input == TFC_CONTROL && use->to != call->graph->results && use->to->op != &tfc_op_ControlTrigger)
            return true;
    return false;
}

TF_Code tfc_call_dissolves(tfc_rewrite *r, const tfc_node *call, const tfc_function_def *function,
                           const tfc_function_body *body, bool *dissolves) {
    *dissolves = has_control_use(call) && !tfc_attr_bool(function->attrs, "_noinline") &&
                 !tfc_attr_find(function->attrs, "api_implements");
    if (!*dissolves)
        return TF_OK;
    survey s;
    TFC_TRY(start_survey(r, body, &s));
    /* Waiting for a call by name means waiting for its results, and for any other call, its control outputs. */
    for (int i = 0; !call->op && i < body->outputs.result_count; i++)
        note_of(&s, body->outputs.results[i].node)->is_needed = true;
    for (int i = 0; call->op && i < body->outputs.control_result_count; i++)
        note_of(&s, body->outputs.control_results[i])->is_needed = true;
    need_inputs_of_needed(&s);
    for (size_t id = body->first; id < body->end; id++)
        *dissolves &= !has_effect(r->graph->nodes.items[id]) || note_of(&s, r->graph->nodes.items[id])->is_needed;
    tfc_free(s.notes);
    return TF_OK;
}
