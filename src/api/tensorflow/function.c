/* TF_Function. */
#include <inttypes.h>

#include "api/handles.h"
#include "format/proto/graph_def.h"
#include "graph/outline.h"
#include "graph/user_graph.h"
#include "ir/function_def.h"

static TF_Function *new_function(TF_Status *status) {
    TF_Function *function = tfc_calloc(1, sizeof *function);
    if (!function)
        tfc_status_set_out_of_memory(status);
    return function;
}

/* The function if `code` is TF_OK. Otherwise it is deleted. */
static TF_Function *finished(TF_Function *function, TF_Code code) {
    if (code == TF_OK)
        return function;
    TF_DeleteFunction(function);
    return NULL;
}

static TF_Function *copy_of(const tfc_function_def *def, TF_Status *status) {
    TF_Function *function = new_function(status);
    return function ? finished(function, tfc_function_def_copy(&function->region, def, &function->def, status)) : NULL;
}

void TF_DeleteFunction(TF_Function *func) {
    if (func)
        tfc_region_free(&func->region);
    tfc_free(func);
}

/* Equal bodies get equal names, whatever they were called. */
static TF_Code append_hash(tfc_function_def *def, tfc_region *region, TF_Status *status) {
    const char *name = def->signature.name;
    def->signature.name = "";
    tfc_text text = {0};
    TF_Code code = tfc_encode_function_def(def, &text, status);
    uint64_t hash = tfc_hash(text.data, text.size, 0);
    tfc_text_free(&text);
    TFC_TRY(code);
    def->signature.name = tfc_region_printf(region, "%s_%016" PRIx64, name, hash);
    return def->signature.name ? TF_OK : tfc_out_of_memory(status);
}

TF_Function *TF_GraphToFunctionWithControlOutputs(
    const TF_Graph *fn_body, const char *fn_name, unsigned char append_hash_to_fn_name, int num_opers,
    const TF_Operation *const *opers, int ninputs, const TF_Output *inputs, int noutputs, const TF_Output *outputs,
    const char *const *output_names, int ncontrol_outputs, const TF_Operation *const *control_outputs,
    const char *const *control_output_names, const TF_FunctionOptions *opts, const char *description,
    TF_Status *status) {
    (void)opts;
    tfc_graph *graph = tfc_enter(fn_name, "function's name", status) ? tfc_enter_graph(fn_body, status) : NULL;
    if (!graph)
        return NULL;
    const tfc_outline outline = {.name = fn_name,
                                 .node_count = num_opers,
                                 .nodes = (tfc_node *const *)opers,
                                 .input_count = ninputs,
                                 .inputs = (const tfc_output *)inputs,
                                 .output_count = noutputs,
                                 .outputs = (const tfc_output *)outputs,
                                 .output_names = output_names,
                                 .control_count = ncontrol_outputs,
                                 .controls = (tfc_node *const *)control_outputs,
                                 .control_names = control_output_names};
    tfc_region region = {0};
    tfc_function_def def;
    TF_Function *function = NULL;
    if (tfc_outline_function(graph, &outline, &region, &def, status) == TF_OK &&
        (!append_hash_to_fn_name || append_hash(&def, &region, status) == TF_OK)) {
        def.signature.description = description;
        function = copy_of(&def, status);
    }
    tfc_region_free(&region);
    tfc_leave_graph(graph);
    return function;
}

TF_Function *TF_GraphToFunction(const TF_Graph *fn_body, const char *fn_name, unsigned char append_hash_to_fn_name,
                                int num_opers, const TF_Operation *const *opers, int ninputs, const TF_Output *inputs,
                                int noutputs, const TF_Output *outputs, const char *const *output_names,
                                const TF_FunctionOptions *opts, const char *description, TF_Status *status) {
    return TF_GraphToFunctionWithControlOutputs(fn_body, fn_name, append_hash_to_fn_name, num_opers, opers, ninputs,
                                                inputs, noutputs, outputs, output_names, 0, NULL, NULL, opts,
                                                description, status);
}

