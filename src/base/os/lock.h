/* Mutexes and conditions. A fork waits until no other thread holds a mutex, so that the child finds them all free, and
 * what they guard whole. Never wait for anything but another mutex while holding one. Neither kind is destroyed. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/os/native.h"

typedef struct tfc_mutex {
    tfc_native_mutex native;
} tfc_mutex;

#define TFC_MUTEX_INIT                                                                                                 \
    { TFC_NATIVE_MUTEX_INIT }

void tfc_lock(tfc_mutex *mutex);
void tfc_unlock(tfc_mutex *mutex);

/* Lets threads sleep until what a mutex guards has changed. It starts as zeros. */
typedef struct tfc_condition {
    atomic_uint changes;
    bool has_waiters;
} tfc_condition;

/* Lets go of `mutex`, which must be the only one held, until tfc_notify_all is called, tfc_nanoseconds passes
 * `deadline` (0 for none) or `is_cancelled` (which may be NULL) is set. Returns false in the last two cases. The
 * caller tests what it waits for in a loop. A fork does not wait for a sleeper, and the child has none. */
bool tfc_wait(tfc_condition *condition, tfc_mutex *mutex, int64_t deadline, const atomic_bool *is_cancelled);

/* Call it with the waiters' mutex held. */
void tfc_notify_all(tfc_condition *condition);

/* No two living threads have the same, and none has 0. */
typedef uintptr_t tfc_thread_id;
tfc_thread_id tfc_this_thread(void);

/* Makes a fork's wait come before the fork handlers of any library that has been loaded so far. */
void tfc_watch_for_forks(void);

/* Changes in the child of each fork that follows the first tfc_lock. */
unsigned tfc_fork_count(void);
