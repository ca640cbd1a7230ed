/* A value lies in the arena if its size is known and nothing needs it after the steps of its graph have run. */
#include "plan/memory/layout.h"

#include "plan/forms.h"
#include "plan/memory/arena.h"

/* A larger value in a branch takes memory only if the branch is taken. */
enum { MOST_RESERVED_FOR_A_BRANCH = 256 << 20 };

typedef struct planner {
    const tfc_graph *graph;
    tfc_runtime *runtime;
    tfc_region *region;
    tfc_layout *layout;
    TF_Status *status;
    tfc_arena_layout arena;
} planner;

static bool can_bind(const tfc_node *node) {
    if (!node->op || tfc_has_flag(node, TFC_OP_NEEDS_PLAN) || tfc_is_constant_node(node) ||
        node->liveness == TFC_NEVER_LIVE)
        return false;
    for (int i = 0; i < node->input_count; i++) {
        const tfc_fact *input = tfc_output_fact(tfc_node_input(node, i));
        if (!input->is_ref && tfc_shape_count(input->shape) < 0)
            return false;
    }
    return true;
}

static bool views_several_inputs(const tfc_node *node, const tfc_binding *binding) {
    for (int i = 1; binding->views && i < node->output_count; i++)
        if (binding->views[i].input != binding->views[0].input)
            return true;
    return false;
}

/* A node that fails here is left to fail when it runs. */
static TF_Code bind(planner *p, const tfc_node *node, tfc_node_layout *out) {
    const tfc_fact *inputs = tfc_input_facts(node, p->region);
    if (!inputs)
        return tfc_out_of_memory(p->status);
    TF_Code code = tfc_bind_node(node, inputs, p->runtime, p->region, &out->binding, p->status);
    out->is_bound = code == TF_OK && out->binding.is_ready && out->binding.is_reusable &&
                    !views_several_inputs(node, &out->binding);
    return tfc_forgive(code, p->status);
}

static tfc_home home_of(const tfc_node *node, const tfc_node_layout *bound, int output, size_t *size) {
    const tfc_graph *graph = node->graph;
    if (node == graph->arguments)
        return graph->is_loop_body && !tfc_is_invariant(graph, output) ? TFC_IN_HEAP : TFC_OUTSIDE;
    if (tfc_is_constant_node(node))
        return TFC_OUTSIDE;
    if (!bound->is_bound || bound->binding.views || tfc_has_flag(node, TFC_OP_MAKES_OUTPUTS))
        return TFC_IN_HEAP;
    const tfc_fact *fact = &bound->binding.outputs[output];
    int64_t count = tfc_shape_count(fact->shape);
    bool is_sized = count >= 0 && tfc_checked_mul(count, tfc_dtype_size(fact->dtype), size);
    if (is_sized && *size > MOST_RESERVED_FOR_A_BRANCH && node->liveness != TFC_ALWAYS_LIVE)
        return TFC_IN_HEAP;
    return is_sized && tfc_dtype_is_plain(fact->dtype) ? TFC_IN_ARENA : TFC_IN_HEAP;
}

static void note_uses(const planner *p, const tfc_node *node) {
    for (int i = 0; i < node->input_count; i++) {
        tfc_place *place = tfc_place_of(p->layout, tfc_node_input(node, i));
        place->last_use = place->root->root_last_use = node->id;
        place->root->escapes |= node == p->graph->results || node->op == &tfc_op__Merge;
    }
}

static TF_Code survey(planner *p, const tfc_node *node) {
    tfc_node_layout *out = &p->layout->nodes[node->id];
    out->outputs = tfc_region_new(p->region, tfc_place, (size_t)node->output_count);
    if (!out->outputs || (node->body && !(out->body = tfc_region_new(p->region, tfc_layout, 1))))
        return tfc_out_of_memory(p->status);
    if (node->body)
        TFC_TRY(tfc_lay_out(node->body, p->runtime, p->region, out->body, p->status));
    if (can_bind(node))
        TFC_TRY(bind(p, node, out));
    note_uses(p, node);
    for (int i = 0; i < node->output_count; i++) {
        tfc_place *place = &out->outputs[i];
        *place = (tfc_place){.last_use = node->id, .root = place, .root_last_use = node->id};
        place->home = home_of(node, out, i, &place->size);
        if (out->is_bound && out->binding.views)
            place->root = tfc_place_of(p->layout, tfc_node_input(node, out->binding.views[i].input))->root;
    }
    return TF_OK;
}

