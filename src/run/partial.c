/* Each instalment is an ordinary run, of a private copy of the graph. Pure nodes may be computed again, but a stateful
 * one must run only once: its results are fetched when it does and fed from then on, and nothing waits for it again.
 * That cannot be done past a Switch or an Enter, whose tensors may have no value or many. */
#include "run/partial.h"

#include "graph/user_graph.h"
#include "op/op.h"

typedef struct tensor_state {
    bool is_feed, is_fetch, was_fetched;
    tfc_tensor *value; /* Given by the client, or kept from an earlier instalment. */
} tensor_state;

typedef struct node_state {
    tfc_node *copy;
    tensor_state *outputs;
    bool is_done;
    size_t last_visit;
} node_state;

typedef struct partial_run {
    const char *handle;
    const tfc_graph *original;
    tfc_graph *graph; /* Its region holds the arrays here. */
    tfc_session *session;
    const atomic_bool *is_closed;
    bool is_busy; /* An instalment has it, and may be waiting for a queue. The lock of all runs guards this. */
    size_t node_count, instalments, unfinished;
    node_state *nodes; /* By id, which is the same in both graphs. */
    tfc_node *nothing; /* A NoOp, which takes over the control edges of what is done. */
    int target_count;
    tfc_node **targets;
} partial_run;

typedef struct instalment {
    TFC_VECTOR(tfc_output) feeds, fetches;
    TFC_VECTOR(const tfc_tensor *) inputs;
    TFC_VECTOR(tfc_node *) targets, stack, stateful;
    tfc_tensor **outputs;
} instalment;

static void free_run(partial_run *run) {
    for (size_t n = 0; n < run->node_count; n++)
        for (int i = 0; i < run->nodes[n].copy->output_count; i++)
            tfc_tensor_release(run->nodes[n].outputs[i].value);
    tfc_session_free(run->session);
    tfc_graph_release(run->graph);
    tfc_free(run);
}

void tfc_partial_runs_free(tfc_partial_runs *runs) {
    for (const tfc_map_entry *entry = NULL; (entry = tfc_map_next(&runs->by_handle, entry));)
        free_run(entry->value);
    tfc_map_free(&runs->by_handle);
}

/* ---- Starting ---- */

static TF_Code copy_edges(partial_run *run, const tfc_node *node, TF_Status *status) {
    node_state *state = &run->nodes[node->id];
    state->copy->is_conditional = node->is_conditional;
    for (const tfc_edge *edge = NULL; (edge = tfc_node_next_edge(node, edge));) {
        const node_state *source = &run->nodes[edge->from.node->id];
        if (edge->input == TFC_CONTROL)
            TFC_TRY(tfc_node_add_control(state->copy, source->copy, status));
        else
            tfc_edge_connect(&state->copy->inputs[edge->input], (tfc_output){source->copy, edge->from.index});
    }
    return TF_OK;
}

static TF_Code copy_graph(partial_run *run, TF_Status *status) {
    const tfc_graph *original = run->original;
    run->graph->versions = original->versions;
    if (!(run->nodes = tfc_region_new(&run->graph->region, node_state, original->nodes.count)))
        return tfc_out_of_memory(status);
    for (; run->node_count < original->nodes.count; run->node_count++) {
        const tfc_node *node = original->nodes.items[run->node_count];
        node_state *state = &run->nodes[run->node_count];
        state->copy = tfc_graph_clone_node(run->graph, node);
        state->outputs = tfc_region_new(&run->graph->region, tensor_state, (size_t)node->output_count);
        if (!state->copy || !state->outputs)
            return tfc_out_of_memory(status);
    }
    for (size_t n = 0; n < run->node_count; n++)
        TFC_TRY(copy_edges(run, original->nodes.items[n], status));
    return tfc_graph_add_node(run->graph, &(tfc_node_spec){"NoOp", "done"}, &run->nothing, status);
}

static TF_Code find_node(const partial_run *run, const tfc_node *node, node_state **out, TF_Status *status) {
    TFC_TRY(tfc_graph_check_node(run->original, node, status));
    if (node->id >= run->node_count)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "node '%s' is newer than the partial run", node->name);
    *out = &run->nodes[node->id];
    return TF_OK;
}

static TF_Code find_tensor(const partial_run *run, tfc_output output, tensor_state **out, TF_Status *status) {
    node_state *node;
    TFC_TRY(find_node(run, output.node, &node, status));
    TFC_TRY(tfc_graph_check_output(run->graph, (tfc_output){node->copy, output.index}, status));
    *out = &node->outputs[output.index];
    return TF_OK;
}