TF_Function *TF_FunctionImportFunctionDef(const void *proto, size_t proto_len, TF_Status *status) {
    tfc_status_clear(status);
    TF_Function *function = new_function(status);
    if (!function)
        return NULL;
    return finished(
        function, tfc_decode_function_def(tfc_api_bytes(proto, proto_len), &function->region, &function->def, status));
}

const char *TF_FunctionName(TF_Function *func) {
    return func ? func->def.signature.name : NULL;
}

void TF_FunctionToFunctionDef(TF_Function *func, TF_Buffer *output_func_def, TF_Status *status) {
    tfc_text text = {0};
    if (tfc_enter(func, "function", status))
        tfc_fill_buffer(tfc_encode_function_def(&func->def, &text, status), &text, output_func_def, status);
}

void TF_FunctionSetAttrValueProto(TF_Function *func, const char *attr_name, const void *proto, size_t proto_len,
                                  TF_Status *status) {
    tfc_attr_value value;
    if (!tfc_enter(func, "function", status) || !tfc_enter(attr_name, "attribute's name", status) ||
        tfc_decode_attr_value(tfc_api_bytes(proto, proto_len), &func->region, &value, status) != TF_OK)
        return;
    const char *name = tfc_region_strdup(&func->region, attr_name);
    tfc_reported(name ? tfc_attrs_with(&func->region, func->def.attrs, name, &value, &func->def.attrs, status)
                      : tfc_out_of_memory(status));
}

void TF_FunctionGetAttrValueProto(TF_Function *func, const char *attr_name, TF_Buffer *output_attr_value,
                                  TF_Status *status) {
    if (!tfc_enter(func, "function", status) || !tfc_enter(attr_name, "attribute's name", status))
        return;
    const tfc_attr_value *value = tfc_attr_find(func->def.attrs, attr_name);
    tfc_text text = {0};
    if (value)
        tfc_fill_buffer(tfc_encode_attr_value(value, &text, status), &text, output_attr_value, status);
    else
        tfc_status_set(status, TF_INVALID_ARGUMENT, "function '%s' has no attribute '%s'", func->def.signature.name,
                       attr_name);
}

static TF_Code add_functions(tfc_library *library, const TF_Function *function, const TF_Function *gradient,
                             TF_Status *status) {
    TFC_TRY(tfc_library_add_function(library, &function->def, status));
    if (!gradient)
        return TF_OK;
    TFC_TRY(tfc_library_add_function(library, &gradient->def, status));
    return tfc_library_add_gradient(
        library, (tfc_name_pair){function->def.signature.name, gradient->def.signature.name}, status);
}

void TF_GraphCopyFunction(TF_Graph *g, const TF_Function *func, const TF_Function *grad, TF_Status *status) {
    tfc_graph *graph = tfc_enter(func, "function", status) ? tfc_enter_graph(g, status) : NULL;
    if (!graph)
        return;
    const tfc_graph_mark mark = tfc_graph_mark_now(graph);
    if (add_functions(graph->library, func, grad, status) != TF_OK)
        tfc_graph_roll_back(graph, &mark);
    tfc_leave_graph(graph);
}

int TF_GraphNumFunctions(TF_Graph *g) {
    return g ? (int)tfc_library_measure(tfc_graph_of(g)->library).functions : 0;
}

int TF_GraphGetFunctions(TF_Graph *g, TF_Function **funcs, int max_func, TF_Status *status) {
    tfc_region region = {0};
    tfc_graph_def def;
    int made = 0;
    if (tfc_enter(g, "graph", status) && tfc_library_export(tfc_graph_of(g)->library, &region, &def, status) == TF_OK)
        while (made < max_func && made < def.function_count && (funcs[made] = copy_of(&def.functions[made], status)))
            made++;
    for (; status->code != TF_OK && made > 0; funcs[made] = NULL)
        TF_DeleteFunction(funcs[--made]);
    tfc_region_free(&region);
    return made;
}
