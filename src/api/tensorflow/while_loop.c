/* TF_WhileParams: a loop under construction. */
#include "graph/while_loop.h"

#include <stdio.h>

#include "api/handles.h"
#include "base/limits.h"
#include "graph/user_graph.h"

enum { CONDITION_INPUTS, BODY_INPUTS, BODY_OUTPUTS, INITIAL_VALUES, ARRAY_COUNT };

/* The parameters' cond_inputs point at `arrays`, and so lead back here. */
typedef struct draft {
    tfc_graph *parent, *condition, *body;
    int count;
    tfc_output arrays[];
} draft;

static tfc_output *array(draft *loop, int which) {
    return loop->arrays + (size_t)which * (size_t)loop->count;
}

static draft *draft_of(const TF_WhileParams *params) {
    return params && params->cond_inputs ? (draft *)((char *)params->cond_inputs - offsetof(draft, arrays)) : NULL;
}

static void free_draft(draft *loop) {
    if (!loop)
        return;
    tfc_graph_release(loop->condition);
    tfc_graph_release(loop->body);
    tfc_graph_release(loop->parent);
    tfc_free(loop);
}

static TF_Code add_input(tfc_graph *graph, const char *stem, int index, TF_DataType dtype, tfc_output *out,
                         TF_Status *status) {
    char name[32];
    snprintf(name, sizeof name, "%s%d", stem, index);
    const tfc_node_spec spec = {"Placeholder", name, .attrs = TFC_ATTRS(TFC_TYPE_ATTR("dtype", dtype))};
    return tfc_graph_add_user_node(graph, &spec, &out->node, status);
}

static TF_Code start(draft *loop, const TF_Output *inputs, TF_Status *status) {
    if (!(loop->condition = tfc_user_graph_new()) || !(loop->body = tfc_user_graph_new()))
        return tfc_out_of_memory(status);
    for (int i = 0; i < loop->count; i++) {
        tfc_output initial = array(loop, INITIAL_VALUES)[i] = tfc_output_of(inputs[i]);
        TFC_TRY(tfc_graph_check_output(loop->parent, initial, status));
        TF_DataType dtype = tfc_output_fact(initial)->dtype;
        TFC_TRY(add_input(loop->condition, "cond_input", i, dtype, &array(loop, CONDITION_INPUTS)[i], status));
        TFC_TRY(add_input(loop->body, "body_input", i, dtype, &array(loop, BODY_INPUTS)[i], status));
        array(loop, BODY_OUTPUTS)[i].index = -1;
    }
    return TF_OK;
}

static draft *new_draft(TF_Graph *graph, const TF_Output *inputs, int count, TF_Status *status) {
    if (!tfc_enter(graph, "graph", status))
        return NULL;
    if (count <= 0 || count > TFC_MAX_NODE_TENSORS || !inputs) {
        tfc_status_set(status, TF_INVALID_ARGUMENT, "a loop needs from 1 to %d variables", TFC_MAX_NODE_TENSORS);
        return NULL;
    }
    draft *loop = tfc_calloc(1, sizeof *loop + ARRAY_COUNT * (size_t)count * sizeof(tfc_output));
    if (!loop) {
        tfc_status_set_out_of_memory(status);
        return NULL;
    }
    loop->parent = tfc_graph_retain(tfc_graph_of(graph));
    loop->count = count;
    if (start(loop, inputs, status) == TF_OK)
        return loop;
    free_draft(loop);
    return NULL;
}

TF_WhileParams TF_NewWhile(TF_Graph *g, TF_Output *inputs, int ninputs, TF_Status *status) {
    draft *loop = new_draft(g, inputs, ninputs, status);
    if (!loop)
        return (TF_WhileParams){0};
    return (TF_WhileParams){.ninputs = ninputs,
                            .cond_graph = (TF_Graph *)loop->condition,
                            .cond_inputs = (TF_Output *)array(loop, CONDITION_INPUTS),
                            .cond_output = {NULL, -1},
                            .body_graph = (TF_Graph *)loop->body,
                            .body_inputs = (TF_Output *)array(loop, BODY_INPUTS),
                            .body_outputs = (TF_Output *)array(loop, BODY_OUTPUTS)};
}

void TF_FinishWhile(const TF_WhileParams *params, TF_Status *status, TF_Output *outputs) {
    draft *loop = draft_of(params);
    if (tfc_enter(loop, "loop", status) && tfc_enter(params->name, "loop's name", status) &&
        tfc_enter(outputs, "array for the loop's outputs", status)) {
        const tfc_output condition = tfc_output_of(params->cond_output);
        const tfc_while_loop parts = {params->name,
                                      loop->count,
                                      array(loop, INITIAL_VALUES),
                                      {loop->condition, &condition},
                                      {loop->body, array(loop, BODY_OUTPUTS)}};
        tfc_lock(&loop->parent->lock);
        tfc_reported(tfc_graph_add_while_loop(loop->parent, &parts, (tfc_output *)outputs, status));
        tfc_unlock(&loop->parent->lock);
    }
    free_draft(loop);
}

void TF_AbortWhile(const TF_WhileParams *params) {
    free_draft(draft_of(params));
}
