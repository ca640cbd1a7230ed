/* include/tfc/tfc.h */
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory/alloc.h"
#include "support/expect.h"
#include "support/files.h"
#include "tfc/tfc.h"

static TF_Status *status;
static atomic_size_t malloc_calls;

/* All of the library's memory comes through here, on any thread. */
__attribute__((no_sanitize("address", "thread", "undefined"))) void *malloc(size_t size) {
    static void *(*next)(size_t);
    if (!next)
        *(void **)&next = dlsym(RTLD_NEXT, "malloc");
    malloc_calls++;
    return next(size);
}

static tfc_model *open_model(const char *path, tfc_model_options options) {
    tfc_model *model = tfc_model_open(path, &options, status);
    expect_ok(status);
    return model;
}

/* With one input and one output. The result is NULL after a failure. */
static TF_Tensor *run(tfc_model *model, const char *signature, const char *key, const char *value, const char *fetch) {
    tfc_value input = {key, test_tensor(value)}, output = {fetch};
    tfc_model_run(model, signature, &input, 1, &output, 1, status);
    TF_DeleteTensor(input.tensor);
    return output.tensor;
}

static void expect_result(TF_Tensor *result, const char *want) {
    expect_ok(status);
    expect_tensor(result, want);
    TF_DeleteTensor(result);
}

static void signatures_are_listed_and_run_by_key(void **state) {
    (void)state;
    tfc_model *model = open_model(TEST_DATA "/counter", (tfc_model_options){.threads = 1});
    int count;
    const tfc_signature *all = tfc_model_signatures(model, &count);
    assert_int_equal(count, 3);
    assert_ptr_equal(tfc_model_signature(model, NULL, status), &all[2]);
    const tfc_port *x = &all[2].inputs[1];
    assert_string_equal(x->key, "x");
    assert_string_equal(x->tensor, "serving_default_x:0");
    assert_true(x->dtype == TF_FLOAT && x->rank == 1 && x->dims[0] == -1);

    expect_result(run(model, "add", "amount", "1.0", "total"), "f32[]{11}");
    expect_result(run(model, "add", NULL, "1.0", NULL), "f32[]{12}");
    expect_result(run(model, "add", "add_amount:0", "1.0", "StatefulPartitionedCall"), "f32[]{13}");
    assert_null(run(model, "sum", NULL, "1.0", NULL));
    expect_error(status, TF_NOT_FOUND, "'add', 'read', 'serving_default'");
    assert_null(run(model, NULL, "z", "1.0", NULL));
    expect_error(status, TF_NOT_FOUND, "'bias', 'x'");
    assert_null(run(model, NULL, "x", "f32{1}", "y"));
    expect_error(status, TF_INVALID_ARGUMENT, "input 'bias' was not given");
    tfc_model_close(model);
}

static void an_output_outlives_its_model(void **state) {
    (void)state;
    const char *folder = TEST_DATA "/vocabulary";
    TF_Tensor *words = test_tensor("str{\"zero\"}");
    tfc_model *model = tfc_model_open(folder, &(tfc_model_options){.threads = 1}, status);
    tfc_value input = {"word", words}, output = {"number"};
    if (model)
        tfc_model_run(model, "look_up", &input, 1, &output, 1, status);
    tfc_model_close(model);
    expect_result(output.tensor, "i64{100}");
    TF_DeleteTensor(words);
}

static void tags_choose_a_graph(void **state) {
    (void)state;
    tfc_model *model = open_model(TEST_DATA "/vocabulary/saved_model.pb", (tfc_model_options){.tags = "cpu, serve"});
    expect_result(run(model, NULL, "word", "str{\"one\"}", "number"), "i64{101}");
    tfc_model_close(model);
    assert_null(tfc_model_open(TEST_DATA "/vocabulary", &(tfc_model_options){.tags = "train"}, status));
    expect_error(status, TF_NOT_FOUND, "{serve,cpu}");
}

static void a_model_opens_from_memory(void **state) {
    (void)state;
    tfc_model_file files[] = {{"variables/variables.data-00000-of-00001"},
                              {"saved_model.pb"},
                              {"assets/words.txt"},
                              {"variables/variables.index"}};
    assert_int_equal(chdir(TEST_DATA "/vocabulary"), 0);
    for (int i = 0; i < 4; i++)
        files[i].data = read_test_file(files[i].name, &files[i].size);
    assert_null(tfc_model_open_memory(files, 3, NULL, status)); /* Though the index is in the working directory. */
    expect_error(status, TF_NOT_FOUND, "variables.index is missing");
    tfc_model *model = tfc_model_open_memory(files, 4, NULL, status);
    expect_ok(status);
    for (int i = 0; i < 4; i++)
        free((void *)files[i].data);
    expect_result(run(model, NULL, NULL, "str{\"two\"}", NULL), "i64{102}");
    tfc_model_close(model);
}

