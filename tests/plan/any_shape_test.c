/* One plan serves feeds of any size, and those that break its guards still get the right answer. */
#include <stdlib.h>

#include "plans.h"
#include "support/must.h"

/* As Keras writes a dense layer on a sequence: by arithmetic on the input's shape. */
#define DENSE                                                                                                          \
    "s = Shape x; lead = GatherV2 s [0,1] 0; rows = Prod lead [0]; flat = Pack (rows 8); m = Reshape x flat;"          \
    "p = MatMul m f32[8,6]; whole = ConcatV2 (lead [6]) 0; r = Reshape p whole; b = BiasAdd r f32[6]; y = Relu b"

static void a_plan_for_any_length_has_the_steps_of_a_plan_for_one(void **state) {
    (void)state;
    const char *const steps = "Reshape _Product Reshape";
    expect_ops("x = Placeholder dtype=f32 shape=<2,5,8>;" DENSE, "x=f32[2,5,8]", "y", steps);
    expect_ops("x = Placeholder dtype=f32 shape=<?,?,8>;" DENSE, "x=f32[2,5,8]", "y", steps);
}

static void sizes_follow_each_feed(void **state) {
    (void)state;
    test_graph *g = test_graph_new("x = Placeholder dtype=f32 shape=<?,?>; n = Size x; s = Shape x;"
                                   "less = Sub s [3,3]; half = FloorDiv less [2,2]; rest = FloorMod less [2,2]");
    expect_run(g, "x=f32[7,4]", "n half rest", "28 [2,0] [0,1]");
    expect_run(g, "x=f32[2,9]", "n half rest", "18 [-1,3] [1,0]");
    expect_run(g, "x=f32[0,1]", "n half rest", "0 [-2,-1] [1,0]");
    test_graph_free(g);
}

static void sizes_wrap_around_as_the_graph_has_it(void **state) {
    (void)state;
    test_graph *g = test_graph_new("x = Placeholder dtype=f32 shape=<?>; n = Size x; big = Mul n 1000000000;"
                                   "y = FloorDiv big 1000000000");
    expect_run(g, "x=f32[2]", "y", "2");
    expect_run(g, "x=f32[3]", "y", "-2");
    expect_run(g, "x=f32[1]", "y", "1");
    test_graph_free(g);
}

static void feeds_that_broadcast_take_turns_with_those_that_do_not(void **state) {
    (void)state;
    test_graph *g = test_graph_new("a = Placeholder dtype=f32 shape=<?>; b = Placeholder dtype=f32 shape=<?>;"
                                   "sum = AddV2 a b; s = Shape sum; y = Reshape sum s; z = Mul a f32{1,2}");
    for (int round = 0; round < 2; round++) {
        expect_run(g, "a=f32{1,2} b=f32{10,20}", "y s", "f32{11,22} [2]");
        expect_run(g, "a=f32{1} b=f32{10,20,30}", "y s", "f32{11,21,31} [3]");
        expect_run(g, "a=f32{1,2} b=f32{10}", "y s", "f32{11,12} [2]");
        expect_run(g, "a=f32[0] b=f32{10}", "y s", "f32[0] [0]");
        expect_run_error(g, "a=f32[2] b=f32[3]", "y s", TF_INVALID_ARGUMENT, "do not broadcast");
        expect_run(g, "a=f32{3,4}", "z", "f32{3,8}");
        expect_run(g, "a=f32{3}", "z", "f32{3,6}");
        expect_run_error(g, "a=f32[3]", "z", TF_INVALID_ARGUMENT, "do not broadcast");
    }
    test_graph_free(g);
}

static void a_reshape_that_was_dropped_still_refuses_what_does_not_fit(void **state) {
    (void)state;
    test_graph *g = test_graph_new("x = Placeholder dtype=f32 shape=<?,2>; r = Reshape x [3,2]; y = Neg r");
    expect_run(g, "x=f32[3,2]{1}", "y", "f32[3,2]{-1}");
    expect_run_error(g, "x=f32[4,2]", "y", TF_INVALID_ARGUMENT, "'r'");
    test_graph_free(g);
}

static void a_slice_may_end_past_a_short_feed(void **state) {
    (void)state;
    test_graph *g = test_graph_new("x = Placeholder dtype=f32 shape=<?>; head = StridedSlice x [1] [4] [1];"
                                   "tail = StridedSlice end_mask=1 x [-3] [0] [2]; h = Shape head; t = Shape tail");
    const char *const wanted[] = {"[0] [0]", "[0] [1]", "[1] [1]", "[2] [2]", "[3] [2]", "[3] [2]"};
    for (int length = 5; length >= 0; length--) {
        char *feed = must_format("x=f32[%d]", length);
        expect_run(g, feed, "h t", wanted[length]);
        free(feed);
    }
    test_graph_free(g);
}

static void a_feed_need_not_have_the_shape_that_is_declared(void **state) {
    (void)state;
    test_graph *g = test_graph_new("x = Placeholder dtype=f32 shape=<2,3>; y = Sum x 0");
    expect_run(g, "x=f32[2,3]{1}", "y", "f32[3]{2}");
    expect_run(g, "x=f32[4,2]{1}", "y", "f32[2]{4}");
    expect_run(g, "x=f32[5]{1}", "y", "5.0");
    test_graph_free(g);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plan_for_any_length_has_the_steps_of_a_plan_for_one),
        cmocka_unit_test(sizes_follow_each_feed),
        cmocka_unit_test(sizes_wrap_around_as_the_graph_has_it),
        cmocka_unit_test(feeds_that_broadcast_take_turns_with_those_that_do_not),
        cmocka_unit_test(a_reshape_that_was_dropped_still_refuses_what_does_not_fit),
        cmocka_unit_test(a_slice_may_end_past_a_short_feed),
        cmocka_unit_test(a_feed_need_not_have_the_shape_that_is_declared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
