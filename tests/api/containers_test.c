/* Stateful ops whose results cannot be recorded, because TensorFlow has retired them, or would wait or overflow. */
#include <stdio.h>

#include "support/expect.h"

static test_graph *own_graph(const char *statements) {
#ifdef TFC_ON_REFERENCE
    skip();
#endif
    return test_graph_new(statements);
}

static void first_generation_tensor_arrays(void **state) {
    (void)state;
    test_graph *g = own_graph("a = TensorArray dtype=i32 clear_after_read=false 2;"
                              "f = TensorArrayUnpack a [[1,2],[3,4]] 0.0; all = TensorArrayPack dtype=i32 a f;"
                              "row = TensorArrayRead dtype=i32 a 1 f; joined = TensorArrayConcat dtype=i32 a f;"
                              "d = TensorArrayGrad source=s a f; w = TensorArrayWrite d 0 [5,6] f;"
                              "slopes = TensorArrayGather dtype=i32 d [1,0] w; size = TensorArraySize a f");
    expect_run(g, "", "all row joined slopes size",
               "i32[2,2]{1,2,3,4} i32{3,4} i32{1,2,3,4} i32[2,2]{0,0,5,6} i32[]{2}");
    test_graph_free(g);
}

static void second_generation_tensor_arrays(void **state) {
    (void)state;
    test_graph *g = own_graph("a = TensorArrayV2 dtype=i32 2; b = TensorArrayV2 dtype=i32 1;"
                              "f = TensorArraySplitV2 a [1,2,3] i64{1,2} 0.0; e = TensorArrayScatterV2 b [0] [9] 0.0;"
                              "all = TensorArrayConcatV2 dtype=i32 a f; other = TensorArrayReadV2 dtype=i32 b 0 e;"
                              "d = TensorArrayGradV2 source=s a f; w = TensorArrayWriteV2 d 1 [5,6] f;"
                              "same = TensorArrayGradV2 source=s a f; slopes = TensorArrayConcatV2 dtype=i32 same w;"
                              "stray = TensorArraySizeV2 str{\"no\",\"such\"} 0.0");
    for (int run = 0; run < 2; run++)
        expect_run(g, "", "all other slopes", "i32{1,2,3} i32[]{9} i32{0,5,6}");
    expect_run_error(g, "", "stray", TF_NOT_FOUND, "such");
    test_graph_free(g);
}

static void a_mutex_is_not_taken_twice(void **state) {
    (void)state;
    test_graph *g = own_graph("m = MutexV2; a = MutexLock m; b = MutexLock m; both = IdentityN (a b);"
                              "twice = ConsumeMutexLock both; once = ConsumeMutexLock a");
    expect_run_error(g, "", "^twice", TF_DEADLINE_EXCEEDED, "holds mutex");
    expect_run(g, "", "^once", "");
    test_graph_free(g);
}

static void each_kind_of_resource_has_its_own_names(void **state) {
    (void)state;
    test_graph *g = test_graph_new("v = VarHandleOp dtype=f32 shape=<> shared_name=same; AssignVariableOp v 2.0;"
                                   "t = MutableHashTableV2 key_dtype=i64 value_dtype=i64 shared_name=same;"
                                   "read = ReadVariableOp dtype=f32 v; size = LookupTableSizeV2 t");
    expect_run(g, "", "read size", "2.0 i64[]{0}");
    test_graph_free(g);
}

static void nesting_is_limited(void **state) {
    (void)state;
    test_graph *g = own_graph("o0 = OptionalNone");
    for (int depth = 1; depth <= 65; depth++) {
        char text[96];
        snprintf(text, sizeof text, "o%d = OptionalFromValue (o%d); has%d = OptionalHasValue o%d", depth, depth - 1,
                 depth, depth);
        assert_non_null(test_graph_add(g, text));
    }
    expect_run(g, "", "has64", "bool[]{1}");
    expect_run_error(g, "", "has65", TF_INVALID_ARGUMENT, "nest");
    test_graph_free(g);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(first_generation_tensor_arrays),
        cmocka_unit_test(second_generation_tensor_arrays),
        cmocka_unit_test(a_mutex_is_not_taken_twice),
        cmocka_unit_test(each_kind_of_resource_has_its_own_names),
        cmocka_unit_test(nesting_is_limited),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