static TF_Code declare(partial_run *run, const tfc_request *request, TF_Status *status) {
    if (request->fetch_count + request->target_count == 0)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "a partial run needs an output or a target");
    tensor_state *tensor;
    for (int i = 0; i < request->feed_count; i++) {
        TFC_TRY(find_tensor(run, request->feeds[i], &tensor, status));
        run->unfinished += !tensor->is_feed;
        tensor->is_feed = true;
    }
    for (int i = 0; i < request->fetch_count; i++) {
        TFC_TRY(find_tensor(run, request->fetches[i], &tensor, status));
        run->unfinished += !tensor->is_fetch;
        tensor->is_fetch = true;
    }
    if (!(run->targets = tfc_region_new(&run->graph->region, tfc_node *, (size_t)request->target_count)))
        return tfc_out_of_memory(status);
    for (node_state *node; run->target_count < request->target_count; run->target_count++) {
        TFC_TRY(find_node(run, request->targets[run->target_count], &node, status));
        run->targets[run->target_count] = node->copy;
    }
    return TF_OK;
}

static TF_Code set_up(partial_run *run, tfc_session *session, const tfc_request *request, TF_Status *status) {
    tfc_graph *original = tfc_session_graph(session);
    run->original = original;
    if (!(run->graph = tfc_graph_new(original->library)) ||
        !(run->session = tfc_session_new(run->graph, tfc_session_runtime(session))))
        return tfc_out_of_memory(status);
    tfc_lock(&original->lock);
    TF_Code code = copy_graph(run, status);
    tfc_unlock(&original->lock);
    return code == TF_OK ? declare(run, request, status) : code;
}

static TF_Code enter(tfc_partial_runs *runs, partial_run *run, const char **handle, TF_Status *status) {
    tfc_lock(&runs->lock);
    run->handle = tfc_region_printf(&run->graph->region, "partial run %zu", ++runs->started);
    char *copy = run->handle ? tfc_strdup(run->handle) : NULL;
    bool entered = copy && tfc_map_put(&runs->by_handle, tfc_bytes_of(run->handle), run);
    tfc_unlock(&runs->lock);
    if (!entered) {
        tfc_free(copy);
        return tfc_out_of_memory(status);
    }
    *handle = copy;
    return TF_OK;
}

static TF_Code check_open(tfc_partial_runs *runs, TF_Status *status) {
    return atomic_load(&runs->is_closed) ? tfc_fail(status, TF_CANCELLED, "the session has been closed") : TF_OK;
}

TF_Code tfc_partial_run_start(tfc_partial_runs *runs, tfc_session *session, const tfc_request *request,
                              const char **handle, TF_Status *status) {
    TFC_TRY(check_open(runs, status));
    partial_run *run = tfc_calloc(1, sizeof *run);
    if (!run)
        return tfc_out_of_memory(status);
    run->is_closed = &runs->is_closed;
    TF_Code code = set_up(run, session, request, status);
    if (code == TF_OK)
        code = enter(runs, run, handle, status);
    if (code != TF_OK)
        free_run(run);
    return code;
}

/* ---- Instalments ---- */

static tensor_state *state_of(const partial_run *run, tfc_output output) {
    return &run->nodes[output.node->id].outputs[output.index];
}

static TF_Code refuse(tfc_output output, const char *reason, TF_Status *status) {
    return tfc_fail(status, TF_INVALID_ARGUMENT, "'%s:%d' %s", output.node->name, output.index, reason);
}

static TF_Code check_instalment(const partial_run *run, const tfc_request *request, TF_Status *status) {
    tensor_state *tensor;
    for (int i = 0; i < request->feed_count; i++) {
        TFC_TRY(find_tensor(run, request->feeds[i], &tensor, status));
        if (!tensor->is_feed || tensor->value)
            return refuse(request->feeds[i], tensor->is_feed ? "has already been fed" : "was not set up as an input",
                          status);
    }
    for (int i = 0; i < request->fetch_count; i++) {
        TFC_TRY(find_tensor(run, request->fetches[i], &tensor, status));
        if (!tensor->is_fetch || tensor->was_fetched)
            return refuse(request->fetches[i],
                          tensor->is_fetch ? "has already been fetched" : "was not set up as an output", status);
    }
    node_state *node;
    for (int i = 0; i < request->target_count; i++)
        TFC_TRY(find_node(run, request->targets[i], &node, status));
    return TF_OK;
}

