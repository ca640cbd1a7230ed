/* Threads that share a session. The `threads` preset runs this under ThreadSanitizer. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "host.h"
#include "support/must.h"
#include "tensorflow/c/eager/c_api.h"

enum { CALLERS = 4, SHAPES = 12, ROUNDS = 60 };

typedef struct crowd {
    test_graph *g;
    TF_Tensor *inputs[SHAPES], *expected[SHAPES];
    TFE_Context *context;
    atomic_int arrived, faults;
    pthread_t threads[CALLERS];
} crowd;

static void start(crowd *c, void *(*work)(void *)) {
    for (int i = 0; i < CALLERS; i++)
        assert_int_equal(pthread_create(&c->threads[i], NULL, work, c), 0);
}

static void finish(crowd *c) {
    for (int i = 0; i < CALLERS; i++)
        pthread_join(c->threads[i], NULL);
    assert_int_equal(c->faults, 0);
    for (int i = 0; i < SHAPES; i++) {
        TF_DeleteTensor(c->inputs[i]);
        TF_DeleteTensor(c->expected[i]);
    }
}

static void make_inputs(crowd *c, const char *elements) {
    for (int i = 0; i < SHAPES; i++) {
        char *text = must_format("f32[%d,64]%s", 1 + 7 * i, elements);
        c->inputs[i] = test_tensor(text);
        free(text);
    }
}

static void *compare_bits(void *context) {
    crowd *c = context;
    TF_Status *status = TF_NewStatus();
    for (int i = c->arrived++; i < ROUNDS; i++) {
        TF_Tensor *y = run_once(c->g, "x", c->inputs[i % SHAPES], "y", status);
        c->faults += !have_same_bits(y, c->expected[i % SHAPES]);
        TF_DeleteTensor(y);
    }
    TF_DeleteStatus(status);
    return NULL;
}

static void every_caller_gets_the_same_bits(void **state) {
    (void)state;
    crowd c = {layer_graph()};
    make_inputs(&c, "");
    for (int i = 0; i < SHAPES; i++) {
        open_session(c.g, 3, 0);
        c.expected[i] = run_once(c.g, "x", c.inputs[i], "y", c.g->status);
    }
    open_session(c.g, 3, 0);
    start(&c, compare_bits);
    finish(&c);
    test_graph_free(c.g);
}

/* Each assignment fills the weights with one number, which only grows. */
static void *watch_weights(void *context) {
    crowd *c = context;
    TF_Status *status = TF_NewStatus();
    float latest = 0;
    for (int i = c->arrived++; latest < 64 * ROUNDS && c->faults == 0; i++) {
        TF_Tensor *y = run_once(c->g, "x", c->inputs[i % SHAPES], "y", status);
        c->faults += !status_is(status, TF_OK, "");
        const float *sums = y ? TF_TensorData(y) : NULL;
        for (size_t j = 0; y && j < tensor_count(y); j++)
            c->faults += sums[j] != sums[0] || sums[j] < latest;
        latest = y ? sums[0] : 0;
        TF_DeleteTensor(y);
    }
    TF_DeleteStatus(status);
    return NULL;
}

static void runs_see_whole_assignments_while_the_graph_grows(void **state) {
    (void)state;
    crowd c = {test_graph_new("x = Placeholder dtype=f32 shape=<?,64>; v = VarHandleOp dtype=f32 shape=<64,32>;"
                              "w = ReadVariableOp dtype=f32 v; y = MatMul x w")};
    add_unordered(c.g, "zero = AssignVariableOp v f32[64,32]{0}");
    make_inputs(&c, "{1}");
    open_session(c.g, 2, 0);
    expect_run(c.g, "", "^zero", "");
    start(&c, watch_weights);
    for (int i = 0; i < ROUNDS; i++) {
        char *statement = must_format("one%d = Neg f32[64,32]{-1}; add%d = AssignAddVariableOp v one%d", i, i, i);
        char *target = must_format("^add%d", i);
        c.faults += !add_unordered(c.g, statement) || !run_gives(c.g, "", target, "");
        free(statement);
        free(target);
        sched_yield();
    }
    finish(&c);
    test_graph_free(c.g);
}

