/* Feature crosses: for each row, every way to pick one value from each column, joined or hashed. */
#include "base/number.h"
#include "compute/fingerprint.h"
#include "compute/sparse.h"
#include "compute/strings.h"

typedef struct column {
    const tfc_tensor *values;
    tfc_splits splits;
    bool is_sparse;
    int64_t pick;
} column;

typedef struct crosser {
    const tfc_call *k;
    int column_count;
    column *columns;
    tfc_bytes separator;
    uint64_t bucket_count, seed;
    bool has_seed;              /* Without one, a hash starts from the first column's. */
    const uint64_t *strong_key; /* Optional. */
    tfc_text *text;
} crosser;

/* ---- Columns ---- */

static TF_Code add_column(crosser *x, column added) {
    if (x->column_count > 0 && added.splits.rows != x->columns[0].splits.rows)
        return tfc_invalid(x->k, "one input has %zu rows, but another has %zu", x->columns[0].splits.rows,
                           added.splits.rows);
    x->columns[x->column_count++] = added;
    return TF_OK;
}

static TF_Code add_dense(crosser *x, int input) {
    const tfc_tensor *values = x->k->in[input];
    if (values->shape.rank != 2)
        return tfc_invalid(x->k, "a dense input must be a matrix, but has shape %s", TFC_SHAPE_TEXT(values->shape));
    size_t rows = (size_t)values->shape.dims[0];
    int64_t *at;
    TFC_TRY(tfc_new_splits(x->k, rows, &at));
    for (size_t row = 0; row < rows; row++)
        at[row + 1] = at[row] + values->shape.dims[1];
    return add_column(x, (column){values, {rows, at}});
}

static TF_Code add_sparse(crosser *x, tfc_sparse_ports ports) {
    tfc_sparse sparse;
    TFC_TRY(tfc_read_sparse(x->k, ports, &sparse));
    if (sparse.shape.rank != 2)
        return tfc_invalid(x->k, "a sparse input must be a matrix, but has shape %s", TFC_SHAPE_TEXT(sparse.shape));
    size_t rows = (size_t)sparse.shape.dims[0], entry = 0;
    int64_t *at;
    TFC_TRY(tfc_new_splits(x->k, rows, &at));
    for (size_t row = 0; row < rows; row++) {
        while (entry < sparse.count && sparse.indices[2 * entry] == (int64_t)row)
            entry++;
        at[row + 1] = (int64_t)entry;
    }
    return add_column(x, (column){sparse.values, {rows, at}, true});
}

static TF_Code add_ragged(crosser *x, int values_input, int splits_input) {
    column added = {x->k->in[values_input]};
    if (added.values->shape.rank != 1)
        return tfc_invalid(x->k, "ragged values must be a vector, not of shape %s",
                           TFC_SHAPE_TEXT(added.values->shape));
    TFC_TRY(tfc_read_splits(x->k, x->k->in[splits_input], added.values->count, &added.splits));
    return add_column(x, added);
}

static TF_Code open_crosser(const tfc_call *k, crosser *x) {
    *x = (crosser){.k = k,
                   .columns = tfc_scratch(k, (size_t)k->input_count, sizeof(column)),
                   .separator = tfc_bytes_of("_X_"),
                   .bucket_count = (uint64_t)tfc_attr_int(k->attrs, "num_buckets"),
                   .seed = (uint64_t)tfc_attr_int(k->attrs, "hash_key"),
                   .has_seed = true};
    return x->columns ? tfc_scratch_text(k, &x->text) : TF_RESOURCE_EXHAUSTED;
}

/* ---- Crossing ---- */

static uint64_t hash_pick(const crosser *x, const column *from) {
    tfc_bytes bytes;
    if (from->values->dtype == TF_STRING)
        bytes = tfc_string_at(from->values, (size_t)from->pick);
    else if (!x->has_seed && (from->is_sparse || x->strong_key)) /* SparseCrossHashed looks at four of the bytes. */
        bytes = (tfc_bytes){tfc_tensor_at(from->values, (size_t)from->pick), 4};
    else
        return (uint64_t)tfc_tensor_int(from->values, (size_t)from->pick);
    return x->strong_key ? tfc_sip_hash(x->strong_key, bytes) : tfc_fingerprint(bytes);
}

static int64_t hash_picks(const crosser *x) {
    uint64_t hash = x->seed;
    for (int i = 0; i < x->column_count; i++) {
        uint64_t next = hash_pick(x, &x->columns[i]);
        hash = i > 0 || x->has_seed ? tfc_fingerprint_combine(hash, next) : next;
    }
    return (int64_t)(hash % (x->bucket_count > 0 ? x->bucket_count : INT64_MAX));
}