static void a_confined_model_stays_in_its_folder(void **state) {
    (void)state;
    copy_test_path(TEST_DATA "/counter", "model");
    write_test_file("model/inside", "in", 2);
    write_test_file("model.txt", "out", 3);
    assert_int_equal(symlink("../model.txt", "model/link"), 0);
    tfc_model *model = open_model("model", (tfc_model_options){.confined = true});
    expect_result(run(model, "read", NULL, "\"model/inside\"", NULL), "str[]{\"in\"}");
    const char *const outside[] = {"\"model.txt\"", "\"model/../model.txt\"", "\"model/link\""};
    for (int i = 0; i < 3; i++) {
        assert_null(run(model, "read", NULL, outside[i], NULL));
        expect_error(status, TF_PERMISSION_DENIED, "confined");
    }
    const char *save = "StatefulPartitionedCall_2";
    assert_null(run(model, "read", "saver_filename", "\"model/saved\"", save));
    expect_error(status, TF_PERMISSION_DENIED, "may not write");
    tfc_model_close(model);

    model = open_model("model", (tfc_model_options){0});
    expect_result(run(model, "read", NULL, outside[2], NULL), "str[]{\"out\"}");
    expect_result(run(model, "read", "saver_filename", "\"model/saved\"", save), "str[]{\"model/saved\"}");
    tfc_model_close(model);
}

static void a_prepared_call_fills_the_callers_buffers(void **state) {
    (void)state;
    tfc_model *model = open_model(TEST_DATA "/counter", (tfc_model_options){0});
    const tfc_port inputs[] = {{"x", TF_FLOAT, 1, (int64_t[]){2}}, {"bias", TF_FLOAT}};
    tfc_prepared *call =
        tfc_model_prepare(model, NULL, inputs, 2, &(tfc_port){"y", TF_FLOAT, 1, (int64_t[]){2}}, 1, status);
    expect_ok(status);
    float x[] = {1, 2}, bias = 3;
    tfc_prepared_run(call, (const void *[]){x, &bias}, (void *[]){x}, status);
    expect_ok(status);
    assert_true(x[0] == 13 && x[1] == 23);
    tfc_prepared_run(call, (const void *[]){x, (char *)x + 1}, (void *[]){x}, status);
    expect_error(status, TF_INVALID_ARGUMENT, "aligned");
    tfc_prepared_free(call);

    call = tfc_model_prepare(model, NULL, inputs, 2, &(tfc_port){"y", TF_FLOAT}, 1, status);
    tfc_prepared_run(call, (const void *[]){x, &bias}, (void *[]){&bias}, status);
    expect_error(status, TF_INVALID_ARGUMENT, "float[2], but its buffer is float[]");
    tfc_prepared_free(call);
    assert_null(tfc_model_prepare(model, NULL, inputs, 2, &(tfc_port){"count", TF_FLOAT}, 1, status));
    expect_error(status, TF_INVALID_ARGUMENT, "int32");
    tfc_model_close(model);
}

static void expect_no_allocation(const char *path, const char *signature, tfc_port input, tfc_port output,
                                 int threads) {
    static float in[2][8 * 16 * 16], out[2][8 * 10];
    tfc_model *model = open_model(path, (tfc_model_options){.threads = threads});
    tfc_prepared *call = tfc_model_prepare(model, signature, &input, 1, &output, 1, status);
    for (int i = 0; i < 20; i++) {
        size_t before = malloc_calls;
        tfc_prepared_run(call, (const void *[]){in[i % 2]}, (void *[]){out[i % 2]}, status);
        size_t calls = malloc_calls - before;
        expect_ok(status);
        if (i != 1)
            assert_int_equal(calls > 0, i == 0);
    }
    tfc_prepared_free(call);
    tfc_model_close(model);
}

static void a_prepared_call_allocates_nothing(void **state) {
    (void)state;
    const tfc_port image = {NULL, TF_FLOAT, 4, (int64_t[]){8, 16, 16, 1}},
                   scores = {NULL, TF_FLOAT, 2, (int64_t[]){8, 10}};
    expect_no_allocation(TFC_SOURCE_DIR "/examples/digits/saved_model", NULL, image, scores, 1);
    expect_no_allocation(TFC_SOURCE_DIR "/examples/digits/frozen.pb", NULL, image, scores, 2);
    expect_no_allocation(TEST_DATA "/counter", "add", (tfc_port){NULL, TF_FLOAT}, (tfc_port){NULL, TF_FLOAT}, 1);
}

