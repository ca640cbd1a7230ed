/* Where seeded streams go on, and where they start again. The numbers are TensorFlow's. */
#include "support/expect.h"
#include "tensorflow/c/eager/c_api.h"

#define SEEDED "RandomUniform dtype=f32 seed=1 seed2=2"
#define FIRST_DRAW "f32{0.40639675,0.8575996}"
#define SECOND_DRAW "f32{0.6038654,0.52610815}"
#define THIRD_DRAW "f32{0.00496614,0.6021979,0.7797395}"

static void a_node_goes_on_across_shapes_and_fetches(void **state) {
    (void)state;
    test_graph *g = test_graph_new("n = Placeholder dtype=i32 shape=<1>; r = " SEEDED " n; copy = Identity r");
    expect_run(g, "n=[2]", "r", FIRST_DRAW);
    expect_run(g, "n=[2]", "copy", SECOND_DRAW);
    expect_run(g, "n=[3]", "r", THIRD_DRAW);
    test_graph_free(g);
}

static void each_node_and_session_starts_afresh(void **state) {
    (void)state;
    test_graph *g = test_graph_new("a = " SEEDED " [2]; b = " SEEDED " [2]");
    expect_run(g, "", "a", FIRST_DRAW);
    expect_run(g, "", "a b", SECOND_DRAW " " FIRST_DRAW);
    TF_DeleteSession(g->session, g->status);
    g->session = NULL;
    expect_run(g, "", "a", FIRST_DRAW);
    test_graph_free(g);
}

static void each_distribution_reserves_its_own_stretch(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"r = RandomUniformInt seed=1 [3] 0 1000", "i32{276,803,639}"},
        {"r = RandomShuffle seed=1 i32[6]{iota}", "i32{0,2,4,5,3,1}"},
        {"r = Multinomial seed=1 f32[2,99]{0} 3", "i64[2,3]{15,56,25,38,47,35}"},
        {"r = TruncatedNormal dtype=f32 seed=1 [2]", "f32{0.33149767,0.4665157}"},
        {"r = RandomGamma seed=1 [1] f32{0.5,3}", "f32[1,2]{0.00988569,1.3911685}"},
        {"r = RandomPoissonV2 seed=1 [1] f32{500,3000}", "i64[1,2]{491,3094}"},
        {"r = ParameterizedTruncatedNormal seed=1 [2] 0.0 1.0 -1.0 1.0", "f32{-0.92131877,0.8528948}"},
        {"r = UniformCandidateSampler seed=1 num_true=1 num_sampled=2 range_max=999 unique=true i64[1,1]{0}",
         "i64{667,138}"},
        {"r = SampleDistortedBoundingBox seed=1 [400,500,3] f32[1,1,4]{0,0,1,1}", "i32{27,140,0}"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        test_graph *g = test_graph_new(cases[i][0]);
        tensor_set first = test_graph_run(g, "", "r");
        tensor_set_clear(&first);
        expect_run(g, "", "r", cases[i][1]);
        test_graph_free(g);
    }
}

static void unseeded_streams_differ(void **state) {
    (void)state;
    test_graph *g = test_graph_new("a = RandomUniform dtype=f64 [4]; b = RandomUniform dtype=f64 [4];"
                                   "same = Equal a b; any = Any same 0");
    expect_run(g, "", "any", "false");
    test_graph_free(g);
}

static void expect_eager_draw(TFE_Context *context, const char *shape, const char *want) {
    TF_Status *status = TF_NewStatus();
    TF_Tensor *input = test_tensor(shape);
    TFE_TensorHandle *handle = TFE_NewTensorHandle(input, status), *result;
    TFE_Op *op = TFE_NewOp(context, "RandomUniform", status);
    TFE_OpAddInput(op, handle, status);
    TFE_OpSetAttrType(op, "dtype", TF_FLOAT);
    TFE_OpSetAttrInt(op, "seed", 1);
    TFE_OpSetAttrInt(op, "seed2", 2);
    TFE_Execute(op, &result, &(int){1}, status);
    expect_ok(status);
    TF_Tensor *output = TFE_TensorHandleResolve(result, status);
    expect_tensor(output, want);
    TF_DeleteTensor(output);
    TFE_DeleteTensorHandle(result);
    TFE_DeleteOp(op);
    TFE_DeleteTensorHandle(handle);
    TF_DeleteTensor(input);
    TF_DeleteStatus(status);
}

static void eager_ops_with_equal_attributes_share_a_stream(void **state) {
    (void)state;
    TF_Status *status = TF_NewStatus();
    TFE_ContextOptions *options = TFE_NewContextOptions();
    TFE_Context *context = TFE_NewContext(options, status);
    expect_eager_draw(context, "[2]", FIRST_DRAW);
    expect_eager_draw(context, "[2]", SECOND_DRAW);
    expect_eager_draw(context, "i64{2}", FIRST_DRAW);
    expect_eager_draw(context, "[3]", THIRD_DRAW);
    TFE_ContextClearCaches(context);
    expect_eager_draw(context, "[2]", FIRST_DRAW);
    TFE_DeleteContext(context);
    TFE_DeleteContextOptions(options);
    TF_DeleteStatus(status);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_node_goes_on_across_shapes_and_fetches),
        cmocka_unit_test(each_node_and_session_starts_afresh),
        cmocka_unit_test(each_distribution_reserves_its_own_stretch),
        cmocka_unit_test(unseeded_streams_differ),
        cmocka_unit_test(eager_ops_with_equal_attributes_share_a_stream),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
