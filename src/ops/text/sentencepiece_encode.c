/* Cuts normalised text into pieces: by the likeliest path, by merging pairs, into words, or into characters. */
#include "ops/text/sentencepiece.h"

/* What is known of a position in the text. */
typedef struct position {
    size_t start; /* Of the piece that ends here: the last of the best path so far, or the symbol to the left. */
    union {
        struct {
            int32_t id; /* TFC_NO_KEY until a path arrives. */
            float score;
        } path;
        struct {
            uint32_t size; /* Of the one that starts here, or 0. */
            bool is_frozen;
        } symbol;
    };
} position;

/* Two neighbouring symbols that would make a piece. */
typedef struct pair {
    size_t start;
    uint32_t size;
    float score;
} pair;

struct tfc_piece_encoder {
    const tfc_call *k;
    const tfc_sentencepiece *model;
    tfc_traced_text *clean;
    tfc_bytes text; /* That of `clean`. */
    tfc_token_list *list;
    bool follows_unknown;
    TFC_VECTOR(position) positions;
    TFC_VECTOR(pair) pairs;  /* A heap, with the best first. */
    TFC_VECTOR(size_t) ends; /* A stack of the pieces that are still to be added. */
    uint16_t *left_sizes;    /* By id: how an unused piece was made. */
};

static void close_encoder(void *object) {
    tfc_piece_encoder *e = object;
    tfc_vector_free(&e->positions);
    tfc_vector_free(&e->pairs);
    tfc_vector_free(&e->ends);
}

TF_Code tfc_piece_encoder_open(const tfc_call *k, const tfc_sentencepiece *model, tfc_piece_encoder **out) {
    tfc_piece_encoder *e = *out = tfc_region_new(k->scratch, tfc_piece_encoder, 1);
    if (!e || !tfc_region_defer(k->scratch, close_encoder, e))
        return tfc_out_of_memory(k->status);
    e->k = k;
    e->model = model;
    if (model->has_unused && !(e->left_sizes = tfc_region_new(k->scratch, uint16_t, model->pieces.count)))
        return tfc_out_of_memory(k->status);
    return tfc_scratch_traced_text(k, &e->clean);
}

/* Neighbouring unknown pieces become one token, unless they are spelt in bytes. */
static void add_piece(tfc_piece_encoder *e, size_t start, size_t end, int32_t id) {
    const tfc_sentencepiece *model = e->model;
    const size_t from = e->clean->sources.items[start], to = e->clean->sources.items[end];
    const bool is_unknown = id == model->unknown_id;
    if (is_unknown && model->falls_back_on_bytes) {
        for (size_t at = start; at < end; at++) {
            const int32_t byte_id = model->byte_ids[(uint8_t)e->text.data[at]];
            tfc_add_token(e->list, byte_id, from, at + 1 == end ? to : from, model->pieces.items[byte_id].text);
        }
    } else if (is_unknown && e->follows_unknown && !e->list->text.failed) {
        tfc_extend_token(e->list, tfc_substring(e->text, start, end));
        e->list->tokens.items[e->list->tokens.count - 1].end = to;
    } else {
        tfc_add_token(e->list, id, from, to, tfc_substring(e->text, start, end));
    }
    e->follows_unknown = is_unknown;
}

static int32_t id_of(const tfc_piece_encoder *e, size_t start, size_t end) {
    return tfc_sentencepiece_id(e->model, tfc_substring(e->text, start, end));
}

static void push_end(tfc_piece_encoder *e, size_t end) {
    e->list->text.failed |= !tfc_vector_push(&e->ends, end);
}

/* By its first byte alone, since a rule may have written anything. */
static size_t character_size(const tfc_piece_encoder *e, size_t start) {
    const uint8_t lead = (uint8_t)e->text.data[start];
    return TFC_MIN((size_t)(1 + (lead >= 0xc0) + (lead >= 0xe0) + (lead >= 0xf0)), e->text.size - start);
}

static size_t user_defined_size(const tfc_piece_encoder *e, size_t start) {
    return tfc_trie_longest(&e->model->user_defined, tfc_substring(e->text, start, e->text.size));
}

/* ---- Unigram: Viterbi's algorithm ---- */

static void offer_path(position *to, size_t start, int32_t id, double score) {
    if (to->path.id == TFC_NO_KEY || score > (double)to->path.score)
        *to = (position){.start = start, .path = {.id = id, .score = (float)score}};
}

static void extend_paths(tfc_piece_encoder *e, size_t start, size_t first_end) {
    enum { UNKNOWN_PENALTY = 10 };
    const tfc_sentencepiece *model = e->model;
    position *positions = e->positions.items;
    const float so_far = positions[start].path.score;
    bool is_known = false;
    uint32_t node = 0;
    for (size_t end = start; end < e->text.size && tfc_trie_step(&model->ordinary, &node, e->text.data[end++]);) {
        const int32_t id = model->ordinary.ids[node];
        if (id == TFC_NO_KEY || model->pieces.items[id].kind == TFC_PIECE_UNUSED)
            continue;
        const tfc_piece *piece = &model->pieces.items[id];
        const double score = piece->kind == TFC_PIECE_USER_DEFINED
                                 ? (double)((float)(end - start) * model->most_score) - 0.1
                                 : (double)piece->score;
        offer_path(&positions[end], start, id, score + (double)so_far);
        is_known |= end == first_end;
    }
    if (!is_known)
        offer_path(&positions[first_end], start, model->unknown_id,
                   (double)(model->least_score - UNKNOWN_PENALTY + so_far));
}

