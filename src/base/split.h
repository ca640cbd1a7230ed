/* Taking text apart at a separator. */
#pragma once

#include "base/bytes.h"

/* Moves *rest past the first `separator`, and gives what came before it. False, with no change, if there is none. */
static inline bool tfc_cut(tfc_bytes *rest, tfc_bytes separator, tfc_bytes *before) {
    const char *found = separator.size == 1 ? memchr(rest->data, *separator.data, rest->size)
                                            : memmem(rest->data, rest->size, separator.data, separator.size);
    if (!found)
        return false;
    *before = (tfc_bytes){rest->data, (size_t)(found - rest->data)};
    *rest = (tfc_bytes){found + separator.size, rest->size - before->size - separator.size};
    return true;
}

/* The same for a list, whose last item needs no separator after it. */
static inline tfc_bytes tfc_take_until(tfc_bytes *rest, char separator) {
    tfc_bytes taken = *rest;
    if (!tfc_cut(rest, (tfc_bytes){&separator, 1}, &taken))
        *rest = (tfc_bytes){taken.data + taken.size, 0};
    return taken;
}
