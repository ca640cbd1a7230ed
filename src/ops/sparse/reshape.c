/* SparseReshape and SparseReorder. */
#include <inttypes.h>

#include "base/limits.h"
#include "compute/sparse.h"

static const tfc_sparse_ports without_values = {0, TFC_NO_PORT, 1}, without_shape = {0, 1, TFC_NO_PORT};

static TF_Code reshape_shape(tfc_infer *c) {
    tfc_sparse_size size;
    tfc_shape wanted;
    TFC_TRY(tfc_require_sparse(c, without_values, &size));
    TFC_TRY(tfc_input_with_rank(c, 2, 1, &wanted));
    if (wanted.dims[0] > TFC_MAX_RANK)
        return tfc_invalid(c, "new_shape has rank %" PRId64 ", and the limit is %d", wanted.dims[0], TFC_MAX_RANK);
    return tfc_set_sparse_shapes(c, without_values, size.count, wanted.dims[0]);
}

/* Copies `wanted` to `dims`, with a -1 replaced by whatever keeps the number of elements. */
static TF_Code resolve_shape(const tfc_call *k, tfc_shape from, tfc_shape wanted, int64_t *dims) {
    int open_axis = -1;
    for (int axis = 0; axis < wanted.rank; axis++) {
        dims[axis] = wanted.dims[axis];
        if (dims[axis] == -1 && open_axis < 0)
            dims[open_axis = axis] = 1;
        if (dims[axis] < 0)
            return tfc_invalid(k, "new_shape may have one -1 and nothing else negative, but has %" PRId64, dims[axis]);
    }
    int64_t count = tfc_shape_count(from), fixed = tfc_shape_count((tfc_shape){wanted.rank, dims});
    if (count < 0 || (open_axis < 0 ? fixed != count : fixed <= 0 || count % fixed != 0))
        return tfc_invalid(k, "a sparse tensor of shape %s cannot take the shape %s", TFC_SHAPE_TEXT(from),
                           TFC_SHAPE_TEXT(wanted));
    if (open_axis >= 0)
        dims[open_axis] = count / fixed;
    return TF_OK;
}

/* As in TensorFlow, an index past the shape is carried along, not refused. */
static void reshape_index(const int64_t *from, tfc_shape from_shape, int64_t *to, tfc_shape to_shape) {
    uint64_t wrapping = 0;
    for (int axis = 0; axis < from_shape.rank; axis++)
        wrapping = wrapping * (uint64_t)from_shape.dims[axis] + (uint64_t)from[axis];
    int64_t offset = (int64_t)wrapping;
    for (int axis = to_shape.rank - 1; axis > 0; axis--) {
        to[axis] = offset % to_shape.dims[axis];
        offset /= to_shape.dims[axis];
    }
    if (to_shape.rank > 0)
        to[0] = offset;
}

static TF_Code reshape_run(const tfc_call *k) {
    tfc_sparse sparse;
    tfc_shape shape = {(int)k->in[2]->count, k->out[1]->data};
    TFC_TRY(tfc_read_sparse(k, without_values, &sparse));
    TFC_TRY(resolve_shape(k, sparse.shape, (tfc_shape){shape.rank, k->in[2]->data}, k->out[1]->data));
    if (tfc_shape_equal(sparse.shape, shape)) {
        tfc_copy(k->out[0]->data, sparse.indices, tfc_tensor_bytes(k->out[0]));
        return TF_OK;
    }
    if (sparse.count > 0 && tfc_shape_count(shape) == 0)
        return tfc_invalid(k, "a sparse tensor of shape %s cannot have entries", TFC_SHAPE_TEXT(sparse.shape));
    for (size_t i = 0; i < sparse.count; i++)
        reshape_index(tfc_sparse_index(&sparse, i), sparse.shape, tfc_tensor_at(k->out[0], i * (size_t)shape.rank),
                      shape);
    return TF_OK;
}

const tfc_op tfc_op_SparseReshape = {.flags = TFC_OP_PURE, .shape = reshape_shape, .run = reshape_run};

static TF_Code reorder_shape(tfc_infer *c) {
    tfc_sparse_size size;
    TFC_TRY(tfc_require_sparse(c, tfc_ports_from(0), &size));
    return tfc_set_sparse_shapes(c, without_shape, size.count, size.rank);
}

static TF_Code reorder_run(const tfc_call *k) {
    tfc_sparse sparse;
    int64_t *order;
    TFC_TRY(tfc_read_sparse(k, tfc_ports_from(0), &sparse));
    TFC_TRY(tfc_sort_sparse(k, &sparse, &order));
    return tfc_output_entries(k, without_shape, &sparse, order, sparse.count, sparse.shape);
}

const tfc_op tfc_op_SparseReorder = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = reorder_shape, .run = reorder_run};
