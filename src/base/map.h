/* A hash map from borrowed byte strings to pointers. It starts zeroed. Keys must outlive their entries. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/bytes.h"
#include "base/compiler.h"

typedef struct tfc_map_entry {
    tfc_bytes key;
    void *value; /* NULL in an empty entry. */
    uint64_t hash;
} tfc_map_entry;

typedef struct tfc_map {
    tfc_map_entry *entries;
    size_t count, capacity;
    uint64_t seed;
} tfc_map;

/* NULL if absent. */
void *tfc_map_get(const tfc_map *map, tfc_bytes key);
/* Adds or replaces. `value` is not NULL. False when memory runs out. */
TFC_NODISCARD bool tfc_map_put(tfc_map *map, tfc_bytes key, void *value);
/* The same, but a key that is there keeps its value. Returns the key's value, or NULL without memory. */
TFC_NODISCARD void *tfc_map_add(tfc_map *map, tfc_bytes key, void *value);
/* Makes room for that many entries in all. False without memory. */
TFC_NODISCARD bool tfc_map_reserve(tfc_map *map, size_t count);
/* Returns the value that was there, or NULL. */
void *tfc_map_remove(tfc_map *map, tfc_bytes key);
/* The entry after `entry`, the first for NULL, and NULL at the end. The order differs from run to run. */
const tfc_map_entry *tfc_map_next(const tfc_map *map, const tfc_map_entry *entry);
void tfc_map_free(tfc_map *map);

/* For tables in memory only: not stable across machines or releases. Chain calls by passing a hash as the seed. */
uint64_t tfc_hash(const void *data, size_t size, uint64_t seed);
