/* Joining strings: across tensors, along axes, and by segment. */
#include <inttypes.h>

#include "base/limits.h"
#include "compute/shapes.h"
#include "compute/strided.h"
#include "compute/strings.h"
#include "compute/temporary.h"

static TF_Code join_shape(tfc_infer *c) {
    tfc_shape shape = TFC_UNKNOWN_SHAPE;
    bool all_scalars = true;
    for (int i = 0; i < c->input_count; i++) {
        tfc_shape input = tfc_input_shape(c, i);
        all_scalars &= input.rank == 0;
        if (input.rank > 0)
            TFC_TRY(tfc_merge_shapes(c, shape, input, &shape));
    }
    return tfc_set_output_shape(c, 0, all_scalars ? TFC_SCALAR : shape);
}

static TF_Code join_run(const tfc_call *k) {
    tfc_bytes separator = tfc_attr_string(k->attrs, "separator");
    tfc_text *text;
    TFC_TRY(tfc_scratch_text(k, &text));
    for (size_t i = 0; i < k->out[0]->count; i++) {
        for (int input = 0; input < k->input_count; input++) {
            if (input > 0)
                tfc_text_append_bytes(text, separator);
            tfc_text_append_bytes(text, tfc_string_at(k->in[input], k->in[input]->shape.rank ? i : 0));
        }
        TFC_TRY(tfc_store_text(k, 0, i, text));
    }
    return TF_OK;
}

const tfc_op tfc_op_StringJoin = {.flags = TFC_OP_PURE, .shape = join_shape, .run = join_run};

static TF_Code reduce_join_shape(tfc_infer *c) {
    tfc_shape input = tfc_input_shape(c, 0);
    bool keeps_dims = tfc_attr_bool(c->attrs, "keep_dims");
    int64_t *dims;
    TFC_TRY(tfc_require_rank_in(c, 1, 0, 1));
    const tfc_tensor *axes = tfc_input_value(c, 1);
    if (input.rank < 0 || (!axes && !keeps_dims))
        return TF_OK;
    TFC_TRY(tfc_new_output_shape(c, 0, input.rank, &dims));
    if (!axes)
        return TF_OK;
    bool is_reduced[TFC_MAX_RANK] = {0};
    for (size_t i = 0; i < axes->count; i++) {
        const int64_t listed = tfc_tensor_int(axes, i);
        if (listed < -input.rank ||
            listed >= input.rank) /* TensorFlow's shape function and kernel differ in their codes. */
            return tfc_fail(c->status, c->trusts_declarations ? TF_INVALID_ARGUMENT : TF_OUT_OF_RANGE,
                            "axis %" PRId64 " is outside the shape %s", listed, TFC_SHAPE_TEXT(input));
        const int axis = (int)(listed < 0 ? listed + input.rank : listed);
        if (is_reduced[axis])
            return tfc_invalid(c, "axis %d is listed twice", axis);
        is_reduced[axis] = true;
    }
    int rank = 0;
    for (int axis = 0; axis < input.rank; axis++)
        if (keeps_dims || !is_reduced[axis])
            dims[rank++] = is_reduced[axis] ? 1 : input.dims[axis];
    c->out[0].shape.rank = rank;
    return TF_OK;
}

/* The numbers of the input's elements, in the order of joining. The axis that is listed first changes fastest. */
static TF_Code order_elements(const tfc_call *k, int64_t **order) {
    const tfc_tensor *input = k->in[0], *axes = k->in[1];
    const int rank = input->shape.rank;
    bool is_reduced[TFC_MAX_RANK] = {0};
    int64_t permutation[TFC_MAX_RANK], *numbers;
    for (int i = 0; i < (int)axes->count; i++) {
        const int64_t axis = (tfc_tensor_int(axes, (size_t)i) + rank) % rank;
        permutation[rank - 1 - i] = axis;
        is_reduced[axis] = true;
    }
    for (int axis = 0, kept = 0; axis < rank; axis++)
        if (!is_reduced[axis])
            permutation[kept++] = axis;
    TFC_TRY(tfc_new_iota(k, input->count, &numbers));
    TFC_TRY(tfc_new_ints(k, input->count, order));
    return tfc_transpose(k, TF_INT64, *order, numbers, input->shape, permutation);
}

static TF_Code reduce_join_run(const tfc_call *k) {
    const tfc_tensor *input = k->in[0];
    tfc_bytes separator = tfc_attr_string(k->attrs, "separator");
    tfc_text *text;
    TFC_TRY(tfc_scratch_text(k, &text));
    int64_t *order;
    TFC_TRY(order_elements(k, &order));
    size_t count = k->out[0]->count, parts = count ? input->count / count : 0;
    for (size_t i = 0; i < count; i++) {
        for (size_t part = 0; part < parts; part++) {
            if (part > 0)
                tfc_text_append_bytes(text, separator);
            tfc_text_append_bytes(text, tfc_string_at(input, (size_t)*order++));
        }
        TFC_TRY(tfc_store_text(k, 0, i, text));
    }
    return TF_OK;
}

const tfc_op tfc_op_ReduceJoin = {.flags = TFC_OP_PURE, .shape = reduce_join_shape, .run = reduce_join_run};

static TF_Code segment_join_shape(tfc_infer *c) {
    tfc_shape data = tfc_input_shape(c, 0), ids = tfc_input_shape(c, 1), leading;
    int64_t segments;
    TFC_TRY(tfc_input_size(c, 2, &segments));
    if (data.rank < 0 || ids.rank < 0)
        return TF_OK;
    TFC_TRY(tfc_require_min_rank(c, 0, ids.rank));
    TFC_TRY(tfc_merge_shapes(c, tfc_shape_slice(data, 0, ids.rank), ids, &leading));
    return tfc_concat_shapes(c, TFC_SHAPE(segments), tfc_shape_slice(data, ids.rank, data.rank), &c->out[0].shape);
}

static TF_Code segment_join_run(const tfc_call *k) {
    tfc_bytes separator = tfc_attr_string(k->attrs, "separator");
    size_t rows = k->in[1]->count, width = rows ? k->in[0]->count / rows : 0;
    int64_t segments = k->out[0]->shape.dims[0];
    tfc_clear_elements(TF_STRING, k->out[0]->data, k->out[0]->count);
    for (size_t row = 0; row < rows; row++) {
        int64_t id = tfc_tensor_int(k->in[1], row);
        if (id < 0 || id >= segments)
            return tfc_invalid(k, "segment id %" PRId64 " is outside [0, %" PRId64 ")", id, segments);
        TF_TString *joined = tfc_tensor_at(k->out[0], (size_t)id * width);
        for (size_t i = 0; i < width; i++) {
            if (TF_TString_GetSize(&joined[i]) > 0)
                TFC_TRY(tfc_string_append(&joined[i], separator, k->status));
            TFC_TRY(tfc_string_append(&joined[i], tfc_string_at(k->in[0], row * width + i), k->status));
        }
    }
    return TF_OK;
}

const tfc_op tfc_op_UnsortedSegmentJoin = {.flags = TFC_OP_PURE, .shape = segment_join_shape, .run = segment_join_run};
