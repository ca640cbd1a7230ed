/* Plans of graphs in float16, bfloat16, float64, int8 and int4. */
#include <stdlib.h>

#include "kernels/isa.h"
#include "plans.h"
#include "support/must.h"

#define HALF "x = Placeholder dtype=f16; "
#define BRAIN "x = Placeholder dtype=bf16; "
#define FLOAT "x = Placeholder dtype=f32; "
#define DOUBLE "x = Placeholder dtype=f64; "
#define BYTES "x = Placeholder dtype=i8; "
#define BYTE_PRODUCT "p = BatchMatMulV3 Tout=i32 "

static void expect_result(const char *statements, const char *feeds, const char *want) {
    test_graph *g = test_graph_new(statements);
    expect_run(g, feeds, "y", want);
    test_graph_free(g);
}

static void layers_of_halves_fuse(void **state) {
    (void)state;
    expect_ops(HALF
               "p = MatMul x f16[33,70]; b = BiasAdd p f16[70]; r = Relu b; y = MatMul transpose_b=true r f16[5,70]",
               "x=f16[7,33]", "y", "Cast _Product _Product Cast");
    expect_ops(BRAIN "p = MatMul x bf16[33,70]; b = BiasAdd p bf16[70]; r = Relu b; y = MatMul r bf16[70,5]",
               "x=bf16[7,33]", "y", "Cast _Product _Product Cast");
    expect_ops(BRAIN "y = Einsum equation=\"ahb,hcbd->acd\" (x bf16[3,5,7,19])", "x=bf16[9,3,7]", "y",
               "Cast _Product Cast");
    expect_ops(BRAIN "y = Einsum equation=\"ba,bc->ac\" (x bf16[9,19])", "x=bf16[9,40]", "y", "Cast _Product Cast");
    expect_ops(BRAIN "y = Einsum equation=\"ab,bc->ca\" (x bf16[9,19])", "x=bf16[20,9]", "y", "Cast _Product Cast");
    expect_ops(HALF "c = Conv2D strides=[1,1,1,1] padding=SAME x f16[3,3,4,5];"
                    "n = FusedBatchNormV3 is_training=false c f32[5] f32[5] f32[5] f32[5]{1~2}; y = Relu6 n",
               "x=f16[1,6,6,4]", "y", "Cast _Conv Cast");
    expect_ops(HALF "c = Conv2D strides=[1,1,1,1] padding=SAME x f16[3,3,4,5];"
                    "p = MaxPool ksize=[1,2,2,1] strides=[1,2,2,1] padding=SAME c;"
                    "y = Conv2D strides=[1,1,1,1] padding=SAME p f16[1,1,5,3]",
               "x=f16[1,6,6,4]", "y", "Cast _Conv _WidenedMaxPool _Conv Cast");
}

static void activations_of_halves_fuse(void **state) {
    (void)state;
    expect_ops(HALF
               "d = RealDiv x f16[]{1.4142135}; e = Erf d; s = AddV2 e f16[]{1}; h = Mul s f16[]{0.5}; y = Mul x h",
               "x=f16[99]", "y", "Cast _Gelu Cast");
    expect_ops(BRAIN "s = Sigmoid x; y = Mul x s", "x=bf16[99]", "y", "Cast _Swish Cast");
    expect_ops(HALF "d = RealDiv x f16[]{1.42}; e = Erf d; s = AddV2 e f16[]{1}; h = Mul s f16[]{0.5}; y = Mul x h",
               "x=f16[99]", "y", "Cast _Chain Cast");
}

