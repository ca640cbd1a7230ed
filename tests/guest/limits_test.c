/* Past a limit, a graph is refused by name, and before it has taken much memory. tests/format has more for files. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/limits.h"
#include "format/proto/wire.h"
#include "host.h"
#include "support/must.h"

enum { MIB = 1 << 20 };

#define X "x = Placeholder dtype=i32;"
#define CALL "PartitionedCall Tout=[i32] f="
#define LOOP "While cond=@positive body="

/* y applies `op` to a function that applies it to another, `depth` deep, and the innermost negates. */
static test_graph *nest(const char *op, int depth, bool applies_twice) {
    test_graph *g = test_graph_new(X);
    test_graph_define(g, "positive", "x", X "r = Greater x 0", "r");
    test_graph_define(g, "f1", "x", X "r = Neg x", "r");
    for (int i = 1; i < depth; i++) {
        char *name = must_format("f%d", i + 1);
        char *statements = must_format(X "once = %s@f%d (x); twice = %s@f%d (once)", op, i, op, i);
        char *second = strrchr(statements, ';');
        *second = applies_twice ? ';' : '\0';
        test_graph_define(g, name, "x", statements, applies_twice ? "twice" : "once");
        free(statements);
        free(name);
    }
    char *statement = must_format("y = %s@f%d (x)", op, depth);
    test_graph_add(g, statement);
    free(statement);
    return g;
}

static void expect_limit(const char *op, int deepest, const char *words) {
    test_graph *g = nest(op, deepest, false);
    expect_run(g, "x=1", "y", "-1");
    test_graph_free(g);
    g = nest(op, deepest + 1, false);
    expect_run_error(g, "x=1", "y", TF_RESOURCE_EXHAUSTED, words);
    test_graph_free(g);
}

static void nest_to_the_limits(void) {
    expect_limit(CALL, TFC_MAX_CALL_DEPTH, "calls nest deeper than the limit of 100");
    expect_limit(LOOP, TFC_MAX_LOOP_DEPTH, "loops nest deeper than the limit of 32");
}

static void calls_and_loops_nest_to_their_limits_on_a_small_stack(void **state) {
    (void)state;
    expect_on_small_stack(nest_to_the_limits);
}

static void double_thirty_times(void) {
    limit_growth(64);
    const char *const ops[] = {CALL, LOOP};
    for (int i = 0; i < 2; i++) {
        test_graph *g = nest(ops[i], 30, true);
        expect_run_error(g, "x=1", "y", TF_RESOURCE_EXHAUSTED, "inlined, the graph is above the limit of");
        test_graph_free(g);
    }
}

static void growth_by_inlining_is_refused_before_it_happens(void **state) {
    (void)state;
    expect_in_child(double_thirty_times);
}

static void expect_refusal(tfc_bytes bytes, TF_Code code, const char *words) {
    test_graph *g = test_graph_new("");
    TF_ImportGraphDefOptions *options = TF_NewImportGraphDefOptions();
    TF_GraphImportGraphDef(g->graph, &(TF_Buffer){bytes.data, bytes.size}, options, g->status);
    expect_error(g->status, code, words);
    TF_DeleteImportGraphDefOptions(options);
    test_graph_free(g);
}

/* A GraphDef whose field `outer`, or if that is 0 the GraphDef itself, has `count` empty fields `inner`. */
static void expect_too_many(uint32_t outer, uint32_t inner, int count, TF_Code code, const char *words) {
    tfc_text wire = {0};
    const size_t mark = outer ? tfc_wire_open(&wire, outer) : 0;
    for (int i = 0; i < count; i++)
        tfc_wire_put_bytes(&wire, inner, tfc_bytes_of(""));
    if (outer)
        tfc_wire_close(&wire, mark);
    expect_refusal(tfc_text_bytes(&wire), code, words);
    tfc_text_free(&wire);
}

static void import_too_much(void) {
    enum { NODE = 1, LIBRARY = 2, FUNCTION = 1, ATTR = 5 };
    limit_growth(64);
    expect_too_many(0, NODE, TFC_MAX_GRAPH_NODES + 1, TF_RESOURCE_EXHAUSTED, "nodes are above the limit of 4000000");
    expect_too_many(LIBRARY, FUNCTION, TFC_MAX_GRAPH_NODES + 1, TF_RESOURCE_EXHAUSTED, "functions are above the limit");
    expect_too_many(NODE, ATTR, TFC_MAX_ATTRS + 1, TF_INVALID_ARGUMENT, "attributes are above the limit of 1024");
}

static void too_many_nodes_functions_or_attributes_are_refused(void **state) {
    (void)state;
    expect_in_child(import_too_much);
}

static void so_is_a_message_of_two_gibibytes(void **state) {
    (void)state;
    const size_t size = (size_t)1 << 31;
    void *zeros = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (zeros == MAP_FAILED)
        skip();
    expect_refusal((tfc_bytes){zeros, size}, TF_INVALID_ARGUMENT, "limit of 2 GiB");
    munmap(zeros, size);
}

