/* A locale for one thread. */
#include "base/os/c_locale.h"

#include <locale.h>
#include <string.h>

#ifdef __APPLE__

#include <xlocale.h>

#define UTF8_LOCALE "UTF-8"

/* newlocale would allocate a copy of it. */
static locale_t c_locale(void) {
    return _c_locale;
}

/* There is no strerror_l, and no translation. */
const char *tfc_describe_errno(int error) {
    return strerror(error);
}

#else

#define UTF8_LOCALE "C.UTF-8"

/* It is a static object in glibc and musl, so there is nothing to free. */
static locale_t c_locale(void) {
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

const char *tfc_describe_errno(int error) {
    return strerror_l(error, c_locale());
}

#endif

tfc_locale tfc_c_locale_enter(void) {
    return uselocale(c_locale());
}

void tfc_c_locale_leave(tfc_locale host) {
    uselocale(host);
}

tfc_locale tfc_utf8_locale_enter(void) {
    locale_t utf8 = newlocale(LC_CTYPE_MASK, UTF8_LOCALE, (locale_t)0);
    return utf8 ? uselocale(utf8) : NULL;
}

void tfc_utf8_locale_leave(tfc_locale host) {
    if (host)
        freelocale(uselocale(host));
}
