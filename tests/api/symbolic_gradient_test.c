/* Gradients of functions, as nodes. */
#include "support/expect.h"

#define X "x = Placeholder dtype=f32;"

static void a_function_is_differentiated_through_its_calls(void **state) {
    (void)state;
    test_graph *g = test_graph_new("");
    test_graph_define(g, "cube", "x", X "s = Square x; y = Mul s x", "y");
    test_graph_define(g, "pair", "x w unused",
                      X "w = Placeholder dtype=f32; unused = Placeholder dtype=f32;"
                        "c = PartitionedCall f=@cube Tout=[f32] (x); y = Mul c w; z = Neg x",
                      "y z");
    test_graph_add(g, X "d = SymbolicGradient f=@cube Tout=[f32] (x f32{1,2});"
                        "p = SymbolicGradient f=@pair Tout=[f32,f32,f32] (x 2.0 f32{5,5,5} f32{1,1} f32{10,20})");
    expect_run(g, "x=f32{2,3}", "d", "f32{12,54}");
#ifndef TFC_ON_REFERENCE /* It has no gradient for a PartitionedCall. */
    expect_run(g, "x=f32{2,3}", "p p:1 p:2", "f32{14,34} 35.0 f32{0,0,0}");
#endif
    test_graph_free(g);
}

static TF_Function *function_of(const char *name, const char *statements, int argument_count, TF_Status *status) {
    test_graph *body = test_graph_new(statements);
    const TF_Output arguments[] = {test_graph_output(body, "x"),
                                   test_graph_output(body, argument_count > 1 ? "dy" : "x")};
    const TF_Output result = test_graph_output(body, "y");
    TF_Function *function = TF_GraphToFunction(body->graph, name, false, -1, NULL, argument_count, arguments, 1,
                                               &result, NULL, NULL, NULL, status);
    test_graph_free(body);
    return function;
}

static void a_function_may_name_its_gradient(void **state) {
    (void)state;
    test_graph *g = test_graph_new("");
    TF_Function *forward = function_of("rounded", X "y = Round x", 1, g->status);
    TF_Function *backward = function_of("straight", X "dy = Placeholder dtype=f32; y = Mul dy 3.0", 2, g->status);
    TF_GraphCopyFunction(g->graph, forward, backward, g->status);
    test_graph_add(g, "d = SymbolicGradient f=@rounded Tout=[f32] (0.7 2.0)");
    expect_run(g, "", "d", "6.0");
    TF_DeleteFunction(forward);
    TF_DeleteFunction(backward);
    test_graph_free(g);
}

static void the_inputs_must_suit_the_function(void **state) {
    (void)state;
#ifdef TFC_ON_REFERENCE
    skip();
#endif
    test_graph *g = test_graph_new("");
    test_graph_define(g, "square", "x", X "y = Square x", "y");
    test_graph_add(g, "many = SymbolicGradient f=@square Tout=[f32] (1.0 1.0 1.0);"
                      "typed = SymbolicGradient f=@square Tout=[f64] (1.0 1.0)");
    expect_run_error(g, "", "many", TF_INVALID_ARGUMENT, "2 gradients for 1 results");
    expect_run_error(g, "", "typed", TF_INVALID_ARGUMENT, "gradient 0");
    test_graph_free(g);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_function_is_differentiated_through_its_calls),
        cmocka_unit_test(a_function_may_name_its_gradient),
        cmocka_unit_test(the_inputs_must_suit_the_function),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
