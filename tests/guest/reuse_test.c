/* A service plans once and reuses its memory, whatever callers, requests and shapes come. The tests count bytes, which,
 * unlike time, are the same on every run. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/memory/alloc.h"
#include "host.h"
#include "support/must.h"

static test_graph *g;

static int clean_up(void **state) {
    (void)state;
    test_graph_free(g);
    return 0;
}

/* The bytes that this thread asks for to run on `x`. SIZE_MAX after a failure. */
static size_t cost_of(TF_Tensor *x, const char *fetch) {
    TF_Status *status = TF_NewStatus();
    const size_t before = tfc_bytes_asked();
    TF_Tensor *y = run_once(g, "x", x, fetch, status);
    const size_t cost = y ? tfc_bytes_asked() - before : SIZE_MAX;
    TF_DeleteTensor(y);
    TF_DeleteStatus(status);
    return cost;
}

static size_t cost_of_rows(int rows, const char *fetch) {
    char *text = must_format("f32[%d,64]{0.5}", rows);
    TF_Tensor *x = test_tensor(text);
    const size_t cost = cost_of(x, fetch);
    assert_int_not_equal(cost, SIZE_MAX);
    TF_DeleteTensor(x);
    free(text);
    return cost;
}

/* It is so deep that its plan costs more than the frames of many callers together. */
static void open_deep_network(void) {
    g = test_graph_new("x = Placeholder dtype=f32 shape=<?,64>; h0 = Identity x");
    for (int i = 1; i <= 100; i++) {
        char *layer = must_format("m%d = MatMul h%d f32[64,64]; h%d = Tanh m%d", i, i - 1, i, i);
        test_graph_add(g, layer);
        free(layer);
    }
    test_graph_add(g, "y = Identity h100");
    open_session(g, 1, 0);
}

enum { CALLERS = 8 };

typedef struct crowd {
    pthread_barrier_t gate;
    TF_Tensor *x;
    atomic_size_t cost;
    atomic_int failures;
} crowd;

static void *arrive(void *context) {
    crowd *c = context;
    pthread_barrier_wait(&c->gate);
    const size_t cost = cost_of(c->x, "y");
    c->failures += cost == SIZE_MAX;
    c->cost += cost;
    return NULL;
}

static void callers_that_arrive_together_share_one_plan(void **state) {
    (void)state;
    open_deep_network();
    const size_t alone = cost_of_rows(1, "y");
    test_graph_free(g);
    open_deep_network();
    crowd c = {.x = test_tensor("f32[1,64]")};
    pthread_t threads[CALLERS];
    pthread_barrier_init(&c.gate, NULL, CALLERS);
    for (int i = 0; i < CALLERS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, arrive, &c), 0);
    for (int i = 0; i < CALLERS; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(c.failures, 0);
    assert_in_range(c.cost, alone, 2 * alone);
    pthread_barrier_destroy(&c.gate);
    TF_DeleteTensor(c.x);
}

static void a_new_shape_is_not_planned_again(void **state) {
    (void)state;
    open_deep_network();
    const size_t first = cost_of_rows(5, "y");
    for (int rows = 1; rows < 5; rows++)
        assert_in_range(cost_of_rows(rows, "y"), 0, first / 4);
}

static void hundreds_of_requests_keep_their_plans(void **state) {
    (void)state;
    g = test_graph_new("x = Placeholder dtype=f32 shape=<?,64>");
    for (int i = 0; i < 300; i++) {
        char *row = must_format("r%d = GatherV2 x %d 0; y%d = Sum r%d 0", i, i, i, i);
        test_graph_add(g, row);
        free(row);
    }
    open_session(g, 1, 0);
    size_t costs[2] = {0};
    for (int i = 0; i < 2 * 300; i++) {
        char *fetch = must_format("y%d", i % 300);
        costs[i / 300] += cost_of_rows(300, fetch);
        free(fetch);
    }
    assert_in_range(costs[1], 0, costs[0] / 5);
}

