/* Joins fused convolutions whose filters all fit in the cache, if the images between them would not stay there: because
 * they are too large, or because threads would pass them from core to core. */
#include "ops/conv/convolution.h"
#include "plan/fuse/fusions.h"

enum {
    LEAST_IMAGE_FLOATS = 96 * 1024,
    LEAST_SHARED_FLOATS = 4096,
    MOST_FILTER_FLOATS = 64 * 1024,
    MOST_FILTER_SIDE = 11,
    LEAST_ROWS_PER_THREAD = 12,
    ROWS_PER_OVERLAP = 3, /* A thread's strip has this many for each that its neighbour computes too. */
};

static bool has_plain_window(const tfc_node *node, tfc_shape filter) {
    const tfc_attr_value dilations = tfc_attr_list(node->attrs, "dilations", TF_ATTR_INT);
    const tfc_attr_value paddings = tfc_attr_list(node->attrs, "explicit_paddings", TF_ATTR_INT);
    for (int i = 0; i < 2; i++) {
        const int axis = i + 1;
        const int64_t padding = paddings.count ? TFC_MAX(paddings.ints[2 * axis], paddings.ints[2 * axis + 1]) : 0;
        if (filter.dims[i] > MOST_FILTER_SIDE || dilations.ints[axis] != 1 || padding >= filter.dims[i])
            return false;
    }
    return true;
}

/* Bands are too short for Winograd's method, which gains more. */
static bool may_suit_winograd(const tfc_node *node, tfc_shape filter) {
    return tfc_node_is(node, "_Conv") && filter.dims[0] == 3 && filter.dims[1] == 3 && filter.dims[2] > 4 &&
           tfc_attr_list(node->attrs, "strides", TF_ATTR_INT).ints[1] == 1;
}

static int64_t rows_per_thread(const tfc_rewrite *r, const tfc_node *node) {
    return node->outputs[0].shape.dims[0] * node->outputs[0].shape.dims[1] / tfc_pool_width(r->runtime->pool);
}

/* The filter of a node that can be a stage, or NULL. */
static const tfc_tensor *stage_filter(const tfc_rewrite *r, const tfc_node *node) {
    if (!tfc_node_is(node, "_Conv") && !tfc_node_is(node, "_DepthwiseConv"))
        return NULL;
    const tfc_tensor *filter = tfc_constant_of(tfc_node_input(node, 1));
    const tfc_shape input = tfc_output_fact(tfc_node_input(node, 0))->shape, output = node->outputs[0].shape;
    if (!filter || output.rank != 4 || tfc_shape_count(input) <= 0 || tfc_shape_count(output) <= 0 ||
        rows_per_thread(r, node) < LEAST_ROWS_PER_THREAD)
        return NULL;
    return has_plain_window(node, filter->shape) && !may_suit_winograd(node, filter->shape) ? filter : NULL;
}

/* The node that it pays to feed from the cache, or NULL. */
static tfc_node *next_stage(const tfc_rewrite *r, tfc_node *node) {
    const tfc_edge *use = tfc_sole_use((tfc_output){node, 0});
    const int64_t least = tfc_pool_width(r->runtime->pool) > 1 ? LEAST_SHARED_FLOATS : LEAST_IMAGE_FLOATS;
    return use && use->input == 0 && tfc_shape_count(node->outputs[0].shape) >= least ? use->to : NULL;
}

static TF_Code join(tfc_rewrite *r, tfc_node *first) {
    tfc_func_ref stages[TFC_MOST_CHAINED];
    tfc_output inputs[1 + 2 * TFC_MOST_CHAINED], last = {0};
    int count = 0, input_count = 0;
    size_t filter_floats = 0;
    int64_t overlap = 0; /* In rows of the latest stage, roughly. */
    for (tfc_node *node = first; node && count < TFC_MOST_CHAINED; node = next_stage(r, node)) {
        const tfc_tensor *filter = stage_filter(r, node);
        if (!filter || (filter_floats += filter->count) > MOST_FILTER_FLOATS)
            break;
        if (count > 0 && tfc_pool_width(r->runtime->pool) > 1)
            overlap =
                (overlap + filter->shape.dims[0] / 2) / tfc_attr_list(node->attrs, "strides", TF_ATTR_INT).ints[1];
        if (overlap * ROWS_PER_OVERLAP > rows_per_thread(r, node))
            break;
        for (int i = count > 0; i < node->input_count; i++)
            inputs[input_count++] = tfc_node_input(node, i);
        stages[count++] = (tfc_func_ref){node->def->name, node->attrs};
        last.node = node;
    }
    if (count < 2)
        return TF_OK;
    const tfc_attr list = {"stages", {TF_ATTR_FUNC, true, count, .funcs = stages}};
    tfc_output chain = {0};
    TFC_TRY(tfc_add_op(r, "_ConvChain", input_count, inputs, (tfc_attrs){1, &list}, &chain.node));
    return tfc_replace(r, last, chain);
}

TF_Code tfc_chain_convolutions(tfc_rewrite *r) {
    return r->runtime->float_blas ? TF_OK : tfc_rewrite_each(r, join);
}
