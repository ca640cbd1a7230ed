/* Arithmetic on float16 and bfloat16 is done in floats, as each such op would do it by itself. Spelled out, it fuses as
 * any float arithmetic does, and the roundings become steps of epilogues and chains.
 *
 *     Tanh(Mul(x, y))   ->   Cast(Tanh(_RoundToHalf(Mul(Cast(x), Cast(y)))))
 *
 * Every rounding stays, so a value overflows and ties where it did. The one exception is a sum of products that goes
 * straight into an addition, which is one more of its terms. */
#include "compute/elementwise.h"
#include "compute/product/epilogue.h"
#include "compute/product/product.h"
#include "kernels/kept.h"
#include "plan/forms.h"
#include "plan/fuse/attention.h"
#include "plan/fuse/fusions.h"
#include "plan/fuse/operands.h"
#include "plan/fuse/producer.h"
#include "plan/passes.h"

enum { MOST_INPUTS = 8, MOST_ATTRS = 16, MOST_MOVES = 8 };
enum { WIDENED = 1 }; /* The mark of a node that this pass has made. */

static const char *const products[] = {
    "MatMul", "BatchMatMul",           "BatchMatMulV2",       "BatchMatMulV3",        "Einsum", "Conv", "Conv2D",
    "Conv3D", "DepthwiseConv2dNative", "Conv2DBackpropInput", "Conv3DBackpropInputV2"};
static const char *const reductions[] = {"Softmax", "Mean", "AvgPool", "FusedBatchNormV2", "FusedBatchNormV3"};
static const char *const additions[] = {"Add", "AddV2", "BiasAdd"};
/* Their results are elements of their first input, or small whole numbers, and so need no rounding if that needs none.
 */
static const char *const selections[] = {"Reshape", "Squeeze", "ExpandDims", "Transpose", "Pad", "Relu", "Relu6"};
static const char *const rearrangements[] = {"Reshape", "Squeeze", "ExpandDims", "Transpose"};

static const char *rounding_op(TF_DataType dtype) {
    return dtype == TF_HALF ? "_RoundToHalf" : "_RoundToBfloat16";
}

static bool rounds_to(int64_t kernel, TF_DataType dtype) {
    return dtype == TF_HALF ? kernel == TFC_F32_ROUND_TO_HALF || kernel == TFC_F32_GELU_TO_HALF
                            : kernel == TFC_F32_ROUND_TO_BFLOAT16 || kernel == TFC_F32_GELU_TO_BFLOAT16;
}

static bool ends_in_rounding(tfc_attr_value steps, TF_DataType dtype) {
    int last = steps.count - 1;
    while (last >= 0 && (steps.ints[last] == TFC_F32_RELU || steps.ints[last] == TFC_F32_RELU6))
        last--;
    return last >= 0 && rounds_to(steps.ints[last], dtype);
}

/* Whether floats are known to hold values of that type. */
static bool is_rounded_to(tfc_output value, TF_DataType dtype) {
    for (int i = 0; i < MOST_MOVES && TFC_IS_AMONG(value.node, selections); i++)
        value = tfc_node_input(value.node, 0);
    const tfc_node *node = value.node;
    if (tfc_node_is(node, "Cast"))
        return tfc_operand_dtype(node, 0) == dtype;
    if (tfc_is_producer(node))
        return ends_in_rounding(tfc_attr_list(node->attrs, "steps", TF_ATTR_INT), dtype);
    if (tfc_node_is(node, "_WidenedMaxPool"))
        return tfc_attr_type(node->attrs, "T") == dtype;
    return rounds_to(tfc_kernel_of(node), dtype);
}

/* The floats of which `value` is the rounding, or a null node. */
static tfc_output unrounded(tfc_output value) {
    const tfc_node *node = value.node;
    const bool is_rounding = tfc_node_is(node, "Cast") && tfc_dtype_is(tfc_output_dtype(value), TFC_HALVES) &&
                             tfc_operand_dtype(node, 0) == TF_FLOAT && !tfc_attr_bool(node->attrs, "Truncate");
    return is_rounding ? tfc_node_input(node, 0) : (tfc_output){0};
}

/* Whether the value is a sum of products that this pass has widened. One that the graph itself casts must be rounded.
 */
static bool is_widened_sum(tfc_output value) {
    for (int i = 0; i < MOST_MOVES && TFC_IS_AMONG(value.node, rearrangements); i++)
        value = tfc_node_input(value.node, 0);
    return value.node->mark == WIDENED && TFC_IS_AMONG(value.node, products);
}

/* The same numbers as floats. */
static TF_Code add_widened(tfc_rewrite *r, tfc_output value, tfc_output *out) {
    const tfc_output source = unrounded(value);
    if (!source.node)
        return tfc_add_cast(r, value, TF_FLOAT, out);
    *out = source;
    if (is_rounded_to(source, tfc_output_dtype(value)))
        return TF_OK;
    out->index = 0;
    return tfc_add_op(r, rounding_op(tfc_output_dtype(value)), 1, &source, (tfc_attrs){0}, &out->node);
}

static bool pools_pixels(const tfc_node *node) {
    if (!tfc_node_is(node, "MaxPool"))
        return false;
    const tfc_attr_value sizes = tfc_attr_list(node->attrs, "ksize", TF_ATTR_INT);
    return sizes.count == 4 && sizes.ints[3] == 1;
}

