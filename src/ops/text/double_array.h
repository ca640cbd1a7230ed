/* Tries in the double-array form of the Darts-clone library, which TensorFlow Text's models hold. A node is the index
 * of a 32-bit unit. The arrays are not trusted, and an index outside one leads nowhere. */
#pragma once

#include "format/flat_buffer.h"
#include "op/op.h"

typedef tfc_flat_vector tfc_double_array;
enum { TFC_TRIE_ROOT = 0 };

/* No model has a longer key. This keeps searches short in an array that has a cycle. */
enum { TFC_MAX_PIECE_SIZE = 8000 };

/* A child's index is this, exclusive-or its byte. */
static inline uint32_t tfc_double_array_base(tfc_double_array trie, uint32_t node) {
    const uint32_t unit = tfc_flat_word_at(trie, node, 0), is_far = 1 << 9;
    return node ^ unit >> 10 << (unit & is_far ? 8 : 0);
}

/* False, with no change, if the node has no such child. */
static inline bool tfc_double_array_step(tfc_double_array trie, uint32_t *node, char byte) {
    const uint32_t child = tfc_double_array_base(trie, *node) ^ (uint8_t)byte, is_value = 1U << 31;
    if ((tfc_flat_word_at(trie, child, is_value) & (is_value | 0xff)) != (uint8_t)byte)
        return false;
    *node = child;
    return true;
}

/* False if no key ends at the node. */
static inline bool tfc_double_array_value(tfc_double_array trie, uint32_t node, uint32_t *value) {
    const uint32_t has_value = 1 << 8;
    if (!(tfc_flat_word_at(trie, node, 0) & has_value))
        return false;
    *value = tfc_flat_word_at(trie, tfc_double_array_base(trie, node), 0) & INT32_MAX;
    return true;
}

/* Takes all the steps, or none. */
bool tfc_double_array_walk(tfc_double_array trie, uint32_t *node, tfc_bytes path);

/* SentencePiece's rules of normalisation. Each key's value is the offset of a replacement, which a NUL ends. */
typedef struct tfc_replacements {
    tfc_double_array keys;
    tfc_bytes pool;
} tfc_replacements;

/* The size of the longest key that starts the text, or 0. */
size_t tfc_find_replacement(const tfc_replacements *rules, tfc_bytes text, tfc_bytes *replacement);

/* The FlatBuffer in an input of uint8. Reading it costs nothing, so it is opened anew in each run. */
TFC_NODISCARD TF_Code tfc_input_flat_model(const tfc_call *k, int input, tfc_flat_table *model);
