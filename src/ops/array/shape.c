/* Ops that tell of shapes, or compute with them. */
#include <inttypes.h>

#include "compute/arguments.h"

static TF_Code shape_shape(tfc_infer *c) {
    for (int i = 0; i < c->output_count; i++) {
        const tfc_shape shape = tfc_input_shape(c, i);
        TFC_TRY(tfc_set_output_shape(c, i, TFC_SHAPE(shape.rank)));
        if (shape.rank >= 0)
            TFC_TRY(tfc_set_output_ints(c, i, shape.dims));
    }
    return TF_OK;
}

static TF_Code size_shape(tfc_infer *c) {
    const int64_t size = tfc_count_elements(c->symbols, tfc_input_shape(c, 0));
    c->out[0].shape = TFC_SCALAR;
    return tfc_set_output_ints(c, 0, &size);
}

static TF_Code rank_shape(tfc_infer *c) {
    const int64_t rank = tfc_input_shape(c, 0).rank;
    c->out[0].shape = TFC_SCALAR;
    return tfc_set_output_ints(c, 0, &rank);
}

static TF_Code copy_declared_values(const tfc_call *k) {
    for (int i = 0; i < k->output_count; i++)
        tfc_copy(k->out[i]->data, k->out_facts[i].value->data, tfc_tensor_bytes(k->out[i]));
    return TF_OK;
}

const tfc_op tfc_op_Shape = {
    .flags = TFC_OP_PURE | TFC_OP_TAKES_SYMBOLS, .shape = shape_shape, .run = copy_declared_values};
const tfc_op tfc_op_ShapeN = {
    .flags = TFC_OP_PURE | TFC_OP_TAKES_SYMBOLS, .shape = shape_shape, .run = copy_declared_values};
const tfc_op tfc_op_Size = {
    .flags = TFC_OP_PURE | TFC_OP_TAKES_SYMBOLS, .shape = size_shape, .run = copy_declared_values};
const tfc_op tfc_op_Rank = {.flags = TFC_OP_PURE, .shape = rank_shape, .run = copy_declared_values};

/* The two dimensions that lie `back` from the ends of the shapes in inputs 0 and 1; 1 for a shape that is too short. */
static TF_Code broadcast_pair(const tfc_call *k, size_t back, int64_t dims[2]) {
    for (int i = 0; i < 2; i++)
        dims[i] = back <= k->in[i]->count ? tfc_tensor_int(k->in[i], k->in[i]->count - back) : 1;
    if (dims[0] != dims[1] && dims[0] != 1 && dims[1] != 1)
        return tfc_invalid(k, "dimensions %" PRId64 " and %" PRId64 " do not broadcast", dims[0], dims[1]);
    return TF_OK;
}

static TF_Code broadcast_args_shape(tfc_infer *c) {
    tfc_shape a, b;
    TFC_TRY(tfc_input_with_rank(c, 0, 1, &a));
    TFC_TRY(tfc_input_with_rank(c, 1, 1, &b));
    const bool is_known = a.dims[0] >= 0 && b.dims[0] >= 0;
    return tfc_set_output_shape(c, 0, TFC_SHAPE(is_known ? TFC_MAX(a.dims[0], b.dims[0]) : TFC_UNKNOWN));
}

static TF_Code broadcast_args_run(const tfc_call *k) {
    const size_t rank = k->out[0]->count;
    for (size_t i = 0; i < rank; i++) {
        int64_t dims[2];
        TFC_TRY(broadcast_pair(k, rank - i, dims));
        tfc_tensor_set_int(k->out[0], i, dims[0] == 1 ? dims[1] : dims[0]);
    }
    return TF_OK;
}

const tfc_op tfc_op_BroadcastArgs = {.flags = TFC_OP_PURE, .shape = broadcast_args_shape, .run = broadcast_args_run};

static TF_Code gradient_args_shape(tfc_infer *c) {
    for (int i = 0; i < 2; i++) {
        TFC_TRY(tfc_require_rank(c, i, 1));
        TFC_TRY(tfc_set_output_shape(c, i, TFC_SHAPE(TFC_UNKNOWN)));
    }
    return TF_OK;
}

/* Each operand's gradient is summed over the axes where it has a 1, unless the two shapes are the same. */
static TF_Code gradient_args_run(const tfc_call *k) {
    const size_t rank = TFC_MAX(k->in[0]->count, k->in[1]->count);
    int64_t *axes = tfc_scratch(k, rank, sizeof *axes);
    if (!axes)
        return TF_RESOURCE_EXHAUSTED;
    const bool are_equal =
        k->in[0]->count == k->in[1]->count && memcmp(k->in[0]->data, k->in[1]->data, tfc_tensor_bytes(k->in[0])) == 0;
    for (int operand = 0; operand < 2; operand++) {
        size_t count = 0;
        for (size_t i = 0; i < rank && !are_equal; i++) {
            int64_t dims[2];
            TFC_TRY(broadcast_pair(k, rank - i, dims));
            if (dims[operand] == 1)
                axes[count++] = (int64_t)i;
        }
        TFC_TRY(tfc_new_output(k, operand, TFC_SHAPE((int64_t)count)));
        tfc_convert(count, TF_INT64, axes, k->out[operand]->dtype, k->out[operand]->data);
    }
    return TF_OK;
}

const tfc_op tfc_op_BroadcastGradientArgs = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = gradient_args_shape, .run = gradient_args_run};

static TF_Code concat_offset_shape(tfc_infer *c) {
    tfc_shape vector = TFC_SHAPE(TFC_UNKNOWN);
    TFC_TRY(tfc_require_rank(c, 0, 0));
    for (int i = 1; i < c->input_count; i++)
        TFC_TRY(tfc_merge_shapes(c, vector, tfc_input_shape(c, i), &vector));
    for (int i = 0; i < c->output_count; i++)
        TFC_TRY(tfc_set_output_shape(c, i, vector));
    return TF_OK;
}

static TF_Code concat_offset_run(const tfc_call *k) {
    const tfc_tensor *first = k->in[1];
    int axis;
    TFC_TRY(tfc_resolve_axis(tfc_tensor_int(k->in[0], 0), (int)TFC_MIN(first->count, INT32_MAX), &axis, k->status));
    uint64_t offset = 0;
    for (int i = 0; i < k->output_count; i++) {
        const tfc_tensor *shape = k->in[1 + i];
        for (size_t d = 0; d < shape->count; d++) {
            if (d != (size_t)axis && tfc_tensor_int(shape, d) != tfc_tensor_int(first, d))
                return tfc_invalid(k, "shapes 0 and %d differ in dimension %zu, which is not the axis", i, d);
            tfc_tensor_set_int(k->out[i], d, d == (size_t)axis ? (int64_t)offset : 0);
        }
        offset += (uint64_t)tfc_tensor_int(shape, (size_t)axis);
    }
    return TF_OK;
}

const tfc_op tfc_op_ConcatOffset = {.flags = TFC_OP_PURE, .shape = concat_offset_shape, .run = concat_offset_run};
