/* The weights that a program runs on, until a variable that they came from is written. The write revokes the lease, and
 * the weights are let go as soon as no run is using them, however long the program itself stays idle. */
#pragma once

#include "tensor/tensor.h"

typedef struct tfc_lease {
    tfc_refcount refs;
    atomic_size_t users; /* The runs under way, and one more until it is revoked. */
    atomic_bool is_revoked;
    size_t count;
    tfc_tensor *weights[]; /* Any may be NULL. Only a user may look at them. */
} tfc_lease;

/* The caller is its first user, and fills in the weights. NULL without memory. */
TFC_NODISCARD tfc_lease *tfc_lease_new(size_t count);
tfc_lease *tfc_lease_retain(tfc_lease *lease);
/* Takes NULL. */
void tfc_lease_release(tfc_lease *lease);

/* Makes the caller a user, unless the lease has been revoked. */
TFC_NODISCARD bool tfc_lease_enter(tfc_lease *lease);
void tfc_lease_leave(tfc_lease *lease);
void tfc_lease_revoke(tfc_lease *lease);
