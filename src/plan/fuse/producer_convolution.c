/* Takes explicit padding into a convolution, and recovers a dilated one from its spelling with SpaceToBatchND. */
#include "kernels/kept.h"
#include "plan/fuse/producer.h"
#include "plan/fuse/views.h"

enum { MOST_AXES = TFC_WINDOW_AXES + 2 };

/* The attributes of a fused convolution, for each axis of the image. */
typedef struct geometry {
    int rank;
    int64_t strides[MOST_AXES], dilations[MOST_AXES], paddings[MOST_AXES][2];
    tfc_bytes padding;
} geometry;

typedef struct conv_kind {
    const char *type, *fused_type;
    int input_count;
} conv_kind;

static const conv_kind kinds[] = {
    {"Conv2D", "_Conv", 2},
    {"Conv3D", "_Conv", 2},
    {"Conv", "_Conv", 2},
    {"DepthwiseConv2dNative", "_DepthwiseConv", 2},
    {"Conv2DBackpropInput", "_TransposedConv", 3},
    {"Conv3DBackpropInputV2", "_TransposedConv", 3},
};

static const conv_kind *kind_of(const tfc_node *node) {
    for (size_t i = 0; i < TFC_COUNT_OF(kinds); i++)
        if (tfc_node_is(node, kinds[i].type))
            return &kinds[i];
    return NULL;
}

static bool read_geometry(const tfc_node *node, geometry *g) {
    tfc_window_spec spec;
    TF_Status status = {0};
    tfc_infer c = {.node = node, .attrs = node->attrs, .status = &status};
    g->rank = tfc_attr_list(node->attrs, "strides", TF_ATTR_INT).count;
    const bool is_valid = g->rank == node->outputs[0].shape.rank && g->rank >= 4 && g->rank <= MOST_AXES &&
                          tfc_read_window_spec(&c, g->rank - 2, &spec) == TF_OK;
    tfc_status_clear(&status);
    if (!is_valid || spec.channels_first)
        return false;
    g->padding = tfc_attr_string(node->attrs, "padding");
    for (int axis = 0; axis < g->rank; axis++) {
        const bool is_spatial = axis > 0 && axis <= spec.rank;
        g->strides[axis] = is_spatial ? spec.stride[axis - 1] : 1;
        g->dilations[axis] = is_spatial ? spec.dilation[axis - 1] : 1;
        g->paddings[axis][0] = is_spatial ? spec.before[axis - 1] : 0;
        g->paddings[axis][1] = is_spatial ? spec.after[axis - 1] : 0;
    }
    return true;
}

static bool has_padding(const geometry *g, const char *padding) {
    return strcmp(g->padding.data, padding) == 0;
}

/* Reads an input that is a constant of `count` integers, each of them small and not negative. */
static bool read_sizes(const tfc_node *node, int input, int count, int64_t *out) {
    const tfc_tensor *value = tfc_constant_of(tfc_node_input(node, input));
    if (!value || value->count != (size_t)count)
        return false;
    for (int i = 0; i < count; i++) {
        out[i] = tfc_tensor_int(value, (size_t)i);
        if (out[i] < 0 || out[i] > UINT16_MAX)
            return false;
    }
    return true;
}

static bool pads_with_zeros(const tfc_node *node) {
    const tfc_tensor *filler = tfc_node_is(node, "PadV2") ? tfc_constant_of(tfc_node_input(node, 2)) : NULL;
    return tfc_node_is(node, "Pad") || (filler && filler->count == 1 && tfc_tensor_real(filler, 0) == 0);
}

static void take_pad(tfc_producer *p, geometry *g) {
    const tfc_node *pad = p->inputs[0].node;
    int64_t amounts[2 * MOST_AXES] = {0};
    if (has_padding(g, "SAME") || !pads_with_zeros(pad) || pad->outputs[0].shape.rank != g->rank ||
        !read_sizes(pad, 1, 2 * g->rank, amounts) ||
        amounts[0] + amounts[1] + amounts[2 * g->rank - 2] + amounts[2 * g->rank - 1] != 0)
        return;
    for (int i = 0; i < 2 * g->rank; i++)
        g->paddings[i / 2][i % 2] += amounts[i];
    g->padding = tfc_bytes_of("EXPLICIT");
    p->inputs[0] = tfc_node_input(pad, 0);
}

/* A 1-D convolution is spelled as a 2-D one of height 1. Whether the node adds or removes that axis. */
static bool changes_height(const tfc_rewrite *r, const tfc_node *node, bool adds) {
    if (!tfc_is_sure_reshape(r, node))
        return false;
    const tfc_shape in = tfc_operand_shape(node, 0), out = node->outputs[0].shape;
    const tfc_shape flat = adds ? in : out;
    return flat.rank == 3 && tfc_same_shape(adds ? out : in, TFC_SHAPE(flat.dims[0], 1, flat.dims[1], flat.dims[2]));
}

/* Whether the padded image may be taken to divide into whole blocks, without which `spread` has to fail. A size that
 * depends on data is taken on trust, because a graph whose paddings are constant was built for one size. */
