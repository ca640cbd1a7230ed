/* Ragged tensors in variants, each of which holds the splits, outermost first, and then the values. */
#include "compute/shapes.h"
#include "compute/splits.h"
#include "compute/strided.h"
#include "compute/variants.h"

static const char type_name[] = TFC_RAGGED_VARIANT;

/* ---- Encoding ---- */

static TF_Code encode_shape(tfc_infer *c) {
    int levels = c->input_count - 1;
    bool is_batched = tfc_attr_bool(c->attrs, "batched_input");
    int64_t rows = TFC_UNKNOWN;
    TFC_TRY(tfc_require_min_rank(c, levels, levels > 0 || is_batched));
    for (int level = levels - 1; level >= 0; level--)
        TFC_TRY(tfc_input_row_count(c, level, &rows));
    if (levels == 0 && is_batched)
        rows = tfc_shape_dim(tfc_input_shape(c, 0), 0);
    return tfc_set_output_shape(c, 0, is_batched ? TFC_SHAPE(rows) : TFC_SCALAR);
}

static TF_Code encode_row(const tfc_call *k, const tfc_splits *splits, int levels, size_t row) {
    const tfc_tensor *values = k->in[levels];
    size_t row_size = tfc_dims_product(values->shape, 1, values->shape.rank);
    tfc_tensor **parts;
    TFC_TRY(tfc_new_stored_variant(k, row, type_name, (size_t)TFC_MAX(levels, 1), &parts));
    if (!splits)
        return tfc_tensor_from(values->dtype, tfc_row_shape(values->shape), tfc_tensor_at(values, row * row_size),
                               parts, k->status);
    int64_t first = splits[0].at[row], end = splits[0].at[row + 1];
    for (int level = 1; level < levels; level++, parts++) {
        const int64_t *at = splits[level].at;
        TFC_TRY(tfc_tensor_new(k->in[0]->dtype, TFC_SHAPE(end - first + 1), parts, k->status));
        for (int64_t i = first; i <= end; i++)
            tfc_tensor_set_int(*parts, (size_t)(i - first), at[i] - at[first]);
        first = at[first];
        end = at[end];
    }
    tfc_shape shape;
    TFC_TRY(tfc_concat_shapes(TFC_SHAPES_IN(k), TFC_SHAPE(end - first), tfc_row_shape(values->shape), &shape));
    return tfc_tensor_from(values->dtype, shape, tfc_tensor_at(values, (size_t)first * row_size), parts, k->status);
}

static TF_Code encode_run(const tfc_call *k) {
    int levels = k->input_count - 1;
    tfc_splits *splits = NULL;
    TFC_TRY(tfc_new_output(k, 0, k->out_facts[0].shape));
    if (levels > 0)
        TFC_TRY(tfc_read_nested_splits(k, k->in, levels, (size_t)k->in[levels]->shape.dims[0], &splits));
    if (k->out[0]->shape.rank > 0) {
        for (size_t row = 0; row < k->out[0]->count; row++)
            TFC_TRY(encode_row(k, splits, levels, row));
        return TF_OK;
    }
    tfc_tensor **parts;
    TFC_TRY(tfc_new_stored_variant(k, 0, type_name, (size_t)k->input_count, &parts));
    for (int i = 0; i < k->input_count; i++)
        TFC_TRY(tfc_tensor_keep(k->in[i], &parts[i], k->status));
    return TF_OK;
}

const tfc_op tfc_op_RaggedTensorToVariant = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = encode_shape, .run = encode_run};

/* ---- Decoding. Each axis of the variant tensor adds a level outside those of its elements. ---- */

