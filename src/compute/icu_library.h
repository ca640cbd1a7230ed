/* ICU's file and functions carry its version. Those that are used are the same in all, so any version serves.
 * Include this before ICU's own headers. */
#pragma once

#define U_DISABLE_RENAMING 1
#include <unicode/uvernum.h>

#include "base/os/dynamic_library.h"

/* Initialises a tfc_dynamic_library that fills `table` with a list of functions. */
#define TFC_ICU_LIBRARY(FUNCTIONS, table)                                                                              \
    {                                                                                                                  \
        "libicuuc.so." U_ICU_VERSION_SHORT, "libicu" U_ICU_VERSION_SHORT,                                              \
            (const char *const[]){FUNCTIONS(TFC_FUNCTION_NAME) NULL}, table, .oldest_version = 50,                     \
                                                                             .newest_version = 99                      \
    }
