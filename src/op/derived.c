/* An entry holds on to its source, so that the address in its key cannot come to mean other data. */
#include "op/derived.h"

#include "base/memory/alloc.h"
#include "base/text.h"

typedef struct entry {
    tfc_derived_cache *cache;
    size_t users; /* Guarded by the cache's lock. */
    tfc_text key;
    tfc_tensor *source, *result;
} entry;

static void free_entry(entry *e) {
    if (!e)
        return;
    tfc_text_free(&e->key);
    tfc_tensor_release(e->source);
    tfc_tensor_release(e->result);
    tfc_free(e);
}

static void release_entry(void *object) {
    entry *e = object;
    tfc_lock(&e->cache->lock);
    bool unused = --e->users == 0;
    if (unused)
        tfc_map_remove(&e->cache->entries, tfc_text_bytes(&e->key));
    tfc_unlock(&e->cache->lock);
    if (unused)
        free_entry(e);
}

static void write_key(const tfc_derivation *d, tfc_text *key) {
    const size_t sizes[] = {tfc_tensor_bytes(d->source), d->size, d->recipe[0].size, d->recipe[1].size};
    tfc_text_append(key, &d->source->data, sizeof d->source->data);
    tfc_text_append(key, &d->fill, sizeof d->fill);
    tfc_text_append(key, sizes, sizeof sizes);
    for (size_t i = 0; i < TFC_COUNT_OF(d->recipe); i++)
        tfc_text_append(key, d->recipe[i].data, d->recipe[i].size);
}

/* Takes *fresh if the cache lacks its key. Filling under the lock keeps two threads from packing the same weights. */
static TF_Code find_or_fill(entry **fresh, const tfc_derivation *d, entry **out, TF_Status *status) {
    tfc_map *entries = &(*fresh)->cache->entries;
    entry *e = tfc_map_get(entries, tfc_text_bytes(&(*fresh)->key));
    if (!e) {
        e = *fresh;
        e->source = tfc_tensor_retain(d->source);
        TFC_TRY(tfc_tensor_new(TF_UINT8, TFC_SHAPE((int64_t)d->size), &e->result, status));
        if (!tfc_map_put(entries, tfc_text_bytes(&e->key), e))
            return tfc_out_of_memory(status);
        d->fill(d->context, e->result->data);
        *fresh = NULL;
    }
    e->users++;
    *out = e;
    return TF_OK;
}

TF_Code tfc_derived_get(tfc_derived_cache *cache, const tfc_derivation *derivation, tfc_region *user, const void **out,
                        TF_Status *status) {
    entry *fresh = tfc_calloc(1, sizeof *fresh), *found = NULL;
    if (fresh) {
        fresh->cache = cache;
        write_key(derivation, &fresh->key);
    }
    tfc_lock(&cache->lock);
    TF_Code code =
        !fresh || fresh->key.failed ? tfc_out_of_memory(status) : find_or_fill(&fresh, derivation, &found, status);
    tfc_unlock(&cache->lock);
    free_entry(fresh);
    TFC_TRY(code);
    if (!tfc_region_defer(user, release_entry, found))
        return tfc_out_of_memory(status);
    *out = found->result->data;
    return TF_OK;
}
