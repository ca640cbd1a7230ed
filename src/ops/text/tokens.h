/* What tokenisers share: each cuts every string of a vector into a row of tokens, and outputs some of their fields. */
#pragma once

#include "base/vector.h"
#include "compute/strings.h"

/* The bytes from `start` to `end`. */
static inline tfc_bytes tfc_substring(tfc_bytes text, size_t start, size_t end) {
    return (tfc_bytes){text.data + start, end - start};
}

typedef struct tfc_token {
    int64_t id;
    size_t start, end;           /* Within the string that it came from. */
    size_t text_start, text_end; /* Within the list's `text`. */
} tfc_token;

/* It remembers a lack of memory, so that only the end of a row needs a check. */
typedef struct tfc_token_list {
    TFC_VECTOR(tfc_token) tokens;
    tfc_text text;
} tfc_token_list;

/* An empty list that is freed when the kernel returns. */
TFC_NODISCARD TF_Code tfc_scratch_tokens(const tfc_call *k, tfc_token_list **out);
void tfc_add_token(tfc_token_list *list, int64_t id, size_t start, size_t end, tfc_bytes text);
/* Appends to the text of the token that was added last. */
void tfc_extend_token(tfc_token_list *list, tfc_bytes text);
/* Reverses the order of the tokens from index `first` on. */
void tfc_reverse_tokens(tfc_token_list *list, size_t first);

static inline tfc_bytes tfc_token_text(const tfc_token_list *list, const tfc_token *token) {
    return tfc_substring(tfc_text_bytes(&list->text), token->text_start, token->text_end);
}

typedef enum tfc_token_output {
    TFC_TOKEN_VALUES, /* The texts in an output of strings, and the ids in any other. */
    TFC_TOKEN_STARTS,
    TFC_TOKEN_ENDS,
    TFC_TOKEN_ROWS, /* Row splits, or lengths where the attribute output_row_partition_type asks for them. */
} tfc_token_output;

/* The `data` of a tokenising op. */
typedef struct tfc_tokenizer {
    int text_input;
    tfc_token_output outputs[5];
} tfc_tokenizer;

/* Adds the tokens of one string. */
typedef TF_Code (*tfc_tokenize_row)(const tfc_call *k, void *context, tfc_bytes text, tfc_token_list *list);

TF_Code tfc_tokenizer_shape(tfc_infer *c);
/* Makes all the outputs. */
TFC_NODISCARD TF_Code tfc_tokenize(const tfc_call *k, tfc_tokenize_row tokenize_row, void *context);

/* Appends the text of the values from index `first` to `end`. */
typedef TF_Code (*tfc_detokenize_row)(const tfc_call *k, void *context, size_t first, size_t end, tfc_text *out);

/* For an op that makes a string of each row of a ragged input, whose splits are the input after it. */
TFC_NODISCARD TF_Code tfc_detokenizer_shape(tfc_infer *c, int values_input);
TFC_NODISCARD TF_Code tfc_detokenize(const tfc_call *k, int values_input, tfc_detokenize_row detokenize_row,
                                     void *context);
