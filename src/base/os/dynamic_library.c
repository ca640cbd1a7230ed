/* Finds each optional library under one of its names, once. */
#include "base/os/dynamic_library.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "base/os/lock.h"

static const char digits[] = "0123456789";

/* Never under a lock: a library's constructors may wait for a fork to end. */
TF_Code tfc_dynamic_library_open(const tfc_dynamic_library *library, tfc_load_mode mode, tfc_opened_library *opened,
                                 TF_Status *status) {
    const char *reason;
    char first_reason[256] = "";
    for (const char *name = library->sonames; *name; name += strspn(name, " ")) {
        const int length = (int)strcspn(name, " ");
        (void)snprintf(opened->soname, sizeof opened->soname, "%.*s", length, name);
        if ((opened->handle = tfc_loader_open(opened->soname, mode, &reason)))
            return TF_OK;
        if (!*first_reason)
            (void)snprintf(first_reason, sizeof first_reason, "%s", reason);
        name += length;
    }
    char *number = library->newest_version ? strpbrk(opened->soname, digits) : NULL;
    for (int version = library->newest_version; number && version >= library->oldest_version; version--) {
        number[0] = digits[version / 10];
        number[1] = digits[version % 10];
        if ((opened->handle = tfc_loader_open(opened->soname, mode, &reason)))
            return TF_OK;
    }
    return tfc_fail(status, TF_UNIMPLEMENTED, "this needs %.*s, from the package %s: %s",
                    (int)strcspn(library->sonames, " "), library->sonames, library->package, first_reason);
}

static void *find_function(const tfc_dynamic_library *library, const tfc_opened_library *opened, const char *name) {
    char numbered[128];
    (void)snprintf(numbered, sizeof numbered, "%s_%.2s", name, opened->soname + strcspn(opened->soname, digits));
    void *function = library->newest_version ? tfc_loader_find(opened->handle, numbered) : NULL;
    return function ? function : tfc_loader_find(opened->handle, name);
}

static TF_Code resolve(tfc_dynamic_library *library, const tfc_opened_library *opened, TF_Status *status) {
    for (size_t i = 0; library->names[i]; i++) {
        void *function = find_function(library, opened, library->names[i]);
        if (!function)
            return tfc_fail(status, TF_UNIMPLEMENTED, "%s lacks %s; install a newer %s", opened->soname,
                            library->names[i], library->package);
        memcpy((char *)library->functions + i * sizeof function, &function, sizeof function);
    }
    atomic_store(&library->handle, opened->handle);
    return TF_OK;
}

TF_Code tfc_dynamic_library_bind(tfc_dynamic_library *library, const tfc_opened_library *opened, TF_Status *status) {
    static tfc_mutex binding = TFC_MUTEX_INIT;
    if (atomic_load(&library->handle))
        return TF_OK;
    tfc_lock(&binding);
    const TF_Code code = atomic_load(&library->handle) ? TF_OK : resolve(library, opened, status);
    tfc_unlock(&binding);
    return code;
}

TF_Code tfc_dynamic_library_load(tfc_dynamic_library *library, TF_Status *status) {
    if (atomic_load(&library->handle))
        return TF_OK;
    tfc_opened_library opened;
    TFC_TRY(tfc_dynamic_library_open(library, TFC_LOAD_SHARED, &opened, status));
    const TF_Code code = tfc_dynamic_library_bind(library, &opened, status);
    if (code != TF_OK)
        tfc_loader_close(opened.handle);
    return code;
}
