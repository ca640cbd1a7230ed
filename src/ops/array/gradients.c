/* Gradients of the ops that move elements. Most move them back. */
#include "ops/array/gradients.h"

static tfc_output shape_in(tfc_builder *b, tfc_output x, tfc_output like) {
    return TFC_BUILD_WITH(b, "Shape", TFC_ATTRS(TFC_TYPE_ATTR("out_type", tfc_dtype_of(like))), x);
}

static tfc_output flattened(tfc_builder *b, tfc_output x) {
    return TFC_BUILD(b, "Reshape", x, tfc_ints(b, TFC_SHAPE(-1)));
}

static tfc_output sum_of_all(tfc_builder *b, tfc_output x) {
    return TFC_BUILD(b, "Sum", flattened(b, x), tfc_int(b, 0));
}

/* The [n, 2] matrix of two vectors. */
static tfc_output side_by_side(tfc_builder *b, tfc_output left, tfc_output right) {
    return TFC_BUILD_WITH(b, "Pack", TFC_ATTRS(TFC_INT_ATTR("axis", 1)), left, right);
}

/* A tensor of that shape whose elements count from 0. */
static tfc_output positions(tfc_builder *b, tfc_output shape) {
    return TFC_BUILD(b, "Reshape", tfc_count_to(b, TFC_BUILD(b, "Prod", shape, tfc_int(b, 0))), shape);
}

/* The inverse takes the same attributes and, after the data, the same inputs. */
static void undo(tfc_builder *b, tfc_grad *g, const char *inverse) {
    tfc_output *inputs = tfc_builder_alloc(b, (size_t)g->node->input_count, sizeof *inputs);
    if (!inputs)
        return;
    for (int i = 0; i < g->node->input_count; i++)
        inputs[i] = i == 0 ? g->dy[0] : g->x[i];
    g->dx[0] = tfc_build(b, inverse, tfc_shared_attrs(b, g->node, inverse), g->node->input_count, inputs);
}

void tfc_self_adjoint_grad(tfc_builder *b, tfc_grad *g) {
    undo(b, g, g->node->def->name);
}

void tfc_adjoint_pair_grad(tfc_builder *b, tfc_grad *g) {
    static const char *const pairs[][2] = {
        {"Diag", "DiagPart"},
        {"MatrixDiag", "MatrixDiagPart"},
        {"MirrorPad", "MirrorPadGrad"},
        {"SpaceToBatch", "BatchToSpace"},
        {"SpaceToBatchND", "BatchToSpaceND"},
        {"SpaceToDepth", "DepthToSpace"},
    };
    for (size_t i = 0; i < TFC_COUNT_OF(pairs); i++)
        for (int side = 0; side < 2; side++)
            if (tfc_node_is(g->node, pairs[i][side]))
                undo(b, g, pairs[i][1 - side]);
}

void tfc_reshape_grad(tfc_builder *b, tfc_grad *g) {
    g->dx[0] = tfc_reshape_like(b, g->dy[0], g->x[0]);
}

void tfc_transpose_grad(tfc_builder *b, tfc_grad *g) {
    tfc_output axes = TFC_BUILD(b, "FloorMod", tfc_cast(b, g->x[1], TF_INT32), TFC_BUILD(b, "Rank", g->x[0]));
    g->dx[0] = TFC_BUILD(b, "Transpose", g->dy[0], TFC_BUILD(b, "InvertPermutation", axes));
}

void tfc_roll_grad(tfc_builder *b, tfc_grad *g) {
    g->dx[0] = TFC_BUILD(b, "Roll", g->dy[0], TFC_BUILD(b, "Neg", g->x[1]), g->x[2]);
}

void tfc_fill_grad(tfc_builder *b, tfc_grad *g) {
    g->dx[1] = tfc_reshape_like(b, sum_of_all(b, g->dy[0]), g->x[1]);
}

void tfc_broadcast_to_grad(tfc_builder *b, tfc_grad *g) {
    g->dx[0] = tfc_unbroadcast(b, g->dy[0], g->x[0]);
}

/* Splits each axis into its repeats and its original extent, and sums over the former. */
void tfc_tile_grad(tfc_builder *b, tfc_grad *g) {
    tfc_output shape = flattened(b, side_by_side(b, g->x[1], shape_in(b, g->x[0], g->x[1])));
    tfc_output repeats = tfc_mul(b, tfc_count_to(b, TFC_BUILD(b, "Rank", g->x[0])), tfc_int(b, 2));
    g->dx[0] = TFC_BUILD(b, "Sum", TFC_BUILD(b, "Reshape", g->dy[0], shape), repeats);
}

void tfc_pack_grad(tfc_builder *b, tfc_grad *g) {
    tfc_attrs attrs = TFC_ATTRS(TFC_INT_ATTR("num", g->node->input_count),
                                TFC_INT_ATTR("axis", tfc_attr_int(g->node->attrs, "axis")));
    tfc_output first = TFC_BUILD_WITH(b, "Unpack", attrs, g->dy[0]);
    for (int i = 0; i < g->node->input_count; i++)
        g->dx[i] = tfc_sibling(first, i);
}

void tfc_unpack_grad(tfc_builder *b, tfc_grad *g) {
    g->dx[0] = tfc_build(b, "Pack", tfc_shared_attrs(b, g->node, "Pack"), g->node->output_count, g->dy);
}

