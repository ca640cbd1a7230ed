/* RaggedTensorToSparse. */
#include "base/limits.h"
#include "compute/shapes.h"
#include "compute/sparse.h"

static TF_Code to_sparse_shape(tfc_infer *c) {
    int levels = c->input_count - 1;
    tfc_shape values = tfc_input_shape(c, levels);
    for (int level = 0; level < levels; level++)
        TFC_TRY(tfc_require_rank(c, level, 1));
    TFC_TRY(tfc_require_rank_in(c, levels, 1, TFC_MAX_RANK - levels));
    return tfc_set_sparse_shapes(c, tfc_ports_from(0), tfc_shape_count(values),
                                 values.rank < 0 ? TFC_UNKNOWN : levels + values.rank);
}

/* Sets the coordinates on the ragged axes to those of `item`. `rows` has, for each level, the row of an earlier one. */
static void locate_item(const tfc_splits *splits, int levels, int64_t item, int64_t *rows, int64_t *index) {
    for (int level = levels - 1; level >= 0; level--) {
        while (splits[level].at[rows[level] + 1] <= item)
            rows[level]++;
        index[level + 1] = item - splits[level].at[rows[level]];
        item = rows[level];
    }
    index[0] = item;
}

static TF_Code to_sparse_run(const tfc_call *k) {
    int levels = k->input_count - 1;
    const tfc_tensor *values = k->in[levels];
    size_t rank = k->out[2]->count;
    int64_t *dims = k->out[2]->data, *indices = k->out[0]->data;
    tfc_splits *splits;
    TFC_TRY(tfc_read_nested_splits(k, k->in, levels, (size_t)values->shape.dims[0], &splits));
    dims[0] = (int64_t)splits[0].rows;
    for (int axis = 1; axis < (int)rank; axis++)
        dims[axis] = axis <= levels ? tfc_longest_row(splits[axis - 1]) : values->shape.dims[axis - levels];

    int64_t *index = tfc_region_new(k->scratch, int64_t, rank + (size_t)levels);
    if (!index)
        return tfc_out_of_memory(k->status);
    for (int64_t item = 0; values->count > 0 && item < values->shape.dims[0]; item++) {
        locate_item(splits, levels, item, index + rank, index);
        do {
            memcpy(indices, index, rank * sizeof *index);
            indices += rank;
        } while (tfc_next_index(tfc_row_shape(values->shape), index + levels + 1));
    }
    return tfc_copy_elements(values->dtype, k->out[1]->data, values->data, values->count, k->status);
}

const tfc_op tfc_op_RaggedTensorToSparse = {.flags = TFC_OP_PURE, .shape = to_sparse_shape, .run = to_sparse_run};
