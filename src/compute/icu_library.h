/* ICU's file and functions carry its version. Those that are used are the same in all, so any version serves.
 * Include this before ICU's own headers. */
#pragma once

#ifndef TFC_LINKED
#define U_DISABLE_RENAMING 1
#endif
#include <unicode/uvernum.h>

#include "base/os/dynamic_library.h"

/* TFC_OPTIONAL_LIBRARY, for a list of ICU's functions. */
#define TFC_ICU_LIBRARY(LIST)                                                                                          \
    TFC_OPTIONAL_LIBRARY(LIST, .sonames = TFC_ICU_NAMES(U_ICU_VERSION_SHORT), .package = "libicu" U_ICU_VERSION_SHORT, \
                         .oldest_version = 50, .newest_version = 99)
