/* Data that is derived from a constant, such as packed weights. Each is made once and shared by all the steps that
 * need it, across plans, shapes and threads, and freed with the last of them. */
#pragma once

#include "base/map.h"
#include "base/memory/region.h"
#include "base/os/lock.h"
#include "tensor/tensor.h"

typedef struct tfc_derived_cache {
    tfc_mutex lock;
    tfc_map entries;
} tfc_derived_cache;

typedef struct tfc_derivation {
    const tfc_tensor *source; /* Told from others by the address and size of its data. */
    /* All else that the result depends on, such as a layout and a vector of scales. Compared byte for byte, so structs
     * must have no padding. */
    tfc_bytes recipe[3];
    size_t size;
    void (*fill)(const void *context, void *result); /* Also part of the identity. */
    const void *context;
} tfc_derivation;

/* The result starts on a cache line, and lasts as long as `user`. */
TFC_NODISCARD TF_Code tfc_derived_get(tfc_derived_cache *cache, const tfc_derivation *derivation, tfc_region *user,
                                      const void **out, TF_Status *status);
