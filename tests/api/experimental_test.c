/* Ready-made options, traces, debug strings, executors and cancellation. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "eager_context.h"
#include "tensorflow/c/c_api_experimental.h"
#include "tensorflow/c/eager/c_api_experimental.h"
#include "wire.h"

static void expect_message(TF_Buffer *made, const char *fields) {
    assert_true(wire_equals(made, fields));
    TF_DeleteBuffer(made);
}

static void options_are_encoded_and_switches_read_back(void **state) {
    (void)state;
    expect_message(TF_CreateConfig(0, 1, 2), "f1=(f1=CPU f2=2) f5=1 f6=(f4=true) f10=(f3=(f5=-1))");
    expect_message(TF_CreateRunOptions(1), "f1=3");
    expect_message(TF_CreateRunOptions(0), "");
    assert_true(TF_SetXlaEnableLazyCompilation(0) && !TF_SetXlaEnableLazyCompilation(1));
    TF_SetXlaAutoJitMode("single-gpu(2)");
    assert_true(TF_GetXlaAutoJitEnabled());
    TF_SetXlaAutoJitMode("-1");
    assert_false(TF_GetXlaAutoJitEnabled());
}

static void a_trace_level_fills_the_metadata_with_steps(void **state) {
    (void)state;
    test_graph *g = test_graph_new("x = Placeholder dtype=f32; y = Cumsum x 0");
    test_graph_open_session(g);
    const TF_Output x = test_graph_output(g, "x"), y = test_graph_output(g, "y");
    TF_Tensor *input = test_tensor("f32{1,2}");
    for (unsigned char is_traced = 0; is_traced <= 1; is_traced++) {
        TF_Buffer *options = TF_CreateRunOptions(is_traced), *metadata = TF_NewBuffer();
        TF_Tensor *output;
        TF_SessionRun(g->session, options, &x, &input, 1, &y, &output, 1, NULL, 0, metadata, status);
        expect_ok(status);
        expect_tensor(output, "f32{1,3}");
        assert_non_null(metadata->data);
        assert_int_equal(wire_contains(metadata, "f1=\"/job:localhost/replica:0/task:0/device:CPU:0\""), is_traced);
        assert_int_equal(memmem(metadata->data, metadata->length, "y = Cumsum(", 11) != NULL, is_traced);
        TF_DeleteTensor(output);
        TF_DeleteBuffer(metadata);
        TF_DeleteBuffer(options);
    }
    TF_DeleteTensor(input);
    test_graph_free(g);
}

static void graphs_and_functions_print_as_text(void **state) {
    (void)state;
    test_graph *g =
        test_graph_new("x = Placeholder dtype=f32; y = Squeeze squeeze_dims=[0,-1] x; z = LeakyRelu alpha=0.5 y");
    size_t length;
    const char *text = TF_GraphDebugString(g->graph, &length);
    assert_int_equal(strlen(text), length);
    static const char *const parts[] = {"node {\n  name: \"y\"\n  op: \"Squeeze\"\n  input: \"x\"\n",
                                        "type: DT_FLOAT\n", "      list {\n        i: 0\n        i: -1\n      }\n",
                                        "f: 0.5\n"};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        assert_non_null(strstr(text, parts[i]));
    free((void *)text);

    const TF_Output x = test_graph_output(g, "x"), y = test_graph_output(g, "y");
    TF_Function *function =
        TF_GraphToFunction(g->graph, "squeezer", 0, -1, NULL, 1, &x, 1, &y, NULL, NULL, NULL, status);
    char *body = TF_FunctionDebugString(function, &length);
    assert_true(strlen(body) == length && strstr(body, "squeezer") && strstr(body, "Squeeze"));
    free(body);
    TF_DeleteFunction(function);
    test_graph_free(g);
}

static void *read_executor(void *is_async) {
    TFE_Executor *executor = TFE_ContextGetExecutorForThread(context);
    *(bool *)is_async = TFE_ExecutorIsAsync(executor);
    TFE_DeleteExecutor(executor);
    return NULL;
}

static void each_thread_has_its_own_executor(void **state) {
    (void)state;
    TFE_Executor *usual = TFE_ContextGetExecutorForThread(context), *async = TFE_NewExecutor(true, true, 0);
    TFE_ContextSetExecutorForThread(context, async);
    bool here, there;
    pthread_t thread;
    pthread_create(&thread, NULL, read_executor, &there);
    pthread_join(thread, NULL);
    read_executor(&here);
    assert_true(here && !there);
    TFE_ExecutorWaitForAllPendingNodes(async, status);
    expect_ok(status);
    TFE_ContextSetExecutorForThread(context, usual);
    read_executor(&here);
    assert_false(here);
    TFE_DeleteExecutor(async);
    TFE_DeleteExecutor(usual);
}

typedef struct watcher {
    TFE_CancellationManager *manager;
    int calls_while_cancelling;
} watcher;

static void count_call(void *object) {
    watcher *w = object;
    w->calls_while_cancelling +=
        TFE_CancellationManagerIsCancelling(w->manager) && !TFE_CancellationManagerIsCancelled(w->manager);
}

static void callbacks_are_called_once_unless_withdrawn(void **state) {
    (void)state;
    TFE_CancellationManager *manager = TFE_NewCancellationManager();
    watcher w = {manager};
    const TFE_CancelCallback callback = {count_call, &w};
    const TFE_CancellationToken kept = TFE_CancellationManagerGetToken(manager),
                                withdrawn = TFE_CancellationManagerGetToken(manager);
    assert_true(TFE_CancellationManagerRegisterCallback(manager, kept, &callback, "kept"));
    assert_true(TFE_CancellationManagerRegisterCallback(manager, withdrawn, &callback, "withdrawn"));
    assert_true(TFE_CancellationManagerDeregisterCallback(manager, withdrawn));
    TFE_CancellationManagerStartCancel(manager);
    TFE_CancellationManagerStartCancel(manager);
    assert_int_equal(w.calls_while_cancelling, 1);
    assert_true(TFE_CancellationManagerIsCancelled(manager) && !TFE_CancellationManagerIsCancelling(manager));
    assert_false(TFE_CancellationManagerRegisterCallback(manager, withdrawn, &callback, "late"));
    assert_false(TFE_CancellationManagerTryDeregisterCallback(manager, kept));
    assert_false(TFE_CancellationManagerDeregisterCallback(manager, kept));
    TFE_DeleteCancellationManager(manager);
}

static void *cancel_soon(void *manager) {
    usleep(50000);
    TFE_CancellationManagerStartCancel(manager);
    return NULL;
}

/* The op would never end by itself. Deletes it. */
static void expect_cancellation(TFE_Op *op) {
    TFE_CancellationManager *manager = TFE_NewCancellationManager();
    TFE_OpSetCancellationManager(op, manager, status);
    pthread_t thread;
    pthread_create(&thread, NULL, cancel_soon, manager);
    TFE_TensorHandle *output;
    TFE_Execute(op, &output, &(int){1}, status);
    pthread_join(thread, NULL);
    expect_error(status, TF_CANCELLED, "");
    TFE_DeleteOp(op);
    TFE_DeleteCancellationManager(manager);
}