static bool is_worth_widening(const tfc_node *node) {
    if (node->output_count == 0 || !tfc_dtype_is(node->outputs[0].dtype, TFC_HALVES) ||
        !tfc_uses_only_first_output(node) || node->input_count > MOST_INPUTS || node->attrs.count > MOST_ATTRS)
        return false;
    if ((TFC_IS_AMONG(node, selections) && !tfc_elementwise_of(node)) || pools_pixels(node))
        return unrounded(tfc_node_input(node, 0)).node;
    return tfc_has_flag(node, TFC_OP_WIDENS) &&
           (tfc_elementwise_of(node) || TFC_IS_AMONG(node, products) || TFC_IS_AMONG(node, reductions));
}

/* A pooling keeps its type as an attribute, because the lowest that it can give depends on that. */
static TF_Code add_float_op(tfc_rewrite *r, const tfc_node *node, const tfc_output *inputs, tfc_node **out) {
    if (pools_pixels(node))
        return tfc_add_op(r, "_WidenedMaxPool", 1, inputs, node->attrs, out);
    static const TF_DataType wide = TF_FLOAT;
    tfc_attr attrs[MOST_ATTRS];
    for (int i = 0; i < node->attrs.count; i++) {
        attrs[i] = node->attrs.items[i];
        tfc_attr_value *value = &attrs[i].value;
        if (value->type == TF_ATTR_TYPE && !value->is_list && tfc_dtype_is(*value->types, TFC_HALVES))
            value->types = &wide;
    }
    return tfc_add_op(r, node->def->name, node->input_count, inputs, (tfc_attrs){node->attrs.count, attrs}, out);
}

static TF_Code widen_op(tfc_rewrite *r, tfc_node *node) {
    const bool takes_sums = TFC_IS_AMONG(node, additions) || TFC_IS_AMONG(node, rearrangements);
    tfc_output inputs[MOST_INPUTS], result = {0};
    for (int i = 0; i < node->input_count; i++) {
        inputs[i] = tfc_node_input(node, i);
        const tfc_output source = unrounded(inputs[i]);
        if (takes_sums && source.node && is_widened_sum(source))
            inputs[i] = source;
        else if (tfc_dtype_is(tfc_output_dtype(inputs[i]), TFC_HALVES))
            TFC_TRY(add_widened(r, inputs[i], &inputs[i]));
    }
    TFC_TRY(add_float_op(r, node, inputs, &result.node));
    result.node->mark = WIDENED;
    TFC_TRY(tfc_add_cast(r, result, node->outputs[0].dtype, &result));
    return tfc_replace(r, (tfc_output){node}, result);
}

static TF_Code widen(tfc_rewrite *r, tfc_node *node) {
    if (is_worth_widening(node))
        return widen_op(r, node);
    if (!tfc_node_is(node, "Cast") || node->outputs[0].dtype != TF_FLOAT || !unrounded(tfc_node_input(node, 0)).node)
        return TF_OK;
    tfc_output rounded;
    TFC_TRY(add_widened(r, tfc_node_input(node, 0), &rounded));
    return tfc_replace(r, (tfc_output){node}, rounded);
}

TF_Code tfc_widen_halves(tfc_rewrite *r) {
    return TFC_TYPE_KERNELS ? tfc_rewrite_each(r, widen) : TF_OK;
}

/*     _Product(x, Cast(w))   ->   _Product(x, w), where w is a weight of 16-bit floats; and likewise for _Conv */
static TF_Code narrow_weights(tfc_rewrite *r, tfc_node *node) {
    const bool takes_halves = tfc_node_is(node, "_Product") || tfc_node_is(node, "_Conv");
    const tfc_formula *cast = takes_halves ? tfc_formula_of(r, tfc_node_input(node, 1)) : NULL;
    if (!cast || cast->dtype != TF_FLOAT || !cast->node || !tfc_node_is(cast->node, "Cast") ||
        !tfc_narrow_product_kernels(r->runtime, cast->inputs[0]->dtype, false))
        return TF_OK;
    tfc_output inputs[2 + TFC_MOST_EPILOGUE_STEPS], narrowed;
    tfc_list_inputs(node, inputs);
    TFC_TRY(tfc_add_formula(r, cast->inputs[0], &inputs[1]));
    const bool is_rounded = is_rounded_to(tfc_node_input(node, 0), TF_BFLOAT16);
    TFC_TRY(tfc_add_variant(
        r, node, node->input_count, inputs,
        TFC_ATTRS(TFC_TYPE_ATTR("Tb", cast->inputs[0]->dtype), TFC_BOOL_ATTR("a_holds_bfloat16", is_rounded)),
        &narrowed));
    return tfc_replace(r, (tfc_output){node}, narrowed);
}

/* Tells an _Attention that its queries, keys and values are all bfloat16 numbers. */
static TF_Code narrow_attention(tfc_rewrite *r, tfc_node *node) {
    if (tfc_attr_bool(node->attrs, "holds_bfloat16"))
        return TF_OK;
    for (int input = TFC_QUERIES; input <= TFC_VALUES; input++)
        if (!is_rounded_to(tfc_node_input(node, input), TF_BFLOAT16))
            return TF_OK;
    tfc_output inputs[TFC_MOST_ATTENTION_INPUTS], narrowed;
    tfc_list_inputs(node, inputs);
    TFC_TRY(tfc_add_variant(r, node, node->input_count, inputs, TFC_ATTRS(TFC_BOOL_ATTR("holds_bfloat16", true)),
                            &narrowed));
    return tfc_replace(r, (tfc_output){node}, narrowed);
}

static TF_Code narrow(tfc_rewrite *r, tfc_node *node) {
    return TFC_KEEPS(_Attention) && tfc_node_is(node, "_Attention") ? narrow_attention(r, node)
                                                                    : narrow_weights(r, node);
}

TF_Code tfc_keep_weights_narrow(tfc_rewrite *r) {
    return TFC_TYPE_KERNELS ? tfc_rewrite_each(r, narrow) : TF_OK;
}
