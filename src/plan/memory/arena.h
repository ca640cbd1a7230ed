/* Lays blocks out in one stretch of memory, as an allocator would if it were called in the order of the steps. A block
 * takes the smallest hole that it fits, which tends to be one that is still in cache. It starts zeroed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/compiler.h"

typedef struct tfc_hole {
    size_t offset, size;
} tfc_hole;

/* Further holes stay unused, which keeps the cost linear. */
enum { TFC_MOST_HOLES = 64 };

typedef struct tfc_arena_layout {
    size_t size;
    int hole_count;
    tfc_hole holes[TFC_MOST_HOLES]; /* By offset; no two touch. */
} tfc_arena_layout;

/* Offsets are multiples of TFC_ALIGNMENT. False if the whole would be too large to address. */
TFC_NODISCARD bool tfc_arena_take(tfc_arena_layout *arena, size_t size, size_t *offset);
void tfc_arena_give_back(tfc_arena_layout *arena, size_t offset, size_t size);
