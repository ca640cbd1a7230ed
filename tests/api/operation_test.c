/* Building, inspecting and changing operations. */
#include <string.h>

#include "wire.h"

static TF_Operation *node(const test_graph *g, const char *name) {
    return test_graph_output(g, name).oper;
}

static void attributes_are_inferred_and_defaults_filled_in(void **state) {
    (void)state;
    test_graph *g = test_graph_new("x = Placeholder dtype=f64 shape=<2>; y = Pack (x x x)");
    int64_t count, axis;
    TF_DataType type;
    TF_OperationGetAttrInt(node(g, "y"), "N", &count, g->status);
    TF_OperationGetAttrInt(node(g, "y"), "axis", &axis, g->status);
    TF_OperationGetAttrType(node(g, "y"), "T", &type, g->status);
    assert_true(count == 3 && axis == 0 && type == TF_DOUBLE);
    assert_int_equal(TF_OperationGetNumAttrs(node(g, "y")), 3);
    expect_shape(g, "y", "<3,2>");
    assert_int_equal(TF_OperationInputListLength(node(g, "y"), "values", g->status), 3);
    assert_int_equal(TF_OperationInputListLength(node(g, "y"), "nothing", g->status), -1);
    expect_error(g->status, TF_INVALID_ARGUMENT, "nothing");
    test_graph_free(g);
}

static void a_faulty_operation_is_refused_and_leaves_no_trace(void **state) {
    (void)state;
    static const char *const faults[] = {
        "y = NoSuchOp",
        "y = AddV2 x",
        "y = Neg x x",
        "y = AddV2 x n",
        "y = Neg T=i32 x",
        "y = Sqrt n",
        "y = Neg (x)",
        "y = AddN x",
        "y = Neg x:1",
        "y = Cast x",
        "y = Cast DstT=1 x",
        "y = MatMul x x",
        "y = Assign x x",
        "y = Unpack num=-1 x",
        "y = MirrorPad mode=WRAP x [[0,0]]",
        "y = Pack axis=0 axis=1 (x)",
        "x = NoOp",
    };
    test_graph *g = test_graph_new("x = Placeholder dtype=f32 shape=<2>; n = Placeholder dtype=i32");
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        if (test_graph_add(g, faults[i]) || TF_GetCode(g->status) != TF_INVALID_ARGUMENT)
            fail_msg("%s gave code %d", faults[i], TF_GetCode(g->status));
        assert_null(TF_GraphOperationByName(g->graph, "y"));
        assert_int_equal(TF_OperationOutputNumConsumers(test_graph_output(g, "x")), 0);
    }
    test_graph_free(g);
}

static void edges_can_be_followed_both_ways(void **state) {
    (void)state;
    test_graph *g =
        test_graph_new("a = NoOp; x = Placeholder dtype=f32; s = Split num_split=2 0 x; y = Sub s:1 x ^a ^a");
    TF_Output inputs[2];
    TF_OperationAllInputs(node(g, "y"), inputs, 2);
    assert_true(inputs[0].oper == node(g, "s") && inputs[0].index == 1 && inputs[1].oper == node(g, "x"));
    assert_int_equal(TF_OperationInputType((TF_Input){node(g, "s"), 0}), TF_INT32);

    TF_Input consumers[2] = {0};
    assert_int_equal(TF_OperationOutputConsumers(test_graph_output(g, "x"), consumers, 1), 2);
    assert_true(consumers[0].oper && consumers[0].index == 1 && !consumers[1].oper);
    assert_int_equal(TF_OperationOutputNumConsumers(test_graph_output(g, "s")), 0);

    TF_Operation *control;
    assert_int_equal(TF_OperationGetControlInputs(node(g, "y"), &control, 1), 1);
    assert_ptr_equal(control, node(g, "a"));
    assert_int_equal(TF_OperationGetControlOutputs(node(g, "a"), &control, 1), 1);
    assert_ptr_equal(control, node(g, "y"));
    test_graph_free(g);
}

static void a_reference_has_a_type_of_its_own(void **state) {
    (void)state;
    test_graph *g = test_graph_new("v = VariableV2 dtype=f32 shape=<>; set = Assign v 1.0; y = Neg v");
    assert_int_equal(TF_OperationOutputType(test_graph_output(g, "v")), TF_FLOAT + 100);
    assert_int_equal(TF_OperationInputType((TF_Input){node(g, "set"), 0}), TF_FLOAT + 100);
    assert_int_equal(TF_OperationInputType((TF_Input){node(g, "y"), 0}), TF_FLOAT);
    test_graph_free(g);
}

