/* Importing a GraphDef, with its options and results. */
#include "graph/import.h"

#include "api/handles.h"
#include "format/proto/graph_def.h"
#include "tensorflow/c/c_api_experimental.h"

struct TF_ImportGraphDefOptions {
    tfc_import_options options;
    tfc_region strings;
    bool lacked_memory; /* The setters cannot report it, so the import does. */
};

struct TF_ImportGraphDefResults {
    tfc_region region;
    tfc_import_results found;
    int output_count, node_count, missing_count;
    const char **missing_names;
    int *missing_indexes;
};

TF_ImportGraphDefOptions *TF_NewImportGraphDefOptions(void) {
    return tfc_calloc(1, sizeof(TF_ImportGraphDefOptions));
}

void TF_DeleteImportGraphDefOptions(TF_ImportGraphDefOptions *opts) {
    if (!opts)
        return;
    tfc_vector_free(&opts->options.mappings);
    tfc_vector_free(&opts->options.controls);
    tfc_vector_free(&opts->options.wanted_outputs);
    tfc_vector_free(&opts->options.wanted_nodes);
    tfc_region_free(&opts->strings);
    tfc_free(opts);
}

static const char *keep(TF_ImportGraphDefOptions *opts, const char *text) {
    const char *copy = tfc_region_strdup(&opts->strings, text ? text : "");
    opts->lacked_memory |= !copy;
    return copy;
}

void TF_ImportGraphDefOptionsSetPrefix(TF_ImportGraphDefOptions *opts, const char *prefix) {
    opts->options.prefix = keep(opts, prefix);
}

void TF_ImportGraphDefOptionsSetDefaultDevice(TF_ImportGraphDefOptions *opts, const char *device) {
    opts->options.default_device = keep(opts, device);
}

void TF_ImportGraphDefOptionsSetUniquifyNames(TF_ImportGraphDefOptions *opts, unsigned char uniquify_names) {
    opts->options.uniquify_names = uniquify_names;
}

void TF_ImportGraphDefOptionsSetUniquifyPrefix(TF_ImportGraphDefOptions *opts, unsigned char uniquify_prefix) {
    opts->options.uniquify_prefix = uniquify_prefix;
}

void TF_ImportGraphDefOptionsSetValidateColocationConstraints(TF_ImportGraphDefOptions *opts, unsigned char enable) {
    opts->options.ignores_colocation = !enable;
}

void TF_ImportGraphDefOptionsAddInputMapping(TF_ImportGraphDefOptions *opts, const char *src_name, int src_index,
                                             TF_Output dst) {
    const tfc_input_mapping mapping = {{keep(opts, src_name), src_index}, tfc_output_of(dst)};
    if (!tfc_vector_push(&opts->options.mappings, mapping))
        opts->lacked_memory = true;
}

void TF_ImportGraphDefOptionsRemapControlDependency(TF_ImportGraphDefOptions *opts, const char *src_name,
                                                    TF_Operation *dst) {
    TF_ImportGraphDefOptionsAddInputMapping(opts, src_name, TFC_CONTROL, (TF_Output){dst, TFC_CONTROL});
}

void TF_ImportGraphDefOptionsAddControlDependency(TF_ImportGraphDefOptions *opts, TF_Operation *oper) {
    if (!tfc_vector_push(&opts->options.controls, tfc_node_of(oper)))
        opts->lacked_memory = true;
}

void TF_ImportGraphDefOptionsAddReturnOutput(TF_ImportGraphDefOptions *opts, const char *oper_name, int index) {
    if (!tfc_vector_push(&opts->options.wanted_outputs, (tfc_tensor_name){keep(opts, oper_name), index}))
        opts->lacked_memory = true;
}

void TF_ImportGraphDefOptionsAddReturnOperation(TF_ImportGraphDefOptions *opts, const char *oper_name) {
    if (!tfc_vector_push(&opts->options.wanted_nodes, keep(opts, oper_name)))
        opts->lacked_memory = true;
}

int TF_ImportGraphDefOptionsNumReturnOutputs(const TF_ImportGraphDefOptions *opts) {
    return opts ? (int)opts->options.wanted_outputs.count : 0;
}

int TF_ImportGraphDefOptionsNumReturnOperations(const TF_ImportGraphDefOptions *opts) {
    return opts ? (int)opts->options.wanted_nodes.count : 0;
}

