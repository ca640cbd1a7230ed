/* The rules for the parts of a transformer other than its attention. */
#include "plans.h"

#define FED(name, shape) name " = Placeholder dtype=f32 shape=<" shape ">;"

static void finds_rms_norm(void **state) {
    (void)state;
#define ROOT(squares) FED("x", "?,?,37") "q = " squares "; v = Mean keep_dims=true q -1; e = AddV2 v 1e-6;"
    const char *feeds = "x=f32[2,9,37]";
    expect_ops(ROOT("Square x") "r = Rsqrt e; n = Mul x r; y = Mul f32[37] n", feeds, "y", "_LayerNorm");
    expect_ops(ROOT("Pow x 2.0") "r = Sqrt e; n = RealDiv x r; y = AddV2 n f32[37]", feeds, "y", "_LayerNorm");
    expect_ops(ROOT("Mul x x") "r = Rsqrt e; y = Mul x r", feeds, "y", "_LayerNorm");
    expect_ops(ROOT("Square x") "r = Sqrt e; y = Mul x r", feeds, "y", "Square Mean _Chain Mul");
    expect_ops(ROOT("Abs x") "r = Rsqrt e; y = Mul x r", feeds, "y", "Abs Mean _Chain Mul");
}

static void finds_rotary_embedding(void **state) {
    (void)state;
#define X FED("x", "2,70,3,10") FED("c", "70,1,10") FED("s", "70,1,10")
#define TURN "u = Mul x c; w = Mul s t; y = AddV2 u w"
#define SPLIT X "h = Split num_split=2 -1 x;"
    const char *feeds = "x=f32[2,70,3,10] c=f32[70,1,10] s=f32[70,1,10]";
    expect_ops(SPLIT "n = Neg h:1; t = ConcatV2 (n h) 3;" TURN, feeds, "y", "_Rotary");
    expect_ops(SPLIT "n = Neg h:1; p = Pack axis=-2 (n h); z = Shape x; t = Reshape p z;" TURN, feeds, "y", "_Rotary");
    expect_ops(
        X "a = StridedSlice ellipsis_mask=1 begin_mask=2 x [0,0] [0,5] [1,1];"
          "b = StridedSlice ellipsis_mask=1 end_mask=2 x [0,5] [0,0] [1,1]; n = Neg b; t = ConcatV2 (n a) -1;" TURN,
        feeds, "y", "_Rotary");
    /* Both are the high half: the last entry of this slice is an ellipsis that stands for no axis. */
    expect_ops(
        X "a = StridedSlice ellipsis_mask=16 end_mask=15 x [0,0,0,5,0] [0,0,0,0,0] [1,1,1,1,1];"
          "b = StridedSlice ellipsis_mask=1 end_mask=2 x [0,5] [0,0] [1,1]; n = Neg b; t = ConcatV2 (n a) -1;" TURN,
        feeds, "y", "StridedSlice Neg StridedSlice ConcatV2 _Chain");
    expect_ops(SPLIT "n = Neg h; t = ConcatV2 (n h:1) 3;" TURN, feeds, "y", "Split Neg ConcatV2 _Chain");
    expect_ops(SPLIT "n = Neg h:1; p = Pack axis=-1 (n h); z = Shape x; t = Reshape p z;" TURN, feeds, "y",
               "Split Neg Pack Reshape _Chain");
}

static void appends_to_a_stacked_cache_once(void **state) {
    (void)state;
#define CACHE FED("c", "2,3,?,4") FED("k", "3,1,4") FED("v", "3,1,4") "u = Unpack num=2 c; a = ConcatV2 (u k) -2;"
    const char *feeds = "c=f32[2,3,5,4] k=f32[3,1,4] v=f32[3,1,4]";
    expect_ops(CACHE "b = ConcatV2 (u:1 v) 1; y = Pack (a b); z = Sub a b", feeds, "y z", "Pack ConcatV2 Unpack Sub");
    expect_ops(CACHE "b = ConcatV2 (u:1 v) 1; y = Pack (b a)", feeds, "y", "Unpack ConcatV2 ConcatV2 Pack");
    expect_ops(CACHE "m = Max keep_dims=true a 1; b = ConcatV2 (u:1 m) 1; y = Pack (a b)", feeds, "y",
               "Unpack ConcatV2 Max ConcatV2 Pack");
    /* The keys are wanted even where the values are in a branch that is not taken. */
    test_graph *g = test_graph_new(CACHE "p = Placeholder dtype=bool; s = Switch v p; b = ConcatV2 (u:1 s:1) 1;"
                                         "t = Pack (a b); y = Merge (t s)");
    assert_true(rewrites_keep_results(g, "c=f32[2,3,5,4] k=f32[3,1,4] v=f32[3,1,4] p=false", "a y"));
    test_graph_free(g);
}

static void looks_tokens_up_in_a_packed_table(void **state) {
    (void)state;
#define TABLE "t = Const dtype=f32 value=f32[85,7]; i = Placeholder dtype=i32; e = GatherV2 t i 0;"
    const char *tied = TABLE "y = MatMul transpose_b=true e t";
    expect_ops(tied, "i=[0,84,63,64,17,80]", "y e", "_GatherPacked _Product");
    expect_ops(TABLE "m = Pack (t); y = BatchMatMulV2 adj_y=true e m", "i=i32[2,3]{84,3}", "y",
               "_GatherPacked _Product");
    expect_ops(TABLE "y = MatMul transpose_b=true e f32[80,7]", "i=[0,84]", "y", "GatherV2 _Product");
    test_graph *g = test_graph_new(tied);
    expect_run_error(g, "i=[85]", "y", TF_INVALID_ARGUMENT, "outside [0, 85)");
    test_graph_free(g);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_rms_norm),
        cmocka_unit_test(finds_rotary_embedding),
        cmocka_unit_test(appends_to_a_stacked_cache_once),
        cmocka_unit_test(looks_tokens_up_in_a_packed_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
