/* Channels that are concatenated and then normalised become a _Join, which can take an epilogue. It reads the first
 * sources of nested concatenations, so a DenseNet's growing image is never written as it is.
 *
 *     Mul(ConcatV2(ConcatV2(a, b), c), scales)  ->  Mul(_Join(a, b, c), scales)
 */
#include "compute/elementwise.h"
#include "plan/fuse/fusions.h"
#include "plan/fuse/operands.h"
#include "plan/fuse/producer.h"

enum { MOST_PARTS = 50 };

/* Whether it is sure to join floats along their last axis, with some from each input. */
static bool joins_channels(const tfc_node *node) {
    if (!tfc_node_is(node, "ConcatV2") || node->outputs[0].dtype != TF_FLOAT)
        return false;
    const tfc_shape whole = node->outputs[0].shape;
    if (whole.rank < 2 || !tfc_shape_is_determined(whole) ||
        tfc_constant_axis(tfc_node_input(node, node->input_count - 1), whole.rank) != whole.rank - 1)
        return false;
    for (int i = 0; i < node->input_count - 1; i++) {
        const tfc_shape part = tfc_operand_shape(node, i);
        if (part.rank != whole.rank || tfc_shape_dim(part, -1) <= 0 ||
            !tfc_same_shape(tfc_leading_axes(part), tfc_leading_axes(whole)))
            return false;
    }
    return true;
}

static bool meets_channel_weights(const tfc_node *node) {
    for (const tfc_edge *use = node->uses; use; use = use->next_use) {
        if (use->input == TFC_CONTROL || use->to->input_count != 2 || !tfc_elementwise_of(use->to))
            continue;
        const tfc_output other = tfc_node_input(use->to, 1 - use->input);
        if (tfc_is_weight(other) &&
            tfc_shape_count(tfc_output_shape(other)) == tfc_shape_dim(node->outputs[0].shape, -1))
            return true;
    }
    return false;
}

static TF_Code fuse_join(tfc_rewrite *r, tfc_node *node) {
    if (!joins_channels(node) || node->input_count - 1 > MOST_PARTS || !meets_channel_weights(node))
        return TF_OK;
    tfc_output parts[MOST_PARTS];
    int count = 0;
    for (int i = 0, later = node->input_count - 2; later >= 0; i++, later--) {
        const tfc_node *inner = tfc_node_input(node, i).node;
        const bool opens = tfc_node_is(inner, "_Join") && count + inner->input_count + later <= MOST_PARTS;
        for (int j = 0; j < (opens ? inner->input_count : 1); j++)
            parts[count++] = opens ? tfc_node_input(inner, j) : tfc_node_input(node, i);
    }
    return tfc_replace_by_op(r, (tfc_output){node}, "_Join", count, parts,
                             TFC_ATTRS(TFC_INT_ATTR("M", count), TFC_NO_EPILOGUE_ATTRS));
}

TF_Code tfc_fuse_joins(tfc_rewrite *r) {
    return tfc_rewrite_each(r, fuse_join);
}
