/* The Xla* ops that take functions. Each runs on inputs of known shape, which a plan takes apart, and on inputs of
 * unknown rank, which leave the work to the kernel. */
#include <stdlib.h>

#include "support/expect.h"
#include "support/must.h"

#define A "a = Placeholder dtype=f32 shape=<>;"
#define B "b = Placeholder dtype=f32 shape=<>;"
#define I "i = Placeholder dtype=i32 shape=<>;"
#define J "j = Placeholder dtype=i32 shape=<>;"
#define INPUT "x=f32[2,3]{3,-1,2,-4,6,5}"

/* Rows of the operand, with an index for each row of the updates. */
#define BY_ROWS                                                                                                        \
    "dimension_numbers=\"\\x0a\\x01\\x01\\x12\\x01\\x00\\x1a\\x01\\x00\\x20\\x01\" indices_are_sorted=false "

static test_graph *with_functions(const char *input_shape, const char *statements) {
    test_graph *g = test_graph_new("");
    test_graph_define(g, "sum", "a b", A B "r = Add a b", "r");
    test_graph_define(g, "most", "a b", A B "r = Maximum a b", "r");
    test_graph_define(g, "product", "a b", A B "r = Mul a b", "r");
    test_graph_define(g, "largest", "a b", A B "p = Abs a; q = Abs b; c = Greater p q; r = SelectV2 c a b", "r");
    test_graph_define(g, "at_least", "a b", A B "r = GreaterEqual a b", "r");
    test_graph_define(g, "sums", "a i b j", A I B J "r = AddV2 a b; s = Maximum i j", "r s");
    test_graph_define(g, "smaller", "a b i j", A B I J "p = Abs a; q = Abs b; r = Less p q", "r");
    test_graph_define(g, "above", "a b i j", A B I J "d = Sub a b; r = Greater d 0.0", "r");
    test_graph_define(g, "negate", "v", "v = Placeholder dtype=f32 shape=<2,3>; r = Neg v", "r");
    test_graph_define(g, "square", "v", "v = Placeholder dtype=f32 shape=<2,3>; r = Square v", "r");
    test_graph_define(g, "is_small", "a", A "r = Less a 100.0", "r");
    test_graph_define(g, "twice", "a", A "r = Add a a", "r");
    char *all = must_format("x = Placeholder dtype=f32 shape=%s; %s", input_shape, statements);
    test_graph_add(g, all);
    free(all);
    expect_ok(g->status);
    return g;
}

static void expect_results(const char *statements, const char *fetches, const char *want) {
    static const char *const shapes[] = {"<2,3>", "<?,?>", "<*>"};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        test_graph *g = with_functions(shapes[i], statements);
        expect_run(g, INPUT, fetches, want);
        test_graph_free(g);
    }
}

static void reductions_take_any_elementwise_function(void **state) {
    (void)state;
    expect_results("y = XlaReduce reducer=@sum dimensions_to_reduce=[1] x 0.0", "y", "f32{4,7}");
    expect_results("y = XlaReduce reducer=@largest dimensions_to_reduce=[0] x 0.0", "y", "f32{-4,6,5}");
    expect_results("y = XlaVariadicReduceV2 reducer=@sums dimensions_to_reduce=[0,1] (x [[1,9,2],[0,3,4]]) (0.0 0)",
                   "y y:1", "f32[]{11} i32[]{9}");
}

static void windows_slide_over_padding(void **state) {
    (void)state;
    expect_results("y = XlaReduceWindow computation=@most x f32[]{-inf} [1,2] [1,2] [1,1] [1,1] [[0,0],[0,1]]", "y",
                   "f32[2,2]{3,2,6,5}");
    expect_results("y = XlaReduceWindow computation=@largest x 0.0 [2,2] [1,1] [1,1] [1,2] [[0,0],[1,0]]", "y",
                   "f32[1,2]{6,5}");
    expect_results(
        "y = XlaSelectAndScatter select=@at_least scatter=@sum x [2,2] [1,1] [[0,0],[0,0]] f32[1,2]{1,2} 0.0", "y",
        "f32[2,3]{0,0,0,0,3,0}");
}

static void scatters_skip_what_is_outside(void **state) {
    (void)state;
    expect_results("y = XlaScatter update_computation=@sum " BY_ROWS "x [[1],[2],[1]] f32[3,3]{iota}", "y",
                   "f32[2,3]{3,-1,2,2,14,15}");
    expect_results("y = XlaScatter update_computation=@product " BY_ROWS "x [[0],[-1],[0]] f32[3,2]{1,2,3,4,5,6}", "y",
                   "f32[2,3]{15,-12,2,-4,6,5}");
}

static void sorts_are_stable_under_any_comparator(void **state) {
    (void)state;
    expect_results("y = XlaVariadicSort comparator=@smaller is_stable=true (x i32[2,3]{iota}) 1", "y y:1",
                   "f32[2,3]{-1,2,3,-4,5,6} i32[2,3]{1,2,0,3,5,4}");
    expect_results("z = Const dtype=f32 value=f32{1,4,1,5,9,2,6,5,3,5,0};"
                   "y = XlaVariadicSort comparator=@above is_stable=true (z i32[11]{iota}) 0",
                   "y:1", "i32{4,6,3,7,9,1,8,5,0,2,10}");
}

static void control_flow_is_that_of_if_and_while(void **state) {
    (void)state;
#ifndef TFC_ON_REFERENCE /* There XlaIf wants an attribute that its signature lacks. */
    expect_results("y = XlaIf then_branch=@negate else_branch=@square Tout=[f32] true (x)", "y",
                   "f32[2,3]{-3,1,-2,4,-6,-5}");
#endif
    expect_results("s = Sum x [0,1]; y = XlaWhile cond=@is_small body=@twice (s)", "y", "f32[]{176}");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reductions_take_any_elementwise_function),
        cmocka_unit_test(windows_slide_over_padding),
        cmocka_unit_test(scatters_skip_what_is_outside),
        cmocka_unit_test(sorts_are_stable_under_any_comparator),
        cmocka_unit_test(control_flow_is_that_of_if_and_while),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
