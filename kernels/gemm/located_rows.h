/* The offsets of some rows of A and C, listed once for all the panels that pass over them. */
#pragma once

#include "kernels/gemm/tile.h"

enum { MOST_LOCATED_ROWS = 264 };
_Static_assert(MOST_LOCATED_ROWS % TILE_ROWS == 0 && MOST_LOCATED_ROWS % MAX_TILE_ROWS == 0, "they make whole tiles");

/* The last is repeated, to fill a tile. */
typedef struct located_rows {
    size_t count;
    size_t a[MOST_LOCATED_ROWS + MAX_TILE_ROWS], c[MOST_LOCATED_ROWS + MAX_TILE_ROWS];
} located_rows;

static inline void list_offsets(const size_t *given, size_t stride, size_t first, size_t count, size_t *offsets) {
    if (given) {
        memcpy(offsets, given + first, count * sizeof *offsets);
    } else {
        /* The last vector may run into the room for the repeated rows. */
        typedef size_t several __attribute__((vector_size(4 * sizeof(size_t))));
        several next = ((several){0, 1, 2, 3} + first) * stride;
        for (size_t i = 0; i < count; i += 4, next += 4 * stride)
            memcpy(offsets + i, &next, sizeof next);
    }
    for (size_t i = 0, last = offsets[count - 1]; i < MAX_TILE_ROWS; i++)
        offsets[count + i] = last;
}

/* As many as fit, from `first` on. */
static inline void locate_rows(const tfc_gemm *g, size_t first, located_rows *rows) {
    rows->count = TFC_MIN(g->m - first, MOST_LOCATED_ROWS);
    list_offsets(g->a_rows, g->a_stride, first, rows->count, rows->a);
    list_offsets(g->c_rows, g->c_stride, first, rows->count, rows->c);
}
