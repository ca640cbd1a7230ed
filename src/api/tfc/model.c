/* Opening a tfc_model, and finding its signatures and their tensors. */
#include "api/tfc/model.h"

#include "format/model_file.h"
#include "graph/user_graph.h"
#include "run/likely_signature.h"

static const tfc_model_options default_options;

static TF_Code start_session(tfc_model *model, const tfc_model_options *options, TF_Status *status) {
    for (size_t i = 0; i < TFC_COUNT_OF(options->reserved); i++)
        if (options->reserved[i] != 0)
            return tfc_fail(status, TF_INVALID_ARGUMENT, "the options' reserved fields must be zero");
    if (options->threads < 0 || options->timeout_ms < 0)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "the thread count and the timeout cannot be negative");
    tfc_config config = {.threads = options->threads, .timeout_ms = options->timeout_ms};
    TFC_TRY(tfc_choose_precision(&config, options->precision, status));
    tfc_graph *graph = tfc_user_graph_new();
    tfc_runtime *runtime = graph ? tfc_runtime_new(&config) : NULL;
    if (runtime) {
        runtime->files = &model->files;
        model->session = tfc_session_new(graph, runtime);
        tfc_runtime_release(runtime);
    }
    tfc_graph_release(graph);
    return model->session ? TF_OK : tfc_out_of_memory(status);
}

static TF_Code split_tags(const char *text, tfc_region *region, tfc_tags *tags, TF_Status *status) {
    *tags = (tfc_tags){text ? 0 : -1};
    if (!text)
        return TF_OK;
    char *rest = tfc_region_strdup(region, text);
    const char **items = tfc_region_new(region, const char *, strlen(text));
    if (!rest || !items)
        return tfc_out_of_memory(status);
    for (const char *tag; (tag = strsep(&rest, ", "));)
        if (*tag)
            items[tags->count++] = tag;
    tags->items = items;
    return TF_OK;
}

static TF_Code confine(tfc_model *model, const char *folder, const tfc_model_options *options, TF_Status *status) {
    if (!options->confined || model->files.in_memory ||
        tfc_path_kind_of(NULL, *folder ? folder : ".") != TFC_PATH_FOLDER)
        return TF_OK; /* Without a folder there is no model to load. */
    return tfc_resolve_path(&model->region, folder, &model->files.folder, status);
}

static TF_Code load_saved_model(tfc_model *model, const char *folder, const tfc_model_options *options,
                                TF_Status *status) {
    tfc_load_request request = {folder, .graph_only = options->inspect_only, .requires_checkpoint = true};
    TFC_TRY(split_tags(options->tags, &model->region, &request.tags, status));
    TFC_TRY(confine(model, folder, options, status));
    tfc_meta_graph meta;
    TFC_TRY(tfc_load_saved_model(model->session, &request, &model->region, &meta, status));
    model->signatures = meta.signatures;
    model->signature_count = (int)meta.signature_count;
    return TF_OK;
}

static TF_Code load_graph_def(tfc_model *model, const char *path, const tfc_model_options *options, TF_Status *status) {
    tfc_graph *graph = tfc_session_graph(model->session);
    tfc_region file = {0};
    tfc_bytes bytes;
    TF_Code code = tfc_read_graph_def_file(model->files.in_memory ? &model->files : NULL, path, &file, &bytes, status);
    if (code == TF_OK && tfc_import_model_graph(graph, bytes, options->inspect_only, status) != TF_OK)
        code = tfc_add_context(status, "%s", path);
    tfc_region_free(&file);
    TFC_TRY(code);
    if (graph->names.count == 0)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "%s has no nodes: it is probably not a GraphDef", path);
    tfc_signature *signature = tfc_region_new(&model->region, tfc_signature, 1);
    model->signatures = signature;
    model->signature_count = 1;
    return signature ? tfc_likely_signature(graph, &model->region, signature, status) : tfc_out_of_memory(status);
}

/* `path` is a SavedModel's folder or its main file, or a GraphDef. */
static TF_Code load_path(tfc_model *model, const char *path, const tfc_model_options *options, TF_Status *status) {
    TFC_TRY(start_session(model, options, status));
    tfc_path_kind kind = tfc_path_kind_of(&model->files, path);
    if (kind == TFC_PATH_FOLDER)
        return load_saved_model(model, path, options, status);
    if (kind == TFC_PATH_MISSING)
        return tfc_fail(status, TF_NOT_FOUND, "%s does not exist, or cannot be reached", path);
    const char *folder = tfc_folder_of(&model->region, path);
    if (!folder)
        return tfc_out_of_memory(status);
    if (tfc_names_saved_model_file(path))
        return load_saved_model(model, folder, options, status);
    TFC_TRY(confine(model, folder, options, status));
    return load_graph_def(model, path, options, status);
}

static TF_Code load(tfc_model *model, const char *path, const tfc_model_options *options, TF_Status *status) {
    if (options->memory_limit > 0 && !(model->budget = tfc_budget_new(options->memory_limit)))
        return tfc_out_of_memory(status);
    tfc_budget *outer = tfc_budget_enter(model->budget);
    TF_Code code = load_path(model, path, options, status);
    tfc_budget_leave(outer, status);
    return code;
}

static tfc_model *keep_if_loaded(tfc_model *model, TF_Code code) {
    if (code == TF_OK)
        return model;
    tfc_model_close(model);
    return NULL;
}

