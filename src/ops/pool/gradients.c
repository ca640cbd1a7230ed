/* Gradients of poolings. Most have an op of their own, which takes the same attributes. */
#include "ops/pool/gradients.h"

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
