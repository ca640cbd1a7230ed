/* Sessions: whole runs, partial runs, devices, and the older interface. */
#include <fenv.h>
#include <math.h>

#include "support/traps.h"
#include "wire.h"

static void any_tensor_can_be_fed_and_fetched(void **state) {
    (void)state;
    test_graph *g = test_graph_new("x = Placeholder dtype=f32 shape=<2>; y = Neg x; z = Square y");
    expect_run(g, "y=f32{3}", "z z", "f32{9} f32{9}");
    expect_run(g, "x=f32{1,2,3}", "y", "f32{-1,-2,-3}"); /* A declared shape is not enforced. */
    expect_run_error(g, "", "z", TF_INVALID_ARGUMENT, "'x'");
    expect_run_error(g, "x=1", "z", TF_INVALID_ARGUMENT, "");
    expect_run_error(g, "x=1.0 x=2.0", "z", TF_INVALID_ARGUMENT, "");
    expect_run_error(g, "x=1.0", "", TF_INVALID_ARGUMENT, "");
    test_graph_free(g);
}

static void a_graph_may_grow_and_be_deleted_under_its_session(void **state) {
    (void)state;
    test_graph *g = test_graph_new("v = VarHandleOp dtype=i32 shape=<>; set = AssignVariableOp v 3");
    expect_run(g, "", "^set", "");
    g->last_stateful = NULL;
    TF_Output read = {test_graph_add(g, "read = ReadVariableOp dtype=i32 v"), 0};
    TF_DeleteGraph(g->graph);
    g->graph = NULL;
    TF_Tensor *value;
    TF_SessionRun(g->session, NULL, NULL, NULL, 0, &read, &value, 1, NULL, 0, NULL, g->status);
    expect_tensor(value, "3");
    TF_DeleteTensor(value);

    TF_CloseSession(g->session, g->status);
    TF_SessionRun(g->session, NULL, NULL, NULL, 0, &read, &value, 1, NULL, 0, NULL, g->status);
    expect_error(g->status, TF_CANCELLED, "");
    assert_null(value);
    test_graph_free(g);
}

static void a_run_may_have_many_tensors(void **state) {
    (void)state;
    enum { COUNT = 100 };
    test_graph *g = test_graph_new("y = Unpack num=100 i32[100]{iota}");
    test_graph_open_session(g);
    TF_Output outputs[COUNT];
    TF_Tensor *values[COUNT];
    for (int i = 0; i < COUNT; i++)
        outputs[i] = (TF_Output){test_graph_output(g, "y").oper, i};
    TF_SessionRun(g->session, NULL, NULL, NULL, 0, outputs, values, COUNT, NULL, 0, NULL, g->status);
    for (int i = 0; i < COUNT; i++) {
        assert_int_equal(*(int32_t *)TF_TensorData(values[i]), i);
        TF_DeleteTensor(values[i]);
    }
    test_graph_free(g);
}

static void options_are_parsed_and_the_target_is_this_process(void **state) {
    (void)state;
    test_graph *g = test_graph_new("y = Identity 1");
    TF_SessionOptions *options = TF_NewSessionOptions();
    TF_SetConfig(options, "\x10", 1, g->status);
    expect_error(g->status, TF_INVALID_ARGUMENT, "");
    TF_Buffer *config = wire("f1=(f1=GPU f2=0) f2=1 f5=-1 f6=(f4=true) f7=true");
    TF_SetConfig(options, config->data, config->length, g->status);
    g->session = TF_NewSession(g->graph, options, g->status);
    expect_run(g, "", "y", "1");
    TF_SetTarget(options, "elsewhere");
    assert_null(TF_NewSession(g->graph, options, g->status));
    expect_error(g->status, TF_NOT_FOUND, "");
    TF_DeleteBuffer(config);
    TF_DeleteSessionOptions(options);
    test_graph_free(g);
}

static void the_device_is_the_cpu(void **state) {
    (void)state;
    test_graph *g = test_graph_new("");
    test_graph_open_session(g);
    TF_DeviceList *devices = TF_SessionListDevices(g->session, g->status);
    assert_int_equal(TF_DeviceListCount(devices), 1);
    assert_string_equal(TF_DeviceListName(devices, 0, g->status), "/job:localhost/replica:0/task:0/device:CPU:0");
    assert_string_equal(TF_DeviceListType(devices, 0, g->status), "CPU");
    assert_int_equal(TF_DeviceListMemoryBytes(devices, 0, g->status), 256 << 20);
    assert_int_not_equal(TF_DeviceListIncarnation(devices, 0, g->status), 0);
    assert_null(TF_DeviceListName(devices, 1, g->status));
    expect_error(g->status, TF_INVALID_ARGUMENT, "");
    TF_DeleteDeviceList(devices);
    test_graph_free(g);
}

