/* What only the C libraries of Linux have. */
#include "base/os/extensions.h"

void *memrchr(const void *bytes, int byte, size_t size) {
    for (const unsigned char *all = bytes; size-- > 0;)
        if (all[size] == (unsigned char)byte)
            return (void *)(all + size);
    return NULL;
}
