/* Tells AddressSanitizer which parts of a block that we subdivide or reuse are in use. */
#pragma once

#if defined(__SANITIZE_ADDRESS__)
#define TFC_ADDRESS_SANITIZER
#elif defined(__has_feature) /* Clang */
#if __has_feature(address_sanitizer)
#define TFC_ADDRESS_SANITIZER
#endif
#endif

#ifdef TFC_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#endif
