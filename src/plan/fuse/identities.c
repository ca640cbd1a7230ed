/* Arithmetic that can be dropped, or spelled in ops that are faster or that later passes know. */
#include <math.h>

#include "compute/channels.h"
#include "compute/elementwise.h"
#include "plan/fuse/fusions.h"
#include "plan/fuse/operands.h"

/* Only one of the two zeros is neutral for floats, because -0 + 0 is +0. */
static bool is_neutral(const tfc_node *node, tfc_float_op op, int input) {
    double value;
    if (!tfc_uniform_operand(node, input, &value))
        return false;
    if (op == TFC_F32_MUL || op == TFC_F32_DIV)
        return value == 1;
    const bool is_negative = signbit(value);
    return value == 0 && (tfc_dtype_is(node->outputs[0].dtype, TFC_INTEGERS) || is_negative == (op == TFC_F32_ADD));
}

/*     x * 1, x / 1, x - 0, x + -0   ->   x */
static TF_Code drop_neutral(tfc_rewrite *r, tfc_node *node) {
    const tfc_elementwise *function = tfc_elementwise_of(node);
    const tfc_float_op op = function && node->op->shape == tfc_broadcast_shape ? function->kernel : TFC_F32_NONE;
    const bool commutes = op == TFC_F32_ADD || op == TFC_F32_MUL;
    if ((!commutes && op != TFC_F32_SUB && op != TFC_F32_DIV) || !tfc_dtype_is(node->outputs[0].dtype, TFC_REALS))
        return TF_OK;
    for (int input = commutes ? 0 : 1; input < 2; input++)
        if (is_neutral(node, op, input))
            return tfc_replace(r, (tfc_output){node}, tfc_node_input(node, 1 - input));
    return TF_OK;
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
    return unfold_batch_norm(r, node);
}

TF_Code tfc_apply_identities(tfc_rewrite *r) {
    return tfc_rewrite_each(r, simplify_arithmetic);
}
