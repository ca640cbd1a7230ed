/* Joining strings: across tensors, along axes, and by segment. */
#include <inttypes.h>

#include "base/limits.h"
#include "ops/common/strings.h"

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

const tfc_op tfc_op_StringJoin = {TFC_OP_PURE, join_shape, .run = join_run};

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
        int axis;
        TFC_TRY(tfc_resolve_axis(tfc_tensor_int(axes, i), input.rank, &axis, c->status));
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

typedef struct wheel {
    size_t length, stride, position;
} wheel;

/* The input's axes from fastest to slowest: those reduced, in the order listed, and then the others. */
static void order_wheels(tfc_shape shape, const tfc_tensor *axes, wheel *wheels) {
    size_t next_kept = axes->count, stride = 1;
    for (int axis = shape.rank - 1; axis >= 0; axis--) {
        size_t listed = 0;
        while (listed < axes->count && (tfc_tensor_int(axes, listed) + shape.rank) % shape.rank != axis)
            listed++;
        wheels[listed < axes->count ? listed : next_kept++] = (wheel){(size_t)shape.dims[axis], stride};
        stride *= (size_t)shape.dims[axis];
    }
}

static size_t turn_wheels(wheel *wheels, int count, size_t offset) {
    for (wheel *w = wheels; w < wheels + count; w++) {
        if (++w->position < w->length)
            return offset + w->stride;
        w->position = 0;
        offset -= (w->length - 1) * w->stride;
    }
    return offset;
}

static TF_Code reduce_join_run(const tfc_call *k) {
    const tfc_tensor *input = k->in[0];
    tfc_bytes separator = tfc_attr_string(k->attrs, "separator");
    tfc_text *text;
    TFC_TRY(tfc_scratch_text(k, &text));
    wheel *wheels = tfc_scratch(k, (size_t)input->shape.rank, sizeof *wheels);
    if (!wheels)
        return TF_RESOURCE_EXHAUSTED;
    order_wheels(input->shape, k->in[1], wheels);
    size_t count = k->out[0]->count, parts = count ? input->count / count : 0, offset = 0;
    for (size_t i = 0; i < count; i++) {
        for (size_t part = 0; part < parts; part++) {
            if (part > 0)
                tfc_text_append_bytes(text, separator);
            tfc_text_append_bytes(text, tfc_string_at(input, offset));
            offset = turn_wheels(wheels, input->shape.rank, offset);
        }
        TFC_TRY(tfc_store_text(k, 0, i, text));
    }
    return TF_OK;
}

const tfc_op tfc_op_ReduceJoin = {TFC_OP_PURE, reduce_join_shape, .run = reduce_join_run};

static TF_Code segment_join_shape(tfc_infer *c) {
    tfc_shape data = tfc_input_shape(c, 0), ids = tfc_input_shape(c, 1), leading;
    int64_t segments = TFC_UNKNOWN;
    bool known;
    TFC_TRY(tfc_require_rank(c, 2, 0));
    TFC_TRY(tfc_input_int(c, 2, &segments, &known));
    if (known && segments < 0)
        return tfc_invalid(c, "num_segments is negative: %" PRId64, segments);
    if (data.rank < 0 || ids.rank < 0)
        return TF_OK;
    TFC_TRY(tfc_require_min_rank(c, 0, ids.rank));
    TFC_TRY(tfc_merge_shapes(c, tfc_shape_slice(data, 0, ids.rank), ids, &leading));
    return tfc_concat_shapes(c, TFC_SHAPE(segments), tfc_shape_slice(data, ids.rank, data.rank), &c->out[0].shape);
}

static TF_Code extend(TF_TString *string, tfc_bytes bytes, TF_Status *status) {
    size_t size = TF_TString_GetSize(string);
    TF_TString_AppendN(string, bytes.data, bytes.size);
    return TF_TString_GetSize(string) == size + bytes.size ? TF_OK : tfc_out_of_memory(status);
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
                TFC_TRY(extend(&joined[i], separator, k->status));
            TFC_TRY(extend(&joined[i], tfc_string_at(k->in[0], row * width + i), k->status));
        }
    }
    return TF_OK;
}

const tfc_op tfc_op_UnsortedSegmentJoin = {TFC_OP_PURE, segment_join_shape, .run = segment_join_run};
