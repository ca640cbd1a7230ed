/* Look-up in the generated table, and then among the ops of clients. */
#include "op/registry.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "ir/custom_ops.h"

static int compare_name(const void *name, const void *entry) {
    return strcmp(name, ((const tfc_op_entry *)entry)->name);
}

/* A model names the same few ops thousands of times, so the search is remembered. */
static const tfc_op_entry *find_in_table(const char *name) {
    static _Atomic(const tfc_op_entry *) recent[128];
    _Atomic(const tfc_op_entry *) *place = &recent[tfc_hash(name, strlen(name), 0) % TFC_COUNT_OF(recent)];
    const tfc_op_entry *entry = atomic_load_explicit(place, memory_order_relaxed);
    if (entry && strcmp(entry->name, name) == 0)
        return entry;
    entry = bsearch(name, tfc_op_table, tfc_op_table_size, sizeof *entry, compare_name);
    atomic_store_explicit(place, entry, memory_order_relaxed);
    return entry;
}

const struct tfc_op *tfc_op_find(const char *name) {
    const tfc_op_entry *entry = find_in_table(name);
    if (entry)
        return entry->op;
    const tfc_custom_op *custom = tfc_custom_op_find(name);
    return custom ? custom->op : NULL;
}