static void *count_in_turns(void *context) {
    crowd *c = context;
    TF_Status *status = TF_NewStatus();
    for (int i = 0; i < ROUNDS; i++) {
        TF_DeleteTensor(run_once(c->g, NULL, NULL, "counted", status));
        c->faults += !status_is(status, TF_OK, "");
    }
    TF_DeleteStatus(status);
    return NULL;
}

static void a_critical_section_tables_and_random_streams_are_shared(void **state) {
    (void)state;
    crowd c = {test_graph_new("v = VarHandleOp dtype=i32 shape=<>; total = ReadVariableOp dtype=i32 v")};
    add_unordered(c.g, "zero = AssignVariableOp v 0");
    add_unordered(c.g,
                  "r = RandomUniformInt seed=1 [50] 0 1000; t = MutableHashTableV2 key_dtype=i32 value_dtype=i32;"
                  "LookupTableInsertV2 t r r; LookupTableFindV2 t r 0; m = MutexV2 shared_name=m; lock = MutexLock m;"
                  "old = ReadVariableOp dtype=i32 v; new = Add old 1; set = AssignVariableOp v new;"
                  "end = ConsumeMutexLock lock ^set; counted = Identity new ^end");
    open_session(c.g, 1, 0);
    expect_run(c.g, "", "^zero", "");
    start(&c, count_in_turns);
    finish(&c);
    _Static_assert(CALLERS * ROUNDS == 240, "as below");
    expect_run(c.g, "", "total", "240");
    test_graph_free(c.g);
}

static void *call_eagerly(void *context) {
    crowd *c = context;
    TF_Status *status = TF_NewStatus();
    for (int i = c->arrived++; i < ROUNDS; i++) {
        TFE_TensorHandle *x = TFE_NewTensorHandle(c->inputs[i % SHAPES], status), *y = NULL;
        TFE_Op *op = TFE_NewOp(c->context, i % 2 ? "Neg" : "negate", status);
        TFE_OpAddInput(op, x, status);
        TFE_Execute(op, &y, &(int){1}, status);
        TF_Tensor *result = y ? TFE_TensorHandleResolve(y, status) : NULL;
        c->faults += !result || *(float *)TF_TensorData(result) != -1;
        TF_DeleteTensor(result);
        TFE_DeleteOp(op);
        TFE_DeleteTensorHandle(x);
        TFE_DeleteTensorHandle(y);
    }
    TF_DeleteStatus(status);
    return NULL;
}

static void an_eager_context_is_shared(void **state) {
    (void)state;
    crowd c = {test_graph_new("")};
    make_inputs(&c, "{1}");
    test_graph_define(c.g, "negate", "x", "x = Placeholder dtype=f32; r = Neg x", "r");
    TF_Function *function;
    TF_GraphGetFunctions(c.g->graph, &function, 1, c.g->status);
    TFE_ContextOptions *options = TFE_NewContextOptions();
    c.context = TFE_NewContext(options, c.g->status);
    TFE_ContextAddFunction(c.context, function, c.g->status);
    start(&c, call_eagerly);
    finish(&c);
    TFE_DeleteContext(c.context);
    TFE_DeleteContextOptions(options);
    TF_DeleteFunction(function);
    test_graph_free(c.g);
}

static test_graph *endless_graph(void) {
    test_graph *g = test_graph_new("n = Placeholder dtype=i32; ends = Neg n");
    define_endless_loop(g);
    test_graph_add(g, "m = MutexV2; lock = MutexLock m; print = PrintV2 \"\" ^lock;"
                      "loop = While cond=@forever body=@same (1) ^print; end = ConsumeMutexLock lock ^loop;"
                      "y = Identity loop ^end");
    return g;
}

