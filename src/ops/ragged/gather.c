/* RaggedGather. */
#include "compute/gather.h"
#include "compute/shapes.h"
#include "compute/splits.h"
#include "compute/strided.h"
#include "compute/temporary.h"

/* The result has a level for each axis of the indices but one, and then those of the params. */
static TF_Code gather_shape(tfc_infer *c) {
    int levels = c->input_count - 2, new_levels = c->output_count - 1;
    for (int level = 0; level < levels; level++)
        TFC_TRY(tfc_require_rank(c, level, 1));
    TFC_TRY(tfc_require_min_rank(c, levels, 1));
    TFC_TRY(tfc_require_rank(c, levels + 1, new_levels - levels + 1));
    for (int level = 0; level < new_levels; level++)
        TFC_TRY(tfc_set_output_shape(c, level, TFC_SHAPE(TFC_UNKNOWN)));
    tfc_shape values = tfc_input_shape(c, levels);
    return tfc_concat_shapes(c, TFC_SHAPE(TFC_UNKNOWN), tfc_row_shape(values), &c->out[new_levels].shape);
}

/* Replaces the `count` picked rows by their items, and gives the splits that group those. */
static TF_Code descend(const tfc_call *k, tfc_splits from, const int64_t **picks, size_t *count, tfc_splits *to) {
    const int64_t *rows = *picks;
    int64_t *at, *items;
    TFC_TRY(tfc_new_splits(k, *count, &at));
    for (size_t i = 0; i < *count; i++)
        if (!tfc_checked_add(at[i], tfc_row_length(from, (size_t)rows[i]), &at[i + 1]))
            return tfc_invalid(k, "the result has too many items");
    *to = (tfc_splits){*count, at};
    *count = (size_t)at[to->rows];
    TFC_TRY(tfc_new_ints(k, *count, &items));
    for (size_t i = 0; i < to->rows; i++)
        for (int64_t j = at[i]; j < at[i + 1]; j++)
            items[j] = from.at[rows[i]] + (j - at[i]);
    *picks = items;
    return TF_OK;
}

static TF_Code gather_run(const tfc_call *k) {
    int levels = k->input_count - 2, last = k->output_count - 1;
    const tfc_tensor *values = k->in[levels], *indices = k->in[levels + 1];
    const int64_t *picks = tfc_input_indices(k, levels + 1);
    size_t count = indices->count;
    tfc_splits *splits, picked;
    if (!picks)
        return TF_RESOURCE_EXHAUSTED;
    TFC_TRY(tfc_read_nested_splits(k, k->in, levels, (size_t)values->shape.dims[0], &splits));
    TFC_TRY(tfc_check_indices(picks, count, (int64_t)splits[0].rows, k->status));
    TFC_TRY(tfc_output_uniform_splits(k, indices->shape));
    for (int level = 0; level < levels; level++) {
        TFC_TRY(descend(k, splits[level], &picks, &count, &picked));
        if (last - levels + level >= 0) /* A scalar index drops the outermost level. */
            TFC_TRY(tfc_output_splits(k, last - levels + level, picked));
    }
    TFC_TRY(tfc_new_resized_output(k, last, values->shape, 0, (int64_t)count));
    return tfc_gather_rows(k, values->dtype, k->out[last]->data, values->data, picks, count,
                           tfc_dims_product(values->shape, 1, values->shape.rank));
}

const tfc_op tfc_op_RaggedGather = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = gather_shape, .run = gather_run};
