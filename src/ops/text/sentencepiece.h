/* SentencePiece, with the results of its version 0.1.96, which TensorFlow Text has. */
#pragma once

#include "ops/text/double_array.h"
#include "ops/text/tokens.h"
#include "ops/text/trie.h"

/* U+2581, which stands for a space within pieces. */
#define TFC_SPACE_MARK "\xe2\x96\x81"

/* Both are numbered as in the model's schema. */
typedef enum tfc_piece_kind {
    TFC_PIECE_NORMAL = 1,
    TFC_PIECE_UNKNOWN,
    TFC_PIECE_CONTROL,
    TFC_PIECE_USER_DEFINED,
    TFC_PIECE_UNUSED,
    TFC_PIECE_BYTE,
} tfc_piece_kind;
typedef enum tfc_cut_method { TFC_CUT_UNIGRAM = 1, TFC_CUT_PAIRS, TFC_CUT_WORDS, TFC_CUT_CHARACTERS } tfc_cut_method;

typedef struct tfc_piece {
    tfc_bytes text;
    float score;
    uint8_t kind;
    char byte; /* That a piece of the kind TFC_PIECE_BYTE stands for. */
} tfc_piece;

typedef struct tfc_cleaning {
    tfc_replacements rules;
    bool adds_space, removes_extra_spaces, marks_spaces;
    bool space_is_suffix;
    const tfc_trie *protected_pieces; /* No rule changes them. May be NULL. */
} tfc_cleaning;

/* It never changes once it is loaded. */
typedef struct tfc_sentencepiece {
    tfc_text source; /* The serialized model, into which the rest points. */
    TFC_VECTOR(tfc_piece) pieces;
    tfc_trie ordinary, user_defined;
    tfc_trie reserved; /* Unknown, control and byte pieces, which text never spells. */
    tfc_cut_method method;
    float least_score, most_score; /* Of the normal pieces. */
    bool has_unused, falls_back_on_bytes;
    int32_t unknown_id, byte_ids[256];
    tfc_bytes start_piece, end_piece, unknown_surface;
    tfc_cleaning normalizer, denormalizer;
} tfc_sentencepiece;

/* `out` starts zeroed, and needs freeing even after a failure. */
TFC_NODISCARD TF_Code tfc_sentencepiece_load(tfc_bytes serialized, tfc_sentencepiece *out, TF_Status *status);
void tfc_sentencepiece_free(tfc_sentencepiece *model);
/* The unknown id if there is no such piece. */
int32_t tfc_sentencepiece_id(const tfc_sentencepiece *model, tfc_bytes piece);

/* Text that remembers where each of its bytes, and its end, came from. */
typedef struct tfc_traced_text {
    tfc_text text; /* Its `failed` stands for both. */
    TFC_VECTOR(size_t) sources;
} tfc_traced_text;

/* Replaces the contents of `out`. */
void tfc_clean_text(const tfc_cleaning *how, tfc_bytes text, tfc_traced_text *out);
TFC_NODISCARD TF_Code tfc_scratch_traced_text(const tfc_call *k, tfc_traced_text **out);

/* The working memory of one kernel, until it returns. */
typedef struct tfc_piece_encoder tfc_piece_encoder;

TFC_NODISCARD TF_Code tfc_piece_encoder_open(const tfc_call *k, const tfc_sentencepiece *model,
                                             tfc_piece_encoder **out);
/* Adds the tokens of the text to the list. */
TFC_NODISCARD TF_Code tfc_encode_pieces(tfc_piece_encoder *encoder, tfc_bytes text, tfc_token_list *list);
/* Appends the text that the list's tokens spell. `spare` is for its own use. */
void tfc_decode_pieces(const tfc_sentencepiece *model, const tfc_token_list *list, tfc_traced_text *spare,
                       tfc_text *out);
