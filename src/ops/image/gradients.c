/* Gradients of resizing and cropping. */
#include "ops/image/gradients.h"

void tfc_nearest_grad(tfc_builder *b, tfc_grad *g) {
    tfc_output size =
        TFC_BUILD(b, "Slice", tfc_shape_of(b, g->x[0]), tfc_ints(b, TFC_SHAPE(1)), tfc_ints(b, TFC_SHAPE(2)));
    g->dx[0] = TFC_BUILD_LIKE(b, g->node, "ResizeNearestNeighborGrad", g->dy[0], size);
}

void tfc_bilinear_grad(tfc_builder *b, tfc_grad *g) {
    g->dx[0] = TFC_BUILD_LIKE(b, g->node, "ResizeBilinearGrad", g->dy[0], g->x[0]);
}

void tfc_bicubic_grad(tfc_builder *b, tfc_grad *g) {
    g->dx[0] = TFC_BUILD_LIKE(b, g->node, "ResizeBicubicGrad", g->dy[0], g->x[0]);
}

void tfc_scale_and_translate_grad(tfc_builder *b, tfc_grad *g) {
    g->dx[0] = TFC_BUILD_LIKE(b, g->node, "ScaleAndTranslateGrad", g->dy[0], g->x[0], g->x[2], g->x[3]);
}

/* The boxes' gradient is that of bilinear sampling, whatever the method. */
void tfc_crop_grad(tfc_builder *b, tfc_grad *g) {
    tfc_attrs attrs =
        TFC_ATTRS(TFC_TYPE_ATTR("T", tfc_dtype_of(g->x[0])), {"method", *tfc_attr_find(g->node->attrs, "method")});
    if (tfc_dtype_is(tfc_dtype_of(g->x[0]), TFC_FLOATS | TFC_HALVES))
        g->dx[0] =
            TFC_BUILD_WITH(b, "CropAndResizeGradImage", attrs, g->dy[0], g->x[1], g->x[2], tfc_shape_of(b, g->x[0]));
    g->dx[1] = TFC_BUILD(b, "CropAndResizeGradBoxes", g->dy[0], g->x[0], g->x[1], g->x[2]);
}
