/* Branches, loops and calls, in both generations. */
#include "wire.h"

#define X "x = Placeholder dtype=f32; "
#define P "p = Placeholder dtype=bool; "
#define N "n = Placeholder dtype=i32; "

static void close_loop(test_graph *g, const char *next, const char *merge) {
    TF_UpdateEdge(g->graph, test_graph_output(g, next), (TF_Input){test_graph_output(g, merge).oper, 1}, g->status);
    expect_ok(g->status);
}

static void only_the_side_that_a_switch_takes_runs(void **state) {
    (void)state;
    test_graph *g = test_graph_new(X P "s = Switch x p; a = Neg s; pivot = Identity s:1;"
                                       "stop = Assert false (\"true side\") ^pivot; b = Identity s:1 ^stop;"
                                       "m = Merge (a b)");
    expect_run(g, "x=f32{1,2} p=false", "m m:1 ^stop", "f32{-1,-2} 0");
    expect_run_error(g, "x=f32{1,2} p=true", "m", TF_INVALID_ARGUMENT, "true side");
    expect_run_error(g, "x=f32{1,2} p=false", "pivot", TF_INVALID_ARGUMENT, "");
    expect_run_error(g, "x=f32{1,2} p=bool{true,true}", "m", TF_INVALID_ARGUMENT, "scalar");
    test_graph_free(g);
}

static void a_constant_is_dead_when_its_pivot_is(void **state) {
    (void)state;
    test_graph *g = test_graph_new(P "s = Switch p p; no = Identity s; yes = Identity s:1;"
                                     "a = Const dtype=i32 value=i32[]{10} ^no; b = Const dtype=i32 value=i32{2,3} ^yes;"
                                     "m = Merge (a b); size = Size m; t = ControlTrigger ^a; after = Identity 7 ^t");
    expect_run(g, "p=false", "m size after", "10 1 7");
    expect_run(g, "p=true", "m size after", "[2,3] 2 7");
    test_graph_free(g);
}

static void a_frame_may_change_its_shapes(void **state) {
    (void)state;
    test_graph *g = test_graph_new(X N "e = Enter frame_name=f x; limit = Enter frame_name=f is_constant=true n;"
                                       "m = Merge (e e); size = Size m; less = Less size limit; go = LoopCond less;"
                                       "s = Switch m go; body = Identity s:1;"
                                       "axis = Const dtype=i32 value=i32[]{0} ^body; twice = ConcatV2 (body body) axis;"
                                       "next = NextIteration twice; y = Exit s");
    close_loop(g, "next", "m");
    expect_run(g, "x=f32{1,2} n=0", "y", "f32{1,2}");
    expect_run(g, "x=f32{1,2} n=5", "y", "f32[8]{1,2}");
    expect_run(g, "x=f32{3} n=3", "y", "f32[4]{3}");
    test_graph_free(g);
}

static void a_frame_ends_with_its_first_exit(void **state) {
    (void)state;
    test_graph *g = test_graph_new(N "e = Enter frame_name=f n; one = Enter frame_name=f is_constant=true 1;"
                                     "m = Merge (e e); less = Less m one; go = LoopCond less; s = Switch m go;"
                                     "more = Add s one; next = NextIteration more; y = Exit s");
    close_loop(g, "next", "m");
#ifndef TFC_ON_REFERENCE /* There the Exit gives a value again and again, which ends in an error or a crash. */
    expect_run(g, "n=5", "y", "5");
#endif
    expect_run_error(g, "n=0", "y", TF_INVALID_ARGUMENT, "");
    test_graph_free(g);
}

static test_graph *with_functions(const char *statements) {
    test_graph *g = test_graph_new("");
    test_graph_define(g, "negate", "x", X "r = Neg x", "r");
    test_graph_define(g, "square", "x", X "r = Square x", "r");
    test_graph_define(g, "seven", "x", X "r = Const dtype=f32 value=f32[]{7}", "r");
    test_graph_define(g, "positive", "n x", N X "r = Greater n 0", "r");
    test_graph_define(g, "doubling", "n x", N X "m = Sub n 1; y = Add x x", "m y");
    test_graph_define(g, "nesting", "n x",
                      N X "m = Sub n 1; w = While cond=@positive body=@doubling (n x); y = Identity w:1", "m y");
    test_graph_define(g, "adding", "n x", N X "f = Cast DstT=f32 n; y = Add x f", "y");
    test_graph_add(g, statements);
    expect_ok(g->status);
    return g;
}

