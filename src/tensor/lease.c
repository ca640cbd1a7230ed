/* The record outlives its weights, so that variables and bindings can point to it without holding any. */
#include "tensor/lease.h"

#include "base/memory/alloc.h"

tfc_lease *tfc_lease_new(size_t count) {
    tfc_lease *lease = tfc_calloc(1, sizeof *lease + count * sizeof(tfc_tensor *));
    if (!lease)
        return NULL;
    atomic_init(&lease->refs, 1);
    atomic_init(&lease->users, 2);
    lease->count = count;
    return lease;
}

tfc_lease *tfc_lease_retain(tfc_lease *lease) {
    tfc_ref(&lease->refs);
    return lease;
}

void tfc_lease_release(tfc_lease *lease) {
    if (!lease || !tfc_unref(&lease->refs))
        return;
    tfc_release_tensors(lease->weights, lease->count);
    tfc_free(lease);
}

bool tfc_lease_enter(tfc_lease *lease) {
    size_t users = atomic_load(&lease->users);
    while (users > 0 && !atomic_load(&lease->is_revoked))
        if (atomic_compare_exchange_weak(&lease->users, &users, users + 1))
            return true;
    return false;
}

void tfc_lease_leave(tfc_lease *lease) {
    if (atomic_fetch_sub(&lease->users, 1) == 1)
        tfc_release_tensors(lease->weights, lease->count);
}

void tfc_lease_revoke(tfc_lease *lease) {
    if (!atomic_exchange(&lease->is_revoked, true))
        tfc_lease_leave(lease);
}
