/* Reference counts that threads may share. A count starts at 1. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

typedef atomic_size_t tfc_refcount;

static inline void tfc_ref(tfc_refcount *refs) {
    atomic_fetch_add_explicit(refs, 1, memory_order_relaxed);
}

static inline bool tfc_is_only_ref(const tfc_refcount *refs) {
    return atomic_load_explicit((tfc_refcount *)refs, memory_order_acquire) == 1;
}

/* True if that was the last reference. */
static inline bool tfc_unref(tfc_refcount *refs) {
    return tfc_is_only_ref(refs) || atomic_fetch_sub_explicit(refs, 1, memory_order_acq_rel) == 1;
}
