/* A sparse tensor as three strings or variants, one for each of its parts. */
#include "base/limits.h"
#include "base/short_copy.h"
#include "compute/shapes.h"
#include "compute/sparse.h"
#include "compute/strings.h"
#include "compute/variants.h"

enum { PARTS = 3 };
static const char type_name[] = "tensorflow::Tensor";

/* ---- Serializing ---- */

static TF_Code store_part(const tfc_call *k, size_t index, const tfc_tensor *part, tfc_text *text) {
    if (k->out[0]->dtype == TF_STRING) {
        TFC_TRY(tfc_encode_packed_tensor(part, text, k->status));
        return tfc_store_text(k, 0, index, text);
    }
    tfc_tensor **held;
    TFC_TRY(tfc_new_stored_variant(k, index, type_name, 1, &held));
    return tfc_tensor_keep(part, held, k->status);
}

static TF_Code serialize_shape(tfc_infer *c) {
    tfc_sparse_size size;
    TFC_TRY(tfc_require_sparse(c, tfc_ports_from(0), &size));
    return tfc_set_output_shape(c, 0, TFC_SHAPE(PARTS));
}

static TF_Code serialize_run(const tfc_call *k) {
    tfc_text *text;
    TFC_TRY(tfc_scratch_text(k, &text));
    TFC_TRY(tfc_new_output(k, 0, TFC_SHAPE(PARTS)));
    for (size_t i = 0; i < PARTS; i++)
        TFC_TRY(store_part(k, i, k->in[i], text));
    return TF_OK;
}

const tfc_op tfc_op_SerializeSparse = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = serialize_shape, .run = serialize_run};

static TF_Code serialize_rows_shape(tfc_infer *c) {
    tfc_sparse_size size;
    TFC_TRY(tfc_require_sparse(c, tfc_ports_from(0), &size));
    if (size.rank == 0 || size.rank == 1)
        return tfc_invalid(c, "the sparse tensor must have rank 2 or more");
    return tfc_set_output_shape(c, 0, TFC_SHAPE(TFC_UNKNOWN, PARTS));
}

static TF_Code serialize_row(const tfc_call *k, const tfc_sparse *all, size_t row, size_t first, size_t count,
                             tfc_text *text) {
    int64_t rank = all->shape.rank - 1;
    tfc_tensor *parts[PARTS];
    TFC_TRY(tfc_scratch_tensor(k, TF_INT64, TFC_SHAPE((int64_t)count, rank), &parts[0]));
    TFC_TRY(tfc_scratch_tensor(k, all->values->dtype, TFC_SHAPE((int64_t)count), &parts[1]));
    TFC_TRY(tfc_scratch_tensor(k, TF_INT64, TFC_SHAPE(rank), &parts[2]));
    size_t index_size = (size_t)rank * sizeof(int64_t);
    for (size_t i = 0; i < count; i++)
        memcpy((char *)parts[0]->data + i * index_size, tfc_sparse_index(all, first + i) + 1, index_size);
    TFC_TRY(tfc_copy_elements(parts[1]->dtype, parts[1]->data, tfc_tensor_at(all->values, first), count, k->status));
    memcpy(parts[2]->data, all->shape.dims + 1, index_size);
    for (size_t i = 0; i < PARTS; i++)
        TFC_TRY(store_part(k, row * PARTS + i, parts[i], text));
    return TF_OK;
}

static TF_Code serialize_rows_run(const tfc_call *k) {
    tfc_sparse sparse;
    tfc_text *text;
    TFC_TRY(tfc_read_sparse(k, tfc_ports_from(0), &sparse));
    TFC_TRY(tfc_check_sparse_bounds(k, &sparse));
    TFC_TRY(tfc_check_sparse_order(k, &sparse));
    TFC_TRY(tfc_scratch_text(k, &text));
    TFC_TRY(tfc_new_output(k, 0, TFC_SHAPE(sparse.shape.dims[0], PARTS)));
    for (size_t row = 0, first = 0, end = 0; row < (size_t)sparse.shape.dims[0]; row++, first = end) {
        while (end < sparse.count && *tfc_sparse_index(&sparse, end) == (int64_t)row)
            end++;
        TFC_TRY(serialize_row(k, &sparse, row, first, end - first, text));
    }
    return TF_OK;
}

const tfc_op tfc_op_SerializeManySparse = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = serialize_rows_shape, .run = serialize_rows_run};

/* ---- Deserializing. The tensors are stacked along the input's leading axes, in the shape that holds them all. ---- */

static TF_Code deserialize_shape(tfc_infer *c) {
    TFC_TRY(tfc_require_min_rank(c, 0, 1));
    int64_t parts = tfc_shape_dim(tfc_input_shape(c, 0), -1);
    if (parts != TFC_UNKNOWN && parts != PARTS)
        return tfc_invalid(c, "the last dimension must be 3, unlike in %s", TFC_SHAPE_TEXT(tfc_input_shape(c, 0)));
    return tfc_set_sparse_shapes(c, tfc_ports_from(0), TFC_UNKNOWN, TFC_UNKNOWN);
}