static void cut_by_likelihood(tfc_piece_encoder *e) {
    position *positions = e->positions.items;
    for (size_t at = 0; at <= e->text.size; at++)
        positions[at] = (position){.path = {.id = TFC_NO_KEY}};
    for (size_t start = 0, end; start < e->text.size; start = end) {
        end = start + character_size(e, start);
        extend_paths(e, start, end);
    }
    for (size_t end = e->text.size; end > 0; end = positions[end].start)
        push_end(e, end);
    while (e->ends.count > 0) {
        const size_t end = e->ends.items[--e->ends.count];
        add_piece(e, positions[end].start, end, positions[end].path.id);
    }
}

/* ---- Byte-pair encoding: the pair with the best score is merged first, and the leftmost of equals ---- */

static bool is_better(pair a, pair b) {
    return a.score > b.score || (a.score == b.score && a.start < b.start);
}

static void push_pair(tfc_piece_encoder *e, pair new) {
    if (!tfc_vector_push(&e->pairs, new)) {
        e->list->text.failed = true;
        return;
    }
    pair *heap = e->pairs.items;
    size_t at = e->pairs.count - 1;
    for (; at > 0 && is_better(new, heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = new;
}

static pair pop_pair(tfc_piece_encoder *e) {
    pair *heap = e->pairs.items;
    const size_t count = --e->pairs.count;
    const pair best = heap[0], last = heap[count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && is_better(heap[child + 1], heap[child]);
        if (!is_better(heap[child], last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return best;
}

/* Offers the symbols that meet at `middle`. */
static void offer_pair(tfc_piece_encoder *e, size_t middle) {
    const position *positions = e->positions.items;
    if (middle == 0 || middle == e->text.size)
        return;
    const size_t start = positions[middle].start, end = middle + positions[middle].symbol.size;
    if (positions[start].symbol.is_frozen || positions[middle].symbol.is_frozen)
        return;
    const int32_t id = tfc_trie_find(&e->model->ordinary, tfc_substring(e->text, start, end));
    if (id == TFC_NO_KEY)
        return;
    push_pair(e, (pair){.start = start, .size = (uint32_t)(end - start), .score = e->model->pieces.items[id].score});
    if (e->model->pieces.items[id].kind == TFC_PIECE_UNUSED)
        e->left_sizes[id] = (uint16_t)(middle - start);
}

/* An unused piece helps to make longer ones, but is itself given as its two halves. */
static void add_symbol(tfc_piece_encoder *e, size_t start, size_t end) {
    push_end(e, end);
    while (e->ends.count > 0 && !e->list->text.failed) {
        end = e->ends.items[e->ends.count - 1];
        const int32_t id = id_of(e, start, end);
        if (e->left_sizes && e->left_sizes[id] > 0) {
            push_end(e, start + e->left_sizes[id]);
        } else {
            add_piece(e, start, end, id);
            start = end;
            e->ends.count--;
        }
    }
}

static void cut_by_pairs(tfc_piece_encoder *e) {
    position *positions = e->positions.items;
    positions[e->text.size] = (position){0};
    for (size_t start = 0, previous = 0; start < e->text.size;
         previous = start, start += positions[start].symbol.size) {
        const size_t frozen = user_defined_size(e, start), size = frozen ? frozen : character_size(e, start);
        positions[start] = (position){.start = previous, .symbol = {.size = (uint32_t)size, .is_frozen = frozen > 0}};
        offer_pair(e, start);
    }
    while (e->pairs.count > 0) {
        const pair best = pop_pair(e);
        position *left = &positions[best.start], *right = left + left->symbol.size;
        if (left->symbol.size == 0 || right->symbol.size == 0 || left->symbol.size + right->symbol.size != best.size)
            continue; /* One of the two has been merged since. */
        left->symbol.size = best.size;
        right->symbol.size = 0;
        positions[best.start + best.size].start = best.start;
        offer_pair(e, best.start);
        offer_pair(e, best.start + best.size);
    }
    for (size_t start = 0; start < e->text.size; start += positions[start].symbol.size)
        add_symbol(e, start, start + positions[start].symbol.size);
}

/* ---- Words and characters ---- */

static size_t end_of_word(const tfc_piece_encoder *e, size_t at) {
    do
        at += character_size(e, at);
    while (at < e->text.size && !tfc_starts_with(tfc_substring(e->text, at, e->text.size), TFC_SPACE_MARK));
    return at;
}

static size_t end_of_character(const tfc_piece_encoder *e, size_t start) {
    const size_t size = user_defined_size(e, start);
    return start + (size ? size : character_size(e, start));
}

static void cut_simply(tfc_piece_encoder *e) {
    for (size_t start = 0, end; start < e->text.size; start = end) {
        end = e->model->method == TFC_CUT_WORDS ? end_of_word(e, start) : end_of_character(e, start);
        add_piece(e, start, end, id_of(e, start, end));
    }
}

TF_Code tfc_encode_pieces(tfc_piece_encoder *e, tfc_bytes text, tfc_token_list *list) {
    tfc_clean_text(&e->model->normalizer, text, e->clean);
    e->text = tfc_text_bytes(&e->clean->text);
    if (e->clean->text.failed || !tfc_vector_reserve(&e->positions, e->text.size + 1))
        return tfc_out_of_memory(e->k->status);
    e->list = list;
    e->follows_unknown = false;
    if (e->model->method == TFC_CUT_UNIGRAM)
        cut_by_likelihood(e);
    else if (e->model->method == TFC_CUT_PAIRS)
        cut_by_pairs(e);
    else
        cut_simply(e);
    return TF_OK;
}
