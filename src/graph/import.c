/* Import: check the file, choose names, then add the nodes with producers first. */
#include "graph/import.h"

#include "graph/call_shapes.h"
#include "graph/unknown_ops.h"
#include "graph/user_graph.h"
#include "graph/wiring.h"
#include "ir/names.h"

static const char colocation_attr[] = "_class", colocation_mark[] = "loc:@", shapes_attr[] = "_output_shapes";

typedef struct importer {
    tfc_wiring wiring;
    const tfc_graph_def *source;
    const tfc_import_options *options;
    const char *prefix; /* Or NULL. */
    const char **names; /* In the graph, for each definition. */
    tfc_name_set taken;
    tfc_map mappings; /* By mapping_key. */
    bool *is_used;    /* For each mapping. */
    int call_budget;
    tfc_region scratch; /* For one node. */
    TF_Status *status;
} importer;

static TF_Code merge_versions(importer *im) {
    const tfc_versions *theirs = &im->source->versions;
    tfc_versions *ours = &im->wiring.graph->versions;
    if (theirs->producer < 0)
        return tfc_invalid(im, "the graph's version, %d, is negative", theirs->producer);
    if (theirs->min_consumer > TFC_GRAPH_VERSION)
        return tfc_invalid(im, "the graph needs a reader of version %d, but this is %d", theirs->min_consumer,
                           TFC_GRAPH_VERSION);
    int *bad = tfc_region_new(&im->wiring.graph->region, int,
                              (size_t)ours->bad_consumer_count + (size_t)theirs->bad_consumer_count);
    if (!bad)
        return tfc_out_of_memory(im->status);
    tfc_copy(bad, ours->bad_consumers, (size_t)ours->bad_consumer_count * sizeof *bad);
    ours->bad_consumers = bad;
    for (int i = 0; i < theirs->bad_consumer_count; i++) {
        if (theirs->bad_consumers[i] == TFC_GRAPH_VERSION)
            return tfc_invalid(im, "the graph forbids readers of version %d", TFC_GRAPH_VERSION);
        bad[ours->bad_consumer_count++] = theirs->bad_consumers[i];
    }
    ours->producer = TFC_MIN(ours->producer, theirs->producer);
    ours->min_consumer = TFC_MAX(ours->min_consumer, theirs->min_consumer);
    return TF_OK;
}

/* ---- Names ---- */

static TF_Code choose_prefix(importer *im) {
    const char *given = im->options->prefix;
    if (!given || !*given)
        return TF_OK;
    size_t length = strlen(given);
    im->prefix = tfc_region_copy(&im->wiring.region, given, length - (given[length - 1] == '/'));
    if (im->prefix && !tfc_is_valid_node_name(im->prefix))
        return tfc_invalid(im, "the prefix '%s' would make invalid names", given);
    if (im->prefix && im->options->uniquify_prefix)
        im->prefix = tfc_name_set_unused(&im->taken, &im->wiring.region, im->prefix);
    return im->prefix ? TF_OK : tfc_out_of_memory(im->status);
}

/* A new name must differ from the file's other names too. */
static TF_Code rename_clashes(importer *im) {
    int count = im->wiring.count;
    bool *clashes = tfc_region_new(&im->wiring.region, bool, (size_t)count);
    if (!clashes)
        return tfc_out_of_memory(im->status);
    for (int i = 0; i < count; i++)
        clashes[i] = tfc_name_set_has(&im->taken, im->names[i]);
    for (int i = 0; i < count; i++)
        if (!tfc_name_set_add(&im->taken, im->names[i]))
            return tfc_out_of_memory(im->status);
    for (int i = 0; i < count; i++)
        if (clashes[i] && !(im->names[i] = tfc_name_set_unused(&im->taken, &im->wiring.region, im->names[i])))
            return tfc_out_of_memory(im->status);
    return TF_OK;
}

static TF_Code choose_names(importer *im) {
    const tfc_import_options *options = im->options;
    im->names = tfc_region_new(&im->wiring.region, const char *, (size_t)im->wiring.count);
    if (!im->names || ((options->uniquify_names || options->uniquify_prefix) &&
                       !tfc_name_set_add_graph(&im->taken, im->wiring.graph)))
        return tfc_out_of_memory(im->status);
    TFC_TRY(choose_prefix(im));
    for (int i = 0; i < im->wiring.count; i++) {
        const char *name = im->source->nodes[i].name;
        if (!tfc_is_valid_node_name(name))
            return tfc_invalid(im, "'%s' is not a valid name for a node", name);
        if (!*im->source->nodes[i].op)
            return tfc_invalid(im, "node '%s' names no op", name);
        if (!(im->names[i] = im->prefix ? tfc_join_names(&im->wiring.region, im->prefix, name) : name))
            return tfc_out_of_memory(im->status);
    }
    return options->uniquify_names ? rename_clashes(im) : TF_OK;
}

