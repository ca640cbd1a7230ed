/* Threads that share out the work of one kernel. They start on first need, and sleep when idle. */
#pragma once

#include <stddef.h>

#include "base/compiler.h"

typedef struct tfc_pool tfc_pool;

/* Handles items [begin, end). `worker` is below tfc_pool_width, and no two calls run at once with the same one. A task
 * neither fails nor calls tfc_parallel_for. */
typedef void (*tfc_task)(void *context, size_t begin, size_t end, int worker);

/* How many CPUs the affinity mask holds. */
int tfc_available_cpus(void);

/* `threads` counts the caller; 0 asks for one for each CPU in the affinity mask. */
TFC_NODISCARD tfc_pool *tfc_pool_new(int threads);
void tfc_pool_free(tfc_pool *pool);

/* A null pool, here and below, is the caller alone. */
int tfc_pool_width(const tfc_pool *pool);

/* Runs `task` over [0, count) and returns when all is done. `cycles` is roughly what one item costs; small jobs stay on
 * the caller. The ranges depend only on the arguments and the width, but which worker gets one varies. */
void tfc_parallel_for(tfc_pool *pool, size_t count, size_t cycles, tfc_task task, void *context);
