/* Repeating a tensor. */
#include "compute/arguments.h"
#include "ops/array/gradients.h"
#include "ops/array/moves.h"

static TF_Code tile_shape(tfc_infer *c) {
    tfc_shape multiples, input;
    TFC_TRY((c->trusts_declarations ? tfc_input_as_partial_shape : tfc_input_as_shape)(c, 1, &multiples));
    TFC_TRY(tfc_input_with_entries(c, multiples.rank, &input));
    int64_t *dims;
    TFC_TRY(tfc_edit_output_shape(c, 0, input, &dims));
    for (int i = 0; i < input.rank; i++)
        TFC_TRY(tfc_multiply_dims(c, dims[i], tfc_shape_dim(multiples, i), &dims[i]));
    return TF_OK;
}

/* Each axis of the output is two: the repetition, and the place within it. */
static TF_Code tile_prepare(tfc_infer *c) {
    const tfc_shape input = tfc_input_shape(c, 0);
    const tfc_tensor *multiples = tfc_input_value(c, 1);
    tfc_axis *axes;
    TFC_TRY(tfc_new_axes(c, 2 * input.rank, &axes));
    tfc_block_axes(input, c->out[0].shape, input, axes);
    for (int i = input.rank - 1; i >= 0; i--) {
        const tfc_axis within = axes[i];
        const uint64_t span = (uint64_t)within.to * (uint64_t)within.size;
        axes[2 * i] = (tfc_axis){tfc_tensor_int(multiples, (size_t)i), (int64_t)span, 0};
        axes[2 * i + 1] = within;
    }
    return tfc_add_move(c, (tfc_move){.rank = 2 * input.rank, .axes = axes});
}

const tfc_op tfc_op_Tile = TFC_MOVING_OP(tile_shape, tile_prepare, .grad = tfc_tile_grad);

static TF_Code broadcast_to_shape(tfc_infer *c) {
    const tfc_shape input = tfc_input_shape(c, 0);
    tfc_shape wanted;
    int64_t *dims;
    TFC_TRY(tfc_input_as_shape(c, 1, &wanted));
    TFC_TRY(tfc_edit_output_shape(c, 0, wanted, &dims));
    for (int back = 1; dims && back <= input.rank; back++) {
        const int64_t dim = tfc_shape_dim(input, -back);
        const bool stretches = dim == 1 || dim < 0 || (dim == 0 && c->trusts_declarations);
        if (back > wanted.rank || (!stretches && dims[wanted.rank - back] >= 0 && dims[wanted.rank - back] != dim))
            return tfc_invalid(c, "cannot broadcast %s to %s", TFC_SHAPE_TEXT(input), TFC_SHAPE_TEXT(wanted));
        if (!stretches)
            dims[wanted.rank - back] = dim;
    }
    return TF_OK;
}

static TF_Code broadcast_to_prepare(tfc_infer *c) {
    const tfc_shape output = c->out[0].shape;
    tfc_axis *axes;
    TFC_TRY(tfc_new_axes(c, output.rank, &axes));
    tfc_broadcast_axes(output, tfc_input_shape(c, 0), axes);
    return tfc_add_move(c, (tfc_move){.rank = output.rank, .axes = axes});
}

const tfc_op tfc_op_BroadcastTo =
    TFC_MOVING_OP(broadcast_to_shape, broadcast_to_prepare, .grad = tfc_broadcast_to_grad);
