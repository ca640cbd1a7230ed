/* Gathers connected element-wise ops on floats of one shape into a _Chain. A group grows backward from its last node,
 * and groups are made from the end of the graph toward its start, so every node that a pass has added comes later than
 * the group at hand, as its id says. */
#include "compute/elementwise.h"
#include "ops/fused/chain.h"
#include "plan/forms.h"
#include "plan/fuse/fusions.h"

enum { MOST_USES = 64 }; /* Of a member. Each group that meets a node walks its uses. */

/* Members are listed latest first. */
typedef struct group {
    int count;
    tfc_node *members[TFC_MAX_CHAIN_STEPS];
    int input_count;
    tfc_output inputs[TFC_MAX_CHAIN_STEPS * TFC_STEP_OPERANDS];
} group;

static int member_index(const group *g, const tfc_node *node) {
    for (int i = 0; i < g->count; i++)
        if (g->members[i] == node)
            return i;
    return -1;
}

static int input_index(const group *g, tfc_output tensor) {
    for (int i = 0; i < g->input_count; i++)
        if (tfc_output_equal(g->inputs[i], tensor))
            return i;
    return -1;
}

/* What decides whether a run skips the node: nothing, which is 0, or the address of the one side of a branch that does,
 * or of the node at which several such causes meet. Those of its inputs are in their marks. */
static size_t condition_of(const tfc_node *node) {
    size_t condition = 0;
    for (const tfc_edge *edge = NULL; node->liveness != TFC_ALWAYS_LIVE && (edge = tfc_node_next_edge(node, edge));) {
        bool is_side = edge->from.node->op == &tfc_op__Branch && edge->from.index != TFC_CONTROL;
        size_t cause = is_side ? (uintptr_t)tfc_output_fact(edge->from) : edge->from.node->mark;
        if (node->op == &tfc_op__Merge || (condition && cause && cause != condition))
            return (uintptr_t)node;
        condition = cause ? cause : condition;
    }
    return condition;
}

/* Its checks on shapes must be those of broadcasting, or have been passed already. */
static bool is_chainable(const tfc_rewrite *r, const tfc_node *node) {
    const tfc_elementwise *function = tfc_elementwise_of(node);
    if (!function || node->outputs[0].shape.rank < 0)
        return false;
    TF_DataType dtype = tfc_output_fact(tfc_node_input(node, node->input_count - 1))->dtype;
    if (!tfc_dtype_is(dtype, TFC_FLOATS) ||
        !tfc_function_in_type(r->runtime->isa, function, node->input_count, dtype, 0).loop)
        return false;
    for (int i = 0; i < node->input_count && node->op->shape != tfc_broadcast_shape; i++)
        if (!tfc_shape_is_known(tfc_output_fact(tfc_node_input(node, i))->shape))
            return false;
    return true;
}

/* A result that others use becomes one more output. They must all come after the group, or it would be waiting for
 * itself, and the result must exist whenever the group's does, in the same shape. */
static bool can_join(const tfc_rewrite *r, const group *g, const tfc_node *node) {
    const tfc_node *last = g->members[0];
    if (node->data_use_count > MOST_USES || !is_chainable(r, node) ||
        !tfc_shape_equal(node->outputs[0].shape, last->outputs[0].shape) ||
        g->input_count - 1 + node->input_count > TFC_MAX_BROADCAST_INPUTS)
        return false;
    bool may_export = node->mark == last->mark && tfc_shape_is_known(last->outputs[0].shape);
    for (const tfc_edge *use = node->uses; use; use = use->next_use)
        if (use->input == TFC_CONTROL || (member_index(g, use->to) < 0 && (!may_export || use->to->id < last->id)))
            return false;
    return true;
}

static void join(group *g, tfc_node *node) {
    g->members[g->count++] = node;
    int former = input_index(g, (tfc_output){node});
    if (former >= 0)
        g->inputs[former] = g->inputs[--g->input_count];
    for (int i = 0; i < node->input_count; i++)
        if (input_index(g, tfc_node_input(node, i)) < 0)
            g->inputs[g->input_count++] = tfc_node_input(node, i);
}

