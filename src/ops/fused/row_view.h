/* Where the rows of a fused op lie in a tensor that is transposed or broadcast. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "ops/fused/attention.h"

/* A view as attention.h describes it, but with the innermost axis first. It has at least one. */
typedef struct tfc_row_view {
    size_t key_stride, inner_stride;
    int rank;
    size_t sizes[TFC_MOST_VIEW_AXES], strides[TFC_MOST_VIEW_AXES];
} tfc_row_view;

/* Reads the view at *layout, and moves that on. */
tfc_row_view tfc_read_row_view(const int64_t **layout);
/* Where `count` rows from `first` on start in the tensor. */
void tfc_locate_rows(const tfc_row_view *view, size_t first, size_t count, size_t *offsets);
