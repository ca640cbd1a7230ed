/* Ops' signatures are parsed on first use and kept. Nothing is freed before the library ends. */
#include "graph/library.h"

#include <pthread.h>

#include "base/map.h"
#include "base/vector.h"
#include "graph/function_def.h"
#include "graph/signatures.h"

struct tfc_library {
    tfc_refcount refs;
    pthread_mutex_t lock;
    tfc_region region;
    tfc_map ops, functions_by_name, gradients_by_name;
    TFC_VECTOR(const tfc_function_def *) functions;
    TFC_VECTOR(tfc_name_pair) gradients;
};

tfc_library *tfc_library_new(void) {
    tfc_library *library = tfc_calloc(1, sizeof *library);
    if (library) {
        atomic_init(&library->refs, 1);
        pthread_mutex_init(&library->lock, NULL);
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
    pthread_mutex_destroy(&library->lock);
    tfc_map_free(&library->ops);
    tfc_map_free(&library->functions_by_name);
    tfc_map_free(&library->gradients_by_name);
    tfc_vector_free(&library->functions);
    tfc_vector_free(&library->gradients);
    tfc_region_free(&library->region);
    tfc_free(library);
}

static TF_Code find_signature(tfc_library *library, const char *type, const tfc_op_def **out, TF_Status *status) {
    tfc_bytes key = tfc_bytes_of(type);
    if ((*out = tfc_map_get(&library->ops, key)))
        return TF_OK;
    const tfc_function_def *function = tfc_map_get(&library->functions_by_name, key);
    if (function) {
        *out = &function->signature;
        return TF_OK;
    }
    TFC_TRY(tfc_signature_load(type, &library->region, out, status));
    return tfc_map_put(&library->ops, tfc_bytes_of((*out)->name), (void *)*out) ? TF_OK : tfc_out_of_memory(status);
}

TF_Code tfc_library_find_signature(tfc_library *library, const char *type, const tfc_op_def **out, TF_Status *status) {
    pthread_mutex_lock(&library->lock);
    TF_Code code = find_signature(library, type, out, status);
    pthread_mutex_unlock(&library->lock);
    return code;
}

const tfc_function_def *tfc_library_find_function(tfc_library *library, const char *name) {
    pthread_mutex_lock(&library->lock);
    const tfc_function_def *function = tfc_map_get(&library->functions_by_name, tfc_bytes_of(name));
    pthread_mutex_unlock(&library->lock);
    return function;
}

static TF_Code add_function(tfc_library *library, const tfc_function_def *function, TF_Status *status) {
    const char *name = function->signature.name;
    const tfc_function_def *present = tfc_map_get(&library->functions_by_name, tfc_bytes_of(name));
    if (present && tfc_function_def_equal(present, function))
        return TF_OK;
    if (present)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "a different function named '%s' already exists", name);
    if (tfc_signature_exists(name))
        return tfc_fail(status, TF_INVALID_ARGUMENT, "a function cannot be named '%s', because an op is", name);

    tfc_function_def *copy = tfc_region_new(&library->region, tfc_function_def, 1);
    if (!copy || !tfc_vector_reserve(&library->functions, library->functions.count + 1))
        return tfc_out_of_memory(status);
    TFC_TRY(tfc_function_def_copy(&library->region, function, copy, status));
    if (!tfc_map_put(&library->functions_by_name, tfc_bytes_of(copy->signature.name), copy))
        return tfc_out_of_memory(status);
    library->functions.items[library->functions.count++] = copy;
    return TF_OK;
}

TF_Code tfc_library_add_function(tfc_library *library, const tfc_function_def *function, TF_Status *status) {
    pthread_mutex_lock(&library->lock);
    TF_Code code = add_function(library, function, status);
    pthread_mutex_unlock(&library->lock);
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
    pthread_mutex_lock(&library->lock);
    TF_Code code = add_gradient(library, gradient, status);
    pthread_mutex_unlock(&library->lock);
    return code;
}

TF_Code tfc_library_add_all(tfc_library *library, const tfc_graph_def *source, TF_Status *status) {
    for (int i = 0; i < source->function_count; i++)
        TFC_TRY(tfc_library_add_function(library, &source->functions[i], status));
    for (int i = 0; i < source->gradient_count; i++)
        TFC_TRY(tfc_library_add_gradient(library, source->gradients[i], status));
    return TF_OK;
}

bool tfc_library_remove_function(tfc_library *library, const char *name) {
    pthread_mutex_lock(&library->lock);
    const tfc_function_def *removed = tfc_map_remove(&library->functions_by_name, tfc_bytes_of(name));
    size_t kept = 0;
    for (size_t i = 0; i < library->functions.count; i++)
        if (library->functions.items[i] != removed)
            library->functions.items[kept++] = library->functions.items[i];
    library->functions.count = kept;
    pthread_mutex_unlock(&library->lock);
    return removed != NULL;
}

TF_Code tfc_library_export(tfc_library *library, tfc_region *region, tfc_graph_def *out, TF_Status *status) {
    pthread_mutex_lock(&library->lock);
    tfc_function_def *functions = tfc_region_new(region, tfc_function_def, library->functions.count);
    for (size_t i = 0; functions && i < library->functions.count; i++)
        functions[i] = *library->functions.items[i];
    out->functions = functions;
    out->function_count = (int)library->functions.count;
    out->gradients =
        tfc_region_copy(region, library->gradients.items, library->gradients.count * sizeof(tfc_name_pair));
    out->gradient_count = (int)library->gradients.count;
    pthread_mutex_unlock(&library->lock);
    return out->functions && out->gradients ? TF_OK : tfc_out_of_memory(status);
}

tfc_library_size tfc_library_measure(tfc_library *library) {
    pthread_mutex_lock(&library->lock);
    tfc_library_size size = {library->functions.count, library->gradients.count};
    pthread_mutex_unlock(&library->lock);
    return size;
}

void tfc_library_truncate(tfc_library *library, tfc_library_size size) {
    pthread_mutex_lock(&library->lock);
    while (library->functions.count > size.functions) {
        const char *name = library->functions.items[--library->functions.count]->signature.name;
        tfc_map_remove(&library->functions_by_name, tfc_bytes_of(name));
    }
    while (library->gradients.count > size.gradients) {
        const char *name = library->gradients.items[--library->gradients.count].name;
        tfc_map_remove(&library->gradients_by_name, tfc_bytes_of(name));
    }
    pthread_mutex_unlock(&library->lock);
}
