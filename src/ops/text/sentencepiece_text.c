/* Between plain text and the text that pieces spell: normalisation on the way in, and decoding on the way out. */
#include "base/utf8.h"
#include "ops/text/sentencepiece.h"

static void free_traced_text(void *object) {
    tfc_traced_text *traced = object;
    tfc_text_free(&traced->text);
    tfc_vector_free(&traced->sources);
}

TF_Code tfc_scratch_traced_text(const tfc_call *k, tfc_traced_text **out) {
    *out = tfc_region_new(k->scratch, tfc_traced_text, 1);
    return *out && tfc_region_defer(k->scratch, free_traced_text, *out) ? TF_OK : tfc_out_of_memory(k->status);
}

static void append_traced(tfc_traced_text *out, tfc_bytes bytes, size_t source) {
    tfc_text_append_bytes(&out->text, bytes);
    for (size_t i = 0; i < bytes.size; i++)
        out->text.failed |= !tfc_vector_push(&out->sources, source);
}

/* Moves past one character, and gives it. Each malformed byte is a replacement character. */
static tfc_bytes next_character(tfc_bytes text, size_t *offset) {
    const size_t start = *offset;
    if (tfc_utf8_next(text, offset) != TFC_MALFORMED)
        return tfc_substring(text, start, *offset);
    *offset = start + 1;
    return tfc_bytes_of("\xef\xbf\xbd");
}

/* Moves past a protected piece, the key of a rule or one character, and gives what it becomes. */
static tfc_bytes next_replacement(const tfc_cleaning *how, tfc_bytes text, size_t *offset) {
    const tfc_bytes rest = tfc_substring(text, *offset, text.size);
    size_t size = how->protected_pieces ? tfc_trie_longest(how->protected_pieces, rest) : 0;
    tfc_bytes result = {rest.data, size};
    if (size == 0)
        size = tfc_find_replacement(&how->rules, rest, &result);
    *offset += size;
    return size > 0 ? result : next_character(text, offset);
}

static size_t skip_spaces(const tfc_cleaning *how, tfc_bytes text) {
    size_t start = 0;
    for (size_t end = 0; end < text.size && tfc_bytes_equal(next_replacement(how, text, &end), tfc_bytes_of(" "));)
        start = end;
    return start;
}

static bool ends_with(const tfc_text *text, tfc_bytes end) {
    return text->size >= end.size && memcmp(text->data + text->size - end.size, end.data, end.size) == 0;
}

void tfc_clean_text(const tfc_cleaning *how, tfc_bytes text, tfc_traced_text *out) {
    const tfc_bytes space = tfc_bytes_of(how->marks_spaces ? TFC_SPACE_MARK : " ");
    size_t at = how->removes_extra_spaces ? skip_spaces(how, text) : 0;
    out->text.size = out->sources.count = 0;
    if (at == text.size)
        return;
    if (how->adds_space && !how->space_is_suffix)
        append_traced(out, space, at);
    for (bool drops_spaces = how->removes_extra_spaces; at < text.size && !out->text.failed;) {
        const size_t source = at;
        const tfc_bytes result = next_replacement(how, text, &at);
        size_t i = 0;
        while (drops_spaces && i < result.size && result.data[i] == ' ')
            i++;
        for (; i < result.size; i++) {
            append_traced(out, result.data[i] == ' ' ? space : tfc_substring(result, i, i + 1), source);
            drops_spaces = how->removes_extra_spaces && result.data[i] == ' ';
        }
    }
    while (how->removes_extra_spaces && !out->text.failed && ends_with(&out->text, space)) {
        out->sources.count = out->text.size -= space.size;
        at = out->sources.items[out->sources.count];
    }
    if (how->adds_space && how->space_is_suffix)
        append_traced(out, space, at);
    out->text.failed |= !tfc_vector_push(&out->sources, at);
}

/* Appends the bytes that a run of byte pieces has gathered, as valid text. */
static void flush_bytes(tfc_text *bytes, tfc_text *out) {
    for (size_t at = 0; at < bytes->size;)
        tfc_text_append_bytes(out, next_character(tfc_text_bytes(bytes), &at));
    bytes->size = 0;
}

static void append_piece(const tfc_sentencepiece *model, tfc_bytes piece, tfc_text *out) {
    const tfc_bytes mark = tfc_bytes_of(TFC_SPACE_MARK);
    const bool drops_first_space = model->normalizer.adds_space || model->normalizer.removes_extra_spaces;
    if (out->size == 0 && drops_first_space && tfc_starts_with(piece, TFC_SPACE_MARK))
        piece = tfc_substring(piece, mark.size, piece.size);
    for (tfc_bytes word; tfc_cut(&piece, mark, &word);) {
        tfc_text_append_bytes(out, word);
        tfc_text_append(out, " ", 1);
    }
    tfc_text_append_bytes(out, piece);
}

void tfc_decode_pieces(const tfc_sentencepiece *model, const tfc_token_list *list, tfc_traced_text *spare,
                       tfc_text *out) {
    tfc_text *bytes = &spare->text;
    bytes->size = 0;
    for (size_t i = 0; i < list->tokens.count; i++) {
        const tfc_piece *piece = &model->pieces.items[list->tokens.items[i].id];
        const tfc_bytes text = tfc_token_text(list, &list->tokens.items[i]);
        if (piece->kind == TFC_PIECE_BYTE) {
            tfc_text_append(bytes, &piece->byte, 1);
            continue;
        }
        flush_bytes(bytes, out);
        if (piece->kind == TFC_PIECE_UNKNOWN)
            tfc_text_append_bytes(out, tfc_bytes_equal(text, piece->text) ? model->unknown_surface : text);
        else if (piece->kind != TFC_PIECE_CONTROL)
            append_piece(model, text, out);
    }
    flush_bytes(bytes, out);
    if (model->denormalizer.rules.keys.count > 0) {
        tfc_clean_text(&model->denormalizer, tfc_text_bytes(out), spare);
        out->size = 0;
        tfc_text_append_bytes(out, tfc_text_bytes(&spare->text));
    }
    out->failed |= spare->text.failed;
}
