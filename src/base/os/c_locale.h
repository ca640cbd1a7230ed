/* Runs printf and strtod in the C locale on this thread, whatever the host has chosen. */
#pragma once

#include <locale.h>

static inline locale_t tfc_c_locale(void) {
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

/* Returns the host's locale, for tfc_c_locale_leave. The C locale is a static object in glibc and musl. */
static inline locale_t tfc_c_locale_enter(void) {
    return uselocale(tfc_c_locale());
}

static inline void tfc_c_locale_leave(locale_t host) {
    uselocale(host);
}
