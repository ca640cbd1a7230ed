/* Ops' signatures and encoded functions are parsed on first use and kept. Nothing is freed before the library ends. */
#include "ir/library.h"

#include "base/map.h"
#include "base/os/lock.h"
#include "base/vector.h"
#include "ir/function_def.h"
#include "ir/signatures.h"

typedef struct entry {
    tfc_encoded_function encoded; /* It owns its bytes, which go once `function` is set. */
    const tfc_function_def *function;
    size_t repeats; /* How often it was added again. */
} entry;

struct tfc_library {
    tfc_refcount refs;
    tfc_mutex lock;
    tfc_region region;
    tfc_map ops, functions_by_name, gradients_by_name;
    TFC_VECTOR(entry *) functions;
    TFC_VECTOR(tfc_name_pair) gradients;
    uint64_t filled;
};

tfc_library *tfc_library_new(void) {
    tfc_library *library = tfc_calloc(1, sizeof *library);
    if (library) {
        atomic_init(&library->refs, 1);
        library->lock = (tfc_mutex)TFC_MUTEX_INIT;
    }
    return library;
}

tfc_library *tfc_library_retain(tfc_library *library) {
    tfc_ref(&library->refs);
    return library;
}

void tfc_library_release(tfc_library *library) {
    if (!library || !tfc_unref(&library->refs))
        return;
    tfc_map_free(&library->ops);
    tfc_map_free(&library->functions_by_name);
    tfc_map_free(&library->gradients_by_name);
    tfc_vector_free(&library->functions);
    tfc_vector_free(&library->gradients);
    tfc_region_free(&library->region);
    tfc_free(library);
}

static void drop_bytes(void *object) {
    entry *e = object;
    tfc_free((void *)e->encoded.bytes.data);
    e->encoded.bytes = (tfc_bytes){0};
}

static TF_Code decode_entry(tfc_library *library, entry *e, TF_Status *status) {
    if (e->function)
        return TF_OK;
    tfc_function_def *function = tfc_region_new(&library->region, tfc_function_def, 1);
    if (!function)
        return tfc_out_of_memory(status);
    TFC_TRY(e->encoded.decode(e->encoded.bytes, &library->region, &library->filled, function, status));
    function->signature.name = e->encoded.name;
    e->function = function;
    drop_bytes(e);
    return TF_OK;
}

static TF_Code find_signature(tfc_library *library, const char *type, const tfc_op_def **out, TF_Status *status) {
    tfc_bytes key = tfc_bytes_of(type);
    if ((*out = tfc_map_get(&library->ops, key)))
        return TF_OK;
    entry *e = tfc_map_get(&library->functions_by_name, key);
    if (e) {
        TFC_TRY(decode_entry(library, e, status));
        *out = &e->function->signature;
        return TF_OK;
    }
    TFC_TRY(tfc_signature_load(type, &library->region, out, status));
    return tfc_map_put(&library->ops, tfc_bytes_of((*out)->name), (void *)*out) ? TF_OK : tfc_out_of_memory(status);
}

TF_Code tfc_library_find_signature(tfc_library *library, const char *type, const tfc_op_def **out, TF_Status *status) {
    tfc_lock(&library->lock);
    TF_Code code = find_signature(library, type, out, status);
    tfc_unlock(&library->lock);
    return code;
}

bool tfc_library_has_function(tfc_library *library, const char *name) {
    tfc_lock(&library->lock);
    bool found = tfc_map_get(&library->functions_by_name, tfc_bytes_of(name)) != NULL;
    tfc_unlock(&library->lock);
    return found;
}

TF_Code tfc_library_find_function(tfc_library *library, const char *name, const tfc_function_def **out,
                                  TF_Status *status) {
    tfc_lock(&library->lock);
    entry *e = tfc_map_get(&library->functions_by_name, tfc_bytes_of(name));
    TF_Code code =
        e ? decode_entry(library, e, status) : tfc_fail(status, TF_NOT_FOUND, "there is no function named '%s'", name);
    *out = e ? e->function : NULL;
    tfc_unlock(&library->lock);
    return code;
}

static TF_Code require_same(tfc_library *library, entry *present, const tfc_function_def *function, TF_Status *status) {
    TFC_TRY(decode_entry(library, present, status));
    if (!tfc_function_def_equal(present->function, function))
        return tfc_fail(status, TF_INVALID_ARGUMENT, "a different function named '%s' already exists",
                        present->encoded.name);
    return TF_OK;
}

static TF_Code add_entry(tfc_library *library, entry *e, TF_Status *status) {
    const char *name = e->encoded.name;
    if (tfc_signature_exists(name))
        return tfc_fail(status, TF_INVALID_ARGUMENT, "a function cannot be named '%s', because an op is", name);
    if (!tfc_vector_reserve(&library->functions, library->functions.count + 1) ||
        !tfc_map_put(&library->functions_by_name, tfc_bytes_of(name), e))
        return tfc_out_of_memory(status);
    library->functions.items[library->functions.count++] = e;
    return TF_OK;
}

static TF_Code add_function(tfc_library *library, const tfc_function_def *function, TF_Status *status) {
    entry *present = tfc_map_get(&library->functions_by_name, tfc_bytes_of(function->signature.name));
    if (present) {
        TFC_TRY(require_same(library, present, function, status));
        present->repeats++;
        return TF_OK;
    }
    entry *e = tfc_region_new(&library->region, entry, 1);
    tfc_function_def *copy = tfc_region_new(&library->region, tfc_function_def, 1);
    if (!e || !copy)
        return tfc_out_of_memory(status);
    TFC_TRY(tfc_function_def_copy(&library->region, function, copy, status));
    *e = (entry){{copy->signature.name}, copy};
    return add_entry(library, e, status);
}

