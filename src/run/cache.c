/* Entries are found by a hash of their request, and the least recently used go once all of them hold too much. */
#include "run/cache.h"

#include "run/programs.h"

enum { MOST_BINDINGS = 16, LEAST_ENTRIES = 16, MOST_BYTES = 64 << 20 };

typedef struct tfc_cache_entry {
    tfc_refcount refs; /* One for the cache, and one for each caller that is making a binding. */
    uint64_t hash;
    tfc_programs programs;
    tfc_mutex first_callers; /* Those that find no binding at all take turns. */

    /* The cache's lock guards these. */
    bool is_listed;
    struct tfc_cache_entry *newer, *older;
    size_t bytes;
    tfc_binding *bindings[MOST_BINDINGS]; /* The most recently used first. Any may be NULL. */
} entry;

static void release_entry(entry *e) {
    if (!e || !tfc_unref(&e->refs))
        return;
    for (int i = 0; i < MOST_BINDINGS; i++)
        tfc_binding_release(e->bindings[i]);
    tfc_programs_free(&e->programs);
    tfc_free(e);
}

/* Entries that have left the cache are chained by `older`, and released once its lock is free. */
static void release_chain(entry *first) {
    for (entry *next; first; first = next) {
        next = first->older;
        release_entry(first);
    }
}

static tfc_bytes key_of(const uint64_t *hash) {
    return (tfc_bytes){(const char *)hash, sizeof *hash};
}

static void unlink_entry(tfc_cache *cache, entry *e) {
    *(e->newer ? &e->newer->older : &cache->newest) = e->older;
    *(e->older ? &e->older->newer : &cache->oldest) = e->newer;
}

static void link_as_newest(tfc_cache *cache, entry *e) {
    e->newer = NULL;
    e->older = cache->newest;
    *(e->older ? &e->older->newer : &cache->oldest) = e;
    cache->newest = e;
}

static void evict(tfc_cache *cache, entry *e, entry **evicted) {
    unlink_entry(cache, e);
    tfc_map_remove(&cache->by_request, key_of(&e->hash));
    cache->bytes -= e->bytes;
    e->is_listed = false;
    e->older = *evicted;
    *evicted = e;
}

static entry *find_entry(tfc_cache *cache, const tfc_request *request, uint64_t hash, entry **evicted) {
    entry *e = tfc_map_get(&cache->by_request, key_of(&hash));
    if (!e)
        return NULL;
    if (e->programs.edits != atomic_load(&cache->graph->edits) || !tfc_request_equal(&e->programs.request, request)) {
        evict(cache, e, evicted);
        return NULL;
    }
    unlink_entry(cache, e);
    link_as_newest(cache, e);
    return e;
}

/* NULL on failure. */
static entry *add_entry(tfc_cache *cache, const tfc_request *request, uint64_t hash, TF_Status *status) {
    entry *e = tfc_malloc(sizeof *e);
    if (e)
        *e = (entry){.refs = 1, .hash = hash, .first_callers = TFC_MUTEX_INIT, .is_listed = true};
    TF_Code code =
        e ? tfc_programs_start(&e->programs, cache->graph, request, cache->runtime, status) : tfc_out_of_memory(status);
    if (code == TF_OK && !tfc_map_put(&cache->by_request, key_of(&e->hash), e))
        code = tfc_out_of_memory(status);
    if (code != TF_OK) {
        release_entry(e);
        return NULL;
    }
    link_as_newest(cache, e);
    return e;
}

/* Puts a binding first, and gives the one that was at `index`. */
static tfc_binding *put_first(entry *e, int index, tfc_binding *binding) {
    tfc_binding *displaced = e->bindings[index];
    memmove(&e->bindings[1], &e->bindings[0], (size_t)index * sizeof(tfc_binding *));
    e->bindings[0] = binding;
    return displaced;
}

static tfc_binding *find_binding(entry *e, const tfc_tensor *const *inputs) {
    for (int i = 0; i < MOST_BINDINGS; i++)
        if (e->bindings[i] && tfc_binding_fits(e->bindings[i], inputs) && tfc_lease_enter(e->bindings[i]->lease))
            return tfc_binding_retain(put_first(e, i, e->bindings[i]));
    return NULL;
}