static void cancelling_ends_a_wait(void **state) {
    (void)state;
    TFE_Op *op = TFE_NewOp(context, "FIFOQueueV2", status);
    TFE_OpSetAttrTypeList(op, "component_types", (TF_DataType[]){TF_INT32}, 1);
    TFE_TensorHandle *queue;
    TFE_Execute(op, &queue, &(int){1}, status);
    expect_ok(status);
    TFE_DeleteOp(op);
    op = TFE_NewOp(context, "QueueDequeueV2", status);
    TFE_OpAddInput(op, queue, status);
    TFE_OpSetAttrTypeList(op, "component_types", (TF_DataType[]){TF_INT32}, 1);
    expect_cancellation(op);
    TFE_DeleteTensorHandle(queue);
}

static void cancelling_ends_a_loop(void **state) {
    (void)state;
    test_graph *g = test_graph_new("");
    test_graph_define(g, "is_finite", "x", "x = Placeholder dtype=f32; y = IsFinite x", "y");
    test_graph_define(g, "negate", "x", "x = Placeholder dtype=f32; y = Neg x", "y");
    TF_Function *functions[2];
    assert_int_equal(TF_GraphGetFunctions(g->graph, functions, 2, status), 2);
    for (int i = 0; i < 2; i++) {
        TFE_ContextAddFunction(context, functions[i], status);
        TF_DeleteFunction(functions[i]);
    }
    TF_Tensor *one = test_tensor("1.0");
    TFE_TensorHandle *start = TFE_NewTensorHandle(one, status);
    TFE_Op *op = TFE_NewOp(context, "While", status);
    TFE_OpAddInputList(op, &start, 1, status);
    TFE_OpSetAttrFunctionName(op, "cond", "is_finite", strlen("is_finite"));
    TFE_OpSetAttrFunctionName(op, "body", "negate", strlen("negate"));
    expect_cancellation(op);
    TFE_DeleteTensorHandle(start);
    TF_DeleteTensor(one);
    test_graph_free(g);
}

#ifndef TFC_ON_REFERENCE /* There only libtensorflow_framework has these. */
static void a_status_serves_under_both_names(void **state) {
    (void)state;
    TSL_Status *other = TSL_NewStatus();
    TSL_SetStatus(other, TSL_ABORTED, "stop");
    assert_true(TF_GetCode(other) == TF_ABORTED && strcmp(TSL_Message(other), "stop") == 0);
    TF_DeleteStatus(other);
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options_are_encoded_and_switches_read_back),
        cmocka_unit_test(a_trace_level_fills_the_metadata_with_steps),
        cmocka_unit_test(graphs_and_functions_print_as_text),
        cmocka_unit_test(each_thread_has_its_own_executor),
        cmocka_unit_test(callbacks_are_called_once_unless_withdrawn),
        cmocka_unit_test(cancelling_ends_a_wait),
        cmocka_unit_test(cancelling_ends_a_loop),
#ifndef TFC_ON_REFERENCE
        cmocka_unit_test(a_status_serves_under_both_names),
#endif
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