/* Where only the result is rounded, the GELU is one of floats, and must keep their digits. */
static void only_a_gelu_of_16_bit_ops_is_rough(void **state) {
    (void)state;
#define NARROW_GELU(type)                                                                                              \
    "d = Mul x " type "[]{-0.70710678}; e = Erfc d; h = Mul x " type "[]{0.5}; g = Mul h e; y = Cast DstT=f32 g"
    test_graph *g = test_graph_new(HALF NARROW_GELU("f16"));
    expect_plan(g, "x=f16{0,8,-0.0,64,nan,inf,-inf,-20}", "y", "Cast _GeluToHalf");
    expect_run(g, "x=f16{1,-1,0.5,-2}", "y", "f32{0.84130859375,-0.15869140625,0.345703125,-0.045501708984375}");
    test_graph_free(g);
    g = test_graph_new(BRAIN NARROW_GELU("bf16"));
    expect_plan(g, "x=bf16{0,4,-0.0,64,nan,inf,-inf,-20}", "y", "Cast _GeluToBfloat16");
    expect_run(g, "x=bf16{1,-1,0.5,-2,3}", "y", "f32{0.83984375,-0.158203125,0.345703125,-0.04541015625,3}");
    test_graph_free(g);
    g = test_graph_new(FLOAT "d = Mul x -0.70710678; e = Erfc d; h = Mul x 0.5; g = Mul h e; b = Cast DstT=bf16 g;"
                             "y = Cast DstT=f32 b");
    expect_plan(g, "x=f32[99]", "y", "_Chain");
    test_graph_free(g);
}

/* Small whole numbers add up exactly, so that each rounding must fall as it does with no rewrites. */
static void steps_between_roundings_fuse(void **state) {
    (void)state;
    static const char *const layers[] = {
        "s = Mul r f32[70]; t = AddV2 s f32[70]",
        "s = Mul r f32[70]; t = AddV2 s f32[9,70]",
        "t = Mul 0.3 r",
        "t = AddV2 f32[9,70] r",
        "s = AddV2 r f32[70]; t = Mul s f32[70]",
    };
    for (size_t i = 0; i < 4 * sizeof layers / sizeof *layers; i++) {
        const char *first = i % 2 ? "f16" : "bf16", *second = i / 2 % 2 ? "f16" : "bf16";
        char *statements =
            must_format(FLOAT "w = Cast DstT=f32 %s[33,70]{7,-3,50,1}; p = MatMul x w; h = Cast DstT=%s p;"
                              "r = Cast DstT=f32 h; %s; n = Cast DstT=%s t; f = Cast DstT=f32 n; y = Relu f",
                        second, first, layers[i / 4], second);
        expect_ops(statements, "x=f32[9,33]{9,1,-4,77,2}", "y", "_Product");
        free(statements);
    }
}

static void halves_still_round_and_overflow(void **state) {
    (void)state;
    expect_result(HALF "a = AddV2 x f16[]{2048}; y = Sub a f16[]{2048}", "x=f16{0.9,1.1,3}", "f16{0,2,4}");
    expect_result("x = Placeholder dtype=f32; h = Cast DstT=f16 x;"
                  "p = MaxPool ksize=[1,1,2,1] strides=[1,1,2,1] padding=VALID h; y = Cast DstT=f32 p",
                  "x=f32[1,1,4,1]{-inf,-1e9,-inf,2}", "f32[1,1,2,1]{-65504,2}");
    expect_result("x = Placeholder dtype=f32; h = Cast DstT=bf16 x;"
                  "p = MaxPool ksize=[1,1,2,1] strides=[1,1,2,1] padding=VALID h; y = Cast DstT=f32 p",
                  "x=f32[1,1,2,1]{-inf,nan}", "f32[1,1,1,1]{-3.3895314e38}");
    expect_result(HALF "s = Square x; y = Sqrt s", "x=f16{3,300,1e-4}", "f16{3,inf,0}");
    expect_result(HALF "p = MatMul x f16[2,1]{1}; y = Sub p f16[]{2048}", "x=f16[1,2]{2048,1}", "f16[1,1]{0}");
    expect_result("x = Placeholder dtype=f32; h = Cast DstT=bf16 x; y = Cast DstT=f32 h", "x=f32{257,259}",
                  "f32{256,260}");
    expect_result("x = Placeholder dtype=f32; h = Cast DstT=bf16 Truncate=true x; y = Cast DstT=f32 h", "x=f32{259}",
                  "f32{258}");
    expect_result("x = Placeholder dtype=f32; p = MatMul x f32[1,1]{1}; h = Cast DstT=bf16 p; y = AddV2 h bf16[]{-256}",
                  "x=f32[1,1]{257}", "bf16[1,1]{0}");
}

