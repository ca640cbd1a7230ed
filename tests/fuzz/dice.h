/* Random choices, and the numbers at which code tends to break. */
#pragma once

#include "support/elements.h"
#include "target.h"

/* In [0, n). */
static inline size_t roll(dice *d, size_t n) {
    d->state = hash_mix(d->state, 0);
    return (size_t)(d->state % n); /* NOLINT(clang-analyzer-core.DivideZero): n is positive. */
}

static inline bool one_in(dice *d, size_t n) {
    return roll(d, n) == 0;
}

#define PICK(d, array) ((array)[roll(d, sizeof(array) / sizeof *(array))])

/* A neighbour of `near`, a small number, or one at the edge of some type. */
static inline int64_t odd_integer(dice *d, int64_t near) {
    static const int bits[] = {7, 8, 15, 16, 30, 31, 31, 31, 32, 32, 40, 61, 62, 63, 63, 63};
    if (one_in(d, 4))
        return (int64_t)((uint64_t)near + roll(d, 5) - 2);
    if (one_in(d, 2))
        return (int64_t)roll(d, 8) - 2;
    const uint64_t edge = (UINT64_C(1) << PICK(d, bits)) - roll(d, 2);
    return (int64_t)(one_in(d, 3) ? -edge : edge);
}
