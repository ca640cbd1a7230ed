/* The ops that a request needs, found without planning it. */
#include "plan/request.h"

#include <stdlib.h>

#include "op/defined.h"
#include "op/registry.h"

typedef struct census {
    tfc_graph *graph;
    const tfc_request *request;
    tfc_region region;
    bool *is_reached;                   /* By node id. */
    tfc_map fed;                        /* By the address of the output's fact. */
    tfc_map met;                        /* From an op's name to its tfc_op_count, and from a function's to anything. */
    TFC_VECTOR(const tfc_node *) nodes; /* Still to be looked at. */
    TFC_VECTOR(const char *) functions; /* Likewise. */
    TFC_VECTOR(tfc_op_count *) counts;
} census;

/* These are all false when memory runs out. */
static bool reach_node(census *c, const tfc_node *node) {
    if (!node || c->is_reached[node->id])
        return true;
    c->is_reached[node->id] = true;
    return tfc_vector_push(&c->nodes, node);
}

static tfc_bytes key_of(const tfc_fact *const *fact) {
    return (tfc_bytes){(const char *)fact, sizeof(void *)};
}

static bool reach_output(census *c, tfc_output output) {
    const tfc_fact *fact = output.node && output.index != TFC_CONTROL ? tfc_output_fact(output) : NULL;
    return tfc_map_get(&c->fed, key_of(&fact)) || reach_node(c, output.node);
}

static bool count_type(census *c, const char *type) {
    tfc_op_count *count = tfc_map_get(&c->met, tfc_bytes_of(type));
    if (tfc_library_has_function(c->graph->library, type))
        return count || (tfc_map_put(&c->met, tfc_bytes_of(type), c) && tfc_vector_push(&c->functions, type));
    if (!count) {
        count = tfc_region_copy(&c->region, &(tfc_op_count){type}, sizeof *count);
        if (!count || !tfc_map_put(&c->met, tfc_bytes_of(type), count) || !tfc_vector_push(&c->counts, count))
            return false;
    }
    count->uses++;
    return true;
}

static bool count_callees(census *c, tfc_attrs attrs) {
    for (int a = 0; a < attrs.count; a++) {
        const tfc_attr *attr = &attrs.items[a];
        if (attr->value.type != TF_ATTR_FUNC || attr->name[0] == '_')
            continue;
        for (int i = 0; i < attr->value.count; i++) {
            const tfc_func_ref *callee = &attr->value.funcs[i];
            if (*callee->name && (!count_type(c, callee->name) || !count_callees(c, callee->attrs)))
                return false;
        }
    }
    return true;
}

/* Counts a node's op and the functions that it calls, among them one that it defines from its attributes. */
static TF_Code count_node(census *c, const char *type, tfc_attrs attrs, TF_Status *status) {
    const unsigned is_defined = TFC_OP_DEFINES_FUNCTION | TFC_OP_NEEDS_PLAN;
    const tfc_op *op = tfc_op_find(type);
    if (op && op->signature) /* An internal op comes with the op that makes it. */
        return TF_OK;
    bool ok = count_type(c, type) && count_callees(c, attrs);
    if (ok && op && (op->flags & is_defined) == is_defined) {
        tfc_function_name *name = tfc_region_new(&c->region, tfc_function_name, 1);
        if (name)
            TFC_TRY(tfc_define_function(&(tfc_defined_use){c->graph->library, op, attrs}, name, status));
        ok = name && count_type(c, name->text);
    }
    return ok ? TF_OK : tfc_out_of_memory(status);
}

static bool reach_request(census *c) {
    const tfc_request *request = c->request;
    const tfc_fact **fed = tfc_region_new(&c->region, const tfc_fact *, (size_t)request->feed_count);
    c->is_reached = tfc_region_new(&c->region, bool, c->graph->nodes.count);
    bool ok = fed && c->is_reached;
    for (int i = 0; ok && i < request->feed_count; i++) {
        fed[i] = tfc_output_fact(request->feeds[i]);
        ok = tfc_map_put(&c->fed, key_of(&fed[i]), c);
    }
    for (int i = 0; ok && i < request->fetch_count; i++)
        ok = reach_output(c, request->fetches[i]);
    for (int i = 0; ok && i < request->target_count; i++)
        ok = reach_node(c, request->targets[i]);
    return ok;
}

static TF_Code take_census(census *c, TF_Status *status) {
    bool ok = reach_request(c);
    while (ok && c->nodes.count > 0) {
        const tfc_node *node = c->nodes.items[--c->nodes.count];
        TFC_TRY(count_node(c, node->def->name, node->attrs, status));
        for (const tfc_edge *edge = NULL; ok && (edge = tfc_node_next_edge(node, edge));)
            ok = reach_output(c, edge->from);
    }
    while (ok && c->functions.count > 0) {
        const tfc_function_def *function;
        TFC_TRY(tfc_library_select_function(c->graph->library, c->functions.items[--c->functions.count], &function,
                                            status));
        for (int i = 0; i < function->node_count; i++)
            TFC_TRY(count_node(c, function->nodes[i].op, function->nodes[i].attrs, status));
    }
    return ok ? TF_OK : tfc_out_of_memory(status);
}

static int compare_types(const void *a, const void *b) {
    return strcmp(((const tfc_op_count *)a)->type, ((const tfc_op_count *)b)->type);
}

TF_Code tfc_request_count_ops(tfc_graph *graph, const tfc_request *request, tfc_op_counts *counts, TF_Status *status) {
    census c = {graph, request};
    tfc_lock(&graph->lock);
    TF_Code code = take_census(&c, status);
    tfc_unlock(&graph->lock);
    for (size_t i = 0; code == TF_OK && i < c.counts.count; i++)
        if (!tfc_vector_push(counts, *c.counts.items[i]))
            code = tfc_out_of_memory(status);
    if (counts->count > 0)
        qsort(counts->items, counts->count, sizeof *counts->items, compare_types);
    tfc_vector_free(&c.nodes);
    tfc_vector_free(&c.functions);
    tfc_vector_free(&c.counts);
    tfc_map_free(&c.fed);
    tfc_map_free(&c.met);
    tfc_region_free(&c.region);
    return code;
}
