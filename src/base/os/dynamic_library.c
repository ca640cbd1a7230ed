/* dlopen, once for each optional library. */
#include "base/os/dynamic_library.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>

#include "base/os/lock.h"

static TF_Code resolve(tfc_dynamic_library *library, void *handle, TF_Status *status) {
    for (size_t i = 0; library->names[i]; i++) {
        void *function = dlsym(handle, library->names[i]);
        if (!function)
            return tfc_fail(status, TF_UNIMPLEMENTED, "%s lacks %s; install a newer %s", library->soname,
                            library->names[i], library->package);
        memcpy((char *)library->functions + i * sizeof function, &function, sizeof function);
    }
    atomic_store(&library->handle, handle);
    return TF_OK;
}

TF_Code tfc_dynamic_library_load(tfc_dynamic_library *library, TF_Status *status) {
    static tfc_mutex loading = TFC_MUTEX_INIT;
    if (atomic_load(&library->handle))
        return TF_OK;
    /* A fully static program must not find it: glibc would load a second libc there, in which most libraries crash. */
    __typeof__(dlopen) *open_library = (__typeof__(dlopen) *)dlsym(RTLD_DEFAULT, "dlopen");
    if (!open_library)
        return tfc_fail(status, TF_UNIMPLEMENTED, "this needs %s, which a fully static program cannot load",
                        library->soname);
    /* Not under the lock: a library's constructors may wait for a fork to end. */
    void *handle = open_library(library->soname, RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        return tfc_fail(status, TF_UNIMPLEMENTED, "this needs %s, from the package %s: %s", library->soname,
                        library->package, dlerror());
    tfc_lock(&loading);
    TF_Code code = atomic_load(&library->handle) ? TF_OK : resolve(library, handle, status);
    tfc_unlock(&loading);
    if (code != TF_OK)
        dlclose(handle);
    return code;
}