/* A new binding takes the place of one that is out of date or for the same shapes, or else of the oldest. */
static int index_to_replace(const entry *e, const tfc_tensor *const *inputs) {
    int index = 0;
    while (index < MOST_BINDINGS - 1 && e->bindings[index] && !atomic_load(&e->bindings[index]->lease->is_revoked) &&
           !tfc_binding_fits(e->bindings[index], inputs))
        index++;
    return index;
}

static void recount_bytes(tfc_cache *cache, entry *e) {
    cache->bytes -= e->bytes;
    e->bytes = atomic_load(&e->programs.bytes);
    for (int i = 0; i < MOST_BINDINGS; i++)
        e->bytes += e->bindings[i] ? e->bindings[i]->bytes : 0;
    cache->bytes += e->bytes;
}

/* `binding` is NULL if none could be made. */
static void remember(tfc_cache *cache, entry *e, tfc_binding *binding, const tfc_tensor *const *inputs) {
    tfc_binding *replaced = NULL;
    entry *evicted = NULL;
    tfc_lock(&cache->lock);
    if (binding)
        replaced = put_first(e, index_to_replace(e, inputs), tfc_binding_retain(binding));
    if (e->is_listed)
        recount_bytes(cache, e);
    if (e->is_listed && e->bytes == 0) /* The request could not be planned. */
        evict(cache, e, &evicted);
    while (cache->bytes > MOST_BYTES && cache->by_request.count > LEAST_ENTRIES)
        evict(cache, cache->oldest, &evicted);
    tfc_unlock(&cache->lock);
    tfc_binding_release(replaced);
    release_chain(evicted);
}

static TF_Code add_binding(tfc_cache *cache, entry *e, const tfc_tensor *const *inputs, tfc_binding **out,
                           TF_Status *status) {
    const TF_Code code = tfc_programs_bind(&e->programs, inputs, out, status);
    remember(cache, e, *out, inputs);
    return code;
}

/* Callers that arrive together wait for one plan, and would then all bind it at once, mostly to the same shapes. */
static TF_Code share_first_binding(tfc_cache *cache, entry *e, const tfc_tensor *const *inputs, tfc_binding **out,
                                   TF_Status *status) {
    tfc_lock(&e->first_callers);
    tfc_lock(&cache->lock);
    *out = find_binding(e, inputs);
    tfc_unlock(&cache->lock);
    const TF_Code code = *out ? TF_OK : add_binding(cache, e, inputs, out, status);
    tfc_unlock(&e->first_callers);
    return code;
}

bool tfc_cache_reuse(const tfc_cache *cache, const tfc_binding *binding, const tfc_request *request,
                     const tfc_tensor *const *inputs) {
    return tfc_request_equal(&binding->program->request, request) && tfc_binding_fits(binding, inputs) &&
           binding->program->edits == atomic_load(&cache->graph->edits) && tfc_lease_enter(binding->lease);
}

TF_Code tfc_cache_bind(tfc_cache *cache, const tfc_request *request, const tfc_tensor *const *inputs, tfc_binding **out,
                       TF_Status *status) {
    const uint64_t hash = tfc_request_hash(request);
    entry *evicted = NULL;
    tfc_lock(&cache->lock);
    entry *e = find_entry(cache, request, hash, &evicted);
    *out = e ? find_binding(e, inputs) : NULL;
    if (!e)
        e = add_entry(cache, request, hash, status);
    if (e && !*out)
        tfc_ref(&e->refs);
    const bool is_first = e && !e->bindings[0];
    tfc_unlock(&cache->lock);
    release_chain(evicted);
    if (*out || !e)
        return *out ? TF_OK : status->code;

    const TF_Code code =
        is_first ? share_first_binding(cache, e, inputs, out, status) : add_binding(cache, e, inputs, out, status);
    release_entry(e);
    return code;
}

void tfc_cache_clear(tfc_cache *cache) {
    entry *evicted = NULL;
    tfc_lock(&cache->lock);
    while (cache->oldest)
        evict(cache, cache->oldest, &evicted);
    tfc_map_free(&cache->by_request);
    tfc_unlock(&cache->lock);
    release_chain(evicted);
}
