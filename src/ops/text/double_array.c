/* Searches of double arrays that take more than one step. */
#include "ops/text/double_array.h"

bool tfc_double_array_walk(tfc_double_array trie, uint32_t *node, tfc_bytes path) {
    uint32_t end = *node;
    for (size_t i = 0; i < path.size; i++)
        if (!tfc_double_array_step(trie, &end, path.data[i]))
            return false;
    *node = end;
    return true;
}

size_t tfc_find_replacement(const tfc_replacements *rules, tfc_bytes text, tfc_bytes *replacement) {
    const size_t most = TFC_MIN(text.size, (size_t)TFC_MAX_PIECE_SIZE);
    uint32_t node = TFC_TRIE_ROOT, offset = 0;
    size_t longest = 0;
    for (size_t i = 0; i < most && tfc_double_array_step(rules->keys, &node, text.data[i]); i++)
        if (tfc_double_array_value(rules->keys, node, &offset))
            longest = i + 1;
    if (longest == 0 || offset >= rules->pool.size)
        return 0;
    const char *start = rules->pool.data + offset;
    *replacement = (tfc_bytes){start, strnlen(start, TFC_MIN(rules->pool.size - offset, (size_t)TFC_MAX_PIECE_SIZE))};
    return longest;
}

TF_Code tfc_input_flat_model(const tfc_call *k, int input, tfc_flat_table *model) {
    const tfc_bytes buffer = {k->in[input]->data, k->in[input]->count};
    return tfc_flat_root(buffer, model) ? TF_OK : tfc_invalid(k, "the model is not a FlatBuffer");
}
