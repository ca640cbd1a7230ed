/* The innermost loops of data movement. They know the width of an element, not its type. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "kernels/isa.h"

/* Rows of elements, with steps in bytes. */
typedef struct tfc_tile {
    size_t width, rows, columns;
    ptrdiff_t to_row, to_column, from_row, from_column;
    const tfc_isa *isa; /* NULL unless the elements are aligned to their width. */
} tfc_tile;

typedef void (*tfc_tile_loop)(const tfc_tile *tile, char *to, const char *from);

/* The best loop for tiles of this width and these steps, and of at most this size. */
tfc_tile_loop tfc_choose_tile_loop(const tfc_tile *tile);

/* Element i of `to` becomes element indices[i] of `from`, or zeros if that index is negative. */
void tfc_gather_loop(size_t width, size_t count, const int64_t *indices, char *to, const char *from);
