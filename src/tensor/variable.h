/* The resource behind both kinds of variable. A program takes a variable that it only reads as a weight, under a lease.
 * Every change goes between tfc_variable_begin_write and tfc_variable_end_write, which revokes those leases. */
#pragma once

#include "base/vector.h"
#include "tensor/lease.h"
#include "tensor/resource.h"

typedef struct tfc_variable {
    tfc_resource resource;
    /* NULL until assigned. It may be a weight, and readers share it, so tfc_tensor_unshare it to change it in place. */
    tfc_tensor *value;
    tfc_shape declared_shape; /* Of a reference variable, which owns the dimensions. They are NULL in any other. */
    TFC_VECTOR(tfc_lease *) leases;
    bool is_stored;      /* It holds what the model's files gave it. */
    atomic_int reshapes; /* Counts the plans that it outdated by taking another shape. */
} tfc_variable;

extern const tfc_object_class tfc_variable_class;

/* The variable that a tensor is a handle to, or NULL. */
static inline tfc_variable *tfc_variable_of(const tfc_tensor *handle) {
    tfc_object *target = handle->dtype == TF_RESOURCE && handle->count > 0 ? *(tfc_object **)handle->data : NULL;
    return target && target->class_ == &tfc_variable_class ? (tfc_variable *)target : NULL;
}

/* A new reference to the present value, or NULL before the first assignment. It may be a weight. */
tfc_tensor *tfc_variable_peek(tfc_variable *variable);
/* The same, with elements that can be read. */
TFC_NODISCARD TF_Code tfc_variable_read(tfc_variable *variable, tfc_tensor **out, TF_Status *status);

/* As tfc_variable_peek, but a value of a plain type has been made a weight. The next write revokes the lease. */
TFC_NODISCARD TF_Code tfc_variable_lease(tfc_variable *variable, tfc_lease *lease, tfc_tensor **out, TF_Status *status);
/* Gives variables that hold one and the same tensor one weight. Otherwise those that no program reads would keep the
 * plain tensor alive beside its packed form. */
TFC_NODISCARD TF_Code tfc_share_equal_weights(tfc_resource_store *store, TF_Status *status);

/* Says of every variable that its present value came from the model's files. */
void tfc_note_variables_stored(tfc_resource_store *store);

void tfc_variable_begin_write(tfc_variable *variable);

static inline void tfc_variable_end_write(tfc_variable *variable) {
    tfc_unlock(&variable->resource.lock);
}
