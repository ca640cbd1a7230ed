/* The ops that this build implements. The build collects the table from every `const tfc_op tfc_op_NAME` in src/ops. */
#pragma once

#include <stddef.h>

typedef struct tfc_op_entry {
    const char *name;
    const struct tfc_op *op;
} tfc_op_entry;

/* Sorted by name. */
extern const tfc_op_entry tfc_op_table[];
extern const size_t tfc_op_table_size;

/* One of these, or a client's. NULL if absent. */
const struct tfc_op *tfc_op_find(const char *name);
