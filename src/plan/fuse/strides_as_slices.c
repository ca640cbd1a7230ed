/* Spells the strides of pointwise convolutions as a slice, where all that use their input skip pixels of it.
 * needed_rows.c can then spare the convolution that makes that input.
 *
 *     _Conv(_Conv(x, w), v) with strides   ->   _Conv(StridedSlice(_Conv(x, w)), v)
 */
#include "compute/product/epilogue.h"
#include "plan/fuse/fusions.h"
#include "plan/fuse/producer.h"

enum { MOST_USES = 32 };

/* Whether all that use the convolution's result skip pixels of it. */
static bool is_only_sampled(const tfc_node *node) {
    if (!tfc_node_is(node, "_Conv") || node->data_use_count > MOST_USES)
        return false;
    for (const tfc_edge *use = node->uses; use; use = use->next_use)
        if (use->input != 0 ||
            !(tfc_node_is(use->to, "StridedSlice") || (tfc_is_pointwise_conv(use->to) && tfc_has_strides(use->to))))
            return false;
    const tfc_shape shape = node->outputs[0].shape;
    return shape.rank == TFC_IMAGE_RANK && shape.dims[1] > 0 && shape.dims[2] > 0;
}

static TF_Code slice_before_stride(tfc_rewrite *r, tfc_node *node) {
    enum { ALL_AXES = (1 << TFC_IMAGE_RANK) - 1 };
    if (!tfc_is_pointwise_conv(node) || !tfc_has_strides(node) || !is_only_sampled(tfc_node_input(node, 0).node))
        return TF_OK;
    static const int64_t ones[TFC_IMAGE_RANK] = {1, 1, 1, 1};
    const tfc_attr_value given = tfc_attr_list(node->attrs, "strides", TF_ATTR_INT);
    tfc_output strides, pixels = {0}, inputs[2 + TFC_MOST_EPILOGUE_STEPS], conv;
    TFC_TRY(tfc_add_shape_vector(r, (tfc_shape){TFC_IMAGE_RANK, given.ints}, &strides));
    /* The masks leave the slice's begin and end unread. */
    TFC_TRY(tfc_add_op(r, "StridedSlice", 4, (tfc_output[]){tfc_node_input(node, 0), strides, strides, strides},
                       TFC_ATTRS(TFC_INT_ATTR("begin_mask", ALL_AXES), TFC_INT_ATTR("end_mask", ALL_AXES)),
                       &pixels.node));
    tfc_list_inputs(node, inputs);
    inputs[0] = pixels;
    TFC_TRY(tfc_add_variant(r, node, node->input_count, inputs,
                            TFC_ATTRS(TFC_INTS_ATTR("strides", TFC_IMAGE_RANK, ones)), &conv));
    return tfc_replace(r, (tfc_output){node}, conv);
}

TF_Code tfc_slice_before_strides(tfc_rewrite *r) {
    return tfc_rewrite_each(r, slice_before_stride);
}
