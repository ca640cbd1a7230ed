/* TF_LoadSessionFromSavedModel. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "support/expect.h"
#include "support/files.h"

/* The advice in a message is libtfc's own. */
#ifdef TFC_ON_REFERENCE
#define ADVICE(words) ""
#else
#define ADVICE(words) words
#endif

static test_graph *load_with(const char *folder, const char *const *tags, int tag_count, TF_Buffer *meta_graph) {
    test_graph *g = test_graph_new("");
    TF_SessionOptions *options = TF_NewSessionOptions();
    g->session = TF_LoadSessionFromSavedModel(options, NULL, folder, tags, tag_count, g->graph, meta_graph, g->status);
    TF_DeleteSessionOptions(options);
    return g;
}

static test_graph *load(const char *folder) {
    return load_with(folder, (const char *[]){"serve"}, 1, NULL);
}

static void expect_refusal(const char *folder, TF_Code code, const char *words) {
    test_graph *g = load(folder);
    expect_error(g->status, code, words);
    assert_null(g->session);
    assert_null(TF_GraphNextOperation(g->graph, &(size_t){0}));
    test_graph_free(g);
}

static void a_loaded_model_needs_no_files(void **state) {
    (void)state;
    copy_test_path(TEST_DATA "/vocabulary", "модель (1)");
    test_graph *g = load("модель (1)/");
    expect_ok(g->status);
    remove_test_path("модель (1)");
    expect_run(g, "word=str{\"two\",\"ten\"}", "number", "i64{102,99}");
    test_graph_free(g);
#ifndef TFC_ON_REFERENCE /* It takes the path for a pattern. */
    copy_test_path(TEST_DATA "/vocabulary", "[a-z]");
    g = load("[a-z]");
    expect_ok(g->status);
    test_graph_free(g);
#endif
}

static void a_folder_may_be_a_file_uri(void **state) {
    (void)state;
    test_graph *g = load("file://" TEST_DATA "/vocabulary");
    expect_ok(g->status);
    expect_run(g, "word=str{\"two\"}", "number", "i64{102}");
    test_graph_free(g);
    expect_refusal("other://bucket/model", TF_UNIMPLEMENTED, "scheme 'other'");
}

static void tags_are_a_set(void **state) {
    (void)state;
    TF_Buffer *meta_graph = TF_NewBuffer();
    test_graph *g = load_with(TEST_DATA "/vocabulary", (const char *[]){"serve", "serve"}, 2, meta_graph);
    expect_ok(g->status);
    assert_null(memmem(meta_graph->data, meta_graph->length, "\42\3cpu", 5)); /* The tag of the other graph. */
    assert_non_null(memmem(meta_graph->data, meta_graph->length, "look_up", 7));
    TF_DeleteBuffer(meta_graph);
    test_graph_free(g);

    g = load_with(TEST_DATA "/vocabulary", (const char *[]){"cpu"}, 1, NULL);
    expect_error(g->status, TF_NOT_FOUND, ADVICE("{serve}, {serve,cpu}"));
    test_graph_free(g);
}

static void state_lasts_but_belongs_to_the_session(void **state) {
    (void)state;
    test_graph *g = load(TEST_DATA "/counter");
    expect_ok(g->status);
    const char *feeds = "serving_default_x=f32{1,2} serving_default_bias=0.5";
    expect_run(g, feeds, "StatefulPartitionedCall_1:1", "f32{10.5,20.5}");
    expect_run(g, "add_amount=1.0", "StatefulPartitionedCall", "f32[]{11}");
    expect_run(g, feeds, "StatefulPartitionedCall_1:1", "f32{11.5,22.5}");
    expect_run(g, "saver_filename=\"" TEST_DATA "/counter/variables/variables\"", "^StatefulPartitionedCall_3", "");
    expect_run(g, feeds, "StatefulPartitionedCall_1:1", "f32{10.5,20.5}");

    TF_DeleteSession(g->session, g->status);
    g->session = NULL;
    expect_run_error(g, feeds, "StatefulPartitionedCall_1:1", TF_FAILED_PRECONDITION, ADVICE("model.export"));
    test_graph_free(g);
}

