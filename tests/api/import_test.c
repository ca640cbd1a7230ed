/* Importing and exporting GraphDefs. */
#include <stdlib.h>
#include <string.h>

#include "support/must.h"
#include "tensorflow/c/c_api_experimental.h"
#include "wire.h"

static const char small[] = "x = Placeholder dtype=f32; y = Neg T=f32 x";

static void expect_names(const test_graph *g, const char *want) {
    char names[256] = "", *end = names;
    size_t position = 0;
    for (TF_Operation *op; (op = TF_GraphNextOperation(g->graph, &position));)
        end = stpcpy(stpcpy(end, *names ? " " : ""), TF_OperationName(op));
    assert_string_equal(names, want);
}

static void nodes_may_come_in_any_order(void **state) {
    (void)state;
    test_graph *g = test_graph_new("");
    assert_int_equal(
        import_text(g, "z = Sub T=f32 y x:0 ^n; y = Neg T=f32 x; n = NoOp; x = Placeholder dtype=f32; m = NoOp", "",
                    NULL),
        TF_OK);
    expect_names(g, "n x y z m");
    expect_run(g, "x=2.0", "z", "-4.0");
    test_graph_free(g);
}

static void files_from_older_and_newer_writers_load(void **state) {
    (void)state;
    test_graph *g = test_graph_new("");
    import_text(g,
                "x = Placeholder dtype=f32 shape=<>; y = MatMul T=f32 invented_later=3 _class=[\"loc:@x\"] x x;"
                "z = BatchMatrixDiagPart T=f32 y",
                "", NULL);
    expect_ok(g->status);
    expect_shape(g, "x", "<*>"); /* That is what a scalar meant in version 0. */
    expect_run(g, "x=f32[1,1]{3}", "y", "f32[1,1]{9}");
    test_graph_free(g);
}

static void declared_shapes_add_to_inferred_ones(void **state) {
    (void)state;
    test_graph *g = test_graph_new("");
    import_text(g, "x = Placeholder dtype=f32 shape=<?,2> _output_shapes=[<3,?>]; y = Neg T=f32 x", "f4=(f1=100)",
                NULL);
    expect_shape(g, "y", "<3,2>");
    TF_OperationGetAttrMetadata(test_graph_output(g, "x").oper, "_output_shapes", g->status);
    expect_error(g->status, TF_INVALID_ARGUMENT, "");
    test_graph_free(g);
}

static void a_faulty_file_names_the_fault_and_changes_nothing(void **state) {
    (void)state;
    static const struct {
        const char *nodes, *more;
        TF_Code code;
        const char *words;
    } faults[] = {
        {"bad = NoSuchOp", "", TF_NOT_FOUND, "NoSuchOp"},
        {"bad = Neg T=f32 nowhere", "", TF_INVALID_ARGUMENT, "nowhere"},
        {"bad = Neg T=f32 x:1", "", TF_INVALID_ARGUMENT, "bad"},
        {"bad = Neg T=i32 x", "", TF_INVALID_ARGUMENT, "bad"},
        {"bad = Neg T=f32 ^y x", "", TF_INVALID_ARGUMENT, "bad"},
        {"bad = Neg T=f32 x x", "", TF_INVALID_ARGUMENT, "bad"},
        {"bad = Cast SrcT=f32 x", "", TF_INVALID_ARGUMENT, "DstT"},
        {"bad = Neg T=f32 worse; worse = Neg T=f32 bad", "", TF_INVALID_ARGUMENT, "cycle"},
        {"bad = NoOp; bad = NoOp", "", TF_INVALID_ARGUMENT, "bad"},
        {"_bad = NoOp", "", TF_INVALID_ARGUMENT, "_bad"},
        {"old = NoOp", "", TF_INVALID_ARGUMENT, "old"},
        {"bad = NoOp _class=[\"loc:@gone\"]", "", TF_INVALID_ARGUMENT, "gone"},
        {"bad = Placeholder dtype=f32 shape=<2> _output_shapes=[<3>]", "", TF_INVALID_ARGUMENT, "_output_shapes"},
        {"bad = BatchMatrixDiag T=f32 x", "f4=(f1=100)", TF_UNIMPLEMENTED, "BatchMatrixDiag"},
        {"n = NoOp", "f4=(f1=99999 f2=99999)", TF_INVALID_ARGUMENT, "99999"},
    };
    test_graph *g = test_graph_new("old = NoOp");
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        char *nodes = must_format("%s; %s", small, faults[i].nodes);
        import_text(g, nodes, faults[i].more, NULL);
        if (!status_is(g->status, faults[i].code, faults[i].words))
            fail_msg("%s", faults[i].nodes);
        expect_names(g, "old");
        free(nodes);
    }
    TF_ImportGraphDefOptions *options = TF_NewImportGraphDefOptions();
    TF_GraphImportGraphDef(g->graph, &(TF_Buffer){"\x0a\x7f", 2}, options, g->status);
    expect_error(g->status, TF_INVALID_ARGUMENT, "");
    TF_ImportGraphDefOptionsSetValidateColocationConstraints(options, false);
    assert_int_equal(import_text(g, "n = NoOp _class=[\"loc:@gone\"]", "", options), TF_OK);
    TF_DeleteImportGraphDefOptions(options);
    test_graph_free(g);
}

