/* Gradients of layers. Most have an op of their own for it, which takes the same attributes. */
#include "ops/nn/gradients.h"

static void from_input(tfc_builder *b, tfc_grad *g, const char *type) {
    g->dx[0] = TFC_BUILD_LIKE(b, g->node, type, g->dy[0], g->x[0]);
}

void tfc_relu_grad(tfc_builder *b, tfc_grad *g) {
    from_input(b, g, "ReluGrad");
}

void tfc_relu6_grad(tfc_builder *b, tfc_grad *g) {
    from_input(b, g, "Relu6Grad");
}

void tfc_leaky_relu_grad(tfc_builder *b, tfc_grad *g) {
    from_input(b, g, "LeakyReluGrad");
}

void tfc_leaky_relu_grad_grad(tfc_builder *b, tfc_grad *g) {
    g->dx[0] = TFC_BUILD_LIKE(b, g->node, "LeakyReluGrad", g->dy[0], g->x[1]);
    g->dx[1] = TFC_BUILD(b, "ZerosLike", g->x[1]);
}

void tfc_softplus_grad(tfc_builder *b, tfc_grad *g) {
    from_input(b, g, "SoftplusGrad");
}

void tfc_softsign_grad(tfc_builder *b, tfc_grad *g) {
    from_input(b, g, "SoftsignGrad");
}

void tfc_elu_grad(tfc_builder *b, tfc_grad *g) {
    g->dx[0] = TFC_BUILD(b, "EluGrad", g->dy[0], g->y[0]);
}

void tfc_selu_grad(tfc_builder *b, tfc_grad *g) {
    g->dx[0] = TFC_BUILD(b, "SeluGrad", g->dy[0], g->y[0]);
}

static tfc_output row_sums(tfc_builder *b, tfc_output x) {
    return tfc_reduce_keeping(b, "Sum", x, tfc_int(b, -1));
}

static tfc_output through_softmax(tfc_builder *b, tfc_output softmax, tfc_output gradient) {
    return tfc_mul(b, softmax, tfc_sub(b, gradient, row_sums(b, tfc_mul(b, gradient, softmax))));
}

void tfc_softmax_grad(tfc_builder *b, tfc_grad *g) {
    g->dx[0] = through_softmax(b, g->y[0], g->dy[0]);
}

void tfc_log_softmax_grad(tfc_builder *b, tfc_grad *g) {
    g->dx[0] = tfc_sub(b, g->dy[0], tfc_mul(b, row_sums(b, g->dy[0]), TFC_BUILD(b, "Exp", g->y[0])));
}

/* The second output, softmax - labels, is the loss's gradient. It is seldom differentiated itself. */
void tfc_cross_entropy_grad(tfc_builder *b, tfc_grad *g) {
    tfc_output weights = TFC_BUILD(b, "ExpandDims", g->dy[0], tfc_int(b, -1));
    tfc_output by_logits = tfc_mul(b, weights, g->y[1]);
    tfc_output against_labels = tfc_mul(b, weights, TFC_BUILD(b, "LogSoftmax", g->x[0]));
    if (g->dy[1].node && !tfc_node_is(g->dy[1].node, "ZerosLike")) {
        by_logits = tfc_add(b, by_logits, through_softmax(b, TFC_BUILD(b, "Softmax", g->x[0]), g->dy[1]));
        against_labels = tfc_add(b, against_labels, g->dy[1]);
    }
    g->dx[0] = tfc_unbroadcast(b, by_logits, g->x[0]);
    g->dx[1] = tfc_unbroadcast(b, TFC_BUILD(b, "Neg", against_labels), g->x[1]);
}

void tfc_bias_add_grad(tfc_builder *b, tfc_grad *g) {
    g->dx[0] = g->dy[0];
    g->dx[1] = TFC_BUILD_LIKE(b, g->node, "BiasAddGrad", g->dy[0]);
}

static void convolution_grad(tfc_builder *b, tfc_grad *g, const char *by_input, const char *by_filter) {
    g->dx[0] = TFC_BUILD_LIKE(b, g->node, by_input, tfc_shape_of(b, g->x[0]), g->x[1], g->dy[0]);
    g->dx[1] = TFC_BUILD_LIKE(b, g->node, by_filter, g->x[0], tfc_shape_of(b, g->x[1]), g->dy[0]);
}

void tfc_conv2d_grad(tfc_builder *b, tfc_grad *g) {
    convolution_grad(b, g, "Conv2DBackpropInput", "Conv2DBackpropFilter");
}

void tfc_depthwise_grad(tfc_builder *b, tfc_grad *g) {
    convolution_grad(b, g, "DepthwiseConv2dNativeBackpropInput", "DepthwiseConv2dNativeBackpropFilter");
}

void tfc_transposed_conv2d_grad(tfc_builder *b, tfc_grad *g) {
    g->dx[1] = TFC_BUILD_LIKE(b, g->node, "Conv2DBackpropFilter", g->dy[0], tfc_shape_of(b, g->x[1]), g->x[2]);
    g->dx[2] = TFC_BUILD_LIKE(b, g->node, "Conv2D", g->dy[0], g->x[1]);
}

void tfc_max_pool_grad(tfc_builder *b, tfc_grad *g) {
    const char *type = tfc_node_is(g->node, "MaxPool3D") ? "MaxPool3DGrad" : "MaxPoolGrad";
    if (tfc_node_is(g->node, "MaxPoolV2"))
        g->dx[0] = TFC_BUILD_LIKE(b, g->node, "MaxPoolGradV2", g->x[0], g->y[0], g->dy[0], g->x[1], g->x[2]);
    else
        g->dx[0] = TFC_BUILD_LIKE(b, g->node, type, g->x[0], g->y[0], g->dy[0]);
}

void tfc_avg_pool_grad(tfc_builder *b, tfc_grad *g) {
    const char *type = tfc_node_is(g->node, "AvgPool3D") ? "AvgPool3DGrad" : "AvgPoolGrad";
    g->dx[0] = TFC_BUILD_LIKE(b, g->node, type, tfc_shape_of(b, g->x[0]), g->dy[0]);
}

void tfc_fractional_max_pool_grad(tfc_builder *b, tfc_grad *g) {
    g->dx[0] = TFC_BUILD_LIKE(b, g->node, "FractionalMaxPoolGrad", g->x[0], g->y[0], g->dy[0], g->y[1], g->y[2]);
}

void tfc_fractional_avg_pool_grad(tfc_builder *b, tfc_grad *g) {
    tfc_output shape = tfc_cast(b, tfc_shape_of(b, g->x[0]), TF_INT64);
    g->dx[0] = TFC_BUILD_LIKE(b, g->node, "FractionalAvgPoolGrad", shape, g->dy[0], g->y[1], g->y[2]);
}

void tfc_lrn_grad(tfc_builder *b, tfc_grad *g) {
    g->dx[0] = TFC_BUILD_LIKE(b, g->node, "LRNGrad", g->dy[0], g->x[0], g->y[0]);
}

/* The mean and variance that were used are inputs 3 and 4 or, in training, outputs 3 and 4. They get no gradient. */
void tfc_batch_norm_grad(tfc_builder *b, tfc_grad *g) {
    const tfc_output *moments = (tfc_attr_bool(g->node->attrs, "is_training") ? g->y : g->x) + 3;
    tfc_output first =
        TFC_BUILD_LIKE(b, g->node, "FusedBatchNormGradV3", g->dy[0], g->x[0], g->x[1], moments[0], moments[1], g->y[5]);
    for (int i = 0; i < 3; i++)
        g->dx[i] = tfc_sibling(first, i);
}
