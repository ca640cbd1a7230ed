/* Each allocation fails in turn. The call then succeeds or says TF_RESOURCE_EXHAUSTED, and can be made again. */
#include <unistd.h>

#include "base/memory/alloc.h"
#include "host.h"
#include "support/files.h"
#include "tensorflow/c/eager/c_api.h"

static test_graph *source; /* Made once for a test. */
static test_graph *g;      /* Made for each attempt. */
static TF_Tensor *x, *y;

static bool is_ok(void) {
    return TF_GetCode(g->status) == TF_OK;
}

/* For the functions that report a failure by returning NULL alone. */
static bool is_made(const void *object) {
    if (!object)
        TF_SetStatus(g->status, TF_RESOURCE_EXHAUSTED, "");
    return object != NULL;
}

static int node_count(void) {
    int count = 0;
    for (size_t position = 0; TF_GraphNextOperation(g->graph, &position);)
        count++;
    return count;
}

typedef struct scenario {
    void (*set_up)(void);  /* Given an empty `g`. */
    void (*attempt)(void); /* Reports through g->status. */
    void (*check)(void);
} scenario;

static bool survives_failure(const scenario *s, size_t nth) {
    g = test_graph_new("");
    if (s->set_up)
        s->set_up();
    const int nodes = node_count(), functions = TF_GraphNumFunctions(g->graph);
    tfc_fail_allocation(nth);
    s->attempt();
    const bool was_reached = tfc_fail_allocation(0) == 0;
    if (was_reached && !is_ok()) {
        expect_error(g->status, TF_RESOURCE_EXHAUSTED, "");
        assert_true(node_count() == nodes && TF_GraphNumFunctions(g->graph) == functions && !y);
        s->attempt();
    }
    expect_ok(g->status);
    s->check();
    TF_DeleteTensor(y);
    y = NULL;
    test_graph_free(g);
    return was_reached;
}

static void sweep(scenario s) {
    enum { SLACK = 256 * 1024 }; /* For malloc's own caches. LeakSanitizer allows nothing. */
    survives_failure(&s, SIZE_MAX);
    const size_t before = heap_in_use();
    size_t nth = 1;
    while (survives_failure(&s, nth))
        nth++;
    assert_true(nth > 3);
    assert_in_range(heap_in_use(), 0, before + SLACK);
}

/* y = 4 * sum(relu(2 * x)), by way of a call, a loop with a list, and a branch. */
static int make_source(void **state) {
    (void)state;
    source = test_graph_new("x = Placeholder dtype=f32 shape=<?,2>");
#define LOOP_ARGUMENTS "i = Placeholder dtype=i32; l = Placeholder dtype=variant; x = Placeholder dtype=f32;"
    test_graph_define(source, "layer", "x", "x = Placeholder dtype=f32; m = MatMul x f32[2,2]{2,0,0,2}; r = Relu m",
                      "r");
    test_graph_define(source, "twice", "x", "x = Placeholder dtype=f32; r = Add x x", "r");
    test_graph_define(source, "more", "i l x", LOOP_ARGUMENTS "r = Less i 2", "r");
    test_graph_define(source, "push", "i l x", LOOP_ARGUMENTS "j = Add i 1; m = TensorListPushBack l x", "j m x");
    test_graph_add(source, "a = layer x; e = EmptyTensorList element_dtype=f32 -1 -1;"
                           "w = While cond=@more body=@push (0 e a); s = TensorListStack element_dtype=f32 w:1 -1;"
                           "sum = Sum s [0,1,2]; y = If then_branch=@twice else_branch=@layer Tout=[f32] w (sum)");
    x = test_tensor("f32[2,2]{1,-2,3,4}");
    return TF_GetCode(source->status);
}

static int free_source(void **state) {
    (void)state;
    TF_DeleteTensor(x);
    test_graph_free(source);
    return 0;
}