/* Takes all the memory beforehand, so that nothing can fail once the graph has changed. */
static TF_Code reserve_results(TF_ImportGraphDefResults *results, const tfc_import_options *options,
                               TF_Status *status) {
    tfc_region *region = &results->region;
    size_t mappings = options->mappings.count;
    results->output_count = (int)options->wanted_outputs.count;
    results->node_count = (int)options->wanted_nodes.count;
    results->found = (tfc_import_results){tfc_region_new(region, tfc_output, options->wanted_outputs.count),
                                          tfc_region_new(region, tfc_node *, options->wanted_nodes.count),
                                          tfc_region_new(region, bool, mappings)};
    results->missing_names = tfc_region_new(region, const char *, mappings);
    results->missing_indexes = tfc_region_new(region, int, mappings);
    if (!results->found.outputs || !results->found.nodes || !results->found.is_missing || !results->missing_names ||
        !results->missing_indexes)
        return tfc_out_of_memory(status);
    for (size_t i = 0; i < mappings; i++)
        if (!(results->missing_names[i] = tfc_region_strdup(region, options->mappings.items[i].from.node)))
            return tfc_out_of_memory(status);
    return TF_OK;
}

static TF_Code import(tfc_graph *graph, tfc_bytes bytes, const tfc_import_options *options,
                      TF_ImportGraphDefResults *results, TF_Status *status) {
    TFC_TRY(reserve_results(results, options, status));
    TFC_TRY(tfc_api_import(graph, bytes, options, &results->found, status));
    for (size_t i = 0; i < options->mappings.count; i++) {
        if (!results->found.is_missing[i])
            continue;
        results->missing_names[results->missing_count] = results->missing_names[i];
        results->missing_indexes[results->missing_count++] = options->mappings.items[i].from.index;
    }
    return TF_OK;
}

TF_Code tfc_api_import(tfc_graph *graph, tfc_bytes bytes, const tfc_import_options *options,
                       const tfc_import_results *results, TF_Status *status) {
    tfc_region region = {0};
    tfc_graph_def def;
    TF_Code code = tfc_decode_graph_def(bytes, &region, &def, status);
    if (code == TF_OK) {
        tfc_lock(&graph->lock);
        code = tfc_graph_import(graph, &def, options, results, status);
        tfc_unlock(&graph->lock);
    }
    tfc_region_free(&region);
    return code;
}

TF_ImportGraphDefResults *TF_GraphImportGraphDefWithResults(TF_Graph *graph, const TF_Buffer *graph_def,
                                                            const TF_ImportGraphDefOptions *options,
                                                            TF_Status *status) {
    static const TF_ImportGraphDefOptions defaults;
    if (!tfc_enter(graph, "graph", status) || !tfc_enter(graph_def, "GraphDef", status))
        return NULL;
    options = options ? options : &defaults;
    TF_ImportGraphDefResults *results = tfc_calloc(1, sizeof *results);
    if (!results || options->lacked_memory)
        tfc_status_set_out_of_memory(status);
    else if (import(tfc_graph_of(graph), tfc_buffer_bytes(graph_def), &options->options, results, status) == TF_OK)
        return results;
    TF_DeleteImportGraphDefResults(results);
    return NULL;
}

void TF_GraphImportGraphDef(TF_Graph *graph, const TF_Buffer *graph_def, const TF_ImportGraphDefOptions *options,
                            TF_Status *status) {
    TF_DeleteImportGraphDefResults(TF_GraphImportGraphDefWithResults(graph, graph_def, options, status));
}

void TF_GraphImportGraphDefWithReturnOutputs(TF_Graph *graph, const TF_Buffer *graph_def,
                                             const TF_ImportGraphDefOptions *options, TF_Output *return_outputs,
                                             int num_return_outputs, TF_Status *status) {
    int wanted = TF_ImportGraphDefOptionsNumReturnOutputs(options);
    if (num_return_outputs != wanted || (wanted > 0 && !return_outputs)) {
        tfc_status_set(status, TF_INVALID_ARGUMENT, "the options ask for %d outputs, but there is room for %d", wanted,
                       return_outputs ? num_return_outputs : 0);
        return;
    }
    TF_ImportGraphDefResults *results = TF_GraphImportGraphDefWithResults(graph, graph_def, options, status);
    for (int i = 0; results && i < wanted; i++)
        return_outputs[i] = tfc_api_output(results->found.outputs[i]);
    TF_DeleteImportGraphDefResults(results);
}

void TF_ImportGraphDefResultsReturnOutputs(TF_ImportGraphDefResults *results, int *num_outputs, TF_Output **outputs) {
    *num_outputs = results->output_count;
    *outputs = (TF_Output *)results->found.outputs;
}

void TF_ImportGraphDefResultsReturnOperations(TF_ImportGraphDefResults *results, int *num_opers,
                                              TF_Operation ***opers) {
    *num_opers = results->node_count;
    *opers = (TF_Operation **)results->found.nodes;
}

void TF_ImportGraphDefResultsMissingUnusedInputMappings(TF_ImportGraphDefResults *results,
                                                        int *num_missing_unused_input_mappings, const char ***src_names,
                                                        int **src_indexes) {
    *num_missing_unused_input_mappings = results->missing_count;
    *src_names = results->missing_names;
    *src_indexes = results->missing_indexes;
}

void TF_DeleteImportGraphDefResults(TF_ImportGraphDefResults *results) {
    if (results)
        tfc_region_free(&results->region);
    tfc_free(results);
}