static void functions_are_called_by_name_or_by_op(void **state) {
    (void)state;
    test_graph *g = with_functions(X "a = negate x; b = PartitionedCall f=@square Tout=[f32] (a)");
    expect_run(g, "x=f32{1,2}", "a b", "f32{-1,-2} f32{1,4}");
    test_graph_free(g);
}

static void define_twin(test_graph *g, const char *name, const char *device, const char *statements) {
    test_graph *body = test_graph_new(statements);
    const TF_Output x = test_graph_output(body, "x"), r = test_graph_output(body, "r");
    TF_Function *f = TF_GraphToFunction(body->graph, name, false, -1, NULL, 1, &x, 1, &r, NULL, NULL, NULL, g->status);
    TF_Buffer *interface = wire("f2=\"layer\""), *preferred = wire(device);
    TF_FunctionSetAttrValueProto(f, "api_implements", interface->data, interface->length, g->status);
    TF_FunctionSetAttrValueProto(f, "api_preferred_device", preferred->data, preferred->length, g->status);
    TF_GraphCopyFunction(g->graph, f, NULL, g->status);
    TF_DeleteBuffer(interface);
    TF_DeleteBuffer(preferred);
    TF_DeleteFunction(f);
    test_graph_free(body);
}

static void a_call_runs_the_twin_that_prefers_the_cpu(void **state) {
    (void)state;
    test_graph *g = test_graph_new(X);
    define_twin(g, "on_gpu", "f2=\"GPU\"", X "r = CollectivePermute x [[0,0]]");
    define_twin(g, "on_cpu", "f2=\"CPU\"", X "r = Square x");
    test_graph_add(g, "a = on_gpu x; b = PartitionedCall f=@on_gpu Tout=[f32] (a); y = Neg b");
    expect_run(g, "x=3.0", "y", "-81.0");
    test_graph_free(g);
}

static void a_batch_function_is_a_call(void **state) {
    (void)state;
    test_graph *g = with_functions(X "y = BatchFunction f=@square Tout=[f32] num_batch_threads=1 max_batch_size=4 "
                                     "batch_timeout_micros=1 (x) ()");
    expect_run(g, "x=f32{1,2}", "y", "f32{1,4}");
    test_graph_free(g);
}

static void if_takes_any_value_as_its_condition(void **state) {
    (void)state;
    test_graph *g = with_functions(X N "y = If then_branch=@negate else_branch=@seven Tout=[f32] n (x)");
    expect_run(g, "x=f32{1,2} n=3", "y", "f32{-1,-2}");
    expect_run(g, "x=f32{1,2} n=0", "y", "7.0");
    expect_run(g, "x=f32{1,2} n=[0]", "y", "f32{-1,-2}");
    test_graph_free(g);
}

static void case_takes_its_last_branch_when_out_of_range(void **state) {
    (void)state;
    test_graph *g = with_functions(X N "y = Case branches=[@negate,@square,@seven] Tout=[f32] n (x)");
    expect_run(g, "x=3.0 n=0", "y", "-3.0");
    expect_run(g, "x=3.0 n=1", "y", "9.0");
    expect_run(g, "x=3.0 n=-1", "y", "7.0");
    expect_run(g, "x=3.0 n=3", "y", "7.0");
    test_graph_free(g);
}

static void loops_nest_and_may_not_run_at_all(void **state) {
    (void)state;
    test_graph *g = with_functions(X N "w = While cond=@positive body=@nesting (n x)");
    expect_run(g, "x=f32{1,3} n=3", "w w:1", "0 f32{64,192}");
    expect_run(g, "x=f32{1,3} n=0", "w:1", "f32{1,3}");
    test_graph_free(g);
}

static void for_counts_either_way(void **state) {
    (void)state;
    test_graph *g = with_functions(X "up = For body=@adding 1 6 2 (x); down = For body=@adding 3 0 -1 (x)");
    expect_run(g, "x=0.5", "up down", "9.5 6.5");
    test_graph_free(g);
}

static void a_call_of_an_absent_function_fails_when_it_is_needed(void **state) {
    (void)state;
    test_graph *g = with_functions(X P "y = If then_branch=@absent else_branch=@absent Tout=[f32] p (x)");
    expect_run_error(g, "x=1.0 p=true", "y", TF_NOT_FOUND, "absent");
    test_graph_free(g);
}

