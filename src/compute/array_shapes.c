/* The shapes that reshaping and joining give. */
#include "compute/array_shapes.h"

#include <inttypes.h>

#include "compute/arguments.h"

typedef struct factors {
    int64_t product; /* Of the known dimensions but zeros. */
    int unknown_count, unknown_axis;
    bool has_zero;
} factors;

static TF_Code factor(tfc_infer *c, tfc_shape shape, factors *out) {
    *out = (factors){.product = 1};
    for (int i = 0; i < shape.rank; i++) {
        out->has_zero |= shape.dims[i] == 0;
        if (shape.dims[i] > 0)
            TFC_TRY(tfc_multiply_dims(c, out->product, shape.dims[i], &out->product));
        if (shape.dims[i] < 0) {
            out->unknown_count++;
            out->unknown_axis = i;
        }
    }
    return TF_OK;
}

static TF_Code requested_shape(tfc_infer *c, int64_t **dims) {
    tfc_shape shape;
    if (tfc_is_scalar_for_vector(c, 1)) {
        bool known;
        TFC_TRY(tfc_new_output_shape(c, 0, 1, dims));
        TFC_TRY(tfc_input_int(c, 1, *dims, &known));
        return **dims < TFC_UNKNOWN ? tfc_invalid(c, "shape has the negative dimension %" PRId64, **dims) : TF_OK;
    }
    TFC_TRY(tfc_require_rank(c, 1, 1));
    TFC_TRY(tfc_input_as_partial_shape(c, 1, &shape));
    return tfc_edit_output_shape(c, 0, shape, dims);
}

/* Works out a single unknown dimension of output 0, whose dimensions are `dims`. */
static TF_Code complete_symbolic_shape(tfc_infer *c, tfc_shape input, int64_t *dims) {
    const tfc_shape output = c->out[0].shape;
    int64_t count = tfc_count_elements(c->symbols, input);
    int unknown_count = 0, axis = 0;
    for (int i = 0; i < output.rank; i++) {
        if (dims[i] == TFC_UNKNOWN) {
            unknown_count++;
            axis = i;
        }
    }
    if (unknown_count == 1) {
        dims[axis] = 1;
        dims[axis] = tfc_combine_dims(c->symbols, TFC_SIZE_FLOOR_DIVIDE, count, tfc_count_elements(c->symbols, output));
    }
    return tfc_merge_dims(c, count, tfc_count_elements(c->symbols, output), &count);
}

TF_Code tfc_reshape_shape(tfc_infer *c) {
    const tfc_shape input = tfc_input_shape(c, 0);
    int64_t *dims;
    factors have, want;
    TFC_TRY(requested_shape(c, &dims));
    TFC_TRY(factor(c, input, &have));
    TFC_TRY(factor(c, c->out[0].shape, &want));
    const bool is_whole = tfc_input_value(c, 1) != NULL;
    if (want.unknown_count > 1 && is_whole && !c->trusts_declarations)
        return tfc_invalid(c, "only one dimension may be -1, but the shape is %s", TFC_SHAPE_TEXT(c->out[0].shape));
    if (dims && (tfc_shape_has_symbol(input) || tfc_shape_has_symbol(c->out[0].shape)))
        return complete_symbolic_shape(c, input, dims);
    if (!dims || input.rank < 0 || want.unknown_count > 1)
        return TF_OK;

    bool fits;
    if (have.unknown_count > 0) {
        fits = want.unknown_count > 0 || want.has_zero || want.product % have.product == 0;
    } else if (want.unknown_count == 0) {
        fits = have.has_zero == want.has_zero && (have.has_zero || have.product == want.product);
    } else if (want.has_zero) { /* A -1 then takes what is left if the zeros on both sides are set aside. */
        fits = have.has_zero;
        dims[want.unknown_axis] = is_whole ? have.product / want.product : TFC_UNKNOWN;
    } else {
        fits = have.has_zero || have.product % want.product == 0;
        dims[want.unknown_axis] = !fits ? TFC_UNKNOWN : have.has_zero ? 0 : have.product / want.product;
    }
    return fits ? TF_OK
                : tfc_invalid(c, "cannot reshape %s to %s", TFC_SHAPE_TEXT(input), TFC_SHAPE_TEXT(c->out[0].shape));
}

static TF_Code append_part(tfc_infer *c, tfc_shape part, int axis, int64_t *dims) {
    for (int i = 0; i < c->out[0].shape.rank; i++) {
        const int64_t dim = tfc_shape_dim(part, i);
        if (i == axis)
            TFC_TRY(tfc_add_dims(c, dims[i], dim, &dims[i]));
        else if (tfc_merge_dims(c, dims[i], dim, &dims[i]) != TF_OK)
            return tfc_add_context(c->status, "cannot join the shape %s to the others on axis %d", TFC_SHAPE_TEXT(part),
                                   axis);
    }
    return TF_OK;
}

TF_Code tfc_joined_shape(tfc_infer *c, int first, int count) {
    const int end = first + count;
    int rank = TFC_UNKNOWN, axis;
    for (int i = first; i < end; i++) {
        TFC_TRY(rank < 0 ? tfc_require_min_rank(c, i, 1) : tfc_require_rank(c, i, rank));
        rank = TFC_MAX(rank, tfc_input_shape(c, i).rank);
    }
    TFC_TRY(tfc_input_axis(c, first > 0 ? 0 : count, rank, &axis));
    if (rank < 0)
        return TF_OK;
    int64_t *dims;
    TFC_TRY(tfc_new_output_shape(c, 0, rank, &dims));
    if (axis < 0)
        return TF_OK;
    dims[axis] = 0;
    for (int i = first; i < end; i++)
        TFC_TRY(append_part(c, tfc_input_shape(c, i), axis, dims));
    return TF_OK;
}