static void join_picks(const crosser *x) {
    for (const column *from = x->columns; from < x->columns + x->column_count; from++) {
        if (from > x->columns)
            tfc_text_append_bytes(x->text, x->separator);
        if (from->values->dtype == TF_STRING)
            tfc_text_append_bytes(x->text, tfc_string_at(from->values, (size_t)from->pick));
        else
            tfc_text_append_int(x->text, tfc_tensor_int(from->values, (size_t)from->pick));
    }
}

/* The last column changes fastest. */
static void next_picks(const crosser *x, size_t row) {
    for (int i = x->column_count - 1; i >= 0; i--) {
        column *from = &x->columns[i];
        if (++from->pick < from->splits.at[row + 1])
            return;
        from->pick = from->splits.at[row];
    }
}

static TF_Code count_crosses(const crosser *x, tfc_splits *out) {
    size_t rows = x->column_count > 0 ? x->columns[0].splits.rows : 0;
    int64_t *at;
    TFC_TRY(tfc_new_splits(x->k, rows, &at));
    for (size_t row = 0; row < rows; row++) {
        int64_t count = 1;
        bool fits = true;
        for (int i = 0; i < x->column_count; i++)
            fits &= tfc_checked_mul(count, tfc_row_length(x->columns[i].splits, row), &count);
        if (!fits || !tfc_checked_add(at[row], count, &at[row + 1]))
            return tfc_invalid(x->k, "row %zu has too many crosses", row);
    }
    *out = (tfc_splits){rows, at};
    return TF_OK;
}

static TF_Code output_crosses(const crosser *x, int output, tfc_splits *splits) {
    const tfc_call *k = x->k;
    TFC_TRY(count_crosses(x, splits));
    TFC_TRY(tfc_new_output(k, output, TFC_SHAPE(splits->at[splits->rows])));
    for (size_t row = 0; row < splits->rows; row++) {
        for (int i = 0; i < x->column_count; i++)
            x->columns[i].pick = x->columns[i].splits.at[row];
        for (int64_t cross = splits->at[row]; cross < splits->at[row + 1]; cross++, next_picks(x, row)) {
            if (k->out[output]->dtype == TF_INT64) {
                ((int64_t *)k->out[output]->data)[cross] = hash_picks(x);
            } else {
                join_picks(x);
                TFC_TRY(tfc_store_text(k, output, (size_t)cross, x->text));
            }
        }
    }
    return TF_OK;
}

static TF_Code require_sparse_inputs(tfc_infer *c, const char *indices_name, const char *values_name) {
    tfc_span indices = tfc_node_input_span(c->node, indices_name);
    if (tfc_node_input_span(c->node, values_name).count != indices.count)
        return tfc_invalid(c, "%s and %s must be lists of one length", indices_name, values_name);
    tfc_sparse_size size;
    for (int i = 0; i < indices.count; i++)
        TFC_TRY(tfc_require_sparse(c, tfc_ports_in_lists(indices.first, indices.count, i), &size));
    return TF_OK;
}

/* ---- Sparse results ---- */

static TF_Code sparse_cross_shape(tfc_infer *c) {
    TFC_TRY(require_sparse_inputs(c, "indices", "values"));
    return tfc_set_sparse_shapes(c, tfc_ports_from(0), TFC_UNKNOWN, 2);
}

static TF_Code cross_to_sparse(crosser *x) {
    const tfc_call *k = x->k;
    tfc_span dense = tfc_node_input_span(k->node, "dense_inputs");
    for (int i = 0, count = dense.first / 3; i < count; i++)
        TFC_TRY(add_sparse(x, tfc_ports_in_lists(0, count, i)));
    for (int i = 0; i < dense.count; i++)
        TFC_TRY(add_dense(x, dense.first + i));
    tfc_splits splits;
    TFC_TRY(output_crosses(x, 1, &splits));
    int64_t *index;
    TFC_TRY(tfc_new_sparse_outputs(k, (tfc_sparse_ports){0, TFC_NO_PORT, 2}, k->out[1]->count,
                                   TFC_SHAPE((int64_t)splits.rows, tfc_longest_row(splits)), &index));
    for (size_t row = 0; row < splits.rows; row++) {
        for (size_t i = 0; i < tfc_row_length(splits, row); i++) {
            *index++ = (int64_t)row;
            *index++ = (int64_t)i;
        }
    }
    return TF_OK;
}

static TF_Code sparse_cross_run(const tfc_call *k) {
    crosser x;
    TFC_TRY(open_crosser(k, &x));
    return cross_to_sparse(&x);
}

