/* Threads, locks and sleeping, as Windows has them. */
#include <process.h>

#include "base/compiler.h"
#include "base/os/thread.h"
#include "base/os/windows/system.h"

_Static_assert(sizeof(SRWLOCK) == sizeof(tfc_native_mutex), "a mutex is an SRWLOCK");

void tfc_native_lock(tfc_native_mutex *mutex) {
    AcquireSRWLockExclusive((SRWLOCK *)mutex);
}

void tfc_native_unlock(tfc_native_mutex *mutex) {
    ReleaseSRWLockExclusive((SRWLOCK *)mutex);
}

/* Windows has no fork. */
void tfc_native_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) {
    (void)before, (void)in_parent, (void)in_child;
}

static unsigned run_thread(void *argument) {
    const tfc_thread *thread = argument;
    thread->run(thread->argument);
    return 0;
}

bool tfc_thread_start(tfc_thread *thread, size_t stack_size, void *(*run)(void *), void *argument) {
    *thread = (tfc_thread){.run = run, .argument = argument};
    thread->handle =
        (HANDLE)_beginthreadex(NULL, (unsigned)stack_size, run_thread, thread, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    return thread->handle != NULL;
}

void tfc_thread_join(tfc_thread thread) {
    WaitForSingleObject(thread.handle, INFINITE);
    CloseHandle(thread.handle);
}

/* A new thread has the process's affinity, whatever its maker's, and there are no signals to block. */
void tfc_start_threads_on(const tfc_cpu_set *cpus, void (*start)(void *context), void *context) {
    (void)cpus;
    start(context);
}

/* The mask covers one group of up to 64 CPUs. It is empty if the process has threads in several. */
int tfc_available_cpus(void) {
    DWORD_PTR allowed, all;
    if (GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all) && allowed != 0)
        return __builtin_popcountll(allowed);
    return TFC_MAX((int)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS), 1);
}

void tfc_yield(void) {
    SwitchToThread();
}

void tfc_sleep_on(atomic_uint *word, unsigned expected, int64_t nanoseconds) {
    const int64_t milliseconds = nanoseconds / 1000000 + 1;
    WaitOnAddress((void *)word, &expected, sizeof expected, milliseconds < INFINITE ? (DWORD)milliseconds : INFINITE);
}

void tfc_wake_all(atomic_uint *word) {
    WakeByAddressAll((void *)word);
}