static bool is_same_stretch(const tfc_fact *a, const tfc_fact *b) {
    return tfc_shape_count(a->shape) == tfc_shape_count(b->shape) &&
           tfc_dtype_size(a->dtype) == tfc_dtype_size(b->dtype);
}

/* Whether output 0 can overwrite this input: nothing reads its root later, nor now in another arrangement. */
static bool can_overwrite(const planner *p, const tfc_node *node, int input) {
    const tfc_place *place = tfc_place_of(p->layout, tfc_node_input(node, input));
    if (place->home != TFC_IN_ARENA || place->root->root_last_use != node->id)
        return false;
    for (int i = 0; i < node->input_count; i++) {
        tfc_output other = tfc_node_input(node, i);
        const tfc_place *its = tfc_place_of(p->layout, other);
        if (its->root == place->root &&
            (its->offset != place->offset || !is_same_stretch(tfc_output_fact(other), &node->outputs[0])))
            return false;
    }
    return true;
}

/* The input's root hands its block to output 0, and is left nothing to give back. */
static bool place_over_input(const planner *p, const tfc_node *node, tfc_place *output) {
    enum { MOST_INPUTS_TRIED = 8 };
    for (int i = 0; i < TFC_MIN(node->input_count, MOST_INPUTS_TRIED); i++) {
        tfc_place *input = tfc_place_of(p->layout, tfc_node_input(node, i));
        if (input->root->size != output->size || !can_overwrite(p, node, i))
            continue;
        output->offset = input->offset;
        input->root->size = 0;
        return true;
    }
    return false;
}

static TF_Code take(planner *p, size_t size, size_t *offset) {
    if (!tfc_arena_take(&p->arena, size, offset))
        return tfc_fail(p->status, TF_RESOURCE_EXHAUSTED, "the run needs more memory than can be addressed");
    return TF_OK;
}

static TF_Code place_output(planner *p, const tfc_node *node, int output) {
    const tfc_node_layout *bound = &p->layout->nodes[node->id];
    tfc_place *place = &bound->outputs[output];
    if (place->root != place) {
        tfc_view view = bound->binding.views[output];
        const tfc_place *base = tfc_place_of(p->layout, tfc_node_input(node, view.input));
        place->home = base->home == TFC_IN_ARENA ? TFC_IN_ARENA : TFC_IN_HEAP;
        place->offset = base->offset + view.offset;
        return TF_OK;
    }
    if (place->home == TFC_IN_ARENA && place->escapes)
        place->home = TFC_IN_HEAP;
    if (place->home != TFC_IN_ARENA)
        return TF_OK;
    tfc_node_layout *last = &p->layout->nodes[place->root_last_use];
    place->next_to_end = last->ending;
    last->ending = place;
    if (output == 0 && tfc_has_flag(node, TFC_OP_IN_PLACE) && place_over_input(p, node, place))
        return TF_OK;
    return take(p, place->size, &place->offset);
}

static TF_Code place_node(planner *p, const tfc_node *node) {
    tfc_node_layout *bound = &p->layout->nodes[node->id];
    for (int i = 0; i < node->output_count; i++)
        TFC_TRY(place_output(p, node, i));
    if (bound->body) {
        TFC_TRY(take(p, bound->body->arena_size, &bound->body_offset));
        tfc_arena_give_back(&p->arena, bound->body_offset, bound->body->arena_size);
    }
    for (const tfc_place *ended = bound->ending; ended; ended = ended->next_to_end)
        tfc_arena_give_back(&p->arena, ended->offset, ended->size);
    return TF_OK;
}

TF_Code tfc_lay_out(const tfc_graph *graph, tfc_runtime *runtime, tfc_region *region, tfc_layout *out,
                    TF_Status *status) {
    planner p = {graph, runtime, region, out, status};
    out->nodes = tfc_region_new(region, tfc_node_layout, graph->nodes.count);
    if (!out->nodes)
        return tfc_out_of_memory(status);
    for (size_t i = 0; i < graph->nodes.count; i++)
        TFC_TRY(survey(&p, graph->nodes.items[i]));
    for (size_t i = 0; i < graph->nodes.count; i++)
        TFC_TRY(place_node(&p, graph->nodes.items[i]));
    out->arena_size = p.arena.size;
    return TF_OK;
}
