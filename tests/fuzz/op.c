/* The op target. It runs a few statements with their tensors fed, and then once more: with them constant or of partly
 * unknown shapes, with other rubbish in new memory, or with their gradients. */
#include "op/op.h"

#include <glob.h>
#include <stdlib.h>

#include "confine.h"
#include "op/registry.h"
#include "op_program.h"
#include "ops/runner/cases.h"
#include "support/must.h"
#include "support/row_loop.h"

enum { INVENTIONS_PER_OP = 2 };

static bool names_function(const term *t) {
    for (size_t i = 0; i < t->count; i++)
        if (names_function(&t->items[i]))
            return true;
    return t->kind == TERM_WORD && t->text[0] == '@';
}

#define X "x = Placeholder dtype=f32; "

static void define_functions(test_graph *g) {
    test_graph_define(g, "same", "x", X "y = Identity x", "y");
    test_graph_define(g, "grow", "x", X "y = ConcatV2 (x x) 0", "y");
    test_graph_define(g, "small", "x", X "n = Size x; y = Less n 9", "y");
    test_graph_define(g, "step", "i x", X "i = Placeholder dtype=i32; f = Cast DstT=f32 i; y = AddV2 x f", "y");
    define_row_loop(g);
}

test_graph *build_program(const term *program, literal_mode literals, uint64_t mix) {
    test_graph *g = test_graph_new("");
    g->literals = literals;
    g->mix = mix;
    if (names_function(program))
        define_functions(g);
    for (size_t i = 0; i < program->count && TF_GetCode(g->status) == TF_OK; i++)
        test_graph_add_statement(g, &program->items[i]);
    return g;
}

/* What no other node reads. */
typedef struct {
    tensor_set results;
    const TF_Operation *targets[TEST_MAX_TENSORS];
    int target_count;
} request;

static request request_ends(const test_graph *g) {
    request r = {0};
    TF_Operation *node;
    for (size_t at = 0; r.target_count < TEST_MAX_TENSORS && (node = TF_GraphNextOperation(g->graph, &at));) {
        const int count = TF_OperationNumOutputs(node);
        if (count == 0 || TF_OperationOutputNumConsumers((TF_Output){node, 0}) == 0)
            r.targets[r.target_count++] = node;
        for (int i = 0; i < count && r.results.count < TEST_MAX_TENSORS; i++) {
            const TF_Output output = {node, i};
            const TF_DataType dtype = TF_OperationOutputType(output);
            if (dtype != TF_RESOURCE && dtype != TF_VARIANT && TF_OperationOutputNumConsumers(output) == 0)
                tensor_set_add(&r.results, output, NULL);
        }
    }
    return r;
}

/* Digests of the results, or zeros if there are none. */
typedef struct {
    uint64_t shapes, values;
} outcome;

static void absorb(outcome *o, const TF_Tensor *tensor) {
    for (int i = 0; i < TF_NumDims(tensor); i++)
        o->shapes = hash_mix(o->shapes, (uint64_t)TF_Dim(tensor, i));
    o->shapes = hash_mix(o->shapes, TF_TensorType(tensor));
    if (TF_TensorType(tensor) != TF_STRING)
        o->values = hash_bytes(o->values, TF_TensorData(tensor), TFC_MIN(TF_TensorByteSize(tensor), 4096));
    for (size_t i = 0, size; TF_TensorType(tensor) == TF_STRING && i < tensor_count(tensor); i++) {
        const char *bytes = string_at(tensor, i, &size);
        o->values = hash_bytes(o->values, bytes, size);
    }
}

static outcome run_graph(test_graph *g) {
    outcome o = {0};
    if (TF_GetCode(g->status) == TF_OK && open_confined_session(g)) {
        request r = request_ends(g);
        const tensor_set *fed = &g->fed_literals;
        TF_SessionRun(g->session, NULL, fed->outputs, fed->tensors, fed->count, r.results.outputs, r.results.tensors,
                      r.results.count, r.targets, r.target_count, NULL, g->status);
        for (int i = 0; TF_GetCode(g->status) == TF_OK && i < r.results.count; i++)
            absorb(&o, r.results.tensors[i]);
        tensor_set_clear(&r.results);
    }
    test_graph_free(g);
    renew_budget();
    return o;
}

