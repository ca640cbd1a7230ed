/* Every way for a confined model to reach a file, and a SavedModel whose files are cut short. */
#include <stdlib.h>
#include <unistd.h>

#include "host.h"
#include "support/files.h"

/* Each takes the path `p`, and gives `y`. */
static const char *const readers[] = {
    "y = ReadFile p",
    "y = RestoreV2 dtypes=[f32] p str{\"floats\"} str{\"\"}",
    "y = Restore dt=f32 p \"floats\"",
    "y = RestoreSlice dt=f32 p \"floats\" \"\"",
    ("t = HashTableV2 key_dtype=str value_dtype=i64;"
     "InitializeTableFromTextFileV2 key_index=-2 value_index=-1 t p; y = LookupTableSizeV2 t"),
};
static const char *const forbidden[] = {
    "y = MatchingFiles p",
    "w = WriteFile p \"text\"; y = Identity p ^w",
    "w = SaveV2 p str{\"a\"} str{\"\"} (1); y = Identity p ^w",
    "w = Save p str{\"a\"} (1); y = Identity p ^w",
    "w = SaveSlices p str{\"a\"} str{\"\"} (1); y = Identity p ^w",
    "w = MergeV2Checkpoints str{\"model/bundle\"} p; y = Identity p ^w",
};

static void expect_outcome(const char *statements, const char *path, TF_Code code) {
    test_graph *g = test_graph_new("p = Placeholder dtype=str");
    assert_non_null(test_graph_add(g, statements));
    TF_Buffer *def = TF_NewBuffer();
    TF_GraphToGraphDef(g->graph, def, g->status);
    write_test_file("model/graph.pb", def->data, def->length);
    TF_DeleteBuffer(def);

    tfc_model *model = tfc_model_open("model/graph.pb", &(tfc_model_options){.confined = true}, g->status);
    expect_ok(g->status);
    tfc_value input = {"p", test_tensor(path)}, output = {"y"};
    tfc_model_run(model, NULL, &input, 1, &output, 1, g->status);
    if (!status_is(g->status, code, ""))
        fail_msg("%s, with %s", statements, path);
    TF_DeleteTensor(input.tensor);
    TF_DeleteTensor(output.tensor);
    tfc_model_close(model);
    test_graph_free(g);
}

static void a_confined_model_reads_only_its_folder(void **state) {
    (void)state;
    copy_test_path(TEST_DATA "/checkpoints", "model");
    copy_test_path(TEST_DATA "/checkpoints", "model2");
    assert_int_equal(symlink("../model2", "model/link"), 0);
    const char *const outside[] = {"\"model2/legacy\"", "\"model/../model2/legacy\"", "\"model/link/legacy\""};
    for (size_t i = 0; i < sizeof readers / sizeof *readers; i++)
        for (size_t j = 0; j < sizeof outside / sizeof *outside; j++)
            expect_outcome(readers[i], outside[j], TF_PERMISSION_DENIED);
    expect_outcome(readers[0], "\"model/legacy\"", TF_OK);
    expect_outcome(readers[0], "\"model/absent\"", TF_NOT_FOUND);
    expect_outcome(readers[1], "\"model/bundle\"", TF_OK);
    expect_outcome(readers[1], "\"model2/bundle\"", TF_PERMISSION_DENIED);
}

static void it_writes_and_searches_nowhere(void **state) {
    (void)state;
    copy_test_path(TEST_DATA "/checkpoints", "model");
    const int files = count_test_files("model");
    for (size_t i = 0; i < sizeof forbidden / sizeof *forbidden; i++) {
        expect_outcome(forbidden[i], "\"model/new/file\"", TF_PERMISSION_DENIED);
        expect_outcome(forbidden[i], "\"new/file\"", TF_PERMISSION_DENIED);
    }
    assert_int_equal(count_test_files("model"), files + 1);
    assert_int_equal(count_test_files("."), 1);
}

static void each_short_checkpoint_file_is_named(void **state) {
    (void)state;
    copy_test_path(TEST_DATA "/counter", "model");
    const char *const paths[] = {"model/variables/variables.index", "model/variables/variables.data-00000-of-00001"};
    TF_Status *status = TF_NewStatus();
    for (int i = 0; i < 2; i++) {
        size_t size;
        char *contents = read_test_file(paths[i], &size);
        for (size_t kept = 0; kept < size; kept += 1 + kept / 8) {
            write_test_file(paths[i], contents, kept);
            assert_null(tfc_model_open("model", NULL, status));
            expect_error(status, TF_GetCode(status) == TF_OUT_OF_RANGE ? TF_OUT_OF_RANGE : TF_DATA_LOSS, paths[i]);
        }
        write_test_file(paths[i], contents, size);
        free(contents);
    }
    TF_DeleteStatus(status);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_confined_model_reads_only_its_folder),
        scratch_test(it_writes_and_searches_nowhere),
        scratch_test(each_short_checkpoint_file_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
