/* Gradients of normalisations. Most have an op of their own, which takes the same attributes. */
#include "ops/norm/gradients.h"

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