void tfc_concat_grad(tfc_builder *b, tfc_grad *g) {
    int count = g->node->input_count - 1;
    tfc_output *inputs = tfc_builder_alloc(b, (size_t)count + 1, sizeof *inputs);
    if (!inputs)
        return;
    inputs[0] = tfc_cast(b, g->x[count], TF_INT32);
    for (int i = 0; i < count; i++)
        inputs[1 + i] = tfc_shape_of(b, g->x[i]);
    tfc_output offsets = tfc_build(b, "ConcatOffset", (tfc_attrs){0}, count + 1, inputs);
    for (int i = 0; i < count; i++)
        g->dx[i] = TFC_BUILD(b, "Slice", g->dy[0], tfc_sibling(offsets, i), inputs[1 + i]);
}

static tfc_output joined_outputs(tfc_builder *b, const tfc_grad *g, tfc_output axis) {
    int count = g->node->output_count;
    tfc_output *inputs = tfc_builder_alloc(b, (size_t)count + 1, sizeof *inputs);
    if (!inputs || count == 1)
        return g->dy[0];
    memcpy(inputs, g->dy, (size_t)count * sizeof *inputs);
    inputs[count] = axis;
    return tfc_build(b, "ConcatV2", (tfc_attrs){0}, count + 1, inputs);
}

void tfc_split_grad(tfc_builder *b, tfc_grad *g) {
    g->dx[1] = joined_outputs(b, g, g->x[0]);
}

void tfc_split_v_grad(tfc_builder *b, tfc_grad *g) {
    g->dx[0] = joined_outputs(b, g, g->x[2]);
}

void tfc_pad_grad(tfc_builder *b, tfc_grad *g) {
    tfc_output before = TFC_BUILD(b, "GatherV2", g->x[1], tfc_int(b, 0), tfc_int(b, 1));
    g->dx[0] = TFC_BUILD(b, "Slice", g->dy[0], before, shape_in(b, g->x[0], g->x[1]));
    if (g->node->input_count > 2)
        g->dx[2] = tfc_sub(b, sum_of_all(b, g->dy[0]), sum_of_all(b, g->dx[0]));
}

void tfc_slice_grad(tfc_builder *b, tfc_grad *g) {
    tfc_output begin = g->x[1], end = tfc_add(b, begin, shape_in(b, g->y[0], begin));
    g->dx[0] = TFC_BUILD(b, "Pad", g->dy[0], side_by_side(b, begin, tfc_sub(b, shape_in(b, g->x[0], begin), end)));
}

void tfc_strided_slice_grad(tfc_builder *b, tfc_grad *g) {
    g->dx[0] = TFC_BUILD_LIKE(b, g->node, "StridedSliceGrad", shape_in(b, g->x[0], g->x[1]), g->x[1], g->x[2], g->x[3],
                              g->dy[0]);
}

/* Numbers the slices that could be picked, picks those numbers alike, and sums the gradients by them. */
void tfc_gather_grad(tfc_builder *b, tfc_grad *g) {
    tfc_output axis = TFC_BUILD(b, "FloorMod", tfc_cast(b, g->x[2], TF_INT32), TFC_BUILD(b, "Rank", g->x[0]));
    tfc_output leading_axes = tfc_count_to(b, tfc_add(b, axis, tfc_int(b, 1)));
    tfc_output slices = positions(b, TFC_BUILD(b, "GatherV2", tfc_shape_of(b, g->x[0]), leading_axes, tfc_int(b, 0)));
    tfc_output picked = TFC_BUILD_LIKE(b, g->node, "GatherV2", slices, g->x[1], axis);
    g->dx[0] = tfc_reshape_like(b, TFC_BUILD(b, "UnsortedSegmentSum", g->dy[0], picked, TFC_BUILD(b, "Size", slices)),
                                g->x[0]);
}

void tfc_gather_nd_grad(tfc_builder *b, tfc_grad *g) {
    tfc_output shape = tfc_cast(b, tfc_shape_of(b, g->x[0]), tfc_dtype_of(g->x[1]));
    g->dx[0] = TFC_BUILD_LIKE(b, g->node, "ScatterNd", g->x[1], g->dy[0], shape);
}

void tfc_scatter_nd_grad(tfc_builder *b, tfc_grad *g) {
    g->dx[1] = TFC_BUILD_LIKE(b, g->node, "GatherNd", g->dy[0], g->x[0]);
}

void tfc_scatter_nd_add_grad(tfc_builder *b, tfc_grad *g) {
    g->dx[0] = g->dy[0];
    g->dx[2] = TFC_BUILD_LIKE(b, g->node, "GatherNd", g->dy[0], g->x[1]);
}

void tfc_partition_grad(tfc_builder *b, tfc_grad *g) {
    int count = g->node->output_count;
    tfc_output origins =
        TFC_BUILD_LIKE(b, g->node, "DynamicPartition", positions(b, tfc_shape_of(b, g->x[1])), g->x[1]);
    tfc_output *inputs = tfc_builder_alloc(b, (size_t)count, 2 * sizeof *inputs);
    if (!inputs)
        return;
    for (int i = 0; i < count; i++) {
        inputs[i] = tfc_sibling(origins, i);
        inputs[count + i] = g->dy[i];
    }
    tfc_output rows = tfc_build(b, "DynamicStitch", TFC_ATTRS(TFC_INT_ATTR("N", count)), 2 * count, inputs);
    g->dx[0] = tfc_reshape_like(b, rows, g->x[0]);
}

/* As in TensorFlow, a row that a later one overwrites gets its gradient all the same. */
void tfc_stitch_grad(tfc_builder *b, tfc_grad *g) {
    int count = g->node->input_count / 2;
    for (int i = 0; i < count; i++)
        g->dx[count + i] = TFC_BUILD(b, "GatherV2", g->dy[0], g->x[i], tfc_int(b, 0));
}
