/* A session's programs, by request, and the latest bindings of each. Both are bounded. Any thread may call in. */
#pragma once

#include "run/binding.h"

/* Set the first three and zero the rest. */
typedef struct tfc_cache {
    tfc_graph *graph;
    tfc_runtime *runtime;
    tfc_mutex lock; /* It is not held while planning or binding. */
    tfc_map by_request;
    struct tfc_cache_entry *newest, *oldest; /* By their last use. */
    size_t bytes;
} tfc_cache;

/* Whether a binding that the cache once gave serves this call. If so, the caller has become a user of its lease. */
bool tfc_cache_reuse(const tfc_cache *cache, const tfc_binding *binding, const tfc_request *request,
                     const tfc_tensor *const *inputs);
/* Checks the request and the types of the inputs. The caller owns a reference to *out, and is a user of its lease. */
TFC_NODISCARD TF_Code tfc_cache_bind(tfc_cache *cache, const tfc_request *request, const tfc_tensor *const *inputs,
                                     tfc_binding **out, TF_Status *status);
/* Runs under way are not disturbed. */
void tfc_cache_clear(tfc_cache *cache);
