/* The forms in which tfc_model_open finds a model, and what it says of all else. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory/alloc.h"
#include "support/expect.h"
#include "support/files.h"
#include "tfc/tfc.h"

static TF_Status *status;

/* `input` may be NULL. Closes the model. */
static void expect_answer(tfc_model *model, const char *signature, const char *input, const char *want) {
    expect_ok(status);
    tfc_value given = {NULL, input ? test_tensor(input) : NULL}, output = {0};
    tfc_model_run(model, signature, &given, input ? 1 : 0, &output, 1, status);
    expect_ok(status);
    expect_tensor(output.tensor, want);
    TF_DeleteTensor(given.tensor);
    TF_DeleteTensor(output.tensor);
    tfc_model_close(model);
}

static tfc_model *open_confined(const char *path) {
    return tfc_model_open(path, &(tfc_model_options){.confined = true}, status);
}

static void expect_refusal(const char *path, TF_Code code, const char *words) {
    assert_null(open_confined(path));
    expect_error(status, code, words);
}

static void make_folder(const char *path) {
    assert_int_equal(mkdir(path, 0777), 0);
}

static void the_highest_version_opens(void **state) {
    (void)state;
    copy_test_path(TEST_DATA "/vocabulary", "0009");
    copy_test_path(TEST_DATA "/counter", "10");
    copy_test_path(TEST_DATA "/vocabulary", "temp-11");
    make_folder("12"); /* Still being written. */
    expect_answer(open_confined("."), "add", "1.0", "f32[]{11}");

    remove_test_path("0009");
    remove_test_path("10");
    expect_answer(open_confined("./"), NULL, "str{\"one\"}", "i64{101}");
    copy_test_path(TEST_DATA "/counter", "other");
    expect_refusal(".", TF_INVALID_ARGUMENT, "./other and ./temp-11. Name one");
}

static void a_training_checkpoint_opens_by_any_of_its_names(void **state) {
    (void)state;
    copy_test_path(TEST_DATA "/training", "run");
    expect_answer(open_confined("run"), NULL, "f32{1}", "f32{3}");
    const char *const names[] = {"run/model.ckpt-9", "run/model.ckpt-9.meta", "run/model.ckpt-9.index",
                                 "run/model.ckpt-9.data-00000-of-00001"};
    for (size_t i = 0; i < TFC_COUNT_OF(names); i++)
        expect_answer(open_confined(names[i]), NULL, "f32{1}", "f32{2}");

    remove_test_path("run/checkpoint");
    expect_refusal("run", TF_INVALID_ARGUMENT, "Name one");
    remove_test_path("run/model.ckpt-10.meta");
    expect_answer(open_confined("run/model.ckpt-10"), NULL, "f32{1}", "f32{3}");
    remove_test_path("run/model.ckpt-9.index");
    expect_refusal("run/model.ckpt-9.meta", TF_NOT_FOUND, "model.ckpt-9.index does not exist");
    remove_test_path("run/model.ckpt-9.meta");
    expect_refusal("run", TF_INVALID_ARGUMENT, "weights but no graph");
}

static void a_frozen_graph_comes_before_a_checkpoint(void **state) {
    (void)state;
    static const char graph[] = "node { name: 'y' op: 'Const' attr { key: 'dtype' value { type: DT_INT32 } }"
                                "  attr { key: 'value' value { tensor { dtype: DT_INT32 int_val: 7 } } } }";
    make_folder("download");
    copy_test_path(TEST_DATA "/training", "download/net");
    write_test_file("download/net/graph.pb", graph, strlen(graph));
    expect_answer(open_confined("download"), NULL, "f32{1}", "f32{3}");
    write_test_file("download/net/net_frozen.pb", graph, strlen(graph));
    expect_answer(open_confined("download"), NULL, NULL, "i32[]{7}");
}

