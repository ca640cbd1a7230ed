/* What is folded into products and convolutions, and what must stay outside them. */
#include "plans.h"

#define X "x = Placeholder dtype=f32; "
#define IMAGE "x=f32[2,6,7,5]"
#define CONV "Conv2D strides=[1,1,1,1] padding=SAME x f32[3,2,5,19]"
#define SAME "strides=[1,1,1,1] padding=SAME "
#define VALID "strides=[1,1,1,1] padding=VALID "

static void check_on(int threads, const char *statements, const char *feeds, const char *fetches, const char *ops) {
    test_graph *g = test_graph_new(statements);
    use_threads(g, threads);
    const bool is_right = plan_is(g, feeds, fetches, ops);
    test_graph_free(g);
    if (!is_right)
        fail_msg("in %s", statements);
}

static void check(const char *statements, const char *feeds, const char *fetches, const char *ops) {
    check_on(2, statements, feeds, fetches, ops);
}

static void folds_batch_norm_in_either_form(void **state) {
    (void)state;
    check(X "c = " CONV
            "; a = BiasAdd c f32[19]; b = Sub a f32[1,1,1,19]; d = RealDiv b f32[19]{1~2}; e = Mul f32[19] d;"
            "f = Sub 0.5 e; y = Relu6 f",
          IMAGE, "y", "_Conv");
    const char *fused = X "c = " CONV "; y = FusedBatchNormV3 is_training=false c f32[19] f32[19] f32[19] f32[19]{1~2}";
    check(fused, IMAGE, "y", "_Conv");
    check(fused, IMAGE, "y c", "_Conv _Chain");
    check(X "c = " CONV "; y = FusedBatchNormV3 c f32[19] f32[19] f32[0] f32[0]", IMAGE, "y", "_Conv FusedBatchNormV3");
}

static void gives_every_method_its_epilogue(void **state) {
    (void)state;
#define EPILOGUE                                                                                                       \
    "; a = Mul c f32[35]; b = AddV2 a f32[35]; r = Placeholder dtype=f32; d = AddV2 r b; e = Maximum d -3.0; y = Elu " \
    "e"
    check(X "c = Conv2D " VALID "x f32[1,1,5,35]" EPILOGUE, IMAGE " r=f32[2,6,7,35]", "y", "_Conv");
    check(X "c = Conv2D " VALID "x f32[2,2,2,35]" EPILOGUE, "x=f32[1,4,4,10] r=f32[1,3,3,35]", "y", "_Conv");
    check(X "c = Conv2D " VALID "x f32[3,3,40,35]" EPILOGUE, "x=f32[1,13,14,40] r=f32[1,11,12,35]", "y", "_Conv");
    check(X "c = Conv2D " VALID "x f32[3,3,40,35]" EPILOGUE, "x=f32[2,25,22,40] r=f32[2,23,20,35]", "y", "_Conv");
    check(X "c = Conv2D strides=[1,1,1,1] dilations=[1,80,80,1] padding=SAME x f32[3,3,5,35]" EPILOGUE,
          IMAGE " r=f32[2,6,7,35]", "y", "_Conv");
    check(X "c = Conv2DBackpropInput strides=[1,2,3,1] padding=SAME [2,12,20,35] f32[3,2,35,5] x" EPILOGUE,
          IMAGE " r=f32[2,12,20,35]", "y", "_TransposedConv");
    check(X "c = Conv2DBackpropInput strides=[1,2,3,1] padding=SAME [2,12,21,35] f32[3,3,35,5] x" EPILOGUE,
          IMAGE " r=f32[2,12,21,35]", "y", "_TransposedConv");
    check(X "c = Conv2DBackpropInput strides=[1,2,2,1] padding=SAME [2,12,14,3] f32[4,4,3,5] x; t = Tanh c;"
            "r = Placeholder dtype=f32; y = Mul t r",
          IMAGE " r=f32[2,12,14,3]", "y", "_TransposedConv");
    check(X "c = MatMul x f32[9,35]" EPILOGUE, "x=f32[70,9] r=f32[70,35]", "y", "_Product");
    check(X "w = Placeholder dtype=f32; c = MatMul x w" EPILOGUE, "x=f32[3,9] w=f32[9,35] r=f32[3,35]", "y",
          "_Product");
    check(X "c = Einsum equation=\"bid,bjd->ijb\" (x f32[35,2,4]); y = Tanh c", "x=f32[35,3,4]", "y", "_Product");
    check(X "c = DepthwiseConv2dNative " VALID "x f32[3,3,5,7]; a = Mul c f32[35]; b = AddV2 a f32[35]; y = Tanh b",
          IMAGE, "y", "_DepthwiseConv");
    check(X "c = DepthwiseConv2dNative " VALID "x f32[3,3,3,1]; a = Mul c f32[3]; y = AddV2 a f32[3]",
          "x=f32[2,4,41,3]", "y", "_DepthwiseConv");
}

