/* From a laid-out graph to steps. A node that may be dead is tied to a flag that says so. It shares the flag of its
 * inputs where they have only one between them, and so views and NoOps within a branch mostly need no step. */
#include "plan/forms.h"
#include "plan/memory/sides.h"
#include "run/steps.h"

typedef struct node_note {
    size_t first_slot;
    const bool *is_live; /* NULL if it always is. */
    const bool *sides;
} node_note;

typedef struct compiler {
    const tfc_layout *layout;
    char *arena;
    tfc_run *run;
    tfc_region *region;
    tfc_steps *steps;
    TF_Status *status;
    node_note *notes;      /* By id. */
    const tfc_side *sides; /* By id. */
    size_t *use_counts;    /* By slot: how often the present node takes it. */
    TFC_VECTOR(const bool *) gates;
} compiler;

static size_t slot_index(const compiler *c, tfc_output value) {
    return c->notes[value.node->id].first_slot + (size_t)value.index;
}

static TF_Code fill_fixed_slots(compiler *c, const tfc_node *node) {
    const tfc_node_layout *bound = &c->layout->nodes[node->id];
    size_t first = c->notes[node->id].first_slot;
    if (tfc_is_constant_node(node))
        c->steps->slots[first] = (tfc_tensor *)tfc_attr_tensor(node->attrs, "value");
    for (int i = 0; i < node->output_count; i++) {
        c->steps->is_heap[first + (size_t)i] = bound->outputs[i].home == TFC_IN_HEAP;
        if (bound->outputs[i].home != TFC_IN_ARENA)
            continue;
        tfc_tensor *header = tfc_region_new(c->region, tfc_tensor, 1);
        if (!header)
            return tfc_out_of_memory(c->status);
        const tfc_fact *fact = &bound->binding.outputs[i];
        *header = tfc_borrowed_tensor(fact->dtype, fact->shape, c->arena + bound->outputs[i].offset);
        c->steps->slots[first + (size_t)i] = header;
    }
    return TF_OK;
}

static const bool *flag_of(const compiler *c, tfc_output from) {
    const node_note *note = &c->notes[from.node->id];
    return note->sides && from.index != TFC_CONTROL ? &note->sides[from.index] : note->is_live;
}

static TF_Code find_gates(compiler *c, const tfc_node *node) {
    enum { MOST_COMPARED = 8 }; /* A repeated gate does no harm. */
    c->gates.count = 0;
    if (node->op == &tfc_op__Merge || node->op == &tfc_op_ControlTrigger)
        return TF_OK;
    for (const tfc_edge *edge = NULL; (edge = tfc_node_next_edge(node, edge));) {
        const bool *flag = flag_of(c, edge->from);
        for (size_t i = 0; flag && i < TFC_MIN(c->gates.count, MOST_COMPARED); i++)
            if (c->gates.items[i] == flag)
                flag = NULL;
        if (flag && !tfc_vector_push(&c->gates, flag))
            return tfc_out_of_memory(c->status);
    }
    return TF_OK;
}

static tfc_step_function function_of(const tfc_node *node, const tfc_node_layout *bound) {
    if (node->op == &tfc_op__Branch)
        return tfc_run_branch;
    if (node->op == &tfc_op__Merge)
        return tfc_run_merge;
    if (node->body)
        return tfc_run_loop;
    bool is_arena_view = bound->is_bound && bound->binding.views && bound->outputs[0].home == TFC_IN_ARENA;
    if (is_arena_view || node->op == &tfc_op_NoOp || node->op == &tfc_op_ControlTrigger)
        return tfc_run_nothing;
    if (node->op == &tfc_op_Identity)
        return tfc_run_identity;
    return bound->is_bound ? tfc_run_bound : tfc_run_unbound;
}

static bool ends_at(const compiler *c, tfc_output value, const tfc_node *node) {
    const tfc_place *place = tfc_place_of(c->layout, value);
    return place->home == TFC_IN_HEAP && place->last_use == node->id;
}