/* Of the last node, with respect to all that is fed. */
static test_graph *add_gradients(test_graph *g) {
    TF_Output y = {0}, gradients[TEST_MAX_TENSORS];
    TF_Operation *node;
    for (size_t at = 0; (node = TF_GraphNextOperation(g->graph, &at));)
        y.oper = node;
    if (y.oper && TF_GetCode(g->status) == TF_OK)
        TF_AddGradients(g->graph, &y, 1, g->fed_literals.outputs, g->fed_literals.count, NULL, g->status, gradients);
    return g;
}

static bool has_gradient(const term *program) {
    const tfc_op *op = program->count ? tfc_op_find(program->items[program->count - 1].items[0].text) : NULL;
    return op && op->grad;
}

static bool is_pure(const term *program) {
    for (size_t i = 0; i < program->count; i++) {
        const tfc_op *op = tfc_op_find(program->items[i].items[0].text);
        if (!op || !(op->flags & TFC_OP_PURE))
            return false;
    }
    return true;
}

static bool disagree(uint64_t a, uint64_t b) {
    return a && b && a != b;
}

static void compare_shapes(const term *program, literal_mode literals, uint64_t mix, outcome fed) {
    if (disagree(fed.shapes, run_graph(build_program(program, literals, mix)).shapes) && is_pure(program))
        finding("the shapes of the results depend on what is known beforehand");
}

static void compare_values(const term *program, outcome fed) {
    test_graph *again = build_program(program, LITERALS_FED, 0);
    fill_new_memory_with(0x41);
    if (disagree(fed.values, run_graph(again).values))
        finding("the results depend on memory that was never written");
}

/* Most faults show on the first run, so the text's hash chooses just one more. */
static void run(tfc_bytes input) {
    term program = read_program(input);
    const uint64_t mix = hash_bytes(0, input.data, input.size);
    const outcome fed = run_graph(build_program(&program, LITERALS_FED, mix));
    if (mix % 4 == 0 && fed.values && is_pure(&program))
        compare_values(&program, fed);
    else if (mix % 4 == 1 && has_gradient(&program))
        run_graph(add_gradients(build_program(&program, mix & 4 ? LITERALS_FED : LITERALS_MIXED, mix)));
    else
        compare_shapes(&program, mix % 4 == 2 ? LITERALS_CONSTANT : LITERALS_MIXED, mix, fed);
    term_free(&program);
}

static void offer_if_modest(const char *statements, input_sink sink) {
    term program = read_program(tfc_bytes_of(statements));
    if (is_modest(&program))
        offer(sink, tfc_bytes_of(statements));
    term_free(&program);
}

static void offer_case_file(const char *path, input_sink sink) {
    case_file file = case_file_read(path);
    for (size_t i = 0; i < file.count; i++)
        offer_if_modest(file.cases[i].statements, sink);
    case_file_free(&file);
}

void offer_op_cases(input_sink sink) {
    offer_lines("tests/fuzz/seeds/op.txt", sink);
    glob_t found;
    if (glob(TFC_SOURCE_DIR "/tests/ops/cases/*.txt", 0, NULL, &found) != 0)
        die("cannot find the op cases");
    for (size_t i = 0; i < found.gl_pathc; i++)
        offer_case_file(found.gl_pathv[i], sink);
    globfree(&found);
}

static void seed(input_sink sink) {
    offer_op_cases(sink);
    for (size_t i = 0; i < tfc_op_table_size * INVENTIONS_PER_OP; i++) {
        const tfc_op_def *op = signature_of(tfc_op_table[i / INVENTIONS_PER_OP].name);
        if (!op)
            continue;
        char *text;
        size_t size;
        const inventor v = {&(dice){i}, open_memstream(&text, &size), &(term){TERM_GROUP}};
        invent_statement(&v, op);
        fclose(v.out);
        offer_if_modest(text, sink);
        free(text);
    }
}

const fuzz_target op_target = {"op", run, seed, mutate_program};
