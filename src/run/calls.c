/* A planned call is one node, fed by placeholders. */
#include "run/calls.h"

#include "base/limits.h"
#include "graph/add_node.h"
#include "run/session.h"

enum { MOST_PLANNED_CALLS = 256 };

typedef struct tfc_planned_call {
    struct tfc_planned_call *next;
    tfc_refcount refs; /* One for the list, and one for each run. */
    tfc_graph *graph;
    tfc_func_ref callee; /* In the graph's region, as are the arrays of the request. */
    tfc_node *node;
    tfc_request request;
    tfc_session *session;
} planned_call;

static void release(planned_call *planned) {
    if (!planned || !tfc_unref(&planned->refs))
        return;
    tfc_session_free(planned->session);
    tfc_graph_release(planned->graph);
    tfc_free(planned);
}

static void release_list(planned_call *first) {
    for (planned_call *next; first; first = next) {
        next = first->next;
        release(first);
    }
}

static TF_Code add_nodes(planned_call *planned, const tfc_invocation *invocation, TF_Status *status) {
    tfc_graph *graph = planned->graph;
    tfc_output *feeds = tfc_region_new(&graph->region, tfc_output, (size_t)invocation->input_count);
    tfc_output *fetches = tfc_region_new(&graph->region, tfc_output, (size_t)invocation->output_count);
    const char *name = planned->callee.name = tfc_region_strdup(&graph->region, invocation->callee.name);
    if (!feeds || !fetches || !name)
        return tfc_out_of_memory(status);
    TFC_TRY(tfc_attrs_copy(&graph->region, invocation->callee.attrs, &planned->callee.attrs, status));
    for (int i = 0; i < invocation->input_count; i++) {
        const tfc_node_spec input = {"Placeholder", "input",
                                     .attrs = TFC_ATTRS(TFC_TYPE_ATTR("dtype", invocation->inputs[i]->dtype))};
        TFC_TRY(tfc_graph_add_node(graph, &input, &feeds[i].node, status));
    }
    const tfc_node_spec call = {name, name, NULL, planned->callee.attrs, invocation->input_count, feeds};
    TFC_TRY(tfc_graph_add_node(graph, &call, &planned->node, status));
    if (planned->node->output_count != invocation->output_count)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "function '%s' has %d results where %d are expected", name,
                        planned->node->output_count, invocation->output_count);
    for (int i = 0; i < invocation->output_count; i++)
        fetches[i] = (tfc_output){planned->node, i};
    planned->request =
        (tfc_request){invocation->input_count, invocation->output_count, 1, feeds, fetches, &planned->node};
    return TF_OK;
}

/* NULL on failure. The plan itself is made by the first run. */
static planned_call *new_planned_call(tfc_runtime *runtime, const tfc_invocation *invocation, TF_Status *status) {
    planned_call *planned = tfc_calloc(1, sizeof *planned);
    if (planned) {
        atomic_init(&planned->refs, 1);
        planned->graph = tfc_graph_new(invocation->library);
        planned->session = planned->graph ? tfc_session_new(planned->graph, runtime) : NULL;
    }
    TF_Code code = planned && planned->session ? add_nodes(planned, invocation, status) : tfc_out_of_memory(status);
    if (code == TF_OK)
        return planned;
    release(planned);
    return NULL;
}

static bool serves(const planned_call *planned, const tfc_invocation *invocation) {
    if (planned->graph->library != invocation->library || strcmp(planned->callee.name, invocation->callee.name) != 0 ||
        planned->request.feed_count != invocation->input_count ||
        planned->request.fetch_count != invocation->output_count)
        return false;
    for (int i = 0; i < invocation->input_count; i++)
        if (tfc_output_fact(planned->request.feeds[i])->dtype != invocation->inputs[i]->dtype)
            return false;
    return tfc_attrs_equal(planned->callee.attrs, invocation->callee.attrs);
}

/* Takes the call that serves out of the list. If there is none, *evicted is what must go to make room for one. */
static planned_call *unlink_call(tfc_calls *calls, const tfc_invocation *invocation, planned_call **evicted) {
    int count = 0;
    for (planned_call **link = &calls->recent, *planned; (planned = *link); link = &planned->next) {
        if (serves(planned, invocation)) {
            *link = planned->next;
            return planned;
        }
        if (++count == MOST_PLANNED_CALLS) {
            *link = NULL;
            *evicted = planned;
            break;
        }
    }
    return NULL;
}

/* A reference for one run, or NULL on failure. */
static planned_call *find_or_add(tfc_calls *calls, const tfc_invocation *invocation, TF_Status *status) {
    planned_call *evicted = NULL;
    tfc_lock(&calls->lock);
    planned_call *planned = unlink_call(calls, invocation, &evicted);
    if (!planned)
        planned = new_planned_call(calls->runtime, invocation, status);
    if (planned) {
        tfc_ref(&planned->refs);
        planned->next = calls->recent;
        calls->recent = planned;
    }
    tfc_unlock(&calls->lock);
    release_list(evicted);
    return planned;
}

TF_Code tfc_calls_run(tfc_calls *calls, const tfc_invocation *invocation, const tfc_interruption *interruption,
                      TF_Status *status) {
    static _Thread_local int depth;
    for (int i = 0; i < invocation->output_count; i++)
        invocation->outputs[i] = NULL;
    if (depth == TFC_MAX_RUN_DEPTH)
        return tfc_fail(status, TF_RESOURCE_EXHAUSTED, "functions that ops call nest deeper than the limit of %d",
                        TFC_MAX_RUN_DEPTH);
    planned_call *planned = find_or_add(calls, invocation, status);
    if (!planned)
        return status->code;
    depth++;
    TF_Code code = tfc_session_run(planned->session, &planned->request, invocation->inputs, invocation->outputs,
                                   &(tfc_run_options){.outer = interruption}, status);
    depth--;
    release(planned);
    return code;
}

void tfc_calls_forget(tfc_calls *calls) {
    tfc_lock(&calls->lock);
    planned_call *all = calls->recent;
    calls->recent = NULL;
    tfc_unlock(&calls->lock);
    release_list(all);
}
