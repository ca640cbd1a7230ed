/* Guarded arrays of random floats. */
#pragma once

#include "kernels/harness.h"

typedef struct floats {
    float *data;
    size_t count;
} floats;

static inline floats random_floats(size_t count, uint32_t seed) {
    floats x = {guarded_new(count * sizeof(float)), count};
    for (size_t i = 0; i < count; i++)
        x.data[i] = test_random(&seed);
    return x;
}

/* The list ends with one that has no data. */
static inline void free_floats(const floats *list) {
    for (; list->data; list++)
        guarded_free(list->data, list->count * sizeof(float));
}

#define FREE_FLOATS(...) free_floats((const floats[]){__VA_ARGS__, {0}})
