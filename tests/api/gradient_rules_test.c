/* Holds each op's gradient against central differences. A case is differentiated by all its floating-point literals,
 * and its result is a random weighting of the last node's floating-point outputs. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/expect.h"
#include "support/must.h"

typedef struct {
    test_graph *g;
    tensor_set results, weights;
} problem;

static bool is_continuous(TF_DataType dtype) {
    return dtype == TF_FLOAT || dtype == TF_DOUBLE || dtype == TF_COMPLEX128;
}

/* A complex element counts as two real parts, which is also how its gradient is defined. */
static size_t part_count(const TF_Tensor *t) {
    return tensor_count(t) * (TF_TensorType(t) == TF_COMPLEX128 ? 2 : 1);
}

static double part(const TF_Tensor *t, size_t i) {
    return TF_TensorType(t) == TF_FLOAT ? ((const float *)TF_TensorData(t))[i] : ((const double *)TF_TensorData(t))[i];
}

static void set_part(TF_Tensor *t, size_t i, double value) {
    if (TF_TensorType(t) == TF_FLOAT)
        ((float *)TF_TensorData(t))[i] = (float)value;
    else
        ((double *)TF_TensorData(t))[i] = value;
}

/* Replaces the set's tensors by their present values. */
static void fetch(test_graph *g, tensor_set *set) {
    for (int i = 0; i < set->count; i++)
        TF_DeleteTensor(set->tensors[i]);
    test_graph_open_session(g);
    TF_SessionRun(g->session, NULL, g->fed_literals.outputs, g->fed_literals.tensors, g->fed_literals.count,
                  set->outputs, set->tensors, set->count, NULL, 0, NULL, g->status);
    expect_ok(g->status);
}

static double weighted_result(problem *p) {
    double sum = 0;
    fetch(p->g, &p->results);
    for (int i = 0; i < p->results.count; i++)
        for (size_t j = 0; j < part_count(p->results.tensors[i]); j++)
            sum += part(p->results.tensors[i], j) * part(p->weights.tensors[i], j);
    return sum;
}

static void add_weights(problem *p) {
    fetch(p->g, &p->results);
    for (int i = 0; i < p->results.count; i++) {
        const test_shape shape = tensor_shape(p->results.tensors[i]);
        TF_Tensor *weights = tensor_new(type_of(TF_TensorType(p->results.tensors[i])), &shape);
        for (size_t j = 0; j < part_count(weights); j++)
            set_part(weights, j, (double)(hash_mix((uint64_t)i, j) % 2000) / 1000 - 1);
        char *name = must_format("weights%d", i);
        TF_OperationDescription *node = TF_NewOperation(p->g->graph, "Const", name);
        free(name);
        TF_SetAttrType(node, "dtype", TF_TensorType(weights));
        TF_SetAttrTensor(node, "value", weights, p->g->status);
        tensor_set_add(&p->weights, (TF_Output){TF_FinishOperation(node, p->g->status), 0}, weights);
    }
}

static bool matches_differences(problem *p, TF_Tensor *x, const TF_Tensor *gradient, bool is_single) {
    const double step = is_single ? 1.0 / 256 : 1e-6, tolerance = is_single ? 5e-3 : 1e-6;
    const test_shape shape = tensor_shape(x);
    if (!layout_matches(gradient, type_of(TF_TensorType(x)), &shape, stderr))
        return false;
    for (size_t i = 0; i < part_count(x); i++) {
        const double original = part(x, i);
        set_part(x, i, original + step);
        const double above = weighted_result(p);
        set_part(x, i, original - step);
        const double slope = (above - weighted_result(p)) / (2 * step);
        set_part(x, i, original);
        if (!(fabs(part(gradient, i) - slope) <= tolerance * (1 + fabs(slope)))) {
            fprintf(stderr, "part %zu has the gradient %g, but the slope %g\n", i, part(gradient, i), slope);
            return false;
        }
    }
    return true;
}

