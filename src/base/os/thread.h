/* Threads, and the sleep that every kind of waiting is built on. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/os/cpus.h"
#include "base/os/native.h"

/* `thread` must stay where it is until it is joined. */
bool tfc_thread_start(tfc_thread *thread, size_t stack_size, void *(*run)(void *), void *argument);
void tfc_thread_join(tfc_thread thread);

/* Calls start(context). The threads that it starts, even through another library, run on `cpus` and block every
 * signal, so that the host's handlers run on its own threads. The caller is left as it was. */
void tfc_start_threads_on(const tfc_cpu_set *cpus, void (*start)(void *context), void *context);

/* Lets another thread have this CPU. */
void tfc_yield(void);

#define TFC_FOREVER INT64_MAX

/* Sleeps if `*word` is still `expected`, until tfc_wake_all or for `nanoseconds`. It may return early. Only the system
 * knows who sleeps, so a word needs no repair after a fork. */
void tfc_sleep_on(atomic_uint *word, unsigned expected, int64_t nanoseconds);
void tfc_wake_all(atomic_uint *word);
