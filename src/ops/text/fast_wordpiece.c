/* WordPiece in linear time, by the method of Song and others, "Fast WordPiece Tokenization". The model is a trie of the
 * vocabulary. Where the text leaves it, each node says which pieces are then certain, and where to go on. */
#include "base/utf8.h"
#include "ops/text/characters.h"
#include "ops/text/double_array.h"
#include "ops/text/tokens.h"

/* The fields of FastWordpieceTokenizerConfig. */
enum {
    TRIE,
    FAILURES, /* Two words for each node: its link, and the range of its pieces within the pool. */
    PIECE_POOL,
    SUFFIX_ROOT,
    MAX_WORD_BYTES,
    SUFFIX_MARK,
    UNKNOWN,
    UNKNOWN_ID,
    PIECES_OF_MARK,
    AFTER_PUNCTUATION,
    SPLITS_WORDS,
    CAN_DETOKENIZE,
    VOCABULARY,
    IS_SUFFIX,
};

/* A piece is a word with its id and its size less one, and a range is one with its offset and its size less one. */
enum { IS_SUFFIX_BIT = 1 << 30, SIZE_BITS = 8 };
#define NO_LINK UINT32_MAX

static size_t size_in(uint32_t word) {
    return word % (1 << SIZE_BITS) + 1;
}

static int64_t id_of(uint32_t piece) {
    return piece % IS_SUFFIX_BIT >> SIZE_BITS;
}

typedef struct tokenizer {
    tfc_double_array trie;
    tfc_flat_vector failures, piece_pool, pieces_of_mark;
    uint32_t suffix_root, after_punctuation;
    int64_t max_word_bytes, unknown_id;
    tfc_bytes suffix_mark, unknown;
    bool splits_words;

    tfc_token_list *list;
    tfc_bytes text;
    bool is_damaged;

    /* The present word. The trie has taken the text up to `at`, and pieces have been added up to `covered`. */
    size_t word_start, covered, at;
    size_t first_token;
    uint32_t node;
} tokenizer;

static void begin_word(tokenizer *t) {
    t->word_start = t->covered = t->at;
    t->node = TFC_TRIE_ROOT;
}

/* Each piece covers more of the text, so even links that run in a circle come to an end. */
static bool add_piece(tokenizer *t, uint32_t piece) {
    const bool is_first = t->covered == t->word_start;
    const size_t start = t->covered;
    const size_t end = start + size_in(piece) + (is_first && piece >= IS_SUFFIX_BIT ? t->suffix_mark.size : 0);
    t->is_damaged |= end > t->at;
    if (t->is_damaged)
        return false;
    tfc_add_token(t->list, id_of(piece), start, end, is_first ? tfc_bytes_of("") : t->suffix_mark);
    tfc_extend_token(t->list, id_of(piece) == t->unknown_id ? t->unknown : tfc_substring(t->text, start, end));
    t->covered = end;
    return true;
}

/* Replaces the word's pieces with the unknown token. */
static void give_up_word(tokenizer *t, size_t end) {
    t->list->tokens.count = t->first_token;
    tfc_add_token(t->list, t->unknown_id, t->word_start, end, t->unknown);
    t->first_token = t->list->tokens.count;
}

/* False if the node has no link, which means that the word cannot be cut. */
static bool follow_link(tokenizer *t) {
    const uint32_t link = tfc_flat_word_at(t->failures, 2 * (size_t)t->node, NO_LINK);
    uint32_t piece;
    if (tfc_double_array_value(t->trie, t->node, &piece)) {
        if (!add_piece(t, piece))
            return false;
    } else if (link == NO_LINK) {
        return false;
    } else {
        const uint32_t range = tfc_flat_word_at(t->failures, 2 * (size_t)t->node + 1, 0);
        for (size_t i = 0; i < size_in(range); i++)
            if (!add_piece(t, tfc_flat_word_at(t->piece_pool, (range >> SIZE_BITS) + i, UINT32_MAX)))
                return false;
    }
    t->node = link;
    return true;
}

/* Moves on to `end`, or is false. */
static bool take(tokenizer *t, size_t end) {
    while (!tfc_double_array_walk(t->trie, &t->node, tfc_substring(t->text, t->at, end)))
        if (!follow_link(t))
            return false;
    t->at = end;
    return true;
}

/* Adds the pieces that the trie still holds back. False if they do not fit. */
static bool add_last_pieces(tokenizer *t) {
    if (t->node == t->suffix_root && t->list->tokens.count == t->first_token) { /* The word is the mark itself. */
        const tfc_flat_vector pieces = t->pieces_of_mark;
        if (pieces.count == 1 && id_of(tfc_flat_word_at(pieces, 0, 0)) == t->unknown_id)
            return false;
        for (size_t i = 0; i < pieces.count; i++)
            if (!add_piece(t, tfc_flat_word_at(pieces, i, 0)))
                return false;
    }
    while (t->node != t->suffix_root && t->node != t->after_punctuation)
        if (!follow_link(t))
            return false;
    return true;
}

static void end_word(tokenizer *t) {
    if (t->node == TFC_TRIE_ROOT)
        return;
    if (add_last_pieces(t))
        t->first_token = t->list->tokens.count;
    else
        give_up_word(t, t->at);
}

static void tokenize_word(tokenizer *t) {
    bool fits = (int64_t)t->text.size <= t->max_word_bytes;
    begin_word(t);
    while (fits && t->at < t->text.size)
        fits = take(t, t->at + 1);
    if (fits)
        end_word(t);
    else
        give_up_word(t, t->text.size);
}