/* The run with no rewrites computes one pixel at a time. */
static void computes_few_channels_abreast(void **state) {
    (void)state;
#define NARROW(n) "; a = Mul c f32[" n "]; b = AddV2 a f32[" n "]; r = Placeholder dtype=f32; d = AddV2 r b; y = Elu d"
    check(X "c = Conv2D strides=[1,1,1,1] padding=SAME x f32[2,5,2,1]" NARROW("1"), "x=f32[2,5,77,2] r=f32[2,5,77,1]",
          "y", "_Conv");
    check(X "c = Conv2D " VALID "x f32[2,9,40,8]" NARROW("8"), "x=f32[1,9,32,40] r=f32[1,8,24,8]", "y", "_Conv");
    check(X "c = Conv2D strides=[1,1,2,1] padding=SAME x f32[1,40,2,3]" NARROW("3"),
          "x=f32[3,1,201,2] r=f32[3,1,101,3]", "y", "_Conv");
    check(X "y = Conv3D strides=[1,1,2,1,1] padding=SAME x f32[2,3,4,2,2]", "x=f32[1,3,5,35,2]", "y", "_Conv");
    check(X "a = Conv2D " VALID "x f32[1,1,2,16]; y = Conv2D strides=[1,1,1,1] padding=SAME a f32[5,5,16,5]",
          "x=f32[1,40,37,2]", "y", "_ConvChain");
}

/* The run with no rewrites takes the direct method. */
static void computes_in_strips(void **state) {
    (void)state;
#define STRIPS(attributes, filter) X "c = " attributes " x f32[" filter "]"
    check(STRIPS("Conv2D " SAME, "1,3,67,70") NARROW("70"), "x=f32[2,1,301,67] r=f32[2,1,301,70]", "y", "_Conv");
    check(STRIPS("Conv2D " VALID, "1,4,300,130") NARROW("130"), "x=f32[1,1,131,300] r=f32[1,1,128,130]", "y", "_Conv");
    check(STRIPS("Conv2D " SAME, "7,1,48,64") NARROW("64"), "x=f32[2,17,9,48] r=f32[2,17,9,64]", "y", "_Conv");
    check(STRIPS("Conv2D " SAME, "2,11,35,48") NARROW("48"), "x=f32[1,5,99,35] r=f32[1,5,99,48]", "y", "_Conv");
    check(STRIPS("Conv2D dilations=[1,2,7,1] " SAME, "3,3,64,64") NARROW("64"), "x=f32[1,6,80,64] r=f32[1,6,80,64]",
          "y", "_Conv");
    check(STRIPS("Conv2D strides=[1,2,2,1] padding=SAME", "2,7,48,64") NARROW("64"),
          "x=f32[1,7,139,48] r=f32[1,4,70,64]", "y", "_Conv");
    check(STRIPS("Conv2D strides=[1,1,3,1] padding=VALID", "1,14,48,64") NARROW("64"),
          "x=f32[1,2,299,48] r=f32[1,2,96,64]", "y", "_Conv");
    check(STRIPS("Conv3D strides=[1,1,2,1,1] padding=SAME", "5,2,1,48,64") NARROW("64"),
          "x=f32[2,12,5,3,48] r=f32[2,12,3,3,64]", "y", "_Conv");
}

static void expect_as_in_doubles(const char *attributes, const char *filter, const char *feeds) {
    char text[400];
    snprintf(text, sizeof text,
             X "w = Identity f32[%s]; got = Conv2D %s x w; x2 = Cast DstT=f64 x; w2 = Cast DstT=f64 w;"
               "c = Conv2D %s x2 w2; want = Cast DstT=f32 c",
             filter, attributes, attributes);
    test_graph *g = test_graph_new(text);
    tensor_set results = test_graph_run(g, feeds, "got want");
    expect_ok(g->status);
    assert_true(tensors_match(results.tensors[0], results.tensors[1], COMPARE_CLOSE, stderr));
    tensor_set_clear(&results);
    test_graph_free(g);
}

