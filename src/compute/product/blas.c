/* Guards against the ways in which OpenBLAS hangs, which are too little address space and a fork during a call, and
 * against the threads that it starts unasked. */
#include "compute/product/blas.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>

#include "base/os/lock.h"

/* OpenBLAS reserves a buffer for each of its threads, and retries for ever if it cannot. */
enum { MIB_PER_THREAD = 128 + 16, MIB_FOR_CODE = 64 };

/* Each concurrent caller would reserve another buffer. */
static tfc_mutex lock = TFC_MUTEX_INIT;
static atomic_bool is_loaded;

static TF_Code check_address_space(TF_Status *status) {
    const size_t mib = (size_t)tfc_available_cpus() * MIB_PER_THREAD + MIB_FOR_CODE;
    void *trial = mmap(NULL, mib << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (trial == MAP_FAILED)
        return tfc_fail(status, TF_RESOURCE_EXHAUSTED,
                        "OpenBLAS needs %zu MiB of address space, which this process's limits do not leave", mib);
    munmap(trial, mib << 20);
    return TF_OK;
}

static TF_Code resolve(tfc_blas_routines *routines, TF_Status *status) {
#if defined(TFC_LINK_OPENBLAS)
    (void)status;
    tfc_lock(&lock);
    memcpy(routines->functions, routines->addresses, routines->size);
    tfc_unlock(&lock);
    return TF_OK;
#elif defined(TFC_WITHOUT_OPENBLAS)
    (void)routines;
    return tfc_built_without(status, "OpenBLAS, which holds the factorisations");
#else
    return tfc_dynamic_library_load(routines, status);
#endif
}

static TF_Code load(tfc_blas_routines *routines, TF_Status *status) {
    TFC_TRY(check_address_space(status));
    TFC_TRY(resolve(routines, status));
    tfc_watch_for_forks(); /* Its own handler stops its threads, even in the middle of a call. */
    atomic_store(&is_loaded, true);
    return TF_OK;
}

/* It starts a thread for each further CPU that the thread which loads it may use. */
static TF_Code load_without_threads(tfc_blas_routines *routines, TF_Status *status) {
    cpu_set_t all, one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    const bool is_narrowed = sched_getaffinity(0, sizeof all, &all) == 0 && sched_setaffinity(0, sizeof one, &one) == 0;
    const TF_Code code = load(routines, status);
    if (is_narrowed)
        sched_setaffinity(0, sizeof all, &all);
    return code;
}

TF_Code tfc_blas_enter(tfc_blas_routines *routines, const tfc_pool *pool, TF_Status *status) {
    if (atomic_load(&is_loaded))
        TFC_TRY(resolve(routines, status));
    else
        TFC_TRY(tfc_pool_width(pool) == 1 ? load_without_threads(routines, status) : load(routines, status));
    tfc_lock(&lock);
    return TF_OK;
}

void tfc_blas_leave(void) {
    tfc_unlock(&lock);
}
