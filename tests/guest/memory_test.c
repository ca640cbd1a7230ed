/* Memory stays flat, whatever is repeated. */
#include <stdlib.h>
#include <string.h>

#include "host.h"
#include "support/files.h"
#include "support/must.h"
#include "tensorflow/c/eager/c_api_experimental.h"

enum { SLACK = 32 * 1024 }; /* What malloc's own caches may gain. */

static test_graph *g;
static TF_Tensor *x;

/* The first tenth of the rounds may fill caches. The others may add nothing. */
static void expect_flat(void (*round)(int index), int rounds) {
    size_t settled = 0;
    for (int i = 0; i < rounds; i++) {
        if (i == rounds / 10)
            settled = heap_in_use();
        round(i);
    }
    assert_in_range(heap_in_use(), 0, settled + SLACK);
}

static int clean_up(void **state) {
    (void)state;
    TF_DeleteTensor(x);
    x = NULL;
    test_graph_free(g);
    return 0;
}

static void run(int index) {
    (void)index;
    TF_DeleteTensor(run_once(g, "x", x, "y", g->status));
    expect_ok(g->status);
}

static void a_million_runs(void **state) {
    (void)state;
    g = test_graph_new("x = Placeholder dtype=f32; m = MatMul x f32[4,4]; u = Relu m; y = Where u");
    x = test_tensor("f32[1,4]");
    open_session(g, 2, 0);
    expect_flat(run, IS_SANITIZED ? 5000 : 1000000);
}

static void run_and_fail(int index) {
    (void)index;
    assert_null(run_once(g, "x", x, "y", g->status));
}

static void runs_that_fail_with_strings_and_lists_in_hand(void **state) {
    (void)state;
    g = test_graph_new("x = Placeholder dtype=f32; s = AsString width=40 x; l = TensorListFromTensor s -1;"
                       "a = TensorArrayV3 dtype=f32 3; y = TensorListGetItem element_dtype=str l 9 -1 ^a");
    x = test_tensor("f32[4]");
    open_session(g, 1, 0);
    expect_flat(run_and_fail, 3000);
}

enum { SHAPES = 300 };

static void run_another_shape(int index) {
    const int64_t rows = 1 + index * 7 % SHAPES;
    const size_t size = (size_t)rows * sizeof(float[64]);
    x = TF_AllocateTensor(TF_FLOAT, (int64_t[]){rows, 64}, 2, size);
    memset(TF_TensorData(x), 0, size);
    for (int i = 0; i < 4; i++)
        run(index);
    TF_DeleteTensor(x);
    x = NULL;
}

static void hundreds_of_shapes(void **state) {
    (void)state;
    g = layer_graph();
    open_session(g, 1, 0);
    const size_t empty = heap_in_use();
    run_another_shape(SHAPES - 43); /* The largest. */
    const size_t largest = heap_in_use() - empty;
    for (int i = 0; i < SHAPES; i++) {
        run_another_shape(i);
        assert_in_range(heap_in_use() - empty, 0, 2 * largest);
    }
    const size_t settled = heap_in_use();
    for (int i = 0; i < SHAPES; i++)
        run_another_shape(i);
    assert_in_range(heap_in_use(), 0, settled + SLACK);
}

enum { FETCHES = 100 };

static void fetch_another_tensor(int index) {
    char *name = must_format("u:%d", index % FETCHES);
    TF_DeleteTensor(run_once(g, "x", x, name, g->status));
    expect_ok(g->status);
    free(name);
}

static void more_requests_than_plans_are_kept(void **state) {
    (void)state;
    g = test_graph_new("x = Placeholder dtype=f32; u = Unpack num=100 x");
    x = test_tensor("f32[100]");
    open_session(g, 1, 0);
    expect_flat(fetch_another_tensor, 10 * FETCHES);
}

static void load(int index) {
    const char *const folder = index % 2 ? TEST_DATA "/vocabulary" : TEST_DATA "/counter";
    TF_Graph *graph = TF_NewGraph();
    TF_Session *session =
        TF_LoadSessionFromSavedModel(NULL, NULL, folder, (const char *[]){"serve"}, 1, graph, NULL, g->status);
    expect_ok(g->status);
    TF_DeleteSession(session, g->status);
    TF_DeleteGraph(graph);
    classify_digits(2);
}

static void repeated_loads(void **state) {
    (void)state;
    g = test_graph_new("");
    const int descriptors = count_test_files("/proc/self/fd");
    expect_flat(load, IS_SANITIZED ? 30 : 100);
    assert_int_equal(count_test_files("/proc/self/fd"), descriptors);
}

static TFE_Context *context;

static void call_eagerly(int index) {
    TFE_TensorHandle *input = TFE_NewTensorHandle(x, g->status), *output;
    TFE_Op *op = TFE_NewOp(context, "LeakyRelu", g->status);
    TFE_OpSetAttrFloat(op, "alpha", (float)index);
    TFE_OpAddInput(op, input, g->status);
    TFE_Execute(op, &output, &(int){1}, g->status);
    expect_ok(g->status);
    TFE_DeleteTensorHandle(input);
    TFE_DeleteTensorHandle(output);
    TFE_DeleteOp(op);
}

static void eager_calls_with_ever_new_attributes(void **state) {
    (void)state;
    g = test_graph_new("");
    x = test_tensor("f32[4]");
    TFE_ContextOptions *options = TFE_NewContextOptions();
    context = TFE_NewContext(options, g->status);
    expect_flat(call_eagerly, 5000);
    TFE_DeleteContext(context);
    TFE_DeleteContextOptions(options);
}

static void add_call_and_remove(int index) {
    char name[32];
    snprintf(name, sizeof name, "f%d", index);
    const TF_Output input = test_graph_output(g, "x"), output = test_graph_output(g, "y");
    TF_Function *f =
        TF_GraphToFunction(g->graph, name, false, -1, NULL, 1, &input, 1, &output, NULL, NULL, NULL, g->status);
    TFE_ContextAddFunction(context, f, g->status);
    TF_DeleteFunction(f);
    TFE_TensorHandle *argument = TFE_NewTensorHandle(x, g->status), *result;
    TFE_Op *op = TFE_NewOp(context, name, g->status);
    TFE_OpAddInput(op, argument, g->status);
    TFE_Execute(op, &result, &(int){1}, g->status);
    expect_ok(g->status);
    TFE_DeleteTensorHandle(argument);
    TFE_DeleteTensorHandle(result);
    TFE_DeleteOp(op);
    TFE_ContextRemoveFunction(context, name, g->status);
    expect_ok(g->status);
}

static void functions_that_come_and_go(void **state) {
    (void)state;
    g = test_graph_new("x = Placeholder dtype=f32; y = Add x f32[4]");
    x = test_tensor("f32[4]");
    context = TFE_NewContext(NULL, g->status);
    expect_flat(add_call_and_remove, 2000);
    TFE_DeleteContext(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_million_runs, clean_up),
        cmocka_unit_test_teardown(runs_that_fail_with_strings_and_lists_in_hand, clean_up),
        cmocka_unit_test_teardown(hundreds_of_shapes, clean_up),
        cmocka_unit_test_teardown(more_requests_than_plans_are_kept, clean_up),
        cmocka_unit_test_teardown(repeated_loads, clean_up),
        cmocka_unit_test_teardown(eager_calls_with_ever_new_attributes, clean_up),
        cmocka_unit_test_teardown(functions_that_come_and_go, clean_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
