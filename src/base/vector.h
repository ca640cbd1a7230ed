/* Growing arrays of any type. One starts zeroed. The macros evaluate `vector` more than once. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/memory/alloc.h"

#define TFC_VECTOR(type)                                                                                               \
    struct {                                                                                                           \
        __typeof__(type) *items;                                                                                       \
        size_t count, capacity;                                                                                        \
    }

/* Both are false, and leave the vector as it was, when memory runs out. */
#define tfc_vector_reserve(vector, wanted)                                                                             \
    ((wanted) <= (vector)->capacity ||                                                                                 \
     tfc_grow_array(&(vector)->items, &(vector)->capacity, wanted, sizeof(__typeof__(*(vector)->items))))
#define tfc_vector_push(vector, ...)                                                                                   \
    (tfc_vector_reserve(vector, (vector)->count + 1) && ((vector)->items[(vector)->count++] = (__VA_ARGS__), true))

#define tfc_vector_free(vector)                                                                                        \
    (tfc_free((vector)->items), (vector)->items = NULL, (vector)->count = (vector)->capacity = 0)

/* `array` is the address of the pointer to the items. */
TFC_NODISCARD bool tfc_grow_array(void *array, size_t *capacity, size_t wanted, size_t item_size);