static TF_Code decode_shape(tfc_infer *c) {
    int levels = c->output_count - 1, rank = tfc_input_shape(c, 0).rank;
    int64_t inner = tfc_attr_int(c->attrs, "input_ragged_rank");
    if (levels > 0 && rank >= 0 && (inner < 0 ? rank > levels : inner != levels - rank))
        return tfc_invalid(c, "a variant tensor of rank %d cannot give a ragged rank of %d", rank, levels);
    if (levels == 0)
        TFC_TRY(tfc_require_rank_in(c, 0, 0, 1));
    for (int level = 0; level < levels; level++)
        TFC_TRY(tfc_set_output_shape(c, level, TFC_SHAPE(TFC_UNKNOWN)));
    return TF_OK;
}

typedef struct element {
    tfc_tensor *const *parts;
    tfc_splits *splits;
    const tfc_tensor *values;
} element;

static TF_Code read_element(const tfc_call *k, size_t index, int levels, element *out) {
    const tfc_stored_variant *stored;
    TFC_TRY(tfc_input_stored_variant(k, index, type_name, &stored));
    if (stored->tensor_count != (size_t)levels + 1)
        return tfc_invalid(k, "variant %zu has a ragged rank of %zu, not %d", index, stored->tensor_count - 1, levels);
    for (int i = 0; i <= levels; i++) {
        TF_DataType wanted = k->out_facts[i < levels ? 0 : k->output_count - 1].dtype;
        if (stored->tensors[i]->dtype != wanted)
            return tfc_invalid(k, "variant %zu holds %s, where %s is expected", index,
                               tfc_dtype_name(stored->tensors[i]->dtype), tfc_dtype_name(wanted));
    }
    *out = (element){stored->tensors, .values = stored->tensors[levels]};
    if (out->values->shape.rank == 0)
        return k->output_count == 1 ? TF_OK : tfc_invalid(k, "variant %zu holds a scalar", index);
    return tfc_read_nested_splits(k, (const tfc_tensor *const *)out->parts, levels, (size_t)out->values->shape.dims[0],
                                  &out->splits);
}

/* Level -1 is the new one, in which each element is a row. */
static TF_Code stack_splits(const tfc_call *k, const element *elements, int level, int levels) {
    size_t count = k->in[0]->count, rows = 0;
    for (size_t i = 0; i < count; i++)
        rows += level < 0 ? 1 : elements[i].splits[level].rows;
    int64_t *at;
    TFC_TRY(tfc_new_splits(k, rows, &at));
    int64_t *last = at;
    for (const element *e = elements; e < elements + count; e++) {
        const int64_t whole[] = {0, levels > 0 ? (int64_t)e->splits[0].rows : e->values->shape.dims[0]};
        tfc_splits splits = level < 0 ? (tfc_splits){1, whole} : e->splits[level];
        for (size_t row = 0; row < splits.rows; row++, last++)
            if (!tfc_checked_add(*last, tfc_row_length(splits, row), last + 1))
                return tfc_invalid(k, "the result has too many items");
    }
    return tfc_output_splits(k, k->in[0]->shape.rank + level, (tfc_splits){rows, at});
}

/* Ragged values are joined along their first axis, and dense ones along a new axis. */
static TF_Code stack_values(const tfc_call *k, const element *elements) {
    size_t count = k->in[0]->count;
    int output = k->output_count - 1;
    bool is_dense = output == 0;
    tfc_shape item = count == 0 ? TFC_SCALAR
                     : is_dense ? elements->values->shape
                                : tfc_row_shape(elements->values->shape);
    int64_t *dims = tfc_region_new(k->scratch, int64_t, (size_t)item.rank + 1);
    if (!dims)
        return tfc_out_of_memory(k->status);
    tfc_copy(dims + 1, item.dims, (size_t)item.rank * sizeof *dims);
    for (const element *e = elements; e < elements + count; e++) {
        if (!tfc_shape_equal(item, is_dense ? e->values->shape : tfc_row_shape(e->values->shape)) ||
            !tfc_checked_add(dims[0], is_dense ? 1 : e->values->shape.dims[0], &dims[0]))
            return tfc_invalid(k, "values of shapes %s and %s cannot be stacked",
                               TFC_SHAPE_TEXT(elements->values->shape), TFC_SHAPE_TEXT(e->values->shape));
    }
    TFC_TRY(tfc_new_output(k, output, (tfc_shape){item.rank + 1, dims}));
    size_t offset = 0;
    for (const element *e = elements; e < elements + count; offset += e++->values->count)
        TFC_TRY(tfc_copy_elements(e->values->dtype, tfc_tensor_at(k->out[output], offset), e->values->data,
                                  e->values->count, k->status));
    return TF_OK;
}

