/* Arithmetic on sizes that come from a model or a caller. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each stores a op b in *result and is true if that is exact, for any mix of integer types. */
#define tfc_checked_add(a, b, result) (!__builtin_add_overflow(a, b, result))
#define tfc_checked_sub(a, b, result) (!__builtin_sub_overflow(a, b, result))
#define tfc_checked_mul(a, b, result) (!__builtin_mul_overflow(a, b, result))

static inline size_t tfc_divide_up(size_t n, size_t divisor) {
    return n / divisor + (n % divisor != 0);
}

/* For sizes already known to be far from SIZE_MAX. */
static inline size_t tfc_round_up(size_t n, size_t multiple) {
    return tfc_divide_up(n, multiple) * multiple;
}