static void a_loaded_graph_keeps_the_functions_that_nothing_has_called(void **state) {
    (void)state;
    test_graph *g = load(TEST_DATA "/counter"), *copy = test_graph_new("");
    TF_Buffer *exported = TF_NewBuffer();
    TF_ImportGraphDefOptions *options = TF_NewImportGraphDefOptions();
    TF_GraphToGraphDef(g->graph, exported, g->status);
    TF_GraphImportGraphDef(copy->graph, exported, options, copy->status);
    expect_ok(copy->status);
    assert_int_equal(TF_GraphNumFunctions(copy->graph), 8);
    expect_run(copy, "read_path=\"" TEST_DATA "/vocabulary/assets/words.txt\"", "PartitionedCall",
               "str[]{\"zero\\none\\ntwo\\n\"}");
    TF_DeleteImportGraphDefOptions(options);
    TF_DeleteBuffer(exported);
    test_graph_free(copy);
    test_graph_free(g);
}

static void early_exports_are_read_as_text(void **state) {
    (void)state;
    static const char text[] =
        "meta_graphs { meta_info_def { tags: 'serve' } graph_def {"
        " node { name: 'path' op: 'Placeholder' attr { key: 'dtype' value { type: DT_STRING } } }"
        " node { name: 'read' op: 'ReadFile' input: 'path' }"
        " node { name: 'v' op: 'VariableV2' attr { key: 'dtype' value { type: DT_STRING } } attr { key: 'shape' value "
        "{ shape {} } } }"
        " node { name: 'init' op: 'Assign' input: ['v', 'read'] attr { key: 'T' value { type: DT_STRING } } } }"
        " collection_def { key: 'legacy_init_op' value { node_list { value: 'init' } } }"
        " collection_def { key: 'saved_model_assets' value { any_list { value {"
        "  [type.googleapis.com/tensorflow.AssetFileDef] { tensor_info { name: 'path:0' } filename: 'a.txt' } } } } } "
        "}";
    write_test_file("saved_model.pbtxt", text, strlen(text));
    expect_refusal(".", TF_NOT_FOUND, "a.txt");
    assert_int_equal(mkdir("assets", 0777), 0);
    write_test_file("assets/a.txt", "hello", 5);
    test_graph *g = load(".");
    expect_ok(g->status);
    expect_run(g, "", "v", "str[]{\"hello\"}");
    test_graph_free(g);
}

static void each_usual_mistake_is_explained(void **state) {
    (void)state;
    expect_refusal("absent", TF_NOT_FOUND, "absent");
    expect_refusal(".", TF_NOT_FOUND, ADVICE("neither saved_model.pb"));
    copy_test_path(TEST_DATA "/counter", "9");
    copy_test_path(TEST_DATA "/counter", "10");
    expect_refusal(".", TF_NOT_FOUND, ADVICE("there is one in ./10"));
    expect_refusal("9/saved_model.pb", TF_NOT_FOUND, ADVICE("the folder that holds"));
    write_test_file("model.keras", "PK\3\4", 4);
    expect_refusal("model.keras", TF_NOT_FOUND, ADVICE("model.export"));

    static const char pointer[] = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n";
    write_test_file("10/saved_model.pb", pointer, strlen(pointer));
    expect_refusal("10", TF_DATA_LOSS, ADVICE("git lfs pull"));
    write_test_file("9/variables/variables.data-00000-of-00001", pointer, strlen(pointer));
    expect_refusal("9", TF_DATA_LOSS, ADVICE("git lfs pull"));
    remove_test_path("9/variables/variables.data-00000-of-00001");
    expect_refusal("9", TF_NOT_FOUND, "variables.data-00000-of-00001");
    write_test_file("9/variables/variables.index", pointer, strlen(pointer));
    expect_refusal("9", TF_DATA_LOSS, ADVICE("git lfs pull"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_loaded_model_needs_no_files),
        cmocka_unit_test(a_folder_may_be_a_file_uri),
        cmocka_unit_test(tags_are_a_set),
        cmocka_unit_test(state_lasts_but_belongs_to_the_session),
        cmocka_unit_test(a_loaded_graph_keeps_the_functions_that_nothing_has_called),
        scratch_test(early_exports_are_read_as_text),
        scratch_test(each_usual_mistake_is_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