static void run_for_a_millisecond(test_graph *g) {
    enum { TIMEOUT_IN_MS = 2 << 3 };
    const TF_Buffer options = {(char[]){TIMEOUT_IN_MS, 1}, 2};
    TF_Tensor *y;
    TF_SessionRun(g->session, &options, NULL, NULL, 0, (TF_Output[]){test_graph_output(g, "y")}, &y, 1, NULL, 0, NULL,
                  g->status);
    expect_error(g->status, TF_DEADLINE_EXCEEDED, "timeout");
}

static void each_timeout_ends_an_endless_loop(void **state) {
    (void)state;
    test_graph *g = endless_graph();
    open_session(g, 1, 0);
    run_for_a_millisecond(g);
    run_for_a_millisecond(g);
    expect_run(g, "n=1", "ends", "-1");
    open_session(g, 1, 1);
    expect_run_error(g, "", "y", TF_DEADLINE_EXCEEDED, "timeout");
    tfc_model *model = model_of(g, (tfc_model_options){.timeout_ms = 1});
    tfc_model_run(model, NULL, NULL, 0, &(tfc_value){"y"}, 1, g->status);
    expect_error(g->status, TF_DEADLINE_EXCEEDED, "timeout");
    tfc_model_close(model);
    test_graph_free(g);
}

static atomic_bool is_looping;

static void note_loop(const char *message) {
    (void)message;
    is_looping = true;
}

static void *run_until_closed(void *context) {
    crowd *c = context;
    TF_Status *status = TF_NewStatus();
    c->faults += run_once(c->g, NULL, NULL, "y", status) || !status_is(status, TF_CANCELLED, "closed");
    TF_DeleteStatus(status);
    return NULL;
}

/* One caller loops inside the critical section, and the others wait to enter it. */
static void closing_ends_both_loops_and_waits(void **state) {
    (void)state;
    crowd c = {endless_graph()};
    open_session(c.g, 1, 0);
    is_looping = false;
    start(&c, run_until_closed);
    while (!is_looping)
        sched_yield();
    run_for_a_millisecond(c.g);
    TF_CloseSession(c.g->session, c.g->status);
    finish(&c);
    test_graph_free(c.g);
}

static void *run_partially_until_closed(void *context) {
    crowd *c = context;
    TF_Status *status = TF_NewStatus();
    const TF_Output fetch = test_graph_output(c->g, "y");
    const char *handle;
    TF_SessionPRunSetup(c->g->session, NULL, 0, &fetch, 1, NULL, 0, &handle, status);
    if (TF_GetCode(status) == TF_OK) {
        TF_SessionPRun(c->g->session, handle, NULL, NULL, 0, &fetch, &(TF_Tensor *){NULL}, 1, NULL, 0, status);
        TF_DeletePRunHandle(handle);
    }
    c->faults += !status_is(status, TF_CANCELLED, "closed");
    TF_DeleteStatus(status);
    return NULL;
}

static void closing_ends_a_partial_run(void **state) {
    (void)state;
    crowd c = {endless_graph()};
    open_session(c.g, 1, 0);
    is_looping = false;
    start(&c, run_partially_until_closed);
    while (!is_looping)
        sched_yield();
    TF_CloseSession(c.g->session, c.g->status);
    finish(&c);
    test_graph_free(c.g);
}

int main(void) {
    TF_RegisterLogListener(note_loop);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_caller_gets_the_same_bits),
        cmocka_unit_test(runs_see_whole_assignments_while_the_graph_grows),
        cmocka_unit_test(a_critical_section_tables_and_random_streams_are_shared),
        cmocka_unit_test(an_eager_context_is_shared),
        cmocka_unit_test(each_timeout_ends_an_endless_loop),
        cmocka_unit_test(closing_ends_both_loops_and_waits),
        cmocka_unit_test(closing_ends_a_partial_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
