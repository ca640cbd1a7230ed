/* Queue ops that wait, for another thread or for their own run. */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "support/must.h"
#include "wire.h"

#define INTS "component_types=[i32]"

/* Nothing orders the statements but their own inputs. */
static test_graph *unordered(const char *statements) {
    test_graph *g = test_graph_new("");
    term program = parse_statements(statements);
    for (size_t i = 0; i < program.count; i++) {
        g->last_stateful = NULL;
        test_graph_add_statement(g, &program.items[i]);
        expect_ok(g->status);
    }
    term_free(&program);
    return g;
}

static test_graph *with_queue(const char *type, int capacity) {
    char *text = must_format("q = %s " INTS " shapes=[<>] capacity=%d; x = Placeholder dtype=i32;"
                             "put = QueueEnqueueV2 q (x); put_many = QueueEnqueueManyV2 q (x);"
                             "take = QueueDequeueV2 " INTS " q; take_3 = QueueDequeueManyV2 " INTS " q 3;"
                             "up_to_3 = QueueDequeueUpToV2 " INTS " q 3; size = QueueSizeV2 q; close = QueueCloseV2 q;"
                             "cancel = QueueCloseV2 cancel_pending_enqueues=true q",
                             type, capacity);
    test_graph *g = unordered(text);
    free(text);
    test_graph_open_session(g);
    return g;
}

/* A run on another thread. */
typedef struct {
    test_graph g;
    const char *feeds, *fetches;
    tensor_set results;
    pthread_t thread;
} other_run;

static void *run_other(void *context) {
    other_run *run = context;
    run->results = test_graph_run(&run->g, run->feeds, run->fetches);
    return NULL;
}

/* The pause makes it likely that the run is waiting. No result depends on that. */
static void start(other_run *run, const test_graph *g, const char *feeds, const char *fetches) {
    *run = (other_run){*g, feeds, fetches};
    run->g.status = TF_NewStatus();
    assert_int_equal(pthread_create(&run->thread, NULL, run_other, run), 0);
    nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
}

static void expect_end(other_run *run, TF_Code code, const char *want) {
    pthread_join(run->thread, NULL);
    expect_error(run->g.status, code, "");
    if (want)
        expect_tensor(run->results.tensors[0], want);
    tensor_set_clear(&run->results);
    TF_DeleteStatus(run->g.status);
}

static void a_dequeue_waits_for_more_than_the_queue_holds(void **state) {
    (void)state;
    static const char *const types[] = {"FIFOQueueV2", "PaddingFIFOQueueV2", "RandomShuffleQueueV2"};
    for (int i = 0; i < 3; i++) {
        test_graph *g = with_queue(types[i], 1);
        other_run taker;
        start(&taker, g, "", "take_3");
        for (int put = 0; put < 3; put++)
            expect_run(g, "x=7", "^put", "");
        expect_end(&taker, TF_OK, "i32{7,7,7}");
        test_graph_free(g);
    }
}

static void an_enqueue_waits_for_room(void **state) {
    (void)state;
    test_graph *g = with_queue("FIFOQueueV2", 2);
    other_run putter;
    start(&putter, g, "x=[1,2,3,4,5]", "^put_many");
    expect_run(g, "", "take", "1");
    expect_run(g, "", "take_3", "[2,3,4]");
    expect_end(&putter, TF_OK, NULL);
    expect_run(g, "", "size", "1");
    test_graph_free(g);
}

static void closing_the_queue_ends_waits(void **state) {
    (void)state;
    test_graph *g = with_queue("FIFOQueueV2", 2);
    other_run other;
    expect_run(g, "x=1", "^put", "");
    start(&other, g, "", "up_to_3");
    expect_run(g, "", "^close", "");
    expect_end(&other, TF_OK, "i32{1}");
    expect_run_error(g, "", "take", TF_OUT_OF_RANGE, "closed");
    expect_run_error(g, "", "^close", TF_CANCELLED, "closed");
    test_graph_free(g);

    g = with_queue("FIFOQueueV2", 1);
    expect_run(g, "x=1", "^put", "");
    start(&other, g, "x=2", "^put");
    expect_run(g, "", "^cancel", "");
    expect_end(&other, TF_CANCELLED, NULL);
    expect_run(g, "", "up_to_3", "i32{1}");
    test_graph_free(g);
}

static void closing_the_session_ends_waits(void **state) {
    (void)state;
    test_graph *g = with_queue("FIFOQueueV2", 1);
    other_run taker;
    start(&taker, g, "", "take");
    TF_CloseSession(g->session, g->status);
    expect_end(&taker, TF_CANCELLED, NULL);
    test_graph_free(g);
}

