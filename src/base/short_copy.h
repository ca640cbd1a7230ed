/* Copies whose size is seldom more than an element or a pixel, and is known only at run time. */
#pragma once

#include <string.h>

/* Copies between `half` and twice as many bytes, as two pieces that may overlap. */
static inline __attribute__((always_inline)) void tfc_copy_both_ends(char *to, const char *from, size_t size,
                                                                     size_t half) {
    memcpy(to, from, half);
    memcpy(to + size - half, from + size - half, half);
}

enum { TFC_LONGEST_SHORT_COPY = 64 };

/* For at most TFC_LONGEST_SHORT_COPY bytes. */
static inline __attribute__((always_inline)) void tfc_copy_inline(void *to, const void *from, size_t size) {
    if (size >= 32)
        tfc_copy_both_ends(to, from, size, 32);
    else if (size >= 16)
        tfc_copy_both_ends(to, from, size, 16);
    else if (size >= 8)
        tfc_copy_both_ends(to, from, size, 8);
    else if (size >= 4)
        tfc_copy_both_ends(to, from, size, 4);
    else if (size >= 2)
        tfc_copy_both_ends(to, from, size, 2);
    else if (size == 1)
        memcpy(to, from, 1);
}

/* tfc_copy, without the call for the short runs that would not repay it. */
static inline __attribute__((always_inline)) void tfc_copy_short(void *to, const void *from, size_t size) {
    if (size > TFC_LONGEST_SHORT_COPY)
        memcpy(to, from, size);
    else
        tfc_copy_inline(to, from, size);
}
