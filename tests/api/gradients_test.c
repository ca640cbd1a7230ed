/* TF_AddGradients: names, errors and the paths that gradients take. gradient_rules_test.c checks each op's rule. */
#include <string.h>

#include "support/expect.h"

#define SQUARES "x = Placeholder dtype=f32 shape=<?>; y = Square x; z = Square y"

static TF_Output gradient_of(test_graph *g, const char *prefix, const char *y_name, const char *x_name) {
    TF_Output y = test_graph_output(g, y_name), x = test_graph_output(g, x_name), gradient = {0};
    TF_AddGradientsWithPrefix(g->graph, prefix, &y, 1, &x, 1, NULL, g->status, &gradient);
    return gradient;
}

/* Lets the notation refer to an output. */
static void name_output(test_graph *g, const char *name, TF_Output output) {
    expect_ok(g->status);
    TF_OperationDescription *node = TF_NewOperation(g->graph, "Identity", name);
    TF_AddInput(node, output);
    TF_FinishOperation(node, g->status);
    expect_ok(g->status);
}

static void expect_scope(test_graph *g, const char *prefix, const char *scope) {
    TF_Output gradient = gradient_of(g, prefix, "z", "x");
    expect_ok(g->status);
    assert_int_equal(strncmp(TF_OperationName(gradient.oper), scope, strlen(scope)), 0);
}

static void each_call_gets_a_scope(void **state) {
    (void)state;
    test_graph *g = test_graph_new(SQUARES);
    expect_scope(g, NULL, "gradients/");
    expect_scope(g, NULL, "gradients_1/");
    expect_scope(g, "sub/more", "sub/more/");
    expect_scope(g, "su", "su/");
    const char *taken[] = {"sub/more", "sub", "gradients", "x"};
    for (size_t i = 0; i < sizeof taken / sizeof *taken; i++) {
        gradient_of(g, taken[i], "z", "x");
        expect_error(g->status, TF_INVALID_ARGUMENT, taken[i]);
    }
    test_graph_free(g);
}

static void outputs_are_weighted_and_summed(void **state) {
    (void)state;
    test_graph *g = test_graph_new(SQUARES "; w = Identity f32{10,100}; ones = OnesLike x");
    TF_Output y[] = {test_graph_output(g, "y"), test_graph_output(g, "z")}, x = test_graph_output(g, "x");
    TF_Output weights[] = {test_graph_output(g, "w"), test_graph_output(g, "ones")}, gradient;
    TF_AddGradients(g->graph, y, 2, &x, 1, weights, g->status, &gradient);
    name_output(g, "dx", gradient);
    expect_run(g, "x=f32{1,2}", "dx", "f32{24,432}");
    test_graph_free(g);
}

static void some_ops_stop_the_flow(void **state) {
    (void)state;
    test_graph *g = test_graph_new(SQUARES "; s = StopGradient z; f = Floor y; n = Size x; c = Cast DstT=f32 n;"
                                           "a = Add s f; b = Add a c; p = Mul b x");
    name_output(g, "dx", gradient_of(g, NULL, "p", "x"));
    expect_run(g, "x=f32{1,2}", "dx", "f32{4,22}");
    assert_null(gradient_of(g, NULL, "b", "x").oper);
    expect_ok(g->status);
    test_graph_free(g);
}

static void ties_share_the_gradient(void **state) {
    (void)state;
    test_graph *g = test_graph_new("x = Placeholder dtype=f32; y = Max x 0; z = Maximum x 3.0");
    name_output(g, "dy", gradient_of(g, NULL, "y", "x"));
    name_output(g, "dz", gradient_of(g, NULL, "z", "x"));
    expect_run(g, "x=f32{3,1,3}", "dy dz", "f32{0.5,0,0.5} f32{1,0,1}");
    test_graph_free(g);
}