static void copy_source(void) {
    TF_Buffer *def = TF_NewBuffer();
    TF_ImportGraphDefOptions *options = TF_NewImportGraphDefOptions();
    if (is_made(def) && is_made(options))
        TF_GraphToGraphDef(source->graph, def, g->status);
    if (is_ok())
        TF_GraphImportGraphDef(g->graph, def, options, g->status);
    TF_DeleteImportGraphDefOptions(options);
    TF_DeleteBuffer(def);
}

static void run(void) {
    if (!g->session)
        g->session = TF_NewSession(g->graph, NULL, g->status);
    if (g->session)
        y = run_once(g, "x", x, "y", g->status);
}

static void check_result(void) {
    expect_tensor(y, "64.0");
}

static void run_and_check(void) {
    run();
    check_result();
}

static void export_and_import(void **state) {
    (void)state;
    sweep((scenario){NULL, copy_source, run_and_check});
}

static void plan_and_run(void **state) {
    (void)state;
    sweep((scenario){copy_source, run, check_result});
}

static void run_partially(void) {
    const TF_Output input = test_graph_output(g, "x"),
                    outputs[] = {test_graph_output(g, "a"), test_graph_output(g, "y")};
    const char *handle;
    TF_Tensor *a = NULL;
    TF_SessionPRunSetup(g->session, &input, 1, outputs, 2, NULL, 0, &handle, g->status);
    if (is_ok())
        TF_SessionPRun(g->session, handle, &input, &x, 1, outputs, &a, 1, NULL, 0, g->status);
    if (is_ok())
        TF_SessionPRun(g->session, handle, NULL, NULL, 0, outputs + 1, &y, 1, NULL, 0, g->status);
    TF_DeleteTensor(a);
    TF_DeletePRunHandle(handle);
}

static void copy_source_and_open(void) {
    copy_source();
    open_session(g, 1, 0);
}

static void partial_run(void **state) {
    (void)state;
    sweep((scenario){copy_source_and_open, run_partially, check_result});
}

static void add_input(void) {
    test_graph_add(g, "x = Placeholder dtype=f32");
}

static void add_node(void) {
    TF_OperationDescription *node = TF_NewOperation(g->graph, "AddN", "y");
    if (!is_made(node))
        return;
    TF_AddInputList(node, (TF_Output[]){test_graph_output(g, "x"), test_graph_output(g, "x")}, 2);
    TF_AddControlInput(node, test_graph_output(g, "x").oper);
    TF_ColocateWith(node, test_graph_output(g, "x").oper);
    TF_SetDevice(node, "/cpu:0");
    TF_SetAttrShape(node, "_shape", (int64_t[]){2}, 1);
    TF_SetAttrTensor(node, "_tensor", x, g->status);
    for (char name[] = "_a"; name[1] <= 'z'; name[1]++)
        TF_SetAttrIntList(node, name, (int64_t[40]){0}, 40);
    TF_FinishOperation(node, g->status);
}

static void check_node(void) {
    TF_Operation *node = test_graph_output(g, "y").oper;
    for (char name[] = "_a"; name[1] <= 'z'; name[1]++)
        assert_int_equal(TF_OperationGetAttrMetadata(node, name, g->status).list_size, 40);
    assert_int_equal(TF_OperationNumControlInputs(node), 1);
    expect_run(g, "x=2.0", "y", "4.0");
}

static void building_a_node(void **state) {
    (void)state;
    sweep((scenario){add_input, add_node, check_node});
}

static TF_Output loop_result;

static void add_loop(void) {
    TF_WhileParams loop = TF_NewWhile(g->graph, (TF_Output[]){test_graph_output(g, "x")}, 1, g->status);
    if (!is_ok())
        return;
    TF_OperationDescription *node = TF_NewOperation(loop.cond_graph, "IsNan", "test");
    TF_AddInput(node, loop.cond_inputs[0]);
    loop.cond_output = (TF_Output){TF_FinishOperation(node, g->status), 0};
    loop.body_outputs[0] = loop.body_inputs[0];
    loop.name = "loop";
    if (is_ok())
        TF_FinishWhile(&loop, g->status, &loop_result);
    else
        TF_AbortWhile(&loop);
}

