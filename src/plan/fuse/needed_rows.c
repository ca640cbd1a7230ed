/* Where a slice keeps only some rows of a tensor, the layers before it that treat each row alone compute only those. A
 * row is the last axis. So a classifier's last block runs on its one token, and the end of a ResNet's stage on the
 * pixels that the next one's stride selects.
 *
 *     StridedSlice(_Product(_LayerNorm(x), w, r))   ->   _Product(_LayerNorm(StridedSlice(x)), w, StridedSlice(r))
 *     StridedSlice(_Conv(x, w))                     ->   _Conv(x, w) with the slice's strides
 */
#include "compute/elementwise.h"
#include "plan/fuse/fusions.h"
#include "plan/fuse/operands.h"
#include "plan/fuse/producer.h"
#include "plan/fuse/views.h"

enum { MOST_MEMBERS = 32, MOST_RANK = 6, MOST_INPUTS = 16 };

/* What a member does with one of its inputs. */
typedef enum role { UNFIT, BY_ROWS, WHOLE } role;

/* The members are the nodes whose other rows nothing needs. */
typedef struct selection {
    tfc_rewrite *r;
    tfc_node *slice;
    tfc_shape shape; /* Of the slice's input. Every member has these rows, in some shape. */
    bool is_regular; /* It takes every so many pixels of an image, and `strides` says how many. */
    int64_t strides[TFC_IMAGE_RANK];
    int count;
    tfc_node *members[MOST_MEMBERS];
    tfc_output selected[MOST_MEMBERS]; /* What stands for the needed rows of each, once it is made. */
} selection;

static const int64_t *ints_of(const tfc_node *node, const char *name) {
    return tfc_attr_list(node->attrs, name, TF_ATTR_INT).ints;
}

/* ---- Which nodes can do without the other rows ---- */

/* The label of the product's depth, if it takes each row of its first input through one matrix; otherwise 0. */
static char depth_label(const tfc_node *product) {
    const char *left = tfc_attr_string(product->attrs, "equation").data, *right = strchr(left, ',') + 1;
    const size_t leading = (size_t)(right - left) - 2;
    if (right - left < 2 || strcspn(right, ".-") != 2 || right[2] != '-' || right[0] == right[1])
        return 0;
    const char depth = left[leading], column = right[right[0] == depth], *result = right + 4;
    const bool has_depth = right[0] == depth || right[1] == depth;
    if (!has_depth || memchr(left, depth, leading) || memchr(left, column, leading))
        return 0;
    return strncmp(left, result, leading) == 0 && result[leading] == column && !result[leading + 1] ? depth : 0;
}

static role first_input_role(const selection *s, const tfc_node *node) {
    const tfc_shape shape = node->outputs[0].shape;
    if (tfc_is_sure_reshape(s->r, node))
        return tfc_shape_dim(tfc_operand_shape(node, 0), -1) == tfc_shape_dim(shape, -1) ? BY_ROWS : UNFIT;
    if (tfc_node_is(node, "_LayerNorm"))
        return tfc_attr_int(node->attrs, "axes") == 1 ? BY_ROWS : UNFIT;
    if (tfc_node_is(node, "_Product"))
        return depth_label(node) ? BY_ROWS : UNFIT;
    if (!tfc_node_is(node, "_Conv") || !s->is_regular || shape.rank != TFC_IMAGE_RANK ||
        !tfc_same_shape(tfc_shape_slice(shape, 0, 3), tfc_shape_slice(s->shape, 0, 3)) || tfc_has_strides(node) ||
        !tfc_shape_is_known(tfc_operand_shape(node, 1)))
        return UNFIT;
    return tfc_is_pointwise_conv(node) ? BY_ROWS : WHOLE;
}

static role role_of(const selection *s, const tfc_node *node, int input) {
    const tfc_shape result = node->outputs[0].shape, operand = tfc_operand_shape(node, input);
    if (tfc_elementwise_of(node)) {
        if (tfc_operand_dtype(node, input) != TF_FLOAT)
            return UNFIT;
        if (tfc_same_shape(operand, result))
            return BY_ROWS;
        const bool broadcasts = node->op->shape == tfc_broadcast_shape && operand.rank >= 0 && operand.rank <= 1;
        return broadcasts ? WHOLE : UNFIT;
    }
    if (input == 0)
        return first_input_role(s, node);
    if (input == 1 || !tfc_is_producer(node))
        return WHOLE;
    /* An epilogue's operand repeats along the flattened result, unless it is a vector that describes a grid. */
    const int64_t period = tfc_shape_count(operand);
    if (period > 0 && tfc_shape_dim(result, -1) % period == 0)
        return WHOLE;
    const bool has_rows = operand.rank > 1 && tfc_shape_is_determined(operand);
    return has_rows && tfc_same_count(s->r, operand, result) ? BY_ROWS : UNFIT;
}

