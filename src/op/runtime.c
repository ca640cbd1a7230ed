/* A runtime's lifetime, and the environment variables that steer it. */
#include "op/runtime.h"

#include <stdlib.h>

#include "base/memory/alloc.h"

static bool environment_says(const char *variable, const char *value) {
    const char *actual = getenv(variable);
    return actual && strcmp(actual, value) == 0;
}

tfc_runtime tfc_bare_runtime(void) {
    return (tfc_runtime){
        .isa = tfc_isa_select(),
        .resources = TFC_EMPTY_STORE,
        .derived = {.lock = TFC_MUTEX_INIT},
        .refs = 1,
    };
}

tfc_runtime *tfc_runtime_new(const tfc_config *config) {
    tfc_runtime *runtime = tfc_malloc(sizeof *runtime);
    tfc_pool *pool = runtime ? tfc_pool_new(config->threads) : NULL;
    if (!pool) {
        tfc_free(runtime);
        return NULL;
    }
    *runtime = tfc_bare_runtime();
    runtime->pool = pool;
    runtime->optimize = !environment_says("TFC_OPTIMIZE", "0");
    runtime->float_blas = environment_says("TFC_GEMM", "blas");
    runtime->timeout_ms = config->timeout_ms;
    return runtime;
}

tfc_runtime *tfc_runtime_retain(tfc_runtime *runtime) {
    tfc_ref(&runtime->refs);
    return runtime;
}

void tfc_runtime_release(tfc_runtime *runtime) {
    if (!runtime || !tfc_unref(&runtime->refs))
        return;
    tfc_store_clear(&runtime->resources);
    tfc_map_free(&runtime->derived.entries);
    tfc_pool_free(runtime->pool);
    tfc_free(runtime);
}
