/* Datasets keep to a run's limits, share an iterator among threads, and leave nothing behind. */
#include <pthread.h>

#include "base/memory/alloc.h"
#include "host.h"
#include "support/files.h"

#define NUMBERS " output_types=[i64] output_shapes=[<>] "
#define VECTORS " output_types=[i64] output_shapes=[<?>] "
#define RANGE(stop) " RangeDataset" NUMBERS "i64[]{0} i64[]{" #stop "} i64[]{1}"
#define ITERATOR " IteratorV2 shared_name=it container=\"\"" NUMBERS
#define X "x = Placeholder dtype=i64;"

static test_graph *new_graph(void) {
    test_graph *g = test_graph_new("r =" RANGE(4) "; it =" ITERATOR);
    test_graph_define(g, "add", "s x", X "s = Placeholder dtype=i64; y = AddV2 s x", "y");
    add_unordered(g, "next = IteratorGetNext" NUMBERS "it");
    return g;
}

static void endless_reading_times_out(void **state) {
    (void)state;
    test_graph *g = new_graph();
    define_endless_loop(g);
    test_graph_define(g, "stuck", "x", X "w = While cond=@forever body=@same (0); y = Cast DstT=i64 w", "y");
    add_unordered(g, "e = RepeatDataset" NUMBERS "r i64[]{-1}; sum = ReduceDataset f=@add" NUMBERS "e (i64[]{0}) ();"
                     "m = MapDataset f=@stuck" NUMBERS "e (); i = IgnoreErrorsDataset" NUMBERS "m;"
                     "one = DatasetToSingleElement" NUMBERS "i");
    open_session(g, 1, 30);
    expect_run_error(g, "", "sum", TF_DEADLINE_EXCEEDED, "timeout");
    expect_run_error(g, "", "one", TF_DEADLINE_EXCEEDED, "timeout");
    test_graph_free(g);
}

static void nest_without_end(void) {
    test_graph *g = new_graph();
    test_graph_define(g, "deeper", "x", X "t =" RANGE(1) "; y = FlatMapDataset f=@deeper" NUMBERS "t ()", "y");
    test_graph_define(g, "again", "s x",
                      X "s = Placeholder dtype=i64; t =" RANGE(1) "; y = ReduceDataset f=@again" NUMBERS "t (x) ()",
                      "y");
    test_graph_define(g, "wrap", "d x", X "d = Placeholder dtype=variant; y = TakeDataset" NUMBERS "d x", "y");
    add_unordered(g,
                  "f = FlatMapDataset f=@deeper" NUMBERS "r (); iterators = DatasetToSingleElement" NUMBERS "f;"
                  "calls = ReduceDataset f=@again" NUMBERS "r (i64[]{0}) (); e = RepeatDataset" NUMBERS
                  "r i64[]{-1}; datasets = ReduceDataset f=@wrap output_types=[variant] output_shapes=[<>] e (r) ()");
    expect_run_error(g, "", "iterators", TF_RESOURCE_EXHAUSTED, "iterators nest");
    expect_run_error(g, "", "calls", TF_RESOURCE_EXHAUSTED, "functions that ops call nest");
    expect_run_error(g, "", "datasets", TF_RESOURCE_EXHAUSTED, "datasets nest");
    test_graph_free(g);
}

static void nesting_is_limited(void **state) {
    (void)state;
    expect_on_small_stack(nest_without_end);
}

/* The function's plan holds the very iterator that holds its dataset. */
static void read_own_iterator(void) {
    test_graph *g = new_graph();
    test_graph_define(g, "own", "x", X "it =" ITERATOR "; y = IteratorGetNext" NUMBERS "it", "y");
    test_graph_define(g, "keep", "x h", X "h = Placeholder dtype=resource; y = Identity x", "y");
    add_unordered(g, "m = MapDataset f=@own" NUMBERS "r (); start = MakeIterator m it");
    add_unordered(g, "c = MapDataset f=@keep" NUMBERS "r (it); ring = MakeIterator c it");
    expect_run(g, "", "^start", "");
    expect_run_error(g, "", "next", TF_FAILED_PRECONDITION, "its own dataset");
    expect_run_error(g, "", "^ring", TF_INVALID_ARGUMENT, "own handle");
    test_graph_free(g);
}

static void rings_do_not_outlast_their_session(void **state) {
    (void)state;
    enum { SLACK = 256 * 1024 }; /* For malloc's own caches. */
    read_own_iterator();
    const size_t before = heap_in_use();
    for (int i = 0; i < 50; i++)
        read_own_iterator();
    assert_in_range(heap_in_use(), 0, before + SLACK);
}

static void a_dataset_outlasts_its_graph_and_session(void **state) {
    (void)state;
    test_graph *maker = new_graph(), *reader = new_graph();
    add_unordered(maker, "m = MapDataset f=@add" NUMBERS "r (i64[]{10}); sum = ReduceDataset f=@add" NUMBERS
                         "m (i64[]{0}) ()");
    add_unordered(reader, "d = Placeholder dtype=variant; sum = ReduceDataset f=@add" NUMBERS "d (i64[]{0}) ()");
    tensor_set made = test_graph_run(maker, "", "m sum");
    expect_ok(maker->status);
    test_graph_free(maker);
    test_graph_open_session(reader);
    TF_Tensor *sum = run_once(reader, "d", made.tensors[0], "sum", reader->status);
    expect_tensor(sum, "i64[]{46}");
    TF_DeleteTensor(sum);
    tensor_set_clear(&made);
    test_graph_free(reader);
}

