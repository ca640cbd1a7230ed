/* Guards against the ways in which OpenBLAS hangs: too little address space, and a fork during a call. */
#include "ops/common/blas.h"

#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>

#include "base/pool.h"

/* OpenBLAS reserves a buffer for each of its threads, and retries for ever if it cannot. */
enum { MIB_PER_THREAD = 128 + 16, MIB_FOR_CODE = 64 };

/* Each concurrent caller would reserve another buffer. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool is_loaded; /* Guarded by the lock. */

static TF_Code check_address_space(TF_Status *status) {
    const size_t mib = (size_t)tfc_available_cpus() * MIB_PER_THREAD + MIB_FOR_CODE;
    void *trial = mmap(NULL, mib << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (trial == MAP_FAILED)
        return tfc_fail(status, TF_RESOURCE_EXHAUSTED,
                        "OpenBLAS needs %zu MiB of address space, which this process's limits do not leave", mib);
    munmap(trial, mib << 20);
    return TF_OK;
}

static void take_lock(void) {
    pthread_mutex_lock(&lock);
}

static TF_Code resolve(tfc_blas_routines *routines, TF_Status *status) {
#if defined(TFC_LINK_OPENBLAS)
    (void)status;
    memcpy(routines->functions, routines->addresses, routines->size);
    return TF_OK;
#elif defined(TFC_WITHOUT_OPENBLAS)
    (void)routines;
    return tfc_built_without(status, "OpenBLAS, which holds the factorisations");
#else
    return tfc_dynamic_library_load(routines, status);
#endif
}

static TF_Code load(tfc_blas_routines *routines, TF_Status *status) {
    if (!is_loaded)
        TFC_TRY(check_address_space(status));
    TFC_TRY(resolve(routines, status));
    /* Registered after OpenBLAS's own handler, which stops its threads, this one runs before it. */
    if (!is_loaded && pthread_atfork(take_lock, tfc_blas_leave, tfc_blas_leave) != 0)
        return tfc_out_of_memory(status);
    is_loaded = true;
    return TF_OK;
}

TF_Code tfc_blas_enter(tfc_blas_routines *routines, TF_Status *status) {
    take_lock();
    const TF_Code code = load(routines, status);
    if (code != TF_OK)
        tfc_blas_leave();
    return code;
}

void tfc_blas_leave(void) {
    pthread_mutex_unlock(&lock);
}
