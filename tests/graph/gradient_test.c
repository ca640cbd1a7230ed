/* Whichever allocation fails, differentiation says so and leaves the graph as it was. */
#include "base/memory/alloc.h"
#include "support/expect.h"

static size_t node_count(TF_Graph *graph) {
    size_t count = 0;
    for (size_t position = 0; TF_GraphNextOperation(graph, &position);)
        count++;
    return count;
}

static void running_out_of_memory_adds_nothing(void **state) {
    (void)state;
    test_graph *g = test_graph_new("x = Placeholder dtype=f32 shape=<?,2>; s = Split num_split=2 1 x;"
                                   "c = ConcatV2 (s x) 1; e = Einsum equation=\"ab,bc->a\" (c f32[3,2]);"
                                   "r = LeakyRelu e; p = DynamicPartition num_partitions=2 r [0]; y = Mean p 0");
    TF_Output y = test_graph_output(g, "y"), x = test_graph_output(g, "x"), gradient;
    const size_t before = node_count(g->graph);
    size_t failures = 0;
    for (;; failures++) {
        tfc_fail_allocation(failures + 1);
        TF_AddGradients(g->graph, &y, 1, &x, 1, NULL, g->status, &gradient);
        tfc_fail_allocation(0);
        if (TF_GetCode(g->status) == TF_OK)
            break;
        expect_error(g->status, TF_RESOURCE_EXHAUSTED, "");
        assert_int_equal(node_count(g->graph), before);
    }
    assert_true(failures > 10);
    assert_non_null(gradient.oper);
    test_graph_free(g);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(running_out_of_memory_adds_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