static void weights_stored_as_halves_leave_floats_unrounded(void **state) {
    (void)state;
    expect_ops("x = Placeholder dtype=f32; w = Cast DstT=f32 bf16[40,70]; y = MatMul x w", "x=f32[8,40]", "y",
               "_Product");
    expect_ops("x = Placeholder dtype=f32; w = Cast DstT=f32 f16[40,70]; y = MatMul x w", "x=f32[1,40]", "y",
               "_Product");
}

static void packed_variables_are_read_and_assigned(void **state) {
    (void)state;
    test_graph *g = test_graph_new(
        BRAIN "v = VarHandleOp dtype=bf16 shape=<35,3>; w = ReadVariableOp dtype=bf16 v; y = MatMul x w");
    g->last_stateful = NULL;
    test_graph_add(g, "n = Placeholder dtype=bf16; set = AssignVariableOp v n");
    expect_run(g, "n=bf16[35,3]{1,2,3}", "^set", "");
    expect_run(g, "x=bf16[1,35]{1}", "y", "bf16[1,3]{35,70,105}");
    expect_run(g, "", "w", "bf16[35,3]{1,2,3}");
    expect_run(g, "n=bf16[35,3]{-1}", "^set", "");
    expect_run(g, "x=bf16[1,35]{1}", "y", "bf16[1,3]{-35}");
    test_graph_free(g);
}

static void filters_of_halves_suit_every_geometry(void **state) {
    (void)state;
    static const char *const layers[][3] = {
        {"strides=[1,1,1,1] padding=SAME", "3,3,32,70", "2,9,11,32"},
        {"strides=[1,2,2,1] padding=VALID", "3,2,7,17", "1,9,11,7"},
        {"strides=[1,1,1,1] padding=VALID", "1,1,33,64", "1,5,5,33"},
        {"strides=[1,2,1,1] padding=VALID", "1,1,34,64", "1,5,5,34"},
        {"strides=[1,1,1,1] padding=SAME dilations=[1,2,3,1]", "3,3,130,16", "1,4,5,130"},
        {"strides=[1,1,1,1] padding=SAME", "2,3,400,16", "1,3,3,400"},
        {"strides=[1,1,1,1] padding=SAME", "3,3,4,32", "1,6,6,8"},
        {"strides=[1,1,1,1] padding=SAME", "3,3,16,16", "0,6,6,16"},
    };
    for (size_t i = 0; i < 2 * sizeof layers / sizeof *layers; i++) {
        const char *const *layer = layers[i / 2], *type = i % 2 ? "f16" : "bf16";
        char *statements = must_format("x = Placeholder dtype=%s; f = Cast DstT=f32 x; w = Cast DstT=f32 %s[%s];"
                                       "c = Conv2D %s f w; b = AddV2 c 1.0; y = Relu b",
                                       type, type, layer[1], layer[0]);
        char *feeds = must_format("x=%s[%s]", type, layer[2]);
        expect_ops(statements, feeds, "y", "Cast _Conv");
        free(statements);
        free(feeds);
    }
    expect_ops(BRAIN "c = Conv2D strides=[1,2,2,1] padding=SAME x bf16[3,3,8,32]; r = Relu c;"
                     "y = Conv2D strides=[1,1,1,1] padding=SAME r bf16[1,3,32,32]",
               "x=bf16[1,130,120,8]", "y", "Cast _ConvChain Cast");
}

/* The three operands have the types that are given, and become bfloat16 or floats to suit the scores and the weights.
 */
static void check_attention(const char *const types[3], const char *steps, const int sizes[4], const char *values,
                            bool holds_bfloat16) {
    char *statements =
        must_format("q = Placeholder dtype=%s; k = Placeholder dtype=%s; v = Placeholder dtype=%s; a = Cast DstT=f32 q;"
                    "b = Cast DstT=f32 k; c = Cast DstT=f32 v; s = Einsum equation=\"btnh,bsnh->bnts\" (a b); %s;"
                    "y = Einsum equation=\"bnts,bsnh->btnh\" (p c)",
                    types[0], types[1], types[2], steps);
    /* The scores are exact, so that they round alike in any order of their terms. */
    char *feeds =
        must_format("q=%s[2,%d,3,%d]{0.515625,-1,0.25,2,0,-0.75,1.5} k=%s[2,%d,3,%d]{0.5,-0.265625,1,0,-1} "
                    "v=%s[2,%d,3,%d]%s",
                    types[0], sizes[0], sizes[2], types[1], sizes[1], sizes[2], types[2], sizes[1], sizes[3], values);
    test_graph *g = test_graph_new(statements);
    use_threads(g, 2);
    if (!rewrites_keep_results(g, feeds, "y") ||
        plan_sets(g, feeds, "y", "_Attention", "holds_bfloat16") != holds_bfloat16)
        fail_msg("in %s, fed %s", statements, feeds);
    test_graph_free(g);
    free(statements);
    free(feeds);
}

