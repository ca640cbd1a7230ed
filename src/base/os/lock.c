/* A thread counts itself in before its first lock and out after its last. A fork shuts the door, and waits until the
 * count is zero. The count is spread over several cache lines, so that unrelated threads do not slow one another. */
#include "base/os/lock.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "base/memory/alloc.h"
#include "base/os/clock.h"
#include "base/os/thread.h"

enum { COUNTERS = 16, CANCELLATION_POLL_NANOSECONDS = 10000000 };

static struct { alignas(TFC_ALIGNMENT) atomic_int inside; } counters[COUNTERS];
static atomic_uint threads_seen, forks;
static atomic_bool is_watching, is_forking;
static tfc_native_mutex door = TFC_NATIVE_MUTEX_INIT; /* Held during a fork. */

static _Thread_local struct {
    atomic_int *inside;
    int locks_held;
    int handlers_entered; /* They may be registered more than once. */
} this_thread;

static void before_fork(void) {
    if (this_thread.handlers_entered++ > 0)
        return;
    tfc_native_lock(&door);
    atomic_store(&is_forking, true);
    /* If a deallocator forks, others may be waiting for a lock that this thread holds. */
    for (int i = 0; i < COUNTERS && this_thread.locks_held == 0; i++)
        while (atomic_load(&counters[i].inside) > 0)
            tfc_yield();
}

static void after_fork(void) {
    if (--this_thread.handlers_entered > 0)
        return;
    atomic_store(&is_forking, false);
    tfc_native_unlock(&door);
}

/* A thread that was just finding the door shut is still counted. */
static void after_fork_in_child(void) {
    for (int i = 0; i < COUNTERS; i++)
        atomic_store(&counters[i].inside, &counters[i].inside == this_thread.inside && this_thread.locks_held > 0);
    atomic_fetch_add(&forks, 1);
    after_fork();
}

void tfc_watch_for_forks(void) {
    tfc_native_on_fork(before_fork, after_fork, after_fork_in_child);
    atomic_store(&is_watching, true);
}

unsigned tfc_fork_count(void) {
    return atomic_load(&forks);
}

static void count_in(void) {
    if (!this_thread.inside) {
        if (!atomic_load(&is_watching))
            tfc_watch_for_forks();
        this_thread.inside = &counters[atomic_fetch_add(&threads_seen, 1) % COUNTERS].inside;
    }
    atomic_fetch_add(this_thread.inside, 1);
    while (atomic_load(&is_forking) && this_thread.handlers_entered == 0) {
        atomic_fetch_sub(this_thread.inside, 1);
        tfc_native_lock(&door);
        tfc_native_unlock(&door);
        atomic_fetch_add(this_thread.inside, 1);
    }
}

void tfc_lock(tfc_mutex *mutex) {
    if (this_thread.locks_held++ == 0)
        count_in();
    tfc_native_lock(&mutex->native);
}

void tfc_unlock(tfc_mutex *mutex) {
    tfc_native_unlock(&mutex->native);
    if (--this_thread.locks_held == 0)
        atomic_fetch_sub(this_thread.inside, 1);
}

/* Whoever cancels does not know what is being waited for, so the sleeper looks at the flag now and then. */
static bool sleep_until_changed(atomic_uint *word, unsigned seen, int64_t deadline, const atomic_bool *is_cancelled) {
    while (atomic_load(word) == seen) {
        int64_t left = deadline ? deadline - tfc_nanoseconds() : TFC_FOREVER;
        if (left < 0 || (is_cancelled && atomic_load(is_cancelled)))
            return false;
        if (is_cancelled && left > CANCELLATION_POLL_NANOSECONDS)
            left = CANCELLATION_POLL_NANOSECONDS;
        tfc_sleep_on(word, seen, left);
    }
    return true;
}

bool tfc_wait(tfc_condition *condition, tfc_mutex *mutex, int64_t deadline, const atomic_bool *is_cancelled) {
    const unsigned seen = atomic_load(&condition->changes);
    condition->has_waiters = true;
    tfc_unlock(mutex);
    const bool was_notified = sleep_until_changed(&condition->changes, seen, deadline, is_cancelled);
    tfc_lock(mutex);
    return was_notified;
}

void tfc_notify_all(tfc_condition *condition) {
    if (!condition->has_waiters)
        return;
    condition->has_waiters = false;
    atomic_fetch_add(&condition->changes, 1);
    tfc_wake_all(&condition->changes);
}

tfc_thread_id tfc_this_thread(void) {
    return (tfc_thread_id)&this_thread;
}