static void computes_small_groups_in_one_vector(void **state) {
    (void)state;
    expect_as_in_doubles(SAME, "3,3,4,36", "x=f32[2,5,19,36]");
    expect_as_in_doubles("strides=[1,2,2,1] padding=SAME", "2,3,8,24", "x=f32[1,6,37,24]");
    expect_as_in_doubles("dilations=[1,2,3,1] " SAME, "3,3,2,18", "x=f32[1,7,30,18]");
}

static void follows_reshapes(void **state) {
    (void)state;
    check(X "m = MatMul x f32[5,12]; r = Reshape m [2,3,3,4]; a = AddV2 r f32[3,4]; b = Mul a f32[4]; y = Relu b",
          "x=f32[6,5]", "y", "_Product Reshape");
    check(X "m = MatMul x f32[5,12]; r = Reshape m [8,9]; y = Mul r f32[9]", "x=f32[6,5]", "y", "_Product Reshape");
}

static void keeps_what_is_seen_from_outside(void **state) {
    (void)state;
    const char *dense = X "m = MatMul x f32[5,4]; b = BiasAdd m f32[4]; y = Relu b; z = Softmax b";
    check(dense, "x=f32[3,5]", "y", "_Product");
    check(dense, "x=f32[3,5]", "y b", "_Product Relu");
    check(dense, "x=f32[3,5]", "y z", "_Product Relu Softmax");
    check(dense, "b=f32[3,4]", "y", "Relu");
    const char *scaled = X "k = Const dtype=f32 value=f32[4]; m = MatMul x f32[5,4]; y = Mul m k";
    check(scaled, "x=f32[3,5]", "y", "_Product");
    check(scaled, "x=f32[3,5] k=f32[4]{7}", "y", "_Product");
}

static void takes_steps_in_any_order(void **state) {
    (void)state;
    check(X "m = MatMul x f32[5,2]; y = Mul m f32{inf,1}", "x=f32[3,5]", "y", "_Product");
    check(X "m = MatMul x f32[5,4]{1~2}; y = RealDiv f32[4] m", "x=f32[3,5]{1~2}", "y", "_Product");
    check(X "m = MatMul x f32[5,4]; r = Relu m; y = Mul r f32[4]", "x=f32[3,5]", "y", "_Product");
    check(X "m = MatMul x f32[5,5]; a = AddV2 m x; b = Mul a f32[5]; y = Sub x b", "x=f32[3,5]", "y", "_Product");
    check(X "m = MatMul x f32[5,4]; a = Maximum m f32[4]; y = Minimum 0.5 a", "x=f32[300,5]", "y", "_Product");
    check(X "m = MatMul x f32[5,4]; y = Maximum m f32[]{nan}", "x=f32[3,5]", "y", "_Product");
    check(X "c = DepthwiseConv2dNative strides=[1,1,1,1] padding=SAME x f32[3,3,6,1]; y = AddV2 c f32[2,1,1,6]",
          "x=f32[2,1,1,6]", "y", "_DepthwiseConv");
    check(X "c = " CONV "; a = Tanh c; y = AddV2 a f32[6,7,19]", IMAGE, "y", "_Conv");
    check(X "c = DepthwiseConv2dNative strides=[1,1,1,1] padding=SAME x f32[3,3,5,1]; a = AddV2 c x; y = Relu a", IMAGE,
          "y", "_DepthwiseConv");
}

static void keeps_what_is_not_an_epilogue(void **state) {
    (void)state;
    check(X "m = MatMul x f32[5,4]; y = Mul m f32[3,1]", "x=f32[3,5]", "y", "_Product Mul");
    check(X "m = MatMul x f32[5,1]; y = AddV2 m f32[4]", "x=f32[3,5]", "y", "_Product AddV2");
    check("x = Placeholder dtype=i64; m = MatMul x i64[5,4]; y = Relu m", "x=i64[3,5]", "y", "MatMul Relu");
}

