/* The resource behind both kinds of variable. A plan may take a variable that it only reads as a constant, so every
 * change goes between tfc_variable_begin_write and tfc_variable_end_write, which makes such plans stale. */
#pragma once

#include "tensor/resource.h"

typedef struct tfc_variable {
    tfc_resource resource;
    tfc_tensor *value;     /* NULL until assigned. Readers share it, so tfc_tensor_unshare it to change it in place. */
    atomic_size_t version; /* Counts the writes. */
    atomic_int thaws;      /* Counts the plans that a write made stale. */
    tfc_shape declared_shape; /* Of a reference variable, which owns the dimensions. They are NULL in any other. */
} tfc_variable;

extern const tfc_object_class tfc_variable_class;

/* The variable that a tensor is a handle to, or NULL. */
static inline tfc_variable *tfc_variable_of(const tfc_tensor *handle) {
    tfc_object *target = handle->dtype == TF_RESOURCE && handle->count > 0 ? *(tfc_object **)handle->data : NULL;
    return target && target->class_ == &tfc_variable_class ? (tfc_variable *)target : NULL;
}

/* A new reference to the present value, or NULL before the first assignment. `version` may be NULL. */
tfc_tensor *tfc_variable_read(tfc_variable *variable, size_t *version);

static inline void tfc_variable_begin_write(tfc_variable *variable) {
    tfc_lock(&variable->resource.lock);
    atomic_fetch_add(&variable->version, 1);
}

static inline void tfc_variable_end_write(tfc_variable *variable) {
    tfc_unlock(&variable->resource.lock);
}