static TF_Code sparse_cross_v2_run(const tfc_call *k) {
    const tfc_tensor *separator = k->in[k->input_count - 1];
    if (separator->shape.rank != 0)
        return tfc_invalid(k, "sep must be a scalar, but has shape %s", TFC_SHAPE_TEXT(separator->shape));
    crosser x;
    TFC_TRY(open_crosser(k, &x));
    x.separator = tfc_string_at(separator, 0);
    return cross_to_sparse(&x);
}

static TF_Code sparse_cross_hashed_run(const tfc_call *k) {
    const tfc_tensor *buckets = k->in[k->input_count - 3], *is_strong = k->in[k->input_count - 2];
    const tfc_tensor *salt = k->in[k->input_count - 1];
    if (buckets->count != 1 || is_strong->count != 1 || salt->count != 2)
        return tfc_invalid(k, "num_buckets and strong_hash must be scalars, and salt must have 2 elements");
    crosser x;
    TFC_TRY(open_crosser(k, &x));
    x.bucket_count = (uint64_t)TFC_MAX(tfc_tensor_int(buckets, 0), 0);
    x.has_seed = false;
    x.strong_key = tfc_tensor_int(is_strong, 0) ? salt->data : NULL;
    return cross_to_sparse(&x);
}

const tfc_op tfc_op_SparseCross = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = sparse_cross_shape, .run = sparse_cross_run};
const tfc_op tfc_op_SparseCrossV2 = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = sparse_cross_shape, .run = sparse_cross_v2_run};
const tfc_op tfc_op_SparseCrossHashed = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = sparse_cross_shape, .run = sparse_cross_hashed_run};

/* ---- Ragged results ---- */

static TF_Code ragged_cross_shape(tfc_infer *c) {
    tfc_span splits = tfc_node_input_span(c->node, "ragged_row_splits");
    tfc_span dense = tfc_node_input_span(c->node, "dense_inputs");
    if (splits.first != splits.count)
        return tfc_invalid(c, "ragged_values and ragged_row_splits must be lists of one length");
    TFC_TRY(require_sparse_inputs(c, "sparse_indices", "sparse_values"));
    int64_t rows = TFC_UNKNOWN, these;
    for (int i = 0; i < splits.count; i++) {
        TFC_TRY(tfc_input_row_count(c, splits.first + i, &these));
        TFC_TRY(tfc_merge_dims(c, rows, these, &rows));
    }
    for (int i = dense.first; i < dense.first + dense.count; i++) {
        TFC_TRY(tfc_require_rank(c, i, 2));
        TFC_TRY(tfc_merge_dims(c, rows, tfc_shape_dim(tfc_input_shape(c, i), 0), &rows));
    }
    TFC_TRY(tfc_add_dims(c, rows, 1, &rows));
    TFC_TRY(tfc_set_output_shape(c, 0, TFC_SHAPE(TFC_UNKNOWN)));
    return tfc_set_output_shape(c, 1, TFC_SHAPE(rows));
}

static TF_Code ragged_cross_run(const tfc_call *k) {
    tfc_span sparse = tfc_node_input_span(k->node, "sparse_indices");
    tfc_span dense = tfc_node_input_span(k->node, "dense_inputs");
    tfc_bytes order = tfc_attr_string(k->attrs, "input_order");
    int ragged_count = sparse.first / 2, next_ragged = 0, next_sparse = 0, next_dense = 0;
    crosser x;
    TFC_TRY(open_crosser(k, &x));
    for (size_t i = 0; i < order.size; i++) {
        if (order.data[i] == 'R' && next_ragged < ragged_count) {
            TFC_TRY(add_ragged(&x, next_ragged, ragged_count + next_ragged));
            next_ragged++;
        } else if (order.data[i] == 'S' && next_sparse < sparse.count) {
            TFC_TRY(add_sparse(&x, tfc_ports_in_lists(sparse.first, sparse.count, next_sparse++)));
        } else if (order.data[i] == 'D' && next_dense < dense.count) {
            TFC_TRY(add_dense(&x, dense.first + next_dense++));
        }
    }
    if ((size_t)x.column_count != order.size || x.column_count != ragged_count + sparse.count + dense.count)
        return tfc_invalid(k, "input_order '%.*s' must have an R, S or D for each input", TFC_BYTES_ARGS(order));
    tfc_splits splits;
    TFC_TRY(output_crosses(&x, 0, &splits));
    return tfc_output_splits(k, 1, splits);
}

const tfc_op tfc_op_RaggedCross = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = ragged_cross_shape, .run = ragged_cross_run};