static void absorbs_transposes(void **state) {
    (void)state;
    const char *attention = X "k = Placeholder dtype=f32; a = Transpose x [0,2,1,3]; b = Transpose k [0,2,3,1];"
                              "m = BatchMatMulV2 a b; y = Transpose m [0,2,1,3]";
    check(attention, "x=f32[2,5,3,4] k=f32[2,6,3,4]", "y", "_Product");
    check(attention, "x=f32[2,5,3,4] k=f32[2,6,3,4]", "y m", "_Product Transpose");
    check(attention, "x=f32[2,5,3,4] k=f32[2,6,3,4]", "y a", "_Product Transpose");
    check(attention, "a=f32[2,3,5,4] k=f32[2,6,3,4]", "y", "_Product");
    check(X "p = Const dtype=i32 value=i32{1,0}; t = Transpose x p; y = MatMul t f32[3,3]", "x=f32[3,3] p=[0,1]", "y",
          "Transpose _Product");
    check(attention, "x=f32[2,5,3,4] k=f32[1,6,3,4]", "y", "Transpose Transpose _Product Transpose");
}

/* The run with no rewrites packs them too, so the judge is the product with values that are no weight. */
static void packs_weights_whose_axes_are_in_any_order(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"bsd,hdk->bshk", "f32[2,3,7]", "f32[5,7,19]"}, {"bsd,dhk->bhsk", "f32[2,17,7]", "f32[7,3,20]"},
        {"bhk,khd->bd", "f32[3,4,5]", "f32[5,4,9]"},    {"bhk,hdk->bhd", "f32[3,4,5]", "f32[4,18,5]"},
        {"bk,kkd->bd", "f32[3,5]", "f32[5,5,9]"},       {"bk,hkd->hdb", "f32[21,5]", "f32[2,5,9]"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char text[300], feeds[40];
        snprintf(text, sizeof text,
                 X "w = Const dtype=f32 value=%s; y = Einsum equation=\"%s\" (x w); one = Placeholder dtype=f32;"
                   "v = Mul w one; z = Einsum equation=\"%s\" (x v)",
                 cases[i][2], cases[i][0], cases[i][0]);
        snprintf(feeds, sizeof feeds, "x=%s one=1.0", cases[i][1]);
        test_graph *g = test_graph_new(text);
        tensor_set results = test_graph_run(g, feeds, "y z");
        expect_ok(g->status);
        assert_true(tensors_match(results.tensors[0], results.tensors[1], COMPARE_CLOSE, stderr));
        tensor_set_clear(&results);
        test_graph_free(g);
    }
}

static void absorbs_zero_padding(void **state) {
    (void)state;
#define PADS " x [[0,0],[1,0],[2,3],[0,0]]"
    check(X "p = Pad" PADS "; y = DepthwiseConv2dNative " VALID "p f32[3,3,5,1]", IMAGE, "y", "_DepthwiseConv");
    const char *padded =
        X "n = Const dtype=i32 value=i32[4,2]{0,0,1,0,2,3,0,0}; p = Pad x n; y = Conv2D " VALID "p f32[3,3,5,2]";
    check(padded, IMAGE, "y p", "_Conv Pad");
    check(padded, "p=f32[2,7,12,5]", "y", "_Conv");
    check(padded, IMAGE " n=[[0,0],[0,2],[1,1],[0,0]]", "y", "Pad _Conv");
    check(X "p = PadV2" PADS " 1.0; y = Conv2D " VALID "p f32[3,3,5,2]", IMAGE, "y", "PadV2 _Conv");
    check(X "p = Pad" PADS "; y = Conv2D strides=[1,2,2,1] padding=SAME p f32[3,3,5,2]", IMAGE, "y", "Pad _Conv");
    check(X "p = Pad x [[0,0],[0,0],[0,0],[0,1]]; y = Conv2D " VALID "p f32[1,1,6,2]", IMAGE, "y", "Pad _Conv");
}

