/* The ops on a SentencePiece model. It is a resource, which is loaded once for a session, and is their input 0. */
#include "ops/text/sentencepiece.h"

#include <inttypes.h>

#include "compute/fingerprint.h"
#include "compute/resources.h"

typedef struct model_resource {
    tfc_resource resource;
    atomic_bool is_loaded; /* From then on it is read without the lock. */
    tfc_sentencepiece model;
} model_resource;

static void finish(tfc_object *object) {
    tfc_sentencepiece_free(&((model_resource *)object)->model);
    tfc_resource_finish(object);
}

static const tfc_object_class model_class = {"SentencePiece model", sizeof(model_resource), finish};

/* A model that is not shared goes by its contents, since nodes of different functions may have one name. */
static TF_Code create_run(const tfc_call *k) {
    const tfc_bytes serialized = tfc_attr_string(k->attrs, "model");
    const bool is_shared =
        tfc_attr_string(k->attrs, "shared_name").size > 0 || tfc_attr_bool(k->attrs, "use_node_name_sharing");
    const char *private_name = tfc_region_printf(k->scratch, "_%" PRIx64, is_shared ? 0 : tfc_fingerprint(serialized));
    if (!private_name)
        return tfc_out_of_memory(k->status);
    model_resource *r;
    TFC_TRY(
        tfc_output_named_resource(k, &model_class, is_shared ? tfc_shared_name(k) : tfc_bytes_of(private_name), &r));
    if (atomic_load(&r->is_loaded))
        return TF_OK;
    if (serialized.size == 0)
        return tfc_invalid(k, "the attribute 'model' is empty");
    tfc_sentencepiece_free(&r->model); /* What an earlier attempt left. */
    TFC_TRY(tfc_sentencepiece_load(serialized, &r->model, k->status));
    atomic_store(&r->is_loaded, true);
    return TF_OK;
}

const tfc_op tfc_op_SentencepieceOp = {
    .flags = TFC_OP_MAKES_OUTPUTS | TFC_OP_NAMES_RESOURCE, .shape = tfc_handle_shape, .run = create_run};

static TF_Code input_model(const tfc_call *k, const tfc_sentencepiece **model) {
    model_resource *r;
    TFC_TRY(tfc_input_resource(k, 0, &model_class, &r));
    *model = &r->model;
    return atomic_load(&r->is_loaded) ? TF_OK : tfc_fail(k->status, TF_NOT_FOUND, "the model has not been loaded");
}

/* ---- The last three inputs: add_bos, add_eos and reverse ---- */

typedef struct framing {
    const tfc_sentencepiece *model;
    int32_t start_id, end_id; /* TFC_NO_KEY for none. */
    bool reverses;
} framing;

static TF_Code read_frame_id(const tfc_call *k, int input, const tfc_sentencepiece *model, tfc_bytes piece,
                             int32_t *id) {
    *id = *(const bool *)k->in[input]->data ? tfc_sentencepiece_id(model, piece) : TFC_NO_KEY;
    if (*id == model->unknown_id)
        return tfc_fail(k->status, TF_INTERNAL, "the model has no piece '%.*s' to add", TFC_BYTES_ARGS(piece));
    return TF_OK;
}

static TF_Code read_framing(const tfc_call *k, framing *f) {
    TFC_TRY(input_model(k, &f->model));
    f->reverses = *(const bool *)k->in[k->input_count - 1]->data;
    TFC_TRY(read_frame_id(k, k->input_count - 3, f->model, f->model->start_piece, &f->start_id));
    return read_frame_id(k, k->input_count - 2, f->model, f->model->end_piece, &f->end_id);
}

static void add_frame_piece(const framing *f, int32_t id, tfc_token_list *list) {
    if (id != TFC_NO_KEY)
        tfc_add_token(list, id, 0, 0, f->model->pieces.items[id].text);
}

static void end_frame(const framing *f, size_t first_token, tfc_token_list *list) {
    add_frame_piece(f, f->end_id, list);
    if (f->reverses)
        tfc_reverse_tokens(list, first_token);
}

/* ---- From text to pieces ---- */

enum { SAMPLE_COUNT = 2, ALPHA = 3 };

typedef struct encoding {
    framing framing;
    tfc_piece_encoder *encoder;
} encoding;

static TF_Code tokenize_shape(tfc_infer *c) {
    TFC_TRY(tfc_require_rank(c, 0, 0));
    TFC_TRY(tfc_require_scalars(c, SAMPLE_COUNT, c->input_count - SAMPLE_COUNT));
    return tfc_tokenizer_shape(c);
}

/* Sampling is for training. Byte-pair encoding with no chance of dropping a merge samples nothing. */
static TF_Code require_best_cut(const tfc_call *k, const tfc_sentencepiece *model) {
    const int32_t count = *(const int32_t *)k->in[SAMPLE_COUNT]->data;
    const bool returns_all = tfc_attr_bool(k->attrs, "return_nbest");
    const bool never_drops = model->method == TFC_CUT_PAIRS && *(const float *)k->in[ALPHA]->data <= 0;
    if (returns_all && count < 1)
        return tfc_invalid(k, "with return_nbest, nbest_size must be at least 1");
    if (count == 0 || count == 1 || (never_drops && !returns_all))
        return TF_OK;
    return tfc_fail(k->status, TF_UNIMPLEMENTED, "only the best cut is supported, so nbest_size must be 0 or 1");
}

