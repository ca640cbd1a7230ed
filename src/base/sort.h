/* A stable sort that takes a context and no hidden memory, unlike qsort. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether the item numbered `a` must come before the one numbered `b`. */
typedef bool (*tfc_precedes)(const void *context, size_t a, size_t b);

/* Fills `order` with the numbers [0, count), sorted. `spare` has room for as many. An inconsistent comparison, such as
 * one that meets NaN, still gives a permutation. */
void tfc_sort(size_t count, size_t *order, size_t *spare, tfc_precedes precedes, const void *context);
