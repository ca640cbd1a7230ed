/* SparseSlice and its gradient op. */
#include "compute/gather.h"
#include "compute/shapes.h"
#include "compute/sparse.h"
#include "compute/temporary.h"

static TF_Code slice_shape(tfc_infer *c) {
    tfc_sparse_size size;
    tfc_shape bounds;
    TFC_TRY(tfc_require_sparse(c, tfc_ports_from(0), &size));
    TFC_TRY(tfc_merge_shapes(c, TFC_SHAPE(size.rank), tfc_input_shape(c, 3), &bounds));
    TFC_TRY(tfc_merge_shapes(c, bounds, tfc_input_shape(c, 4), &bounds));
    return tfc_set_sparse_shapes(c, tfc_ports_from(0), TFC_UNKNOWN, bounds.dims[0]);
}

static bool is_in_slice(const int64_t *index, const int64_t *start, const int64_t *size, int rank) {
    for (int axis = 0; axis < rank; axis++)
        if (index[axis] < start[axis] || index[axis] - start[axis] >= size[axis])
            return false;
    return true;
}

static TF_Code slice_run(const tfc_call *k) {
    const int64_t *start = k->in[3]->data, *size = k->in[4]->data;
    tfc_sparse sparse;
    int64_t *dims, *entries;
    TFC_TRY(tfc_read_sparse(k, tfc_ports_from(0), &sparse));
    TFC_TRY(tfc_copy_dims(k, sparse.shape, &dims));
    TFC_TRY(tfc_new_ints(k, sparse.count, &entries));
    int rank = sparse.shape.rank;
    for (int axis = 0; axis < rank; axis++) {
        if (start[axis] < 0 || size[axis] < 0)
            return tfc_invalid(k, "start and size must not be negative");
        dims[axis] = TFC_MIN(size[axis], TFC_MAX(dims[axis] - start[axis], 0));
    }
    size_t count = 0;
    for (size_t i = 0; i < sparse.count; i++)
        if (is_in_slice(tfc_sparse_index(&sparse, i), start, size, rank))
            entries[count++] = (int64_t)i;
    TFC_TRY(tfc_output_entries(k, tfc_ports_from(0), &sparse, entries, count, (tfc_shape){rank, dims}));
    int64_t *index = k->out[0]->data;
    for (size_t i = 0; i < count; i++)
        for (int axis = 0; axis < rank; axis++)
            *index++ -= start[axis];
    return TF_OK;
}

const tfc_op tfc_op_SparseSlice = {.flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = slice_shape, .run = slice_run};

static const tfc_sparse_ports whole_ports = {1, TFC_NO_PORT, 2}, slice_ports = {3, 0, 2};

static TF_Code slice_grad_shape(tfc_infer *c) {
    tfc_sparse_size whole, slice;
    TFC_TRY(tfc_require_sparse(c, whole_ports, &whole));
    TFC_TRY(tfc_require_sparse(c, slice_ports, &slice));
    return tfc_set_output_shape(c, 0, TFC_SHAPE(whole.count));
}

static bool is_shifted(const int64_t *whole, const int64_t *slice, const int64_t *start, int rank) {
    for (int axis = 0; axis < rank; axis++)
        if ((uint64_t)whole[axis] != (uint64_t)slice[axis] + (uint64_t)start[axis])
            return false;
    return true;
}

static TF_Code slice_grad_run(const tfc_call *k) {
    tfc_sparse whole, slice; /* Their shapes hold the slice's start. */
    int64_t *sources;
    TFC_TRY(tfc_read_sparse(k, whole_ports, &whole));
    TFC_TRY(tfc_read_sparse(k, slice_ports, &slice));
    TFC_TRY(tfc_new_ints(k, whole.count, &sources));
    size_t next = 0;
    for (size_t i = 0; i < whole.count; i++) {
        bool is_next = next < slice.count && is_shifted(tfc_sparse_index(&whole, i), tfc_sparse_index(&slice, next),
                                                        whole.shape.dims, whole.shape.rank);
        sources[i] = is_next ? (int64_t)next++ : -1;
    }
    if (next < slice.count)
        return tfc_fail(k->status, TF_INTERNAL, "entry %zu of the slice is not an entry of the input", next);
    return tfc_gather_rows(k, slice.values->dtype, k->out[0]->data, slice.values->data, sources, whole.count, 1);
}

const tfc_op tfc_op_SparseSliceGrad = {.flags = TFC_OP_PURE, .shape = slice_grad_shape, .run = slice_grad_run};