static const char *new_name(const importer *im, const tfc_pending *pending) {
    return im->names[pending - im->wiring.pending];
}

/* ---- Inputs from outside the file ---- */

static TF_Code mapping_key(importer *im, tfc_bytes node, int index, tfc_bytes *out) {
    char *key = tfc_region_alloc(&im->wiring.region, node.size + sizeof index, 1);
    if (!key)
        return tfc_out_of_memory(im->status);
    memcpy(key, &index, sizeof index);
    tfc_copy(key + sizeof index, node.data, node.size);
    *out = (tfc_bytes){key, node.size + sizeof index};
    return TF_OK;
}

static TF_Code index_mappings(importer *im) {
    const tfc_graph *graph = im->wiring.graph;
    im->is_used = tfc_region_new(&im->wiring.region, bool, im->options->mappings.count);
    if (!im->is_used)
        return tfc_out_of_memory(im->status);
    for (size_t i = 0; i < im->options->mappings.count; i++) {
        tfc_input_mapping *mapping = &im->options->mappings.items[i];
        bool is_control = mapping->from.index == TFC_CONTROL;
        if (is_control != (mapping->to.index == TFC_CONTROL))
            return tfc_invalid(im, "the mapping for '%s' joins a control input and a tensor", mapping->from.node);
        if ((is_control ? tfc_graph_check_node(graph, mapping->to.node, im->status)
                        : tfc_graph_check_output(graph, mapping->to, im->status)) != TF_OK)
            return tfc_add_context(im->status, "the mapping for '%s'", mapping->from.node);
        tfc_bytes key;
        TFC_TRY(mapping_key(im, tfc_bytes_of(mapping->from.node), mapping->from.index, &key));
        if (!tfc_map_put(&im->mappings, key, mapping))
            return tfc_out_of_memory(im->status);
    }
    for (size_t i = 0; i < im->options->controls.count; i++)
        TFC_TRY(tfc_graph_check_node(graph, im->options->controls.items[i], im->status));
    return TF_OK;
}

/* *out is NULL if there is none. */
static TF_Code find_mapping(importer *im, tfc_bytes node, int index, const tfc_input_mapping **out) {
    tfc_bytes key = {0};
    if (im->mappings.count > 0)
        TFC_TRY(mapping_key(im, node, index, &key));
    *out = tfc_map_get(&im->mappings, key);
    return TF_OK;
}

static TF_Code supply_input(importer *im, tfc_reference *input) {
    const tfc_input_mapping *mapping;
    TFC_TRY(find_mapping(im, input->name, input->index, &mapping));
    tfc_output from = {0};
    if (mapping) {
        im->is_used[mapping - im->options->mappings.items] = true;
        from = mapping->to;
    } else if (!input->producer && im->options->sees_graph) {
        from = (tfc_output){tfc_graph_find_node(im->wiring.graph, input->name), input->index};
    }
    if (!from.node)
        return TF_OK;
    const tfc_output *kept = tfc_region_copy(&im->wiring.region, &from, sizeof from);
    if (!kept)
        return tfc_out_of_memory(im->status);
    tfc_reference_supply(input, kept, 1);
    input->index = input->index == TFC_CONTROL ? TFC_CONTROL : TFC_WHOLE_LIST;
    return TF_OK;
}

/* ---- Nodes ---- */

static bool renames(const importer *im) {
    return im->prefix || im->options->uniquify_names;
}

/* Colocation names other nodes, which may have been renamed. */
static TF_Code update_colocation(importer *im, const tfc_node_def *def, tfc_attrs *attrs) {
    tfc_region *region = &im->scratch;
    tfc_attr_value groups = tfc_attr_list(*attrs, colocation_attr, TF_ATTR_STRING);
    if (groups.count == 0)
        return TF_OK;
    tfc_bytes *strings = tfc_region_copy(region, groups.strings, (size_t)groups.count * sizeof *strings);
    if (!strings)
        return tfc_out_of_memory(im->status);
    for (int i = 0; i < groups.count; i++) {
        if (strncmp(strings[i].data, colocation_mark, strlen(colocation_mark)) != 0)
            continue;
        const char *name = strings[i].data + strlen(colocation_mark);
        const tfc_pending *other = tfc_map_get(&im->wiring.by_name, tfc_bytes_of(name));
        if (!other && !im->options->ignores_colocation)
            return tfc_invalid(im, "node '%s' is colocated with '%s', which does not exist", def->name, name);
        if (!other || new_name(im, other) == other->def->name)
            continue;
        const char *renamed = tfc_region_printf(region, "%s%s", colocation_mark, new_name(im, other));
        if (!renamed)
            return tfc_out_of_memory(im->status);
        strings[i] = tfc_bytes_of(renamed);
    }
    groups.strings = strings;
    return renames(im) ? tfc_attrs_with(region, *attrs, colocation_attr, &groups, attrs, im->status) : TF_OK;
}