static TF_Code tokenize_row(const tfc_call *k, void *context, tfc_bytes text, tfc_token_list *list) {
    (void)k;
    const encoding *e = context;
    const size_t first_token = list->tokens.count;
    add_frame_piece(&e->framing, e->framing.start_id, list);
    TFC_TRY(tfc_encode_pieces(e->encoder, text, list));
    end_frame(&e->framing, first_token, list);
    return TF_OK;
}

static TF_Code tokenize_run(const tfc_call *k) {
    encoding e;
    TFC_TRY(read_framing(k, &e.framing));
    TFC_TRY(require_best_cut(k, e.framing.model));
    TFC_TRY(tfc_piece_encoder_open(k, e.framing.model, &e.encoder));
    return tfc_tokenize(k, tokenize_row, &e);
}

static const tfc_tokenizer tokenizer = {
    .text_input = 1, .outputs = {TFC_TOKEN_VALUES, TFC_TOKEN_ROWS, TFC_TOKEN_STARTS, TFC_TOKEN_ENDS}};

const tfc_op tfc_op_SentencepieceTokenizeOp = {.flags = TFC_OP_MAKES_OUTPUTS | TFC_OP_ONLY_READS,
                                               .shape = tokenize_shape,
                                               .run = tokenize_run,
                                               .data = &tokenizer};
const tfc_op tfc_op_SentencepieceTokenizeWithOffsetsOp = {.flags = TFC_OP_MAKES_OUTPUTS | TFC_OP_ONLY_READS,
                                                          .shape = tokenize_shape,
                                                          .run = tokenize_run,
                                                          .data = &tokenizer};

/* ---- From pieces to text ---- */

typedef struct decoding {
    framing framing;
    tfc_token_list *list;
    tfc_traced_text *spare;
} decoding;

/* The text of an element of input 1, which holds pieces or their ids. */
static TF_Code read_piece(const tfc_call *k, const tfc_sentencepiece *model, size_t index, tfc_bytes *piece) {
    if (k->in[1]->dtype == TF_STRING) {
        *piece = tfc_string_at(k->in[1], index);
        return TF_OK;
    }
    const int32_t id = ((const int32_t *)k->in[1]->data)[index];
    if (id < 0 || (size_t)id >= model->pieces.count)
        return tfc_fail(k->status, TF_OUT_OF_RANGE, "the id %d is outside a vocabulary of %zu", (int)id,
                        model->pieces.count);
    *piece = model->pieces.items[id].text;
    return TF_OK;
}

static TF_Code detokenize_row(const tfc_call *k, void *context, size_t first, size_t end, tfc_text *out) {
    const decoding *d = context;
    const tfc_sentencepiece *model = d->framing.model;
    d->list->tokens.count = d->list->text.size = 0;
    add_frame_piece(&d->framing, d->framing.start_id, d->list);
    for (size_t i = first; i < end; i++) {
        tfc_bytes piece;
        TFC_TRY(read_piece(k, model, i, &piece));
        tfc_add_token(d->list, tfc_sentencepiece_id(model, piece), 0, 0, piece);
    }
    end_frame(&d->framing, 0, d->list);
    if (d->list->text.failed)
        return tfc_out_of_memory(k->status);
    tfc_decode_pieces(model, d->list, d->spare, out);
    return TF_OK;
}

static TF_Code detokenize_shape(tfc_infer *c) {
    TFC_TRY(tfc_require_rank(c, 0, 0));
    TFC_TRY(tfc_require_scalars(c, 3, 3));
    return tfc_detokenizer_shape(c, 1);
}

static TF_Code detokenize_run(const tfc_call *k) {
    decoding d;
    TFC_TRY(read_framing(k, &d.framing));
    TFC_TRY(tfc_scratch_tokens(k, &d.list));
    TFC_TRY(tfc_scratch_traced_text(k, &d.spare));
    return tfc_detokenize(k, 1, detokenize_row, &d);
}

const tfc_op tfc_op_SentencepieceDetokenizeOp = {
    .flags = TFC_OP_ONLY_READS, .shape = detokenize_shape, .run = detokenize_run};

/* ---- The vocabulary ---- */

static TF_Code look_up_shape(tfc_infer *c) {
    TFC_TRY(tfc_require_rank(c, 0, 0));
    return tfc_set_output_shape(c, 0, c->input_count > 1 ? tfc_input_shape(c, 1) : TFC_SCALAR);
}

static TF_Code look_up_run(const tfc_call *k) {
    const tfc_sentencepiece *model;
    TFC_TRY(input_model(k, &model));
    for (size_t i = 0; i < k->in[1]->count; i++) {
        tfc_bytes piece;
        TFC_TRY(read_piece(k, model, i, &piece));
        if (k->out[0]->dtype == TF_STRING)
            TFC_TRY(tfc_string_assign(tfc_tensor_at(k->out[0], i), piece, k->status));
        else
            ((int32_t *)k->out[0]->data)[i] = tfc_sentencepiece_id(model, piece);
    }
    return TF_OK;
}

static TF_Code size_run(const tfc_call *k) {
    const tfc_sentencepiece *model;
    TFC_TRY(input_model(k, &model));
    *(int32_t *)k->out[0]->data = (int32_t)model->pieces.count;
    return TF_OK;
}

const tfc_op tfc_op_SentencepieceIdToStringOp = {
    .flags = TFC_OP_ONLY_READS, .shape = look_up_shape, .run = look_up_run};
const tfc_op tfc_op_SentencepieceStringToIdOp = {
    .flags = TFC_OP_ONLY_READS, .shape = look_up_shape, .run = look_up_run};
const tfc_op tfc_op_SentencepieceVocabSizeOp = {.flags = TFC_OP_ONLY_READS, .shape = look_up_shape, .run = size_run};
