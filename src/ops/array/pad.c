/* Padding with a constant or with reflections. Each element of the output is written once. */
#include <inttypes.h>

#include "compute/arguments.h"
#include "compute/scatter.h"
#include "compute/shapes.h"
#include "ops/array/gradients.h"
#include "ops/array/moves.h"

/* Gives input 0's shape, and the amounts before and after each axis, or NULL while those are unknown. */
static TF_Code read_paddings(tfc_infer *c, tfc_shape *input, int64_t **paddings) {
    tfc_shape matrix;
    TFC_TRY(tfc_input_with_rank(c, 1, 2, &matrix));
    TFC_TRY(tfc_require_shape(c, 1, TFC_SHAPE(TFC_UNKNOWN, 2)));
    TFC_TRY(tfc_input_with_entries(c, matrix.dims[0], input));
    TFC_TRY(tfc_input_ints(c, 1, paddings));
    for (int i = 0; *paddings && i < 2 * input->rank; i++)
        if ((*paddings)[i] < 0)
            return tfc_invalid(c, "paddings must not be negative, but one is %" PRId64, (*paddings)[i]);
    return TF_OK;
}

static bool is_mirrored(tfc_attrs attrs) {
    return tfc_attr_find(attrs, "mode") != NULL;
}

/* How many elements at the edge a reflection leaves out. */
static int64_t mirror_gap(tfc_attrs attrs) {
    return tfc_attr_is(attrs, "mode", "REFLECT");
}

static TF_Code check_reflection(tfc_infer *c, int64_t dim, const int64_t padding[2]) {
    const int64_t most = TFC_MAX(padding[0], padding[1]);
    if (dim >= 0 && most > dim - mirror_gap(c->attrs))
        return tfc_when_run(
            c, tfc_invalid(c, "a dimension of %" PRId64 " is too short to mirror %" PRId64 " elements", dim, most));
    return TF_OK;
}

/* For paddings that the graph computes from shapes. */
static TF_Code add_symbolic_paddings(tfc_infer *c, tfc_shape input, int64_t *dims) {
    int64_t *paddings;
    TFC_TRY(tfc_input_sizes(c, 1, &paddings));
    for (int i = 0; paddings && i < input.rank; i++) {
        const int64_t both = tfc_combine_sizes(c->symbols, TFC_SIZE_ADD, paddings[2 * i], paddings[2 * i + 1]);
        dims[i] = tfc_combine_dims(c->symbols, TFC_SIZE_ADD, input.dims[i], both);
    }
    return TF_OK;
}

static TF_Code pad_shape(tfc_infer *c) {
    tfc_shape input;
    int64_t *paddings, *dims;
    if (c->input_count > 2)
        TFC_TRY(tfc_when_run(c, tfc_require_rank(c, 2, 0)));
    TFC_TRY(read_paddings(c, &input, &paddings));
    if (input.rank < 0)
        return TF_OK;
    TFC_TRY(tfc_new_output_shape(c, 0, input.rank, &dims));
    if (!paddings && c->symbols)
        return add_symbolic_paddings(c, input, dims);
    for (int i = 0; paddings && i < input.rank; i++) {
        if (is_mirrored(c->attrs))
            TFC_TRY(check_reflection(c, input.dims[i], paddings + 2 * i));
        TFC_TRY(tfc_add_dims(c, input.dims[i], paddings[2 * i], &dims[i]));
        TFC_TRY(tfc_add_dims(c, dims[i], paddings[2 * i + 1], &dims[i]));
    }
    return TF_OK;
}

/* Fills both margins of `axis`, next to the block that `axes` and `start` describe in the output. */
static TF_Code add_margins(tfc_infer *c, tfc_axis *axes, size_t start, int axis, const int64_t padding[2]) {
    const bool mirrors = is_mirrored(c->attrs);
    const size_t step = (size_t)axes[axis].to, gap = (size_t)mirror_gap(c->attrs), size = (size_t)axes[axis].size;
    tfc_move move = {.source = mirrors              ? TFC_FROM_OUTPUT
                               : c->input_count > 2 ? 2
                                                    : TFC_FROM_ZERO,
                     .rank = c->out[0].shape.rank,
                     .axes = axes};
    for (int i = 0; i < move.rank; i++)
        axes[i].from = !mirrors ? 0 : i == axis ? (int64_t)-step : axes[i].to;

    axes[axis].size = padding[0];
    move.to_offset = start - (size_t)padding[0] * step;
    move.from_offset = mirrors ? start + ((size_t)padding[0] - 1 + gap) * step : 0;
    TFC_TRY(tfc_add_move(c, move));

    axes[axis].size = padding[1];
    move.to_offset = start + size * step;
    move.from_offset = mirrors ? start + (size - 1 - gap) * step : 0;
    return tfc_add_move(c, move);
}

