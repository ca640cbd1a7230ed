/* The floating-point mode that kernels run in, whatever the host's: no traps and rounding to nearest. On x86-64
 * subnormals are also flushed to zero, as TensorFlow's threads do, because they are very slow there. */
#pragma once

#if defined(__x86_64__)

typedef struct tfc_float_mode {
    unsigned sse;
    unsigned short x87;
} tfc_float_mode;

enum { TFC_SSE_MODE = 0x9fc0, TFC_X87_MODE = 0x37f };

/* Returns the host's mode, for tfc_float_mode_leave. */
static inline tfc_float_mode tfc_float_mode_enter(void) {
    tfc_float_mode host;
    const tfc_float_mode ours = {TFC_SSE_MODE, TFC_X87_MODE};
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

typedef fenv_t tfc_float_mode;

static inline tfc_float_mode tfc_float_mode_enter(void) {
    fenv_t host;
    (void)fegetenv(&host);
    (void)fesetenv(FE_DFL_ENV);
    return host;
}

static inline void tfc_float_mode_leave(tfc_float_mode host) {
    (void)fesetenv(&host);
}

#endif