static void check_loop(void) {
    expect_run(g, "x=2.0", TF_OperationName(loop_result.oper), "2.0");
}

static void building_a_loop(void **state) {
    (void)state;
    sweep((scenario){add_input, add_loop, check_loop});
}

static TF_Buffer *negation;

/* Its `x` is mapped to the graph's own, whose name it also wants. */
static void import_with_options(void) {
    TF_ImportGraphDefOptions *options = TF_NewImportGraphDefOptions();
    if (!is_made(options))
        return;
    TF_ImportGraphDefOptionsSetUniquifyNames(options, true);
    TF_ImportGraphDefOptionsAddInputMapping(options, "x", 0, test_graph_output(g, "x"));
    TF_ImportGraphDefOptionsAddReturnOperation(options, "y");
    TF_GraphImportGraphDef(g->graph, negation, options, g->status);
    TF_DeleteImportGraphDefOptions(options);
}

static void check_negation(void) {
    expect_run(g, "x=2.0", "y", "-2.0");
}

static void importing_with_options(void **state) {
    (void)state;
    test_graph *original = test_graph_new("x = Placeholder dtype=f32; n = NoOp; y = Neg x ^n");
    negation = TF_NewBuffer();
    TF_GraphToGraphDef(original->graph, negation, original->status);
    test_graph_free(original);
    sweep((scenario){add_input, import_with_options, check_negation});
    TF_DeleteBuffer(negation);
}

static TF_Output gradient;

static void add_loss(void) {
    test_graph_add(g, "x = Placeholder dtype=f32; m = MatMul x f32[2,2]{2,0,0,2}; b = BiasAdd m f32{1,1}; r = Relu b;"
                      "c = ConcatV2 (r x) 1; s = Square c; loss = Mean s [0,1]");
}

static void differentiate(void) {
    TF_Output input = test_graph_output(g, "x"), loss = test_graph_output(g, "loss");
    TF_AddGradients(g->graph, &loss, 1, &input, 1, NULL, g->status, &gradient);
}

static void check_gradient(void) {
    open_session(g, 1, 0);
    TF_SessionRun(g->session, NULL, (TF_Output[]){test_graph_output(g, "x")}, &x, 1, &gradient, &y, 1, NULL, 0, NULL,
                  g->status);
    expect_tensor(y, "f32[2,2]{1.75,-0.5,4.25,5.5}");
}

static void gradients(void **state) {
    (void)state;
    sweep((scenario){add_loss, differentiate, check_gradient});
}

static TFE_Context *context;

static TF_Function *function_of_loss(void) {
    const TF_Output input = test_graph_output(g, "x"), loss = test_graph_output(g, "loss");
    return TF_GraphToFunction(g->graph, "f", false, -1, NULL, 1, &input, 1, &loss, NULL, NULL, NULL, g->status);
}

/* Replaces *value by the op's result. */
static void execute(const char *type, TFE_TensorHandle **value) {
    TFE_TensorHandle *result = NULL;
    TFE_Op *op = is_ok() ? TFE_NewOp(context, type, g->status) : NULL;
    if (is_ok())
        TFE_OpAddInput(op, *value, g->status);
    if (is_ok())
        TFE_Execute(op, &result, &(int){1}, g->status);
    TFE_DeleteOp(op);
    TFE_DeleteTensorHandle(*value);
    *value = result;
}

static void call_eagerly(void) {
    TFE_ContextOptions *options = TFE_NewContextOptions();
    if (!context && is_made(options))
        context = TFE_NewContext(options, g->status);
    TFE_DeleteContextOptions(options);
    TF_Function *function = context ? function_of_loss() : NULL;
    if (is_ok())
        TFE_ContextAddFunction(context, function, g->status);
    TF_DeleteFunction(function);
    TFE_TensorHandle *value = is_ok() ? TFE_NewTensorHandle(x, g->status) : NULL;
    execute("f", &value);
    execute("Neg", &value);
    if (is_ok())
        y = TFE_TensorHandleResolve(value, g->status);
    TFE_DeleteTensorHandle(value);
}