static void expect_metadata(const test_graph *g, const char *name, TF_AttrType type, int list_size, int total_size) {
    TF_AttrMetadata metadata = TF_OperationGetAttrMetadata(node(g, "n"), name, g->status);
    expect_ok(g->status);
    assert_int_equal(metadata.type, type);
    assert_int_equal(metadata.is_list, list_size >= 0);
    assert_int_equal(metadata.list_size, list_size);
    assert_int_equal(metadata.total_size, total_size);
}

static void metadata_says_how_much_room_a_value_needs(void **state) {
    (void)state;
    test_graph *g =
        test_graph_new("n = NoOp _s=\"abc\" _ss=[\"a\",\"bc\"] _i=[1,2,3] _h=<2,?> _u=<*> _hs=[<1,2>,<3>] _t=f32{1}");
    expect_metadata(g, "_s", TF_ATTR_STRING, -1, 3);
    expect_metadata(g, "_ss", TF_ATTR_STRING, 2, 3);
    expect_metadata(g, "_i", TF_ATTR_INT, 3, -1);
    expect_metadata(g, "_h", TF_ATTR_SHAPE, -1, 2);
    expect_metadata(g, "_u", TF_ATTR_SHAPE, -1, -1);
    expect_metadata(g, "_hs", TF_ATTR_SHAPE, 2, 3);
    expect_metadata(g, "_t", TF_ATTR_TENSOR, -1, -1);
    test_graph_free(g);

    g = test_graph_new("n = VarHandleOp dtype=f32 shape=<>");
    expect_metadata(g, "allowed_devices", TF_ATTR_STRING, 0, -1);
    test_graph_free(g);
}

static void lists_are_read_as_far_as_there_is_room(void **state) {
    (void)state;
    test_graph *g = test_graph_new("n = NoOp _s=[\"a\",\"bc\"] _f=[0.5,2.0] _b=[true,false] _h=[<1,?>,<*>,<3>]");
    TF_Operation *n = node(g, "n");
    float floats[2] = {0};
    unsigned char bools[2];
    TF_OperationGetAttrFloatList(n, "_f", floats, 1, g->status);
    TF_OperationGetAttrBoolList(n, "_b", bools, 2, g->status);
    assert_true(floats[0] == 0.5F && floats[1] == 0 && bools[0] && !bools[1]);

    void *strings[2];
    size_t lengths[2];
    char text[3];
    TF_OperationGetAttrStringList(n, "_s", strings, lengths, 2, text, 3, g->status);
    assert_true(lengths[1] == 2 && memcmp(strings[1], "bc", 2) == 0);
    TF_OperationGetAttrStringList(n, "_s", strings, lengths, 2, text, 2, g->status);
    expect_error(g->status, TF_INVALID_ARGUMENT, "");

    int64_t *dims[3], storage[3];
    int ranks[3];
    TF_OperationGetAttrShapeList(n, "_h", dims, ranks, 3, storage, 3, g->status);
    expect_ok(g->status);
    assert_true(ranks[0] == 2 && dims[0][1] == -1 && ranks[1] == -1 && dims[2][0] == 3);
    TF_OperationGetAttrShapeList(n, "_h", dims, ranks, 3, storage, 2, g->status);
    expect_error(g->status, TF_INVALID_ARGUMENT, "");
    test_graph_free(g);
}

static void a_missing_or_mistyped_attribute_is_an_error(void **state) {
    (void)state;
    test_graph *g = test_graph_new("n = NoOp _f=0.5");
    int64_t value;
    TF_OperationGetAttrInt(node(g, "n"), "_x", &value, g->status);
    expect_error(g->status, TF_NOT_FOUND, "_x");
    TF_OperationGetAttrIntList(node(g, "n"), "_x", &value, 1, g->status);
    expect_error(g->status, TF_INVALID_ARGUMENT, "_x");
    TF_OperationGetAttrInt(node(g, "n"), "_f", &value, g->status);
    expect_error(g->status, TF_INVALID_ARGUMENT, "int");
    char name[2];
    TF_OperationGetAttrName(node(g, "n"), 0, name, g->status);
    assert_memory_equal(name, "_f", TF_OperationGetAttrNameLength(node(g, "n"), 0));
    TF_OperationGetAttrName(node(g, "n"), 1, name, g->status);
    expect_error(g->status, TF_OUT_OF_RANGE, "");
    test_graph_free(g);
}

static void expect_attr(const test_graph *g, const char *operation, const char *name, const char *fields) {
    TF_Buffer *value = TF_NewBuffer();
    TF_OperationGetAttrValueProto(node(g, operation), name, value, g->status);
    assert_true(wire_equals(value, fields));
    TF_OperationGetAttrValueProto(node(g, operation), name, value, g->status);
    expect_error(g->status, TF_INVALID_ARGUMENT, ""); /* The buffer is no longer empty. */
    TF_SetStatus(g->status, TF_OK, "");
    TF_DeleteBuffer(value);
}