static void check(const char *statements, literal_mode mode) {
    problem p = {test_graph_new("")};
    p.g->literals = mode;
    TF_Operation *last = test_graph_add(p.g, statements);
    expect_ok(p.g->status);
    for (int i = 0; i < TF_OperationNumOutputs(last); i++)
        if (is_continuous(TF_OperationOutputType((TF_Output){last, i})))
            tensor_set_add(&p.results, (TF_Output){last, i}, NULL);
    add_weights(&p);
    for (int i = 0; i < p.g->fed_literals.count; i++) {
        TF_Tensor *x = p.g->fed_literals.tensors[i];
        if (!is_continuous(TF_TensorType(x)))
            continue;
        tensor_set gradient = {.count = 1};
        TF_AddGradients(p.g->graph, p.results.outputs, p.results.count, &p.g->fed_literals.outputs[i], 1,
                        p.weights.outputs, p.g->status, gradient.outputs);
        expect_ok(p.g->status);
        assert_non_null(gradient.outputs[0].oper);
        fetch(p.g, &gradient);
        assert_true(matches_differences(&p, x, gradient.tensors[0], strstr(statements, "f32") != NULL));
        tensor_set_clear(&gradient);
    }
    tensor_set_clear(&p.results);
    tensor_set_clear(&p.weights);
    test_graph_free(p.g);
}

static void check_case(void **state) {
    check(*state, LITERALS_FED);
    check(*state, LITERALS_UNSHAPED);
}

