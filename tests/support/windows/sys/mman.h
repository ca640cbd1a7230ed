/* Anonymous memory, which is unmapped only as a whole. */
#pragma once

#include <stddef.h>

enum { PROT_NONE, PROT_READ, PROT_WRITE };
enum { MAP_PRIVATE, MAP_SHARED, MAP_ANONYMOUS };
#define MAP_FAILED NULL

void *mmap(void *address, size_t size, int protection, int flags, int descriptor, long offset);
int mprotect(void *memory, size_t size, int protection);
int munmap(void *memory, size_t size);
