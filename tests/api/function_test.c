/* Functions, and loops built with TF_NewWhile. */
#include <string.h>

#include "wire.h"

/* Of all the nodes. Its inputs are "A" and "b", as far as `input_count` goes, and its output is "y". */
static TF_Function *function_of(const char *name, bool with_hash, int input_count, const char *statements) {
    test_graph *g = test_graph_new(statements);
    const TF_Output inputs[] = {test_graph_output(g, "A"), test_graph_output(g, input_count > 1 ? "b" : "A")};
    const TF_Output output = test_graph_output(g, "y");
    TF_Function *function = TF_GraphToFunction(g->graph, name, with_hash, -1, NULL, input_count, inputs, 1, &output,
                                               NULL, NULL, "What it does.", g->status);
    expect_ok(g->status);
    test_graph_free(g);
    return function;
}

static const char difference[] =
    "A = Placeholder dtype=f32; b = Placeholder dtype=f32; s = Split num_split=2 0 A; y = Sub s:1 b";

static void a_function_can_be_exported_imported_and_called(void **state) {
    (void)state;
    test_graph *g = test_graph_new("");
    TF_Function *made = function_of("Difference", false, 2, difference);
    TF_Buffer *def = TF_NewBuffer();
    TF_FunctionToFunctionDef(made, def, g->status);
    assert_true(
        wire_contains(def, "f1=Difference f2=(f1=a f3=f32) f2=(f1=b f3=f32) f3=(f1=y f3=f32) f6=\"What it does.\""));
    assert_true(wire_contains(def, "f1=y_0 f2=Sub f3=\"s:output:1\" f3=b"));

    TF_Function *read = TF_FunctionImportFunctionDef(def->data, def->length, g->status), *listed;
    TF_GraphCopyFunction(g->graph, read, NULL, g->status);
    TF_GraphCopyFunction(g->graph, made, NULL, g->status);
    expect_ok(g->status);
    TF_DeleteFunction(made);
    TF_DeleteFunction(read);
    assert_int_equal(TF_GraphGetFunctions(g->graph, &listed, 3, g->status), 1);
    assert_string_equal(TF_FunctionName(listed), "Difference");
    test_graph_add(g, "y = Difference f32{1,7} 2.0");
    expect_run(g, "", "y", "f32{5}");
    TF_DeleteFunction(listed);
    TF_DeleteBuffer(def);
    test_graph_free(g);
}

static void static_shapes_pass_through_calls(void **state) {
    (void)state;
    test_graph *g = test_graph_new("x = Placeholder dtype=f32 shape=<?,3>");
    test_graph_define(g, "Turn", "a", "a = Placeholder dtype=f32; r = Transpose a [1,0]", "r");
    test_graph_define(g, "Gram", "a",
                      "a = Placeholder dtype=f32; t = PartitionedCall f=@Turn Tout=[f32] (a); r = MatMul t a", "r");
    test_graph_add(g, "named = Turn x; nested = StatefulPartitionedCall f=@Gram Tout=[f32] (x); after = Neg nested");
    expect_shape(g, "named", "<3,?>");
    expect_shape(g, "after", "<3,3>");

    TF_Buffer *exported = TF_NewBuffer();
    TF_GraphToGraphDef(g->graph, exported, g->status);
    test_graph *imported = test_graph_new("");
    TF_ImportGraphDefOptions *options = TF_NewImportGraphDefOptions();
    TF_GraphImportGraphDef(imported->graph, exported, options, imported->status);
    expect_ok(imported->status);
    expect_shape(imported, "after", "<3,3>");
    TF_DeleteImportGraphDefOptions(options);
    TF_DeleteBuffer(exported);
    test_graph_free(imported);
    test_graph_free(g);
}

