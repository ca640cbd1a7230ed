/* The targets that open a GraphDef or a SavedModel from memory, and run its signatures. Such a model has no other
 * files, and can write none. */
#include <stdlib.h>

#include "confine.h"
#include "folder.h"
#include "op_program.h"
#include "support/must.h"
#include "wire_mutate.h"

enum { MOST_PORTS = 16, MOST_SIGNATURES = 4, MOST_ELEMENTS = 4096 };

/* Small numbers, which may serve as indices too. NULL if the port wants too much, or what no caller can make. */
static TF_Tensor *tensor_for(const tfc_port *port, int64_t unknown_size) {
    term literal = {TERM_TENSOR, .type = find_type(port->dtype), .shape.rank = port->rank < 0 ? 1 : port->rank};
    if (!literal.type || literal.type->class == CLASS_HANDLE || port->rank > TEST_MAX_RANK)
        return NULL;
    for (int i = 0; i < literal.shape.rank; i++)
        literal.shape.dims[i] = port->rank < 0 || port->dims[i] < 0 ? unknown_size : port->dims[i];
    const int64_t count = tfc_shape_count((tfc_shape){literal.shape.rank, literal.shape.dims});
    if (count < 0 || count > MOST_ELEMENTS)
        return NULL;
    literal.items = &(term){TERM_RANGE, .number = {0, 2}};
    literal.count = 1;
    return tensor_from_term(&literal);
}

static void run_signature(tfc_model *model, const tfc_signature *signature, int64_t unknown_size, TF_Status *status) {
    tfc_value inputs[MOST_PORTS] = {0}, outputs[MOST_PORTS] = {0};
    int input_count = 0;
    for (int i = 0; i < signature->input_count && i < MOST_PORTS; i++) {
        inputs[input_count] = (tfc_value){signature->inputs[i].key, tensor_for(&signature->inputs[i], unknown_size)};
        input_count += inputs[input_count].tensor != NULL;
    }
    tfc_model_run(model, signature->key, inputs, input_count, outputs, TFC_MIN(signature->output_count, MOST_PORTS),
                  status);
    for (int i = 0; i < MOST_PORTS; i++) {
        TF_DeleteTensor(inputs[i].tensor);
        TF_DeleteTensor(outputs[i].tensor);
    }
}

static void open_and_run(const tfc_model_file *files, int count) {
    const tfc_model_options options = {.threads = 1, .timeout_ms = RUN_TIMEOUT_MS, .memory_limit = MEMORY_LIMIT};
    end_budget();
    TF_Status *status = TF_NewStatus();
    tfc_model *model = tfc_model_open_memory(files, count, &options, status);
    int signature_count = 0;
    const tfc_signature *signatures = model ? tfc_model_signatures(model, &signature_count) : NULL;
    for (int i = 0; i < signature_count && i < MOST_SIGNATURES; i++) {
        run_signature(model, &signatures[i], 2, status);
        if (TF_GetCode(status) == TF_OK)
            run_signature(model, &signatures[i], 1, status);
    }
    tfc_model_close(model);
    TF_DeleteStatus(status);
}

/* ---- GraphDef ---- */

/* For TF_DeleteBuffer. It is empty after a failure. */
static TF_Buffer *import_and_export(const TF_Buffer *graph_def, TF_Status *status) {
    TF_Graph *graph = TF_NewGraph();
    TF_ImportGraphDefOptions *options = TF_NewImportGraphDefOptions();
    TF_Buffer *exported = TF_NewBuffer();
    TF_GraphImportGraphDef(graph, graph_def, options, status);
    if (TF_GetCode(status) == TF_OK)
        TF_GraphToGraphDef(graph, exported, status);
    TF_DeleteImportGraphDefOptions(options);
    TF_DeleteGraph(graph);
    renew_budget();
    return exported;
}

