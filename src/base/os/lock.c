/* A thread counts itself in before its first lock and out after its last. A fork shuts the door, and waits until the
 * count is zero. The count is spread over several cache lines, so that unrelated threads do not slow one another. */
#include "base/os/lock.h"

#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "base/memory/alloc.h"

enum { COUNTERS = 16 };

static struct { alignas(TFC_ALIGNMENT) atomic_int inside; } counters[COUNTERS];
static atomic_uint threads_seen;
static atomic_bool is_forking;
static pthread_mutex_t door = PTHREAD_MUTEX_INITIALIZER; /* Held during a fork. */

static _Thread_local struct {
    atomic_int *inside;
    int locks_held;
    int handlers_entered; /* They may be registered more than once. */
} this_thread;

static void before_fork(void) {
    if (this_thread.handlers_entered++ > 0)
        return;
    pthread_mutex_lock(&door);
    atomic_store(&is_forking, true);
    /* If a deallocator forks, others may be waiting for a lock that this thread holds. */
    for (int i = 0; i < COUNTERS && this_thread.locks_held == 0; i++)
        while (atomic_load(&counters[i].inside) > 0)
            sched_yield();
}

static void after_fork(void) {
    if (--this_thread.handlers_entered > 0)
        return;
    atomic_store(&is_forking, false);
    pthread_mutex_unlock(&door);
}

/* A thread that was just finding the door shut is still counted. */
static void after_fork_in_child(void) {
    for (int i = 0; i < COUNTERS; i++)
        atomic_store(&counters[i].inside, &counters[i].inside == this_thread.inside && this_thread.locks_held > 0);
    after_fork();
}

/* The C library forgets the handlers when this library is unloaded. */
void tfc_watch_for_forks(void) {
    (void)pthread_atfork(before_fork, after_fork, after_fork_in_child);
}

static void count_in(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!this_thread.inside) {
        pthread_once(&once, tfc_watch_for_forks);
        this_thread.inside = &counters[atomic_fetch_add(&threads_seen, 1) % COUNTERS].inside;
    }
    atomic_fetch_add(this_thread.inside, 1);
    while (atomic_load(&is_forking) && this_thread.handlers_entered == 0) {
        atomic_fetch_sub(this_thread.inside, 1);
        pthread_mutex_lock(&door);
        pthread_mutex_unlock(&door);
        atomic_fetch_add(this_thread.inside, 1);
    }
}

void tfc_lock(pthread_mutex_t *mutex) {
    if (this_thread.locks_held++ == 0)
        count_in();
    pthread_mutex_lock(mutex);
}

void tfc_unlock(pthread_mutex_t *mutex) {
    pthread_mutex_unlock(mutex);
    if (--this_thread.locks_held == 0)
        atomic_fetch_sub(this_thread.inside, 1);
}