static TF_Code reach(partial_run *run, instalment *step, tfc_output output, TF_Status *status) {
    if (output.node == run->nothing)
        return TF_OK;
    node_state *node = &run->nodes[output.node->id];
    const tensor_state *tensor = output.index == TFC_CONTROL ? NULL : &node->outputs[output.index];
    if (tensor && tensor->is_feed && !tensor->value)
        return refuse(output, "is needed, but has not been fed yet", status);
    if ((tensor && tensor->value) || node->last_visit == run->instalments)
        return TF_OK;
    node->last_visit = run->instalments;
    return tfc_vector_push(&step->stack, node->copy) ? TF_OK : tfc_out_of_memory(status);
}

static bool must_run_once(const tfc_node *node) {
    bool changes_variable = node->def->input_count > 0 && node->def->inputs[0].is_ref;
    bool only_names = node->op && (node->op->flags & TFC_OP_NAMES_RESOURCE);
    return (node->def->is_stateful || changes_variable) && !only_names && !node->is_conditional;
}

/* Finds the stateful nodes that the instalment will run, and asks for their results. */
static TF_Code trace(partial_run *run, instalment *step, TF_Status *status) {
    for (size_t i = 0; i < step->fetches.count; i++)
        TFC_TRY(reach(run, step, step->fetches.items[i], status));
    for (size_t i = 0; i < step->targets.count; i++)
        TFC_TRY(reach(run, step, (tfc_output){step->targets.items[i], TFC_CONTROL}, status));
    while (step->stack.count > 0) {
        tfc_node *node = step->stack.items[--step->stack.count];
        for (const tfc_edge *edge = NULL; (edge = tfc_node_next_edge(node, edge));)
            TFC_TRY(reach(run, step, edge->from, status));
        if (!must_run_once(node))
            continue;
        for (int i = 0; i < node->output_count; i++)
            if (!state_of(run, (tfc_output){node, i})->is_feed &&
                !tfc_vector_push(&step->fetches, (tfc_output){node, i}))
                return tfc_out_of_memory(status);
        if (!tfc_vector_push(&step->stateful, node))
            return tfc_out_of_memory(status);
    }
    return TF_OK;
}

static bool add_target(const partial_run *run, instalment *step, const tfc_node *target) {
    const node_state *node = &run->nodes[target->id];
    return node->is_done || tfc_vector_push(&step->targets, node->copy);
}

static TF_Code compose(partial_run *run, const tfc_request *request, bool is_last, instalment *step,
                       TF_Status *status) {
    bool has_memory = true;
    for (size_t n = 0; n < run->node_count; n++)
        for (int i = 0; i < run->nodes[n].copy->output_count; i++)
            if (run->nodes[n].outputs[i].value)
                has_memory &= tfc_vector_push(&step->feeds, (tfc_output){run->nodes[n].copy, i}) &&
                              tfc_vector_push(&step->inputs, run->nodes[n].outputs[i].value);
    for (int i = 0; i < request->fetch_count; i++)
        has_memory &= tfc_vector_push(
            &step->fetches, (tfc_output){run->nodes[request->fetches[i].node->id].copy, request->fetches[i].index});
    for (int i = 0; i < request->target_count; i++)
        has_memory &= add_target(run, step, request->targets[i]);
    for (int i = 0; is_last && i < run->target_count; i++)
        has_memory &= add_target(run, step, run->targets[i]);
    if (!has_memory || !tfc_vector_push(&step->targets, run->nothing))
        return tfc_out_of_memory(status);
    run->instalments++;
    TFC_TRY(trace(run, step, status));
    step->outputs = tfc_calloc(step->fetches.count, sizeof(tfc_tensor *));
    return step->outputs ? TF_OK : tfc_out_of_memory(status);
}

/* An op that changes a reference variable passes that same variable on. */
static void bypass(partial_run *run, tfc_node *node) {
    run->nodes[node->id].is_done = true;
    for (tfc_edge *use = node->uses, *next; use; use = next) {
        next = use->next_use;
        if (use->input == TFC_CONTROL)
            tfc_edge_connect(use, (tfc_output){run->nothing, TFC_CONTROL});
        else if (tfc_output_fact(use->from)->is_ref && node->input_count > 0 && node->def->inputs[0].is_ref)
            tfc_edge_connect(use, tfc_node_input(node, 0));
    }
    atomic_fetch_add(&run->graph->edits, 1);
}