static void recovers_dilation(void **state) {
    (void)state;
    const char *planar = X "s = SpaceToBatchND x [2,3] [[2,2],[3,5]]; c = Conv2D " VALID "s f32[3,3,5,4];"
                           "b = BatchToSpaceND c [2,3] [[0,0],[0,2]]; y = Relu b";
    check(planar, IMAGE, "y", "_Conv");
    check(planar, IMAGE, "y c", "SpaceToBatchND _Conv BatchToSpaceND Relu");
    check(planar, "s=f32[12,5,5,5]", "y", "_Conv BatchToSpaceND Relu");
    const char *depthwise =
        X "s = SpaceToBatchND x [2,5] [[2,2],[7,5]]; c = DepthwiseConv2dNative " VALID "s f32[3,3,19,1];"
          "y = BatchToSpaceND c [2,5] [[0,0],[0,1]]";
    check(depthwise, "x=f32[2,4,53,19]", "y", "_DepthwiseConv");
    check(depthwise, "x=f32[1,4,3,19]", "y", "_DepthwiseConv");
    check(X "s = SpaceToBatchND x [2] [[4,1]]; e = ExpandDims s 1; c = Conv2D " VALID "e f32[1,3,5,4];"
            "q = Squeeze squeeze_dims=[1] c; y = BatchToSpaceND q [2] [[0,1]]",
          "x=f32[2,9,5]", "y", "Reshape _Conv Reshape");
    check(X "s = SpaceToBatchND x [2,1] [[0,0],[0,0]]; c = Conv2D " VALID "s f32[2,2,5,4];"
            "y = BatchToSpaceND c [2,1] [[1,0],[0,0]]",
          IMAGE, "y", "SpaceToBatchND _Conv BatchToSpaceND");
}