static const char *const cases[] = {
    "Abs f64[4]",
    "Neg f64[4]",
    "Sign f64[4]",
    "Square f64[4]",
    "Exp f64[4]",
    "Expm1 f64[4]",
    "Sin f64[4]",
    "Cos f64[4]",
    "Atan f64[4]",
    "Sinh f64[4]",
    "Cosh f64[4]",
    "Tanh f64[4]",
    "Asinh f64[4]",
    "Sigmoid f64[4]",
    "Erf f64[4]",
    "Inv f64[4]{0.1~0.9}",
    "Reciprocal f64[4]{0.1~0.9}",
    "Sqrt f64[4]{0.1~0.9}",
    "Rsqrt f64[4]{0.1~0.9}",
    "Log f64[4]{0.1~0.9}",
    "Log1p f64[4]{0.1~0.9}",
    "Tan f64[4]{0.1~0.9}",
    "Asin f64[4]{0.1~0.9}",
    "Acos f64[4]{0.1~0.9}",
    "Atanh f64[4]{0.1~0.9}",
    "Erfinv f64[4]{0.1~0.9}",
    "Ndtri f64[4]{0.1~0.9}",
    "Lgamma f64[4]{0.1~0.9}",
    "Acosh f64[4]{1.1~3}",
    "Reciprocal c128[3]",
    "Square c128[3]",
    "Sqrt c128[3]",
    "Rsqrt c128[3]",
    "Exp c128[3]",
    "Log c128[3]",
    "Sin c128[3]",
    "Tanh c128[3]",
    "Sigmoid c128[3]",
    "Conj c128[3]",
    "Add f64[2,1,3] f64[4,1]",
    "AddV2 f64[2,1,3] f64[4,1]",
    "Sub f64[2,1,3] f64[4,1]",
    "Mul f64[2,1,3] f64[4,1]",
    "SquaredDifference f64[2,1,3] f64[4,1]",
    "Maximum f64[2,1,3] f64[4,1]",
    "Minimum f64[2,1,3] f64[4,1]",
    "Div f64[2,3] f64[3]{0.5~2}",
    "RealDiv f64[2,3] f64[3]{0.5~2}",
    "DivNoNan f64[2,3] f64[3]{0.5~2}",
    "Pow f64[2,3]{0.5~2} f64[]",
    "Mul c128[2,2] c128[2]",
    "RealDiv c128[2] c128[2,2]",
    "Pow c128[3] c128[3]",
    "Cast DstT=f64 f32[3]",
    "Cast DstT=c128 f64[3]",
    "x = Identity f64[3]; AddN (x f64[3] x)",
    "x = Identity f64[2,2]; y = Tanh x; z = MatMul x y; Mul z y",
    "ClipByValue f64[9] f64[]{-1} f64[]{0.7}",
    "Select bool{1,0} f64[2,3] f64[2,3]",
    "SelectV2 bool{1,0,1} f64[2,1] f64[]",
    "Sum f64[2,3,2] [0,-1]",
    "Mean f64[2,3,2] [0,-1]",
    "Max f64[2,3,2] [0,-1]",
    "Min f64[2,3,2] [0,-1]",
    "Prod f64[2,3,2] [0,-1]",
    "Sum f64[2,3] i32[0]",
    "Sum f64[] i32[0]",
    "Mean keep_dims=true f64[2,3] 1",
    "Prod f64[3,3]{0,2,3,0,0,4,5,6,7} 1",
    "L2Loss f64[2,3]",
    "Cumsum f64[2,3] 1",
    "Cumsum exclusive=true reverse=true f64[3,2] 0",
    "SegmentSum f64[4,2] [0,0,2,2]",
    "UnsortedSegmentSum f64[2,2,3] [[1,-1],[1,0]] 3",
    "UnsortedSegmentMax f64[4,2] [1,-1,1,0] 2",
    "UnsortedSegmentMin f64[4,2] i64{1,0,1,0} 2",
    "MatMul f64[2,3] f64[3,4]",
    "MatMul transpose_a=true f64[3,2] f64[3,4]",
    "MatMul transpose_b=true c128[2,3] c128[4,3]",
    "MatMul transpose_a=true transpose_b=true f64[3,2] f64[4,3]",
    "BatchMatMul adj_x=true c128[2,3,2] c128[2,3,1]",
    "BatchMatMulV2 adj_y=true f64[2,1,2,3] f64[3,1,3]",
    "BatchMatMulV3 Tout=f64 f64[2,3] f64[2,3,1]",
    "Einsum equation=\"ab,bc->ca\" (f64[2,3] f64[3,4])",
    "Einsum equation=\"ab,b->a\" (c128[2,3] c128[3])",
    "Einsum equation=\"a...b,...bc->c...a\" (f64[2,1,3] f64[2,2,3,1])",
    "Einsum equation=\"...ab,bcd->...ac\" (f64[2,2,3] f64[3,2,2])",
    "Einsum equation=\"aab->b\" (f64[2,2,3])",
    "Einsum equation=\"a->aa\" (f64[3])",
    "CheckNumerics message=m f64[3]",
    "Reshape f64[2,3] [3,-1]",
    "Squeeze f64[2,1,3]",
    "ExpandDims f64[2,3] 1",
    "Transpose f64[2,3,2] [1,2,0]",
    "ReverseV2 f64[2,3] [1]",
    "ReverseSequence seq_dim=1 f64[2,3] i64{2,3}",
    "Roll f64[2,3] [1,2] [0,1]",
    "Fill [2,3] f64[]",
    "BroadcastTo f64[3,1] [2,3,2]",
    "Tile f64[2,3] [3,2]",
    "Pack axis=-1 (f64[2,3] f64[2,3])",
    "Unpack num=3 axis=1 f64[2,3]",
    "ConcatV2 (f64[2,1] f64[2,3] f64[2,0]) -1",
    "Split num_split=2 1 f64[2,4]",
    "s = Split num_split=2 0 f64[4]; Identity s:1",
    "SplitV num_split=2 f64[2,4] [3,-1] 1",
    "Pad f64[2,3] [[1,0],[2,1]]",
    "MirrorPad mode=REFLECT f64[2,3] [[1,0],[2,1]]",
    "MirrorPadGrad mode=SYMMETRIC f64[3,5] [[1,0],[1,1]]",
    "Slice f64[3,4] [1,1] [2,-1]",
    "StridedSlice shrink_axis_mask=1 end_mask=2 f64[3,4] [1,3] [2,0] [1,-2]",
    "Diag f64[3]",
    "DiagPart f64[3,3]",
    "MatrixDiag f64[2,2]",
    "MatrixBandPart f64[3,4] 0 1",
    "SpaceToBatch block_size=2 f64[1,3,2,1] [[1,0],[0,0]]",
    "BatchToSpace block_size=2 f64[4,2,1,1] [[1,0],[0,0]]",
    "SpaceToDepth block_size=2 f64[1,2,4,1]",
    "DepthToSpace block_size=2 f64[1,1,2,4]",
    "GatherV2 f64[4,2] [[3,0],[3,1]] 0",
    "GatherV2 batch_dims=1 f64[2,2,3] [[2,2],[0,1]] 2",
    "GatherNd f64[2,3,2] [[1,2],[0,0],[1,2]]",
    "ScatterNd [[2],[0],[2]] f64[3,2] [3,2]",
    "ScatterNdNonAliasingAdd f64[3,2] [[2],[0],[2]] f64[3,2]",
    "DynamicPartition num_partitions=3 f64[2,2,2] [[2,0],[0,2]]",
    "DynamicStitch ([2,0] 1) (f64[2,2] f64[2])",
    "ParallelDynamicStitch ([2,0] [1]) (f64[2] f64[1])",
    "Relu f64[6]",
    "Elu f64[6]",
    "Selu f64[6]",
    "Softplus f64[6]",
    "Softsign f64[6]",
    "Relu6 f64{-1,2,7}",
    "LeakyRelu alpha=0.3 f64[6]",
    "Softmax f64[2,2,3]",
    "LogSoftmax f64[2,3]",
    "p = Const dtype=f32 value=f32[2,2]{0.3,0.7,1,0}; e = SoftmaxCrossEntropyWithLogits f32[2,2] p; Identity e",
    "BiasAdd f64[2,2,3] f64[3]",
    "BiasAdd data_format=NCHW f64[1,3,2,2] f64[3]",
    "Conv2D strides=[1,2,1,1] padding=SAME f64[1,4,3,2] f64[2,3,2,2]",
    "Conv2DBackpropInput strides=[1,2,2,1] padding=SAME [1,4,3,1] f64[2,2,1,2] f64[1,2,2,2]",
    "DepthwiseConv2dNative strides=[1,2,2,1] padding=SAME f64[1,3,3,2] f64[2,2,2,2]",
    "MaxPool ksize=[1,2,2,1] strides=[1,2,1,1] padding=SAME f64[1,3,3,2]",
    "MaxPoolV2 padding=VALID f64[1,3,3,1] [1,2,2,1] [1,1,1,1]",
    "AvgPool ksize=[1,2,2,1] strides=[1,2,1,1] padding=SAME f64[1,3,3,2]",
    "MaxPool3D ksize=[1,2,1,2,1] strides=[1,1,1,2,1] padding=VALID f32[1,3,1,4,1]{3,9,1,7,12,5,8,2,11,4,10,6}",
    "AvgPool3D ksize=[1,2,1,2,1] strides=[1,1,1,2,1] padding=VALID f32[1,3,1,4,1]",
    "FractionalMaxPool pooling_ratio=[1.0,2.0,2.0,1.0] deterministic=true seed=1 f64[1,4,2,1]",
    "FractionalAvgPool pooling_ratio=[1.0,2.0,2.0,1.0] deterministic=true seed=1 f64[1,4,2,1]",
    "n = Const dtype=f32 value=f32[0]; y = FusedBatchNormV3 f32[2,2,1,2] f32[2] f32[2] n n; Identity y",
    "m = Const dtype=f32 value=f32{2}; y = FusedBatchNormV3 is_training=false f32[2,2,1,1] f32[1] f32[1] m m; Neg y",
    "ResizeNearestNeighbor f64[1,2,3,1] [3,4]",
    "ResizeBilinear half_pixel_centers=true f32[1,2,3,1] [3,4]",
    "ResizeBicubic align_corners=true f32[1,2,3,1] [3,4]",
    "s = Const dtype=f32 value=f32{1.5,0.7}; ScaleAndTranslate f32[1,2,3,1] [3,2] s s",
    "CropAndResize f32[1,4,4,1] f32[1,4]{0.1,0.2,0.8,0.9} [0] [2,3]",
#ifndef TFC_ON_REFERENCE /* TensorFlow refuses these, or gets them wrong. */
    "Real Tout=f64 c128[3]",
    "Imag Tout=f64 c128[3]",
    "Angle Tout=f64 c128[3]",
    "Atan2 f64[2,1,3] f64[4,1]",
    "SquaredDifference c128[3] c128[]",
    "Complex Tout=c128 f64[2,3] f64[3]",
    "Max f64[2,3] i64{0}",
    "Prod c128[2,2] 0",
    "Split num_split=1 0 f64[2]",
    "PadV2 f64[2,3] i64[2,2]{1,0,2,1} f64[]",
    "SpaceToBatchND f64[1,3,2] [2] [[0,1]]",
    "BatchToSpaceND f64[2,2,2] [2] [[0,1]]",
    "GatherV2 f64[2,3,2] i64{2,2,0} -2",
    "LeakyReluGrad alpha=0.3 f64[6] f64[6]",
    "labels = Softmax f64[2,3]; e = SoftmaxCrossEntropyWithLogits f64[2,3] labels; Identity e",
    "labels = Softmax f64[2,3]; SoftmaxCrossEntropyWithLogits f64[2,3] labels",
    "Conv2D strides=[1,1,1,1] padding=EXPLICIT explicit_paddings=[0,0,1,0,0,2,0,0] f64[1,2,2,1] f64[2,2,1,2]",
    "LRN depth_radius=1 alpha=0.5 beta=0.7 f32[1,1,2,4]",
#endif
};

int main(void) {
    struct CMUnitTest tests[sizeof cases / sizeof *cases];
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        tests[i] = (struct CMUnitTest){.name = cases[i], .test_func = check_case, .initial_state = (void *)cases[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
