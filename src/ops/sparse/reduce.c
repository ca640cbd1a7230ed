/* Reductions over the entries that a sparse tensor has; the zeros between them take no part. */
#include "base/limits.h"
#include "compute/gather.h"
#include "compute/scatter.h"
#include "compute/sparse.h"
#include "compute/temporary.h"

typedef struct reduction {
    int rank;
    int16_t sources[TFC_MAX_RANK]; /* For each axis of the result, that of the input, or -1 if it was reduced. */
} reduction;

static TF_Code read_reduction(tfc_attrs attrs, int rank, const tfc_tensor *axes, reduction *out, TF_Status *status) {
    bool is_reduced[TFC_MAX_RANK] = {0}, keeps_dims = tfc_attr_bool(attrs, "keep_dims");
    for (size_t i = 0; i < axes->count; i++) {
        int axis;
        TFC_TRY(tfc_resolve_axis(tfc_tensor_int(axes, i), rank, &axis, status));
        is_reduced[axis] = true;
    }
    out->rank = 0;
    for (int axis = 0; axis < rank; axis++)
        if (keeps_dims || !is_reduced[axis])
            out->sources[out->rank++] = (int16_t)(is_reduced[axis] ? -1 : axis);
    return TF_OK;
}

static void project(const reduction *r, const int64_t *from, int64_t reduced, int64_t *to) {
    for (int axis = 0; axis < r->rank; axis++)
        to[axis] = r->sources[axis] < 0 ? reduced : from[r->sources[axis]];
}

/* The input's entries, at their places in the result. */
static TF_Code project_entries(const tfc_call *k, tfc_sparse *out) {
    tfc_sparse in;
    reduction r;
    int64_t *dims, *indices;
    TFC_TRY(tfc_read_sparse(k, tfc_ports_from(0), &in));
    TFC_TRY(read_reduction(k->attrs, in.shape.rank, k->in[3], &r, k->status));
    TFC_TRY(tfc_new_ints(k, (size_t)r.rank, &dims));
    TFC_TRY(tfc_new_ints(k, in.count * (size_t)r.rank, &indices));
    project(&r, in.shape.dims, 1, dims);
    for (size_t i = 0; i < in.count; i++)
        project(&r, tfc_sparse_index(&in, i), 0, indices + i * (size_t)r.rank);
    *out = (tfc_sparse){in.count, indices, in.values, {r.rank, dims}};
    return TF_OK;
}

/* Combines the entries that have the same index, and sorts them. */
static TF_Code reduce(const tfc_call *k, tfc_sparse *out) {
    tfc_sparse all;
    int64_t *order, *groups, *indices;
    TFC_TRY(project_entries(k, &all));
    TFC_TRY(tfc_sort_sparse(k, &all, &order));
    TFC_TRY(tfc_new_ints(k, all.count, &groups));
    size_t count = 0; /* The first entry of each group moves to the front of `order`. */
    for (size_t i = 0; i < all.count; i++) {
        size_t entry = (size_t)order[i];
        bool is_first = i == 0 || tfc_compare_indices(tfc_sparse_index(&all, (size_t)order[count - 1]),
                                                      tfc_sparse_index(&all, entry), all.shape.rank) != 0;
        groups[entry] = is_first ? -1 : (int64_t)count - 1;
        if (is_first)
            order[count++] = (int64_t)entry;
    }
    const tfc_tensor *precise;
    tfc_tensor *totals;
    TFC_TRY(tfc_cast_tensor(k, all.values, tfc_precise_dtype(all.values->dtype), &precise));
    TFC_TRY(tfc_scratch_tensor(k, precise->dtype, TFC_SHAPE((int64_t)count), &totals));
    TFC_TRY(tfc_gather_rows(k, precise->dtype, totals->data, precise->data, order, count, 1));
    TFC_TRY(tfc_scatter_rows(k, *(const tfc_combiner *)k->data, totals, precise, groups, all.count, 1));
    TFC_TRY(tfc_new_ints(k, count * (size_t)all.shape.rank, &indices));
    TFC_TRY(tfc_gather_rows(k, TF_INT64, indices, all.indices, order, count, (size_t)all.shape.rank));
    *out = (tfc_sparse){count, indices, .shape = all.shape};
    return tfc_cast_tensor(k, totals, all.values->dtype, &out->values);
}

static TF_Code dense_result_shape(tfc_infer *c) {
    tfc_sparse_size size;
    tfc_shape shape;
    TFC_TRY(tfc_require_sparse(c, tfc_ports_from(0), &size));
    TFC_TRY(tfc_input_as_shape(c, 2, &shape));
    const tfc_tensor *axes = tfc_input_value(c, 3);
    if (!axes || shape.rank < 0)
        return TF_OK;
    reduction r;
    int64_t *dims;
    TFC_TRY(read_reduction(c->attrs, shape.rank, axes, &r, c->status));
    TFC_TRY(tfc_new_output_shape(c, 0, r.rank, &dims));
    project(&r, shape.dims, 1, dims);
    return TF_OK;
}

static TF_Code dense_result_run(const tfc_call *k) {
    tfc_tensor *dense = k->out[0];
    tfc_sparse result;
    int64_t *offsets;
    TFC_TRY(reduce(k, &result));
    TFC_TRY(tfc_sparse_offsets(k, &result, dense->shape, 0, &offsets));
    tfc_clear_elements(dense->dtype, dense->data, dense->count);
    return tfc_scatter_rows(k, TFC_COMBINE_ASSIGN, dense, result.values, offsets, result.count, 1);
}

static TF_Code sparse_result_shape(tfc_infer *c) {
    tfc_sparse_size size;
    TFC_TRY(tfc_require_sparse(c, tfc_ports_from(0), &size));
    return tfc_set_sparse_shapes(c, tfc_ports_from(0), TFC_UNKNOWN, TFC_UNKNOWN);
}

static TF_Code sparse_result_run(const tfc_call *k) {
    tfc_sparse result;
    int64_t *all;
    TFC_TRY(reduce(k, &result));
    TFC_TRY(tfc_new_iota(k, result.count, &all));
    return tfc_output_entries(k, tfc_ports_from(0), &result, all, result.count, result.shape);
}

static const tfc_combiner sum = TFC_COMBINE_ADD, maximum = TFC_COMBINE_MAX;

const tfc_op tfc_op_SparseReduceSum = {
    .flags = TFC_OP_PURE, .shape = dense_result_shape, .run = dense_result_run, .data = &sum};
const tfc_op tfc_op_SparseReduceMax = {
    .flags = TFC_OP_PURE, .shape = dense_result_shape, .run = dense_result_run, .data = &maximum};
const tfc_op tfc_op_SparseReduceSumSparse = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = sparse_result_shape, .run = sparse_result_run, .data = &sum};
const tfc_op tfc_op_SparseReduceMaxSparse = {.flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS,
                                             .shape = sparse_result_shape,
                                             .run = sparse_result_run,
                                             .data = &maximum};