static void reports_the_errors_of_what_it_would_absorb(void **state) {
    (void)state;
    test_graph *g = test_graph_new(X "p = MatMul x x; y = Transpose p [1,1]");
    expect_run_error(g, "x=f32[3,3]", "y", TF_INVALID_ARGUMENT, "twice");
    test_graph_free(g);
    g = test_graph_new(X "flat = PlaceholderWithDefault shape=<*> [0,0,1,1,1,1,0,0]; p = Pad x flat;"
                         "y = Conv2D " VALID "p f32[2,2,5,4]");
    expect_run_error(g, IMAGE, "y", TF_INVALID_ARGUMENT, "Pad");
    test_graph_free(g);
#define DILATED                                                                                                        \
    "s = SpaceToBatchND x [2,2] [[1,0],[0,0]]; c = Conv2D " VALID "s f32[2,2,5,4];"                                    \
    "y = BatchToSpaceND c [2,2] [[0,0],[0,0]]"
    static const char *const cases[][2] = {
        {X DILATED, "_Conv"},
        {"x = Placeholder dtype=f32 shape=<?,?,?,5>;" DILATED, "_Conv Reshape"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        g = test_graph_new(cases[i][0]);
        expect_plan(g, "x=f32[2,7,6,5]", "y", cases[i][1]);
        expect_run_error(g, "x=f32[2,7,7,5]", "y", TF_INVALID_ARGUMENT, "does not divide");
        expect_run_error(g, "x=f32[2,8,6,5]", "y", TF_INVALID_ARGUMENT, "does not divide");
        test_graph_free(g);
    }
}

static void chains_large_images(void **state) {
    (void)state;
    const char *block =
        X "r = Placeholder dtype=f32; a = Conv2D strides=[1,1,1,1] padding=SAME x f32[3,3,3,40]; b = Relu6 a;"
          "c = DepthwiseConv2dNative strides=[1,2,2,1] padding=SAME b f32[5,5,40,1]; d = Tanh c;"
          "e = Conv2D " VALID "d f32[1,1,40,6]; y = AddV2 e r";
    check(block, "x=f32[3,401,37,3] r=f32[3,201,19,6]", "y", "_ConvChain");
    check(block, "b=f32[3,401,37,40]", "e", "_ConvChain");
    check(block, "x=f32[3,401,37,3] r=f32[3,201,19,6]", "y d", "_ConvChain _Conv");
    check(block, "x=f32[1,9,9,3] r=f32[1,5,5,6]", "y", "_ConvChain");
}

static void chains_small_images_that_threads_would_hand_over(void **state) {
    (void)state;
    const char *stack =
        X "a = Conv2D " SAME "x f32[10,4,1,32]; b = DepthwiseConv2dNative " SAME "a f32[7,3,32,1];"
          "y = Conv2D " VALID "b f32[1,1,32,32]; z = DepthwiseConv2dNative " SAME "y f32[7,3,32,1]; other = Cumsum a 1";
    check_on(2, stack, "x=f32[1,25,6,1]", "y", "_ConvChain");
    check_on(1, stack, "x=f32[1,25,6,1]", "y", "_ConvChain");
    check_on(3, stack, "x=f32[1,25,6,1]", "y", "_ConvChain");
    check_on(2, stack, "x=f32[1,25,6,1]", "y other", "_Conv _ConvChain Cumsum");
    check_on(2, stack, "x=f32[1,25,6,1]", "z", "_ConvChain"); /* The strips would overlap too far. */
    check_on(3, stack, "x=f32[1,61,6,1]", "z", "_ConvChain");
}

static void check_recurrence(const char *step, const char *fetches, const char *ops) {
#define STATE "n = Placeholder dtype=i32; h = Placeholder dtype=f32; l = Placeholder dtype=variant; "
    test_graph *g = test_graph_new("");
    test_graph_define(g, "more", "n h l", STATE "r = Greater n 0", "r");
    test_graph_define(g, "step", "n h l", step, "m y l");
    test_graph_add(g, X "l = TensorListFromTensor x [2,3]; w = While cond=@more body=@step (4 f32[2,3] l);"
                        "first = TensorListGetItem element_dtype=f32 l 0 [2,3]");
    expect_plan(g, "x=f32[4,2,3]", fetches, ops);
    test_graph_free(g);
}

static void lifts_a_projection_out_of_its_loop(void **state) {
    (void)state;
#define STEP                                                                                                           \
    STATE "m = Sub n 1; i = TensorListGetItem element_dtype=f32 l m [2,3]; p = MatMul transpose_b=true i f32[3,3]; "
    check_recurrence(STEP "y = Atan2 p h", "w:1",
                     "_Product TensorListFromTensor _Loop { Greater _Branch Identity "
                     "Identity Sub TensorListGetItem Atan2 }");
    check_recurrence(STEP "y = Atan2 p h", "w:1 first",
                     "TensorListFromTensor _Loop { Greater _Branch Identity Identity Sub "
                     "TensorListGetItem _Product Atan2 } TensorListGetItem");
    check_recurrence(STEP "a = Atan2 p h; y = Atan2 a i", "w:1",
                     "TensorListFromTensor _Loop { Greater _Branch Identity Identity Sub "
                     "TensorListGetItem _Product _Chain }");
}

static void normalises_channels_as_it_joins_them(void **state) {
    (void)state;
#define PARTS X "a = Placeholder dtype=f32; b = Placeholder dtype=f32;"
#define PART_FEEDS IMAGE " a=f32[2,6,7,32] b=f32[2,6,7,19]"
#define NORM(name, x, n)                                                                                               \
    name "0 = FusedBatchNormV3 is_training=false " x " f32[" n "] f32[" n "] f32[" n "] f32[" n "]{1~2};" name         \
         " = Relu " name "0;"
    check(PARTS "c = ConcatV2 (x a) 3; d = ConcatV2 (c b) -1;" NORM("y", "c", "37") NORM("z", "d", "56"), PART_FEEDS,
          "y z", "_Join _Join");
    check(PARTS "c = ConcatV2 (b x a) 3; r = Placeholder dtype=f32;" NORM("n", "c", "56") "s = AddV2 n r; y = Tanh s",
          PART_FEEDS " r=f32[2,6,7,56]", "y", "_Join");
    check(PARTS "c = ConcatV2 (x a) 3;" NORM("y", "c", "37"), PART_FEEDS, "y c", "_Join _Chain");
    check(PARTS "c = ConcatV2 (a a) 2;" NORM("y", "c", "32"), PART_FEEDS, "y", "ConcatV2 _Chain");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(folds_batch_norm_in_either_form),
        cmocka_unit_test(gives_every_method_its_epilogue),
        cmocka_unit_test(computes_few_channels_abreast),
        cmocka_unit_test(computes_in_strips),
        cmocka_unit_test(computes_small_groups_in_one_vector),
        cmocka_unit_test(follows_reshapes),
        cmocka_unit_test(keeps_what_is_seen_from_outside),
        cmocka_unit_test(takes_steps_in_any_order),
        cmocka_unit_test(keeps_what_is_not_an_epilogue),
        cmocka_unit_test(absorbs_transposes),
        cmocka_unit_test(packs_weights_whose_axes_are_in_any_order),
        cmocka_unit_test(absorbs_zero_padding),
        cmocka_unit_test(recovers_dilation),
        cmocka_unit_test(reports_the_errors_of_what_it_would_absorb),
        cmocka_unit_test(chains_large_images),
        cmocka_unit_test(chains_small_images_that_threads_would_hand_over),
        cmocka_unit_test(lifts_a_projection_out_of_its_loop),
        cmocka_unit_test(normalises_channels_as_it_joins_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
