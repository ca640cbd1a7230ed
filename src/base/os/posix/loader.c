/* dlopen and its kin. */
#include "base/os/loader.h"

#include <dlfcn.h>
#include <stddef.h>

void *tfc_loader_open(const char *name, tfc_load_mode mode, const char **reason) {
    /* A fully static program must not find it: glibc would load a second libc there, in which most libraries crash. */
    __typeof__(dlopen) *open_shared = (__typeof__(dlopen) *)dlsym(RTLD_DEFAULT, "dlopen");
    if (!open_shared) {
        *reason = "a fully static program cannot load it";
        return NULL;
    }
    void *library = mode == TFC_LOAD_PRIVATE
                        ? tfc_loader_open_private(name)
                        : open_shared(name, RTLD_NOW | RTLD_LOCAL | (mode == TFC_LOAD_EXISTING ? RTLD_NOLOAD : 0));
    const char *error = dlerror();
    *reason = error ? error : "it was not loaded";
    return library;
}

void *tfc_loader_find(void *library, const char *symbol) {
    return dlsym(library, symbol);
}

void tfc_loader_close(void *library) {
    (void)dlclose(library);
}
