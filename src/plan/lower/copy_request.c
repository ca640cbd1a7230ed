/* The first step of a plan: a private copy of the nodes that lie between the feeds and what was asked for. */
#include "plan/edit.h"
#include "plan/passes.h"

enum { FEWEST_OPTIMIZED_NODES = 4 }; /* TensorFlow runs a smaller graph as it is written. */

typedef struct original {
    tfc_node *copy;
    int *feeds; /* For each output, one more than the number of its feed; NULL if none is fed. */
} original;

typedef struct copier {
    tfc_rewrite *r;
    tfc_graph *source;
    tfc_region region;
    original *originals; /* By id. */
    TFC_VECTOR(const tfc_node *) unconnected;
} copier;

static TF_Code check_node(const copier *c, const tfc_node *node, const char *role, int number) {
    if (!node || node->graph != c->source || tfc_node_is_removed(node))
        return tfc_fail(c->r->status, TF_INVALID_ARGUMENT, "%s %d is not an operation of this session's graph", role,
                        number);
    return TF_OK;
}

static TF_Code check_output(const copier *c, tfc_output output, const char *role, int number) {
    TFC_TRY(check_node(c, output.node, role, number));
    if (output.index < 0 || output.index >= output.node->output_count)
        return tfc_fail(c->r->status, output.index < 0 ? TF_INVALID_ARGUMENT : TF_OUT_OF_RANGE,
                        "%s %d is output %d of '%s', which has %d", role, number, output.index, output.node->name,
                        output.node->output_count);
    return TF_OK;
}

static TF_Code note_feed(copier *c, tfc_output feed, int number) {
    TFC_TRY(check_output(c, feed, "input", number));
    original *o = &c->originals[feed.node->id];
    if (!o->feeds && !(o->feeds = tfc_region_new(&c->region, int, (size_t)feed.node->output_count)))
        return tfc_out_of_memory(c->r->status);
    if (o->feeds[feed.index])
        return tfc_fail(c->r->status, TF_INVALID_ARGUMENT, "'%s:%d' is fed twice", feed.node->name, feed.index);
    o->feeds[feed.index] = number + 1;
    c->r->graph->arguments->outputs[number].dtype = tfc_output_fact(feed)->dtype;
    return TF_OK;
}

static bool is_placeholder(const tfc_node *node) {
    return tfc_node_is(node, "Placeholder") || tfc_node_is(node, "PlaceholderV2") ||
           tfc_node_is(node, "PlaceholderWithDefault");
}

static TF_Code translate(copier *c, tfc_output from, tfc_output *out) {
    original *o = &c->originals[from.node->id];
    if (o->feeds && (from.index == TFC_CONTROL ? is_placeholder(from.node) : o->feeds[from.index] > 0)) {
        *out = (tfc_output){c->r->graph->arguments, from.index == TFC_CONTROL ? TFC_CONTROL : o->feeds[from.index] - 1};
        return TF_OK;
    }
    if (!o->copy) {
        o->copy = tfc_graph_clone_node(c->r->graph, from.node);
        if (!o->copy || !tfc_vector_push(&c->unconnected, from.node))
            return tfc_out_of_memory(c->r->status);
        o->copy->is_in_tiny_graph = c->source->nodes.count < FEWEST_OPTIMIZED_NODES;
    }
    *out = (tfc_output){o->copy, from.index};
    return TF_OK;
}

static TF_Code connect(copier *c, tfc_node *to, int input, tfc_output from) {
    TFC_TRY(translate(c, from, &from));
    if (input == TFC_CONTROL)
        return tfc_node_wait_for(to, from, c->r->status);
    tfc_edge_connect(&to->inputs[input], from);
    return TF_OK;
}

static TF_Code connect_copy(copier *c, const tfc_node *node) {
    for (const tfc_edge *edge = NULL; (edge = tfc_node_next_edge(node, edge));) {
        if (!edge->from.node)
            return tfc_fail(c->r->status, TF_INVALID_ARGUMENT, "input %d of '%s' is not connected", edge->input,
                            node->name);
        TFC_TRY(connect(c, c->originals[node->id].copy, edge->input, edge->from));
    }
    return TF_OK;
}

/* Merely waiting for a pure node does not make a plan compute it, so such a target becomes a result after the fetches.
 */
static bool is_computed_target(const tfc_node *target) {
    return target->output_count > 0 && tfc_is_pure(target);
}

static TF_Code add_results(copier *c, const tfc_request *request) {
    int count = request->fetch_count;
    for (int i = 0; i < request->target_count; i++) {
        TFC_TRY(check_node(c, request->targets[i], "target", i));
        count += is_computed_target(request->targets[i]);
    }
    tfc_node *results;
    TFC_TRY(tfc_add_bare(c->r, "_Results", count, 0, &results));
    c->r->graph->results = results;
    for (int i = 0; i < request->fetch_count; i++) {
        TFC_TRY(check_output(c, request->fetches[i], "output", i));
        TFC_TRY(connect(c, results, i, request->fetches[i]));
        tfc_node_input(results, i).node->is_fetched = true;
    }
    for (int i = 0, next = request->fetch_count; i < request->target_count; i++) {
        tfc_node *target = request->targets[i];
        if (is_computed_target(target))
            TFC_TRY(connect(c, results, next++, (tfc_output){target, 0}));
        else
            TFC_TRY(connect(c, results, TFC_CONTROL, tfc_control_of(target)));
    }
    return TF_OK;
}

static TF_Code copy(copier *c, const tfc_request *request) {
    c->r->graph->versions = c->source->versions;
    c->originals = tfc_region_new(&c->region, original, c->source->nodes.count);
    if (!c->originals)
        return tfc_out_of_memory(c->r->status);
    c->r->name = "inputs";
    TFC_TRY(tfc_add_bare(c->r, "_Arguments", 0, request->feed_count, &c->r->graph->arguments));
    for (int i = 0; i < request->feed_count; i++)
        TFC_TRY(note_feed(c, request->feeds[i], i));
    c->r->name = "outputs";
    TFC_TRY(add_results(c, request));
    while (c->unconnected.count > 0)
        TFC_TRY(connect_copy(c, c->unconnected.items[--c->unconnected.count]));
    return TF_OK;
}

TF_Code tfc_copy_request(tfc_rewrite *r, tfc_graph *source, const tfc_request *request) {
    if (!tfc_region_defer(&r->graph->region, tfc_graph_release, tfc_graph_retain(source)))
        return tfc_out_of_memory(r->status);
    copier c = {r, source};
    tfc_lock(&source->lock);
    TF_Code code = copy(&c, request);
    tfc_unlock(&source->lock);
    tfc_vector_free(&c.unconnected);
    tfc_region_free(&c.region);
    return code;
}