static void names_can_be_prefixed_or_made_unique(void **state) {
    (void)state;
    test_graph *g = test_graph_new("x = NoOp");
    TF_ImportGraphDefOptions *options = TF_NewImportGraphDefOptions();
    TF_ImportGraphDefOptionsSetUniquifyNames(options, true);
    import_text(g, "x = NoOp; x_1 = NoOp _class=[\"loc:@x\"]", "", options);
    TF_ImportGraphDefOptionsSetUniquifyNames(options, false);
    TF_ImportGraphDefOptionsSetUniquifyPrefix(options, true);
    TF_ImportGraphDefOptionsSetPrefix(options, "p");
    TF_ImportGraphDefOptionsSetDefaultDevice(options, "/cpu:0");
    import_text(g, small, "", options);
    import_text(g, small, "", options);
    expect_names(g, "x x_2 x_1 p/x p/y p_1/x p_1/y");
    assert_string_equal(TF_OperationDevice(test_graph_output(g, "p/y").oper), "/cpu:0");

    TF_Buffer *def = TF_NewBuffer();
    TF_OperationToNodeDef(test_graph_output(g, "x_1").oper, def, g->status);
    assert_true(wire_contains(def, "f2=\"loc:@x_2\""));
    TF_DeleteBuffer(def);
    TF_DeleteImportGraphDefOptions(options);
    test_graph_free(g);
}

static void inputs_can_be_mapped_and_results_returned(void **state) {
    (void)state;
    test_graph *g = test_graph_new("source = Identity 5.0; first = NoOp; other = NoOp");
    TF_Output source = test_graph_output(g, "source");
    TF_ImportGraphDefOptions *options = TF_NewImportGraphDefOptions();
    TF_ImportGraphDefOptionsAddInputMapping(options, "x", 0, source);
    TF_ImportGraphDefOptionsAddInputMapping(options, "typo", 3, source);
    TF_ImportGraphDefOptionsRemapControlDependency(options, "gone", test_graph_output(g, "other").oper);
    TF_ImportGraphDefOptionsAddControlDependency(options, test_graph_output(g, "first").oper);
    TF_ImportGraphDefOptionsAddReturnOutput(options, "x", 0);
    TF_ImportGraphDefOptionsAddReturnOperation(options, "z");
    TF_Buffer *def = graph_def("x = Placeholder dtype=f32; y = Neg T=f32 x ^gone; z = Square T=f32 y", "");
    TF_ImportGraphDefResults *results = TF_GraphImportGraphDefWithResults(g->graph, def, options, g->status);
    TF_DeleteImportGraphDefOptions(options);
    expect_ok(g->status);

    int count, *indexes;
    TF_Output *outputs;
    TF_Operation **operations;
    const char **names;
    TF_ImportGraphDefResultsReturnOutputs(results, &count, &outputs);
    assert_true(count == 1 && outputs[0].oper == source.oper);
    TF_ImportGraphDefResultsReturnOperations(results, &count, &operations);
    assert_int_equal(TF_OperationNumControlInputs(operations[0]), 0);
    assert_int_equal(TF_OperationNumControlInputs(test_graph_output(g, "y").oper), 2);
    TF_ImportGraphDefResultsMissingUnusedInputMappings(results, &count, &names, &indexes);
    assert_true(count == 1 && strcmp(names[0], "typo") == 0 && indexes[0] == 3);
    expect_run(g, "", "z", "25.0");
    TF_DeleteImportGraphDefResults(results);
    TF_DeleteBuffer(def);
    test_graph_free(g);
}