static void a_timeout_ends_waits(void **state) {
    (void)state;
    test_graph *g = with_queue("FIFOQueueV2", 2);
    TF_Buffer *options = wire("f2=20");
    const TF_Output x = test_graph_output(g, "x");
    const TF_Operation *take = test_graph_output(g, "take").oper, *put = test_graph_output(g, "put_many").oper;
    TF_Tensor *three = test_tensor("[1,2,3]");
    TF_SessionRun(g->session, options, NULL, NULL, 0, NULL, NULL, 0, &take, 1, NULL, g->status);
    expect_error(g->status, TF_DEADLINE_EXCEEDED, "");
    TF_SessionRun(g->session, options, &x, &three, 1, NULL, NULL, 0, &put, 1, NULL, g->status);
    expect_error(g->status, TF_DEADLINE_EXCEEDED, "");
    expect_run(g, "", "^close", "");
    expect_run(g, "", "size", "2");
    TF_DeleteTensor(three);
    TF_DeleteBuffer(options);
    test_graph_free(g);
}

static void a_run_ends_its_own_waits(void **state) {
    (void)state;
    test_graph *g = with_queue("FIFOQueueV2", 1);
    expect_run(g, "x=1", "take ^put", "1");
    expect_run(g, "x=[1,2,3,4]", "take_3 ^put_many", "[1,2,3]");
    expect_run(g, "x=5", "take ^put", "4");
    expect_run(g, "", "up_to_3 ^close", "i32{5}");
    test_graph_free(g);
}

static void a_run_may_pass_a_value_through_several_queues(void **state) {
    (void)state;
    test_graph *g = unordered("a = FIFOQueueV2 " INTS "; b = FIFOQueue " INTS "; c = FIFOQueueV2 " INTS ";"
                              "from_a = QueueDequeueV2 " INTS " a; from_b = QueueDequeue " INTS " b;"
                              "from_c = QueueDequeueV2 " INTS " c; to_a = QueueEnqueueV2 a (7);"
                              "to_b = QueueEnqueue b (from_a); to_c = QueueEnqueueV2 c (from_b)");
    expect_run(g, "", "from_c ^to_c ^to_b ^to_a", "7");
    expect_run(g, "", "from_c ^to_a ^to_b ^to_c", "7");
    test_graph_free(g);
}

static void a_loop_may_fill_what_its_run_takes(void **state) {
    (void)state;
    test_graph *g = with_queue("FIFOQueueV2", 1);
#define ARGUMENTS "n = Placeholder dtype=i32; q = Placeholder dtype=resource;"
    test_graph_define(g, "positive", "n q", ARGUMENTS "r = Greater n 0", "r");
    test_graph_define(g, "putting", "n q", ARGUMENTS "put = QueueEnqueueV2 q (n); m = Sub n 1 ^put", "m q");
    g->last_stateful = NULL;
    test_graph_add(g, "w = While cond=@positive body=@putting (x q)");
    expect_run(g, "x=3", "take_3 w", "[3,2,1] 0");
    test_graph_free(g);
}

static void *continue_partial_run(void *context) {
    other_run *run = context;
    const TF_Output fetch = test_graph_output(&run->g, run->fetches);
    const char *handle;
    TF_SessionPRunSetup(run->g.session, NULL, 0, &fetch, 1, NULL, 0, &handle, run->g.status);
    tensor_set_add(&run->results, fetch, NULL);
    TF_SessionPRun(run->g.session, handle, NULL, NULL, 0, &fetch, run->results.tensors, 1, NULL, 0, run->g.status);
    TF_DeletePRunHandle(handle);
    return NULL;
}

static void a_partial_run_that_waits_holds_up_no_other(void **state) {
    (void)state;
    test_graph *g = unordered("q = FIFOQueueV2 " INTS "; take = QueueDequeueV2 " INTS " q;"
                              "put = QueueEnqueueV2 q (7); done = Identity 1 ^put");
    test_graph_open_session(g);
    other_run runs[] = {{*g, "", "take"}, {*g, "", "done"}};
    for (int i = 0; i < 2; i++) {
        runs[i].g.status = TF_NewStatus();
        assert_int_equal(pthread_create(&runs[i].thread, NULL, continue_partial_run, &runs[i]), 0);
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
    }
    expect_end(&runs[0], TF_OK, "7");
    expect_end(&runs[1], TF_OK, "1");
    test_graph_free(g);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_dequeue_waits_for_more_than_the_queue_holds),
        cmocka_unit_test(an_enqueue_waits_for_room),
        cmocka_unit_test(closing_the_queue_ends_waits),
        cmocka_unit_test(closing_the_session_ends_waits),
        cmocka_unit_test(a_timeout_ends_waits),
        cmocka_unit_test(a_run_ends_its_own_waits),
        cmocka_unit_test(a_run_may_pass_a_value_through_several_queues),
        cmocka_unit_test(a_loop_may_fill_what_its_run_takes),
        cmocka_unit_test(a_partial_run_that_waits_holds_up_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
