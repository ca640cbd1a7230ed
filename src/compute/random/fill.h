/* Fills tensors with uniform and normal numbers, each element from its own place in a stream. */
#pragma once

#include "base/pool.h"
#include "compute/random/philox.h"
#include "tensor/tensor.h"

typedef enum tfc_distribution {
    TFC_UNIFORM, /* Floats in [0, 1). */
    TFC_NORMAL,
    TFC_TRUNCATED_NORMAL, /* Within two standard deviations. */
    TFC_INTEGERS_IN_RANGE,
    TFC_ANY_INTEGERS,
} tfc_distribution;

typedef struct tfc_random_fill {
    tfc_philox philox;
    tfc_distribution distribution;
    TF_DataType dtype;     /* A float of any width, or an integer of 32 or 64 bits. */
    uint64_t least, range; /* For TFC_INTEGERS_IN_RANGE. They wrap around. */
    size_t count;
    void *data;
} tfc_random_fill;

/* A block of the stream gives this many elements. */
static inline size_t tfc_samples_per_block(TF_DataType dtype) {
    return tfc_dtype_size(dtype) == sizeof(uint64_t) ? TFC_PHILOX_WORDS / 2 : TFC_PHILOX_WORDS;
}

void tfc_fill_random(tfc_pool *pool, const tfc_random_fill *fill);