tfc_model *tfc_model_open(const char *path, const tfc_model_options *options, TF_Status *status) {
    if (!tfc_enter(path, "path", status))
        return NULL;
    tfc_model *model = tfc_calloc(1, sizeof *model);
    return keep_if_loaded(model, model ? load(model, path, options ? options : &default_options, status)
                                       : tfc_out_of_memory(status));
}

static TF_Code load_from_memory(tfc_model *model, const tfc_model_file *files, int count,
                                const tfc_model_options *options, TF_Status *status) {
    const char *main_file = NULL;
    for (int i = 0; i < count; i++) {
        if (!files[i].name || (!files[i].data && files[i].size > 0))
            return tfc_fail(status, TF_INVALID_ARGUMENT, "the name or the data of file %d is NULL", i);
        if (count == 1 || tfc_names_saved_model_file(files[i].name))
            main_file = files[i].name;
    }
    if (!main_file)
        return tfc_fail(status, TF_NOT_FOUND, "none of the files is named saved_model.pb or saved_model.pbtxt");
    model->files = (tfc_files){.in_memory = true, .memory_files = files, .memory_file_count = (size_t)count};
    TF_Code code = load(model, main_file, options, status);
    model->files.memory_file_count = 0;
    return code;
}

tfc_model *tfc_model_open_memory(const tfc_model_file *files, int count, const tfc_model_options *options,
                                 TF_Status *status) {
    if (!tfc_enter(files, "array of files", status))
        return NULL;
    tfc_model *model = tfc_calloc(1, sizeof *model);
    return keep_if_loaded(model,
                          model ? load_from_memory(model, files, count, options ? options : &default_options, status)
                                : tfc_out_of_memory(status));
}

void tfc_model_close(tfc_model *model) {
    if (!model)
        return;
    if (model->session)
        tfc_session_free(model->session);
    tfc_region_free(&model->region);
    tfc_budget_release(model->budget);
    tfc_free(model);
}

TF_Graph *tfc_model_graph(const tfc_model *model) {
    return model ? (TF_Graph *)tfc_session_graph(model->session) : NULL;
}

const tfc_signature *tfc_model_signatures(const tfc_model *model, int *count) {
    if (count)
        *count = model ? model->signature_count : 0;
    return model ? model->signatures : NULL;
}

/* Ports and signatures both begin with their key. */
static TF_Code refuse_key(const char *what, const char *key, const void *items, int count, size_t item_size,
                          TF_Status *status) {
    tfc_text keys = {0};
    for (int i = 0; i < count; i++)
        tfc_text_printf(&keys, "%s'%s'", i > 0 ? ", " : "",
                        *(const char *const *)((const char *)items + (size_t)i * item_size));
    tfc_status_set(status, TF_NOT_FOUND, "there is no %s '%s'. The choices are: %s", what, key,
                   count > 0 ? tfc_text_bytes(&keys).data : "none");
    tfc_text_free(&keys);
    return TF_NOT_FOUND;
}

const tfc_signature *tfc_model_signature(const tfc_model *model, const char *key, TF_Status *status) {
    static const tfc_signature no_ports = {""};
    if (!tfc_enter(model, "model", status))
        return NULL;
    if (!key && model->signature_count <= 1)
        return model->signature_count == 1 ? model->signatures : &no_ports;
    key = key ? key : "serving_default";
    for (int i = 0; i < model->signature_count; i++)
        if (strcmp(model->signatures[i].key, key) == 0)
            return &model->signatures[i];
    refuse_key("signature", key, model->signatures, model->signature_count, sizeof(tfc_signature), status);
    return NULL;
}

TF_Code tfc_model_find(const tfc_model *model, const tfc_signature *signature, bool is_input, const char *key,
                       int position, tfc_output *out, TF_Status *status) {
    const tfc_graph *graph = tfc_session_graph(model->session);
    const char *what = is_input ? "input" : "output";
    const tfc_port *ports = is_input ? signature->inputs : signature->outputs;
    int count = is_input ? signature->input_count : signature->output_count;
    if (!key && position >= count)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "%s %d has no key, and the signature has only %d", what, position,
                        count);
    if (position < count && (!key || strcmp(ports[position].key, key) == 0))
        return tfc_find_tensor(graph, ports[position].tensor, out, status);
    for (int i = 0; i < count; i++)
        if (strcmp(ports[i].key, key) == 0)
            return tfc_find_tensor(graph, ports[i].tensor, out, status);
    if (tfc_find_tensor(graph, key, out, status) == TF_OK)
        return TF_OK;
    return refuse_key(what, key, ports, count, sizeof *ports, status);
}

TF_Code tfc_new_request(tfc_region *region, int feed_count, int fetch_count, tfc_request *request, tfc_output **ends,
                        TF_Status *status) {
    if (feed_count < 0 || fetch_count < 0)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "a count of inputs or outputs is negative");
    *ends = tfc_region_new(region, tfc_output, (size_t)feed_count + (size_t)fetch_count);
    if (!*ends)
        return tfc_out_of_memory(status);
    *request = (tfc_request){
        .feed_count = feed_count, .fetch_count = fetch_count, .feeds = *ends, .fetches = *ends + feed_count};
    return TF_OK;
}
