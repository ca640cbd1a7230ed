/* What the kernel tests share: the instruction sets to try, and buffers that fault when overrun. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <sys/mman.h>
#include <unistd.h>

#include "kernels/isa.h"

/* The AVX-512 tiles and tails, in plain C. */
extern const tfc_isa tfc_isa_wide;

/* The index-th set that runs here, the portable one first; NULL after the last. */
static inline const tfc_isa *test_isa(size_t index) {
    static const char *const names[] = {"portable", "avx2", "avx512", "neon"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const tfc_isa *isa = tfc_isa_find(names[i]);
        if (isa && index-- == 0)
            return isa;
    }
#ifdef TFC_KERNELS_wide
    if (index == 0)
        return &tfc_isa_wide;
#endif
    return NULL;
}

static inline size_t guarded_span(size_t bytes) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    return (bytes + page - 1) / page * page;
}

/* Zeroed bytes that end where an inaccessible page begins. Another precedes the page that they start in. */
static inline void *guarded_new(size_t bytes) {
    const size_t page = guarded_span(1), span = guarded_span(bytes);
    char *base = mmap(NULL, span + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(base != MAP_FAILED);
    assert_true(span == 0 || mprotect(base + page, span, PROT_READ | PROT_WRITE) == 0);
    return base + page + span - bytes;
}

static inline void guarded_free(void *buffer, size_t bytes) {
    const size_t page = guarded_span(1), span = guarded_span(bytes);
    assert_int_equal(munmap((char *)buffer + bytes - span - page, span + 2 * page), 0);
}

/* The next of a repeatable sequence, uniform in [-1, 1). */
static inline float test_random(uint32_t *seed) {
    *seed = *seed * 1664525U + 1013904223U;
    return (float)(*seed >> 8) * 0x1p-23F - 1;
}
