/* Loops whose output is of another type than their input: comparisons, and the casts that models use most. */
#pragma once

#include "kernels/elementwise/elementwise.h"

typedef enum tfc_comparison {
    TFC_NO_COMPARISON,
    TFC_IS_EQUAL,
    TFC_IS_UNEQUAL,
    TFC_IS_LESS,
    TFC_IS_AT_MOST,
    TFC_IS_GREATER,
    TFC_IS_AT_LEAST,
    TFC_COMPARISON_COUNT
} tfc_comparison;

/* Each gives bytes of 0 or 1. Words and longs are signed integers of 32 and 64 bits. */
typedef struct tfc_comparison_kernels {
    tfc_loop floats, doubles, words, longs;
} tfc_comparison_kernels;

typedef struct tfc_mixed_kernels {
    tfc_comparison_kernels comparisons[TFC_COMPARISON_COUNT];
    /* A float that no word holds counts as the least word. A byte is unsigned, and is a word's lowest. */
    tfc_loop float_to_word, float_to_byte, word_to_byte, byte_to_float, float_to_bool, word_to_bool;
} tfc_mixed_kernels;