static int member_index(const selection *s, const tfc_node *node) {
    for (int i = 0; i < s->count; i++)
        if (s->members[i] == node)
            return i;
    return -1;
}

static bool can_join(const selection *s, const tfc_node *node) {
    if (node->output_count != 1 || node->input_count == 0 || node->input_count > MOST_INPUTS ||
        node->data_use_count > MOST_MEMBERS || s->count == MOST_MEMBERS || member_index(s, node) >= 0)
        return false;
    const tfc_shape shape = node->outputs[0].shape;
    if (!tfc_shape_is_determined(shape) || shape.rank < 1 || tfc_shape_dim(shape, -1) <= 0 ||
        !tfc_same_count(s->r, tfc_leading_axes(shape), tfc_leading_axes(s->shape)))
        return false;
    for (const tfc_edge *use = node->uses; use; use = use->next_use)
        if (use != &s->slice->inputs[0] &&
            (use->input == TFC_CONTROL || member_index(s, use->to) < 0 || role_of(s, use->to, use->input) != BY_ROWS))
            return false;
    for (int i = 0; i < node->input_count; i++)
        if (role_of(s, node, i) == UNFIT)
            return false;
    return true;
}

/* A node joins when the last of its users has. Returns whether any that did is a product or a convolution. */
static bool collect_members(selection *s, tfc_node *node) {
    if (!can_join(s, node))
        return false;
    s->members[s->count++] = node;
    bool saves_work = tfc_is_producer(node);
    for (int i = 0; i < node->input_count; i++)
        saves_work |= collect_members(s, tfc_node_input(node, i).node);
    return saves_work;
}

/* ---- The same nodes on fewer rows ---- */

/* Padding that does not depend on the strides, so that each pixel stays where it was. */
static TF_Code add_strided_conv(const selection *s, const tfc_node *conv, const tfc_output *inputs, tfc_output *out) {
    int64_t paddings[TFC_IMAGE_RANK][2] = {{0}};
    if (tfc_attr_is(conv->attrs, "padding", "EXPLICIT"))
        memcpy(paddings, ints_of(conv, "explicit_paddings"), sizeof paddings);
    for (int axis = 1; axis <= 2 && tfc_attr_is(conv->attrs, "padding", "SAME"); axis++) {
        const int64_t total = (tfc_operand_shape(conv, 1).dims[axis - 1] - 1) * ints_of(conv, "dilations")[axis];
        paddings[axis][0] = total / 2;
        paddings[axis][1] = total - total / 2;
    }
    return tfc_add_variant(s->r, conv, conv->input_count, inputs,
                           TFC_ATTRS(TFC_INTS_ATTR("strides", TFC_IMAGE_RANK, s->strides),
                                     TFC_STRING_ATTR("padding", "EXPLICIT"),
                                     TFC_INTS_ATTR("explicit_paddings", 2 * TFC_IMAGE_RANK, &paddings[0][0])),
                           out);
}

static TF_Code add_slice(const selection *s, tfc_output value, int64_t row_length, tfc_output *out) {
    int64_t dims[MOST_RANK];
    memcpy(dims, s->shape.dims, (size_t)s->shape.rank * sizeof *dims);
    dims[s->shape.rank - 1] = row_length;
    tfc_output inputs[] = {value, tfc_node_input(s->slice, 1), tfc_node_input(s->slice, 2),
                           tfc_node_input(s->slice, 3)};
    TFC_TRY(tfc_add_reshape(s->r, value, (tfc_shape){s->shape.rank, dims}, &inputs[0]));
    return tfc_add_variant(s->r, s->slice, s->slice->input_count, inputs, (tfc_attrs){0}, out);
}

static TF_Code select_rows(selection *s, tfc_output value, int64_t row_length, tfc_output *out);

