/* Moving between space and the batch. Each place within a block of space makes an image of its own. */
#include <inttypes.h>

#include "base/limits.h"
#include "compute/shapes.h"
#include "compute/strided.h"
#include "ops/array/gradients.h"

/* The lists are NULL while unknown. Margins are the paddings or the crops, before and after each axis. */
typedef struct blocking {
    int rank;
    int64_t *sizes, *margins;
} blocking;

/* The older ops have square blocks in an attribute. */
static TF_Code read_block_sizes(tfc_infer *c, blocking *b) {
    tfc_shape vector;
    if (c->input_count == 2) {
        b->rank = 2;
        TFC_TRY(tfc_require_rank(c, 0, 4));
        TFC_TRY(tfc_new_dims(c, 2, &b->sizes));
        b->sizes[0] = b->sizes[1] = tfc_attr_int(c->attrs, "block_size");
        return TF_OK;
    }
    TFC_TRY(tfc_input_with_rank(c, 1, 1, &vector));
    b->rank = (int)TFC_MIN(vector.dims[0], TFC_MAX_RANK);
    TFC_TRY(tfc_require_min_rank(c, 0, b->rank + 1));
    return tfc_input_ints(c, 1, &b->sizes);
}

static TF_Code read_blocking(tfc_infer *c, blocking *b) {
    TFC_TRY(read_block_sizes(c, b));
    TFC_TRY(tfc_require_shape(c, c->input_count - 1, TFC_SHAPE(b->rank, 2)));
    TFC_TRY(tfc_input_ints(c, c->input_count - 1, &b->margins));
    for (int i = 0; i < b->rank; i++) {
        if (b->sizes && b->sizes[i] < 1)
            return tfc_invalid(c, "a block's size must be positive, but is %" PRId64, b->sizes[i]);
        if (b->margins && (b->margins[2 * i] < 0 || b->margins[2 * i + 1] < 0))
            return tfc_invalid(c, "paddings and crops must not be negative");
    }
    return TF_OK;
}

static TF_Code divide_evenly(tfc_infer *c, int64_t *dim, int64_t size) {
    if (*dim > 0 && size > 0 && *dim % size != 0)
        return tfc_invalid(c, "a dimension of %" PRId64 " does not divide into blocks of %" PRId64, *dim, size);
    *dim = *dim >= 0 && size > 0 ? *dim / size : tfc_combine_dims(c->symbols, TFC_SIZE_FLOOR_DIVIDE, *dim, size);
    return TF_OK;
}

static TF_Code gather_into_batch(tfc_infer *c, int64_t size, int64_t margin, int64_t *batch, int64_t *dim) {
    TFC_TRY(tfc_multiply_dims(c, *batch, size, batch));
    TFC_TRY(tfc_add_dims(c, *dim, margin, dim));
    return divide_evenly(c, dim, size);
}

static TF_Code spread_from_batch(tfc_infer *c, int64_t size, int64_t margin, int64_t *batch, int64_t *dim) {
    TFC_TRY(divide_evenly(c, batch, size));
    TFC_TRY(tfc_multiply_dims(c, *dim, size, dim));
    if (*dim >= 0 && margin > *dim)
        return tfc_invalid(c, "cannot crop %" PRId64 " from a dimension of %" PRId64, margin, *dim);
    *dim = *dim < 0 || margin < 0 ? tfc_combine_dims(c->symbols, TFC_SIZE_SUBTRACT, *dim, margin) : *dim - margin;
    return TF_OK;
}

static const bool to_batch = true, to_space = false;

static TF_Code blocking_shape(tfc_infer *c) {
    blocking b;
    tfc_shape input = tfc_input_shape(c, 0);
    int64_t *dims;
    TFC_TRY(read_blocking(c, &b));
    if (c->input_count == 2)
        TFC_TRY(tfc_input_with_rank(c, 0, 4, &input));
    if (b.rank < 0)
        return TF_OK;
    TFC_TRY(tfc_edit_output_shape(c, 0, input, &dims));
    for (int i = 0; dims && i < b.rank; i++) {
        int64_t size = b.sizes ? b.sizes[i] : TFC_UNKNOWN, margin = TFC_UNKNOWN;
        if (b.margins)
            TFC_TRY(tfc_add_dims(c, b.margins[2 * i], b.margins[2 * i + 1], &margin));
        TFC_TRY((c->data == &to_batch ? gather_into_batch : spread_from_batch)(c, size, margin, dims, &dims[1 + i]));
    }
    return TF_OK;
}

