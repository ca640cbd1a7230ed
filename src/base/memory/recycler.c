/* Blocks are sorted into classes by size, four to each doubling: 80, 96, 112, 128, 160... */
#include <stdatomic.h>
#include <string.h>

#include "base/memory/block.h"
#include "base/memory/poison.h"

enum { SMALLEST_SHIFT = 4, FIRST_LARGE_CLASS = 4 * 17 /* Above 8 MiB. */ };

/* The client frees a run's outputs outside any recycler. The C library gives a large one back to the system, and new
 * pages can cost more than the run. So the last such block is kept, for as long as a recycler wants large blocks.
 * A model with a budget neither leaves nor takes one. */
static struct {
    _Atomic(tfc_block *) block;
    atomic_int wanted_by;
} returned;

static size_t class_capacity(int size_class) {
    return (size_t)(5 + size_class % 4) << (SMALLEST_SHIFT + size_class / 4);
}

static int class_of(size_t size) {
    if (size <= class_capacity(0))
        return 0;
    const int shift = 61 - __builtin_clzll(size - 1);
    const int size_class = (shift - SMALLEST_SHIFT) * 4 + (int)((size - 1) >> shift) - 4;
    return size_class < TFC_SIZE_CLASSES ? size_class : TFC_NO_SIZE_CLASS;
}

static void drop_unwanted_block(void) {
    if (atomic_load(&returned.wanted_by) == 0)
        tfc_block_free(atomic_exchange(&returned.block, NULL));
}

static void want_large_blocks(tfc_recycler *recycler, bool wants) {
    if (wants == recycler->wants_large_blocks)
        return;
    recycler->wants_large_blocks = wants;
    atomic_fetch_add(&returned.wanted_by, wants ? 1 : -1);
    drop_unwanted_block();
}

static tfc_block *large_block(tfc_recycler *recycler, int size_class) {
    want_large_blocks(recycler, true);
    tfc_block *block = tfc_this_threads_memory.budget ? NULL : atomic_exchange(&returned.block, NULL);
    if (block && block->size_class == size_class)
        return block;
    tfc_block_free(block);
    return tfc_block_new(class_capacity(size_class), size_class);
}

static tfc_block *block_of_class(tfc_recycler *recycler, int size_class) {
    tfc_block *block = recycler->spare[size_class];
    recycler->was_used[size_class] = true;
    recycler->room[size_class]++;
    if (block) {
        recycler->spare[size_class] = block->next;
        return block;
    }
    return size_class >= FIRST_LARGE_CLASS ? large_block(recycler, size_class)
                                           : tfc_block_new(class_capacity(size_class), size_class);
}

tfc_block *tfc_recycler_take(tfc_recycler *recycler, size_t size) {
    const int size_class = class_of(size);
    tfc_block *block =
        size_class == TFC_NO_SIZE_CLASS ? tfc_block_new(size, size_class) : block_of_class(recycler, size_class);
    if (block)
        return block;
    tfc_recycler_drain(recycler); /* What it keeps for later must not fail this run. */
    return tfc_block_new(size, TFC_NO_SIZE_CLASS);
}

void tfc_recycler_give(tfc_recycler *recycler, tfc_block *block) {
    ASAN_POISON_MEMORY_REGION(block + 1, block->size);
    if (recycler && recycler->room[block->size_class] > 0) {
        recycler->room[block->size_class]--;
        block->next = recycler->spare[block->size_class];
        recycler->spare[block->size_class] = block;
    } else if (block->size_class >= FIRST_LARGE_CLASS && !block->budget) {
        tfc_block_free(atomic_exchange(&returned.block, block));
        drop_unwanted_block();
    } else {
        tfc_block_free(block);
    }
}

tfc_recycler *tfc_recycler_install(tfc_recycler *recycler) {
    tfc_recycler *previous = tfc_this_threads_memory.recycler;
    tfc_this_threads_memory.recycler = recycler;
    return previous;
}

void tfc_recycler_trim(tfc_recycler *recycler) {
    bool used_large_blocks = false;
    for (int i = 0; i < TFC_SIZE_CLASSES; i++) {
        if (recycler->was_used[i]) {
            recycler->was_used[i] = false;
            used_large_blocks |= i >= FIRST_LARGE_CLASS;
            continue;
        }
        for (tfc_block *block; (block = recycler->spare[i]);) {
            recycler->spare[i] = block->next;
            tfc_block_free(block);
        }
        recycler->room[i] = 0;
    }
    want_large_blocks(recycler, used_large_blocks);
}

void tfc_recycler_drain(tfc_recycler *recycler) {
    memset(recycler->was_used, 0, sizeof recycler->was_used);
    tfc_recycler_trim(recycler);
}
