/* Variables that a plan only reads. */
#include "plans.h"

static test_graph *resource_graph(void) {
    test_graph *g = test_graph_new("v = VarHandleOp dtype=f32 shape=<2> shared_name=v; x = Placeholder dtype=f32;"
                                   "r = ReadVariableOp dtype=f32 v; n = Neg r; y = Atan2 x n");
    g->last_stateful = NULL;
    test_graph_add(g, "g = ResourceGather dtype=f32 v [1]");
    g->last_stateful = NULL;
    test_graph_add(g, "set = AssignVariableOp v x");
    return g;
}

static void a_variable_that_is_only_read_is_folded(void **state) {
    (void)state;
    test_graph *g = resource_graph();
    expect_run(g, "x=f32{1,2}", "^set", "");
    expect_plan(g, "x=f32[2]", "y g", "Atan2");
    test_graph_free(g);
}

static void so_is_a_read_that_is_only_waited_for(void **state) {
    (void)state;
    test_graph *g = resource_graph();
    g->last_stateful = NULL;
    test_graph_add(g, "unused = ReadVariableOp dtype=f32 v; z = Sin x ^unused");
    expect_run(g, "x=f32{1,2}", "^set", "");
    expect_plan(g, "x=f32[2]", "z", "Sin");
    test_graph_free(g);
}

static void a_variable_that_the_run_writes_is_not(void **state) {
    (void)state;
    test_graph *g = resource_graph();
    test_graph_add(g, "after = ReadVariableOp dtype=f32 v");
    expect_run(g, "x=f32{1,2}", "^set", "");
    expect_run(g, "x=f32{3,4}", "after", "f32{3,4}");
    expect_plan(g, "x=f32[2]", "after", "AssignVariableOp ReadVariableOp");
    test_graph_free(g);
}

static void nor_is_one_that_a_fed_handle_might_write(void **state) {
    (void)state;
    test_graph *g = resource_graph();
    test_graph_add(g, "h = Placeholder dtype=resource");
    expect_run(g, "x=f32{1,2}", "^set", "");
    tensor_set handle = test_graph_run(g, "", "v");
    tensor_set_add(&g->fed_literals, test_graph_output(g, "h"), handle.tensors[0]);
    g->last_stateful = NULL;
    test_graph_add(g, "write = AssignVariableOp h f32{5,6}; seen = ReadVariableOp dtype=f32 v");
    expect_run(g, "", "seen", "f32{5,6}");
    test_graph_free(g);
}

static void nor_one_whose_handle_comes_out_of_a_container(void **state) {
    (void)state;
    const char *const routes[] = {
        ("q = FIFOQueueV2 component_types=[resource]; e = QueueEnqueueV2 q (v); "
         "h = QueueDequeueV2 component_types=[resource] q"),
        "s = StackV2 elem_type=resource -1; p = StackPushV2 s v; h = StackPopV2 elem_type=resource s",
        "o = OptionalFromValue (v); h = OptionalGetValue output_types=[resource] output_shapes=[<>] o",
    };
    for (size_t i = 0; i < sizeof routes / sizeof *routes; i++) {
        test_graph *g = resource_graph();
        expect_run(g, "x=f32{1,2}", "^set", "");
        g->last_stateful = NULL;
        test_graph_add(g, routes[i]);
        test_graph_add(g, "add = AssignAddVariableOp h f32{10,10}; seen = ReadVariableOp dtype=f32 v; z = Neg seen");
        expect_run(g, "", "z", "f32{-11,-12}");
        expect_run(g, "", "z", "f32{-21,-22}");
        test_graph_free(g);
    }
}

static void the_next_run_sees_each_assignment(void **state) {
    (void)state;
    test_graph *g = resource_graph();
    expect_run_error(g, "", "n", TF_FAILED_PRECONDITION, "'r'");
    const char *const feeds[] = {"x=f32{1,2}", "x=f32{3,4}", "x=f32{5,6}", "x=f32{7,8}"};
    const char *const negated[] = {"f32{-1,-2}", "f32{-3,-4}", "f32{-5,-6}", "f32{-7,-8}"};
    for (int i = 0; i < 4; i++) {
        expect_run(g, feeds[i], "^set", "");
        expect_run(g, "", "n", negated[i]);
    }
    expect_plan(g, "", "n", ""); /* However often it changes. */
    test_graph_free(g);
}

static void a_reference_variable_is_folded_too(void **state) {
    (void)state;
    test_graph *g = test_graph_new("v = VariableV2 dtype=f32 shape=<2>; r = Identity v; n = Neg r");
    g->last_stateful = NULL;
    test_graph_add(g, "set = Assign v f32{1,2}");
    expect_run_error(g, "", "n", TF_FAILED_PRECONDITION, "'v'");
    expect_run(g, "", "set", "f32{1,2}");
    expect_plan(g, "", "n", "");
    expect_run(g, "", "n", "f32{-1,-2}");
    test_graph_free(g);
}

static void a_reference_is_read_when_its_user_starts(void **state) {
    (void)state;
    test_graph *g = test_graph_new("v = VariableV2 dtype=f32 shape=<2>; set = Assign v f32{1,2}");
    g->last_stateful = NULL;
    test_graph_add(g, "r = Identity v; add = AssignAdd v f32{10,10}; n = Neg r ^add");
    expect_run(g, "", "^set", "");
    expect_run(g, "", "n", "f32{-11,-12}");
    test_graph_free(g);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_variable_that_is_only_read_is_folded),
        cmocka_unit_test(so_is_a_read_that_is_only_waited_for),
        cmocka_unit_test(a_variable_that_the_run_writes_is_not),
        cmocka_unit_test(nor_is_one_that_a_fed_handle_might_write),
        cmocka_unit_test(nor_one_whose_handle_comes_out_of_a_container),
        cmocka_unit_test(the_next_run_sees_each_assignment),
        cmocka_unit_test(a_reference_variable_is_folded_too),
        cmocka_unit_test(a_reference_is_read_when_its_user_starts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