static void a_read_sees_what_a_function_wrote(void **state) {
    (void)state;
    test_graph *g = new_graph();
    test_graph_define(g, "count", "x v",
                      X "v = Placeholder dtype=resource; a = AssignAddVariableOp v i64[]{1};"
                        "y = ReadVariableOp dtype=i64 v",
                      "y");
    add_unordered(g, "v = VarHandleOp dtype=i64 shape=<>; a = AssignVariableOp v i64[]{0};"
                     "m = MapDataset f=@count" NUMBERS "r (v); start = MakeIterator m it");
    add_unordered(g, "seen = ReadVariableOp dtype=i64 v ^next");
    expect_run(g, "", "^start", "");
    expect_run(g, "", "seen", "i64[]{1}");
    expect_run(g, "", "seen", "i64[]{2}");
    test_graph_free(g);
}

typedef struct reader {
    const test_graph *g;
    int64_t sum;
} reader;

static void *read_to_the_end(void *context) {
    reader *self = context;
    TF_Status *status = TF_NewStatus();
    for (TF_Tensor *next; (next = run_once(self->g, NULL, NULL, "next", status)); TF_DeleteTensor(next))
        self->sum += *(const int64_t *)TF_TensorData(next);
    TF_DeleteStatus(status);
    return NULL;
}

static void threads_share_the_elements(void **state) {
    (void)state;
    enum { THREADS = 3 };
    test_graph *g = new_graph();
    add_unordered(g, "n =" RANGE(1000) "; m = MapDataset f=@add" NUMBERS "n (i64[]{1}); start = MakeIterator m it");
    expect_run(g, "", "^start", "");
    pthread_t threads[THREADS];
    reader readers[THREADS];
    int64_t sum = 0;
    for (int i = 0; i < THREADS; i++) {
        readers[i] = (reader){g};
        assert_int_equal(pthread_create(&threads[i], NULL, read_to_the_end, &readers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        sum += readers[i].sum;
    }
    assert_int_equal(sum, 1000 * 1001 / 2);
    test_graph_free(g);
}

static void files_are_confined(void **state) {
    (void)state;
    write_test_file("secret", "x", 1);
    test_graph *g = test_graph_new("d = TextLineDataset \"secret\" \"\" i64[]{0};"
                                   "y = DatasetToSingleElement output_types=[str] output_shapes=[<>] d");
    expect_run(g, "", "y", "\"x\"");
    tfc_model *model = model_of(g, (tfc_model_options){0});
    tfc_value output = {.key = "y"};
    tfc_model_run(model, NULL, NULL, 0, &output, 1, g->status);
    expect_error(g->status, TF_NOT_FOUND, "secret");
    tfc_model_close(model);
    test_graph_free(g);
}

static void each_allocation_may_fail(void **state) {
    (void)state;
    write_test_file("lines", "1\n2\n", 4);
    test_graph *g = new_graph();
    test_graph_define(g, "parse", "s", "s = Placeholder dtype=str; y = StringToNumber out_type=i64 s", "y");
    test_graph_define(g, "open", "w", "w = Placeholder dtype=variant; y = Identity w", "y");
    add_unordered(g, "t = TextLineDataset \"lines\" \"\" i64[]{0}; m = MapDataset f=@parse" NUMBERS "t ();"
                     "j = ConcatenateDataset" NUMBERS "m r; s = ShuffleDataset" NUMBERS "j i64[]{3} i64[]{1} i64[]{2};"
                     "c = CacheDataset" NUMBERS "s \"\"; e = RepeatDataset" NUMBERS "c i64[]{2};"
                     "w = WindowDataset output_types=[variant] output_shapes=[<>] e i64[]{2} i64[]{2} i64[]{1} false;"
                     "i = InterleaveDataset f=@open" NUMBERS "w () i64[]{2} i64[]{1};"
                     "b = BatchDataset" VECTORS "i i64[]{5}; u = UnbatchDataset" NUMBERS "b;"
                     "z = ZipDataset" NUMBERS "(u); y = ReduceDataset f=@add" NUMBERS "z (i64[]{0}) ()");
    test_graph_open_session(g);
    bool was_reached = true;
    for (size_t nth = 1; was_reached; nth++) {
        tfc_fail_allocation(nth);
        TF_Tensor *y = run_once(g, NULL, NULL, "y", g->status);
        was_reached = tfc_fail_allocation(0) == 0;
        if (y)
            expect_tensor(y, "i64[]{18}");
        else
            expect_error(g->status, TF_RESOURCE_EXHAUSTED, "");
        TF_DeleteTensor(y);
    }
    expect_ok(g->status);
    test_graph_free(g);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(endless_reading_times_out),
        cmocka_unit_test(nesting_is_limited),
        cmocka_unit_test(rings_do_not_outlast_their_session),
        cmocka_unit_test(a_dataset_outlasts_its_graph_and_session),
        cmocka_unit_test(a_read_sees_what_a_function_wrote),
        cmocka_unit_test(threads_share_the_elements),
        scratch_test(files_are_confined),
        scratch_test(each_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