static TF_Code run_instalment(partial_run *run, const tfc_request *request, instalment *step, tfc_tensor **outputs,
                              TF_Status *status) {
    size_t named = (size_t)request->feed_count + (size_t)request->fetch_count;
    TFC_TRY(compose(run, request, named >= run->unfinished, step, status));
    const tfc_request whole = {(int)step->feeds.count, (int)step->fetches.count, (int)step->targets.count,
                               step->feeds.items,      step->fetches.items,      step->targets.items};
    const tfc_run_options options = {.is_cancelled = run->is_closed};
    TFC_TRY(tfc_session_run(run->session, &whole, step->inputs.items, step->outputs, &options, status));
    for (int i = 0; i < whole.fetch_count; i++) {
        tensor_state *tensor = state_of(run, whole.fetches[i]);
        if (i >= request->fetch_count) {
            tensor->value = step->outputs[i];
            continue;
        }
        outputs[i] = step->outputs[i];
        run->unfinished -= !tensor->was_fetched;
        tensor->was_fetched = true;
    }
    run->unfinished -= (size_t)request->feed_count;
    for (size_t i = 0; i < step->stateful.count; i++)
        bypass(run, step->stateful.items[i]);
    return TF_OK;
}

/* Copies, because the client may change its tensors between instalments. */
static TF_Code keep_feeds(const partial_run *run, const tfc_request *request, const tfc_tensor *const *inputs,
                          TF_Status *status) {
    for (int i = 0; i < request->feed_count; i++) {
        tensor_state *tensor = state_of(run, request->feeds[i]);
        if (tensor->value)
            return refuse(request->feeds[i], "is fed twice", status);
        TFC_TRY(tfc_tensor_from(inputs[i]->dtype, inputs[i]->shape, inputs[i]->data, &tensor->value, status));
    }
    return TF_OK;
}

/* A failure leaves the run as it was. */
static TF_Code advance(partial_run *run, const tfc_request *request, const tfc_tensor *const *inputs,
                       tfc_tensor **outputs, TF_Status *status) {
    TFC_TRY(check_instalment(run, request, status));
    instalment step = {0};
    TF_Code code = keep_feeds(run, request, inputs, status);
    if (code == TF_OK)
        code = run_instalment(run, request, &step, outputs, status);
    for (int i = 0; code != TF_OK && i < request->feed_count; i++)
        tfc_release_tensors(&state_of(run, request->feeds[i])->value, 1);
    tfc_vector_free(&step.feeds);
    tfc_vector_free(&step.fetches);
    tfc_vector_free(&step.inputs);
    tfc_vector_free(&step.targets);
    tfc_vector_free(&step.stack);
    tfc_vector_free(&step.stateful);
    tfc_free(step.outputs);
    return code;
}

/* The caller holds the lock. */
static TF_Code await_turn(tfc_partial_runs *runs, const char *handle, partial_run **run, TF_Status *status) {
    for (;;) {
        TFC_TRY(check_open(runs, status));
        if (!(*run = tfc_map_get(&runs->by_handle, tfc_bytes_of(handle))))
            return tfc_fail(status, TF_INVALID_ARGUMENT, "'%s' has ended, or was never set up", handle);
        if (!(*run)->is_busy)
            break;
        tfc_wait(&runs->instalment_ended, &runs->lock, 0, &runs->is_closed);
    }
    (*run)->is_busy = true;
    return TF_OK;
}

TF_Code tfc_partial_run_continue(tfc_partial_runs *runs, const char *handle, const tfc_request *request,
                                 const tfc_tensor *const *inputs, tfc_tensor **outputs, TF_Status *status) {
    partial_run *run = NULL;
    tfc_lock(&runs->lock);
    TF_Code code = await_turn(runs, handle, &run, status);
    tfc_unlock(&runs->lock);
    TFC_TRY(code);

    code = advance(run, request, inputs, outputs, status);
    tfc_lock(&runs->lock);
    run->is_busy = false;
    if (code == TF_OK && run->unfinished == 0)
        free_run(tfc_map_remove(&runs->by_handle, tfc_bytes_of(handle)));
    tfc_notify_all(&runs->instalment_ended);
    tfc_unlock(&runs->lock);
    return code;
}