static void protos_tensors_and_functions_are_copied_in(void **state) {
    (void)state;
    test_graph *g = test_graph_new("b = NoOp; a = NoOp");
    TF_Buffer *shape = wire("f2=(f1=4)"), *number = wire("f3=7");
    TF_Tensor *tensor = test_tensor("i32{1,2}"), *read;
    TF_OperationDescription *desc = TF_NewOperation(g->graph, "NoOp", "n");
    TF_SetAttrTensorShapeProtoList(desc, "_shapes", &shape->data, &shape->length, 1, g->status);
    TF_SetAttrValueProto(desc, "_number", number->data, number->length, g->status);
    TF_SetAttrTensorList(desc, "_tensors", &tensor, 1, g->status);
    TF_SetAttrFuncName(desc, "_function", "fog", 2);
    TF_SetDevice(desc, "/device:GPU:3");
    TF_ColocateWith(desc, node(g, "b"));
    TF_ColocateWith(desc, node(g, "a"));
    TF_ColocateWith(desc, node(g, "b"));
    *(int32_t *)TF_TensorData(tensor) = 9;
    assert_string_equal(TF_OperationDevice(TF_FinishOperation(desc, g->status)), "/device:GPU:3");

    expect_attr(g, "n", "_shapes", "f1=(f7=<4>)");
    expect_attr(g, "n", "_number", "f3=7");
    expect_attr(g, "n", "_function", "f10=(f1=fo)");
    expect_attr(g, "n", "_class", "f1=(f2=\"loc:@a\" f2=\"loc:@b\")");
    TF_OperationGetAttrTensorList(node(g, "n"), "_tensors", &read, 1, g->status);
    expect_tensor(read, "i32{1,2}");
    TF_DeleteTensor(read);
    TF_DeleteTensor(tensor);
    TF_DeleteBuffer(number);
    TF_DeleteBuffer(shape);
    test_graph_free(g);
}

static void a_static_shape_can_only_be_refined(void **state) {
    (void)state;
    test_graph *g = test_graph_new("x = Placeholder dtype=f32 shape=<2,?>");
    TF_Output x = test_graph_output(g, "x");
    TF_GraphSetTensorShape(g->graph, x, (int64_t[]){-1, 3}, 2, g->status);
    TF_GraphSetTensorShape(g->graph, x, NULL, -1, g->status);
    test_graph_add(g, "y = Transpose x [1,0]");
    expect_shape(g, "y", "<3,2>");
    TF_GraphSetTensorShape(g->graph, x, (int64_t[]){2, 4}, 2, g->status);
    expect_error(g->status, TF_INVALID_ARGUMENT, "");
    TF_GraphGetTensorShape(g->graph, x, (int64_t[3]){0}, 3, g->status);
    expect_error(g->status, TF_INVALID_ARGUMENT, "");
    test_graph_free(g);
}

static void what_needs_no_feed_or_state_is_constant(void **state) {
    (void)state;
    test_graph *g = test_graph_new("x = Placeholder dtype=f32 shape=<3>; n = Size x; a = Fill [100] n; c = Sum a 0;"
                                   "y = Neg x; r = RandomUniform dtype=f32 [1]");
    TF_Tensor *value;
    assert_true(TF_TryEvaluateConstant(g->graph, test_graph_output(g, "c"), &value, g->status));
    expect_tensor(value, "300");
    TF_DeleteTensor(value);
    assert_false(TF_TryEvaluateConstant(g->graph, test_graph_output(g, "y"), &value, g->status));
    assert_false(TF_TryEvaluateConstant(g->graph, test_graph_output(g, "r"), &value, g->status));
    expect_ok(g->status);
    test_graph_free(g);
}

static void a_finished_operation_can_be_changed(void **state) {
    (void)state;
    test_graph *g =
        test_graph_new("a = Identity f32{1,-2}; b = Identity f32{3,-4}; c = Identity f32{5}; y = LeakyRelu a ^c");
    TF_Operation *y = node(g, "y");
    TF_UpdateEdge(g->graph, test_graph_output(g, "c"), (TF_Input){y, 0}, g->status);
    expect_error(g->status, TF_INVALID_ARGUMENT, "");
    TF_UpdateEdge(g->graph, test_graph_output(g, "b"), (TF_Input){y, 0}, g->status);
    TF_Buffer *alpha = wire("f4=0.5");
    TF_SetAttr(g->graph, y, "alpha", alpha, g->status);
    TF_DeleteBuffer(alpha);
    TF_RemoveAllControlInputs(g->graph, y);
    TF_AddOperationControlInput(g->graph, y, node(g, "a"));
    TF_SetRequestedDevice(g->graph, y, "/cpu:0");
    assert_int_equal(TF_OperationNumControlOutputs(node(g, "c")), 0);
    assert_int_equal(TF_OperationNumControlOutputs(node(g, "a")), 1);
    assert_string_equal(TF_OperationDevice(y), "/cpu:0");
    expect_run(g, "", "y", "f32{3,-2}");
    test_graph_free(g);
}