static void run_graph_def(tfc_bytes input) {
    TF_Status *status = TF_NewStatus();
    TF_Buffer *exported = import_and_export(&(TF_Buffer){input.data, input.size}, status);
    if (TF_GetCode(status) == TF_OK) {
        TF_DeleteBuffer(import_and_export(exported, status));
        if (TF_GetCode(status) != TF_OK && TF_GetCode(status) != TF_RESOURCE_EXHAUSTED)
            finding("an exported graph does not import: %s", TF_Message(status));
    }
    TF_DeleteBuffer(exported);
    TF_DeleteStatus(status);
    open_and_run(&(tfc_model_file){"graph.pb", input.data, input.size}, 1);
}

/* Frees the graph. */
static void offer_graph(test_graph *g, input_sink sink) {
    TF_Buffer *graph_def = TF_NewBuffer();
    if (TF_GetCode(g->status) == TF_OK)
        TF_GraphToGraphDef(g->graph, graph_def, g->status);
    if (TF_GetCode(g->status) == TF_OK)
        offer(sink, (tfc_bytes){graph_def->data, graph_def->length});
    TF_DeleteBuffer(graph_def);
    test_graph_free(g);
}

/* The op target covers single ops, so a sample will do, with all the programs that have functions or constants. */
static void offer_program(void *sink, tfc_bytes text) {
    const bool is_rich = memmem(text.data, text.size, "=@", 2) || memmem(text.data, text.size, "value=f32", 9);
    if (!is_rich && hash_bytes(0, text.data, text.size) % 16 != 0)
        return;
    term program = read_program(text);
    offer_graph(build_program(&program, is_rich ? LITERALS_FED : LITERALS_CONSTANT, 0), *(input_sink *)sink);
    term_free(&program);
}

/* A loop of Enter, Merge, Switch, NextIteration and Exit, with a Switch and a Merge of its own inside. */
static test_graph *graph_with_frames(void) {
    test_graph *g = test_graph_new("x = Placeholder dtype=f32 shape=<?>; n = Const dtype=i32 value=i32[]{3}");
    TF_WhileParams loop =
        TF_NewWhile(g->graph, (TF_Output[]){test_graph_output(g, "n"), test_graph_output(g, "x")}, 2, g->status);
    test_graph condition = {loop.cond_graph, g->status}, body = {loop.body_graph, g->status};
    char *text = must_format("Greater %s 0", TF_OperationName(loop.cond_inputs[0].oper));
    loop.cond_output = (TF_Output){test_graph_add(&condition, text)};
    free(text);
    text = must_format("n = Sub %s 1; p = Equal n 1; s = Switch %s p; a = Neg s:0; b = Tanh s:1; x = Merge (a b)",
                       TF_OperationName(loop.body_inputs[0].oper), TF_OperationName(loop.body_inputs[1].oper));
    test_graph_add(&body, text);
    free(text);
    loop.body_outputs[0] = test_graph_output(&body, "n");
    loop.body_outputs[1] = test_graph_output(&body, "x");
    loop.name = "loop";
    TF_FinishWhile(&loop, g->status, (TF_Output[2]){0});
    if (TF_GetCode(g->status) != TF_OK)
        die("%s", TF_Message(g->status));
    return g;
}

static void seed_graph_def(input_sink sink) {
    offer_files("examples/digits/frozen.pb", sink);
    offer_graph(graph_with_frames(), sink);
    offer_op_cases((input_sink){offer_program, &sink});
}

const fuzz_target graph_def_target = {"graph_def", run_graph_def, seed_graph_def, mutate_wire};

/* ---- SavedModel ---- */

static file_names saved_model_files = {"saved_model.pb", "variables/variables.index",
                                       "variables/variables.data-00000-of-00001", "assets/words.txt"};

static void run_saved_model(tfc_bytes input) {
    tfc_model_file files[MOST_FILES];
    open_and_run(files, unpack_folder(input, saved_model_files, files));
}

static void seed_saved_model(input_sink sink) {
    offer_folder("examples/digits/saved_model", saved_model_files, sink);
    offer_folder("tests/data/counter", saved_model_files, sink);
    offer_folder("tests/data/vocabulary", saved_model_files, sink);
}

const fuzz_target saved_model_target = {"saved_model", run_saved_model, seed_saved_model, mutate_wire};
