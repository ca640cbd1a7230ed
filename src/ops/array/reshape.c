/* The same bytes under another shape or type. */
#include "ops/array/gradients.h"

#include <inttypes.h>

#include "ops/array/arguments.h"
#include "ops/array/shapes.h"
#include "ops/common/numbers.h"

enum { VIEW_FLAGS = TFC_OP_PURE | TFC_OP_MOVES_VALUES };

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

const tfc_op tfc_op_Reshape = {
    .flags = VIEW_FLAGS, .shape = tfc_reshape_shape, .prepare = tfc_view_inputs, .grad = tfc_reshape_grad};

static TF_Code expand_dims_shape(tfc_infer *c) {
    const tfc_shape input = tfc_input_shape(c, 0);
    int64_t requested, *dims;
    bool known;
    int axis;
    TFC_TRY(tfc_input_int(c, 1, &requested, &known));
    if (input.rank < 0)
        return TF_OK;
    TFC_TRY(tfc_new_output_shape(c, 0, input.rank + 1, &dims));
    if (!known)
        return TF_OK;
    TFC_TRY(tfc_resolve_axis(requested, input.rank + 1, &axis, c->status));
    for (int i = 0; i <= input.rank; i++)
        dims[i] = i == axis ? 1 : input.dims[i - (i > axis)];
    return TF_OK;
}

const tfc_op tfc_op_ExpandDims = {
    .flags = VIEW_FLAGS, .shape = expand_dims_shape, .prepare = tfc_view_inputs, .grad = tfc_reshape_grad};

static TF_Code squeeze_shape(tfc_infer *c) {
    enum { DROPPED = -2 };
    const tfc_shape input = tfc_input_shape(c, 0);
    const tfc_attr_value axes = tfc_attr_list(c->attrs, "squeeze_dims", TF_ATTR_INT);
    if (input.rank < 0 || (axes.count == 0 && !tfc_shape_is_known(input)))
        return TF_OK;
    int64_t *dims;
    TFC_TRY(tfc_edit_output_shape(c, 0, input, &dims));
    for (int i = 0; i < axes.count; i++) {
        int axis;
        TFC_TRY(tfc_resolve_axis(axes.ints[i], input.rank, &axis, c->status));
        if (input.dims[axis] != 1 && input.dims[axis] != TFC_UNKNOWN)
            return tfc_invalid(c, "cannot squeeze axis %d of the shape %s", axis, TFC_SHAPE_TEXT(input));
        dims[axis] = DROPPED;
    }
    int rank = 0;
    for (int i = 0; i < input.rank; i++)
        if (dims[i] != (axes.count > 0 ? DROPPED : 1))
            dims[rank++] = dims[i];
    c->out[0].shape.rank = rank;
    return TF_OK;
}

const tfc_op tfc_op_Squeeze = {
    .flags = VIEW_FLAGS, .shape = squeeze_shape, .prepare = tfc_view_inputs, .grad = tfc_reshape_grad};

static TF_Code bitcast_shape(tfc_infer *c) {
    const tfc_shape input = tfc_input_shape(c, 0);
    const int64_t from = (int64_t)tfc_dtype_size(c->in[0].dtype), to = (int64_t)tfc_dtype_size(c->out[0].dtype);
    if (from == to || input.rank < 0)
        return tfc_unchanged_shape(c);
    if (from > to)
        return tfc_concat_shapes(c, input, TFC_SHAPE(from / to), &c->out[0].shape);
    if (input.rank == 0 || (tfc_shape_dim(input, -1) != to / from && tfc_shape_dim(input, -1) != TFC_UNKNOWN))
        return tfc_invalid(c, "%s takes a last dimension of %" PRId64 " in %s, but the shape is %s",
                           tfc_dtype_name(c->out[0].dtype), to / from, tfc_dtype_name(c->in[0].dtype),
                           TFC_SHAPE_TEXT(input));
    return tfc_set_output_shape(c, 0, tfc_shape_slice(input, 0, input.rank - 1));
}

/* For when a view might not be aligned for its new type. */
static TF_Code bitcast_run(const tfc_call *k) {
    tfc_copy(k->out[0]->data, k->in[0]->data, tfc_tensor_bytes(k->in[0]));
    return TF_OK;
}

static TF_Code bitcast_prepare(tfc_infer *c) {
    return tfc_dtype_size(c->out[0].dtype) <= tfc_dtype_size(tfc_real_dtype(c->in[0].dtype)) ? tfc_view_inputs(c)
                                                                                             : TF_OK;
}

const tfc_op tfc_op_Bitcast = {
    .flags = TFC_OP_PURE, .shape = bitcast_shape, .prepare = bitcast_prepare, .run = bitcast_run};
