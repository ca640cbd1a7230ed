/* Reads a serialized ModelProto. */
#include <float.h>

#include "format/proto/wire.h"
#include "ops/text/sentencepiece.h"

/* The fields of ModelProto, of a piece, of TrainerSpec and of NormalizerSpec. */
enum { MODEL_PIECES = 1, MODEL_TRAINER = 2, MODEL_NORMALIZER = 3, MODEL_DENORMALIZER = 5 };
enum { PIECE_TEXT = 1, PIECE_SCORE = 2, PIECE_KIND = 3 };
enum { METHOD = 3, SPACE_IS_SUFFIX = 24, BYTE_FALLBACK = 35, UNKNOWN_SURFACE = 44, START_PIECE = 46, END_PIECE = 47 };
enum { RULES = 2, ADDS_SPACE = 3, REMOVES_EXTRA_SPACES = 4, MARKS_SPACES = 5 };

#define bad_model(status, ...) tfc_fail(status, TF_INTERNAL, __VA_ARGS__)

/* Each takes one field of a message, and ignores one of another type, as protobuf does. False if it is malformed. */
typedef bool (*field_reader)(const tfc_wire_field *field, void *message);

static bool read_message(tfc_bytes bytes, field_reader read_field, void *message) {
    for (tfc_wire_field field; bytes.size > 0;)
        if (!tfc_wire_next(&bytes, &field) || !read_field(&field, message))
            return false;
    return true;
}

static bool is_bytes(const tfc_wire_field *field, uint32_t number) {
    return field->number == number && field->type == TFC_WIRE_BYTES;
}

static bool is_number(const tfc_wire_field *field, uint32_t number, uint64_t least, uint64_t most) {
    return field->number == number && field->type == TFC_WIRE_VARINT && field->value >= least && field->value <= most;
}

static void read_flag(const tfc_wire_field *field, uint32_t number, bool *flag) {
    if (is_number(field, number, 0, UINT64_MAX))
        *flag = field->value != 0;
}

static bool read_piece_field(const tfc_wire_field *field, void *message) {
    tfc_piece *piece = message;
    if (is_bytes(field, PIECE_TEXT))
        piece->text = field->payload;
    else if (field->number == PIECE_SCORE && field->type == TFC_WIRE_FIXED32)
        memcpy(&piece->score, &(uint32_t){(uint32_t)field->value}, sizeof piece->score);
    else if (is_number(field, PIECE_KIND, TFC_PIECE_NORMAL, TFC_PIECE_BYTE))
        piece->kind = (uint8_t)field->value;
    return true;
}

static bool read_trainer_field(const tfc_wire_field *field, void *message) {
    tfc_sentencepiece *model = message;
    read_flag(field, SPACE_IS_SUFFIX, &model->normalizer.space_is_suffix);
    read_flag(field, BYTE_FALLBACK, &model->falls_back_on_bytes);
    if (is_number(field, METHOD, TFC_CUT_UNIGRAM, TFC_CUT_CHARACTERS))
        model->method = (tfc_cut_method)field->value;
    else if (is_bytes(field, UNKNOWN_SURFACE))
        model->unknown_surface = field->payload;
    else if (is_bytes(field, START_PIECE) && field->payload.size > 0)
        model->start_piece = field->payload;
    else if (is_bytes(field, END_PIECE) && field->payload.size > 0)
        model->end_piece = field->payload;
    return true;
}

/* The rules are the size of their trie, the trie, and the pool. */
static bool read_cleaning_field(const tfc_wire_field *field, void *message) {
    tfc_cleaning *cleaning = message;
    read_flag(field, ADDS_SPACE, &cleaning->adds_space);
    read_flag(field, REMOVES_EXTRA_SPACES, &cleaning->removes_extra_spaces);
    read_flag(field, MARKS_SPACES, &cleaning->marks_spaces);
    if (!is_bytes(field, RULES) || field->payload.size == 0)
        return true;
    tfc_bytes rest = field->payload, trie;
    uint64_t size;
    if (!tfc_wire_fixed(&rest, 4, &size) || !tfc_wire_take(&rest, size, &trie))
        return false;
    cleaning->rules = (tfc_replacements){.keys = {trie.data, trie.size / 4}, .pool = rest};
    return true;
}

static bool read_model_field(const tfc_wire_field *field, void *message) {
    tfc_sentencepiece *model = message;
    if (is_bytes(field, MODEL_PIECES)) {
        tfc_piece piece = {.kind = TFC_PIECE_NORMAL};
        if (!read_message(field->payload, read_piece_field, &piece) || piece.text.size == 0)
            return false;
        model->source.failed |= !tfc_vector_push(&model->pieces, piece);
    } else if (is_bytes(field, MODEL_TRAINER)) {
        return read_message(field->payload, read_trainer_field, model);
    } else if (is_bytes(field, MODEL_NORMALIZER)) {
        return read_message(field->payload, read_cleaning_field, &model->normalizer);
    } else if (is_bytes(field, MODEL_DENORMALIZER)) {
        return read_message(field->payload, read_cleaning_field, &model->denormalizer);
    }
    return true;
}

/* ---- The vocabulary ---- */

