/* Names are resolved once, through a map, and the order comes from Kahn's algorithm: no recursion, whatever the depth.
 */
#include "graph/wiring.h"

#include "graph/unknown_ops.h"
#include "graph/user_graph.h"
#include "ir/names.h"

tfc_reference tfc_wiring_parse(const tfc_wiring *wiring, const char *text) {
    tfc_reference reference = {.text = text, .index = wiring->in_function ? TFC_WHOLE_LIST : 0};
    reference.name = tfc_split_tensor_name(text, &reference.index);
    const char *colon = wiring->in_function ? memchr(reference.name.data, ':', reference.name.size) : NULL;
    if (colon) {
        size_t before = (size_t)(colon - reference.name.data);
        reference.arg = (tfc_bytes){colon + 1, reference.name.size - before - 1};
        reference.name.size = before;
    }
    /* In a function, a bare name is one of its arguments. */
    if (!wiring->in_function || colon || reference.index == TFC_CONTROL)
        reference.producer = tfc_map_get(&wiring->by_name, reference.name);
    return reference;
}

static TF_Code parse_inputs(tfc_wiring *wiring, tfc_pending *pending) {
    const tfc_node_def *def = pending->def;
    pending->inputs = tfc_region_new(&wiring->region, tfc_reference, (size_t)def->input_count);
    if (!pending->inputs)
        return tfc_out_of_memory(wiring->status);
    for (int i = 0; i < def->input_count; i++) {
        pending->inputs[i] = tfc_wiring_parse(wiring, def->inputs[i]);
        pending->inputs[i].consumer = pending;
        if (i > 0 && pending->inputs[i - 1].index == TFC_CONTROL && pending->inputs[i].index != TFC_CONTROL)
            return tfc_invalid(wiring, "node '%s': the input '%s' follows a control input", def->name, def->inputs[i]);
    }
    return TF_OK;
}

TF_Code tfc_wiring_start(tfc_wiring *wiring, int count, const tfc_node_def *defs) {
    wiring->pending = tfc_region_new(&wiring->region, tfc_pending, (size_t)count);
    wiring->sorted = tfc_region_new(&wiring->region, tfc_pending *, (size_t)count);
    if (!wiring->pending || !wiring->sorted || !tfc_map_reserve(&wiring->by_name, (size_t)count))
        return tfc_out_of_memory(wiring->status);
    wiring->count = count;
    for (int i = 0; i < count; i++) {
        wiring->pending[i].def = &defs[i];
        if (!tfc_map_put(&wiring->by_name, tfc_bytes_of(defs[i].name), &wiring->pending[i]))
            return tfc_out_of_memory(wiring->status);
        if (wiring->by_name.count != (size_t)i + 1)
            return tfc_invalid(wiring, "two nodes are named '%s'", defs[i].name);
    }
    for (int i = 0; i < count; i++)
        TFC_TRY(parse_inputs(wiring, &wiring->pending[i]));
    return TF_OK;
}

void tfc_wiring_free(tfc_wiring *wiring) {
    tfc_vector_free(&wiring->inputs);
    tfc_map_free(&wiring->by_name);
    tfc_region_free(&wiring->region);
}

static bool is_back_edge(const tfc_reference *input) {
    return input->index != TFC_CONTROL && tfc_is_flow_op(input->consumer->def->op, "Merge") &&
           tfc_is_flow_op(input->producer->def->op, "NextIteration");
}

static TF_Code await_inputs(const tfc_wiring *wiring, tfc_pending *pending) {
    for (int i = 0; i < pending->def->input_count; i++) {
        tfc_reference *input = &pending->inputs[i];
        if (!input->producer && !input->supplied)
            return tfc_invalid(wiring, "node '%s': its input '%s' does not exist", pending->def->name, input->text);
        if (!input->producer || is_back_edge(input))
            continue;
        input->next_waiting = input->producer->waiting;
        input->producer->waiting = input;
        pending->unmet++;
    }
    return TF_OK;
}

/* The nodes that are ready, with the earliest definition on top. */
typedef struct heap {
    tfc_pending **items;
    size_t count;
} heap;

static void heap_push(heap *ready, tfc_pending *pending) {
    size_t hole = ready->count++;
    for (; hole > 0 && ready->items[(hole - 1) / 2] > pending; hole = (hole - 1) / 2)
        ready->items[hole] = ready->items[(hole - 1) / 2];
    ready->items[hole] = pending;
}

static tfc_pending *heap_pop(heap *ready) {
    tfc_pending *top = ready->items[0], *last = ready->items[--ready->count];
    size_t hole = 0;
    for (size_t child; (child = 2 * hole + 1) < ready->count; hole = child) {
        child += child + 1 < ready->count && ready->items[child + 1] < ready->items[child];
        if (last < ready->items[child])
            break;
        ready->items[hole] = ready->items[child];
    }
    ready->items[hole] = last;
    return top;
}

