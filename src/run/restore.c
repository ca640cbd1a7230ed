/* A SavedModel initialises itself: its graph has nodes for that, which are fed the paths of its files. */
#include "run/restore.h"

#include "format/checkpoint/checkpoint.h"
#include "format/proto/graph_def.h"
#include "graph/import.h"
#include "graph/user_graph.h"
#include "ir/names.h"
#include "tensor/string.h"
#include "tensor/variable.h"
#include "tensor/weight.h"

static void note_constants_stored(const tfc_graph *graph) {
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const tfc_node *node = graph->nodes.items[i];
        const tfc_tensor *value = node && tfc_node_is(node, "Const") ? tfc_attr_tensor(node->attrs, "value") : NULL;
        if (value && tfc_tensor_is_weight(value))
            tfc_weight_note_stored(value);
    }
}

/* The nodes keep the names and the attributes that are decoded, so those go straight into the graph's memory. */
static TF_Code import_locked(tfc_graph *graph, tfc_bytes graph_def, bool is_own_copy, bool keeps_unknown_ops,
                             TF_Status *status) {
    if (graph->names.count > 0)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "a model can be loaded only into an empty graph");
    tfc_graph_def source;
    TFC_TRY(tfc_decode_graph_def_lazily(graph_def, is_own_copy, &graph->region, &source, status));
    const tfc_import_options options = {.keeps_unknown_ops = keeps_unknown_ops, .source_lasts = true};
    TFC_TRY(tfc_graph_import(graph, &source, &options, NULL, status));
    if (TFC_REDUCED_PRECISION)
        note_constants_stored(graph);
    return TF_OK;
}

TF_Code tfc_import_model_graph(tfc_session *session, tfc_bytes graph_def, bool keeps_unknown_ops, TF_Status *status) {
    tfc_graph *graph = tfc_session_graph(session);
    const tfc_files *files = tfc_session_runtime(session)->files;
    tfc_lock(&graph->lock);
    const TF_Code code = import_locked(graph, graph_def, !files || !files->in_memory, keeps_unknown_ops, status);
    tfc_unlock(&graph->lock);
    return code;
}

static TF_Code find_node(const tfc_graph *graph, const char *name, tfc_output *out, TF_Status *status) {
    out->index = 0;
    out->node = tfc_graph_find_node(graph, tfc_split_tensor_name(name, &out->index));
    return out->node ? TF_OK : tfc_fail(status, TF_NOT_FOUND, "the graph has no node '%s'", name);
}

TF_Code tfc_find_tensor(const tfc_graph *graph, const char *name, tfc_output *out, TF_Status *status) {
    TFC_TRY(find_node(graph, name, out, status));
    if (out->index < 0 || out->index >= out->node->output_count)
        return tfc_fail(status, TF_NOT_FOUND, "there is no tensor '%s': the node has %d outputs", name,
                        out->node->output_count);
    return TF_OK;
}

/* A run whose feeds are paths. */
typedef struct loading {
    tfc_session *session;
    const tfc_load_request *request;
    tfc_region region;
    int feed_count;
    tfc_output *feeds;
    tfc_tensor **paths;
    TF_Status *status;
} loading;

static TF_Code feed_path(loading *l, const char *tensor, const char *path) {
    tfc_graph *graph = tfc_session_graph(l->session);
    tfc_lock(&graph->lock);
    TF_Code code = tfc_find_tensor(graph, tensor, &l->feeds[l->feed_count], l->status);
    tfc_unlock(&graph->lock);
    TFC_TRY(code);
    for (int i = 0; i < l->feed_count; i++) /* Some writers list an asset twice. */
        if (tfc_output_equal(l->feeds[i], l->feeds[l->feed_count]))
            return TF_OK;
    tfc_tensor **value = &l->paths[l->feed_count++];
    TFC_TRY(tfc_tensor_new(TF_STRING, TFC_SCALAR, value, l->status));
    if (!tfc_region_defer(&l->region, tfc_tensor_release, *value))
        return tfc_out_of_memory(l->status);
    return tfc_string_assign((*value)->data, tfc_bytes_of(path), l->status);
}