/* Feeds "a" and "b", and fetches "y" and "z". */
static const char *set_up_partial_run(test_graph *g, const char *target) {
    const TF_Output feeds[] = {test_graph_output(g, "a"), test_graph_output(g, "b")};
    const TF_Output fetches[] = {test_graph_output(g, "y"), test_graph_output(g, "z")};
    const TF_Operation *targets = target ? test_graph_output(g, target).oper : NULL;
    const char *handle;
    test_graph_open_session(g);
    TF_SessionPRunSetup(g->session, feeds, 2, fetches, 2, &targets, target != NULL, &handle, g->status);
    expect_ok(g->status);
    return handle;
}

/* NaN after a failure. */
static float run_instalment(test_graph *g, const char *handle, const char *feed, const char *value, const char *fetch) {
    const TF_Output input = test_graph_output(g, feed), output = test_graph_output(g, fetch);
    TF_Tensor *given = test_tensor(value), *result = NULL;
    TF_SessionPRun(g->session, handle, &input, &given, 1, &output, &result, 1, NULL, 0, g->status);
    float number = result ? *(float *)TF_TensorData(result) : NAN;
    TF_DeleteTensor(given);
    TF_DeleteTensor(result);
    return number;
}

#define TWO_FEEDS "a = Placeholder dtype=f32; b = Placeholder dtype=f32;"

static void a_partial_run_takes_each_feed_and_fetch_once(void **state) {
    (void)state;
    test_graph *g = test_graph_new(TWO_FEEDS "y = AddV2 a 1.0; z = Mul y b; other = Neg a");
    const char *handle = set_up_partial_run(g, NULL);
    run_instalment(g, handle, "a", "2.0", "other");
    expect_error(g->status, TF_INVALID_ARGUMENT, "");
    run_instalment(g, handle, "a", "2.0", "z");
    expect_error(g->status, TF_INVALID_ARGUMENT, "");
    assert_true(run_instalment(g, handle, "a", "2.0", "y") == 3);
    run_instalment(g, handle, "a", "2.0", "z");
    expect_error(g->status, TF_INVALID_ARGUMENT, "");
    assert_true(run_instalment(g, handle, "b", "5.0", "z") == 15);
    run_instalment(g, handle, "b", "5.0", "z");
    expect_error(g->status, TF_INVALID_ARGUMENT, "");
    TF_DeletePRunHandle(handle);
    test_graph_free(g);
}

static void a_partial_run_changes_state_once(void **state) {
    (void)state;
    test_graph *g = test_graph_new(TWO_FEEDS "v = VariableV2 dtype=f32 shape=<>; zero = Assign v 0.0");
    expect_run(g, "", "^zero", "");
    g->last_stateful = NULL;
    test_graph_add(g, "add = AssignAdd v a; r = RandomUniform dtype=f32 i32[0]; y = Mul r a ^add; z = Mul r b ^add;"
                      "more = AssignAdd add b");
    const char *handle = set_up_partial_run(g, "more");
    float first = run_instalment(g, handle, "a", "1.0", "y");
    assert_true(run_instalment(g, handle, "b", "2.0", "z") == 2 * first);
    expect_run(g, "", "v", "3.0");
    TF_DeletePRunHandle(handle);
    test_graph_free(g);
}

static void the_older_session_knows_tensors_by_name(void **state) {
    (void)state;
    TF_Status *status = TF_NewStatus();
    TF_SessionOptions *options = TF_NewSessionOptions();
    TF_DeprecatedSession *session = TF_NewDeprecatedSession(options, status);
    static const char *const parts[] = {"x = Placeholder dtype=f32", "y = Neg T=f32 x"};
    for (size_t i = 0; i < 2; i++) {
        TF_Buffer *def = graph_def(parts[i], "");
        TF_ExtendGraph(session, def->data, def->length, status);
        expect_ok(status);
        TF_DeleteBuffer(def);
    }
    const char *feed = "x:0", *fetch = "y:0", *absent = "z", *handle;
    TF_Tensor *input = test_tensor("2.0"), *whole, *partial;
    TF_Run(session, NULL, &feed, &input, 1, &absent, &whole, 1, NULL, 0, NULL, status);
    expect_error(status, TF_INVALID_ARGUMENT, "z");
    TF_Run(session, NULL, &feed, &input, 1, &fetch, &whole, 1, NULL, 0, NULL, status);
    TF_PRunSetup(session, &feed, 1, &fetch, 1, NULL, 0, &handle, status);
    TF_PRun(session, handle, &feed, &input, 1, &fetch, &partial, 1, NULL, 0, status);
    expect_tensor(whole, "-2.0");
    expect_tensor(partial, "-2.0");
    TF_DeleteTensor(input);
    TF_DeleteTensor(whole);
    TF_DeleteTensor(partial);
    TF_DeletePRunHandle(handle);
    TF_CloseDeprecatedSession(session, status);
    TF_DeleteDeprecatedSession(session, status);
    TF_DeleteSessionOptions(options);
    TF_DeleteStatus(status);
}

