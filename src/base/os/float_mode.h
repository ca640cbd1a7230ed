/* The floating-point mode that kernels run in, whatever the host's: no traps and rounding to nearest. On x86-64 and
 * Arm subnormals are also flushed to zero, as TensorFlow's threads do. */
#pragma once

#include <stdbool.h>

#if defined(__x86_64__)

typedef struct tfc_float_mode {
    unsigned sse;
    unsigned short x87;
} tfc_float_mode;

enum { TFC_SSE_MODE = 0x1f80, TFC_SSE_FLUSH = 0x8040, TFC_X87_MODE = 0x37f };

static inline tfc_float_mode tfc_float_mode_set(bool flushes) {
    tfc_float_mode host;
    const tfc_float_mode ours = {TFC_SSE_MODE | (flushes ? TFC_SSE_FLUSH : 0), TFC_X87_MODE};
    __asm__ volatile("stmxcsr %0; fnstcw %1; ldmxcsr %2" : "=m"(host.sse), "=m"(host.x87) : "m"(ours.sse) : "memory");
    if (host.x87 != ours.x87)
        __asm__ volatile("fldcw %0" : : "m"(ours.x87) : "memory");
    return host;
}

static inline void tfc_float_mode_leave(tfc_float_mode host) {
    __asm__ volatile("ldmxcsr %0" : : "m"(host.sse) : "memory");
    if (host.x87 != TFC_X87_MODE) /* A flag left raised would trap as soon as it is unmasked. */
        __asm__ volatile("fnclex; fldcw %0" : : "m"(host.x87) : "memory");
}

#else

#include <fenv.h>
#include <stdint.h>

typedef fenv_t tfc_float_mode;

enum { TFC_ARM_FLUSH = 1 << 24 };

static inline void tfc_flush_subnormals(void) {
#if defined(__aarch64__)
    uint64_t control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    __asm__ volatile("msr fpcr, %0" : : "r"(control | TFC_ARM_FLUSH) : "memory");
#elif defined(__ARM_FP)
    uint32_t control;
    __asm__ volatile("vmrs %0, fpscr" : "=r"(control));
    __asm__ volatile("vmsr fpscr, %0" : : "r"(control | TFC_ARM_FLUSH) : "memory");
#endif
}

static inline tfc_float_mode tfc_float_mode_set(bool flushes) {
    fenv_t host;
    (void)fegetenv(&host);
    (void)fesetenv(FE_DFL_ENV);
    if (flushes)
        tfc_flush_subnormals();
    return host;
}

static inline void tfc_float_mode_leave(tfc_float_mode host) {
    (void)fesetenv(&host);
}

#endif

/* Returns the host's mode, for tfc_float_mode_leave. */
static inline tfc_float_mode tfc_float_mode_enter(void) {
    return tfc_float_mode_set(true);
}
