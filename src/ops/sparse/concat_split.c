/* Joining and cutting sparse tensors. */
#include <inttypes.h>

#include "ops/common/gather.h"
#include "ops/sparse/sparse.h"

static TF_Code copy_dims(const tfc_call *k, tfc_shape shape, int64_t **dims) {
    *dims = tfc_region_copy(k->scratch, shape.dims, (size_t)shape.rank * sizeof **dims);
    return *dims ? TF_OK : tfc_out_of_memory(k->status);
}

/* ---- SparseConcat ---- */

static TF_Code concat_shape(tfc_infer *c) {
    tfc_sparse_size total = {0, TFC_UNKNOWN}, size;
    for (int i = 0, parts = c->input_count / 3; i < parts; i++) {
        TFC_TRY(tfc_require_sparse(c, tfc_ports_in_lists(0, parts, i), &size));
        TFC_TRY(tfc_add_dims(c, total.count, size.count, &total.count));
        TFC_TRY(tfc_merge_dims(c, total.rank, size.rank, &total.rank));
    }
    return tfc_set_sparse_shapes(c, tfc_ports_from(0), total.count, total.rank);
}

typedef struct concatenation {
    int axis;
    size_t count;
    int64_t *indices, *dims;
    tfc_tensor *values;
} concatenation;

static TF_Code append_part(const tfc_call *k, concatenation *all, const tfc_sparse *part) {
    size_t rank = (size_t)part->shape.rank;
    int64_t shift = all->dims[all->axis], *indices = all->indices + all->count * rank;
    for (int axis = 0; axis < part->shape.rank; axis++)
        if (axis == all->axis ? !tfc_checked_add(shift, part->shape.dims[axis], &all->dims[axis])
                              : part->shape.dims[axis] != all->dims[axis])
            return tfc_invalid(k, "the shape %s does not fit the others on axis %d", TFC_SHAPE_TEXT(part->shape), axis);
    tfc_copy(indices, part->indices, part->count * rank * sizeof *indices);
    for (size_t i = (size_t)all->axis; i < part->count * rank; i += rank)
        if (!tfc_checked_add(indices[i], shift, &indices[i]))
            return tfc_invalid(k, "a sparse index is too large");
    void *values = tfc_tensor_at(all->values, all->count);
    all->count += part->count;
    return tfc_copy_elements(all->values->dtype, values, part->values->data, part->count, k->status);
}

static TF_Code concat_run(const tfc_call *k) {
    int parts = k->input_count / 3;
    concatenation all = {0};
    tfc_sparse part;
    TFC_TRY(tfc_read_sparse(k, tfc_ports_in_lists(0, parts, 0), &part));
    TFC_TRY(tfc_resolve_axis(tfc_attr_int(k->attrs, "concat_dim"), part.shape.rank, &all.axis, k->status));
    TFC_TRY(copy_dims(k, part.shape, &all.dims));
    TFC_TRY(tfc_scratch_tensor(k, part.values->dtype, k->out_facts[1].shape, &all.values));
    TFC_TRY(tfc_new_ints(k, all.values->count * (size_t)part.shape.rank, &all.indices));
    all.dims[all.axis] = 0;
    for (int i = 0; i < parts; i++) {
        TFC_TRY(tfc_read_sparse(k, tfc_ports_in_lists(0, parts, i), &part));
        TFC_TRY(append_part(k, &all, &part));
    }
    tfc_sparse joined = {all.count, all.indices, all.values, {part.shape.rank, all.dims}};
    int64_t *order;
    TFC_TRY(tfc_sort_sparse(k, &joined, &order));
    return tfc_output_entries(k, tfc_ports_from(0), &joined, order, joined.count, joined.shape);
}

const tfc_op tfc_op_SparseConcat = {TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, concat_shape, .run = concat_run};

/* ---- SparseSplit. Where the axis does not divide evenly, the first parts are longer by one. ---- */

static TF_Code split_shape(tfc_infer *c) {
    tfc_sparse_size size;
    TFC_TRY(tfc_require_rank(c, 0, 0));
    TFC_TRY(tfc_require_sparse(c, tfc_ports_from(1), &size));
    for (int i = 0, parts = c->output_count / 3; i < parts; i++)
        TFC_TRY(tfc_set_sparse_shapes(c, tfc_ports_in_lists(0, parts, i), TFC_UNKNOWN, size.rank));
    return TF_OK;
}

static TF_Code split_run(const tfc_call *k) {
    int parts = k->output_count / 3, axis;
    tfc_sparse sparse;
    TFC_TRY(tfc_read_sparse(k, tfc_ports_from(1), &sparse));
    TFC_TRY(tfc_resolve_axis(tfc_tensor_int(k->in[0], 0), sparse.shape.rank, &axis, k->status));
    TFC_TRY(tfc_check_sparse_bounds(k, &sparse));
    int64_t length = sparse.shape.dims[axis], shorter = length / parts, longer_parts = length % parts;
    if (shorter == 0)
        return tfc_invalid(k, "an axis of length %" PRId64 " cannot be split into %d parts", length, parts);

    int64_t *owners, *order, *dims;
    tfc_splits entries;
    TFC_TRY(tfc_new_ints(k, sparse.count, &owners));
    for (size_t i = 0; i < sparse.count; i++) {
        int64_t index = tfc_sparse_index(&sparse, i)[axis];
        bool is_in_longer = index - longer_parts < longer_parts * shorter;
        owners[i] = is_in_longer ? index / (shorter + 1) : (index - longer_parts) / shorter;
    }
    TFC_TRY(tfc_group_entries(k, owners, 1, sparse.count, (size_t)parts, &entries, &order));
    TFC_TRY(copy_dims(k, sparse.shape, &dims));
    for (int part = 0; part < parts; part++) {
        dims[axis] = shorter + (part < longer_parts);
        TFC_TRY(tfc_output_entries(k, tfc_ports_in_lists(0, parts, part), &sparse, order + entries.at[part],
                                   tfc_row_length(entries, (size_t)part), (tfc_shape){sparse.shape.rank, dims}));
        int64_t *indices = k->out[part]->data;
        for (size_t i = (size_t)axis; i < k->out[part]->count; i += (size_t)sparse.shape.rank)
            indices[i] -= part * shorter + TFC_MIN(part, longer_parts);
    }
    return TF_OK;
}

const tfc_op tfc_op_SparseSplit = {TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, split_shape, .run = split_run};

/* ---- SparseSlice ---- */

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
    TFC_TRY(copy_dims(k, sparse.shape, &dims));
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

const tfc_op tfc_op_SparseSlice = {TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, slice_shape, .run = slice_run};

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

const tfc_op tfc_op_SparseSliceGrad = {TFC_OP_PURE, slice_grad_shape, .run = slice_grad_run};