/* Two imports of one loop must not share its frame. */
static TF_Code update_frame(importer *im, const tfc_node_def *def, tfc_attrs *attrs) {
    if (!im->prefix || !tfc_is_flow_op(def->op, "Enter"))
        return TF_OK;
    const char *frame = tfc_join_names(&im->scratch, im->prefix, tfc_attr_string(*attrs, "frame_name").data);
    tfc_bytes *string = tfc_region_new(&im->scratch, tfc_bytes, 1);
    if (!frame || !string)
        return tfc_out_of_memory(im->status);
    *string = tfc_bytes_of(frame);
    const tfc_attr_value value = {TF_ATTR_STRING, false, 1, .strings = string};
    return tfc_attrs_with(&im->scratch, *attrs, "frame_name", &value, attrs, im->status);
}

/* A node with an input from the file inherits the options' control dependencies through it. */
static TF_Code add_controls(const importer *im, const tfc_pending *pending) {
    for (int i = 0; i < pending->def->input_count; i++)
        if (pending->inputs[i].producer && pending->inputs[i].producer->node)
            return TF_OK;
    for (size_t i = 0; i < im->options->controls.count; i++)
        TFC_TRY(tfc_node_follow(pending->node, im->options->controls.items[i], im->status));
    return TF_OK;
}

static TF_Code apply_declared_shapes(const importer *im, tfc_node *node, tfc_attr_value shapes) {
    if (shapes.count < node->output_count)
        return tfc_invalid(im, "there are %d shapes for %d outputs", shapes.count, node->output_count);
    for (int i = 0; i < node->output_count; i++)
        TFC_TRY(tfc_output_refine_shape((tfc_output){node, i}, shapes.shapes[i], im->status));
    return TF_OK;
}

/* With no signature to say, a node has the outputs that the file declares or uses. */
static int guess_output_count(const tfc_pending *pending, const tfc_attr_value *shapes) {
    enum { MOST_OUTPUTS = 256 };
    int count = shapes ? shapes->count : 1;
    for (const tfc_reference *use = pending->waiting; use && !shapes; use = use->next_waiting)
        count = TFC_MAX(count, TFC_MIN(use->index, MOST_OUTPUTS - 1) + 1);
    return count;
}

static TF_Code add_node(importer *im, tfc_pending *pending) {
    const tfc_node_def *def = pending->def;
    tfc_node_spec spec = {def->op, new_name(im, pending), *def->device ? def->device : im->options->default_device,
                          def->attrs, .is_lasting = im->options->source_lasts && !renames(im)};
    tfc_region_reset(&im->scratch);
    const tfc_attr_value *shapes = tfc_attr_find(def->attrs, shapes_attr);
    if (shapes && !(shapes->is_list && (shapes->count == 0 || shapes->type == TF_ATTR_SHAPE)))
        shapes = NULL;
    if (shapes)
        TFC_TRY(tfc_attrs_with(&im->scratch, spec.attrs, shapes_attr, NULL, &spec.attrs, im->status));
    TFC_TRY(update_colocation(im, def, &spec.attrs));
    TFC_TRY(update_frame(im, def, &spec.attrs));
    pending->is_stand_in = im->options->keeps_unknown_ops && tfc_is_unknown_op(im->wiring.graph->library, def->op);
    if (pending->is_stand_in)
        pending->stand_in_outputs = guess_output_count(pending, shapes);
    TFC_TRY(tfc_wiring_add(&im->wiring, pending, spec));

    tfc_node *node = pending->node;
    if (im->options->keeps_unknown_ops)
        tfc_type_inputs_from_stand_ins(node);
    if (node->def->removed_in > 0 && im->source->versions.producer >= node->def->removed_in)
        return tfc_fail(im->status, TF_UNIMPLEMENTED, "node '%s': %s was removed in graph version %d, and this is %d",
                        node->name, def->op, node->def->removed_in, im->source->versions.producer);
    TFC_TRY(add_controls(im, pending));
    TFC_TRY(tfc_node_register(node, im->status));
    /* Shape functions check all that kernels need, and a branch that is never taken need not pass. */
    TF_Code code = tfc_infer_static_shapes(node, im->status);
    TFC_TRY(node->is_conditional ? tfc_forgive(code, im->status) : code);
    if (!shapes) /* Exported models declare them, and their functions need not be decoded yet. */
        return tfc_infer_call_shapes(node, &im->call_budget, im->status);
    if (apply_declared_shapes(im, node, *shapes) != TF_OK)
        return tfc_add_context(im->status, "node '%s' (%s): attribute '%s'", node->name, def->op, shapes_attr);
    return TF_OK;
}

