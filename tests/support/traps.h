/* Floating-point traps, which only glibc can turn on. Many Arm CPUs have none. */
#pragma once

#include <fenv.h>

/* Adds `traps` to those that are on, where it can, and returns all that are on. */
static inline int enable_traps(int traps) {
#ifdef __GLIBC__
    feenableexcept(traps);
    return fegetexcept();
#else
    (void)traps;
    return 0;
#endif
}

static inline int enabled_traps(void) {
    return enable_traps(0);
}