static TF_Code run_node(loading *l, const char *name, bool only_moves_data) {
    tfc_graph *graph = tfc_session_graph(l->session);
    tfc_output target;
    tfc_lock(&graph->lock);
    TF_Code code = find_node(graph, name, &target, l->status);
    tfc_unlock(&graph->lock);
    TFC_TRY(code);
    const tfc_request request = {.feed_count = l->feed_count,
                                 .feeds = l->feeds,
                                 .target_count = 1,
                                 .targets = &target.node,
                                 .only_moves_data = only_moves_data};
    code = tfc_session_run(l->session, &request, (const tfc_tensor *const *)l->paths, NULL, l->request->options,
                           l->status);
    tfc_session_forget_plans(l->session);
    return code;
}

static bool has_variables(tfc_graph *graph) {
    bool found = false;
    tfc_lock(&graph->lock);
    for (size_t i = 0; !found && i < graph->nodes.count; i++) {
        const tfc_node *node = graph->nodes.items[i];
        found = node &&
                (tfc_node_is(node, "VarHandleOp") || tfc_node_is(node, "VariableV2") || tfc_node_is(node, "Variable"));
    }
    tfc_unlock(&graph->lock);
    return found;
}

static TF_Code restore_variables(loading *l, const tfc_meta_graph *meta) {
    const char *index = tfc_bundle_index_path(&l->region, meta->checkpoint);
    if (!index)
        return tfc_out_of_memory(l->status);
    if (l->request->location.form == TFC_TRAINING_CHECKPOINT ||
        tfc_path_kind_of(tfc_session_runtime(l->session)->files, index) != TFC_PATH_MISSING) {
        TFC_TRY(feed_path(l, meta->filename_tensor, meta->checkpoint));
        return run_node(l, meta->restore_op, true);
    }
    if (l->request->requires_checkpoint && has_variables(tfc_session_graph(l->session)))
        return tfc_fail(l->status, TF_NOT_FOUND,
                        "%s is missing. A SavedModel is its whole folder, not saved_model.pb alone", index);
    return TF_OK;
}

static TF_Code initialise(loading *l, const tfc_meta_graph *meta) {
    l->feeds = tfc_region_new(&l->region, tfc_output, meta->asset_count + 1);
    l->paths = tfc_region_new(&l->region, tfc_tensor *, meta->asset_count + 1);
    if (!l->feeds || !l->paths)
        return tfc_out_of_memory(l->status);
    for (size_t i = 0; i < meta->asset_count; i++)
        TFC_TRY(feed_path(l, meta->assets[i].tensor, meta->assets[i].path));
    int asset_feeds = l->feed_count;

    if (meta->restore_op && restore_variables(l, meta) != TF_OK)
        return tfc_add_context(l->status, "while restoring the variables");
    if (TFC_REDUCED_PRECISION)
        tfc_note_variables_stored(&tfc_session_runtime(l->session)->resources);
    l->feed_count = asset_feeds;
    if (meta->init_op && *meta->init_op && run_node(l, meta->init_op, false) != TF_OK)
        return tfc_add_context(l->status, "while initialising the model");
    return TF_OK;
}

/* The file is dropped before the weights are read, to lower the peak of memory. */
static TF_Code import(const loading *l, tfc_region *region, tfc_meta_graph *meta) {
    const tfc_load_request *request = l->request;
    tfc_region file = {0};
    TF_Code code = tfc_read_meta_graph(tfc_session_runtime(l->session)->files, &request->location, request->tags,
                                       region, &file, meta, l->status);
    if (code == TF_OK && request->meta_graph_def) {
        tfc_text_append(request->meta_graph_def, meta->bytes.data, meta->bytes.size);
        code = request->meta_graph_def->failed ? tfc_out_of_memory(l->status) : TF_OK;
    }
    if (code == TF_OK)
        code = tfc_import_model_graph(l->session, meta->graph_def, request->graph_only, l->status);
    meta->bytes = meta->graph_def = (tfc_bytes){0};
    tfc_region_free(&file);
    return code;
}

TF_Code tfc_load_saved_model(tfc_session *session, const tfc_load_request *request, tfc_region *region,
                             tfc_meta_graph *meta, TF_Status *status) {
    tfc_graph *graph = tfc_session_graph(session);
    tfc_lock(&graph->lock);
    const tfc_graph_mark mark = tfc_graph_mark_now(graph);
    tfc_unlock(&graph->lock);

    loading l = {session, request, .status = status};
    TFC_TRY(import(&l, region, meta));
    TF_Code code = request->graph_only ? TF_OK : initialise(&l, meta);
    tfc_region_free(&l.region);
    if (code != TF_OK) {
        tfc_lock(&graph->lock);
        tfc_graph_roll_back(graph, &mark);
        tfc_unlock(&graph->lock);
    }
    return code;
}
