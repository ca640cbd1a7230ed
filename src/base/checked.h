/* Arithmetic on sizes that come from a model or a caller. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kernels/sizes.h"

/* Each stores a op b in *result and is true if that is exact, for any mix of integer types. */
#define tfc_checked_add(a, b, result) (!__builtin_add_overflow(a, b, result))
#define tfc_checked_sub(a, b, result) (!__builtin_sub_overflow(a, b, result))
#define tfc_checked_mul(a, b, result) (!__builtin_mul_overflow(a, b, result))
