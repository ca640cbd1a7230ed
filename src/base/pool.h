/* Threads that share out the work of one kernel. The process has one team of them, which starts on first need, sleeps
 * when idle, and ends with the last pool. A pool is the right to use so many at once. */
#pragma once

#include <stddef.h>

#include "base/compiler.h"

typedef struct tfc_pool tfc_pool;

/* Handles items [begin, end). `worker` is below tfc_pool_width, and no two calls run at once with the same one. A task
 * does not fail, take a lock or call tfc_parallel_for. */
typedef void (*tfc_task)(void *context, size_t begin, size_t end, int worker);

/* `threads` counts the caller; 0 asks for tfc_available_cpus. */
TFC_NODISCARD tfc_pool *tfc_pool_new(int threads);
void tfc_pool_free(tfc_pool *pool);

/* A null pool, here and below, is the caller alone. */
int tfc_pool_width(const tfc_pool *pool);

/* Runs `task` over [0, count) and returns when all is done. `cycles` is roughly what one item costs; small jobs stay on
 * the caller. The ranges depend only on the arguments and the width, but which worker gets one varies. */
void tfc_parallel_for(tfc_pool *pool, size_t count, size_t cycles, tfc_task task, void *context);

/* Says that this thread is returning to the host, so that workers need not stay awake for its next job. */
void tfc_pool_end_run(void);
