/* The graph is simplified again after each pass that changes it. A trimmed build defines TFC_KEEPS_X for each op X
 * that it holds, so that a rule that could never apply need not be linked. */
#include "plan/fuse/fusions.h"

const tfc_fusion tfc_fusions[] = {
    {
        .name = "defined ops",
        .makes = "", /* Each op says what its function is made of. */
        .numbers = TFC_SAME_BITS,
        .apply = tfc_inline_defined_ops,
    },
#if !defined TFC_TRIMMED || defined TFC_KEEPS_TensorListFromTensor || defined TFC_KEEPS_TensorListStack
    /* This is early, so that the others see the shapes. */
    {
        .name = "narrow lists",
        .makes = "Reshape from TensorListStack",
        .numbers = TFC_SAME_BITS,
        .apply = tfc_narrow_lists,
    },
#endif
#if !defined TFC_TRIMMED || defined TFC_KEEPS_Log || defined TFC_KEEPS_Exp || defined TFC_KEEPS_Pow ||                 \
    defined TFC_KEEPS_LogicalNot || defined TFC_KEEPS_ArgMax || defined TFC_KEEPS_ArgMin || defined TFC_KEEPS_Max ||   \
    defined TFC_KEEPS_Min || defined TFC_KEEPS_MaxPool || defined TFC_KEEPS_MaxPoolV2 || defined TFC_KEEPS_MaxPool3D
    /* This comes before the graph is changed, so that it sees what Grappler sees. */
    {
        .name = "Grappler's forms",
        .makes = "LogSoftmax Log1p from Log, Expm1 from Exp, Mul Reciprocal Rsqrt Sqrt Square from Pow, "
                 "Greater GreaterEqual Less LessEqual from LogicalNot, ArgMax ArgMin from ArgMax ArgMin, "
                 "Max Min from Max Min",
        .numbers = TFC_AS_GRAPPLER,
        .apply = tfc_apply_grappler_forms,
    },
#endif
#if !defined TFC_TRIMMED || defined TFC_KEEPS__ByteProduct
    {
        .name = "byte products",
        .makes = "_ByteProduct from BatchMatMulV3",
        .numbers = TFC_SAME_BITS,
        .apply = tfc_fuse_byte_products,
    },
#endif
    /* This comes before all the rules for floats. */
    {
        .name = "widen halves",
        .makes = "_RoundToHalf _RoundToBfloat16 from Cast",
        .numbers = TFC_ROUNDS_DIFFERENTLY,
        .apply = tfc_widen_halves,
    },
    {
        .name = "batch norms",
        .makes = "AddV2 Mul Reshape Rsqrt Sub from FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3 "
                 "BatchNormWithGlobalNormalization",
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
        .makes = "_Swish from Sigmoid, _HardSigmoid _HardSwish from Relu6, "
                 "_Gelu _GeluTanh from Erf Erfc Tanh",
        .numbers = TFC_ROUNDS_DIFFERENTLY,
        .apply = tfc_fuse_activations,
    },
    {
        .name = "layer norms",
        .makes = "_LayerNorm Reshape from Mean FusedBatchNormV3",
        .numbers = TFC_ROUNDS_DIFFERENTLY,
        .apply = tfc_fuse_layer_norms,
    },
#if !defined TFC_TRIMMED || defined TFC_KEEPS_Exp
    {
        .name = "softmaxes",
        .makes = "Softmax from Exp",
        .numbers = TFC_ROUNDS_DIFFERENTLY,
        .apply = tfc_fuse_softmaxes,
    },
#endif
#if !defined TFC_TRIMMED || defined TFC_KEEPS__Rotary
    {
        .name = "rotary embeddings",
        .makes = "_Rotary from Neg",
        .numbers = TFC_ROUNDS_DIFFERENTLY,
        .apply = tfc_fuse_rotary_embeddings,
    },
#endif
#if !defined TFC_TRIMMED || defined TFC_KEEPS_Unpack
    {
        .name = "stacked caches",
        .makes = "", /* The model has each of them. */
        .numbers = TFC_SAME_BITS,
        .apply = tfc_grow_caches_once,
    },
#endif
#if !defined TFC_TRIMMED || defined TFC_KEEPS__Attention
    {
        .name = "attention",
        .makes = "_Attention from BatchMatMul BatchMatMulV2 BatchMatMulV3 Einsum",
        .numbers = TFC_ROUNDS_DIFFERENTLY,
        .apply = tfc_fuse_attention,
    },
#endif
#if !defined TFC_TRIMMED || defined TFC_KEEPS_While || defined TFC_KEEPS_StatelessWhile || defined TFC_KEEPS_Enter
    /* This follows the fusions that look far up the graph, which a loop's arguments would hide. */
    {
        .name = "hoist invariants",
        .makes = "",
        .numbers = TFC_SAME_BITS,
        .apply = tfc_hoist_invariants,
    },
#endif
#if !defined TFC_TRIMMED || defined TFC_KEEPS_TensorListGetItem
    {
        .name = "hoist products",
        .makes = "", /* It is not worth an op that the model does not have. */
        .numbers = TFC_ROUNDS_DIFFERENTLY,
        .apply = tfc_hoist_products,
    },
#endif
    {
        .name = "producers",
        .makes = "_Conv Reshape from Conv Conv2D Conv3D DepthwiseConv2dNative, "
                 "_DepthwiseConv from DepthwiseConv2dNative, "
                 "_TransposedConv from Conv2DBackpropInput Conv3DBackpropInputV2, "
                 "_Product Reshape from MatMul BatchMatMul BatchMatMulV2 BatchMatMulV3 Einsum",
        .numbers = TFC_ROUNDS_DIFFERENTLY,
        .apply = tfc_fuse_producers,
    },
#if !defined TFC_TRIMMED || defined TFC_KEEPS__GatherPacked
    {
        .name = "tied embeddings",
        .makes = "_GatherPacked from Gather GatherV2",
        .numbers = TFC_SAME_BITS,
        .apply = tfc_tie_embeddings,
    },
#endif
    {
        .name = "narrow weights",
        .makes = "",
        .numbers = TFC_ROUNDS_DIFFERENTLY,
        .apply = tfc_keep_weights_narrow,
    },
    {
        .name = "chain convolutions",
        .makes = "_ConvChain from _Conv",
        .numbers = TFC_ROUNDS_DIFFERENTLY,
        .apply = tfc_chain_convolutions,
    },
#if !defined TFC_TRIMMED || defined TFC_KEEPS__ScaledSoftmax
    {
        .name = "softmax scales",
        .makes = "_ScaledSoftmax from Softmax",
        .numbers = TFC_AS_GRAPPLER,
        .apply = tfc_fuse_softmax_scales,
    },
#endif
    /* This is last, because it hides what it takes. */
    {
        .name = "chains",
        .makes = "_Chain",
        .numbers = TFC_SAME_BITS,
        .apply = tfc_fuse_chains,
    },
    {0},
};
