/* Advice to the system about the pages of a block. Each call touches only those that lie wholly inside it. */
#pragma once

#include <stddef.h>

/* Faulting weights in, a small page at a time, is half the cost of a large model's first run. */
void tfc_prefer_huge_pages(void *memory, size_t size);

/* Gives the pages back at once, which free() may never do. The block stays valid, but its contents are lost. */
void tfc_release_pages(void *memory, size_t size);
