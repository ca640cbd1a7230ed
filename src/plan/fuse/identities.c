/* Arithmetic that can be dropped, or spelled in ops that are faster or that later passes know. */
#include <math.h>

#include "compute/channels.h"
#include "compute/elementwise.h"
#include "plan/fuse/fusions.h"
#include "plan/fuse/polynomial.h"

/* Whether input `input` is a constant that holds only `value`, and does not widen the other input. */
static bool is_uniform_operand(const tfc_node *node, int input, double value) {
    const tfc_tensor *constant = tfc_constant_of(tfc_node_input(node, input));
    tfc_shape other = tfc_output_fact(tfc_node_input(node, 1 - input))->shape;
    if (!constant || !tfc_dtype_is(constant->dtype, TFC_REALS) || constant->shape.rank > TFC_MAX(other.rank, 0))
        return false;
    for (int axis = -1; axis >= -constant->shape.rank; axis--)
        if (tfc_shape_dim(constant->shape, axis) != 1 &&
            tfc_shape_dim(constant->shape, axis) != tfc_shape_dim(other, axis))
            return false;
    return tfc_is_filled_with(constant, value);
}

/* x + 0, x - 0, x * 1 and x / 1. The first differs from x in the sign of a zero alone. */
static TF_Code drop_neutral(tfc_rewrite *r, tfc_node *node) {
    const tfc_elementwise *function = tfc_elementwise_of(node);
    tfc_float_op op = function && node->op->shape == tfc_broadcast_shape ? function->kernel : TFC_F32_NONE;
    bool commutes = op == TFC_F32_ADD || op == TFC_F32_MUL;
    if (!commutes && op != TFC_F32_SUB && op != TFC_F32_DIV)
        return TF_OK;
    for (int input = commutes ? 0 : 1; input < 2; input++)
        if (is_uniform_operand(node, input, op == TFC_F32_MUL || op == TFC_F32_DIV))
            return tfc_replace(r, (tfc_output){node}, tfc_node_input(node, 1 - input));
    return TF_OK;
}

static TF_Code simplify_power(tfc_rewrite *r, tfc_node *node) {
    static const struct {
        double exponent;
        const char *op;
    } powers[] = {{2, "Square"}, {0.5, "Sqrt"}, {-0.5, "Rsqrt"}, {-1, "Reciprocal"}};
    if (!tfc_node_is(node, "Pow") || !tfc_dtype_is(node->outputs[0].dtype, TFC_FLOATS))
        return TF_OK;
    tfc_output x = tfc_node_input(node, 0);
    for (size_t i = 0; i < TFC_COUNT_OF(powers); i++)
        if (is_uniform_operand(node, 1, powers[i].exponent))
            return tfc_replace_by_op(r, (tfc_output){node}, powers[i].op, 1, &x, (tfc_attrs){0});
    if (!is_uniform_operand(node, 1, 3))
        return TF_OK;
    tfc_node *square;
    TFC_TRY(tfc_add_op(r, "Square", 1, &x, (tfc_attrs){0}, &square));
    return tfc_replace_by_op(r, (tfc_output){node}, "Mul", 2, (tfc_output[]){{square}, x}, (tfc_attrs){0});
}

/* ---- Batch normalisation with constant statistics is a product and a sum ---- */

typedef struct frozen_norm {
    const tfc_tensor *gain, *offset, *mean, *variance; /* The gain may be NULL. */
    float epsilon;
} frozen_norm;

static bool read_frozen_norm(const tfc_node *node, frozen_norm *norm) {
    bool is_global = tfc_node_is(node, "BatchNormWithGlobalNormalization");
    if (!is_global && (!tfc_is_fused_batch_norm(node) || tfc_attr_bool(node->attrs, "is_training")))
        return false;
    tfc_shape shape = tfc_output_fact(tfc_node_input(node, 0))->shape;
    if (node->outputs[0].dtype != TF_FLOAT || shape.rank < 0 || shape.rank != node->outputs[0].shape.rank ||
        !tfc_uses_only_first_output(node))
        return false;
    const tfc_tensor *in[5];
    for (int i = 1; i < 5; i++) {
        in[i] = tfc_constant_of(tfc_node_input(node, i));
        if (!in[i] || (int64_t)in[i]->count != shape.dims[tfc_channels_axis(node->attrs, shape)])
            return false;
    }
    if (is_global)
        *norm = (frozen_norm){tfc_attr_bool(node->attrs, "scale_after_normalization") ? in[4] : NULL, in[3], in[1],
                              in[2], tfc_attr_float(node->attrs, "variance_epsilon")};
    else
        *norm = (frozen_norm){in[1], in[2], in[3], in[4], tfc_attr_float(node->attrs, "epsilon")};
    for (size_t i = 0; i < norm->variance->count; i++)
        if (!(((const float *)norm->variance->data)[i] + norm->epsilon > 0))
            return false;
    return true;
}

static TF_Code unfold_batch_norm(tfc_rewrite *r, tfc_node *node) {
    frozen_norm norm;
    if (!read_frozen_norm(node, &norm))
        return TF_OK;
    tfc_shape image = node->outputs[0].shape;
    const tfc_shape shape = {image.rank - tfc_channels_axis(node->attrs, image),
                             (int64_t[]){(int64_t)norm.mean->count, 1, 1, 1}};
    tfc_output scale, shift;
    float *scales, *shifts;
    TFC_TRY(tfc_add_floats(r, shape, &scale, &scales));
    TFC_TRY(tfc_add_floats(r, shape, &shift, &shifts));
    const float *gains = norm.gain ? norm.gain->data : NULL, *offsets = norm.offset->data, *means = norm.mean->data,
                *variances = norm.variance->data;
    for (size_t i = 0; i < norm.mean->count; i++) {
        scales[i] = (gains ? gains[i] : 1) / sqrtf(variances[i] + norm.epsilon);
        shifts[i] = (float)(offsets[i] - (double)means[i] * scales[i]);
    }
    tfc_node *product;
    TFC_TRY(tfc_add_op(r, "Mul", 2, (tfc_output[]){tfc_node_input(node, 0), scale}, (tfc_attrs){0}, &product));
    return tfc_replace_by_op(r, (tfc_output){node}, "AddV2", 2, (tfc_output[]){{product}, shift}, (tfc_attrs){0});
}

static TF_Code simplify_arithmetic(tfc_rewrite *r, tfc_node *node) {
    TFC_TRY(drop_neutral(r, node));
    TFC_TRY(simplify_power(r, node));
    return unfold_batch_norm(r, node);
}

TF_Code tfc_apply_identities(tfc_rewrite *r) {
    return tfc_rewrite_each(r, simplify_arithmetic);
}