static void a_name_means_one_function_with_one_gradient(void **state) {
    (void)state;
    test_graph *g = test_graph_new("");
    const char *negate = "A = Placeholder dtype=f32; y = Neg A", *square = "A = Placeholder dtype=f32; y = Square A";
    TF_Function *functions[] = {function_of("F", false, 1, negate), function_of("F", false, 1, square),
                                function_of("F", true, 1, negate), function_of("F", true, 1, square),
                                function_of("Neg", false, 1, negate)};
    assert_string_not_equal(TF_FunctionName(functions[2]), TF_FunctionName(functions[3]));
    TF_GraphCopyFunction(g->graph, functions[0], functions[2], g->status);
    expect_ok(g->status);
    TF_GraphCopyFunction(g->graph, functions[1], NULL, g->status);
    expect_error(g->status, TF_INVALID_ARGUMENT, "'F'");
    assert_int_equal(TF_GraphNumFunctions(g->graph), 2);
    TF_GraphCopyFunction(g->graph, functions[0], functions[3], g->status);
    expect_error(g->status, TF_INVALID_ARGUMENT, "gradient");
    TF_GraphCopyFunction(g->graph, functions[4], NULL, g->status);
    expect_error(g->status, TF_INVALID_ARGUMENT, "'Neg'");
    for (size_t i = 0; i < sizeof functions / sizeof(TF_Function *); i++)
        TF_DeleteFunction(functions[i]);
    test_graph_free(g);
}

static void a_function_has_attributes_of_its_own(void **state) {
    (void)state;
    TF_Status *status = TF_NewStatus();
    TF_Function *function = function_of("F", false, 2, difference);
    TF_Buffer *value = wire("f5=true"), *read = TF_NewBuffer();
    TF_FunctionGetAttrValueProto(function, "_noinline", read, status);
    expect_error(status, TF_INVALID_ARGUMENT, "_noinline");
    TF_FunctionSetAttrValueProto(function, "_noinline", value->data, value->length, status);
    TF_FunctionGetAttrValueProto(function, "_noinline", read, status);
    assert_true(wire_equals(read, "f5=true"));
    TF_DeleteBuffer(read);
    TF_DeleteBuffer(value);
    TF_DeleteFunction(function);
    TF_DeleteStatus(status);
}

static void a_placeholder_takes_its_value_from_the_call(void **state) {
    (void)state;
    test_graph *body = test_graph_new("x = Placeholder dtype=f32"), *g = test_graph_new("");
    TF_Output x = test_graph_output(body, "x");
    TF_OperationDescription *desc = TF_NewOperation(body->graph, "LeakyRelu", "y");
    TF_AddInput(desc, x);
    TF_SetAttrPlaceholder(desc, "alpha", "slope");
    TF_Output y = {TF_FinishOperation(desc, g->status), 0};
    expect_ok(g->status);
    TF_Function *function =
        TF_GraphToFunction(body->graph, "Leak", false, -1, NULL, 1, &x, 1, &y, NULL, NULL, NULL, g->status);
    TF_GraphCopyFunction(g->graph, function, NULL, g->status);
    test_graph_add(g, "a = Leak slope=0.5 -8.0; b = Leak slope=0.25 -8.0");
    expect_run(g, "", "a b", "-4.0 -2.0");
    TF_DeleteFunction(function);
    test_graph_free(body);
    test_graph_free(g);
}

static void control_outputs_run_with_every_call(void **state) {
    (void)state;
    test_graph *body = test_graph_new("h = Placeholder dtype=resource; set = AssignVariableOp h 4.0");
    test_graph *g = test_graph_new("v = VarHandleOp dtype=f32 shape=<>");
    TF_Output handle = test_graph_output(body, "h");
    const TF_Operation *set = test_graph_output(body, "set").oper;
    TF_Function *function = TF_GraphToFunctionWithControlOutputs(body->graph, "Set", false, -1, NULL, 1, &handle, 0,
                                                                 NULL, NULL, 1, &set, NULL, NULL, NULL, g->status);
    TF_GraphCopyFunction(g->graph, function, NULL, g->status);
    test_graph_add(g, "call = Set v; y = ReadVariableOp dtype=f32 v");
    expect_run(g, "", "y", "4.0");
    TF_DeleteFunction(function);
    test_graph_free(body);
    test_graph_free(g);
}

static TF_Code outline(test_graph *g, const char *node, int input_count, const TF_Output *inputs,
                       const char *const *names) {
    const TF_Operation *body = test_graph_output(g, node).oper;
    const TF_Output outputs[] = {test_graph_output(g, "y"), test_graph_output(g, "y")};
    TF_DeleteFunction(TF_GraphToFunction(g->graph, "F", false, 1, &body, input_count, inputs, 2, outputs, names, NULL,
                                         NULL, g->status));
    return TF_GetCode(g->status);
}

