/* Windowed ops in forms that TensorFlow's own CPU kernels refuse, each against an equivalent that it accepts. */
#include "support/expect.h"

#define STRIDED "strides=[1,2,1,1] padding=SAME "
#define STRIDED_FIRST "strides=[1,1,2,1] padding=SAME data_format=NCHW "
#define IMAGES                                                                                                         \
    "x = Identity f32[2,5,4,3]; xt = Transpose x [0,3,1,2]; w = Identity f32[3,2,3,3]; g = Identity f32[2,3,4,3]; gt " \
    "= Transpose g [0,3,1,2]; "
#define BACK "; got = Transpose t [0,2,3,1]"

static void expect_same(const char *statements) {
    test_graph *g = test_graph_new(statements);
    tensor_set results = test_graph_run(g, "", "got want");
    expect_ok(g->status);
    const bool same = tensors_match(results.tensors[0], results.tensors[1], COMPARE_CLOSE, stderr);
    tensor_set_clear(&results);
    test_graph_free(g);
    if (!same)
        fail_msg(" in %s", statements);
}

static void channels_may_come_first(void **state) {
    (void)state;
    expect_same(IMAGES "want = Conv2D " STRIDED "x w; t = Conv2D " STRIDED_FIRST "xt w" BACK);
    expect_same(IMAGES "want = DepthwiseConv2dNative " STRIDED "x w; t = DepthwiseConv2dNative " STRIDED_FIRST
                       "xt w" BACK);
    expect_same(IMAGES "want = Conv2DBackpropInput " STRIDED "[2,5,4,3] w g; t = Conv2DBackpropInputV2 " STRIDED_FIRST
                       "xt w gt" BACK);
    expect_same(IMAGES "want = Conv2DBackpropFilter " STRIDED
                       "x [3,2,3,3] g; got = Conv2DBackpropFilterV2 " STRIDED_FIRST "xt w gt");
    expect_same(IMAGES "want = AvgPool ksize=[1,3,2,1] " STRIDED "x; t = AvgPool ksize=[1,1,3,2] " STRIDED_FIRST
                       "xt" BACK);
    expect_same(IMAGES "want = MaxPoolGrad ksize=[1,3,2,1] " STRIDED
                       "x g g; t = MaxPoolGrad ksize=[1,1,3,2] " STRIDED_FIRST "xt gt gt" BACK);
}

#define DILATED "strides=[1,1,1,1] dilations=[1,2,3,1] padding=SAME "

static void depthwise_filters_may_be_dilated(void **state) {
    (void)state;
    expect_same("x = Identity f32[1,7,9,17]; w = Identity f32[3,3,17,1]; got = DepthwiseConv2dNative " DILATED "x w;"
                "d = MatrixDiag f32[17]{1}; full = Mul w d; want = Conv2D " DILATED "x full");
}

/* A gradient is the adjoint of the convolution: <conv(x, w), g> = <x, dx> = <w, dw>. */
static void gradients_may_be_dilated_and_grouped(void **state) {
    (void)state;
#define GROUPED                                                                                                        \
    "x = Identity f64[2,6,7,4]; w = Identity f64[3,2,2,6]; g = Identity f64[2,6,7,6]; y = Conv2D " DILATED "x w;"      \
    "p = Mul y g; want = Sum p [0,1,2,3]; "
    expect_same(GROUPED "d = Conv2DBackpropInput " DILATED "[2,6,7,4] w g; q = Mul x d; got = Sum q [0,1,2,3]");
    expect_same(GROUPED "d = Conv2DBackpropFilter " DILATED "x [3,2,2,6] g; q = Mul w d; got = Sum q [0,1,2,3]");
}

static void argmax_must_lie_in_its_image(void **state) {
    (void)state;
    test_graph *g = test_graph_new("y = MaxPoolGradWithArgmax ksize=[1,2,2,1] strides=[1,2,2,1] padding=VALID "
                                   "f32[2,2,2,1] f32[2,1,1,1] i64[2,1,1,1]{3,4}");
    expect_run_error(g, "", "y", TF_INVALID_ARGUMENT, "outside image 1");
    test_graph_free(g);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(channels_may_come_first),
        cmocka_unit_test(depthwise_filters_may_be_dilated),
        cmocka_unit_test(gradients_may_be_dilated_and_grouped),
        cmocka_unit_test(argmax_must_lie_in_its_image),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
