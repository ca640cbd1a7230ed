/* How often each value occurs in each row of a dense, sparse or ragged tensor, as a dense or a sparse result. */
#include <inttypes.h>

#include "compute/scatter.h"
#include "compute/shapes.h"
#include "compute/sparse.h"
#include "compute/temporary.h"

/* ---- The four kinds of input. Weights are always the last input, and a Bincount's size the one before. ---- */

typedef struct tally {
    size_t count;
    const int64_t *values;
    const int64_t *rows; /* Of each value, in [0, row_count). NULL if the result has no rows. */
    int64_t row_count;
} tally;

typedef struct source {
    int values_input;
    /* The axes of the result before the last: none, or the rows. */
    TF_Code (*leading_shape)(tfc_infer *c, tfc_shape *out);
    TF_Code (*find_rows)(const tfc_call *k, tally *t);
} source;

static TF_Code flat_shape(tfc_infer *c, tfc_shape *out) {
    (void)c;
    *out = TFC_SCALAR;
    return TF_OK;
}

static TF_Code dense_shape(tfc_infer *c, tfc_shape *out) {
    tfc_shape values = tfc_input_shape(c, 0);
    *out = tfc_shape_slice(values, 0, values.rank - 1);
    return tfc_require_rank_in(c, 0, 0, 2);
}

static TF_Code sparse_shape(tfc_infer *c, tfc_shape *out) {
    tfc_sparse_size size;
    TFC_TRY(tfc_require_sparse(c, tfc_ports_from(0), &size));
    if (size.rank == 0)
        return tfc_invalid(c, "the sparse tensor must have rank 1 or more");
    TFC_TRY(tfc_input_as_shape(c, 2, out));
    *out = tfc_shape_slice(*out, 0, out->rank > 1);
    return TF_OK;
}

static TF_Code ragged_shape(tfc_infer *c, tfc_shape *out) {
    int64_t *rows;
    TFC_TRY(tfc_new_dims(c, 1, &rows));
    *out = (tfc_shape){1, rows};
    return tfc_input_row_count(c, 0, rows);
}

static TF_Code dense_rows(const tfc_call *k, tally *t) {
    tfc_shape shape = k->in[0]->shape;
    if (shape.rank < 2)
        return TF_OK;
    int64_t *rows;
    TFC_TRY(tfc_new_ints(k, t->count, &rows));
    for (size_t i = 0, row = 0; i < t->count; row++)
        for (size_t end = i + (size_t)shape.dims[1]; i < end; i++)
            rows[i] = (int64_t)row;
    t->rows = rows;
    t->row_count = shape.dims[0];
    return TF_OK;
}

static TF_Code sparse_rows(const tfc_call *k, tally *t) {
    tfc_sparse sparse;
    int64_t *rows;
    TFC_TRY(tfc_read_sparse(k, tfc_ports_from(0), &sparse));
    TFC_TRY(tfc_sparse_offsets(k, &sparse, tfc_shape_slice(sparse.shape, 0, 1), 0, &rows));
    t->rows = sparse.shape.rank > 1 ? rows : NULL;
    t->row_count = sparse.shape.dims[0];
    return TF_OK;
}

static TF_Code ragged_rows(const tfc_call *k, tally *t) {
    tfc_splits splits;
    int64_t *rows;
    TFC_TRY(tfc_read_splits(k, k->in[0], t->count, &splits));
    TFC_TRY(tfc_new_ints(k, t->count, &rows));
    for (size_t row = 0; row < splits.rows; row++)
        for (int64_t i = splits.at[row]; i < splits.at[row + 1]; i++)
            rows[i] = (int64_t)row;
    t->rows = rows;
    t->row_count = (int64_t)splits.rows;
    return TF_OK;
}

static const source from_flat = {0, flat_shape};
static const source from_dense = {0, dense_shape, dense_rows};
static const source from_sparse = {1, sparse_shape, sparse_rows};
static const source from_ragged = {1, ragged_shape, ragged_rows};

static TF_Code read_tally(const tfc_call *k, tally *t) {
    const source *from = k->data;
    const tfc_tensor *values = k->in[from->values_input], *weights = k->in[k->input_count - 1];
    const bool fits =
        from == &from_flat ? weights->count == values->count : tfc_shape_equal(weights->shape, values->shape);
    if (weights->count > 0 && !fits)
        return tfc_invalid(k, "weights must be empty or have the values' shape %s, not %s",
                           TFC_SHAPE_TEXT(values->shape), TFC_SHAPE_TEXT(weights->shape));
    *t = (tally){values->count, tfc_input_indices(k, from->values_input)};
    if (!t->values)
        return TF_RESOURCE_EXHAUSTED;
    for (size_t i = 0; i < t->count; i++)
        if (t->values[i] < 0)
            return tfc_invalid(k, "the negative value %" PRId64 " cannot be counted", t->values[i]);
    return from->find_rows ? from->find_rows(k, t) : TF_OK;
}