static TF_Code decode_run(const tfc_call *k) {
    const tfc_tensor *encoded = k->in[0];
    int levels = TFC_MAX(k->output_count - 1 - encoded->shape.rank, 0);
    element *elements = tfc_scratch(k, encoded->count, sizeof *elements);
    if (!elements)
        return TF_RESOURCE_EXHAUSTED;
    for (size_t i = 0; i < encoded->count; i++)
        TFC_TRY(read_element(k, i, levels, &elements[i]));
    if (encoded->shape.rank == 0) {
        for (int i = 0; i < k->output_count; i++)
            TFC_TRY(tfc_share_output(k, i, elements->parts[i]));
        return TF_OK;
    }
    TFC_TRY(tfc_output_uniform_splits(k, encoded->shape));
    for (int level = -1; k->output_count > 1 && level < levels; level++)
        TFC_TRY(stack_splits(k, elements, level, levels));
    return stack_values(k, elements);
}

const tfc_op tfc_op_RaggedTensorFromVariant = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = decode_shape, .run = decode_run};

/* ---- The gradient of encoding: the values of all the variants, end to end. An empty variant stands for zeros. ---- */

static TF_Code gradient_shape(tfc_infer *c) {
    TFC_TRY(tfc_require_rank(c, 1, 1));
    return tfc_input_as_shape(c, 2, &c->out[0].shape);
}

/* *values stays NULL for an empty variant. */
static TF_Code read_gradient(const tfc_call *k, size_t index, const tfc_tensor **values, size_t *count) {
    const tfc_tensor *splits = k->in[1], *out = k->out[0];
    if (((tfc_object *const *)k->in[0]->data)[index]) {
        const tfc_stored_variant *stored;
        TFC_TRY(tfc_input_stored_variant(k, index, type_name, &stored));
        *values = stored->tensors[stored->tensor_count - 1];
        *count = (*values)->count;
        return (*values)->dtype == out->dtype
                   ? TF_OK
                   : tfc_invalid(k, "variant %zu holds %s", index, tfc_dtype_name((*values)->dtype));
    }
    int64_t rows;
    if (index + 1 >= splits->count ||
        !tfc_checked_sub(tfc_tensor_int(splits, index + 1), tfc_tensor_int(splits, index), &rows) ||
        !tfc_checked_mul(rows, tfc_dims_product(out->shape, 1, out->shape.rank), count))
        return tfc_invalid(k, "row_splits does not give a size for variant %zu", index);
    return TF_OK;
}

static TF_Code gradient_run(const tfc_call *k) {
    tfc_tensor *out = k->out[0];
    size_t offset = 0;
    for (size_t i = 0; i < k->in[0]->count; i++) {
        const tfc_tensor *values = NULL;
        size_t count = 0;
        TFC_TRY(read_gradient(k, i, &values, &count));
        if (count > out->count - offset)
            return tfc_invalid(k, "the variants hold more values than fit shape %s", TFC_SHAPE_TEXT(out->shape));
        if (values)
            TFC_TRY(tfc_copy_elements(out->dtype, tfc_tensor_at(out, offset), values->data, count, k->status));
        else
            tfc_clear_elements(out->dtype, tfc_tensor_at(out, offset), count);
        offset += count;
    }
    if (offset < out->count)
        return tfc_invalid(k, "the variants hold too few values for shape %s", TFC_SHAPE_TEXT(out->shape));
    return TF_OK;
}

const tfc_op tfc_op_RaggedTensorToVariantGradient = {
    .flags = TFC_OP_PURE, .shape = gradient_shape, .run = gradient_run};
