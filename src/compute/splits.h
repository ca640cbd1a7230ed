/* Row splits: row i of a ragged tensor is items [splits[i], splits[i + 1]) of the level below. */
#pragma once

#include "op/op.h"

typedef struct tfc_splits {
    size_t rows;
    const int64_t *at; /* rows + 1 of them */
} tfc_splits;

static inline size_t tfc_row_length(tfc_splits splits, size_t row) {
    return (size_t)(splits.at[row + 1] - splits.at[row]);
}

int64_t tfc_longest_row(tfc_splits splits);

/* For shape functions: how many rows the splits in an input describe, if that is known. */
TFC_NODISCARD TF_Code tfc_input_row_count(tfc_infer *c, int input, int64_t *rows);

/* Reads a vector of either index type, which must rise from 0 to `items`. It is good until the kernel returns. */
TFC_NODISCARD TF_Code tfc_read_splits(const tfc_call *k, const tfc_tensor *tensor, size_t items, tfc_splits *out);
/* Reads `levels` of them, outermost first, over `items` values. */
TFC_NODISCARD TF_Code tfc_read_nested_splits(const tfc_call *k, const tfc_tensor *const *tensors, int levels,
                                             size_t items, tfc_splits **out);

/* Scratch memory for the splits of `rows` rows, with the first one set. */
TFC_NODISCARD TF_Code tfc_new_splits(const tfc_call *k, size_t rows, int64_t **out);
/* Makes an output of either index type. An error if the splits do not fit it. */
TFC_NODISCARD TF_Code tfc_output_splits(const tfc_call *k, int output, tfc_splits splits);
/* Makes the first shape.rank - 1 outputs the splits of a ragged tensor whose rows are all as long as in `shape`. */
TFC_NODISCARD TF_Code tfc_output_uniform_splits(const tfc_call *k, tfc_shape shape);

/* Sorts `count` entries by keys that lie `step` apart and must be in [0, groups). Group g is then the entries
 * order[splits.at[g]] to order[splits.at[g + 1] - 1], in their first order. */
TFC_NODISCARD TF_Code tfc_group_entries(const tfc_call *k, const int64_t *keys, size_t step, size_t count,
                                        size_t groups, tfc_splits *splits, int64_t **order);
