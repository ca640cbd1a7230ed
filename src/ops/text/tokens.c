/* Lists of tokens, and the loops over rows. */
#include "ops/text/tokens.h"

#include "compute/splits.h"

static void free_list(void *object) {
    tfc_token_list *list = object;
    tfc_vector_free(&list->tokens);
    tfc_text_free(&list->text);
}

TF_Code tfc_scratch_tokens(const tfc_call *k, tfc_token_list **out) {
    *out = tfc_region_new(k->scratch, tfc_token_list, 1);
    return *out && tfc_region_defer(k->scratch, free_list, *out) ? TF_OK : tfc_out_of_memory(k->status);
}

void tfc_add_token(tfc_token_list *list, int64_t id, size_t start, size_t end, tfc_bytes text) {
    const size_t text_start = list->text.size;
    tfc_text_append_bytes(&list->text, text);
    list->text.failed |= !tfc_vector_push(&list->tokens, (tfc_token){id, start, end, text_start, list->text.size});
}

void tfc_extend_token(tfc_token_list *list, tfc_bytes text) {
    tfc_text_append_bytes(&list->text, text);
    if (!list->text.failed)
        list->tokens.items[list->tokens.count - 1].text_end = list->text.size;
}

void tfc_reverse_tokens(tfc_token_list *list, size_t first) {
    tfc_token *tokens = list->tokens.items;
    for (size_t end = list->tokens.count; first + 1 < end; first++, end--) {
        const tfc_token moved = tokens[first];
        tokens[first] = tokens[end - 1];
        tokens[end - 1] = moved;
    }
}

static bool wants_row_lengths(tfc_attrs attrs) {
    return tfc_attr_is(attrs, "output_row_partition_type", "row_lengths");
}

TF_Code tfc_tokenizer_shape(tfc_infer *c) {
    const tfc_tokenizer *op = c->data;
    tfc_shape texts;
    int64_t partition_size;
    TFC_TRY(tfc_input_with_rank(c, op->text_input, 1, &texts));
    TFC_TRY(tfc_add_dims(c, texts.dims[0], !wants_row_lengths(c->attrs), &partition_size));
    for (int i = 0; i < c->output_count; i++)
        TFC_TRY(tfc_set_output_shape(c, i, TFC_SHAPE(op->outputs[i] == TFC_TOKEN_ROWS ? partition_size : TFC_UNKNOWN)));
    return TF_OK;
}

static TF_Code output_rows(const tfc_call *k, int output, tfc_splits splits) {
    if (!wants_row_lengths(k->attrs))
        return tfc_output_splits(k, output, splits);
    TFC_TRY(tfc_new_output(k, output, TFC_SHAPE((int64_t)splits.rows)));
    for (size_t row = 0; row < splits.rows; row++)
        ((int64_t *)k->out[output]->data)[row] = (int64_t)tfc_row_length(splits, row);
    return TF_OK;
}

static TF_Code output_field(const tfc_call *k, int output, tfc_token_output field, const tfc_token_list *list) {
    TFC_TRY(tfc_new_output(k, output, TFC_SHAPE((int64_t)list->tokens.count)));
    const tfc_tensor *out = k->out[output];
    for (size_t i = 0; i < list->tokens.count; i++) {
        const tfc_token *token = &list->tokens.items[i];
        const int64_t number =
            field == TFC_TOKEN_VALUES ? token->id : (int64_t)(field == TFC_TOKEN_STARTS ? token->start : token->end);
        if (out->dtype == TF_STRING)
            TFC_TRY(tfc_string_assign(tfc_tensor_at(out, i), tfc_token_text(list, token), k->status));
        else if (out->dtype == TF_INT64)
            ((int64_t *)out->data)[i] = number;
        else
            tfc_convert(1, TF_INT64, &number, out->dtype, tfc_tensor_at(out, i));
    }
    return TF_OK;
}

TF_Code tfc_tokenize(const tfc_call *k, tfc_tokenize_row tokenize_row, void *context) {
    const tfc_tokenizer *op = k->data;
    const tfc_tensor *texts = k->in[op->text_input];
    tfc_token_list *list;
    int64_t *splits;
    TFC_TRY(tfc_scratch_tokens(k, &list));
    TFC_TRY(tfc_new_splits(k, texts->count, &splits));
    for (size_t row = 0; row < texts->count; row++) {
        TFC_TRY(tfc_check_interruption(k->interruption, k->status));
        TFC_TRY(tokenize_row(k, context, tfc_string_at(texts, row), list));
        if (list->text.failed)
            return tfc_out_of_memory(k->status);
        splits[row + 1] = (int64_t)list->tokens.count;
    }
    for (int i = 0; i < k->output_count; i++)
        TFC_TRY(op->outputs[i] == TFC_TOKEN_ROWS ? output_rows(k, i, (tfc_splits){texts->count, splits})
                                                 : output_field(k, i, op->outputs[i], list));
    return TF_OK;
}

TF_Code tfc_detokenizer_shape(tfc_infer *c, int values_input) {
    int64_t rows;
    TFC_TRY(tfc_require_rank(c, values_input, 1));
    TFC_TRY(tfc_input_row_count(c, values_input + 1, &rows));
    return tfc_set_output_shape(c, 0, TFC_SHAPE(rows));
}

TF_Code tfc_detokenize(const tfc_call *k, int values_input, tfc_detokenize_row detokenize_row, void *context) {
    tfc_splits splits;
    tfc_text *text;
    TFC_TRY(tfc_read_splits(k, k->in[values_input + 1], k->in[values_input]->count, &splits));
    TFC_TRY(tfc_scratch_text(k, &text));
    for (size_t row = 0; row < splits.rows; row++) {
        TFC_TRY(detokenize_row(k, context, (size_t)splits.at[row], (size_t)splits.at[row + 1], text));
        TFC_TRY(tfc_store_text(k, 0, row, text));
    }
    return TF_OK;
}
