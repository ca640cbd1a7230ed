/* The one scatter: updates are combined, in order, with the rows of a tensor that indices pick. Every index is checked
 * before anything changes. */
#pragma once

#include "op/op.h"

/* Assignment takes any type, and the others numbers, halves included. */
typedef enum tfc_combiner {
    TFC_COMBINE_ASSIGN,
    TFC_COMBINE_ADD,
    TFC_COMBINE_SUB,
    TFC_COMBINE_MUL,
    TFC_COMBINE_DIV,
    TFC_COMBINE_MIN,
    TFC_COMBINE_MAX,
} tfc_combiner;

/* Combines row i of `updates`, or everywhere its one element if it is a scalar, into row rows[i] of `target`. The
 * caller has checked the types, sizes and rows; a negative row is skipped. */
TFC_NODISCARD TF_Code tfc_scatter_rows(const tfc_call *k, tfc_combiner combiner, tfc_tensor *target,
                                       const tfc_tensor *updates, const int64_t *rows, size_t count, size_t row_size);

/* As ScatterUpdate and its kin, with the indices in one input and the updates in the next. Checks types and shapes. */
TFC_NODISCARD TF_Code tfc_scatter(const tfc_call *k, tfc_combiner combiner, tfc_tensor *target, int indices_input);
/* The same as ScatterNdUpdate and its kin. Heeds the attribute bad_indices_policy, if the op has it. */
TFC_NODISCARD TF_Code tfc_scatter_nd(const tfc_call *k, tfc_combiner combiner, tfc_tensor *target, int indices_input);

/* The checks of those two, on shapes that may be partial. */
TFC_NODISCARD TF_Code tfc_check_scatter(tfc_shape target, tfc_shape indices, tfc_shape updates, TF_Status *status);
TFC_NODISCARD TF_Code tfc_check_scatter_nd(tfc_shape target, tfc_shape indices, tfc_shape updates, TF_Status *status);
