/* Look-up in the generated table. */
#include "op/registry.h"

#include <stdlib.h>
#include <string.h>

static int compare_name(const void *name, const void *entry) {
    return strcmp(name, ((const tfc_op_entry *)entry)->name);
}

const struct tfc_op *tfc_op_find(const char *name) {
    const tfc_op_entry *entry = bsearch(name, tfc_op_table, tfc_op_table_size, sizeof *entry, compare_name);
    return entry ? entry->op : NULL;
}
