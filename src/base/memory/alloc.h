/* The one source of the library's memory. Every function may return NULL, and none does for a size of zero. */
#pragma once

#include <stddef.h>

#include "base/compiler.h"

/* Tensors and scratch memory start on a cache line. */
enum { TFC_ALIGNMENT = 64 };

TFC_NODISCARD void *tfc_malloc(size_t size);
TFC_NODISCARD void *tfc_calloc(size_t count, size_t size);
/* On failure `memory` is untouched. */
TFC_NODISCARD void *tfc_realloc(void *memory, size_t count, size_t size);
TFC_NODISCARD char *tfc_strdup(const char *text);
void tfc_free(void *memory);

/* Keeps the blocks that a run frees for the next run to use, so that a steady run asks the system for nothing. It
 * never holds more blocks of a size than it once lacked. Starts zeroed, and serves one thread at a time. */
enum { TFC_SIZE_CLASSES = 4 * 24 }; /* Up to 1 GiB. */
typedef struct tfc_recycler {
    struct tfc_block *spare[TFC_SIZE_CLASSES];
    unsigned room[TFC_SIZE_CLASSES];
} tfc_recycler;

/* Routes this thread's allocations through `recycler`, or none for NULL. Returns the one that it replaces. */
tfc_recycler *tfc_recycler_install(tfc_recycler *recycler);
void tfc_recycler_drain(tfc_recycler *recycler);

/* For tests: the nth allocation from now on this thread fails, counting from 1; 0 cancels. Returns how many were
 * still to come under the previous setting. */
size_t tfc_fail_allocation(size_t nth);
/* For tests of how cost grows: all the bytes that this thread has ever asked for. */
size_t tfc_bytes_asked(void);
