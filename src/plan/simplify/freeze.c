/* A variable that a plan only reads becomes a constant, so a SavedModel folds, fuses and packs as a frozen graph does.
 * The session drops the plan when the variable changes. */
#include "plan/edit.h"
#include "plan/passes.h"

/* A variable that has outdated this many plans is likely to do so again. */
enum { MOST_THAWS = 2 };

typedef struct candidate {
    tfc_variable *variable; /* Its bytes are the key. */
    bool may_change, is_watched;
    tfc_tensor *value;
} candidate;

typedef struct freezer {
    tfc_region region;
    tfc_map candidates;
    tfc_watches *watches;
    bool has_unknown_handles; /* Any variable might be written through one of them. */
} freezer;

static TF_Code candidate_of(freezer *f, const tfc_node *node, candidate **out, TF_Status *status) {
    tfc_variable *variable =
        node->op == &tfc_op__Handle ? tfc_variable_of(tfc_attr_tensor(node->attrs, "value")) : NULL;
    *out = variable ? tfc_map_get(&f->candidates, (tfc_bytes){(const char *)&variable, sizeof(void *)}) : NULL;
    if (*out || !variable)
        return TF_OK;
    *out = tfc_region_new(&f->region, candidate, 1);
    if (!*out)
        return tfc_out_of_memory(status);
    **out = (candidate){variable, .may_change = atomic_load(&variable->thaws) >= MOST_THAWS};
    bool added = tfc_map_put(&f->candidates, (tfc_bytes){(const char *)&(*out)->variable, sizeof(void *)}, *out);
    return added ? TF_OK : tfc_out_of_memory(status);
}

static bool brings_unknown_handles(const tfc_node *node) {
    bool is_source = node->op == &tfc_op_Const || (node == node->graph->arguments && !node->graph->is_loop_body);
    for (int i = 0; is_source && i < node->output_count; i++)
        if (node->outputs[i].dtype == TF_RESOURCE)
            return true;
    return false;
}

static TF_Code survey(freezer *f, const tfc_graph *graph, TF_Status *status) {
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const tfc_node *node = graph->nodes.items[i];
        candidate *c;
        TFC_TRY(candidate_of(f, node, &c, status));
        for (const tfc_edge *use = node->uses; c && use; use = use->next_use)
            c->may_change |= use->input != TFC_CONTROL && !tfc_has_flag(use->to, TFC_OP_ONLY_READS);
        f->has_unknown_handles |= brings_unknown_handles(node);
        if (node->body)
            TFC_TRY(survey(f, node->body, status));
    }
    return TF_OK;
}

static void release_value(void *object) {
    tfc_tensor_release(((candidate *)object)->value);
}

static TF_Code watch(freezer *f, candidate *c, TF_Status *status) {
    tfc_watch watch = {c->variable};
    c->is_watched = true;
    c->value = tfc_variable_read(c->variable, &watch.version);
    watch.is_frozen = c->value != NULL;
    bool noted = tfc_region_defer(&f->region, release_value, c) && tfc_vector_push(f->watches, watch);
    return noted ? TF_OK : tfc_out_of_memory(status);
}

TFC_MAKES("Shape from VariableShape, Gather from ResourceGather, GatherNd from ResourceGatherNd");

/* What `read` computes from the value, or a null node if there is no op for that. */
static TF_Code add_equivalent(tfc_rewrite *r, const tfc_node *read, tfc_output value, tfc_output *out) {
    *out = (tfc_output){0};
    if (tfc_node_is(read, "VariableShape"))
        return tfc_add_op(r, "Shape", 1, &value, TFC_ATTRS(TFC_TYPE_ATTR("out_type", read->outputs[0].dtype)),
                          &out->node);
    if (read->output_count != 1 || read->outputs[0].dtype != tfc_output_fact(value)->dtype)
        return TF_OK;
    if (tfc_node_is(read, "ReadVariableOp") || tfc_node_is(read, "_ReadRef"))
        *out = value;
    if (tfc_node_is(read, "ResourceGatherNd"))
        return tfc_add_op(r, "GatherNd", 2, (tfc_output[]){value, tfc_node_input(read, 1)}, (tfc_attrs){0}, &out->node);
    if (!tfc_node_is(read, "ResourceGather") || tfc_attr_int(read->attrs, "batch_dims") != 0)
        return TF_OK;
    return tfc_add_op(r, "Gather", 2, (tfc_output[]){value, tfc_node_input(read, 1)}, (tfc_attrs){0}, &out->node);
}

static TF_Code freeze_read(freezer *f, tfc_rewrite *r, tfc_node *read) {
    candidate *c;
    TFC_TRY(candidate_of(f, tfc_node_input(read, 0).node, &c, r->status));
    if (!c || c->may_change)
        return TF_OK;
    if (!c->is_watched)
        TFC_TRY(watch(f, c, r->status));
    if (!c->value)
        return TF_OK;
    tfc_output value, equivalent;
    r->name = read->name;
    r->first_new = r->graph->nodes.count;
    TFC_TRY(tfc_add_constant(r, tfc_tensor_retain(c->value), &value));
    TFC_TRY(add_equivalent(r, read, value, &equivalent));
    return equivalent.node ? tfc_replace(r, (tfc_output){read, 0}, equivalent) : TF_OK;
}

static TF_Code freeze_reads(freezer *f, tfc_rewrite *r) {
    for (size_t i = 0, count = r->graph->nodes.count; i < count; i++) {
        tfc_node *node = r->graph->nodes.items[i];
        if (tfc_has_flag(node, TFC_OP_ONLY_READS) && node->input_count > 0)
            TFC_TRY(freeze_read(f, r, node));
        if (node->body) {
            tfc_rewrite inside = tfc_rewrite_of(r, node->body);
            TFC_TRY(freeze_reads(f, &inside));
        }
    }
    return tfc_sort_graph(r);
}

TF_Code tfc_freeze_variables(tfc_rewrite *r, tfc_watches *watches) {
    freezer f = {.watches = watches};
    TF_Code code = survey(&f, r->graph, r->status);
    if (code == TF_OK && !f.has_unknown_handles && f.candidates.count > 0)
        code = freeze_reads(&f, r);
    tfc_map_free(&f.candidates);
    tfc_region_free(&f.region);
    return code;
}