#ifndef TFC_ON_REFERENCE
static char heard[32];

static void listen(const char *message) {
    snprintf(heard, sizeof heard, "%s", message);
}

static void what_a_graph_prints_goes_to_log_listeners(void **state) {
    (void)state;
    test_graph *g = test_graph_new("print = PrintV2 end=\"!\" \"hello\"");
    TF_RegisterLogListener(listen);
    expect_run(g, "", "^print", "");
    assert_string_equal(heard, "hello!");
    test_graph_free(g);
}

static void bad_arguments_to_a_run_are_errors(void **state) {
    (void)state;
    test_graph *g = test_graph_new("x = Placeholder dtype=f32; y = Neg x");
    test_graph_open_session(g);
    const TF_Output x = test_graph_output(g, "x"), y = test_graph_output(g, "y");
    TF_Tensor *one = test_tensor("1.0"), *none = NULL, *result;
    const struct {
        TF_Output feed, fetch;
        TF_Tensor **value;
        int feed_count;
    } runs[] = {{x, {NULL, 0}, &one, 1}, {{NULL, 0}, y, &one, 1}, {x, {y.oper, 1}, &one, 1}, {{x.oper, -1}, y, &one, 1},
                {x, y, &none, 1},        {x, y, NULL, 1},         {x, y, &one, -1}};
    for (size_t i = 0; i < sizeof runs / sizeof *runs; i++) {
        result = one;
        TF_SessionRun(g->session, NULL, &runs[i].feed, runs[i].value, runs[i].feed_count, &runs[i].fetch, &result, 1,
                      NULL, 0, NULL, g->status);
        assert_int_not_equal(TF_GetCode(g->status), TF_OK);
        assert_null(result);
    }
    expect_run_error(g, "x=1.0", "y:1", TF_OUT_OF_RANGE, "'y'");
    TF_DeleteTensor(one);
    test_graph_free(g);
}

static void the_hosts_traps_and_rounding_are_left_as_they_were(void **state) {
    (void)state;
    test_graph *g = test_graph_new("x = Placeholder dtype=f32");
    TF_Tensor *zero = test_tensor("0.0"), *results[2];
    const int traps = enable_traps(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW);
    test_graph_add(g, "folded = RealDiv 1.0 0.0; y = RealDiv 1.0 x");
    test_graph_open_session(g);
    fesetround(FE_UPWARD);
    const TF_Output x = test_graph_output(g, "x"),
                    fetches[] = {test_graph_output(g, "folded"), test_graph_output(g, "y")};
    TF_SessionRun(g->session, NULL, &x, &zero, 1, fetches, results, 2, NULL, 0, NULL, g->status);
    assert_true(enabled_traps() == traps && fegetround() == FE_UPWARD);
    fesetenv(FE_DFL_ENV);
    for (int i = 0; i < 2; i++) {
        expect_tensor(results[i], "inf");
        TF_DeleteTensor(results[i]);
    }
    TF_DeleteTensor(zero);
    test_graph_free(g);
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_tensor_can_be_fed_and_fetched),
        cmocka_unit_test(a_graph_may_grow_and_be_deleted_under_its_session),
        cmocka_unit_test(a_run_may_have_many_tensors),
        cmocka_unit_test(options_are_parsed_and_the_target_is_this_process),
        cmocka_unit_test(the_device_is_the_cpu),
        cmocka_unit_test(a_partial_run_takes_each_feed_and_fetch_once),
        cmocka_unit_test(a_partial_run_changes_state_once),
        cmocka_unit_test(the_older_session_knows_tensors_by_name),
#ifndef TFC_ON_REFERENCE
        cmocka_unit_test(what_a_graph_prints_goes_to_log_listeners),
        cmocka_unit_test(bad_arguments_to_a_run_are_errors),
        cmocka_unit_test(the_hosts_traps_and_rounding_are_left_as_they_were),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
