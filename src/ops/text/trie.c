/* With the keys sorted, those below a node are a range. Nodes are numbered level by level. */
#include "ops/text/trie.h"

#include "base/memory/alloc.h"
#include "base/sort.h"

typedef struct subtree {
    uint32_t first_key, end_key, depth;
} subtree;

static size_t common_prefix(tfc_bytes a, tfc_bytes b) {
    size_t size = 0;
    while (size < a.size && size < b.size && a.data[size] == b.data[size])
        size++;
    return size;
}

static bool sorts_before(const void *context, size_t first, size_t second) {
    const tfc_trie_key *keys = context;
    const tfc_bytes a = keys[first].text, b = keys[second].text;
    const size_t same = common_prefix(a, b);
    return same < b.size && (same == a.size || (uint8_t)a.data[same] < (uint8_t)b.data[same]);
}

static void fill(tfc_trie *trie, const tfc_trie_key *keys, const size_t *order, subtree *subtrees) {
    uint32_t made = 1;
    for (uint32_t node = 0; node < made; node++) {
        const subtree below = subtrees[node];
        trie->first_child[node] = made;
        trie->ids[node] = TFC_NO_KEY;
        for (uint32_t i = below.first_key; i < below.end_key; i++) {
            const tfc_trie_key *key = &keys[order[i]];
            if (key->text.size == below.depth) {
                trie->ids[node] = key->id;
                continue;
            }
            if (made == trie->first_child[node] || trie->labels[made - 1] != key->text.data[below.depth]) {
                trie->labels[made] = key->text.data[below.depth];
                subtrees[made++] = (subtree){.first_key = i, .depth = below.depth + 1};
            }
            subtrees[made - 1].end_key = i + 1;
        }
    }
    trie->first_child[made] = made;
}

static TF_Code build_sorted(const tfc_trie_key *keys, const size_t *order, size_t count, tfc_trie *out,
                            TF_Status *status) {
    size_t node_count = 1;
    for (size_t i = 0; i < count; i++) {
        const tfc_bytes text = keys[order[i]].text;
        const size_t shared = i > 0 ? common_prefix(keys[order[i - 1]].text, text) : 0;
        if (i > 0 && shared == text.size)
            return tfc_fail(status, TF_INTERNAL, "the piece '%.*s' is defined twice", TFC_BYTES_ARGS(text));
        node_count += text.size - shared;
    }
    out->first_child = tfc_calloc(node_count + 1, sizeof *out->first_child);
    out->ids = tfc_calloc(node_count, sizeof *out->ids);
    out->labels = tfc_calloc(node_count, 1);
    subtree *subtrees = out->first_child && out->ids && out->labels ? tfc_calloc(node_count, sizeof *subtrees) : NULL;
    if (!subtrees)
        return tfc_out_of_memory(status);
    subtrees[0].end_key = (uint32_t)count;
    fill(out, keys, order, subtrees);
    tfc_free(subtrees);
    return TF_OK;
}

TF_Code tfc_trie_build(const tfc_trie_key *keys, size_t count, tfc_trie *out, TF_Status *status) {
    size_t *order = tfc_calloc(count, 2 * sizeof *order);
    if (!order)
        return tfc_out_of_memory(status);
    tfc_sort(count, order, order + count, sorts_before, keys);
    const TF_Code code = build_sorted(keys, order, count, out, status);
    tfc_free(order);
    return code;
}

void tfc_trie_free(tfc_trie *trie) {
    tfc_free(trie->first_child);
    tfc_free(trie->ids);
    tfc_free(trie->labels);
}

int32_t tfc_trie_find(const tfc_trie *trie, tfc_bytes key) {
    uint32_t node = 0;
    for (size_t i = 0; i < key.size; i++)
        if (!tfc_trie_step(trie, &node, key.data[i]))
            return TFC_NO_KEY;
    return trie->ids[node];
}

size_t tfc_trie_longest(const tfc_trie *trie, tfc_bytes text) {
    size_t longest = 0;
    uint32_t node = 0;
    for (size_t i = 0; i < text.size && tfc_trie_step(trie, &node, text.data[i]); i++)
        if (trie->ids[node] != TFC_NO_KEY)
            longest = i + 1;
    return longest;
}
