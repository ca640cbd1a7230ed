/* TF_LoadLibrary. A plug-in registers its ops from constructors, which run on the thread that loads it. It is never
 * unloaded, since nothing can be unregistered. */
#include "api/custom/custom.h"
#include "base/os/loader.h"
#include "format/proto/graph_def.h"

/* Each plug-in has one, which every load of it returns. */
struct TF_Library {
    void *handle;
    tfc_text op_list; /* Encoded. */
    TF_Library *older;
};

static tfc_mutex lock = TFC_MUTEX_INIT;
static TF_Library *newest_library;
static _Thread_local tfc_text *ops_being_loaded;

/* OpLists that follow one another read as one. */
void tfc_note_definition(const tfc_op_def *def) {
    TF_Status unreported = {TF_OK};
    if (ops_being_loaded && tfc_encode_op_list(1, &def, ops_being_loaded, &unreported) != TF_OK)
        ops_being_loaded->failed = true;
    tfc_status_clear(&unreported);
}

static TF_Code load(const char *path, TF_Library *library, TF_Status *status) {
    const char *reason = "";
    tfc_text *outer = ops_being_loaded;
    ops_being_loaded = &library->op_list;
    library->handle = tfc_loader_open(path, TFC_LOAD_SHARED, &reason);
    ops_being_loaded = outer;
    if (library->handle)
        return library->op_list.failed ? tfc_out_of_memory(status) : TF_OK;
    const bool needs_classes = strstr(reason, "10tensorflow") || strstr(reason, "3tsl") || strstr(reason, "4absl");
    return tfc_fail(status, TF_NOT_FOUND, "%s%s", reason,
                    needs_classes ? ". libtfc loads plug-ins that use TensorFlow's C API, not its C++ classes" : "");
}

/* `loaded` itself, if it is new. */
static TF_Library *remember(TF_Library *loaded) {
    tfc_lock(&lock);
    TF_Library *known = newest_library;
    while (known && known->handle != loaded->handle)
        known = known->older;
    /* A thread that only waited for the constructors has seen no ops, and must not hide those of the one that ran them.
     */
    if (!known || loaded->op_list.size > 0) {
        loaded->older = newest_library;
        known = newest_library = loaded;
    }
    tfc_unlock(&lock);
    return known;
}

TF_Library *TF_LoadLibrary(const char *library_filename, TF_Status *status) {
    if (!tfc_enter(library_filename, "library's name", status))
        return NULL;
    TF_Library *loaded = tfc_calloc(1, sizeof *loaded);
    if (!loaded) {
        tfc_status_set_out_of_memory(status);
        return NULL;
    }
    TF_Library *kept = load(library_filename, loaded, status) == TF_OK ? remember(loaded) : NULL;
    if (kept != loaded) {
        tfc_text_free(&loaded->op_list);
        tfc_free(loaded);
    }
    return kept;
}

TF_Buffer TF_GetOpList(TF_Library *lib_handle) {
    const tfc_bytes list = lib_handle ? tfc_text_bytes(&lib_handle->op_list) : (tfc_bytes){0};
    return (TF_Buffer){list.data, list.size};
}

void TF_DeleteLibraryHandle(TF_Library *lib_handle) {
    (void)lib_handle;
}