#define ROUNDED(from, to) to "0 = Cast DstT=bf16 " from "; " to " = Cast DstT=f32 " to "0"

static void attention_takes_bfloat16_in_pairs(void **state) {
    (void)state;
    static const char *const brains[] = {"bf16", "bf16", "bf16"};
    static const char *const steps[] = {
        ROUNDED("s", "r") "; w = Softmax r;" ROUNDED("w", "p"),
        "m = Mul s 0.3; w = Softmax m;" ROUNDED("w", "p"),
        ROUNDED("s", "r") "; d = Sub s r; m = Mul d 99.0; w = Softmax m;" ROUNDED("w", "p"),
        ROUNDED("s", "r") "; p = Softmax r",
    };
    /* The queries, the keys, the depth and the width. */
    static const int sizes[][4] = {
        {30, 37, 33, 20}, {103, 96, 32, 32}, {13, 1, 1, 70}, {1, 40, 16, 16}, {14, 1030, 6, 3}};
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++)
        for (size_t j = 0; j < sizeof sizes / sizeof *sizes; j++)
            check_attention(brains, steps[i], sizes[j], "", true);
    check_attention(brains, steps[0], sizes[0], "{1,2,inf,3,-inf,nan,4,5,6,7}", true);
    for (size_t i = 0; i < 3; i++) {
        const char *types[] = {"bf16", "bf16", "bf16"};
        types[i] = i == 0 ? "f16" : "f32";
        check_attention(types, steps[0], sizes[0], "", false);
    }
}

/* Some of the numbers underflow, overflow or tie. Where too many do, the floats themselves are kept. */
static void floats_survive_their_rounded_copy(void **state) {
    (void)state;
    static const char *const values[] = {"{-1e-3~1e-3}", "{-7e4~7e4}",
                                         "{1e-30,1.00390625,1.01171875,nan,-0.0,1e-40,3}"};
    for (size_t i = 0; i < 2 * sizeof values / sizeof *values; i++) {
        const char *type = i % 2 ? "f16" : "bf16";
        char *statements = must_format("x = Placeholder dtype=%s; v = VarHandleOp dtype=f32 shape=<99,67>;"
                                       "w = ReadVariableOp dtype=f32 v; h = Cast DstT=%s w; y = MatMul x h",
                                       type, type);
        char *value = must_format("n=f32[99,67]%s", values[i / 2]), *feeds = must_format("x=%s[2,99]", type);
        test_graph *g = test_graph_new(statements);
        g->last_stateful = NULL;
        test_graph_add(g, "n = Placeholder dtype=f32; set = AssignVariableOp v n; same = Identity n");
        tensor_set before = test_graph_run(g, value, "same ^set");
        tensor_set product = test_graph_run(g, feeds, "y"), after = test_graph_run(g, "", "w");
        expect_ok(g->status);
        assert_memory_equal(TF_TensorData(after.tensors[0]), TF_TensorData(before.tensors[0]), sizeof(float[99][67]));
        tensor_set_clear(&before);
        tensor_set_clear(&product);
        tensor_set_clear(&after);
        test_graph_free(g);
        free(statements);
        free(value);
        free(feeds);
    }
}

