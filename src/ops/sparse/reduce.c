/* Reductions and softmax over the entries that a sparse tensor has; the zeros between them take no part. */
#include <math.h>

#include "base/limits.h"
#include "ops/common/gather.h"
#include "ops/common/scatter.h"
#include "ops/common/temporary.h"
#include "ops/sparse/sparse.h"

/* ---- Reductions ---- */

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

enum { MAKES = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS };
static const tfc_combiner sum = TFC_COMBINE_ADD, maximum = TFC_COMBINE_MAX;

const tfc_op tfc_op_SparseReduceSum = {TFC_OP_PURE, dense_result_shape, .run = dense_result_run, .data = &sum};
const tfc_op tfc_op_SparseReduceMax = {TFC_OP_PURE, dense_result_shape, .run = dense_result_run, .data = &maximum};
const tfc_op tfc_op_SparseReduceSumSparse = {MAKES, sparse_result_shape, .run = sparse_result_run, .data = &sum};
const tfc_op tfc_op_SparseReduceMaxSparse = {MAKES, sparse_result_shape, .run = sparse_result_run, .data = &maximum};

/* ---- Softmax along the last axis. The results are in row-major order, whatever that of the input. ---- */

static TF_Code softmax_shape(tfc_infer *c) {
    tfc_sparse_size size;
    TFC_TRY(tfc_require_sparse(c, tfc_ports_from(0), &size));
    if (size.rank == 0 || size.rank == 1)
        return tfc_invalid(c, "the sparse tensor must have rank 2 or more");
    return tfc_set_output_shape(c, 0, TFC_SHAPE(size.count));
}

static void softmax(double *row, size_t count) {
    double largest = -INFINITY, total = 0;
    for (size_t i = 0; i < count; i++)
        largest = fmax(largest, row[i]);
    for (size_t i = 0; i < count; i++)
        total += row[i] = exp(row[i] - largest);
    for (size_t i = 0; i < count; i++)
        row[i] /= total;
}

static TF_Code softmax_run(const tfc_call *k) {
    tfc_sparse sparse;
    const tfc_tensor *logits;
    int64_t *order;
    TFC_TRY(tfc_read_sparse(k, tfc_ports_from(0), &sparse));
    TFC_TRY(tfc_sort_sparse(k, &sparse, &order));
    TFC_TRY(tfc_cast_tensor(k, sparse.values, TF_DOUBLE, &logits));
    double *sorted = tfc_scratch(k, sparse.count, sizeof *sorted);
    if (!sorted)
        return TF_RESOURCE_EXHAUSTED;
    TFC_TRY(tfc_gather_rows(k, TF_DOUBLE, sorted, logits->data, order, sparse.count, 1));
    for (size_t start = 0, end = 0; start < sparse.count; start = end) {
        const int64_t *row = tfc_sparse_index(&sparse, (size_t)order[start]);
        while (end < sparse.count &&
               tfc_compare_indices(row, tfc_sparse_index(&sparse, (size_t)order[end]), sparse.shape.rank - 1) == 0)
            end++;
        softmax(sorted + start, end - start);
    }
    tfc_convert(sparse.count, TF_DOUBLE, sorted, k->out[0]->dtype, k->out[0]->data);
    return TF_OK;
}

const tfc_op tfc_op_SparseSoftmax = {TFC_OP_PURE, softmax_shape, .run = softmax_run};