static void variables_have_gradients(void **state) {
    (void)state;
    test_graph *g = test_graph_new("h = VarHandleOp dtype=f32 shape=<2>; v = VariableV2 dtype=f32 shape=<2>;"
                                   "r = RefIdentity v; set_v = Assign v f32{3,4}; set_h = AssignVariableOp h f32{1,2};"
                                   "read = ReadVariableOp dtype=f32 h; y = Mul read r");
    name_output(g, "dh", gradient_of(g, NULL, "y", "h"));
    name_output(g, "dv", gradient_of(g, NULL, "y", "v"));
    expect_run(g, "", "^set_v ^set_h", "");
    expect_run(g, "", "dh dv", "f32{3,4} f32{1,2}");
    test_graph_free(g);
}

static void errors_name_their_cause(void **state) {
    (void)state;
    test_graph *g = test_graph_new(SQUARES "; other = Placeholder dtype=f32; d = Digamma z");
    gradient_of(g, NULL, "z", "other");
    expect_error(g->status, TF_INVALID_ARGUMENT, "'other'");
    gradient_of(g, NULL, "d", "x");
    expect_error(g->status, TF_NOT_FOUND, "Digamma");
    test_graph_free(g);
}

#ifndef TFC_ON_REFERENCE /* TensorFlow fails or aborts on these. */

static void gradients_have_gradients(void **state) {
    (void)state;
    test_graph *g = test_graph_new(SQUARES);
    name_output(g, "dx", gradient_of(g, NULL, "z", "x"));
    name_output(g, "ddx", gradient_of(g, NULL, "dx", "x"));
    expect_run(g, "x=f32{1,2}", "dx ddx", "f32{4,32} f32{12,48}");
    test_graph_free(g);
}

static void rounding_passes_the_gradient_within_its_range(void **state) {
    (void)state;
    test_graph *g =
        test_graph_new("x = Placeholder dtype=f32; a = QuantizeAndDequantizeV3 x -1.0 1.0 8;"
                       "b = QuantizeAndDequantizeV4 range_given=true x -1.0 1.0; c = QuantizeAndDequantize x");
    name_output(g, "da", gradient_of(g, NULL, "a", "x"));
    name_output(g, "db", gradient_of(g, NULL, "b", "x"));
    name_output(g, "dc", gradient_of(g, NULL, "c", "x"));
    expect_run(g, "x=f32{0.3,2}", "da db dc", "f32{1,1} f32{1,0} f32{1,1}");
    test_graph_free(g);
}

static void loops_are_refused(void **state) {
    (void)state;
    test_graph *g = test_graph_new("x = Placeholder dtype=f32; inside = Enter frame_name=loop x; y = Exit inside");
    gradient_of(g, NULL, "y", "x");
    expect_error(g->status, TF_UNIMPLEMENTED, "loops");
    test_graph_free(g);
}

static void a_failure_leaves_no_nodes(void **state) {
    (void)state;
    test_graph *g = test_graph_new(SQUARES "; d = Digamma z; e = Square d");
    gradient_of(g, "failed", "z:1", "x");
    expect_error(g->status, TF_OUT_OF_RANGE, "'z'");
    gradient_of(g, "failed", "e", "x");
    expect_error(g->status, TF_NOT_FOUND, "Digamma");
    expect_scope(g, "failed", "failed/");
    test_graph_free(g);
}

#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_call_gets_a_scope),    cmocka_unit_test(outputs_are_weighted_and_summed),
        cmocka_unit_test(some_ops_stop_the_flow),    cmocka_unit_test(ties_share_the_gradient),
        cmocka_unit_test(variables_have_gradients),  cmocka_unit_test(errors_name_their_cause),
#ifndef TFC_ON_REFERENCE
        cmocka_unit_test(gradients_have_gradients),  cmocka_unit_test(rounding_passes_the_gradient_within_its_range),
        cmocka_unit_test(a_failure_leaves_no_nodes), cmocka_unit_test(loops_are_refused),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
