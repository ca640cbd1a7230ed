/* Layer normalisation and softmax, recognised in the arithmetic around their reductions. */
#include <math.h>

#include "compute/channels.h"
#include "plan/fuse/fusions.h"
#include "plan/fuse/polynomial.h"

enum { MAX_STEPS = 5 }; /* Of arithmetic after the normalisation itself. */

static tfc_shape shape_of(tfc_output tensor) {
    return tfc_output_fact(tensor)->shape;
}

/* How many last axes the node reduces, keeping them, if it is such a reduction of that type; otherwise 0. */
static int reduced_last_axes(tfc_output tensor, const char *type) {
    const tfc_node *node = tensor.node;
    if (!tfc_node_is(node, type) || !tfc_attr_bool(node->attrs, "keep_dims") || shape_of(tensor).rank <= 0)
        return 0;
    const tfc_tensor *axes = tfc_constant_of(tfc_node_input(node, 1));
    if (!axes || axes->count > 8)
        return 0;
    unsigned seen = 0;
    for (size_t i = 0; i < axes->count; i++) {
        int64_t axis = tfc_tensor_int(axes, i), from_end = axis < 0 ? -(axis + 1) : shape_of(tensor).rank - 1 - axis;
        seen |= from_end >= 0 && from_end < 8 ? 1U << from_end : 0;
    }
    return seen == (1U << axes->count) - 1 ? (int)axes->count : 0;
}

/* ---- Layer normalisation ---- */

/* The result is gain * normalized + bias, where `normalized` is a polynomial whose first term has coefficient 1. */
typedef struct layer_norm {
    tfc_basis basis;
    tfc_polynomial normalized;
    float epsilon;
} layer_norm;

static bool read_affine(const layer_norm *norm, tfc_output y, float *gains, float *biases) {
    tfc_basis basis = norm->basis;
    for (size_t count = (size_t)tfc_shape_count(basis.channel_shape); basis.channel < count; basis.channel++) {
        tfc_polynomial found, wanted = norm->normalized;
        if (!tfc_expand(&basis, y, &found))
            return false;
        double gain = tfc_coefficient(&found, wanted.terms[0].powers),
               bias = tfc_coefficient(&found, (signed char[TFC_VARIABLES]){0});
        for (int i = 0; i < wanted.count; i++)
            wanted.terms[i].coefficient *= gain;
        wanted.terms[wanted.count++] = (tfc_term){bias};
        if (!tfc_polynomials_match(&found, &wanted))
            return false;
        gains[basis.channel] = (float)gain;
        biases[basis.channel] = (float)bias;
    }
    return true;
}

/* Replaces the furthest tensor, from `start` on, that is an affine function of the normalised x. */
static TF_Code replace_layer_norm(tfc_rewrite *r, const layer_norm *norm, tfc_output x, tfc_output start) {
    tfc_output ends[MAX_STEPS + 1] = {start}, inputs[3] = {x};
    int count = 1;
    while (count <= MAX_STEPS && (ends[count] = tfc_next_junction(ends[count - 1])).node)
        count++;
    float *gains, *biases;
    TFC_TRY(tfc_add_floats(r, norm->basis.channel_shape, &inputs[1], &gains));
    TFC_TRY(tfc_add_floats(r, norm->basis.channel_shape, &inputs[2], &biases));
    while (count-- > 0)
        if (tfc_shape_equal(shape_of(ends[count]), shape_of(x)) && read_affine(norm, ends[count], gains, biases))
            return tfc_replace_by_op(r, ends[count], "_LayerNorm", 3, inputs,
                                     TFC_ATTRS(TFC_FLOAT_ATTR("epsilon", norm->epsilon)));
    return TF_OK;
}

/* The mean that was subtracted on the way to `squares`, or a null node. */
static tfc_output find_mean(tfc_output squares, int axes) {
    for (int i = 0; i < 3 && tfc_arithmetic_source(squares).node; i++, squares = tfc_arithmetic_source(squares))
        for (int input = squares.node->input_count; input-- > 0;)
            if (reduced_last_axes(tfc_node_input(squares.node, input), "Mean") == axes)
                return tfc_node_input(squares.node, input);
    return (tfc_output){0};
}

/* `root` is the square root, or its inverse, of epsilon plus the mean of (x - mean)^2. */
static TF_Code fuse_moments(tfc_rewrite *r, tfc_node *root) {
    tfc_output padded = tfc_node_input(root, 0), variance = tfc_arithmetic_source(padded);
    int axes = variance.node ? reduced_last_axes(variance, "Mean") : 0;
    tfc_output mean = axes > 0 ? find_mean(tfc_node_input(variance.node, 0), axes) : (tfc_output){0};
    tfc_polynomial sum;
    if (!mean.node || !tfc_expand(&(tfc_basis){{variance}}, padded, &sum))
        return TF_OK;
    double epsilon = tfc_coefficient(&sum, (signed char[TFC_VARIABLES]){0});
    tfc_output x = tfc_node_input(mean.node, 0);
    tfc_shape shape = shape_of(x);
    signed char power = tfc_kernel_of(root) == TFC_F32_RSQRT ? 1 : -1;
    const layer_norm norm = {{{x, mean, {root}}, tfc_shape_slice(shape, shape.rank - axes, shape.rank)},
                             {2, {{1, {1, 0, power}}, {-1, {0, 1, power}}}},
                             (float)epsilon};
    static const tfc_polynomial squared_deviation = {3, {{1, {2, 0}}, {-2, {1, 1}}, {1, {0, 2}}}};
    if (tfc_shape_count(norm.basis.channel_shape) <= 0 ||
        !tfc_polynomials_match(&sum, &(tfc_polynomial){2, {{1, {1}}, {epsilon}}}) ||
        !tfc_expands_to(&(tfc_basis){{x, mean}}, tfc_node_input(variance.node, 0), &squared_deviation))
        return TF_OK;
    return replace_layer_norm(r, &norm, x, (tfc_output){root});
}