static void a_handle_can_be_told_what_it_leads_to(void **state) {
    (void)state;
    test_graph *g = test_graph_new("v = VarHandleOp dtype=f32 shape=<2>; p = Placeholder dtype=resource shape=<>");
    assert_null(TF_GetHandleShapeAndType(g->graph, test_graph_output(g, "p")));
    TF_Buffer *data = TF_GetHandleShapeAndType(g->graph, test_graph_output(g, "v"));
    assert_true(wire_contains(data, "f1=<2> f2=f32"));
    TF_SetHandleShapeAndType(g->graph, test_graph_output(g, "p"), data->data, data->length, g->status);
    test_graph_add(g, "y = ReadVariableOp dtype=f32 p");
    expect_shape(g, "y", "<2>");
    TF_DeleteBuffer(data);
    test_graph_free(g);
}

#ifndef TFC_ON_REFERENCE
static void null_foreign_and_absent_outputs_are_errors(void **state) {
    (void)state;
    test_graph *g = test_graph_new("x = Placeholder dtype=f32"), *other = test_graph_new("x = Placeholder dtype=f32");
    const TF_Output bad[] = {{NULL, 0}, {node(g, "x"), 1}, {node(g, "x"), -2}, test_graph_output(other, "x")};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        TF_OperationDescription *desc = TF_NewOperation(g->graph, "Neg", "y");
        TF_AddInput(desc, bad[i]);
        assert_null(TF_FinishOperation(desc, g->status));
        assert_int_equal(TF_GraphGetTensorNumDims(g->graph, bad[i], g->status), -1);
        assert_int_not_equal(TF_GetCode(g->status), TF_OK);
        assert_null(TF_OperationInput((TF_Input){bad[i].oper, bad[i].index}).oper);
        assert_int_equal(TF_OperationOutputNumConsumers(bad[i]), 0);
    }
    assert_null(TF_OperationName(NULL));
    assert_null(test_graph_add(g, "y = Split num_split=2000000000 0 x"));
    expect_error(g->status, TF_INVALID_ARGUMENT, "limit");
    test_graph_free(other);
    test_graph_free(g);
}

static void a_change_is_checked_and_reaches_open_sessions(void **state) {
    (void)state;
    test_graph *g = test_graph_new("y = LeakyRelu alpha=0.5 f32{-10}; z = Cast DstT=i32 y");
    expect_run(g, "", "z", "i32{-5}");
    TF_ClearAttr(g->graph, node(g, "y"), "alpha", g->status);
    expect_run(g, "", "z", "i32{-2}");
    TF_Buffer *type = wire("f6=i64");
    TF_SetAttr(g->graph, node(g, "z"), "DstT", type, g->status);
    expect_error(g->status, TF_INVALID_ARGUMENT, "cannot change");
    TF_DeleteBuffer(type);
    TF_UpdateEdge(g->graph, test_graph_output(g, "y"), (TF_Input){node(g, "y"), 0}, g->status);
    expect_run_error(g, "", "z", TF_INVALID_ARGUMENT, "itself");
    test_graph_free(g);
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(attributes_are_inferred_and_defaults_filled_in),
        cmocka_unit_test(a_faulty_operation_is_refused_and_leaves_no_trace),
        cmocka_unit_test(edges_can_be_followed_both_ways),
        cmocka_unit_test(a_reference_has_a_type_of_its_own),
        cmocka_unit_test(metadata_says_how_much_room_a_value_needs),
        cmocka_unit_test(lists_are_read_as_far_as_there_is_room),
        cmocka_unit_test(a_missing_or_mistyped_attribute_is_an_error),
        cmocka_unit_test(protos_tensors_and_functions_are_copied_in),
        cmocka_unit_test(a_static_shape_can_only_be_refined),
        cmocka_unit_test(what_needs_no_feed_or_state_is_constant),
        cmocka_unit_test(a_finished_operation_can_be_changed),
        cmocka_unit_test(a_handle_can_be_told_what_it_leads_to),
#ifndef TFC_ON_REFERENCE
        cmocka_unit_test(null_foreign_and_absent_outputs_are_errors),
        cmocka_unit_test(a_change_is_checked_and_reaches_open_sessions),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
