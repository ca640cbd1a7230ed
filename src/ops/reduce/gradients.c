/* Gradients of reductions, running sums and segment reductions. */
#include "ops/reduce/gradients.h"

/* A result of the reduction, or its gradient, with the reduced axes back in place with a size of 1. */
static tfc_output with_kept_axes(tfc_builder *b, const tfc_grad *g, tfc_output reduced) {
    if (tfc_attr_bool(g->node->attrs, "keep_dims"))
        return reduced;
    tfc_output rank = TFC_BUILD(b, "Rank", g->x[0]), one = tfc_int(b, 1);
    tfc_output axes = TFC_BUILD(b, "FloorMod", tfc_cast(b, g->x[1], TF_INT32), TFC_BUILD(b, "Maximum", rank, one));
    tfc_output matches =
        TFC_BUILD(b, "Equal", TFC_BUILD(b, "Reshape", axes, tfc_ints(b, TFC_SHAPE(-1, 1))), tfc_count_to(b, rank));
    tfc_output is_reduced = TFC_BUILD(b, "Any", matches, tfc_int(b, 0));
    return TFC_BUILD(b, "Reshape", reduced, TFC_BUILD(b, "SelectV2", is_reduced, one, tfc_shape_of(b, g->x[0])));
}

static tfc_output spread(tfc_builder *b, const tfc_grad *g, tfc_output reduced) {
    return TFC_BUILD(b, "BroadcastTo", with_kept_axes(b, g, reduced), tfc_shape_of(b, g->x[0]));
}

/* 1 where the two are equal and 0 elsewhere, in their own type. */
static tfc_output ones_where_equal(tfc_builder *b, tfc_output x, tfc_output y) {
    return tfc_cast(b, TFC_BUILD(b, "Equal", x, y), tfc_dtype_of(x));
}

void tfc_sum_grad(tfc_builder *b, tfc_grad *g) {
    g->dx[0] = spread(b, g, g->dy[0]);
}

void tfc_mean_grad(tfc_builder *b, tfc_grad *g) {
    tfc_output means = TFC_BUILD(b, "Maximum", TFC_BUILD(b, "Size", g->y[0]), tfc_int(b, 1));
    tfc_output terms = tfc_div(b, TFC_BUILD(b, "Size", g->x[0]), means);
    g->dx[0] = spread(b, g, tfc_div(b, g->dy[0], tfc_cast(b, terms, tfc_dtype_of(g->dy[0]))));
}

/* Ties share the gradient equally. */
void tfc_extreme_grad(tfc_builder *b, tfc_grad *g) {
    tfc_output winners = ones_where_equal(b, g->x[0], with_kept_axes(b, g, g->y[0]));
    tfc_output shares = tfc_div(b, winners, tfc_reduce_keeping(b, "Sum", winners, g->x[1]));
    g->dx[0] = tfc_mul(b, shares, with_kept_axes(b, g, g->dy[0]));
}

/* The product of the other factors, which is zero if one of them is, and otherwise needs no division by zero. */
void tfc_prod_grad(tfc_builder *b, tfc_grad *g) {
    tfc_output zeros = ones_where_equal(b, g->x[0], tfc_number(b, g->x[0], 0)), factors = tfc_add(b, g->x[0], zeros);
    tfc_output others = tfc_div(b, tfc_reduce_keeping(b, "Prod", factors, g->x[1]), factors);
    tfc_output has_no_other_zero = ones_where_equal(b, zeros, tfc_reduce_keeping(b, "Sum", zeros, g->x[1]));
    g->dx[0] = tfc_mul(b, with_kept_axes(b, g, g->dy[0]), tfc_conjugate(b, tfc_mul(b, others, has_no_other_zero)));
}

void tfc_l2_loss_grad(tfc_builder *b, tfc_grad *g) {
    g->dx[0] = tfc_mul(b, g->x[0], g->dy[0]);
}

void tfc_cumsum_grad(tfc_builder *b, tfc_grad *g) {
    tfc_attrs backwards = TFC_ATTRS(TFC_BOOL_ATTR("exclusive", tfc_attr_bool(g->node->attrs, "exclusive")),
                                    TFC_BOOL_ATTR("reverse", !tfc_attr_bool(g->node->attrs, "reverse")));
    g->dx[0] = TFC_BUILD_WITH(b, "Cumsum", backwards, g->dy[0], g->x[1]);
}

/* The row of each segment id, or zeros for a negative one. */
static tfc_output rows_of_segments(tfc_builder *b, tfc_output rows, tfc_output ids) {
    tfc_output first_axis = tfc_int(b, 0),
               zeros = TFC_BUILD(b, "ZerosLike", tfc_reduce_keeping(b, "Sum", rows, first_axis));
    tfc_output shifted = tfc_add(b, TFC_BUILD(b, "Maximum", ids, tfc_number(b, ids, -1)), tfc_number(b, ids, 1));
    return TFC_BUILD(b, "GatherV2", TFC_BUILD(b, "ConcatV2", zeros, rows, first_axis), shifted, first_axis);
}

void tfc_segment_sum_grad(tfc_builder *b, tfc_grad *g) {
    g->dx[0] = rows_of_segments(b, g->dy[0], g->x[1]);
}

void tfc_segment_extreme_grad(tfc_builder *b, tfc_grad *g) {
    tfc_output winners = ones_where_equal(b, g->x[0], rows_of_segments(b, g->y[0], g->x[1]));
    tfc_output shares = tfc_div(b, g->dy[0], TFC_BUILD(b, "UnsortedSegmentSum", winners, g->x[1], g->x[2]));
    g->dx[0] = tfc_mul(b, winners, rows_of_segments(b, shares, g->x[1]));
}