static void a_body_must_be_closed_and_its_names_distinct(void **state) {
    (void)state;
    test_graph *g = test_graph_new("x = Placeholder dtype=f32; y = Neg x; v = VariableV2 dtype=f32 shape=<>");
    const TF_Output x = test_graph_output(g, "x");
    assert_int_equal(outline(g, "y", 1, &x, (const char *[]){"p", "q"}), TF_OK);
    assert_int_equal(outline(g, "y", 1, &x, (const char *[]){"p", "p"}), TF_INVALID_ARGUMENT);
    assert_int_equal(outline(g, "y", 0, NULL, NULL), TF_INVALID_ARGUMENT);
    assert_int_equal(outline(g, "x", 0, NULL, NULL), TF_INVALID_ARGUMENT);
    assert_int_equal(outline(g, "y", 2, (TF_Output[]){x, x}, NULL), TF_INVALID_ARGUMENT);
    assert_int_equal(outline(g, "y", 2, (TF_Output[]){x, test_graph_output(g, "v")}, NULL), TF_INVALID_ARGUMENT);
    assert_int_equal(outline(g, "y", 1, &(TF_Output){x.oper, 2}, NULL), TF_OUT_OF_RANGE);
    test_graph_free(g);
}

/* Adds the statements to one of a loop's graphs, and returns "y". */
static TF_Output build_in(TF_Graph *graph, TF_Status *status, const char *statements) {
    test_graph part = {graph, status};
    assert_non_null(test_graph_add(&part, statements));
    return test_graph_output(&part, "y");
}

static void a_loop_runs_while_its_condition_holds(void **state) {
    (void)state;
    test_graph *g = test_graph_new("n = Placeholder dtype=i32; one = Identity 1.0");
    TF_Output inputs[] = {test_graph_output(g, "n"), test_graph_output(g, "one")}, outputs[2];
    TF_WhileParams loop = TF_NewWhile(g->graph, inputs, 2, g->status);
    loop.name = "power";
    loop.cond_output = build_in(loop.cond_graph, g->status, "y = Greater cond_input0 0");
    loop.body_outputs[0] = build_in(loop.body_graph, g->status, "y = Sub body_input0 1; z = Mul body_input1 2.0");
    loop.body_outputs[1] = (TF_Output){TF_GraphOperationByName(loop.body_graph, "z"), 0};
    TF_FinishWhile(&loop, g->status, outputs);
    expect_ok(g->status);
    assert_string_equal(TF_OperationName(outputs[1].oper), "power/Exit_1");
    expect_run(g, "n=5", "power/Exit power/Exit_1", "0 32.0");
    expect_run(g, "n=0", "power/Exit_1", "1.0");
    test_graph_free(g);
}

static void loops_nest(void **state) {
    (void)state;
    test_graph *g = test_graph_new("x = Placeholder dtype=i32");
    TF_Output x = test_graph_output(g, "x"), result;
    TF_WhileParams outer = TF_NewWhile(g->graph, &x, 1, g->status);
    TF_Output start = build_in(outer.body_graph, g->status, "y = AddV2 body_input0 1");
    TF_WhileParams inner = TF_NewWhile(outer.body_graph, &start, 1, g->status);
    outer.name = "outer";
    inner.name = "inner";
    inner.cond_output = build_in(inner.cond_graph, g->status, "m = FloorMod cond_input0 7; y = NotEqual m 0");
    inner.body_outputs[0] = build_in(inner.body_graph, g->status, "y = AddV2 body_input0 1");
    TF_FinishWhile(&inner, g->status, outer.body_outputs);
    outer.cond_output = build_in(outer.cond_graph, g->status, "y = Less cond_input0 20");
    TF_FinishWhile(&outer, g->status, &result);
    expect_run(g, "x=1", "outer/Exit", "21");
    test_graph_free(g);
}

