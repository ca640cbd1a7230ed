/* Import at a depth that would overflow a stack, of what only the planner may write, and of a damaged function. */
#include <pthread.h>

#include "graph/import.h"

#include "graph/user_graph.h"
#include "op/registry.h"
#include "support/expect.h"

enum { LENGTH = 100000, SMALL_STACK = 256 * 1024 };

/* Each node comes before the one that it reads. Returns the graph, or NULL. */
static void *import_chain(void *region) {
    const tfc_attrs attrs = TFC_ATTRS(TFC_TYPE_ATTR("dtype", TF_FLOAT));
    tfc_node_def *nodes = tfc_region_new(region, tfc_node_def, LENGTH);
    for (int i = 0; i < LENGTH - 1; i++)
        nodes[i] = (tfc_node_def){tfc_region_printf(region, "n%d", i), "Neg", "", 1, &nodes[i + 1].name};
    nodes[LENGTH - 1] = (tfc_node_def){"x", "Placeholder", "", .attrs = attrs};
    tfc_graph *graph = tfc_user_graph_new();
    TF_Status status = {TF_OK};
    return tfc_graph_import(graph, &(tfc_graph_def){LENGTH, .nodes = nodes}, NULL, NULL, &status) == TF_OK ? graph
                                                                                                           : NULL;
}

static void a_long_chain_imports_on_a_small_stack(void **state) {
    (void)state;
    tfc_region region = {0};
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SMALL_STACK);
    pthread_t thread;
    void *result = NULL;
    assert_int_equal(pthread_create(&thread, &attributes, import_chain, &region), 0);
    pthread_join(thread, &result);
    pthread_attr_destroy(&attributes);
    tfc_region_free(&region);

    assert_non_null(result);
    assert_int_equal(tfc_graph_find_node(result, tfc_bytes_of("n0"))->id, LENGTH - 1);
    tfc_graph_release(result);
}

static void the_planners_own_ops_are_refused(void **state) {
    (void)state;
    const char *internal = tfc_op_table[0].name;
    for (size_t i = 0; *internal != '_'; i++)
        internal = tfc_op_table[i].name;
    tfc_graph *graph = tfc_user_graph_new();
    TF_Status status = {TF_OK};
    const tfc_graph_def file = {1, .nodes = &(tfc_node_def){"n", internal, ""}};
    assert_int_equal(tfc_graph_import(graph, &file, NULL, NULL, &status), TF_NOT_FOUND);
    expect_error(&status, TF_NOT_FOUND, "internal");
    tfc_status_clear(&status);
    tfc_graph_release(graph);
}

/* Imports two nodes that are alike. The first takes the floats x, and the second these inputs. */
static TF_Code import_alike(tfc_graph *graph, const char *op, tfc_attrs attrs, int input_count,
                            const char *const *inputs, TF_Status *status) {
    const tfc_node_def nodes[] = {
        {"x", "Placeholder", "", .attrs = TFC_ATTRS(TFC_TYPE_ATTR("dtype", TF_FLOAT))},
        {"i", "Placeholder", "", .attrs = TFC_ATTRS(TFC_TYPE_ATTR("dtype", TF_INT32))},
        {"first", op, "", 1, (const char *[]){"x"}, attrs},
        {"second", op, "", input_count, inputs, attrs, .alike_before = 1},
    };
    return tfc_graph_import(graph, &(tfc_graph_def){TFC_COUNT_OF(nodes), .nodes = nodes}, NULL, NULL, status);
}

static void a_node_that_is_like_another_is_checked_against_its_own_inputs(void **state) {
    (void)state;
    tfc_graph *graph = tfc_user_graph_new();
    TF_Status status = {TF_OK};
    const tfc_attrs of_floats = TFC_ATTRS(TFC_TYPE_ATTR("T", TF_FLOAT));
    assert_int_equal(import_alike(graph, "Neg", of_floats, 1, (const char *[]){"i"}, &status), TF_INVALID_ARGUMENT);
    expect_error(&status, TF_INVALID_ARGUMENT, "int32");
    tfc_status_clear(&status);
    assert_int_equal(import_alike(graph, "Neg", of_floats, 2, (const char *[]){"x", "x"}, &status),
                     TF_INVALID_ARGUMENT);
    expect_error(&status, TF_INVALID_ARGUMENT, "expected 1 inputs");
    tfc_status_clear(&status);

    assert_int_equal(import_alike(graph, "Neg", (tfc_attrs){0}, 1, (const char *[]){"i"}, &status), TF_OK);
    assert_int_equal(tfc_graph_find_node(graph, tfc_bytes_of("first"))->outputs[0].dtype, TF_FLOAT);
    assert_int_equal(tfc_graph_find_node(graph, tfc_bytes_of("second"))->outputs[0].dtype, TF_INT32);
    tfc_graph_release(graph);
}

static int unfinished_decodings;

static void finish_decoding(void *unused) {
    (void)unused;
    unfinished_decodings--;
}

static TF_Code fail_to_decode(tfc_bytes bytes, tfc_region *region, uint64_t *filled, tfc_function_def *out,
                              TF_Status *status) {
    (void)bytes, (void)filled, (void)out;
    unfinished_decodings++;
    assert_true(tfc_region_defer(region, finish_decoding, NULL));
    return tfc_fail(status, TF_INVALID_ARGUMENT, "damaged");
}

/* Each run that calls it tries again. */
static void a_damaged_function_keeps_no_memory(void **state) {
    (void)state;
    tfc_graph *graph = tfc_user_graph_new();
    TF_Status status = {TF_OK};
    const tfc_encoded_function damaged = {"F", tfc_bytes_of("?"), fail_to_decode};
    const tfc_graph_def file = {.function_count = 1, .encoded_functions = &damaged};
    assert_int_equal(tfc_graph_import(graph, &file, NULL, NULL, &status), TF_OK);
    for (int attempt = 0; attempt < 2; attempt++) {
        const tfc_function_def *function;
        assert_int_equal(tfc_library_find_function(graph->library, "F", &function, &status), TF_INVALID_ARGUMENT);
        assert_int_equal(unfinished_decodings, 0);
    }
    tfc_status_clear(&status);
    tfc_graph_release(graph);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_chain_imports_on_a_small_stack),
        cmocka_unit_test(the_planners_own_ops_are_refused),
        cmocka_unit_test(a_node_that_is_like_another_is_checked_against_its_own_inputs),
        cmocka_unit_test(a_damaged_function_keeps_no_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