static void an_op_without_a_kernel_fails_only_the_runs_that_reach_it(void **state) {
    (void)state;
    test_graph *g = with_functions(X P N);
    test_graph_define(g, "lacking", "x", X "a = Neg x; b = CollectivePermute a [[0,0]]; r = Relu b", "r");
    test_graph_define(g, "step", "n x", N X "m = Sub n 1; r = CollectivePermute x [[0,0]]", "m r");
    test_graph_add(g, "y = If then_branch=@lacking else_branch=@square Tout=[f32] p (x);"
                      "w = While cond=@positive body=@step (n x); sure = CollectivePermute x [[0,0]]");
    expect_run(g, "x=f32{2,3} p=false", "y", "f32{4,9}");
    expect_run_error(g, "x=f32{2,3} p=true", "y", TF_NOT_FOUND, "CollectivePermute");
    expect_run(g, "x=f32{2,3} n=0", "w:1", "f32{2,3}");
    expect_run_error(g, "x=f32{2,3} n=1", "w:1", TF_NOT_FOUND, "CollectivePermute");
    expect_run_error(g, "x=f32{2,3}", "sure", TF_INVALID_ARGUMENT, "CollectivePermute");
    test_graph_free(g);
}

static void some_mistakes_are_found_only_by_the_run_that_makes_them(void **state) {
    (void)state;
    test_graph *g = test_graph_new("list = TensorListFromTensor f32{1} i32[0];"
                                   "set = TensorListSetItem list 0 7; length = TensorListLength set;"
                                   "place = ArgMax 1.0 0; fine = TensorListLength list");
    expect_run(g, "", "fine", "1");
    expect_run_error(g, "", "length", TF_INVALID_ARGUMENT, "float");
    expect_run_error(g, "", "place", TF_INVALID_ARGUMENT, "");
    test_graph_free(g);
}

static void nodes_after_an_inplace_op_see_its_input_changed(void **state) {
    (void)state;
    test_graph *g = test_graph_new(X "a = Neg x; first = InplaceAdd a [0] f32{10}; after = Square a ^first;"
                                     "b = Abs x; left = InplaceUpdate b [0] f32{7}; right = InplaceSub b [1] f32{9};"
                                     "both = Neg b ^left ^right");
    for (int i = 0; i < 2; i++)
        expect_run(g, "x=f32{1,2}", "after both", "f32{81,4} f32{-7,7}");
    test_graph_free(g);
}

static void critical_sections_take_turns(void **state) {
    (void)state;
    test_graph *g = test_graph_new(X "m = MutexV2; first = MutexLock m; a = Neg x ^first;"
                                     "end_a = ConsumeMutexLock first ^a; after_a = Identity a ^end_a");
    g->last_stateful = NULL;
    test_graph_add(g, "second = MutexLock m; b = Square x ^second; end_b = ConsumeMutexLock second ^b;"
                      "after_b = Identity b ^end_b; y = Sub after_a after_b");
    expect_run(g, "x=3.0", "y", "-12.0");
    test_graph_free(g);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_side_that_a_switch_takes_runs),
        cmocka_unit_test(a_constant_is_dead_when_its_pivot_is),
        cmocka_unit_test(a_frame_may_change_its_shapes),
        cmocka_unit_test(a_frame_ends_with_its_first_exit),
        cmocka_unit_test(a_call_runs_the_twin_that_prefers_the_cpu),
        cmocka_unit_test(functions_are_called_by_name_or_by_op),
        cmocka_unit_test(a_batch_function_is_a_call),
        cmocka_unit_test(if_takes_any_value_as_its_condition),
        cmocka_unit_test(case_takes_its_last_branch_when_out_of_range),
        cmocka_unit_test(loops_nest_and_may_not_run_at_all),
        cmocka_unit_test(for_counts_either_way),
        cmocka_unit_test(a_call_of_an_absent_function_fails_when_it_is_needed),
        cmocka_unit_test(an_op_without_a_kernel_fails_only_the_runs_that_reach_it),
        cmocka_unit_test(some_mistakes_are_found_only_by_the_run_that_makes_them),
        cmocka_unit_test(nodes_after_an_inplace_op_see_its_input_changed),
        cmocka_unit_test(critical_sections_take_turns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
