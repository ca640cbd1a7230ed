/* Threads, clocks, pages and the environment, as POSIX has them. */
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

#include "base/os/clock.h"
#include "base/os/environment.h"
#include "base/os/pages.h"
#include "base/os/thread.h"

void tfc_native_lock(tfc_native_mutex *mutex) {
    pthread_mutex_lock(mutex);
}

void tfc_native_unlock(tfc_native_mutex *mutex) {
    pthread_mutex_unlock(mutex);
}

void tfc_native_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) {
    (void)pthread_atfork(before, in_parent, in_child);
}

bool tfc_thread_start(tfc_thread *thread, size_t stack_size, void *(*run)(void *), void *argument) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    pthread_attr_setstacksize(&attributes, stack_size);
    const bool has_started = pthread_create(thread, &attributes, run, argument) == 0;
    pthread_attr_destroy(&attributes);
    return has_started;
}

void tfc_thread_join(tfc_thread thread) {
    pthread_join(thread, NULL);
}

void tfc_yield(void) {
    sched_yield();
}

int64_t tfc_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

double tfc_seconds_since_1970(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

const char *tfc_environment(const char *variable) {
    const char *value = getenv(variable);
    return value ? value : "";
}

void *tfc_map_zeros(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void tfc_unmap(void *memory, size_t size) {
    (void)munmap(memory, size);
}

bool tfc_has_address_space(size_t size) {
    void *trial = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (trial != MAP_FAILED)
        tfc_unmap(trial, size);
    return trial != MAP_FAILED;
}