static void check_loss(void) {
    expect_tensor(y, "-21.125");
    TFE_DeleteContext(context);
    context = NULL;
}

static void functions_and_eager_calls(void **state) {
    (void)state;
    sweep((scenario){add_loss, call_eagerly, check_loss});
}

static const char *folder;

static void load(void) {
    TF_Buffer *meta_graph = TF_NewBuffer();
    if (is_made(meta_graph))
        g->session = TF_LoadSessionFromSavedModel(NULL, NULL, folder, (const char *[]){"serve"}, 1, g->graph,
                                                  meta_graph, g->status);
    TF_DeleteBuffer(meta_graph);
}

static void check_vocabulary(void) {
    expect_run(g, "word=str{\"two\"}", "number", "i64{102}");
}

static void loading_a_saved_model(void **state) {
    (void)state;
    folder = TEST_DATA "/vocabulary";
    sweep((scenario){NULL, load, check_vocabulary});
}

/* Stands in for the C library's, which would make hundreds of saves wait for the disk. */
int fdatasync(int fildes) {
    (void)fildes;
    return 0;
}

static void add_saver(void) {
    test_graph_add(g, "x = Placeholder dtype=f32; a = SaveV2 \"parts/a\" str{\"x\"} str{\"\"} (x);"
                      "b = SaveV2 \"parts/b\" str{\"s\"} str{\"2 0,1\"} (str{\"z\"});"
                      "m = MergeV2Checkpoints str{\"parts/a\",\"parts/b\"} \"./whole\" ^a ^b;"
                      "y = RestoreV2 dtypes=[f32] \"./whole\" str{\"x\"} str{\"\"} ^m");
}

static void check_checkpoint(void) {
    assert_true(have_same_bits(x, y));
    assert_int_equal(count_test_files("."), 3);
}

static void saving_and_restoring(void **state) {
    (void)state;
    sweep((scenario){add_saver, run, check_checkpoint});
}

static void add_network(void) {
    test_graph_add(g, "x = Placeholder dtype=f32; p = Tile x [2,8]; i = Reshape p [1,4,4,4];"
                      "c = Conv2D strides=[1,1,1,1] padding=SAME i f32[3,3,4,4]{1}; b = BiasAdd c f32[4]{1};"
                      "r = Relu6 b; d = DepthwiseConv2dNative strides=[1,1,1,1] padding=SAME r f32[3,3,4,1]{0};"
                      "e = Exp d; m = Mul e e; s = Softmax m; t = Mul s 4.0; y = Sum t [0,1,2,3]");
}

static void fusing_and_packing(void **state) {
    (void)state;
    sweep((scenario){add_network, run, check_result});
}

/* Each column of `a` is fitted by itself alone, so the solution is the identity. */
static void add_least_squares(void) {
    test_graph_add(g, "x = Placeholder dtype=f32; t = Sum x [0,1]; d = Cast DstT=f64 t; a = Mul f64[200,64] d;"
                      "i = MatrixSolveLs a a f64[]{0}; v = MatrixInverse i; s = Sum v [0,1]; y = Cast DstT=f32 s");
}

/* A product that is left out must not make a matrix seem singular. */
static void solving_in_blocks(void **state) {
    (void)state;
#ifdef TFC_WITHOUT_OPENBLAS
    skip();
#endif
    sweep((scenario){add_least_squares, run, check_result});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(building_a_node),
        cmocka_unit_test(building_a_loop),
        cmocka_unit_test(export_and_import),
        cmocka_unit_test(importing_with_options),
        cmocka_unit_test(loading_a_saved_model),
        cmocka_unit_test(plan_and_run),
        cmocka_unit_test(fusing_and_packing),
        cmocka_unit_test(solving_in_blocks),
        cmocka_unit_test(partial_run),
        cmocka_unit_test(gradients),
        cmocka_unit_test(functions_and_eager_calls),
        scratch_test(saving_and_restoring),
    };
    return cmocka_run_group_tests(tests, make_source, free_source);
}