static void a_loop_survives_export_and_a_second_import(void **state) {
    (void)state;
    static const char loop[] =
        "x = Placeholder dtype=f32; enter = Enter T=f32 frame_name=f x; merge = Merge T=f32 N=2 enter next;"
        "limit = Const dtype=f32 value=(f8=(f1=f32 f5=100.0)) ^merge; less = Less T=f32 merge limit; go = LoopCond "
        "less;"
        "switch = Switch T=f32 merge go; square = Square T=f32 switch:1; next = NextIteration T=f32 square;"
        "y = Exit T=f32 switch";
    test_graph *g = test_graph_new("");
    import_text(g, loop, "f4=(f1=30) f4=()", NULL); /* Files that are joined end to end merge their versions. */
    TF_Buffer *def = TF_NewBuffer(), *versions = TF_NewBuffer();
    TF_GraphToGraphDef(g->graph, def, g->status);
    TF_GraphVersions(g->graph, versions, g->status);
    assert_true(wire_equals(versions, "f1=30"));

    TF_ImportGraphDefOptions *options = TF_NewImportGraphDefOptions();
    TF_ImportGraphDefOptionsSetPrefix(options, "again");
    TF_ImportGraphDefOptionsAddInputMapping(options, "x", 0, test_graph_output(g, "less"));
    TF_GraphImportGraphDef(g->graph, def, options, g->status);
    expect_error(g->status, TF_INVALID_ARGUMENT, "bool");
    TF_ImportGraphDefOptionsAddInputMapping(options, "x", 0, test_graph_output(g, "x"));
    TF_GraphImportGraphDef(g->graph, def, options, g->status);
    expect_ok(g->status);
#ifndef TFC_ON_REFERENCE /* There the two loops share a frame, and neither can run. */
    expect_run(g, "x=2.0", "y again/y", "256.0 256.0");
#endif
    TF_DeleteImportGraphDefOptions(options);
    TF_DeleteBuffer(versions);
    TF_DeleteBuffer(def);
    test_graph_free(g);
}

#ifndef TFC_ON_REFERENCE
static void any_device_means_the_cpu(void **state) {
    (void)state;
    test_graph *g = test_graph_new("");
    import_text(g, "x = Placeholder dtype=f32; y = Neg T=f32 device=\"/job:worker/device:GPU:1\" x", "", NULL);
    expect_run(g, "x=2.0", "y", "-2.0");
    test_graph_free(g);
}

static void a_failed_import_takes_its_functions_and_version_back(void **state) {
    (void)state;
    test_graph *g = test_graph_new("");
    assert_int_equal(import_text(g, "bad = NoSuchOp", "f2=(f1=(f1=(f1=F)))", NULL), TF_NOT_FOUND);
    assert_int_equal(TF_GraphNumFunctions(g->graph), 0);
    test_graph_add(g, "x = Placeholder dtype=f32 shape=<>");
    expect_shape(g, "x", "<>");
    test_graph_free(g);
}

static void asking_for_an_absent_output_fails_the_import(void **state) {
    (void)state;
    test_graph *g = test_graph_new("");
    TF_ImportGraphDefOptions *options = TF_NewImportGraphDefOptions();
    TF_ImportGraphDefOptionsAddReturnOutput(options, "y", 1);
    TF_Buffer *def = graph_def(small, "");
    TF_Output output;
    for (int room = 0; room <= 1; room++) {
        TF_GraphImportGraphDefWithReturnOutputs(g->graph, def, options, &output, room, g->status);
        expect_error(g->status, TF_INVALID_ARGUMENT, "");
    }
    expect_names(g, "");
    TF_DeleteBuffer(def);
    TF_DeleteImportGraphDefOptions(options);
    test_graph_free(g);
}

static void a_branch_that_cannot_run_fails_only_when_taken(void **state) {
    (void)state;
    test_graph *g = test_graph_new("");
    import_text(g,
                "x = Placeholder dtype=f32 shape=<2>; p = Placeholder dtype=bool; s = Switch T=f32 x p;"
                "bad = MatMul T=f32 s:1 s:1; y = Merge T=f32 N=2 s bad",
                "", NULL);
    expect_run(g, "x=f32{1,2} p=false", "y", "f32{1,2}");
    expect_run_error(g, "x=f32{1,2} p=true", "y", TF_INVALID_ARGUMENT, "bad");
    test_graph_free(g);
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nodes_may_come_in_any_order),
        cmocka_unit_test(files_from_older_and_newer_writers_load),
        cmocka_unit_test(declared_shapes_add_to_inferred_ones),
        cmocka_unit_test(a_faulty_file_names_the_fault_and_changes_nothing),
        cmocka_unit_test(names_can_be_prefixed_or_made_unique),
        cmocka_unit_test(inputs_can_be_mapped_and_results_returned),
        cmocka_unit_test(a_loop_survives_export_and_a_second_import),
#ifndef TFC_ON_REFERENCE
        cmocka_unit_test(any_device_means_the_cpu),
        cmocka_unit_test(a_failed_import_takes_its_functions_and_version_back),
        cmocka_unit_test(asking_for_an_absent_output_fails_the_import),
        cmocka_unit_test(a_branch_that_cannot_run_fails_only_when_taken),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
