/* The patterns that a runtime has compiled. Steps for other shapes, eager calls and fed patterns all find them here. */
#include "compute/regex/regex.h"

enum { MOST_UNUSED = 16 };

typedef struct cache {
    tfc_resource resource;
    tfc_map by_pattern; /* Holds a reference to each. */
    size_t count_after_sweep;
} cache;

static void finish_cache(tfc_object *object) {
    tfc_map *map = &((cache *)object)->by_pattern;
    for (const tfc_map_entry *entry = NULL; (entry = tfc_map_next(map, entry));)
        tfc_object_release(entry->value);
    tfc_map_free(map);
    tfc_resource_finish(object);
}

static const tfc_object_class cache_class = {"cache of patterns", sizeof(cache), finish_cache};

/* Drops the patterns that no step holds. Without memory it may drop others too, which their steps keep alive. */
static void sweep(cache *patterns) {
    tfc_map kept = {0};
    for (const tfc_map_entry *entry = NULL; (entry = tfc_map_next(&patterns->by_pattern, entry));)
        if (tfc_object_is_unshared(entry->value) || !tfc_map_put(&kept, entry->key, entry->value))
            tfc_object_release(entry->value);
    tfc_map_free(&patterns->by_pattern);
    patterns->by_pattern = kept;
    patterns->count_after_sweep = kept.count;
}

/* Gives a new reference. */
static TF_Code find_or_compile(cache *patterns, tfc_bytes pattern, tfc_regex **out, TF_Status *status) {
    tfc_lock(&patterns->resource.lock);
    *out = tfc_object_retain(tfc_map_get(&patterns->by_pattern, pattern));
    tfc_unlock(&patterns->resource.lock);
    if (*out)
        return TF_OK;
    TFC_TRY(tfc_regex_new(pattern, out, status));

    tfc_lock(&patterns->resource.lock);
    if (patterns->by_pattern.count >= 2 * patterns->count_after_sweep + MOST_UNUSED)
        sweep(patterns);
    if (!tfc_map_get(&patterns->by_pattern, pattern) &&
        tfc_map_put(&patterns->by_pattern, tfc_regex_pattern(*out), *out))
        tfc_object_retain(*out);
    tfc_unlock(&patterns->resource.lock);
    return TF_OK;
}

static TF_Code get(tfc_runtime *runtime, tfc_bytes pattern, tfc_regex **out, TF_Status *status) {
    if (!runtime->pool) /* A bare runtime folds one node, and has no store to keep anything in. */
        return tfc_regex_new(pattern, out, status);
    tfc_resource *patterns;
    TFC_TRY(tfc_store_get(&runtime->resources, &cache_class, tfc_bytes_of("_regex"), tfc_bytes_of("patterns"), true,
                          &patterns, status));
    const TF_Code code = find_or_compile((cache *)patterns, pattern, out, status);
    tfc_object_release(patterns);
    return code;
}

TF_Code tfc_regex_prepare(tfc_infer *c, tfc_bytes pattern, tfc_regex **out) {
    TFC_TRY(get(c->runtime, pattern, out, c->status));
    return tfc_region_defer(c->region, tfc_object_release, *out) ? TF_OK : tfc_out_of_memory(c->status);
}