static void products_of_doubles_take_epilogues(void **state) {
    (void)state;
    if (!tfc_isa_select()->double_loops)
        skip();
    expect_ops(DOUBLE "p = MatMul x f64[33,70]; b = BiasAdd p f64[70]; y = Relu b", "x=f64[7,33]", "y",
               "_DoubleProduct");
    expect_ops(DOUBLE "p = MatMul x f64[70,70]; b = AddV2 p f64[]{0.1}; t = Tanh b; r = Relu t; s = Sub x r;"
                      "m = Mul s f64[70]; y = Maximum m f64[]{0.1}",
               "x=f64[300,70]", "y", "_DoubleProduct");
    expect_ops(DOUBLE "p = Einsum equation=\"bij,bjk->bik\" (x f64[3,9,40]); y = AddV2 p f64[40]", "x=f64[3,5,9]", "y",
               "_DoubleProduct");
    expect_ops(DOUBLE "p = Einsum equation=\"ab,bc->ca\" (x f64[9,19]); y = RealDiv f64[20] p", "x=f64[20,9]", "y",
               "_DoubleProduct");
    expect_ops(DOUBLE "p = MatMul x f64[0,3]; y = AddV2 p f64[3]", "x=f64[2,0]", "y", "_DoubleProduct");
    expect_ops(DOUBLE "p = MatMul x f64[33,70]; y = Erf p", "x=f64[7,33]", "y", "_DoubleProduct Erf");
    expect_ops(DOUBLE "p = MatMul x f64[33,70]; y = Less p f64[]{0}", "x=f64[7,33]", "y", "_DoubleProduct Less");
    expect_ops(DOUBLE "p = MatMul x x; y = Tanh p", "x=f64[7,7]", "y", "MatMul Tanh");
}

#define SWISH "s = Sigmoid x; y = Mul x s; c = Sub f64[]{1} s; m = Mul x c;"

static void activations_of_doubles_share_their_slopes(void **state) {
    (void)state;
    if (!tfc_isa_select()->sloped_loops)
        skip();
    static const char *const feeds[] = {"x=f64[7,333]{-9~9}", "x=f64{nan,inf,-inf,-0.0,800,-800,1e-300}", "x=f64[0]"};
    for (size_t i = 0; i < sizeof feeds / sizeof *feeds; i++) {
        expect_ops(DOUBLE "y = Softplus x; d = Sigmoid x", feeds[i], "y d", "_SoftplusWithSlope");
        expect_ops(DOUBLE SWISH "a = AddV2 f64[]{1} m; d = Mul s a", feeds[i], "y d", "_SwishWithSlope");
    }
    expect_ops(DOUBLE "n = Neg x; y = Softplus n; d = Sigmoid n", "x=f64[99]", "y d", "Neg _SoftplusWithSlope");
    expect_ops(DOUBLE "y = Softplus x; d = Sigmoid x", "x=f64[9]", "d", "Sigmoid");
    expect_ops(FLOAT "y = Softplus x; d = Sigmoid x", "x=f32[9]", "y d", "Softplus Sigmoid");
    expect_ops(DOUBLE SWISH "a = AddV2 f64[]{2} m; d = Mul s a", "x=f64[9]", "y d", "_Chain _Chain");
    expect_ops(DOUBLE SWISH "a = AddV2 f64[2,9]{1} m; d = Mul s a", "x=f64[9]", "y d", "_Chain _Chain _Chain");
    expect_ops(DOUBLE SWISH "a = AddV2 f64[]{1} m; d = Mul s a", "x=f64[9]", "y d s", "_Chain _Chain");
}

/* The slope is on a side of a branch that is not taken. */
static void a_skipped_slope_leaves_its_activation(void **state) {
    (void)state;
    test_graph *g = test_graph_new(DOUBLE "b = Placeholder dtype=bool; w = Switch b b; t = Identity w:1;"
                                          "p = Softplus x; d = Sigmoid x ^t; f = Identity w; o = Neg p ^f;"
                                          "y = Merge (o d)");
    expect_run(g, "x=f64{0} b=false", "y", "f64{-0.69314718055994531}");
    expect_run(g, "x=f64{0} b=true", "y", "f64{0.5}");
    test_graph_free(g);
}

