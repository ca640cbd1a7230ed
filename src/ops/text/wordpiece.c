/* WordPiece over a lookup table: each word is cut into the longest pieces that the table holds, from the left. */
#include "base/utf8.h"
#include "compute/lookup_table.h"
#include "ops/text/tokens.h"

typedef struct wordpiece {
    const tfc_entries *vocabulary;
    tfc_bytes suffix_mark, unknown;
    int64_t max_word_bytes, max_piece_characters;
    bool uses_unknown, splits_unknown;
    tfc_text *key;  /* The mark, if any, and the rest of the word. */
    tfc_text *ends; /* Of size_t: where each character of the key ends. */
} wordpiece;

/* A piece that maps to -1 counts as absent. */
static bool is_known(const wordpiece *w, size_t key_size) {
    TF_TString key;
    TF_TString_Init(&key);
    TF_TString_AssignView(&key, w->key->data, key_size);
    const size_t row = tfc_entries_find(w->vocabulary, &key);
    return row != TFC_NO_ROW && *(const int64_t *)tfc_column_row(&w->vocabulary->values, row) != -1;
}

/* Gives the size of the longest known piece that starts the text, or 0. */
static TF_Code find_piece(const tfc_call *k, const wordpiece *w, tfc_bytes mark, tfc_bytes text, size_t *size) {
    w->key->size = w->ends->size = 0;
    size_t end = 0, count = 0;
    for (; end < text.size && (w->max_piece_characters <= 0 || (int64_t)count < w->max_piece_characters); count++) {
        tfc_utf8_next(text, &end);
        tfc_text_append(w->ends, &end, sizeof end);
    }
    tfc_text_append_bytes(w->key, mark);
    tfc_text_append(w->key, text.data, end);
    if (w->key->failed || w->ends->failed)
        return tfc_out_of_memory(k->status);
    while (count-- > 0) {
        enum { LOOK_UPS_BETWEEN_CHECKS = 256 };
        if (count % LOOK_UPS_BETWEEN_CHECKS == LOOK_UPS_BETWEEN_CHECKS - 1)
            TFC_TRY(tfc_check_interruption(k->interruption, k->status));
        memcpy(size, w->ends->data + count * sizeof *size, sizeof *size);
        if (is_known(w, mark.size + *size))
            return TF_OK;
    }
    *size = 0;
    return TF_OK;
}

static TF_Code tokenize_word(const tfc_call *k, void *context, tfc_bytes word, tfc_token_list *list) {
    const wordpiece *w = context;
    const tfc_bytes unknown_word = w->uses_unknown ? w->unknown : word;
    if ((int64_t)word.size > w->max_word_bytes) {
        tfc_add_token(list, 0, 0, unknown_word.size, unknown_word); /* TensorFlow Text gives this end. */
        return TF_OK;
    }
    const size_t first_token = list->tokens.count;
    for (size_t start = 0, end; start < word.size; start = end) {
        const tfc_bytes mark = start > 0 ? w->suffix_mark : tfc_bytes_of("");
        size_t size;
        TFC_TRY(find_piece(k, w, mark, tfc_substring(word, start, word.size), &size));
        if (size == 0 && !w->splits_unknown) {
            list->tokens.count = first_token;
            tfc_add_token(list, 0, 0, word.size, unknown_word);
            break;
        }
        end = start + size;
        if (size == 0)
            tfc_utf8_next(word, &end);
        tfc_add_token(list, 0, start, end, mark);
        tfc_extend_token(list, size == 0 && w->uses_unknown ? w->unknown : tfc_substring(word, start, end));
    }
    return TF_OK;
}

static TF_Code wordpiece_shape(tfc_infer *c) {
    TFC_TRY(tfc_require_rank(c, 1, 0));
    return tfc_tokenizer_shape(c);
}

static TF_Code wordpiece_run(const tfc_call *k) {
    tfc_table *table;
    TFC_TRY(tfc_input_table(k, 1, TF_STRING, TF_INT64, &table));
    if (table->entries.keys.width != 1 || table->entries.values.width != 1)
        return tfc_invalid(k, "the vocabulary must map one string to one number");
    if (table->kind == TFC_FIXED_TABLE && !atomic_load(&table->is_filled))
        return tfc_invalid(k, "the vocabulary, table '%s', has not been initialized", table->resource.name);
    wordpiece w = {.vocabulary = &table->entries,
                   .suffix_mark = tfc_attr_string(k->attrs, "suffix_indicator"),
                   .unknown = tfc_attr_string(k->attrs, "unknown_token"),
                   .max_word_bytes = tfc_attr_int(k->attrs, "max_bytes_per_word"),
                   .max_piece_characters = tfc_attr_int(k->attrs, "max_chars_per_token"),
                   .uses_unknown = tfc_attr_bool(k->attrs, "use_unknown_token"),
                   .splits_unknown = tfc_attr_bool(k->attrs, "split_unknown_characters")};
    TFC_TRY(tfc_scratch_text(k, &w.key));
    TFC_TRY(tfc_scratch_text(k, &w.ends));
    return tfc_tokenize(k, tokenize_word, &w);
}

const tfc_op tfc_op_WordpieceTokenizeWithOffsets = {
    .flags = TFC_OP_MAKES_OUTPUTS | TFC_OP_ONLY_READS,
    .shape = wordpiece_shape,
    .run = wordpiece_run,
    .data = &(const tfc_tokenizer){.outputs = {TFC_TOKEN_VALUES, TFC_TOKEN_ROWS, TFC_TOKEN_STARTS, TFC_TOKEN_ENDS}},
};