/* The input goes in the middle, and the block that is done grows from there, innermost axis first. */
static TF_Code pad_prepare(tfc_infer *c) {
    const tfc_shape output = c->out[0].shape;
    tfc_shape input;
    int64_t *paddings;
    tfc_axis *axes;
    TFC_TRY(read_paddings(c, &input, &paddings));
    TFC_TRY(tfc_new_axes(c, input.rank, &axes));
    tfc_block_axes(input, output, input, axes);
    size_t start = 0;
    for (int i = 0; i < input.rank; i++)
        start += (size_t)paddings[2 * i] * (size_t)axes[i].to;
    TFC_TRY(tfc_add_move(c, (tfc_move){.to_offset = start, .rank = input.rank, .axes = axes}));
    for (int i = input.rank - 1; i >= 0; i--) {
        if (output.dims[i] > input.dims[i])
            TFC_TRY(add_margins(c, axes, start, i, paddings + 2 * i));
        start -= (size_t)paddings[2 * i] * (size_t)axes[i].to;
        axes[i].size = output.dims[i];
    }
    return TF_OK;
}

const tfc_op tfc_op_Pad = TFC_MOVING_OP(pad_shape, pad_prepare, .grad = tfc_pad_grad);
const tfc_op tfc_op_PadV2 = TFC_MOVING_OP(pad_shape, pad_prepare, .grad = tfc_pad_grad);
const tfc_op tfc_op_MirrorPad = TFC_MOVING_OP(pad_shape, pad_prepare, .grad = tfc_adjoint_pair_grad);

static TF_Code mirror_gradient_shape(tfc_infer *c) {
    tfc_shape padded;
    int64_t *paddings, *dims;
    TFC_TRY(read_paddings(c, &padded, &paddings));
    if (padded.rank < 0)
        return TF_OK;
    TFC_TRY(tfc_new_output_shape(c, 0, padded.rank, &dims));
    for (int i = 0; paddings && i < padded.rank; i++) {
        if (padded.dims[i] < 0)
            continue;
        if (paddings[2 * i] > padded.dims[i] - paddings[2 * i + 1])
            return tfc_invalid(c, "the paddings exceed axis %d of the shape %s", i, TFC_SHAPE_TEXT(padded));
        dims[i] = padded.dims[i] - paddings[2 * i] - paddings[2 * i + 1];
        TFC_TRY(check_reflection(c, dims[i], paddings + 2 * i));
    }
    return TF_OK;
}

/* Adds each element into the one that it was a reflection of. */
static TF_Code mirror_gradient_run(const tfc_call *k) {
    const tfc_tensor *padded = k->in[0];
    tfc_tensor *sum = k->out[0];
    if (sum->count == 0)
        return TF_OK;
    const int64_t *paddings = tfc_input_indices(k, 1), gap = mirror_gap(k->attrs);
    int64_t *origins = tfc_scratch(k, padded->count, sizeof *origins);
    if (!paddings || !origins)
        return TF_RESOURCE_EXHAUSTED;
    origins[0] = 0;
    int64_t done = 1, step = 1;
    for (int axis = sum->shape.rank - 1; axis >= 0; axis--) {
        const int64_t dim = sum->shape.dims[axis];
        for (int64_t i = padded->shape.dims[axis] - 1; i >= 0; i--) {
            const int64_t at = i - paddings[2 * axis];
            const int64_t origin = at < 0 ? gap - 1 - at : at >= dim ? 2 * dim - 1 - gap - at : at;
            for (int64_t j = 0; j < done; j++)
                origins[i * done + j] = origins[j] + origin * step;
        }
        done *= padded->shape.dims[axis];
        step *= dim;
    }
    tfc_clear_elements(sum->dtype, sum->data, sum->count);
    return tfc_scatter_rows(k, TFC_COMBINE_ADD, sum, padded, origins, padded->count, 1);
}

const tfc_op tfc_op_MirrorPadGrad = {
    .flags = TFC_OP_PURE, .shape = mirror_gradient_shape, .run = mirror_gradient_run, .grad = tfc_adjoint_pair_grad};