/* A graph in which `levels` is unpacked from the variable `pairs`, as Keras does it. */
static test_graph *graph_of_nibbles(int rows, int columns, int shift, const char *rest) {
    const int bytes = (columns + 1) / 2;
    char *statements = must_format(
        "v = VarHandleOp dtype=i8 shape=<%d,%d>; pairs = ReadVariableOp dtype=i8 v; t = Transpose pairs [1,0];"
        "a = BitwiseAnd t i8[]{15}; b = BitwiseXor a i8[]{8}; lower = Sub b i8[]{8}; r = RightShift t i8[]{%d};"
        "c = BitwiseAnd r i8[]{15}; d = BitwiseXor c i8[]{8}; upper = Sub d i8[]{8}; p = Pack axis=1 (lower upper);"
        "s = Reshape p [-1,%d]; e = StridedSlice begin_mask=1 ellipsis_mask=2 s [0,0] [%d,0] [1,1];"
        "levels = Transpose e [1,0]; f = Cast DstT=f32 levels; %s",
        rows, bytes, shift, rows, columns, rest);
    char *assignment = must_format("set = AssignVariableOp v i8[%d,%d]{120,-15,44,-128,127,0,-1}", rows, bytes);
    test_graph *g = test_graph_new(statements);
    g->last_stateful = NULL;
    test_graph_add(g, assignment);
    expect_run(g, "", "^set", "");
    free(statements);
    free(assignment);
    return g;
}

static void expect_ops_on_nibbles(int rows, int columns, const char *rest, const char *feeds, const char *ops) {
    test_graph *g = graph_of_nibbles(rows, columns, 4, rest);
    expect_plan(g, feeds, "y", ops);
    char *pairs = must_format("i8[%d,%d]{120,-15,44,-128,127,0,-1}", rows, (columns + 1) / 2);
    expect_run(g, "", "pairs", pairs);
    free(pairs);
    test_graph_free(g);
}

#define GROUPED(rows, columns)                                                                                         \
    "g = Cast DstT=i32 f32[" rows "]{0,0,0,2,2,1,1,1,1,1,1}; z = GatherV2 i8[3," columns "] g 0;"                      \
    "zeros = Cast DstT=f32 z; scales = GatherV2 f32[3," columns "] g 0; n = Sub f zeros; w = Mul n scales;"

static void nibbles_stay_packed(void **state) {
    (void)state;
    expect_ops_on_nibbles(203, 131,
                          FLOAT GROUPED("203", "131") "m = MatMul x w; o = BiasAdd m f32[131]; y = Softplus o",
                          "x=f32[200,203]", "_LevelProduct");
    expect_ops_on_nibbles(70, 70, FLOAT "m = MatMul x f; o = AddV2 m x; y = Relu o", "x=f32[1,70]", "_LevelProduct");
    expect_ops_on_nibbles(70, 70, FLOAT "y = MatMul x f", "x=f32[0,70]", "_LevelProduct");
    expect_ops_on_nibbles(60, 80,
                          FLOAT "w = RealDiv f f32[80]{1~2}; k = Reshape w [6,10,8,10];"
                                "y = Einsum equation=\"abcd,cdef->abef\" (x k)",
                          "x=f32[2,3,6,10]", "_LevelProduct");
    expect_ops_on_nibbles(50, 7, "x = Placeholder dtype=i32; y = GatherV2 levels x 0", "x=[[49,0,3]]",
                          "GatherV2 _UnpackNibbles");
    expect_ops(FLOAT "f = Cast DstT=f32 i8[67,65]{-128~127}; w = Mul f f32[1,65]; y = MatMul x w", "x=f32[5,67]", "y",
               "_LevelProduct");
}

/* The scales alone, spread over the matrix, are more than folding may add to a plan. */
static void large_matrices_of_nibbles_stay_packed(void **state) {
    (void)state;
    expect_ops_on_nibbles(2100, 2002, FLOAT GROUPED("2100", "2002") "y = MatMul x w", "x=f32[1,2100]", "_LevelProduct");
}

