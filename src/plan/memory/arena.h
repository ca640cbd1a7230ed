/* Places blocks of known sizes and lifetimes in one stretch of memory. The largest go first, each at the lowest offset
 * where it meets no block that is alive at the same time. */
#pragma once

#include "base/status.h"

typedef struct tfc_arena_block {
    size_t size;
    int first_step, last_step; /* It is alive in both. */
    size_t offset;
} tfc_arena_block;

/* The blocks are in the order of their first steps. Gives each an offset that is a multiple of TFC_ALIGNMENT. The time
 * is nearly linear in their number: where very many are alive at once, the long-lived ones share their memory with no
 * other. */
TFC_NODISCARD TF_Code tfc_place_blocks(size_t count, tfc_arena_block *blocks, size_t *total, TF_Status *status);
