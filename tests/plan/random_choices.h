/* The seeded choices behind a random graph and its data. */
#pragma once

#include "support/elements.h"

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

typedef struct {
    uint64_t seed, count;
} chooser;

/* From 0 to count - 1. */
static inline int choose(chooser *c, int count) {
    return (int)((hash_mix(hash_mix(0, c->seed), c->count++) >> 16) % (uint64_t)count);
}

static inline bool one_in(chooser *c, int odds) {
    return choose(c, odds) == 0;
}

#define CHOOSE_FROM(c, array) ((array)[choose(c, COUNT_OF(array))])