/* Moves to the end of a word that has failed, and past one space after it. */
static void skip_word(tokenizer *t) {
    size_t next = t->at;
    int32_t character = 0;
    while (next < t->text.size) {
        character = tfc_utf8_next(t->text, &next);
        if (tfc_is_white_space(character) || tfc_stands_alone(character))
            break;
        t->at = next;
    }
    give_up_word(t, t->at);
    if (tfc_is_white_space(character))
        t->at = next;
}

/* The trie holds no key across the edge of a word, so edges need be looked for only where it fails. */
static void tokenize_words(tokenizer *t) {
    for (int32_t previous = 0, character = 0; t->at < t->text.size && !t->is_damaged;) {
        begin_word(t);
        size_t next = t->at;
        do {
            previous = character;
            character = tfc_utf8_next(t->text, &next);
        } while ((int64_t)(next - t->word_start) <= t->max_word_bytes && take(t, next) && next < t->text.size);

        if (t->at == t->text.size || tfc_is_white_space(character)) {
            end_word(t);
            t->at = next;
        } else if (!tfc_stands_alone(character) && !tfc_stands_alone(previous)) {
            t->at = next;
            skip_word(t);
        } else if (t->at > t->word_start) {
            end_word(t);
        } else {
            t->at = next;
            give_up_word(t, next);
        }
    }
}

static TF_Code tokenize_row(const tfc_call *k, void *context, tfc_bytes text, tfc_token_list *list) {
    tokenizer *t = context;
    t->list = list;
    t->text = text;
    t->at = 0;
    t->first_token = list->tokens.count;
    if (t->splits_words)
        tokenize_words(t);
    else if (text.size > 0)
        tokenize_word(t);
    return t->is_damaged ? tfc_invalid(k, "the model is damaged: a piece is longer than its text") : TF_OK;
}

static TF_Code tokenize_shape(tfc_infer *c) {
    TFC_TRY(tfc_require_rank(c, 1, 1));
    return tfc_tokenizer_shape(c);
}

static TF_Code tokenize_run(const tfc_call *k) {
    tfc_flat_table model;
    TFC_TRY(tfc_input_flat_model(k, 1, &model));
    tokenizer t = {.trie = tfc_flat_elements(&model, TRIE, 4),
                   .failures = tfc_flat_elements(&model, FAILURES, 8),
                   .piece_pool = tfc_flat_elements(&model, PIECE_POOL, 4),
                   .pieces_of_mark = tfc_flat_elements(&model, PIECES_OF_MARK, 4),
                   .suffix_root = tfc_flat_scalar(&model, SUFFIX_ROOT, 4, 0),
                   .after_punctuation = tfc_flat_scalar(&model, AFTER_PUNCTUATION, 4, 0),
                   .max_word_bytes = (int32_t)tfc_flat_scalar(&model, MAX_WORD_BYTES, 4, 0),
                   .unknown_id = (int32_t)tfc_flat_scalar(&model, UNKNOWN_ID, 4, 0),
                   .suffix_mark = tfc_flat_bytes(&model, SUFFIX_MARK),
                   .unknown = tfc_flat_bytes(&model, UNKNOWN),
                   .splits_words = tfc_flat_scalar(&model, SPLITS_WORDS, 1, 0)};
    if (t.trie.count == 0 || t.failures.count == 0)
        return tfc_invalid(k, "the model is damaged: it has no trie");
    t.failures.count *= 2;
    return tfc_tokenize(k, tokenize_row, &t);
}

const tfc_op tfc_op_FastWordpieceTokenizeWithOffsets = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS,
    .shape = tokenize_shape,
    .run = tokenize_run,
    .data = &(const tfc_tokenizer){.outputs = {TFC_TOKEN_VALUES, TFC_TOKEN_VALUES, TFC_TOKEN_ROWS, TFC_TOKEN_STARTS,
                                               TFC_TOKEN_ENDS}},
};

/* ---- From ids to text ---- */

static TF_Code detokenize_row(const tfc_call *k, void *context, size_t first, size_t end, tfc_text *out) {
    const tfc_flat_table *model = context;
    if (!tfc_flat_scalar(model, CAN_DETOKENIZE, 1, 0))
        return tfc_fail(k->status, TF_FAILED_PRECONDITION, "the model was built without support_detokenization");
    const tfc_flat_vector vocabulary = tfc_flat_elements(model, VOCABULARY, 4);
    const tfc_bytes is_suffix = tfc_flat_bytes(model, IS_SUFFIX);
    for (size_t i = first; i < end; i++) {
        const int32_t id = ((const int32_t *)k->in[0]->data)[i];
        if (id < 0 || (size_t)id >= TFC_MIN(vocabulary.count, is_suffix.size))
            return tfc_invalid(k, "the id %d is outside a vocabulary of %zu", (int)id, vocabulary.count);
        if (i == first && is_suffix.data[id])
            tfc_text_append_bytes(out, tfc_flat_bytes(model, SUFFIX_MARK));
        else if (i > first && !is_suffix.data[id])
            tfc_text_append(out, " ", 1);
        tfc_text_append_bytes(out, tfc_flat_string_at(model, vocabulary, (size_t)id));
    }
    return TF_OK;
}

static TF_Code detokenize_shape(tfc_infer *c) {
    TFC_TRY(tfc_require_rank(c, 2, 1));
    return tfc_detokenizer_shape(c, 0);
}

static TF_Code detokenize_run(const tfc_call *k) {
    tfc_flat_table model;
    TFC_TRY(tfc_input_flat_model(k, 2, &model));
    return tfc_detokenize(k, 0, detokenize_row, &model);
}

const tfc_op tfc_op_TFText_FastWordpieceDetokenize = {
    .flags = TFC_OP_PURE, .shape = detokenize_shape, .run = detokenize_run};
