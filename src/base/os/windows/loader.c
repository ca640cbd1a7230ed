/* LoadLibrary and its kin. A bare name is looked for beside libtfc, beside the program, in the folders that the program
 * has given to AddDllDirectory, and in the system's. Neither the current folder nor PATH is searched. */
#include "base/os/loader.h"

#include <stdio.h>
#include <wchar.h>

#include "base/os/windows/system.h"

/* The libraries that it needs may be beside it. */
static HMODULE load_path(const wchar_t *path) {
    return LoadLibraryExW(path, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS | LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR);
}

static HMODULE load_beside_libtfc(const wchar_t *name) {
    static const wchar_t inside_libtfc;
    HMODULE libtfc;
    wchar_t path[TFC_MAX_PATH];
    const DWORD capacity = TFC_MAX_PATH - MAX_PATH;
    if (!GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                            &inside_libtfc, &libtfc))
        return NULL;
    const DWORD length = GetModuleFileNameW(libtfc, path, capacity);
    wchar_t *separator = length > 0 && length < capacity ? wcsrchr(path, L'\\') : NULL;
    if (!separator)
        return NULL;
    wmemcpy(separator + 1, name, wcslen(name) + 1);
    return load_path(path);
}

static HMODULE load(const char *name, tfc_load_mode mode) {
    if (tfc_fs_last_part(name) != name) {
        tfc_wide_path path;
        return mode == TFC_LOAD_SHARED && tfc_widen_path(name, &path) ? load_path(path.text) : NULL;
    }
    wchar_t bare[MAX_PATH];
    HMODULE library = NULL;
    if (mode == TFC_LOAD_PRIVATE || !MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, name, -1, bare, MAX_PATH))
        return NULL;
    if (GetModuleHandleExW(0, bare, &library) || mode == TFC_LOAD_EXISTING)
        return library;
    library = load_beside_libtfc(bare);
    return library ? library : LoadLibraryExW(bare, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
}

void *tfc_loader_open(const char *name, tfc_load_mode mode, const char **reason) {
    static _Thread_local char message[512];
    DWORD host_mode = 0;
    SetThreadErrorMode(SEM_FAILCRITICALERRORS, &host_mode); /* A damaged library would bring up a dialog. */
    HMODULE library = load(name, mode);
    const DWORD error = GetLastError();
    SetThreadErrorMode(host_mode, NULL);
    const char *cause = error == ERROR_MOD_NOT_FOUND    ? "it, or a library that it needs, was not found"
                        : error == ERROR_PROC_NOT_FOUND ? "it needs a function that was not found"
                        : error == ERROR_BAD_EXE_FORMAT ? "it is not a library for this CPU"
                                                        : "it was not loaded";
    (void)snprintf(message, sizeof message, "%.400s: %s (Windows error %lu)", name, cause, error);
    *reason = message;
    return library;
}

void *tfc_loader_find(void *library, const char *symbol) {
    return (void *)GetProcAddress(library, symbol);
}

void tfc_loader_close(void *library) {
    FreeLibrary(library);
}