static bool divides_into_blocks(const tfc_rewrite *r, const tfc_node *spread, int count, const int64_t *blocks,
                                const int64_t *pads) {
    tfc_symbols *symbols = r->graph->symbols;
    const tfc_shape image = tfc_operand_shape(spread, 0), parts = spread->outputs[0].shape;
    bool divides = parts.rank > count;
    for (int i = 0; divides && i < count; i++) {
        const int64_t size = tfc_shape_dim(image, 1 + i), margins = pads[2 * i] + pads[2 * i + 1];
        const int64_t padded = tfc_combine_dims(symbols, TFC_SIZE_ADD, size, margins);
        const int64_t covered = tfc_combine_dims(symbols, TFC_SIZE_MULTIPLY, parts.dims[1 + i], blocks[i]);
        const bool is_determined = padded != TFC_UNKNOWN && covered != TFC_UNKNOWN;
        divides = is_determined ? tfc_assume_equal(symbols, padded, covered) : !r->planning->is_cautious;
    }
    return divides;
}

/* Gives `g` the dilation and padding that the pair amounts to, for its last `count` spatial axes. */
static bool read_dilation(const tfc_rewrite *r, const tfc_node *spread, const tfc_node *gather, int count,
                          geometry *g) {
    int64_t blocks[TFC_WINDOW_AXES], same_blocks[TFC_WINDOW_AXES], pads[2 * TFC_WINDOW_AXES],
        crops[2 * TFC_WINDOW_AXES];
    if (!tfc_node_is(spread, "SpaceToBatchND") || !tfc_node_is(gather, "BatchToSpaceND") ||
        !read_sizes(spread, 1, count, blocks) || !read_sizes(gather, 1, count, same_blocks) ||
        !read_sizes(spread, 2, 2 * count, pads) || !read_sizes(gather, 2, 2 * count, crops))
        return false;
    for (int axis = 0; axis < g->rank; axis++)
        if (g->strides[axis] != 1 || g->dilations[axis] != 1)
            return false;
    for (int i = 0; i < 2 * count; i++) {
        const int axis = g->rank - 1 - count + i / 2;
        if (blocks[i / 2] != same_blocks[i / 2] || blocks[i / 2] == 0 || crops[i] > pads[i])
            return false;
        g->paddings[axis][i % 2] = pads[i] - crops[i];
    }
    memcpy(g->dilations + g->rank - 1 - count, blocks, (size_t)count * sizeof *blocks);
    g->padding = tfc_bytes_of("EXPLICIT");
    return divides_into_blocks(r, spread, count, blocks, pads);
}

static TF_Code take_dilation(tfc_rewrite *r, tfc_producer *p, geometry *g) {
    const tfc_node *spread = p->inputs[0].node;
    const tfc_edge *use = tfc_sole_use(p->tail);
    const bool is_flat = use && changes_height(r, spread, true) && changes_height(r, use->to, false);
    if (is_flat) {
        spread = tfc_node_input(spread, 0).node;
        use = tfc_sole_use((tfc_output){use->to, 0});
    }
    geometry dilated = *g;
    if (!use || !has_padding(g, "VALID") || !read_dilation(r, spread, use->to, g->rank - 2 - is_flat, &dilated))
        return TF_OK;
    const tfc_shape image = tfc_operand_shape(spread, 0);
    if (is_flat && (!tfc_shape_is_determined(image) || !tfc_shape_is_determined(use->to->outputs[0].shape)))
        return TF_OK;
    *g = dilated;
    p->inputs[0] = tfc_node_input(spread, 0);
    p->tail = (tfc_output){use->to, 0};
    if (!is_flat)
        return TF_OK;
    return tfc_add_reshape(r, p->inputs[0], TFC_SHAPE(image.dims[0], 1, image.dims[1], image.dims[2]), &p->inputs[0]);
}

TF_Code tfc_match_convolution(tfc_rewrite *r, tfc_region *region, tfc_node *node, tfc_producer *out) {
    const conv_kind *kind = kind_of(node);
    if (!kind)
        return TF_OK;
    geometry *g = tfc_region_new(region, geometry, 1);
    if (!g)
        return tfc_out_of_memory(r->status);
    const bool is_transposed = kind->input_count == 3;
    const tfc_shape filter = tfc_operand_shape(node, 1);
    if (!read_geometry(node, g) || filter.rank != g->rank || (is_transposed && tfc_operand_dtype(node, 0) != TF_INT32))
        return TF_OK;
    *out = (tfc_producer){kind->fused_type, kind->input_count, TFC_PRODUCER_ATTRS, .tail = {node, 0}};
    tfc_list_inputs(node, out->inputs);
    if (!is_transposed) {
        if (TFC_KEEPS(SpaceToBatchND))
            TFC_TRY(take_dilation(r, out, g));
        take_pad(out, g);
    }
    const tfc_attr attrs[TFC_PRODUCER_ATTRS] = {
        TFC_INTS_ATTR("strides", g->rank, g->strides),
        TFC_INTS_ATTR("dilations", g->rank, g->dilations),
        TFC_INTS_ATTR("explicit_paddings", has_padding(g, "EXPLICIT") ? 2 * g->rank : 0, &g->paddings[0][0]),
        {"padding", {TF_ATTR_STRING, false, 1, .strings = &g->padding}},
    };
    memcpy(out->attrs, attrs, sizeof attrs);
    return TF_OK;
}

bool tfc_is_pointwise_conv(const tfc_node *node) {
    if (!tfc_node_is(node, "_Conv") || tfc_attr_is(node->attrs, "padding", "EXPLICIT"))
        return false;
    const tfc_shape filter = tfc_operand_shape(node, 1);
    return filter.rank == TFC_IMAGE_RANK && filter.dims[0] == 1 && filter.dims[1] == 1;
}

bool tfc_has_strides(const tfc_node *conv) {
    const int64_t *strides = tfc_attr_list(conv->attrs, "strides", TF_ATTR_INT).ints;
    return strides[1] > 1 || strides[2] > 1;
}
