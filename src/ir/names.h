/* The names of nodes and tensors. */
#pragma once

#include "ir/graph.h"

/* The node's name in "node", "node:1" or "^node". The last two set *index, "^" to TFC_CONTROL. */
tfc_bytes tfc_split_tensor_name(const char *text, int *index);
/* "SCOPE/NAME", or NULL without memory. */
TFC_NODISCARD char *tfc_join_names(tfc_region *region, const char *scope,
                                   const char *name); /* Whether a file may call a node so. */
bool tfc_is_valid_node_name(const char *name);

/* Names that are in use, with their scopes: "a/b/c" also takes "a" and "a/b". It starts zeroed, and borrows them. */
typedef struct tfc_name_set {
    tfc_map taken;
} tfc_name_set;

/* Both are false when memory runs out. */
TFC_NODISCARD bool tfc_name_set_add(tfc_name_set *set, const char *name);
TFC_NODISCARD bool tfc_name_set_add_graph(tfc_name_set *set, const tfc_graph *graph);
bool tfc_name_set_has(const tfc_name_set *set, const char *name);
/* `name` itself if it is free, otherwise the first of NAME_1, NAME_2... that is. NULL without memory. */
TFC_NODISCARD const char *tfc_name_set_unused(const tfc_name_set *set, tfc_region *region, const char *name);
void tfc_name_set_free(tfc_name_set *set);