static void other_uses_of_levels_get_floats(void **state) {
    (void)state;
    expect_ops_on_nibbles(70, 70, FLOAT "y = MatMul transpose_b=true x f", "x=f32[2,70]", "_Product");
    expect_ops_on_nibbles(70, 70, FLOAT "w = Mul f f32[70,1]; y = MatMul x w", "x=f32[2,70]", "_Product");
    expect_ops_on_nibbles(50, 8, "x = Placeholder dtype=i32; y = GatherV2 levels x 1", "x=[7,0]", "GatherV2");
    test_graph *g = graph_of_nibbles(50, 8, 3, "x = Placeholder dtype=i32; y = GatherV2 levels x 0");
    expect_plan(g, "x=[49,0]", "y", "GatherV2");
    test_graph_free(g);
}

static void byte_products_are_exact(void **state) {
    (void)state;
    expect_ops(BYTES BYTE_PRODUCT "x i8[67,35]{-128~127}; y = Cast DstT=f32 p", "x=i8[2,7,67]{-128~127}", "y",
               "_ByteProduct");
    expect_ops(BYTES "w = Placeholder dtype=i8;" BYTE_PRODUCT "x w; r = Reshape p [3,2,4]; y = Cast DstT=f16 r",
               "x=i8[3,5] w=i8[5,8]", "y", "_ByteProduct Reshape Cast");
    expect_result(BYTES BYTE_PRODUCT "x i8[1001,2]{-128,127}; y = Cast DstT=f32 p", "x=i8[1,1001]{-128}",
                  "f32[1,2]{16400384,-16272256}");
    expect_ops(BYTES BYTE_PRODUCT "x i8[9,35]; y = Cast DstT=f32 p", "x=i8[0,9]", "y", "_ByteProduct");

    test_graph *g =
        test_graph_new(BYTES "v = VarHandleOp dtype=i8 shape=<5,19>; w = ReadVariableOp dtype=i8 v;" BYTE_PRODUCT
                             "x w; y = Cast DstT=f32 p");
    g->last_stateful = NULL;
    test_graph_add(g, "set = AssignVariableOp v i8[5,19]{-128,-1,0,127}");
    expect_run(g, "", "^set", "");
    expect_run(g, "x=i8[1,5]{1,0,0,0,0}", "y", "f32[1,19]{-128,-1,0,127}");
    expect_run(g, "", "w", "i8[5,19]{-128,-1,0,127}");
    test_graph_free(g);
}

static void byte_products_hold_back(void **state) {
    (void)state;
    expect_ops(BYTES BYTE_PRODUCT "x i8[9,35]; y = Cast DstT=f32 p", "x=i8[2,9]", "y p", "BatchMatMulV3 Cast");
    expect_ops(BYTES BYTE_PRODUCT "x i8[9,35]; y = Cast DstT=f64 p", "x=i8[2,9]", "y", "BatchMatMulV3 Cast");
    expect_ops(BYTES BYTE_PRODUCT "adj_y=true x i8[9,9]; y = Cast DstT=f32 p", "x=i8[2,9]", "y", "BatchMatMulV3 Cast");
}

static int without_extensions(void **state) {
    (void)state;
    return setenv("TFC_ISA_EXTENSIONS", "0", 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layers_of_halves_fuse),
        cmocka_unit_test(activations_of_halves_fuse),
        cmocka_unit_test(only_a_gelu_of_16_bit_ops_is_rough),
        cmocka_unit_test(steps_between_roundings_fuse),
        cmocka_unit_test(halves_still_round_and_overflow),
        cmocka_unit_test(weights_stored_as_halves_leave_floats_unrounded),
        cmocka_unit_test(packed_variables_are_read_and_assigned),
        cmocka_unit_test(filters_of_halves_suit_every_geometry),
        cmocka_unit_test(attention_takes_bfloat16_in_pairs),
        cmocka_unit_test(floats_survive_their_rounded_copy),
        cmocka_unit_test(products_of_doubles_take_epilogues),
        cmocka_unit_test(activations_of_doubles_share_their_slopes),
        cmocka_unit_test(a_skipped_slope_leaves_its_activation),
        cmocka_unit_test(nibbles_stay_packed),
        cmocka_unit_test(large_matrices_of_nibbles_stay_packed),
        cmocka_unit_test(other_uses_of_levels_get_floats),
        cmocka_unit_test(byte_products_are_exact),
        cmocka_unit_test(byte_products_hold_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + cmocka_run_group_tests(tests, without_extensions, NULL);
}
