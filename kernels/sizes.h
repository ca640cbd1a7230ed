/* The small arithmetic on sizes that kernels and the rest of the library share. */
#pragma once

#include <stddef.h>

#define TFC_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TFC_MAX(a, b) ((a) > (b) ? (a) : (b))

static inline size_t tfc_divide_up(size_t n, size_t divisor) {
    return n / divisor + (n % divisor != 0);
}

/* For sizes already known to be far from SIZE_MAX. */
static inline size_t tfc_round_up(size_t n, size_t multiple) {
    return tfc_divide_up(n, multiple) * multiple;
}
