/* Blocks from the C library, each behind a header that lets a recycler sort it by size and a budget count it. */
#include "base/memory/alloc.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "base/memory/budget.h"
#include "base/memory/poison.h"
#include "base/os/pages.h"

enum { NO_CLASS = -1, SMALLEST_SHIFT = 4, FIRST_LARGE_CLASS = 4 * 17 /* Above 8 MiB. */ };

typedef struct tfc_block {
    alignas(max_align_t) union {
        size_t size;            /* In use: what was asked for. */
        struct tfc_block *next; /* In a recycler. */
    };
    int size_class;
    tfc_budget *budget;
    size_t charge; /* To the budget, if there is one. */
} tfc_block;

struct tfc_budget {
    size_t limit;
    atomic_size_t used; /* One more until it is released, so it ends when this is zero. */
};

static _Thread_local struct {
    tfc_recycler *recycler;
    tfc_budget *budget;
    bool was_over_budget;
    size_t until_failure, bytes_asked;
} this_thread;

/* The client frees a run's outputs outside any recycler. The C library gives a large one back to the system, and new
 * pages can cost more than the run. So the last such block is kept, for as long as a recycler that needed one lives.
 * A model with a budget neither leaves nor takes one. */
static struct {
    _Atomic(tfc_block *) block;
    atomic_int wanted_by;
} returned;

static bool charge(tfc_budget *budget, size_t bytes) {
    size_t used = atomic_load(&budget->used);
    while (bytes <= budget->limit - (used - 1))
        if (atomic_compare_exchange_weak(&budget->used, &used, used + bytes))
            return true;
    this_thread.was_over_budget = true;
    return false;
}

static void refund(tfc_budget *budget, size_t bytes) {
    if (budget && atomic_fetch_sub(&budget->used, bytes) == bytes)
        tfc_free(budget);
}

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

static tfc_block *new_block(size_t capacity, int size_class) {
    tfc_budget *budget = this_thread.budget;
    size_t total;
    if (!tfc_checked_add(capacity, sizeof(tfc_block), &total) || total > PTRDIFF_MAX ||
        (budget && !charge(budget, total)))
        return NULL;
    tfc_block *block = malloc(total);
    if (!block) {
        refund(budget, total);
        return NULL;
    }
    tfc_prefer_huge_pages(block, total);
    *block = (tfc_block){.size_class = size_class, .budget = budget, .charge = total};
    ASAN_POISON_MEMORY_REGION(block + 1, capacity);
    return block;
}

static void free_block(tfc_block *block) {
    refund(block->budget, block->charge);
    free(block);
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
    tfc_block *block = this_thread.budget ? NULL : atomic_exchange(&returned.block, NULL);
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
    if (block->size_class < FIRST_LARGE_CLASS || block->budget) {
        free_block(block);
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
    this_thread.bytes_asked += size;
    tfc_recycler *recycler = this_thread.recycler;
    int size_class = recycler ? class_of(size) : NO_CLASS;
    tfc_block *block = size_class == NO_CLASS ? new_block(size, NO_CLASS) : recycled_block(recycler, size_class);
    if (!block && recycler) { /* What it keeps for later must not fail this run. */
        tfc_recycler_drain(recycler);
        block = new_block(size, NO_CLASS);
    }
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
            free_block(block);
        }
        recycler->room[i] = 0;
    }
}

tfc_budget *tfc_budget_new(uint64_t bytes) {
    tfc_budget *budget = tfc_malloc(sizeof *budget);
    if (budget) {
        budget->limit = (size_t)TFC_MIN(bytes, PTRDIFF_MAX);
        atomic_init(&budget->used, 1);
    }
    return budget;
}

void tfc_budget_release(tfc_budget *budget) {
    refund(budget, 1);
}

tfc_budget *tfc_budget_enter(tfc_budget *budget) {
    tfc_budget *outer = this_thread.budget;
    this_thread.budget = budget;
    this_thread.was_over_budget = false;
    return outer;
}

bool tfc_budget_was_exceeded(void) {
    return this_thread.budget && this_thread.was_over_budget;
}

void tfc_budget_leave(tfc_budget *outer, TF_Status *status) {
    const tfc_budget *exceeded = tfc_budget_was_exceeded() ? this_thread.budget : NULL;
    this_thread.budget = outer;
    if (exceeded && status->code == TF_RESOURCE_EXHAUSTED)
        tfc_add_context(status, "over the model's memory limit of %zu bytes", exceeded->limit);
}

size_t tfc_fail_allocation(size_t nth) {
    size_t remaining = this_thread.until_failure;
    this_thread.until_failure = nth;
    return remaining;
}

size_t tfc_bytes_asked(void) {
    return this_thread.bytes_asked;
}