TF_Code tfc_wiring_sort(tfc_wiring *wiring) {
    heap ready = {tfc_region_new(&wiring->region, tfc_pending *, (size_t)wiring->count)};
    if (!ready.items)
        return tfc_out_of_memory(wiring->status);
    for (int i = 0; i < wiring->count; i++) {
        TFC_TRY(await_inputs(wiring, &wiring->pending[i]));
        if (wiring->pending[i].unmet == 0)
            heap_push(&ready, &wiring->pending[i]);
    }
    for (int done = 0; ready.count > 0; done++) {
        wiring->sorted[done] = heap_pop(&ready);
        for (tfc_reference *input = wiring->sorted[done]->waiting; input; input = input->next_waiting)
            if (--input->consumer->unmet == 0)
                heap_push(&ready, input->consumer);
    }
    for (int i = 0; i < wiring->count; i++)
        if (wiring->pending[i].unmet > 0)
            return tfc_invalid(wiring, "node '%s' is in a cycle, or depends on one", wiring->pending[i].def->name);
    return TF_OK;
}

TF_Code tfc_wiring_resolve(const tfc_wiring *wiring, const tfc_reference *reference, tfc_outputs *out) {
    tfc_node *node = reference->producer ? reference->producer->node : NULL;
    tfc_span span = {0, node ? node->output_count : reference->supplied_count};
    if (node && reference->arg.data) {
        const tfc_arg_def *arg = tfc_find_arg(node->def->outputs, node->def->output_count, reference->arg);
        if (!arg)
            return tfc_invalid(wiring, "'%s' names no output of %s", reference->text, node->def->name);
        span = tfc_node_arg_span(node, node->def->outputs, arg);
    }
    if (reference->index != TFC_WHOLE_LIST) {
        if (reference->index < 0 || reference->index >= span.count)
            return tfc_invalid(wiring, "'%s' is not among the %d tensors there", reference->text, span.count);
        span = (tfc_span){span.first + reference->index, 1};
    }
    for (int i = span.first; i < span.first + span.count; i++)
        if (!tfc_vector_push(out, node ? (tfc_output){node, i} : reference->supplied[i]))
            return tfc_out_of_memory(wiring->status);
    return TF_OK;
}

static bool is_open(const tfc_reference *input) {
    return input->producer && !input->producer->node;
}

static TF_Code gather_inputs(tfc_wiring *wiring, tfc_pending *pending) {
    wiring->inputs.count = 0;
    for (int i = 0; i < pending->def->input_count && pending->inputs[i].index != TFC_CONTROL; i++) {
        tfc_reference *input = &pending->inputs[i];
        input->open_input = is_open(input) ? (int)wiring->inputs.count : -1;
        if (!is_open(input))
            TFC_TRY(tfc_wiring_resolve(wiring, input, &wiring->inputs));
        else if (!tfc_vector_push(&wiring->inputs, (tfc_output){0}))
            return tfc_out_of_memory(wiring->status);
    }
    return TF_OK;
}

TF_Code tfc_wiring_add(tfc_wiring *wiring, tfc_pending *pending, tfc_node_spec spec) {
    if ((!wiring->allows_internal_ops && tfc_check_public_type(spec.type, wiring->status) != TF_OK) ||
        gather_inputs(wiring, pending) != TF_OK)
        return tfc_add_context(wiring->status, "node '%s' (%s)", spec.name, spec.type);
    spec.input_count = (int)wiring->inputs.count;
    spec.inputs = wiring->inputs.items;
    spec.alike = pending[-pending->def->alike_before].node;
    if (pending->is_stand_in)
        TFC_TRY(tfc_add_stand_in(wiring->graph, &spec, pending->stand_in_outputs, &pending->node, wiring->status));
    else
        TFC_TRY(tfc_graph_add_node(wiring->graph, &spec, &pending->node, wiring->status));
    for (int i = 0; i < pending->def->input_count; i++) {
        const tfc_reference *input = &pending->inputs[i];
        if (input->index != TFC_CONTROL)
            continue;
        if (input->producer)
            TFC_TRY(tfc_node_follow(pending->node, input->producer->node, wiring->status));
        for (int j = 0; j < input->supplied_count; j++)
            TFC_TRY(tfc_node_follow(pending->node, input->supplied[j].node, wiring->status));
    }
    return TF_OK;
}

TF_Code tfc_wiring_close_loops(tfc_wiring *wiring) {
    for (tfc_pending *pending = wiring->pending; pending != wiring->pending + wiring->count; pending++) {
        for (int i = 0; i < pending->def->input_count; i++) {
            const tfc_reference *input = &pending->inputs[i];
            if (input->index == TFC_CONTROL || input->open_input < 0)
                continue;
            wiring->inputs.count = 0;
            if (tfc_wiring_resolve(wiring, input, &wiring->inputs) != TF_OK)
                return tfc_blame_node(pending->node, wiring->status);
            TFC_TRY(tfc_node_rewire(pending->node, input->open_input, wiring->inputs.items[0], wiring->status));
        }
    }
    return TF_OK;
}
