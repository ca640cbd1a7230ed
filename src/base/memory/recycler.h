/* Keeps the blocks that a run frees for the next run to use, so that a steady run asks the system for nothing. It never
 * holds more blocks of a size than it once lacked. */
#pragma once

#include <stdbool.h>

enum { TFC_SIZE_CLASSES = 4 * 24 }; /* Up to 1 GiB. */

/* It starts zeroed, and serves one thread at a time. */
typedef struct tfc_recycler {
    struct tfc_block *spare[TFC_SIZE_CLASSES];
    unsigned room[TFC_SIZE_CLASSES];
    bool was_used[TFC_SIZE_CLASSES]; /* Since it was last trimmed. */
    bool wants_large_blocks;
} tfc_recycler;

/* Routes this thread's allocations through `recycler`, or none for NULL. Returns the one that it replaces. */
tfc_recycler *tfc_recycler_install(tfc_recycler *recycler);
/* Frees the blocks of each size that has not been asked for since the last time. */
void tfc_recycler_trim(tfc_recycler *recycler);
/* Frees them all. */
void tfc_recycler_drain(tfc_recycler *recycler);
