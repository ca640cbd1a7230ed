/* What the files of this folder share: the system's header, and its paths and errors. */
#pragma once

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include "base/os/file_system.h"

/* An absolute path in UTF-16, with the prefix that lifts the limit of 260 characters where it needs that. */
typedef struct tfc_wide_path {
    wchar_t text[TFC_MAX_PATH];
} tfc_wide_path;

/* On failure, each of these sets the thread's last error as the system's functions do. */
bool tfc_widen_path(const char *path, tfc_wide_path *wide);
bool tfc_narrow(const wchar_t *wide, char *text, size_t capacity);

/* The errno value that is nearest to the thread's last error. */
int tfc_last_errno(void);