static void other_files_are_named_first(void **state) {
    (void)state;
    const struct {
        const char *name, *contents;
        size_t size;
        const char *words;
    } files[] = {
        {"a.safetensors", "\x40\0\0\0\0\0\0\0{\"w\"", 12, "these are .safetensors weights"},
        {"a.onnx", "\x08\x08\x12\x07pytorch", 11, "this is an ONNX model"},
        {"a.tflite", "\x1c\0\0\0TFL3", 8, "this is a TensorFlow Lite"},
        {"a.pkl", "\x80\x02}", 3, "this is a PyTorch model"},
        {"a.h5", "\x89HDF", 4, "this is a Keras"},
    };
    for (size_t i = 0; i < TFC_COUNT_OF(files); i++) {
        write_test_file(files[i].name, files[i].contents, files[i].size);
        expect_refusal(files[i].name, TF_INVALID_ARGUMENT, files[i].words);
        assert_ptr_equal(strstr(TF_Message(status), files[i].words), strchr(TF_Message(status), ' ') + 1);
        expect_refusal(".", TF_NOT_FOUND, files[i].words);
        remove_test_path(files[i].name);
    }
    expect_refusal(".", TF_NOT_FOUND, "there is no saved_model.pb");
    copy_test_path(TEST_DATA "/counter/saved_model.pb", "renamed.pb");
    expect_refusal("renamed.pb", TF_INVALID_ARGUMENT, "Name it saved_model.pb");
}

static void require_archives(void) {
#ifdef TFC_WITHOUT_ARCHIVE
    skip();
#endif
}

static void an_archive_opens_where_it_is(void **state) {
    (void)state;
    require_archives();
    expect_answer(open_confined(TEST_DATA "/archives/counter.zip"), "add", "1.0", "f32[]{11}");
    copy_test_path(TEST_DATA "/archives/reader.tar.gz", "no_extension");
    const int open_files = count_test_files("/dev/fd");
    tfc_model *model = open_confined("no_extension");
    assert_int_equal(count_test_files("/dev/fd"), open_files);
    remove_test_path("no_extension");
    assert_int_equal(count_test_files("."), 0);
    expect_answer(model, NULL, NULL, "str[]{\"zero\\none\\ntwo\\n\"}");

    size_t size;
    char *zip = read_test_file(TEST_DATA "/archives/counter.zip", &size);
    model = tfc_model_open_memory(&(tfc_model_file){"download", zip, size}, 1, NULL, status);
    free(zip);
    expect_answer(model, "add", "1.0", "f32[]{11}");
    expect_refusal(TEST_DATA "/archives/model.keras", TF_NOT_FOUND, "model.keras: this is a Keras model");
}

static void a_damaged_archive_is_refused(void **state) {
    (void)state;
    require_archives();
    size_t size;
    char *tar = read_test_file(TEST_DATA "/archives/reader.tar.gz", &size);
    write_test_file("cut.tar.gz", tar, size / 2);
    free(tar);
    expect_refusal("cut.tar.gz", TF_DATA_LOSS, "not a whole");

    char *zip = read_test_file(TEST_DATA "/archives/counter.zip", &size);
    write_test_file("cut.zip", zip, size - 30);
    expect_refusal("cut.zip", TF_DATA_LOSS, "not a whole");
    zip[500] ^= 1; /* Within saved_model.pb. */
    write_test_file("changed.zip", zip, size);
    free(zip);
    expect_refusal("changed.zip", TF_DATA_LOSS, "not a whole");
}

static void fail_each_allocation(const char *path) {
    for (size_t nth = 1, unused = 0; unused == 0; nth++) {
        tfc_fail_allocation(nth);
        tfc_model *model = tfc_model_open(path, &(tfc_model_options){.threads = 1, .inspect_only = true}, status);
        unused = tfc_fail_allocation(0);
        if (!model || unused > 0)
            assert_int_equal(TF_GetCode(status), unused > 0 ? TF_OK : TF_RESOURCE_EXHAUSTED);
        tfc_model_close(model);
    }
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    fail_each_allocation(TEST_DATA "/training");
    require_archives();
    fail_each_allocation(TEST_DATA "/archives/reader.tar.gz");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(the_highest_version_opens),
        scratch_test(a_training_checkpoint_opens_by_any_of_its_names),
        scratch_test(a_frozen_graph_comes_before_a_checkpoint),
        scratch_test(other_files_are_named_first),
        scratch_test(an_archive_opens_where_it_is),
        scratch_test(a_damaged_archive_is_refused),
        cmocka_unit_test(any_allocation_may_fail),
    };
    status = TF_NewStatus();
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    TF_DeleteStatus(status);
    return failures;
}
