/* Gradients of activations and biases. Most have an op of their own, which takes the same attributes. */
#include "ops/math/activation_gradients.h"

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

void tfc_bias_add_grad(tfc_builder *b, tfc_grad *g) {
    g->dx[0] = g->dy[0];
    g->dx[1] = TFC_BUILD_LIKE(b, g->node, "BiasAddGrad", g->dy[0]);
}
