/* The child of a fork, whatever the parent's other threads were doing. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/os/lock.h"
#include "host.h"

static test_graph *g;
static TF_Tensor *x, *expected;
static atomic_bool has_started, should_stop;

static int prepare(void **state) {
    (void)state;
    g = layer_graph();
    test_graph_add(g, "v = VariableV2 dtype=f32 shape=<512,512>; first = Assign v f32[512,512]{0};"
                      "same = IsVariableInitialized v");
    add_unordered(g, "more = AssignAdd v f32[512,512]{1}; low = Min more [0,1]; high = Max more [0,1]");
    open_session(g, 3, 0);
    expect_run(g, "", "same", "true");
    x = test_tensor("f32[256,64]");
    expected = run_once(g, "x", x, "y", g->status);
    has_started = should_stop = false;
    return 0;
}

static int clean_up(void **state) {
    (void)state;
    TF_DeleteTensor(x);
    TF_DeleteTensor(expected);
    test_graph_free(g);
    return 0;
}

static void expect_same_result(void) {
    TF_Tensor *y = run_once(g, "x", x, "y", g->status);
    assert_true(have_same_bits(y, expected));
    TF_DeleteTensor(y);
}

static void use_both_sessions(void) {
    expect_same_result();
    test_graph_add(g, "spread = Sub high low");
    expect_run(g, "", "spread", "0.0");
    open_session(g, 3, 0);
    expect_same_result();
}

static void regain_threads(void) {
    const int before = thread_count();
    expect_same_result();
    assert_int_equal(thread_count(), before + 2);
    use_both_sessions();
}

static void a_child_runs_an_inherited_session_and_a_new_one(void **state) {
    (void)state;
    expect_in_child(regain_threads);
    expect_same_result();
}

/* Runs, assigns, and plans anew each time, which between them take every lock. */
static void *keep_busy(void *unused) {
    TF_Status *status = TF_NewStatus();
    while (!should_stop) {
        TF_DeleteTensor(run_once(g, "x", x, "y", status));
        TF_DeleteTensor(run_once(g, NULL, NULL, "low", status));
        TF_UpdateEdge(g->graph, test_graph_output(g, "m"), (TF_Input){test_graph_output(g, "t").oper, 0}, status);
        has_started = true;
    }
    TF_DeleteStatus(status);
    return unused;
}

static void fork_during(void *(*work)(void *), void (*check)(void), int forks) {
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, work, NULL), 0);
    while (!has_started)
        sched_yield();
    for (int i = 0; i < forks; i++)
        expect_in_child(check);
    should_stop = true;
    pthread_join(thread, NULL);
}

static void so_does_one_forked_while_another_thread_runs_and_plans(void **state) {
    (void)state;
    if (IS_SANITIZED)
        skip(); /* Its allocator may be left locked. */
    fork_during(keep_busy, use_both_sessions, 50);
}

static tfc_mutex mutex = TFC_MUTEX_INIT;

static void *hold_a_lock(void *unused) {
    tfc_lock(&mutex);
    has_started = true;
    usleep(50000);
    tfc_unlock(&mutex);
    return unused;
}

static void find_it_free(void) {
    assert_int_equal(pthread_mutex_trylock(&mutex.native), 0);
}

static void a_fork_waits_for_a_lock_to_be_free(void **state) {
    (void)state;
    fork_during(hold_a_lock, find_it_free, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_child_runs_an_inherited_session_and_a_new_one, prepare, clean_up),
        cmocka_unit_test_setup_teardown(so_does_one_forked_while_another_thread_runs_and_plans, prepare, clean_up),
        cmocka_unit_test_setup_teardown(a_fork_waits_for_a_lock_to_be_free, prepare, clean_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
