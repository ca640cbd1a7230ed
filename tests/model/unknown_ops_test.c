/* Graphs with ops that the library has never heard of. */
#include <string.h>

#include "support/expect.h"
#include "tfc/tfc.h"

static const char graph_text[] =
    "node { name: 'text' op: 'Placeholder' attr { key: 'dtype' value { type: DT_STRING } } }"
    "node { name: 'split' op: 'TFText>Unheard' input: 'text' attr { key: 'size' value { i: 3 } } }"
    "node { name: 'ids' op: 'Cast' input: 'split:1' attr { key: 'SrcT' value { type: DT_INT64 } }"
    "       attr { key: 'DstT' value { type: DT_FLOAT } } }"
    "node { name: 'score' op: 'SimpleMLInferenceOp' input: ['ids', 'split'] }"
    "node { name: 'length' op: 'StringLength' input: 'text' }"
    "library { function { signature { name: 'f' } node_def { name: 'a' op: 'Homemade' }"
    "                                             node_def { name: 'b' op: 'SimpleMLInferenceOp' } } }";

static tfc_model *open_graph(bool inspect_only, TF_Status *status) {
    const tfc_model_file file = {"graph.pbtxt", graph_text, sizeof graph_text - 1};
    return tfc_model_open_memory(&file, 1, &(tfc_model_options){.inspect_only = inspect_only}, status);
}

static void a_refusal_names_them_all_with_their_packages(void **state) {
    (void)state;
    TF_Status *status = TF_NewStatus();
    assert_null(open_graph(false, status));
    expect_error(status, TF_NOT_FOUND,
                 ": TFText>Unheard (TensorFlow Text), SimpleMLInferenceOp (TensorFlow Decision Forests), Homemade");
    assert_string_equal(tfc_op_package("Addons>Resampler"), "TensorFlow Addons");
    assert_string_equal(tfc_op_package("Neg"), "");
    TF_DeleteStatus(status);
}

static void a_run_that_meets_one_in_a_function_names_them_all(void **state) {
    (void)state;
    static const char text[] =
        "node { name: 'call' op: 'f' }"
        "library { function { signature { name: 'f' output_arg { name: 'y' type: DT_FLOAT } }"
        "                     node_def { name: 'a' op: 'IO>First' } ret { key: 'y' value: 'a:z:0' } }"
        "          function { signature { name: 'g' } node_def { name: 'b' op: 'Second' } } }";
    TF_Status *status = TF_NewStatus();
    tfc_model *model = tfc_model_open_memory(&(tfc_model_file){"graph.pbtxt", text, sizeof text - 1}, 1, NULL, status);
    expect_ok(status);
    tfc_model_run(model, NULL, NULL, 0, &(tfc_value){"call"}, 1, status);
    expect_error(status, TF_NOT_FOUND, ": IO>First (TensorFlow I/O), Second");
    tfc_model_close(model);
    TF_DeleteStatus(status);
}

static void count_unsupported(void *count, const tfc_op_info *op) {
    *(int *)count += !op->supported;
}

static void ignore_step(void *context, const tfc_step_info *step) {
    (void)context;
    (void)step;
}

static void such_a_graph_can_be_inspected(void **state) {
    (void)state;
    TF_Status *status = TF_NewStatus();
    tfc_model *model = open_graph(true, status);
    expect_ok(status);
    TF_Operation *split = TF_GraphOperationByName(tfc_model_graph(model), "split");
    assert_string_equal(TF_OperationOpType(split), "TFText>Unheard");
    assert_int_equal(TF_OperationNumOutputs(split), 2);
    assert_int_equal(TF_OperationInputType((TF_Input){split, 0}), TF_STRING);
    assert_int_equal(TF_OperationOutputType((TF_Output){split, 0}), TF_VARIANT);
    assert_int_equal(TF_OperationOutputType((TF_Output){split, 1}), TF_INT64);
    int64_t size = 0;
    TF_OperationGetAttrInt(split, "size", &size, status);
    assert_int_equal(size, 3);

    int unsupported = 0;
    tfc_model_list_ops(model, NULL, count_unsupported, &unsupported, status);
    assert_int_equal(unsupported, 2);
    tfc_model_explain(model, NULL, ignore_step, NULL, status);
    expect_error(status, TF_INVALID_ARGUMENT, "SimpleMLInferenceOp");

    tfc_value input = {"text", test_tensor("\"abc\"")}, output = {"length"};
    tfc_model_run(model, NULL, &input, 1, &output, 1, status);
    expect_tensor(output.tensor, "3");
    TF_DeleteTensor(output.tensor);
    tfc_model_run(model, NULL, &input, 1, &(tfc_value){"ids"}, 1, status);
    expect_error(status, TF_INVALID_ARGUMENT, "TFText>Unheard");
    TF_DeleteTensor(input.tensor);
    tfc_model_close(model);
    TF_DeleteStatus(status);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_refusal_names_them_all_with_their_packages),
        cmocka_unit_test(a_run_that_meets_one_in_a_function_names_them_all),
        cmocka_unit_test(such_a_graph_can_be_inspected),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