static TF_Code blocking_prepare(tfc_infer *c) {
    blocking *b = tfc_new_state(c, sizeof *b);
    return b ? read_blocking(c, b) : tfc_out_of_memory(c->status);
}

/* How many blocks come before the one whose element at `place` first reaches `position`. */
static int64_t blocks_before(int64_t position, int64_t place, int64_t size) {
    return position > place ? (position - place - 1) / size + 1 : 0;
}

/* Copies, either way, the elements that are at one place in their blocks. The axes are first set up toward the batch.
 */
static TF_Code copy_place(const tfc_call *k, const tfc_tensor *space, const tfc_tensor *batch, int64_t place,
                          tfc_axis *axes) {
    const blocking *b = k->state;
    tfc_block_axes(space->shape, batch->shape, space->shape, axes);
    int64_t in_batch = place * axes[0].size * axes[0].to, in_space = 0;
    for (int i = b->rank - 1; i >= 0; i--) {
        tfc_axis *axis = &axes[1 + i];
        const int64_t size = b->sizes[i], margin = b->margins[2 * i], within = place % size;
        const int64_t first = blocks_before(margin, within, size),
                      end = blocks_before(margin + axis->size, within, size);
        if (first == end)
            return TF_OK;
        in_batch += first * axis->to;
        in_space += (first * size + within - margin) * axis->from;
        *axis = (tfc_axis){end - first, axis->to, end - first > 1 ? axis->from * size : 0};
        place /= size;
    }
    void *batch_start = tfc_tensor_at(batch, (size_t)in_batch), *space_start = tfc_tensor_at(space, (size_t)in_space);
    if (k->data == &to_batch)
        return tfc_copy_strided(k, space->dtype, batch_start, space_start, space->shape.rank, axes);
    for (int i = 0; i < space->shape.rank; i++)
        axes[i] = (tfc_axis){axes[i].size, axes[i].from, axes[i].to};
    return tfc_copy_strided(k, space->dtype, space_start, batch_start, space->shape.rank, axes);
}

static TF_Code blocking_run(const tfc_call *k) {
    const tfc_tensor *space = k->data == &to_batch ? k->in[0] : k->out[0];
    const tfc_tensor *batch = k->data == &to_batch ? k->out[0] : k->in[0];
    if (k->data == &to_batch && batch->count > space->count)
        TFC_TRY(tfc_fill(k, batch->dtype, batch->data, &tfc_zero_element, batch->count));
    if (space->count == 0)
        return TF_OK;
    tfc_axis *axes = tfc_scratch(k, (size_t)space->shape.rank, sizeof *axes);
    if (!axes)
        return TF_RESOURCE_EXHAUSTED;
    const int64_t places = batch->shape.dims[0] / space->shape.dims[0];
    for (int64_t place = 0; place < places; place++)
        TFC_TRY(copy_place(k, space, batch, place, axes));
    return TF_OK;
}

#define BLOCKING_OP(direction)                                                                                         \
    .flags = TFC_OP_PURE | TFC_OP_TAKES_SYMBOLS, .shape = blocking_shape, .prepare = blocking_prepare,                 \
    .run = blocking_run, .data = &(direction)

const tfc_op tfc_op_SpaceToBatch = {BLOCKING_OP(to_batch), .grad = tfc_adjoint_pair_grad};
const tfc_op tfc_op_SpaceToBatchND = {BLOCKING_OP(to_batch), .grad = tfc_adjoint_pair_grad};
const tfc_op tfc_op_BatchToSpace = {BLOCKING_OP(to_space), .grad = tfc_adjoint_pair_grad};
const tfc_op tfc_op_BatchToSpaceND = {BLOCKING_OP(to_space), .grad = tfc_adjoint_pair_grad};
