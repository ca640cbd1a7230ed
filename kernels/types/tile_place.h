/* Where a tile of sums goes in C. The sums are indexed by vector, and then by row. */
#pragma once

#include "kernels/gemm/tile.h"

typedef struct tile_place {
    size_t rows, vectors;
    size_t lanes;          /* Of each vector. */
    const size_t *offsets; /* Of the rows. */
    size_t column;
} tile_place;
