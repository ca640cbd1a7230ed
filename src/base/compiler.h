/* The compiler extensions and small macros that the rest of the code relies on. */
#pragma once

#include "kernels/sizes.h"

#define TFC_NODISCARD __attribute__((warn_unused_result))
#define TFC_PRINTF(format_index, first_argument) __attribute__((format(printf, format_index, first_argument)))
#define TFC_COLD __attribute__((cold))

#define TFC_COUNT_OF(array) (sizeof(array) / sizeof *(array))
