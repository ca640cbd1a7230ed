/* Runs printf and strtod in the C locale on this thread, whatever the host has chosen. */
#pragma once

typedef void *tfc_locale;

/* Returns the host's locale, for tfc_c_locale_leave. */
tfc_locale tfc_c_locale_enter(void);
void tfc_c_locale_leave(tfc_locale host);

/* The same, but with UTF-8 as the encoding of text, if the system has that. These do not nest. */
tfc_locale tfc_utf8_locale_enter(void);
void tfc_utf8_locale_leave(tfc_locale host);

/* What strerror says in the C locale. */
const char *tfc_describe_errno(int error);
