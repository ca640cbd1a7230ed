/* A model of doubles that gives its own gradient, as one of forces does, takes an activation and its derivative of the
 * same numbers. One op gives both:
 *
 *     Softplus(x), Sigmoid(x)                                      ->   _SoftplusWithSlope(x)
 *     x * s, s * (1 + x * (1 - s)), where s is Sigmoid(x)          ->   _SwishWithSlope(x)
 *
 * Each result is replaced by a node of its own. Those are then merged as duplicates, unless they wait for different
 * things. */
#include "plan/edit.h"
#include "plan/fuse/fusions.h"
#include "plan/fuse/operands.h"

enum { MOST_USES = 16 }; /* That are looked at. */

static TF_Code replace_both(tfc_rewrite *r, const char *type, tfc_output x, tfc_node *value, tfc_node *slope) {
    tfc_node *const old[] = {value, slope};
    for (int i = 0; i < 2; i++) {
        tfc_output fused = {.index = i};
        TFC_TRY(tfc_add_op(r, type, 1, &x, (tfc_attrs){0}, &fused.node));
        TFC_TRY(tfc_replace(r, (tfc_output){old[i]}, fused));
    }
    return TF_OK;
}

static tfc_output other_operand(const tfc_edge *use) {
    return tfc_node_input(use->to, 1 - use->input);
}

static bool is_product_with(const tfc_edge *use, tfc_output factor) {
    return use && tfc_node_is(use->to, "Mul") && tfc_output_equal(other_operand(use), factor);
}

/* The node of s * (1 + x * (1 - s)), if that use of s is the innermost; otherwise NULL. */
static tfc_node *swish_slope_from(const tfc_edge *use, tfc_output x, tfc_output s) {
    if (!tfc_node_is(use->to, "Sub") || !tfc_operand_is(use->to, 0, 1))
        return NULL;
    const tfc_edge *scaled = tfc_sole_use((tfc_output){use->to});
    const tfc_edge *raised = is_product_with(scaled, x) ? tfc_sole_use((tfc_output){scaled->to}) : NULL;
    if (!raised || (!tfc_node_is(raised->to, "AddV2") && !tfc_node_is(raised->to, "Add")) ||
        !tfc_operand_is(raised->to, 1 - raised->input, 1))
        return NULL;
    const tfc_edge *slope = tfc_sole_use((tfc_output){raised->to});
    return is_product_with(slope, s) ? slope->to : NULL;
}

/* It holds back if anything else needs the sigmoid, which would then be worked out twice. */
static TF_Code fuse_swish(tfc_rewrite *r, tfc_output x, tfc_output s) {
    tfc_node *value = NULL, *slope = NULL;
    if (s.node->data_use_count != 3)
        return TF_OK;
    for (const tfc_edge *use = NULL; (use = tfc_next_use(s, use));) {
        if (is_product_with(use, x))
            value = use->to;
        else if (!slope)
            slope = swish_slope_from(use, x, s);
    }
    return value && slope ? replace_both(r, "_SwishWithSlope", x, value, slope) : TF_OK;
}

static TF_Code fuse_around_sigmoid(tfc_rewrite *r, tfc_node *node) {
    if (!tfc_node_is(node, "Sigmoid") || node->outputs[0].dtype != TF_DOUBLE)
        return TF_OK;
    const tfc_output x = tfc_node_input(node, 0);
    const tfc_edge *use = NULL;
    for (int i = 0; i < MOST_USES && (use = tfc_next_use(x, use)); i++)
        if (tfc_node_is(use->to, "Softplus"))
            return replace_both(r, "_SoftplusWithSlope", x, use->to, node);
    return fuse_swish(r, x, (tfc_output){node});
}

TF_Code tfc_share_slopes(tfc_rewrite *r) {
    return TFC_TYPE_KERNELS && r->runtime->isa->sloped_loops ? tfc_rewrite_each(r, fuse_around_sigmoid) : TF_OK;
}
