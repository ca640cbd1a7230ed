/* Optional libraries, which are loaded when an op first needs them. */
#pragma once

#include <stddef.h>

#include "base/status.h"

/* One static instance for each library. Once loaded it stays for the life of the process. */
typedef struct tfc_dynamic_library {
    const char *soname;
    const char *package;      /* What to install, for the error message. */
    const char *const *names; /* The functions to resolve; ends with NULL. */
    void *functions;          /* A struct of function pointers, in the order of `names`. */
    _Atomic(void *) handle;
} tfc_dynamic_library;

/* Fills in `functions`, or fails with TF_UNIMPLEMENTED. Cheap after the first success. */
TFC_NODISCARD TF_Code tfc_dynamic_library_load(tfc_dynamic_library *library, TF_Status *status);
