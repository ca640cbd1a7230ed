/* Blocks from the C library, each behind a header that lets a recycler sort it by size. */
#include "base/alloc.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/checked.h"
#include "base/poison.h"

enum { NO_CLASS = -1, SMALLEST_SHIFT = 4, FIRST_LARGE_CLASS = 4 * 17 /* Above 8 MiB. */ };

typedef struct tfc_block {
    alignas(max_align_t) union {
        size_t size;            /* In use: what was asked for. */
        struct tfc_block *next; /* In a recycler. */
    };
    int size_class;
} tfc_block;

static _Thread_local struct {
    tfc_recycler *recycler;
    size_t until_failure;
} this_thread;

/* The client frees a run's outputs outside any recycler. The C library gives a large one back to the system, and new
 * pages can cost more than the run. So the last such block is kept, for as long as a recycler that needed one lives. */
static struct {
    _Atomic(tfc_block *) block;
    atomic_int wanted_by;
} returned;

/* Four classes to each doubling: 80, 96, 112, 128, 160... */
static size_t class_capacity(int size_class) {
    return (size_t)(5 + size_class % 4) << (SMALLEST_SHIFT + size_class / 4);
}

static int class_of(size_t size) {
    if (size <= class_capacity(0))
        return 0;
    int shift = 61 - __builtin_clzll(size - 1);
    int size_class = (shift - SMALLEST_SHIFT) * 4 + (int)((size - 1) >> shift) - 4;
    return size_class < TFC_SIZE_CLASSES ? size_class : NO_CLASS;
}

/* Faulting weights in, a small page at a time, is half the cost of a large model's first run. */
static void ask_for_huge_pages(char *memory, size_t size) {
    const size_t page = 2 << 20, lead = -(uintptr_t)memory & (page - 1);
    if (size >= lead + page)
        (void)madvise(memory + lead, (size - lead) & ~(page - 1), MADV_HUGEPAGE);
}

static tfc_block *new_block(size_t capacity, int size_class) {
    size_t total;
    if (!tfc_checked_add(capacity, sizeof(tfc_block), &total) || total > PTRDIFF_MAX)
        return NULL;
    tfc_block *block = malloc(total);
    if (block) {
        ask_for_huge_pages((char *)block, total);
        block->size_class = size_class;
        ASAN_POISON_MEMORY_REGION(block + 1, capacity);
    }
    return block;
}

static bool wants_large_blocks(const tfc_recycler *recycler) {
    for (int i = FIRST_LARGE_CLASS; i < TFC_SIZE_CLASSES; i++)
        if (recycler->room[i] > 0 || recycler->spare[i])
            return true;
    return false;
}

static tfc_block *large_block(const tfc_recycler *recycler, int size_class) {
    if (!wants_large_blocks(recycler))
        atomic_fetch_add(&returned.wanted_by, 1);
    tfc_block *block = atomic_exchange(&returned.block, NULL);
    if (block && block->size_class == size_class)
        return block;
    free(block);
    return new_block(class_capacity(size_class), size_class);
}

static void drop_unwanted_block(void) {
    if (atomic_load(&returned.wanted_by) == 0)
        free(atomic_exchange(&returned.block, NULL));
}

static void give_up_block(tfc_block *block) {
    if (block->size_class < FIRST_LARGE_CLASS) {
        free(block);
        return;
    }
    ASAN_POISON_MEMORY_REGION(block + 1, block->size);
    free(atomic_exchange(&returned.block, block));
    drop_unwanted_block();
}

static tfc_block *recycled_block(tfc_recycler *recycler, int size_class) {
    tfc_block *block = recycler->spare[size_class];
    if (block)
        recycler->spare[size_class] = block->next;
    else if (size_class >= FIRST_LARGE_CLASS)
        block = large_block(recycler, size_class);
    else
        block = new_block(class_capacity(size_class), size_class);
    recycler->room[size_class]++;
    return block;
}

void *tfc_malloc(size_t size) {
    if (this_thread.until_failure && --this_thread.until_failure == 0)
        return NULL;
    tfc_recycler *recycler = this_thread.recycler;
    int size_class = recycler ? class_of(size) : NO_CLASS;
    tfc_block *block = size_class == NO_CLASS ? new_block(size, NO_CLASS) : recycled_block(recycler, size_class);
    if (!block)
        return NULL;
    block->size = size;
    ASAN_UNPOISON_MEMORY_REGION(block + 1, size);
    return block + 1;
}

void tfc_free(void *memory) {
    if (!memory)
        return;
    tfc_block *block = (tfc_block *)memory - 1;
    tfc_recycler *recycler = this_thread.recycler;
    if (!recycler || block->size_class == NO_CLASS || recycler->room[block->size_class] == 0) {
        give_up_block(block);
        return;
    }
    ASAN_POISON_MEMORY_REGION(memory, block->size);
    recycler->room[block->size_class]--;
    block->next = recycler->spare[block->size_class];
    recycler->spare[block->size_class] = block;
}

void *tfc_calloc(size_t count, size_t size) {
    size_t total;
    void *memory = tfc_checked_mul(count, size, &total) ? tfc_malloc(total) : NULL;
    return memory ? memset(memory, 0, total) : NULL;
}

void *tfc_realloc(void *memory, size_t count, size_t size) {
    size_t total;
    void *moved = tfc_checked_mul(count, size, &total) ? tfc_malloc(total) : NULL;
    if (moved && memory) {
        memcpy(moved, memory, TFC_MIN(total, ((tfc_block *)memory - 1)->size));
        tfc_free(memory);
    }
    return moved;
}

char *tfc_strdup(const char *text) {
    size_t size = strlen(text) + 1;
    char *copy = tfc_malloc(size);
    return copy ? memcpy(copy, text, size) : NULL;
}

tfc_recycler *tfc_recycler_install(tfc_recycler *recycler) {
    tfc_recycler *previous = this_thread.recycler;
    this_thread.recycler = recycler;
    return previous;
}

void tfc_recycler_drain(tfc_recycler *recycler) {
    if (wants_large_blocks(recycler)) {
        atomic_fetch_sub(&returned.wanted_by, 1);
        drop_unwanted_block();
    }
    for (int i = 0; i < TFC_SIZE_CLASSES; i++) {
        while (recycler->spare[i]) {
            tfc_block *block = recycler->spare[i];
            recycler->spare[i] = block->next;
            free(block);
        }
        recycler->room[i] = 0;
    }
}

size_t tfc_fail_allocation(size_t nth) {
    size_t remaining = this_thread.until_failure;
    this_thread.until_failure = nth;
    return remaining;
}