/* Counts value i in element bins[i] of `counts`, unless that is negative. */
static TF_Code fill_bins(const tfc_call *k, const int64_t *bins, size_t count, tfc_tensor *counts) {
    const tfc_tensor *weights = k->in[k->input_count - 1];
    bool is_binary = tfc_attr_bool(k->attrs, "binary_output");
    if (is_binary || weights->count == 0) {
        tfc_tensor *one;
        TFC_TRY(tfc_scratch_tensor(k, counts->dtype, TFC_SCALAR, &one));
        tfc_tensor_set_int(one, 0, 1);
        weights = one;
    }
    tfc_clear_elements(counts->dtype, counts->data, counts->count);
    return tfc_scatter_rows(k, is_binary ? TFC_COMBINE_ASSIGN : TFC_COMBINE_ADD, counts, weights, bins, count, 1);
}

/* ---- Dense results ---- */

static TF_Code bincount_shape(tfc_infer *c) {
    const source *from = c->data;
    int64_t size;
    tfc_shape leading;
    TFC_TRY(tfc_input_size(c, c->input_count - 2, &size));
    TFC_TRY(from->leading_shape(c, &leading));
    return tfc_concat_shapes(c, leading, TFC_SHAPE(size), &c->out[0].shape);
}

static TF_Code bincount_run(const tfc_call *k) {
    int64_t size = tfc_shape_dim(k->out[0]->shape, -1), *bins;
    tally t;
    TFC_TRY(read_tally(k, &t));
    TFC_TRY(tfc_new_ints(k, t.count, &bins));
    for (size_t i = 0; i < t.count; i++)
        bins[i] = t.values[i] < size ? (t.rows ? t.rows[i] * size : 0) + t.values[i] : -1;
    return fill_bins(k, bins, t.count, k->out[0]);
}

const tfc_op tfc_op_Bincount = {.flags = TFC_OP_PURE, .shape = bincount_shape, .run = bincount_run, .data = &from_flat};
const tfc_op tfc_op_DenseBincount = {
    .flags = TFC_OP_PURE, .shape = bincount_shape, .run = bincount_run, .data = &from_dense};
const tfc_op tfc_op_SparseBincount = {
    .flags = TFC_OP_PURE, .shape = bincount_shape, .run = bincount_run, .data = &from_sparse};
const tfc_op tfc_op_RaggedBincount = {
    .flags = TFC_OP_PURE, .shape = bincount_shape, .run = bincount_run, .data = &from_ragged};

/* ---- Sparse results ---- */

static TF_Code count_shape(tfc_infer *c) {
    const source *from = c->data;
    tfc_shape leading;
    TFC_TRY(tfc_require_min_rank(c, from->values_input, 1));
    TFC_TRY(from->leading_shape(c, &leading));
    return tfc_set_sparse_shapes(c, tfc_ports_from(0), TFC_UNKNOWN, leading.rank < 0 ? TFC_UNKNOWN : leading.rank + 1);
}

/* An entry for each value, at the place where it is counted, in a shape that leaves out those past maxlength. */
static TF_Code list_places(const tfc_call *k, tfc_sparse *places) {
    int64_t width = tfc_attr_int(k->attrs, "maxlength"), largest = 0, *indices, *dims;
    tally t;
    TFC_TRY(read_tally(k, &t));
    int rank = t.rows ? 2 : 1;
    TFC_TRY(tfc_new_ints(k, 2, &dims));
    TFC_TRY(tfc_new_ints(k, t.count * (size_t)rank, &indices));
    *places = (tfc_sparse){t.count, indices, NULL, {rank, dims}};
    for (size_t i = 0; i < t.count; i++) {
        if (t.rows)
            *indices++ = t.rows[i];
        *indices++ = t.values[i];
        largest = TFC_MAX(largest, t.values[i]);
    }
    if (width < 0 && largest == INT64_MAX)
        return tfc_invalid(k, "a value is too large to be counted");
    dims[0] = t.row_count;
    dims[rank - 1] = width < 0 ? TFC_MAX(largest + 1, tfc_attr_int(k->attrs, "minlength")) : width;
    return TF_OK;
}

static TF_Code count_run(const tfc_call *k) {
    tfc_sparse places;
    int64_t *order, *bins, *indices;
    TFC_TRY(list_places(k, &places));
    TFC_TRY(tfc_sort_sparse(k, &places, &order));
    TFC_TRY(tfc_new_ints(k, places.count, &bins));
    int rank = places.shape.rank;
    size_t count = 0;
    const int64_t *latest = NULL;
    for (size_t i = 0; i < places.count; i++) {
        const int64_t *place = tfc_sparse_index(&places, (size_t)order[i]);
        bool is_counted = place[rank - 1] < places.shape.dims[rank - 1];
        count += is_counted && (!latest || tfc_compare_indices(latest, place, rank) != 0);
        bins[order[i]] = is_counted ? (int64_t)count - 1 : -1;
        latest = place;
    }
    TFC_TRY(tfc_new_sparse_outputs(k, tfc_ports_from(0), count, places.shape, &indices));
    for (size_t i = 0; i < places.count; i++)
        if (bins[i] >= 0)
            tfc_copy(indices + bins[i] * rank, tfc_sparse_index(&places, i), (size_t)rank * sizeof *indices);
    return fill_bins(k, bins, places.count, k->out[1]);
}

const tfc_op tfc_op_DenseCountSparseOutput = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = count_shape, .run = count_run, .data = &from_dense};
const tfc_op tfc_op_SparseCountSparseOutput = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = count_shape, .run = count_run, .data = &from_sparse};
const tfc_op tfc_op_RaggedCountSparseOutput = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = count_shape, .run = count_run, .data = &from_ragged};
