/* The graph is simplified again after each pass that changes it. A trimmed build compiles a copy of this file without
 * the rules whose needs it does not meet, which cmake/SelectOps.cmake writes. */
#include "plan/fuse/fusions.h"

const tfc_fusion tfc_fusions[] = {
    {
        .name = "defined ops",
        .needs = "Xla*",
        .makes = "", /* Each op says what its function is made of. */
        .numbers = TFC_SAME_BITS,
        .apply = tfc_inline_defined_ops,
    },
    /* This is early, so that the others see the shapes. */
    {
        .name = "narrow lists",
        .needs = "TensorListFromTensor TensorListStack",
        .makes = "Reshape from TensorListStack",
        .numbers = TFC_SAME_BITS,
        .apply = tfc_narrow_lists,
    },
    /* This comes before the graph is changed, so that it sees what Grappler sees. */
    {
        .name = "Grappler's forms",
        .needs = "Log Exp Pow LogicalNot ArgMax ArgMin Max Min MaxPool MaxPoolV2 MaxPool3D",
        .makes = "LogSoftmax Log1p from Log, Expm1 from Exp, Mul Reciprocal Rsqrt Sqrt Square from Pow, "
                 "Greater GreaterEqual Less LessEqual from LogicalNot, ArgMax ArgMin from ArgMax ArgMin, "
                 "Max Min from Max Min",
        .numbers = TFC_AS_GRAPPLER,
        .apply = tfc_apply_grappler_forms,
    },
    {
        .name = "byte products",
        .needs = "BatchMatMulV3, Cast",
        .makes = "_ByteProduct",
        .numbers = TFC_SAME_BITS,
        .apply = tfc_fuse_byte_products,
    },
    /* This comes before all the rules for floats. */
    {
        .name = "widen halves",
        .needs = "Cast",
        .makes = "_RoundToHalf _RoundToBfloat16, _WidenedMaxPool from MaxPool",
        .numbers = TFC_ROUNDS_DIFFERENTLY,
        .apply = tfc_widen_halves,
    },
    {
        .name = "batch norms",
        .needs = "FusedBatchNorm* BatchNormWithGlobalNormalization",
        .makes = "AddV2 Mul Reshape Rsqrt Sub",
        .numbers = TFC_ROUNDS_DIFFERENTLY,
        .apply = tfc_unfold_batch_norms,
    },
    /* This is early, so that the others meet one spelling. */
    {
        .name = "identities",
        .makes = "",
        .numbers = TFC_SAME_BITS,
        .apply = tfc_apply_identities,
    },
    {
        .name = "activations",
        .needs = "Sigmoid Relu6 Erf Erfc Tanh",
        .makes = "_Swish from Sigmoid, _HardSigmoid _HardSwish from Relu6, "
                 "_Gelu _GeluTanh from Erf Erfc Tanh, _GeluToHalf _GeluToBfloat16 from Erf Erfc",
        .numbers = TFC_ROUNDS_DIFFERENTLY,
        .apply = tfc_fuse_activations,
    },
    {
        .name = "slopes",
        .needs = "Sigmoid, Softplus Sub",
        .makes = "_SoftplusWithSlope from Softplus, _SwishWithSlope from Sub",
        .numbers = TFC_ROUNDS_DIFFERENTLY,
        .apply = tfc_share_slopes,
    },
    {
        .name = "layer norms",
        .needs = "Mean FusedBatchNorm*, Rsqrt Sqrt FusedBatchNorm*",
        .makes = "_LayerNorm Reshape from Square SquaredDifference Pow FusedBatchNorm* Xla*, "
                 "_GroupNorm from Square SquaredDifference",
        .numbers = TFC_ROUNDS_DIFFERENTLY,
        .apply = tfc_fuse_layer_norms,
    },
    {
        .name = "softmaxes",
        .needs = "Exp, Max, Sum",
        .makes = "Softmax",
        .numbers = TFC_ROUNDS_DIFFERENTLY,
        .apply = tfc_fuse_softmaxes,
    },
    {
        .name = "rotary embeddings",
        .needs = "Neg",
        .makes = "_Rotary",
        .numbers = TFC_ROUNDS_DIFFERENTLY,
        .apply = tfc_fuse_rotary_embeddings,
    },
    {
        .name = "stacked caches",
        .needs = "Unpack",
        .makes = "", /* The model has each of them. */
        .numbers = TFC_SAME_BITS,
        .apply = tfc_grow_caches_once,
    },
    {
        .name = "attention",
        .needs = "BatchMatMul* Einsum, Softmax",
        .makes = "_Attention",
        .numbers = TFC_ROUNDS_DIFFERENTLY,
        .apply = tfc_fuse_attention,
    },
    /* This follows the fusions that look far up the graph, which a loop's arguments would hide. */
    {
        .name = "hoist invariants",
        .needs = "While StatelessWhile For Enter",
        .makes = "",
        .numbers = TFC_SAME_BITS,
        .apply = tfc_hoist_invariants,
    },
    {
        .name = "hoist products",
        .needs = "TensorListGetItem",
        .makes = "", /* It is not worth an op that the model does not have. */
        .numbers = TFC_ROUNDS_DIFFERENTLY,
        .apply = tfc_hoist_products,
    },
    {
        .name = "grids",
        .needs = "FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars QuantizeAndDequantizeV2 QuantizeAndDequantizeV4",
        .makes =
            "_Snap, _FakeQuantArgsGrid from FakeQuantWithMinMaxArgs, _FakeQuantVarsGrid from FakeQuantWithMinMaxVars, "
            "_RoundTripGrid from QuantizeAndDequantizeV2 QuantizeAndDequantizeV4",
        .numbers = TFC_SAME_BITS,
        .apply = tfc_spell_grids,
    },
    {
        .name = "joins",
        .needs = "ConcatV2, Rsqrt FusedBatchNorm*",
        .makes = "_Join",
        .numbers = TFC_SAME_BITS,
        .apply = tfc_fuse_joins,
    },
    {
        .name = "producers",
        .needs = "Conv* DepthwiseConv2dNative MatMul BatchMatMul* Einsum",
        .makes = "_Conv Reshape from Conv Conv2D Conv3D DepthwiseConv2dNative, "
                 "_DepthwiseConv from DepthwiseConv2dNative, "
                 "_TransposedConv from Conv2DBackpropInput Conv3DBackpropInputV2, "
                 "_Product _DoubleProduct Reshape from MatMul BatchMatMul BatchMatMulV2 BatchMatMulV3 Einsum",
        .numbers = TFC_ROUNDS_DIFFERENTLY,
        .apply = tfc_fuse_producers,
    },
    {
        .name = "strides as slices",
        .needs = "_Conv, MaxPool", /* Networks that skip pixels so also pool, and the others are spared the slice. */
        .makes = "StridedSlice",
        .numbers = TFC_ROUNDS_DIFFERENTLY,
        .apply = tfc_slice_before_strides,
    },
    {
        .name = "needed rows",
        .needs = "StridedSlice, _Conv _Product",
        .makes = "Reshape",
        .numbers = TFC_ROUNDS_DIFFERENTLY,
        .apply = tfc_compute_needed_rows,
    },
    {
        .name = "tied embeddings",
        .needs = "Gather GatherV2, _Product",
        .makes = "_GatherPacked",
        .numbers = TFC_SAME_BITS,
        .apply = tfc_tie_embeddings,
    },
    {
        .name = "stored levels",
        .needs = "Cast, _Product GatherV2",
        .makes = "_LevelProduct from _Product, _UnpackNibbles from BitwiseXor",
        .numbers = TFC_ROUNDS_DIFFERENTLY,
        .apply = tfc_keep_levels,
    },
    {
        .name = "narrow weights",
        .needs = "Cast, _Product _Conv _Attention",
        .makes = "",
        .numbers = TFC_ROUNDS_DIFFERENTLY,
        .apply = tfc_keep_weights_narrow,
    },
    {
        .name = "input grids",
        .needs = "_Snap, _Conv _Product",
        .makes = "",
        .numbers = TFC_ROUNDS_DIFFERENTLY,
        .apply = tfc_note_input_grids,
    },
    {
        .name = "chain convolutions",
        .needs = "_Conv",
        .makes = "_ConvChain",
        .numbers = TFC_ROUNDS_DIFFERENTLY,
        .apply = tfc_chain_convolutions,
    },
    {
        .name = "softmax scales",
        .needs = "Softmax",
        .makes = "_ScaledSoftmax",
        .numbers = TFC_AS_GRAPPLER,
        .apply = tfc_fuse_softmax_scales,
    },
    /* This is last, because it hides what it takes. */
    {
        .name = "chains",
        .makes = "_Chain",
        .numbers = TFC_SAME_BITS,
        .apply = tfc_fuse_chains,
    },
    {0},
};