static void nor_does_it_beside_many_others(void **state) {
    (void)state;
    enum { CALLS = 24 };
    static float images[CALLS][16 * 16], scores[CALLS][10];
    tfc_model *model = open_model(TFC_SOURCE_DIR "/examples/digits/saved_model", (tfc_model_options){.threads = 1});
    tfc_prepared *calls[CALLS];
    for (int i = 0; i < CALLS; i++)
        calls[i] = tfc_model_prepare(model, NULL, &(tfc_port){NULL, TF_FLOAT, 4, (int64_t[]){i + 1, 16, 16, 1}}, 1,
                                     &(tfc_port){NULL, TF_FLOAT, 2, (int64_t[]){i + 1, 10}}, 1, status);
    for (int round = 0; round < 20; round++) {
        const size_t before = malloc_calls;
        for (int i = 0; i < CALLS; i++)
            tfc_prepared_run(calls[i], (const void *[]){images}, (void *[]){scores}, status);
        const size_t allocations = malloc_calls - before;
        expect_ok(status);
        if (round >= 2)
            assert_int_equal(allocations, 0);
    }
    for (int i = 0; i < CALLS; i++)
        tfc_prepared_free(calls[i]);
    tfc_model_close(model);
}

static void print_op(void *out, const tfc_op_info *op) {
    fprintf(out, "%s*%d%s ", op->name, (int)op->uses, op->supported ? "" : "!");
}

static void missing_ops_are_listed_before_any_run(void **state) {
    (void)state;
    static const char text[] =
        "node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } } }"
        "node { name: 'unused' op: 'TPUReplicateMetadata' attr { key: 'num_replicas' value { i: 1 } } }"
        "node { name: 'a' op: 'Neg' input: 'x' attr { key: 'T' value { type: DT_FLOAT } } } node { name: 'y' op: 'F' "
        "input: 'a' }"
        "library { function { signature { name: 'F' input_arg { name: 'x' type: DT_FLOAT } output_arg { name: 'y' "
        "type: DT_FLOAT } }"
        " node_def { name: 'n' op: 'Neg' input: 'x' attr { key: 'T' value { type: DT_FLOAT } } }"
        " node_def { name: 'p' op: 'TPUReplicatedInput' input: 'n:y:0' attr { key: 'T' value { type: DT_FLOAT } } attr "
        "{ key: 'N' value { i: 1 } } }"
        " ret { key: 'y' value: 'p:output:0' } } }";
    tfc_model *model = tfc_model_open_memory(&(tfc_model_file){"graph", text, strlen(text)}, 1, NULL, status);
    expect_ok(status);
    const tfc_signature *likely = tfc_model_signature(model, NULL, status);
    assert_true(likely->input_count == 1 && likely->output_count == 1);
    assert_string_equal(likely->outputs[0].tensor, "y:0");
    char listed[100];
    FILE *out = fmemopen(listed, sizeof listed, "w");
    tfc_model_list_ops(model, NULL, print_op, out, status);
    fclose(out);
    assert_string_equal(listed, "Neg*2 TPUReplicatedInput*1! ");
    expect_result(run(model, NULL, "x", "2.0", "a"), "f32[]{-2}");
    tfc_model_close(model);
}

static void fail_each_allocation(const char *path, const char *signature, const char *value, const char *want) {
    tfc_value input = {NULL, test_tensor(value)};
    for (size_t nth = 1, spare = 0; spare == 0; nth++) {
        tfc_value output = {0};
        tfc_fail_allocation(nth);
        tfc_model *model = tfc_model_open(path, &(tfc_model_options){.threads = 1, .confined = true}, status);
        if (model)
            tfc_model_run(model, signature, &input, 1, &output, 1, status);
        spare = tfc_fail_allocation(0);
        if (output.tensor || spare > 0)
            expect_result(output.tensor, want);
        else
            expect_error(status, TF_RESOURCE_EXHAUSTED, "");
        tfc_model_close(model);
    }
    TF_DeleteTensor(input.tensor);
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    fail_each_allocation(TEST_DATA "/vocabulary", NULL, "str{\"two\"}", "i64{102}");
    fail_each_allocation(TEST_DATA "/counter", "add", "1.0", "f32[]{11}");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(signatures_are_listed_and_run_by_key),
        cmocka_unit_test(an_output_outlives_its_model),
        cmocka_unit_test(tags_choose_a_graph),
        scratch_test(a_model_opens_from_memory),
        scratch_test(a_confined_model_stays_in_its_folder),
        cmocka_unit_test(a_prepared_call_fills_the_callers_buffers),
        cmocka_unit_test(a_prepared_call_allocates_nothing),
        cmocka_unit_test(nor_does_it_beside_many_others),
        cmocka_unit_test(missing_ops_are_listed_before_any_run),
        cmocka_unit_test(any_allocation_may_fail),
    };
    status = TF_NewStatus();
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    TF_DeleteStatus(status);
    return failures;
}
