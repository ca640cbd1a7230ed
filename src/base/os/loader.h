/* The system's loader of shared libraries. Ops use it through dynamic_library.h. */
#pragma once

typedef enum tfc_load_mode {
    TFC_LOAD_SHARED,   /* The one copy that the host would get too. */
    TFC_LOAD_EXISTING, /* The same, but only if it is in the process already. */
    TFC_LOAD_PRIVATE,  /* A copy whose state nobody else sees. Not every system can make one. */
} tfc_load_mode;

/* NULL on failure, and then *reason lasts until the next call. */
void *tfc_loader_open(const char *name, tfc_load_mode mode, const char **reason);
/* NULL if the library lacks it. */
void *tfc_loader_find(void *library, const char *symbol);
void tfc_loader_close(void *library);

/* The part of tfc_loader_open that differs from one POSIX system to the next. */
void *tfc_loader_open_private(const char *name);