static void an_unfinished_or_mistyped_loop_is_refused(void **state) {
    (void)state;
    test_graph *g = test_graph_new("x = Placeholder dtype=i32");
    TF_Output x = test_graph_output(g, "x"), result;
    TF_NewWhile(g->graph, NULL, 0, g->status);
    expect_error(g->status, TF_INVALID_ARGUMENT, "");
    for (int has_condition = 0; has_condition <= 1; has_condition++) {
        TF_WhileParams loop = TF_NewWhile(g->graph, &x, 1, g->status);
        loop.name = "loop";
        loop.body_outputs[0] = loop.body_inputs[0];
        if (has_condition)
            loop.cond_output = loop.cond_inputs[0];
        TF_FinishWhile(&loop, g->status, &result);
        expect_error(g->status, TF_INVALID_ARGUMENT, "");
    }
    TF_WhileParams loop = TF_NewWhile(g->graph, &x, 1, g->status);
    TF_AbortWhile(&loop);
    test_graph_free(g);
}

#ifndef TFC_ON_REFERENCE
static void a_function_that_calls_itself_has_no_static_shape(void **state) {
    (void)state;
    test_graph *g = test_graph_new("");
    test_graph_define(g, "Fork", "a",
                      "a = Placeholder dtype=f32; b = PartitionedCall f=@Fork Tout=[f32] (a);"
                      "r = PartitionedCall f=@Fork Tout=[f32] (b)",
                      "r");
    assert_non_null(test_graph_add(g, "y = Fork 1.0"));
    expect_shape(g, "y", "<*>");
    test_graph_free(g);
}

static void add_function(test_graph *g, const char *name, const char *statements, int output_count) {
    test_graph *body = test_graph_new(statements);
    const TF_Output inputs[] = {test_graph_output(body, "a"), test_graph_output(body, "b")};
    const TF_Output outputs[] = {test_graph_output(body, "y"), inputs[1]};
    TF_Function *function = TF_GraphToFunction(body->graph, name, false, -1, NULL, 2, inputs, output_count, outputs,
                                               NULL, NULL, NULL, g->status);
    TF_GraphCopyFunction(g->graph, function, NULL, g->status);
    TF_DeleteFunction(function);
    test_graph_free(body);
}

static void a_while_node_can_gain_an_input(void **state) {
    (void)state;
    test_graph *g = test_graph_new("start = Identity 1; step = Identity 4");
    add_function(g, "Below", "a = Placeholder dtype=i32; b = Placeholder dtype=i32; y = Less a 10", 1);
    add_function(g, "Step", "a = Placeholder dtype=i32; b = Placeholder dtype=i32; y = AddV2 a b", 2);
    TF_Output start = test_graph_output(g, "start");
    TF_OperationDescription *desc = TF_NewOperation(g->graph, "While", "loop");
    TF_AddInputList(desc, &start, 1);
    TF_SetAttrFuncName(desc, "cond", "Below", strlen("Below"));
    TF_SetAttrFuncName(desc, "body", "Step", strlen("Step"));
    TF_Operation *loop = TF_FinishOperation(desc, g->status);
    TF_AddWhileInputHack(g->graph, test_graph_output(g, "step"), loop, g->status);
    TF_Buffer *types = wire("f1=(f6=i32 f6=i32)");
    TF_SetAttr(g->graph, loop, "T", types, g->status);
    expect_ok(g->status);
    expect_run(g, "", "loop", "13");
    TF_DeleteBuffer(types);
    test_graph_free(g);
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_function_can_be_exported_imported_and_called),
        cmocka_unit_test(static_shapes_pass_through_calls),
        cmocka_unit_test(a_name_means_one_function_with_one_gradient),
        cmocka_unit_test(a_function_has_attributes_of_its_own),
        cmocka_unit_test(a_placeholder_takes_its_value_from_the_call),
        cmocka_unit_test(control_outputs_run_with_every_call),
        cmocka_unit_test(a_body_must_be_closed_and_its_names_distinct),
        cmocka_unit_test(a_loop_runs_while_its_condition_holds),
        cmocka_unit_test(loops_nest),
        cmocka_unit_test(an_unfinished_or_mistyped_loop_is_refused),
#ifndef TFC_ON_REFERENCE
        cmocka_unit_test(a_function_that_calls_itself_has_no_static_shape),
        cmocka_unit_test(a_while_node_can_gain_an_input),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
