/* OpenBLAS starts its threads as it is loaded, one for each further CPU that the loading thread may use, and they keep
 * that thread's floating-point mode. The host may use the same library, and must find it as it would have loaded it. So
 * a session that may start no thread takes a private copy, and subnormals are never flushed inside.
 *
 * This also guards against the ways in which it hangs: too little address space, and a fork during a call. */
#include "compute/product/blas.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

#include "base/os/float_mode.h"
#include "base/os/lock.h"
#include "base/os/pages.h"
#include "base/os/thread.h"

/* OpenBLAS reserves a buffer for each of its threads, and retries for ever if it cannot. */
enum { MIB_PER_THREAD = 128 + 16, MIB_FOR_CODE = 64 };

/* Each concurrent caller would reserve another buffer. */
static tfc_mutex lock = TFC_MUTEX_INIT;
static tfc_float_mode callers_mode;
static atomic_bool is_loaded;

#ifndef TFC_WITHOUT_OPENBLAS
static TF_Code check_address_space(int threads, TF_Status *status) {
    const size_t mib = (size_t)threads * MIB_PER_THREAD + MIB_FOR_CODE;
    if (mib <= SIZE_MAX >> 20 && tfc_has_address_space(mib << 20))
        return TF_OK;
    return tfc_fail(status, TF_RESOURCE_EXHAUSTED,
                    "OpenBLAS needs %zu MiB of address space, which this process's limits do not leave", mib);
}
#endif

#if defined(TFC_WITHOUT_OPENBLAS)

static TF_Code load(const tfc_blas_routines *routines, bool may_start_threads, TF_Status *status) {
    (void)routines;
    (void)may_start_threads;
    return tfc_built_without(status, "OpenBLAS, which holds the factorisations");
}

static TF_Code resolve(tfc_blas_routines *routines, TF_Status *status) {
    return load(routines, false, status);
}

#elif defined(TFC_LINK_OPENBLAS)

static TF_Code load(const tfc_blas_routines *routines, bool may_start_threads, TF_Status *status) {
    (void)routines;
    (void)may_start_threads;
    return check_address_space(tfc_available_cpus(), status);
}

static TF_Code resolve(tfc_blas_routines *routines, TF_Status *status) {
    (void)status;
    memcpy(routines->functions, routines->addresses, routines->size);
    return TF_OK;
}

#else

static tfc_opened_library in_use;

typedef struct attempt {
    const tfc_blas_routines *routines;
    bool may_start_threads;
    tfc_opened_library opened;
    TF_Status *status;
} attempt;

static bool opens_as(attempt *a, tfc_load_mode mode) {
    tfc_status_clear(a->status);
    return tfc_dynamic_library_open(a->routines, mode, &a->opened, a->status) == TF_OK;
}

/* Where the system has no private copies, the promise to start no thread comes first. */
static void open_copy(void *context) {
    attempt *a = context;
    if (!opens_as(a, TFC_LOAD_EXISTING) && (a->may_start_threads || !opens_as(a, TFC_LOAD_PRIVATE)))
        opens_as(a, TFC_LOAD_SHARED);
}

static TF_Code load(const tfc_blas_routines *routines, bool may_start_threads, TF_Status *status) {
    tfc_cpu_set cpus = {0};
    (may_start_threads ? tfc_add_process_cpus : tfc_add_current_cpu)(&cpus);
    TFC_TRY(check_address_space(tfc_count_cpus(&cpus), status));
    attempt loaded = {routines, may_start_threads, .status = status};
    const tfc_float_mode mode = tfc_float_mode_set(false);
    tfc_start_threads_on(&cpus, open_copy, &loaded);
    tfc_float_mode_leave(mode);
    TFC_TRY(status->code);

    tfc_lock(&lock);
    const bool is_first = !in_use.handle;
    if (is_first)
        in_use = loaded.opened;
    tfc_unlock(&lock);
    if (!is_first)
        tfc_loader_close(loaded.opened.handle);
    return TF_OK;
}

static TF_Code resolve(tfc_blas_routines *routines, TF_Status *status) {
    return tfc_dynamic_library_bind(routines, &in_use, status);
}

#endif

TF_Code tfc_blas_enter(tfc_blas_routines *routines, const tfc_pool *pool, TF_Status *status) {
    if (!atomic_load(&is_loaded)) {
        TFC_TRY(load(routines, tfc_pool_width(pool) > 1, status));
        tfc_watch_for_forks(); /* Its own handler stops its threads, even in the middle of a call. */
        atomic_store(&is_loaded, true);
    }
    tfc_lock(&lock);
    const TF_Code code = resolve(routines, status);
    if (code == TF_OK)
        callers_mode = tfc_float_mode_set(false); /* After a fork, any call may start its threads again. */
    else
        tfc_unlock(&lock);
    return code;
}

void tfc_blas_leave(void) {
    tfc_float_mode_leave(callers_mode);
    tfc_unlock(&lock);
}
