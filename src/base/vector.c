/* Growth by doubling. */
#include "base/vector.h"

#include <stdint.h>
#include <string.h>

bool tfc_grow_array(void *array, size_t *capacity, size_t wanted, size_t item_size) {
    if (wanted <= *capacity)
        return true;
    size_t doubled = *capacity < SIZE_MAX / 4 ? *capacity * 2 + 8 : wanted;
    size_t grown = TFC_MAX(wanted, doubled);
    void *items;
    memcpy(&items, array, sizeof items);
    items = tfc_realloc(items, grown, item_size);
    if (!items)
        return false;
    memcpy(array, &items, sizeof items);
    *capacity = grown;
    return true;
}