static void declare_huge_things(void) {
    limit_growth(64);
    test_graph *g = test_graph_new("p = Placeholder dtype=bool; s = Switch i64{100000,10000} p;"
                                   "huge = Fill s:1 1.0; most = Max huge [0,1]; none = Cast DstT=f32 s;"
                                   "y = Merge (most none); range = Range 0 2000000000 1;"
                                   "list = TensorListReserve element_dtype=f32 -1 2000000000;"
                                   "vast = Fill i64{4000000000,4000000000} 1.0; ones = Fill [255] 1");
    expect_run(g, "p=false", "y", "f32{100000,10000}");
    expect_run_error(g, "p=true", "y", TF_RESOURCE_EXHAUSTED, "out of memory");
    expect_run_error(g, "", "range", TF_RESOURCE_EXHAUSTED, "out of memory");
    expect_run_error(g, "", "^list", TF_RESOURCE_EXHAUSTED, "out of memory");
    expect_run_error(g, "", "vast", TF_INVALID_ARGUMENT, "4000000000");
    if (test_graph_add(g, "deep = Reshape 1.0 ones"))
        test_graph_run(g, "", "deep");
    expect_error(g->status, TF_INVALID_ARGUMENT, "254");
    assert_null(test_graph_add(g, "u = Unpack num=2000000000 range"));
    expect_error(g->status, TF_INVALID_ARGUMENT, "1048576");
    test_graph_free(g);
}

static void a_huge_tensor_costs_nothing_until_it_is_needed_and_is_then_an_error(void **state) {
    (void)state;
#ifdef TFC_EMULATED
    skip(); /* qemu ignores limits on memory. */
#endif
    if (IS_SANITIZED)
        skip();
    expect_in_child(declare_huge_things);
}

static TF_Tensor *run_with(tfc_model *model, const char *count, const char *fetch, TF_Status *status) {
    tfc_value input = {"x", test_tensor(count)}, output = {fetch};
    tfc_model_run(model, NULL, &input, 1, &output, 1, status);
    TF_DeleteTensor(input.tensor);
    return output.tensor;
}

static void a_memory_limit_counts_outputs_until_they_are_deleted(void **state) {
    (void)state;
    test_graph *g = test_graph_new(X "y = Range 0 x 1");
    tfc_model *model = model_of(g, (tfc_model_options){.memory_limit = (size_t)8 * MIB});
    assert_null(run_with(model, "3000000", "y", g->status));
    expect_error(g->status, TF_RESOURCE_EXHAUSTED, "memory limit of 8388608 bytes");
    TF_Tensor *first = run_with(model, "1200000", "y", g->status);
    expect_ok(g->status);
    assert_null(run_with(model, "1200000", "y", g->status));
    TF_DeleteTensor(first);
    TF_Tensor *second = run_with(model, "1200000", "y", g->status);
    expect_ok(g->status);
    tfc_model_close(model);
    assert_int_equal(((const int32_t *)TF_TensorData(second))[1199999], 1199999);
    TF_DeleteTensor(second);
    test_graph_free(g);
}

static void a_memory_limit_stops_loading_and_a_list_that_grows_for_ever(void **state) {
    (void)state;
    test_graph *g = test_graph_new(X "e = EmptyTensorList element_dtype=i32 -1 -1");
#define ARGUMENTS X "l = Placeholder dtype=variant;"
    test_graph_define(g, "positive", "x l", ARGUMENTS "r = Greater x 0", "r");
    test_graph_define(g, "push", "x l", ARGUMENTS "r = TensorListPushBack l x", "x r");
    test_graph_add(g, "w = While cond=@positive body=@push (x e); y = TensorListLength w:1");
    tfc_model *model = model_of(g, (tfc_model_options){.memory_limit = MIB});
    assert_null(run_with(model, "1", "y", g->status));
    expect_error(g->status, TF_RESOURCE_EXHAUSTED, "memory limit");
    TF_Tensor *length = run_with(model, "0", "y", g->status);
    expect_tensor(length, "0");
    TF_DeleteTensor(length);
    tfc_model_close(model);

    assert_null(tfc_model_open(DIGITS "/saved_model", &(tfc_model_options){.memory_limit = 20000}, g->status));
    expect_error(g->status, TF_RESOURCE_EXHAUSTED, "memory limit of 20000 bytes");
    test_graph_free(g);
}

/* Each shape needs 4 MiB. */
static void what_earlier_calls_left_gives_way_to_a_memory_limit(void **state) {
    (void)state;
    test_graph *g = test_graph_new(X "wide = Tile x [1000]; y = Sum wide 0");
    tfc_model *model = model_of(g, (tfc_model_options){.memory_limit = (size_t)10 * MIB});
    for (int count = 1000; count < 1008; count++) {
        char *ones = must_format("i32[%d]{1}", count);
        TF_Tensor *sum = run_with(model, ones, "y", g->status);
        expect_ok(g->status);
        assert_int_equal(*(const int32_t *)TF_TensorData(sum), count * 1000);
        TF_DeleteTensor(sum);
        free(ones);
    }
    assert_null(run_with(model, "i32[3000]", "y", g->status));
    expect_error(g->status, TF_RESOURCE_EXHAUSTED, "memory limit");
    tfc_model_close(model);
    test_graph_free(g);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_and_loops_nest_to_their_limits_on_a_small_stack),
        cmocka_unit_test(growth_by_inlining_is_refused_before_it_happens),
        cmocka_unit_test(too_many_nodes_functions_or_attributes_are_refused),
        cmocka_unit_test(so_is_a_message_of_two_gibibytes),
        cmocka_unit_test(a_huge_tensor_costs_nothing_until_it_is_needed_and_is_then_an_error),
        cmocka_unit_test(a_memory_limit_counts_outputs_until_they_are_deleted),
        cmocka_unit_test(a_memory_limit_stops_loading_and_a_list_that_grows_for_ever),
        cmocka_unit_test(what_earlier_calls_left_gives_way_to_a_memory_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
