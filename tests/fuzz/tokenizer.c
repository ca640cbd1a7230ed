/* The target for the models of TensorFlow Text. Each input is tried as every kind of model. */
#include "confine.h"
#include "ops/text/sentencepiece.h"
#include "support/must.h"
#include "target.h"

static const char sample[] = "  unaffable abc aaa,\xef\xac\x81 ## <sep>\xc3\x89\xe4\xb8\xad\xff\tb ";

/* The model's own bytes are a text too, so that whatever pieces it has are met. */
static TF_Code round_trip(const tfc_call *k, const tfc_sentencepiece *model, tfc_bytes input) {
    enum { MOST_TEXT = 400 };
    const tfc_bytes texts[] = {tfc_bytes_of(sample), {input.data, TFC_MIN(input.size, (size_t)MOST_TEXT)}};
    tfc_piece_encoder *encoder;
    tfc_token_list *list;
    tfc_traced_text *spare;
    tfc_text *decoded;
    TFC_TRY(tfc_piece_encoder_open(k, model, &encoder));
    TFC_TRY(tfc_scratch_tokens(k, &list));
    TFC_TRY(tfc_scratch_traced_text(k, &spare));
    TFC_TRY(tfc_scratch_text(k, &decoded));
    for (size_t t = 0; t < TFC_COUNT_OF(texts); t++) {
        list->tokens.count = 0;
        TFC_TRY(tfc_encode_pieces(encoder, texts[t], list));
        for (size_t i = 0; i < list->tokens.count; i++) {
            const tfc_token *token = &list->tokens.items[i];
            if ((uint64_t)token->id >= model->pieces.count || token->start > token->end || token->end > texts[t].size)
                finding("token %zu lies outside the vocabulary or the text", i);
        }
        tfc_decode_pieces(model, list, spare, decoded);
    }
    return TF_OK;
}

static void try_as_proto(tfc_bytes input) {
    TF_Status status = {0};
    tfc_region scratch = {0};
    const tfc_call call = {.scratch = &scratch, .interruption = &(tfc_interruption){0}, .status = &status};
    tfc_sentencepiece model = {0};
    const TF_Code code =
        tfc_sentencepiece_load(input, &model, &status) == TF_OK ? round_trip(&call, &model, input) : TF_OK;
    if (code != TF_OK && code != TF_RESOURCE_EXHAUSTED)
        finding("a model that loaded has failed: %s", tfc_status_message(&status));
    tfc_region_free(&scratch);
    tfc_sentencepiece_free(&model);
    tfc_status_clear(&status);
}

static void try_as_flat_buffer(tfc_bytes input) {
    static const char *const targets[] = {"normal", "pieces", "words", "ids", "sentence"};
    static test_graph *g;
    if (!g) {
        g = test_graph_new("m = Placeholder dtype=u8 shape=<?>; x = Placeholder dtype=str shape=<1>;"
                           "normal = FastBertNormalize get_offsets=true x m;"
                           "pieces = FastWordpieceTokenizeWithOffsets x m;"
                           "words = TFText>FastWordpieceDetokenize [2,1,3,12] i64{0,4} m;"
                           "ids = TFText>FastSentencepieceTokenize m x 0 0.0 true true false;"
                           "sentence = TFText>FastSentencepieceDetokenize m [8,0,13] [0,3]");
        if (!open_confined_session(g))
            die("%s", TF_Message(g->status));
    }
    const TF_Output feeds[] = {test_graph_output(g, "m"), test_graph_output(g, "x")};
    TF_Tensor *values[] = {tensor_new(type_of(TF_UINT8), &(test_shape){.rank = 1, .dims = {(int64_t)input.size}}),
                           tensor_new(type_of(TF_STRING), &(test_shape){.rank = 1, .dims = {1}})};
    tfc_copy(TF_TensorData(values[0]), input.data, input.size);
    TF_StringCopy(TF_TensorData(values[1]), sample, sizeof sample);
    for (size_t i = 0; i < TFC_COUNT_OF(targets); i++) {
        const TF_Output fetch = test_graph_output(g, targets[i]);
        TF_Tensor *result;
        TF_SessionRun(g->session, NULL, feeds, values, 2, &fetch, &result, 1, NULL, 0, NULL, g->status);
        TF_DeleteTensor(result);
    }
    TF_DeleteTensor(values[0]);
    TF_DeleteTensor(values[1]);
}

static void run(tfc_bytes input) {
    try_as_flat_buffer(input);
    try_as_proto(input);
}

static void seed(input_sink sink) {
    offer_files("tests/data/text/*", sink);
}

const fuzz_target tokenizer_target = {"tokenizer", run, seed};
