/* Checking, making and writing row splits. */
#include "compute/splits.h"

#include <inttypes.h>

#include "compute/temporary.h"

int64_t tfc_longest_row(tfc_splits splits) {
    size_t longest = 0;
    for (size_t row = 0; row < splits.rows; row++)
        longest = TFC_MAX(longest, tfc_row_length(splits, row));
    return (int64_t)longest;
}

TF_Code tfc_input_row_count(tfc_infer *c, int input, int64_t *rows) {
    tfc_shape splits;
    TFC_TRY(tfc_input_with_rank(c, input, 1, &splits));
    *rows = splits.dims[0] == TFC_UNKNOWN ? TFC_UNKNOWN : splits.dims[0] - 1;
    return splits.dims[0] == 0 ? tfc_invalid(c, "row splits must not be empty") : TF_OK;
}

TF_Code tfc_new_splits(const tfc_call *k, size_t rows, int64_t **out) {
    *out = tfc_scratch(k, rows + 1, sizeof **out);
    if (!*out)
        return TF_RESOURCE_EXHAUSTED;
    **out = 0;
    return TF_OK;
}

TF_Code tfc_read_splits(const tfc_call *k, const tfc_tensor *tensor, size_t items, tfc_splits *out) {
    if (tensor->shape.rank != 1 || tensor->count == 0)
        return tfc_invalid(k, "row splits must be a vector that is not empty, but have shape %s",
                           TFC_SHAPE_TEXT(tensor->shape));
    size_t rows = tensor->count - 1;
    int64_t *at = tensor->data;
    if (tensor->dtype != TF_INT64) {
        TFC_TRY(tfc_new_splits(k, rows, &at));
        tfc_convert(tensor->count, tensor->dtype, tensor->data, TF_INT64, at);
    }
    if (at[0] != 0 || at[rows] != (int64_t)items)
        return tfc_invalid(k, "row splits must run from 0 to %zu, but run from %" PRId64 " to %" PRId64, items, at[0],
                           at[rows]);
    for (size_t row = 0; row < rows; row++)
        if (at[row] > at[row + 1])
            return tfc_invalid(k, "row splits must not fall, but %" PRId64 " follows %" PRId64, at[row + 1], at[row]);
    *out = (tfc_splits){rows, at};
    return TF_OK;
}

TF_Code tfc_read_nested_splits(const tfc_call *k, const tfc_tensor *const *tensors, int levels, size_t items,
                               tfc_splits **out) {
    tfc_splits *splits = *out = tfc_scratch(k, (size_t)levels, sizeof *splits);
    if (!splits)
        return TF_RESOURCE_EXHAUSTED;
    for (int level = levels - 1; level >= 0; level--) {
        TFC_TRY(tfc_read_splits(k, tensors[level], items, &splits[level]));
        items = splits[level].rows;
    }
    return TF_OK;
}

TF_Code tfc_output_splits(const tfc_call *k, int output, tfc_splits splits) {
    TF_DataType dtype = k->out_facts[output].dtype;
    if (dtype == TF_INT32 && splits.at[splits.rows] > INT32_MAX)
        return tfc_invalid(k, "%" PRId64 " items are too many for int32 row splits", splits.at[splits.rows]);
    TFC_TRY(tfc_new_output(k, output, TFC_SHAPE((int64_t)splits.rows + 1)));
    tfc_convert(splits.rows + 1, TF_INT64, splits.at, dtype, k->out[output]->data);
    return TF_OK;
}

TF_Code tfc_output_uniform_splits(const tfc_call *k, tfc_shape shape) {
    for (int axis = 1; axis < shape.rank; axis++) {
        int64_t rows = tfc_shape_count(tfc_shape_slice(shape, 0, axis)), *at;
        if (rows < 0 || tfc_shape_count(tfc_shape_slice(shape, 0, axis + 1)) < 0)
            return tfc_invalid(k, "the shape %s has too many rows", TFC_SHAPE_TEXT(shape));
        TFC_TRY(tfc_new_splits(k, (size_t)rows, &at));
        for (int64_t row = 0; row < rows; row++)
            at[row + 1] = at[row] + shape.dims[axis];
        TFC_TRY(tfc_output_splits(k, axis - 1, (tfc_splits){(size_t)rows, at}));
    }
    return TF_OK;
}

TF_Code tfc_group_entries(const tfc_call *k, const int64_t *keys, size_t step, size_t count, size_t groups,
                          tfc_splits *splits, int64_t **order) {
    int64_t *at;
    TFC_TRY(tfc_new_splits(k, groups, &at));
    TFC_TRY(tfc_new_ints(k, count, order));
    int64_t *next = at + 1; /* Each group's size, then its start, and at last its end. */
    memset(next, 0, groups * sizeof *next);
    for (size_t i = 0; i < count; i++) {
        int64_t key = keys[i * step];
        if (key < 0 || (uint64_t)key >= groups)
            return tfc_invalid(k, "entry %zu has the index %" PRId64 ", outside [0, %zu)", i, key, groups);
        next[key]++;
    }
    int64_t start = 0;
    for (size_t group = 0; group < groups; group++) {
        int64_t size = next[group];
        next[group] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++)
        (*order)[next[keys[i * step]]++] = (int64_t)i;
    *splits = (tfc_splits){groups, at};
    return TF_OK;
}