static bool has_filled_input(const tfc_node *node, int input, double value) {
    const tfc_tensor *constant = tfc_constant_of(tfc_node_input(node, input));
    return constant && tfc_is_filled_with(constant, value);
}

/* Batch normalisation of a batch of one, with each row as a channel, whose result is reshaped to have those rows. */
static TF_Code fuse_rows_as_channels(tfc_rewrite *r, tfc_node *node) {
    tfc_shape image = node->outputs[0].shape;
    const tfc_edge *use = tfc_sole_use((tfc_output){node});
    if (!tfc_attr_bool(node->attrs, "is_training") || !tfc_has_channels_first(node->attrs) ||
        node->outputs[0].dtype != TF_FLOAT || tfc_shape_count(image) <= 0 || image.dims[0] != 1 ||
        !tfc_uses_only_first_output(node) || !use || !tfc_node_is(use->to, "Reshape") ||
        !has_filled_input(node, 1, 1) || !has_filled_input(node, 2, 0))
        return TF_OK;
    tfc_output normalized = {use->to};
    tfc_shape shape = shape_of(normalized);
    int64_t length = tfc_shape_count(image) / image.dims[1];
    for (int first = shape.rank - 1; first >= 0; first--) {
        const layer_norm norm = {{{normalized}, tfc_shape_slice(shape, first, shape.rank)},
                                 {1, {{1, {1}}}},
                                 tfc_attr_float(node->attrs, "epsilon")};
        if (tfc_shape_count(norm.basis.channel_shape) != length)
            continue;
        tfc_node *x;
        TFC_TRY(tfc_add_op(r, "Reshape", 2, (tfc_output[]){tfc_node_input(node, 0), tfc_node_input(use->to, 1)},
                           (tfc_attrs){0}, &x));
        return replace_layer_norm(r, &norm, (tfc_output){x}, normalized);
    }
    return TF_OK;
}

/* ---- Softmax ---- */

static bool is_row_reduction_of(tfc_output reduction, const char *type, tfc_output x) {
    return reduced_last_axes(reduction, type) == 1 && tfc_output_equal(tfc_node_input(reduction.node, 0), x);
}

/* e / sum(e), where e = exp(x - max(x)) has no other use. */
static TF_Code fuse_softmax(tfc_rewrite *r, tfc_node *quotient) {
    tfc_output e = tfc_node_input(quotient, 0), sum = tfc_node_input(quotient, 1);
    if (tfc_kernel_of(e.node) != TFC_F32_EXP || !is_row_reduction_of(sum, "Sum", e) || !tfc_sole_use(sum) ||
        tfc_next_use(e, tfc_next_use(e, tfc_next_use(e, NULL))))
        return TF_OK;
    const tfc_node *difference = tfc_node_input(e.node, 0).node;
    if (tfc_kernel_of(difference) != TFC_F32_SUB)
        return TF_OK;
    tfc_output x = tfc_node_input(difference, 0);
    if (!is_row_reduction_of(tfc_node_input(difference, 1), "Max", x))
        return TF_OK;
    return tfc_replace_by_op(r, (tfc_output){quotient}, "Softmax", 1, &x, (tfc_attrs){0});
}

static TF_Code fuse_normalization(tfc_rewrite *r, tfc_node *node) {
    tfc_float_op kernel = tfc_kernel_of(node);
    if (kernel == TFC_F32_RSQRT || kernel == TFC_F32_SQRT)
        return fuse_moments(r, node);
    if (kernel == TFC_F32_DIV)
        return fuse_softmax(r, node);
    return tfc_is_fused_batch_norm(node) ? fuse_rows_as_channels(r, node) : TF_OK;
}

TF_Code tfc_fuse_normalizations(tfc_rewrite *r) {
    return tfc_rewrite_each(r, fuse_normalization);
}

static TF_Code absorb_scale(tfc_rewrite *r, tfc_node *node) {
    if (!tfc_node_is(node, "Softmax"))
        return TF_OK;
    tfc_output logits = tfc_node_input(node, 0), x = tfc_arithmetic_source(logits);
    tfc_polynomial scaled;
    if (!x.node || !tfc_sole_use(logits) || !tfc_expand(&(tfc_basis){{x}}, logits, &scaled) || scaled.count != 1)
        return TF_OK;
    float scale = (float)tfc_coefficient(&scaled, (signed char[TFC_VARIABLES]){1});
    if (!(scale > 0 && scale < INFINITY))
        return TF_OK;
    return tfc_replace_by_op(r, (tfc_output){node}, "_ScaledSoftmax", 1, &x, TFC_ATTRS(TFC_FLOAT_ATTR("scale", scale)));
}

TF_Code tfc_fuse_softmax_scales(tfc_rewrite *r) {
    return tfc_rewrite_each(r, absorb_scale);
}
