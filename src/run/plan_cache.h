/* A session's plans, by request and then by the shapes of the feeds. Both levels are bounded. Any thread may call in;
 * the lock is not held while planning. */
#pragma once

#include "run/program.h"

typedef struct tfc_plan_cache {
    tfc_graph *graph;
    tfc_runtime *runtime;
    tfc_mutex lock;
    struct tfc_cached_plan *plans; /* The most recently used first. */
} tfc_plan_cache;

/* A program for the caller alone, until it is put back. Checks the request and the types of the inputs. */
TFC_NODISCARD TF_Code tfc_plan_cache_take(tfc_plan_cache *cache, const tfc_request *request,
                                          const tfc_tensor *const *inputs, tfc_program **out, TF_Status *status);
void tfc_plan_cache_put_back(tfc_plan_cache *cache, tfc_program *program);
void tfc_plan_cache_clear(tfc_plan_cache *cache);