/* Lists the slots that a node takes, and those that are done with after it. `is_last_use` has room for its inputs. */
static TF_Code list_slots(compiler *c, tfc_node *node, tfc_slot_list *sources, tfc_slot_list *releases,
                          bool *is_last_use) {
    *sources = (tfc_slot_list){node->input_count, tfc_region_new(c->region, tfc_slot *, (size_t)node->input_count)};
    releases->items = tfc_region_new(c->region, tfc_slot *, (size_t)node->input_count + (size_t)node->output_count);
    if (!sources->items || !releases->items)
        return tfc_out_of_memory(c->status);
    for (int i = 0; i < node->input_count; i++)
        c->use_counts[slot_index(c, tfc_node_input(node, i))]++;
    for (int i = 0; i < node->input_count; i++) {
        size_t slot = slot_index(c, tfc_node_input(node, i)), uses = c->use_counts[slot];
        bool ends = ends_at(c, tfc_node_input(node, i), node);
        c->use_counts[slot] = 0;
        sources->items[i] = &c->steps->slots[slot];
        if (ends && uses > 0)
            releases->items[releases->count++] = sources->items[i];
        if (is_last_use)
            is_last_use[i] = ends && uses == 1;
    }
    for (int i = 0; i < node->output_count; i++)
        if (ends_at(c, (tfc_output){node, i}, node))
            releases->items[releases->count++] = &c->steps->slots[slot_index(c, (tfc_output){node, i})];
    return TF_OK;
}

/* A step also takes over a list that only the other sides of its branches use later, and so need not copy it. */
static void hand_over_lists(const compiler *c, const tfc_node *node, tfc_step *step, bool *is_last_use) {
    step->releases_if_skipped = step->releases;
    for (int i = 0; i < node->input_count; i++) {
        const tfc_output list = tfc_node_input(node, i);
        if (tfc_output_fact(list)->dtype != TF_VARIANT || tfc_place_of(c->layout, list)->home != TFC_IN_HEAP ||
            ends_at(c, list, node) || !tfc_is_last_live_use(c->sides, &node->inputs[i]))
            continue;
        is_last_use[i] = true;
        step->releases.items[step->releases.count++] = step->sources.items[i];
    }
}

static bool promises_shapes(const tfc_node *node) {
    for (int i = 0; i < node->output_count; i++)
        if (node->outputs[i].shape.rank >= 0)
            return true;
    return false;
}

static void free_late_binding(void *object) {
    tfc_late_binding *late = object;
    tfc_region_free(&late->region);
    tfc_region_free(&late->spare);
}

static TF_Code prepare_call(compiler *c, tfc_node *node, tfc_step *step) {
    bool *is_last_use = tfc_region_new(c->region, bool, (size_t)node->input_count);
    step->inputs = tfc_region_new(c->region, const tfc_tensor *, (size_t)node->input_count);
    if (!is_last_use || !step->inputs)
        return tfc_out_of_memory(c->status);
    step->binding = c->layout->nodes[node->id].binding;
    step->call = tfc_call_of(node, &step->binding, &c->run->scope, &c->run->status);
    step->call.in = step->inputs;
    step->call.out = &c->steps->slots[c->notes[node->id].first_slot];
    step->call.is_last_use = is_last_use;
    step->checks_shapes =
        (step->run == tfc_run_unbound || tfc_has_flag(node, TFC_OP_MAKES_OUTPUTS)) && promises_shapes(node);
    TFC_TRY(list_slots(c, node, &step->sources, &step->releases, is_last_use));
    hand_over_lists(c, node, step, is_last_use);
    return TF_OK;
}