static TF_Code load_part(const tfc_call *k, size_t index, tfc_tensor **out) {
    if (k->in[0]->dtype == TF_STRING) {
        TFC_TRY(tfc_decode_tensor(tfc_string_at(k->in[0], index), out, k->status));
        return tfc_region_defer(k->scratch, tfc_tensor_release, *out) ? TF_OK : tfc_out_of_memory(k->status);
    }
    const tfc_stored_variant *stored;
    TFC_TRY(tfc_input_stored_variant(k, index, type_name, &stored));
    *out = stored->tensors[0];
    return TF_OK;
}

static TF_Code load_sparse(const tfc_call *k, size_t index, tfc_sparse *out) {
    tfc_tensor *parts[PARTS];
    for (size_t i = 0; i < PARTS; i++) {
        TFC_TRY(load_part(k, index * PARTS + i, &parts[i]));
        if (parts[i]->dtype != k->out_facts[i].dtype || parts[i]->shape.rank != (i == 0 ? 2 : 1))
            return tfc_invalid(k, "part %zu of sparse tensor %zu cannot be %s of shape %s", i, index,
                               tfc_dtype_name(parts[i]->dtype), TFC_SHAPE_TEXT(parts[i]->shape));
    }
    size_t count = parts[1]->count, rank = parts[2]->count;
    if (rank > TFC_MAX_RANK || !tfc_shape_equal(parts[0]->shape, TFC_SHAPE((int64_t)count, (int64_t)rank)))
        return tfc_invalid(k, "the parts of sparse tensor %zu do not fit one another", index);
    *out = (tfc_sparse){count, parts[0]->data, parts[1], {(int)rank, parts[2]->data}};
    return TF_OK;
}

static TF_Code new_stacked_outputs(const tfc_call *k, tfc_shape batch, const tfc_sparse *items, size_t count,
                                   int64_t **indices) {
    int rank = items->shape.rank;
    int64_t *dims = tfc_region_new(k->scratch, int64_t, (size_t)(batch.rank + rank));
    if (!dims)
        return tfc_out_of_memory(k->status);
    tfc_copy(dims, batch.dims, (size_t)batch.rank * sizeof *dims);
    size_t entries = 0;
    for (const tfc_sparse *item = items; item < items + count; item++) {
        if (item->shape.rank != rank)
            return tfc_invalid(k, "sparse tensors of ranks %d and %d cannot be stacked", rank, item->shape.rank);
        for (int axis = 0; axis < rank; axis++)
            dims[batch.rank + axis] = TFC_MAX(dims[batch.rank + axis], item->shape.dims[axis]);
        entries += item->count;
    }
    return tfc_new_sparse_outputs(k, tfc_ports_from(0), entries, (tfc_shape){batch.rank + rank, dims}, indices);
}

static TF_Code deserialize_run(const tfc_call *k) {
    tfc_shape batch = tfc_shape_slice(k->in[0]->shape, 0, k->in[0]->shape.rank - 1);
    size_t count = k->in[0]->count / PARTS, offset = 0;
    if (count == 0)
        return tfc_invalid(k, "there must be at least one sparse tensor");
    tfc_sparse *items = tfc_scratch(k, count, sizeof *items);
    int64_t *place = tfc_region_new(k->scratch, int64_t, (size_t)batch.rank), *index;
    if (!items || !place)
        return tfc_out_of_memory(k->status);
    for (size_t i = 0; i < count; i++)
        TFC_TRY(load_sparse(k, i, &items[i]));
    TFC_TRY(new_stacked_outputs(k, batch, items, count, &index));
    for (const tfc_sparse *item = items; item < items + count; offset += item++->count) {
        if (batch.rank == 0)
            tfc_copy(index, item->indices, item->count * (size_t)item->shape.rank * sizeof *index);
        for (size_t i = 0; batch.rank > 0 && i < item->count; i++, index += batch.rank + item->shape.rank) {
            tfc_copy_short(index, place, (size_t)batch.rank * sizeof *index);
            tfc_copy_short(index + batch.rank, tfc_sparse_index(item, i), (size_t)item->shape.rank * sizeof *index);
        }
        TFC_TRY(tfc_copy_elements(item->values->dtype, tfc_tensor_at(k->out[1], offset), item->values->data,
                                  item->count, k->status));
        tfc_next_index(batch, place);
    }
    return TF_OK;
}

const tfc_op tfc_op_DeserializeSparse = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = deserialize_shape, .run = deserialize_run};
const tfc_op tfc_op_DeserializeManySparse = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = deserialize_shape, .run = deserialize_run};
