/* A private copy of a library, in a namespace of its own. Only glibc has those. */
#include "base/os/loader.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/compiler.h"

#ifdef __GLIBC__

/* An entry of a library's dynamic section, or 0. glibc has made those that are addresses absolute, but for a few CPUs.
 */
static uintptr_t dynamic_entry(const struct link_map *library, long tag) {
    for (const ElfW(Dyn) *entry = library->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

static char *dynamic_address(const struct link_map *library, long tag) {
    const uintptr_t address = dynamic_entry(library, tag);
    return (char *)(address < library->l_addr ? library->l_addr + address : address); // NOLINT(*-no-int-to-ptr)
}

/* Changes each slot that one table of relocations has filled with `from`. A Rela starts as a Rel does. */
static bool redirect(const struct link_map *library, long table_tag, long size_tag, size_t stride, void *from,
                     void *to) {
    const char *table = dynamic_address(library, table_tag);
    const size_t size = dynamic_entry(library, size_tag), page = (size_t)sysconf(_SC_PAGESIZE);
    for (size_t at = 0; at < size; at += stride) {
        const uintptr_t address = library->l_addr + ((const ElfW(Rel) *)(table + at))->r_offset;
        char *slot = (char *)address; // NOLINT(*-no-int-to-ptr)
        if (address % sizeof from != 0 || memcmp(slot, &from, sizeof from) != 0)
            continue;
        if (mprotect(slot - address % page, page, PROT_READ | PROT_WRITE) != 0)
            return false;
        memcpy(slot, &to, sizeof to);
    }
    return true;
}

/* A private copy has a C library of its own, which never hears that a thread has ended. Its malloc would lose a cache
 * for each thread that ever called it, so the copy is given the process's. */
static bool share_allocator(void *handle) {
    static const char *const names[] = {"malloc", "calloc", "realloc", "free"};
    const struct link_map *library;
    bool ok = dlinfo(handle, RTLD_DI_LINKMAP, &library) == 0;
    const bool has_addends = ok && dynamic_entry(library, DT_RELASZ) > 0;
    const size_t stride = has_addends ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel));
    for (size_t i = 0; ok && i < TFC_COUNT_OF(names); i++) {
        void *own = dlsym(handle, names[i]), *shared = dlsym(RTLD_DEFAULT, names[i]);
        ok = own && shared && redirect(library, DT_JMPREL, DT_PLTRELSZ, stride, own, shared) &&
             redirect(library, has_addends ? DT_RELA : DT_REL, has_addends ? DT_RELASZ : DT_RELSZ, stride, own, shared);
    }
    return ok;
}

static Lmid_t namespace_at(uintptr_t address, const char *name) {
    struct link_map *library;
    Lmid_t found;
    if (!dladdr1((void *)address, &(Dl_info){0}, (void **)&library, RTLD_DL_LINKMAP)) // NOLINT(*-no-int-to-ptr)
        return LM_ID_NEWLM;
    const char *slash = strrchr(library->l_name, '/');
    const bool is_copy =
        slash && strcmp(slash + 1, name) == 0 && dlinfo(library, RTLD_DI_LMID, &found) == 0 && found != LM_ID_BASE;
    return is_copy ? found : LM_ID_NEWLM;
}

/* A copy outlives libtfc, since dlclose cannot unload another namespace from a destructor, and a process has room for
 * only a dozen. So a libtfc that is loaded again looks for the old one. glibc has no list of namespaces to ask. */
static Lmid_t choose_namespace(const char *name) {
    FILE *mappings = fopen("/proc/self/maps", "re");
    Lmid_t chosen = LM_ID_NEWLM;
    if (!mappings)
        return chosen;
    for (char line[PATH_MAX]; chosen == LM_ID_NEWLM && fgets(line, sizeof line, mappings);)
        if (strstr(line, " r-xp "))
            chosen = namespace_at(strtoul(line, NULL, 16), name);
    (void)fclose(mappings);
    return chosen;
}

void *tfc_loader_open_private(const char *name) {
    __typeof__(dlmopen) *open_in = (__typeof__(dlmopen) *)dlsym(RTLD_DEFAULT, "dlmopen"); /* As for dlopen. */
    const Lmid_t chosen = choose_namespace(name);
    void *library = open_in ? open_in(chosen, name, RTLD_NOW | RTLD_LOCAL) : NULL;
    if (!library || chosen != LM_ID_NEWLM || share_allocator(library))
        return library;
    tfc_loader_close(library);
    return NULL;
}

#else

void *tfc_loader_open_private(const char *name) {
    (void)name;
    return NULL;
}

#endif
