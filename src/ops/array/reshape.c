/* The same bytes under another shape or type. */
#include "ops/array/gradients.h"

#include <inttypes.h>

#include "compute/arguments.h"
#include "compute/array_shapes.h"
#include "compute/numbers.h"

enum { VIEW_FLAGS = TFC_OP_PURE | TFC_OP_MOVES_VALUES | TFC_OP_TAKES_SYMBOLS };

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
        if (tfc_merge_dims(c, input.dims[axis], 1, &dims[axis]) != TF_OK)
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