static TF_Code add_member(selection *s, const tfc_node *node, tfc_output *out) {
    tfc_output inputs[MOST_INPUTS] = {{0}};
    for (int i = 0; i < node->input_count; i++) {
        inputs[i] = tfc_node_input(node, i);
        const tfc_shape rows = i == 0 ? tfc_operand_shape(node, 0) : node->outputs[0].shape;
        if (role_of(s, node, i) == BY_ROWS)
            TFC_TRY(select_rows(s, inputs[i], tfc_shape_dim(rows, -1), &inputs[i]));
    }
    *out = inputs[0];
    if (tfc_is_sure_reshape(s->r, node))
        return TF_OK;
    if (tfc_node_is(node, "_Conv") && !tfc_is_pointwise_conv(node))
        return add_strided_conv(s, node, inputs, out);
    if (!tfc_node_is(node, "_Product"))
        return tfc_add_variant(s->r, node, node->input_count, inputs, (tfc_attrs){0}, out);
    /* The slice may have dropped axes that the equation names. */
    const bool is_transposed = strchr(tfc_attr_string(node->attrs, "equation").data, ',')[1] != depth_label(node);
    const char *equation = is_transposed ? "...k,nk->...n" : "...k,kn->...n";
    return tfc_add_variant(s->r, node, node->input_count, inputs, TFC_ATTRS(TFC_STRING_ATTR("equation", equation)),
                           out);
}

static TF_Code select_rows(selection *s, tfc_output value, int64_t row_length, tfc_output *out) {
    const int member = member_index(s, value.node);
    if (member < 0)
        return add_slice(s, value, row_length, out);
    if (!s->selected[member].node)
        TFC_TRY(add_member(s, value.node, &s->selected[member]));
    *out = s->selected[member];
    return TF_OK;
}

/* Whether the slice keeps rows whole, and no more than about half of them. */
static bool read_slice(selection *s) {
    const tfc_attrs attrs = s->slice->attrs;
    const tfc_tensor *strides = tfc_constant_of(tfc_node_input(s->slice, 3));
    const tfc_shape result = s->slice->outputs[0].shape;
    const int rank = s->shape.rank;
    if (!strides || rank < 2 || rank > MOST_RANK || !tfc_shape_is_determined(s->shape) || result.rank < 1 ||
        strides->count < 1 || strides->count > (size_t)rank || tfc_attr_int(attrs, "new_axis_mask") != 0)
        return false;
    const int last = (int)strides->count - 1;
    const int64_t ellipsis = tfc_attr_int(attrs, "ellipsis_mask"), shrunk = tfc_attr_int(attrs, "shrink_axis_mask");
    const int64_t unbounded = tfc_attr_int(attrs, "begin_mask") & tfc_attr_int(attrs, "end_mask") & ~ellipsis & ~shrunk;
    if ((ellipsis || last == rank - 1) && (!(unbounded >> last & 1) || tfc_tensor_int(strides, (size_t)last) != 1))
        return false;
    s->is_regular = rank == TFC_IMAGE_RANK && unbounded == (2 << last) - 1;
    bool drops_half = result.rank < rank;
    for (int axis = 0; axis < result.rank && result.rank == rank; axis++) {
        drops_half |= result.dims[axis] >= 0 && result.dims[axis] < s->shape.dims[axis] &&
                      result.dims[axis] <= s->shape.dims[axis] / 2 + 1;
        if (!s->is_regular)
            continue;
        const int64_t stride = s->strides[axis] = axis <= last ? tfc_tensor_int(strides, (size_t)axis) : 1;
        s->is_regular = stride >= 1 && stride <= (axis == 0 ? 1 : INT16_MAX);
    }
    return drops_half;
}

static TF_Code compute_needed_rows(tfc_rewrite *r, tfc_node *node) {
    if (!tfc_node_is(node, "StridedSlice") || node->outputs[0].dtype != TF_FLOAT)
        return TF_OK;
    const tfc_output whole = tfc_node_input(node, 0);
    selection s = {r, node, tfc_output_shape(whole)};
    if (!read_slice(&s) || !collect_members(&s, whole.node))
        return TF_OK;
    tfc_output selected;
    TFC_TRY(select_rows(&s, whole, tfc_shape_dim(s.shape, -1), &selected));
    return tfc_replace(r, (tfc_output){node}, selected);
}

TF_Code tfc_compute_needed_rows(tfc_rewrite *r) {
    return tfc_rewrite_each(r, compute_needed_rows);
}