static TF_Code prepare_kind(compiler *c, const tfc_node *node, tfc_step *step) {
    const tfc_node_layout *bound = &c->layout->nodes[node->id];
    if (step->run == tfc_run_unbound) {
        step->late = tfc_region_new(c->region, tfc_late_binding, 1);
        if (!step->late || !tfc_region_defer(c->region, free_late_binding, step->late))
            return tfc_out_of_memory(c->status);
    } else if (step->run == tfc_run_branch) {
        c->notes[node->id].sides = step->sides = tfc_region_new(c->region, bool, (size_t)node->output_count);
        if (!step->sides)
            return tfc_out_of_memory(c->status);
    } else if (step->run == tfc_run_loop) {
        step->body = tfc_region_new(c->region, tfc_steps, 1);
        if (!step->body)
            return tfc_out_of_memory(c->status);
        return tfc_compile(node->body, bound->body, c->arena + bound->body_offset, c->run, c->region, step->body,
                           c->status);
    }
    return TF_OK;
}

static TF_Code compile_node(compiler *c, tfc_node *node) {
    node_note *note = &c->notes[node->id];
    TFC_TRY(fill_fixed_slots(c, node));
    if (tfc_is_constant_node(node))
        return TF_OK;
    if (node == node->graph->results)
        return list_slots(c, node, &c->steps->results, &c->steps->held, NULL);

    TFC_TRY(find_gates(c, node));
    bool needs_flag = c->gates.count > 1 || (node->op == &tfc_op__Merge && node->liveness != TFC_ALWAYS_LIVE);
    bool is_start = node == node->graph->arguments;
    tfc_step step = {.run = is_start ? tfc_run_nothing : function_of(node, &c->layout->nodes[node->id]),
                     .gate_count = (int)c->gates.count};
    note->is_live = c->gates.count == 1 ? c->gates.items[0] : NULL;
    if (step.run == tfc_run_nothing && !needs_flag && !(is_start && node->graph->is_loop_body))
        return TF_OK;

    step.gates = tfc_region_copy(c->region, c->gates.items, c->gates.count * sizeof(bool *));
    if (!step.gates || (needs_flag && !(note->is_live = step.is_live = tfc_region_new(c->region, bool, 1))))
        return tfc_out_of_memory(c->status);
    TFC_TRY(prepare_call(c, node, &step));
    TFC_TRY(prepare_kind(c, node, &step));
    c->steps->items[c->steps->count++] = step;
    return TF_OK;
}

static TF_Code compile(compiler *c, const tfc_graph *graph, tfc_region *temporary) {
    tfc_steps *steps = c->steps;
    c->notes = tfc_region_new(temporary, node_note, graph->nodes.count);
    c->sides = tfc_find_sides(graph, temporary);
    if (!c->notes || !c->sides)
        return tfc_out_of_memory(c->status);
    size_t most_steps = 0;
    for (size_t i = 0; i < graph->nodes.count; i++) {
        c->notes[i].first_slot = steps->slot_count;
        steps->slot_count += (size_t)graph->nodes.items[i]->output_count;
        most_steps += !tfc_is_constant_node(graph->nodes.items[i]);
    }
    c->use_counts = tfc_region_new(temporary, size_t, steps->slot_count);
    steps->items = tfc_region_new(c->region, tfc_step, most_steps);
    steps->slots = tfc_region_new(c->region, tfc_slot, steps->slot_count);
    steps->is_heap = tfc_region_new(c->region, bool, steps->slot_count);
    steps->next = tfc_region_new(c->region, tfc_tensor *, (size_t)graph->arguments->output_count);
    if (!c->use_counts || !steps->items || !steps->slots || !steps->is_heap || !steps->next)
        return tfc_out_of_memory(c->status);
    for (size_t i = 0; i < graph->nodes.count; i++)
        TFC_TRY(compile_node(c, graph->nodes.items[i]));
    return TF_OK;
}

TF_Code tfc_compile(const tfc_graph *graph, const tfc_layout *layout, char *arena, tfc_run *run, tfc_region *region,
                    tfc_steps *out, TF_Status *status) {
    *out = (tfc_steps){graph};
    compiler c = {layout, arena, run, region, out, status};
    tfc_region temporary = {0};
    TF_Code code = compile(&c, graph, &temporary);
    tfc_vector_free(&c.gates);
    tfc_region_free(&temporary);
    return code;
}
