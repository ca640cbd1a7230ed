/* Threads, and the sleep that every kind of waiting is built on. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#define TFC_FOREVER INT64_MAX

/* Sleeps if `*word` is still `expected`, until tfc_wake_all or for `nanoseconds`. It may return early. Only the system
 * knows who sleeps, so a word needs no repair after a fork. */
void tfc_sleep_on(atomic_uint *word, unsigned expected, int64_t nanoseconds);
void tfc_wake_all(atomic_uint *word);