#define KIND(name) (1U << TFC_PIECE_##name)

static TF_Code index_pieces(const tfc_sentencepiece *model, unsigned kinds, tfc_trie *trie, TF_Status *status) {
    tfc_trie_key *keys = tfc_calloc(model->pieces.count, sizeof *keys);
    if (!keys)
        return tfc_out_of_memory(status);
    size_t count = 0;
    for (size_t id = 0; id < model->pieces.count; id++)
        if (kinds >> model->pieces.items[id].kind & 1)
            keys[count++] = (tfc_trie_key){model->pieces.items[id].text, (int32_t)id};
    const TF_Code code = tfc_trie_build(keys, count, trie, status);
    tfc_free(keys);
    return code;
}

static TF_Code find_byte_pieces(tfc_sentencepiece *model, TF_Status *status) {
    static const char digits[] = "0123456789ABCDEF";
    for (int byte = 0; byte < 256; byte++) {
        const char name[] = {'<', '0', 'x', digits[byte / 16], digits[byte % 16], '>', '\0'};
        const int32_t id = model->byte_ids[byte] = tfc_trie_find(&model->reserved, tfc_bytes_of(name));
        if (id == TFC_NO_KEY || model->pieces.items[id].kind != TFC_PIECE_BYTE)
            return bad_model(status, "the model falls back on bytes, but lacks the piece %s", name);
        model->pieces.items[id].byte = (char)byte;
    }
    return TF_OK;
}

static TF_Code survey_pieces(tfc_sentencepiece *model, TF_Status *status) {
    size_t counts[TFC_PIECE_BYTE + 1] = {0};
    for (size_t id = 0; id < model->pieces.count; id++) {
        const tfc_piece *piece = &model->pieces.items[id];
        if (piece->text.size > TFC_MAX_PIECE_SIZE)
            return bad_model(status, "piece %zu is longer than %d bytes", id, TFC_MAX_PIECE_SIZE);
        counts[piece->kind]++;
        if (piece->kind == TFC_PIECE_UNKNOWN)
            model->unknown_id = (int32_t)id;
        if (piece->kind == TFC_PIECE_NORMAL && piece->score < model->least_score)
            model->least_score = piece->score;
        if (piece->kind == TFC_PIECE_NORMAL && piece->score > model->most_score)
            model->most_score = piece->score;
    }
    model->has_unused = counts[TFC_PIECE_UNUSED] > 0;
    if (counts[TFC_PIECE_UNKNOWN] != 1)
        return bad_model(status, "the model has %zu pieces for unknown text, not one", counts[TFC_PIECE_UNKNOWN]);
    if (counts[TFC_PIECE_BYTE] != (model->falls_back_on_bytes ? 256 : 0))
        return bad_model(status, "the model has %zu pieces for bytes, against its byte_fallback",
                         counts[TFC_PIECE_BYTE]);
    return TF_OK;
}

TF_Code tfc_sentencepiece_load(tfc_bytes serialized, tfc_sentencepiece *out, TF_Status *status) {
    const tfc_cleaning usual = {.adds_space = true, .removes_extra_spaces = true, .marks_spaces = true};
    *out = (tfc_sentencepiece){.method = TFC_CUT_UNIGRAM,
                               .least_score = FLT_MAX,
                               .most_score = FLT_MIN, /* A tiny positive number, which decides some ties. */
                               .start_piece = tfc_bytes_of("<s>"),
                               .end_piece = tfc_bytes_of("</s>"),
                               .unknown_surface = tfc_bytes_of(" \xe2\x81\x87 "),
                               .normalizer = usual,
                               .denormalizer = usual};
    out->normalizer.protected_pieces = &out->user_defined;
    tfc_text_append_bytes(&out->source, serialized);
    if (serialized.size > INT32_MAX || !read_message(tfc_text_bytes(&out->source), read_model_field, out))
        return bad_model(status, "the model is not a valid ModelProto of SentencePiece");
    if (out->source.failed)
        return tfc_out_of_memory(status);
    TFC_TRY(survey_pieces(out, status));
    TFC_TRY(index_pieces(out, KIND(NORMAL) | KIND(USER_DEFINED) | KIND(UNUSED), &out->ordinary, status));
    TFC_TRY(index_pieces(out, KIND(UNKNOWN) | KIND(CONTROL) | KIND(BYTE), &out->reserved, status));
    TFC_TRY(index_pieces(out, KIND(USER_DEFINED), &out->user_defined, status));
    return out->falls_back_on_bytes ? find_byte_pieces(out, status) : TF_OK;
}

void tfc_sentencepiece_free(tfc_sentencepiece *model) {
    tfc_text_free(&model->source);
    tfc_vector_free(&model->pieces);
    tfc_trie_free(&model->ordinary);
    tfc_trie_free(&model->reserved);
    tfc_trie_free(&model->user_defined);
}

int32_t tfc_sentencepiece_id(const tfc_sentencepiece *model, tfc_bytes piece) {
    int32_t id = tfc_trie_find(&model->reserved, piece);
    if (id == TFC_NO_KEY)
        id = tfc_trie_find(&model->ordinary, piece);
    return id == TFC_NO_KEY ? model->unknown_id : id;
}
