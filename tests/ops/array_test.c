/* What TensorFlow's results cannot show of the array ops: views, messages, and inputs that it refuses or dies of. */
#include "op/evaluate.h"
#include "support/expect.h"

/* Where the last output of node y lies in its input, in bytes; -1 if it is a copy. */
static int view_offset(const char *text) {
    test_graph *g = test_graph_new(text);
    const tfc_node *node = (const tfc_node *)test_graph_output(g, "y").oper;
    tfc_runtime runtime = tfc_bare_runtime();
    tfc_region region = {0};
    TF_Status status = {0};
    tfc_bound_op binding;
    assert_int_equal(tfc_bind_node(node, tfc_input_facts(node, &region),
                                   tfc_region_new(&region, tfc_fact, (size_t)node->output_count), &runtime, &region,
                                   &binding, &status),
                     TF_OK);
    const int offset = binding.views ? (int)binding.views[node->output_count - 1].offset : -1;
    tfc_region_free(&region);
    test_graph_free(g);
    return offset;
}

static void stretches_are_views(void **state) {
    (void)state;
    assert_int_equal(view_offset("y = Reshape f32[2,3] [-1]"), 0);
    assert_int_equal(view_offset("y = Transpose f32[1,3,1,2] [2,1,3,0]"), 0);
    assert_int_equal(view_offset("y = Slice f32[4,3] [1,0] [2,3]"), 12);
    assert_int_equal(view_offset("y = StridedSlice shrink_axis_mask=1 f32[4,3] [2,1] [3,3] [1,1]"), 28);
    assert_int_equal(view_offset("y = Split num_split=2 1 f32[1,4,3]"), 24);
    assert_int_equal(view_offset("y = Unpack num=3 i8[3,5]"), 10);
    assert_int_equal(view_offset("y = ConcatV2 (f32[2,0] f32[2,3]) 1"), 0);
    assert_int_equal(view_offset("y = Pack (f32[2])"), 0);
    assert_int_equal(view_offset("y = Pad f32[2] [[0,0]]"), 0);
    assert_int_equal(view_offset("y = Tile f32[2,3] [1,1]"), 0);
    assert_int_equal(view_offset("y = Slice f32[4,3] [0,0] [4,2]"), -1);
    assert_int_equal(view_offset("y = Bitcast type=f32 u8[4]"), -1);
}

static void channels_first_blocks(void **state) {
    (void)state;
    test_graph *g = test_graph_new("y = SpaceToDepth block_size=2 data_format=NCHW i32[1,2,2,4]{iota};"
                                   "x = DepthToSpace block_size=2 data_format=NCHW y");
    expect_run(g, "", "y x", "i32[1,8,1,2]{0,2,8,10,1,3,9,11,4,6,12,14,5,7,13,15} i32[1,2,2,4]{iota}");
    test_graph_free(g);
}

static void unusual_inputs(void **state) {
    (void)state;
    test_graph *g = test_graph_new("t = Transpose i32[1,2]{iota} [-1,0]; w = Where true; e = EnsureShape shape=<*> 1");
    expect_run(g, "", "t w e", "i32[2,1]{0,1} i64[1,0] i32[]{1}");
    test_graph_free(g);
}

static void sizes_beyond_memory_fail(void **state) {
    (void)state;
    test_graph *g = test_graph_new("n = Placeholder dtype=i64 shape=<2>; f = Fill n 1.0; t = Tile f32[2,2] n");
    expect_run_error(g, "n=i64{2147483648,2147483648}", "f", TF_RESOURCE_EXHAUSTED, "memory");
    expect_run_error(g, "n=i64{inf,1}", "t", TF_INVALID_ARGUMENT, "too large");
    expect_run_error(g, "n=i64{4294967296,4294967296}", "t", TF_INVALID_ARGUMENT, "shape");
    test_graph_free(g);
}

static void failed_checks_give_their_messages(void **state) {
    (void)state;
    test_graph *g = test_graph_new("a = Assert false (\"too few\" 7); x = Identity 1 ^a;"
                                   "y = CheckNumerics message=logits f32{0,nan};"
                                   "b = Abort error_msg=stop; z = Identity 1 ^b");
    expect_run_error(g, "", "x", TF_INVALID_ARGUMENT, "[too few] [7]");
    expect_run_error(g, "", "y", TF_INVALID_ARGUMENT, "logits: element 1 is NaN");
    expect_run_error(g, "", "z", TF_ABORTED, "stop");
    test_graph_free(g);
}

/* TensorFlow builds these nodes, so a model that has one in a branch that it never takes must load. */
static void some_mistakes_show_only_in_a_run(void **state) {
    (void)state;
    static const char *const nodes[] = {
        "y = Slice i8[3] [2] [2]",
        "y = Transpose i8[2,3] [0,0]",
        "y = Tile i8[2] [-1]",
        "y = BroadcastTo i8[0] [1]",
        "y = MirrorPad mode=REFLECT i8[2] [[2,0]]",
        "y = GatherV2 batch_dims=1 i8[2,3] [[0]] 1",
        "y = OneHot axis=2 [1] 2 1.0 0.0",
        "y = MatrixBandPart i32[2] 0 0",
        "y = MatrixSetDiagV3 i32[2,2] [1,2] 1",
        "y = InplaceAdd i32[3,2] [0] [[1]]",
    };
    for (size_t i = 0; i < TFC_COUNT_OF(nodes); i++) {
        test_graph *g = test_graph_new(nodes[i]);
        expect_run_error(g, "", "y", TF_INVALID_ARGUMENT, "'y'");
        test_graph_free(g);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stretches_are_views),
        cmocka_unit_test(channels_first_blocks),
        cmocka_unit_test(unusual_inputs),
        cmocka_unit_test(sizes_beyond_memory_fail),
        cmocka_unit_test(failed_checks_give_their_messages),
        cmocka_unit_test(some_mistakes_show_only_in_a_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