/* ---- Results ---- */

static tfc_node *imported_node(const importer *im, const char *name) {
    const tfc_pending *pending = tfc_map_get(&im->wiring.by_name, tfc_bytes_of(name));
    return pending ? pending->node : NULL;
}

static bool file_has(const importer *im, tfc_tensor_name name) {
    const tfc_node *node = imported_node(im, name.node);
    return node && name.index >= TFC_CONTROL && name.index < node->output_count;
}

static TF_Code collect_results(importer *im, const tfc_import_results *results) {
    const tfc_import_options *options = im->options;
    const tfc_input_mapping *mapping;
    for (size_t i = 0; i < options->wanted_outputs.count; i++) {
        tfc_tensor_name name = options->wanted_outputs.items[i];
        TFC_TRY(find_mapping(im, tfc_bytes_of(name.node), name.index, &mapping));
        if (!mapping && !file_has(im, name))
            return tfc_invalid(im, "the output '%s:%d' was asked for, but does not exist", name.node, name.index);
        results->outputs[i] = mapping ? mapping->to : (tfc_output){imported_node(im, name.node), name.index};
    }
    for (size_t i = 0; i < options->wanted_nodes.count; i++)
        if (!(results->nodes[i] = imported_node(im, options->wanted_nodes.items[i])))
            return tfc_invalid(im, "the node '%s' was asked for, but does not exist", options->wanted_nodes.items[i]);
    for (size_t i = 0; results->is_missing && i < options->mappings.count; i++) {
        tfc_tensor_name name = options->mappings.items[i].from;
        TFC_TRY(find_mapping(im, tfc_bytes_of(name.node), name.index, &mapping));
        results->is_missing[i] = mapping == &options->mappings.items[i] && !im->is_used[i] && !file_has(im, name);
    }
    return TF_OK;
}

static TF_Code import(importer *im, const tfc_import_results *results) {
    tfc_wiring *wiring = &im->wiring;
    TFC_TRY(merge_versions(im));
    TFC_TRY(index_mappings(im));
    TFC_TRY(tfc_wiring_start(wiring, im->source->node_count, im->source->nodes));
    TFC_TRY(choose_names(im));
    if (!tfc_map_reserve(&wiring->graph->names, wiring->graph->names.count + (size_t)wiring->count))
        return tfc_out_of_memory(im->status);
    for (int n = 0; n < wiring->count; n++)
        for (int i = 0; i < wiring->pending[n].def->input_count; i++)
            TFC_TRY(supply_input(im, &wiring->pending[n].inputs[i]));
    TFC_TRY(tfc_wiring_sort(wiring));
    TFC_TRY(tfc_library_add_all(wiring->graph->library, im->source, im->status));
    for (int n = 0; n < wiring->count; n++)
        if (add_node(im, wiring->sorted[n]) != TF_OK)
            return tfc_name_unknown_ops(wiring->graph->library, wiring->count, im->source->nodes, im->status);
    for (int n = 0; n < wiring->count; n++)
        if (wiring->sorted[n]->is_stand_in)
            tfc_finish_stand_in(wiring->sorted[n]->node);
    TFC_TRY(tfc_wiring_close_loops(wiring));
    return results ? collect_results(im, results) : TF_OK;
}

TF_Code tfc_graph_import(tfc_graph *graph, const tfc_graph_def *source, const tfc_import_options *options,
                         const tfc_import_results *results, TF_Status *status) {
    static const tfc_import_options defaults;
    importer im = {{graph, false, status},
                   source,
                   options ? options : &defaults,
                   .call_budget = TFC_CALL_SHAPES_BUDGET,
                   .status = status};
    const tfc_graph_mark mark = tfc_graph_mark_now(graph);
    TF_Code code = import(&im, results);
    if (code != TF_OK)
        tfc_graph_roll_back(graph, &mark);
    tfc_region_free(&im.scratch);
    tfc_map_free(&im.mappings);
    tfc_name_set_free(&im.taken);
    tfc_wiring_free(&im.wiring);
    return code;
}