static TF_Code add_encoded_function(tfc_library *library, const tfc_encoded_function *function, TF_Status *status) {
    entry *e = tfc_region_new(&library->region, entry, 1);
    const char *name = tfc_region_strdup(&library->region, function->name);
    void *bytes =
        e && name && tfc_region_defer(&library->region, drop_bytes, e) ? tfc_malloc(function->bytes.size) : NULL;
    if (!bytes)
        return tfc_out_of_memory(status);
    tfc_copy(bytes, function->bytes.data, function->bytes.size);
    e->encoded = (tfc_encoded_function){name, {bytes, function->bytes.size}, function->decode};
    entry *present = tfc_map_get(&library->functions_by_name, tfc_bytes_of(name));
    if (!present)
        return add_entry(library, e, status);
    TFC_TRY(decode_entry(library, e, status));
    return require_same(library, present, e->function, status);
}

TF_Code tfc_library_add_function(tfc_library *library, const tfc_function_def *function, TF_Status *status) {
    tfc_lock(&library->lock);
    TF_Code code = add_function(library, function, status);
    tfc_unlock(&library->lock);
    return code;
}

static TF_Code add_gradient(tfc_library *library, tfc_name_pair gradient, TF_Status *status) {
    const char *present = tfc_map_get(&library->gradients_by_name, tfc_bytes_of(gradient.name));
    if (present && strcmp(present, gradient.source) == 0)
        return TF_OK;
    if (present)
        return tfc_fail(status, TF_INVALID_ARGUMENT,
                        "function '%s' already has the gradient '%s', and cannot take '%s'", gradient.name, present,
                        gradient.source);
    char *name = tfc_region_strdup(&library->region, gradient.name);
    char *source = tfc_region_strdup(&library->region, gradient.source);
    if (!name || !source || !tfc_vector_reserve(&library->gradients, library->gradients.count + 1) ||
        !tfc_map_put(&library->gradients_by_name, tfc_bytes_of(name), source))
        return tfc_out_of_memory(status);
    library->gradients.items[library->gradients.count++] = (tfc_name_pair){name, source};
    return TF_OK;
}

TF_Code tfc_library_add_gradient(tfc_library *library, tfc_name_pair gradient, TF_Status *status) {
    tfc_lock(&library->lock);
    TF_Code code = add_gradient(library, gradient, status);
    tfc_unlock(&library->lock);
    return code;
}

TF_Code tfc_library_add_all(tfc_library *library, const tfc_graph_def *source, TF_Status *status) {
    TF_Code code = TF_OK;
    tfc_lock(&library->lock);
    for (int i = 0; code == TF_OK && i < source->function_count; i++)
        code = source->encoded_functions ? add_encoded_function(library, &source->encoded_functions[i], status)
                                         : add_function(library, &source->functions[i], status);
    tfc_unlock(&library->lock);
    TFC_TRY(code);
    for (int i = 0; i < source->gradient_count; i++)
        TFC_TRY(tfc_library_add_gradient(library, source->gradients[i], status));
    return TF_OK;
}

static void remove_entry(tfc_library *library, const entry *removed) {
    tfc_map_remove(&library->functions_by_name, tfc_bytes_of(removed->encoded.name));
    size_t kept = 0;
    for (size_t i = 0; i < library->functions.count; i++)
        if (library->functions.items[i] != removed)
            library->functions.items[kept++] = library->functions.items[i];
    library->functions.count = kept;
}

bool tfc_library_remove_function(tfc_library *library, const char *name) {
    tfc_lock(&library->lock);
    entry *e = tfc_map_get(&library->functions_by_name, tfc_bytes_of(name));
    if (e && e->repeats > 0)
        e->repeats--;
    else if (e)
        remove_entry(library, e);
    tfc_unlock(&library->lock);
    return e != NULL;
}

TF_Code tfc_library_export(tfc_library *library, tfc_region *region, tfc_graph_def *out, TF_Status *status) {
    tfc_lock(&library->lock);
    tfc_function_def *functions = tfc_region_new(region, tfc_function_def, library->functions.count);
    TF_Code code = TF_OK;
    for (size_t i = 0; functions && code == TF_OK && i < library->functions.count; i++) {
        code = decode_entry(library, library->functions.items[i], status);
        if (code == TF_OK)
            functions[i] = *library->functions.items[i]->function;
    }
    out->functions = functions;
    out->function_count = (int)library->functions.count;
    out->gradients =
        tfc_region_copy(region, library->gradients.items, library->gradients.count * sizeof(tfc_name_pair));
    out->gradient_count = (int)library->gradients.count;
    tfc_unlock(&library->lock);
    return out->functions && out->gradients ? code : tfc_out_of_memory(status);
}

tfc_library_size tfc_library_measure(tfc_library *library) {
    tfc_lock(&library->lock);
    tfc_library_size size = {library->functions.count, library->gradients.count};
    tfc_unlock(&library->lock);
    return size;
}

void tfc_library_truncate(tfc_library *library, tfc_library_size size) {
    tfc_lock(&library->lock);
    while (library->functions.count > size.functions) {
        const char *name = library->functions.items[--library->functions.count]->encoded.name;
        tfc_map_remove(&library->functions_by_name, tfc_bytes_of(name));
    }
    while (library->gradients.count > size.gradients) {
        const char *name = library->gradients.items[--library->gradients.count].name;
        tfc_map_remove(&library->gradients_by_name, tfc_bytes_of(name));
    }
    tfc_unlock(&library->lock);
}
