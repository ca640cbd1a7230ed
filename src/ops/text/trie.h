/* A trie that is built once from all its keys. Node 0 is the root, and the children of a node are neighbours. */
#pragma once

#include <stdint.h>

#include "base/bytes.h"
#include "base/status.h"

enum { TFC_NO_KEY = -1 };

typedef struct tfc_trie_key {
    tfc_bytes text;
    int32_t id;
} tfc_trie_key;

typedef struct tfc_trie {
    uint32_t *first_child; /* A node's children end where those of the next node start. */
    int32_t *ids;          /* Of the key that ends at each node, or TFC_NO_KEY. */
    char *labels;          /* The byte that leads to each node. */
} tfc_trie;

/* The keys hold less than 2 GiB in all. Two equal ones are TF_INTERNAL, which is SentencePiece's code for a bad model.
 * `out` starts zeroed, and needs freeing even after a failure. */
TFC_NODISCARD TF_Code tfc_trie_build(const tfc_trie_key *keys, size_t count, tfc_trie *out, TF_Status *status);
void tfc_trie_free(tfc_trie *trie);

/* False, with no change, if the node has no such child. */
static inline bool tfc_trie_step(const tfc_trie *trie, uint32_t *node, char byte) {
    const uint32_t first = trie->first_child[*node];
    const char *label = memchr(trie->labels + first, byte, trie->first_child[*node + 1] - first);
    if (label)
        *node = (uint32_t)(label - trie->labels);
    return label;
}

/* The key's id, or TFC_NO_KEY. */
int32_t tfc_trie_find(const tfc_trie *trie, tfc_bytes key);
/* The size of the longest key that starts the text, or 0. */
size_t tfc_trie_longest(const tfc_trie *trie, tfc_bytes text);
