/* The gradient of rounding to a grid, which is taken to be that of the identity within the range. */
#include "ops/quantize/gradients.h"

void tfc_round_trip_grad(tfc_builder *b, tfc_grad *g) {
    tfc_output first = TFC_BUILD_LIKE(b, g->node, "QuantizeAndDequantizeV4Grad", g->dy[0], g->x[0], g->x[1], g->x[2]);
    for (int i = 0; i < 3; i++)
        g->dx[i] = tfc_sibling(first, i);
}