static void working_memory_shrinks_after_one_large_run(void **state) {
    (void)state;
    g = layer_graph();
    open_session(g, 1, 0);
    cost_of_rows(1, "y");
    const size_t small = heap_in_use();
    cost_of_rows(4000, "y");
    assert_in_range(heap_in_use() - small, sizeof(float[4000][256]), SIZE_MAX);
    for (int i = 0; i < 40; i++)
        cost_of_rows(1, "y");
    assert_in_range(heap_in_use(), 0, small + sizeof(float[4000][256]) / 20);
}

static void the_rest_of_many_rows_is_not_copied(void **state) {
    (void)state;
    g = test_graph_new("x = Placeholder dtype=f32 shape=<?,64>; corner = Slice x [0,0] [1,1]; n = Reshape corner [1];"
                       "twice = AddV2 n n; i = Cast DstT=i32 twice; rest = StridedSlice end_mask=1 x i [0] [1];"
                       "head = StridedSlice rest [0] [1] [1]; y = Neg head");
    open_session(g, 1, 0);
    cost_of_rows(10, "y");
    assert_in_range(cost_of_rows(10000, "y"), 0, sizeof(float[10000][64]) / 20);
}

/* A delay line of two samples. One output overwrites the input of which the other is a part. */
static void the_parts_of_a_stack_are_made_in_place(void **state) {
    (void)state;
    enum { ROWS = 4096, PART_BYTES = ROWS * 64 * sizeof(float) };
    g = test_graph_new("x = Placeholder dtype=f32 shape=<?,64>; a = Neg x; b = Tanh x; c = Abs x; d = Square x;"
                       "ab = ConcatV2 (a b) 0; cd = ConcatV2 (c d) 0; all = Pack (ab cd); y = Max all [0,1]");
    open_session(g, 1, 0);
    assert_in_range(cost_of_rows(ROWS, "y"), 4 * PART_BYTES, 5 * PART_BYTES);
}

static void a_prepared_call_may_keep_its_state_in_one_buffer(void **state) {
    (void)state;
    g = test_graph_new("x = Placeholder dtype=f32; line = Placeholder dtype=f32; parts = Split num_split=2 0 line;"
                       "next = ConcatV2 (parts:1 x) 0");
    tfc_model *model = model_of(g, (tfc_model_options){0});
    const int64_t one[] = {1}, two[] = {2};
    const tfc_port inputs[] = {{"x", TF_FLOAT, 1, one}, {"line", TF_FLOAT, 1, two}};
    const tfc_port outputs[] = {{"next", TF_FLOAT, 1, two}, {"parts", TF_FLOAT, 1, one}, {"x", TF_FLOAT, 1, one}};
    tfc_prepared *call = tfc_model_prepare(model, NULL, inputs, 2, outputs, 3, g->status);
    float line[2] = {-1, 0};
    for (int i = 1; i <= 5; i++) {
        float sample = (float)i, echo;
        tfc_prepared_run(call, (const void *[]){&sample, line}, (void *[]){line, &sample, &echo}, g->status);
        expect_ok(g->status);
        assert_int_equal((int)sample, i - 2);
        assert_int_equal((int)echo, i);
    }
    tfc_prepared_free(call);
    tfc_model_close(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(callers_that_arrive_together_share_one_plan, clean_up),
        cmocka_unit_test_teardown(a_new_shape_is_not_planned_again, clean_up),
        cmocka_unit_test_teardown(hundreds_of_requests_keep_their_plans, clean_up),
        cmocka_unit_test_teardown(working_memory_shrinks_after_one_large_run, clean_up),
        cmocka_unit_test_teardown(the_rest_of_many_rows_is_not_copied, clean_up),
        cmocka_unit_test_teardown(the_parts_of_a_stack_are_made_in_place, clean_up),
        cmocka_unit_test_teardown(a_prepared_call_may_keep_its_state_in_one_buffer, clean_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