/* Taking the latest candidate first means that its uses within the group have all joined. */
static tfc_node *next_member(const tfc_rewrite *r, const group *g) {
    tfc_node *latest = NULL;
    for (int i = 0; i < g->input_count && g->count < TFC_MAX_CHAIN_STEPS; i++) {
        tfc_node *node = g->inputs[i].node;
        if ((!latest || node->id > latest->id) && can_join(r, g, node))
            latest = node;
    }
    return latest;
}

static bool is_used_outside(const group *g, const tfc_node *node) {
    for (const tfc_edge *use = node->uses; use; use = use->next_use)
        if (member_index(g, use->to) < 0)
            return true;
    return false;
}

static int value_number(const group *g, tfc_output tensor) {
    int member = member_index(g, tensor.node);
    return member < 0 ? input_index(g, tensor) : g->input_count + g->count - 1 - member;
}

static TF_Code replace_group(tfc_rewrite *r, const group *g) {
    tfc_bytes ops[TFC_MAX_CHAIN_STEPS];
    float parameters[TFC_MAX_CHAIN_STEPS];
    TF_DataType types[TFC_MAX_CHAIN_STEPS], output_types[TFC_MAX_CHAIN_STEPS];
    int64_t operands[TFC_MAX_CHAIN_STEPS * TFC_STEP_OPERANDS], results[TFC_MAX_CHAIN_STEPS];
    tfc_output old[TFC_MAX_CHAIN_STEPS], fused[TFC_MAX_CHAIN_STEPS];
    int outputs = 0;
    for (int member = 0; member < g->count; member++) {
        tfc_node *node = g->members[member];
        int step = g->count - 1 - member;
        ops[step] = tfc_bytes_of(node->def->name);
        parameters[step] = tfc_elementwise_parameter(node);
        types[step] = node->outputs[0].dtype;
        for (int i = 0; i < TFC_STEP_OPERANDS; i++)
            operands[step * TFC_STEP_OPERANDS + i] =
                i < node->input_count ? value_number(g, tfc_node_input(node, i)) : -1;
        if (member == 0 || is_used_outside(g, node)) {
            old[outputs] = (tfc_output){node};
            output_types[outputs] = types[step];
            results[outputs++] = g->input_count + step;
        }
    }
    tfc_node *chain;
    TFC_TRY(
        tfc_add_op(r, "_Chain", g->input_count, g->inputs,
                   TFC_ATTRS({"ops", {TF_ATTR_STRING, true, g->count, .strings = ops}},
                             {"parameters", {TF_ATTR_FLOAT, true, g->count, .floats = parameters}},
                             TFC_TYPES_ATTR("types", g->count, types), TFC_TYPES_ATTR("Tout", outputs, output_types),
                             TFC_INTS_ATTR("operands", g->count * TFC_STEP_OPERANDS, operands),
                             TFC_INTS_ATTR("results", outputs, results)),
                   &chain));
    for (int i = 0; i < outputs; i++)
        fused[i] = (tfc_output){chain, i};
    return tfc_replace_all(r, outputs, old, fused);
}

TF_Code tfc_fuse_chains(tfc_rewrite *r) {
    for (size_t id = 0; id < r->graph->nodes.count; id++)
        r->graph->nodes.items[id]->mark = condition_of(r->graph->nodes.items[id]);
    for (size_t id = r->graph->nodes.count; id-- > 0;) {
        tfc_node *last = r->graph->nodes.items[id];
        if (!last || !is_chainable(r, last))
            continue;
        group g = {0};
        for (tfc_node *node = last; node; node = next_member(r, &g))
            join(&g, node);
        r->name = last->name;
        if (g.count > 1)
            TFC_TRY(replace_group(r, &g));
    }
    return TF_OK;
}
