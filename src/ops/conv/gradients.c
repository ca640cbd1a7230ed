/* Gradients of convolutions. Most have an op of their own, which takes the same attributes. */
#include "ops/conv/gradients.h"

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
