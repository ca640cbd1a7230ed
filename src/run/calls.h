/* Running a function on tensors. Each is planned once, in a graph and a session of its own.
 *
 * A session owns the plans of the functions that its kernels call. Datasets and resources hold only names, so nothing
 * that a runtime keeps can keep that runtime alive. */
#pragma once

#include "op/kernel.h"

/* Any number of threads may use it at once. */
typedef struct tfc_calls {
    tfc_runtime *runtime;
    tfc_mutex lock;
    struct tfc_planned_call *recent; /* The most recently used first. */
} tfc_calls;

static inline tfc_calls tfc_calls_of(tfc_runtime *runtime) {
    return (tfc_calls){.runtime = runtime, .lock = TFC_MUTEX_INIT};
}

/* Fails unless the callee takes these inputs and has that many outputs. It stops as `interruption` says or, for NULL,
 * at the runtime's timeout. */
TFC_NODISCARD TF_Code tfc_calls_run(tfc_calls *calls, const tfc_invocation *invocation,
                                    const tfc_interruption *interruption, TF_Status *status);
/* Frees all that it holds. Runs under way are not disturbed. */
void tfc_calls_forget(tfc_calls *calls);

static inline tfc_function_service tfc_calls_service(tfc_calls *calls) {
    return (tfc_function_service){tfc_calls_run, calls};
}
