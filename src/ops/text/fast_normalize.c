/* BERT's normalisation, by a model that maps single characters to their replacements. */
#include "base/utf8.h"
#include "compute/splits.h"
#include "ops/text/double_array.h"
#include "ops/text/tokens.h"

/* The fields of FastBertNormalizerModel. */
enum { TRIE = 1, RULE_FOR_NUL = 2, POOL = 3 };
/* A rule says whether it changes its character, and has the offset and the size of the replacement in the pool. */
enum { CHANGES = 1 << 30, SIZE_BITS = 6 };

typedef struct normalizer {
    tfc_double_array trie;
    uint32_t rule_for_nul;
    tfc_bytes pool;
    bool wants_offsets;
    tfc_text *offsets; /* Of int64_t: the source of each byte of the result, and of its end. */
} normalizer;

static uint32_t rule_for(const normalizer *n, tfc_bytes character) {
    uint32_t node = TFC_TRIE_ROOT, rule;
    if (character.data[0] == '\0')
        return n->rule_for_nul;
    return tfc_double_array_walk(n->trie, &node, character) && tfc_double_array_value(n->trie, node, &rule) ? rule : 0;
}

static void add_offset(const normalizer *n, size_t offset) {
    if (n->wants_offsets)
        tfc_text_append(n->offsets, &(int64_t){(int64_t)offset}, sizeof(int64_t));
}

static TF_Code normalize(const tfc_call *k, const normalizer *n, tfc_bytes text, tfc_text *out) {
    for (size_t start = 0, end = 0; start < text.size; start = end) {
        tfc_utf8_next(text, &end);
        tfc_bytes result = tfc_substring(text, start, end);
        const uint32_t rule = rule_for(n, result);
        if (rule & CHANGES) {
            const size_t size = rule % (1 << SIZE_BITS), offset = size ? rule % CHANGES >> SIZE_BITS : 0;
            if (offset + size > n->pool.size)
                return tfc_invalid(k, "the model is damaged: a replacement lies outside it");
            result = tfc_substring(n->pool, offset, offset + size);
        }
        tfc_text_append_bytes(out, result);
        for (size_t i = 0; i < result.size; i++)
            add_offset(n, rule & CHANGES ? start : start + i);
    }
    add_offset(n, text.size);
    return n->offsets->failed ? tfc_out_of_memory(k->status) : TF_OK;
}

static TF_Code fast_normalize_shape(tfc_infer *c) {
    tfc_shape texts;
    int64_t split_count;
    TFC_TRY(tfc_input_with_rank(c, 0, 1, &texts));
    TFC_TRY(tfc_require_rank(c, 1, 1));
    TFC_TRY(tfc_add_dims(c, texts.dims[0], 1, &split_count));
    TFC_TRY(tfc_set_output_shape(c, 0, texts));
    TFC_TRY(tfc_set_output_shape(c, 1, TFC_SHAPE(TFC_UNKNOWN)));
    return tfc_set_output_shape(c, 2, TFC_SHAPE(split_count));
}

static TF_Code fast_normalize_run(const tfc_call *k) {
    const tfc_tensor *texts = k->in[0];
    tfc_flat_table model;
    TFC_TRY(tfc_input_flat_model(k, 1, &model));
    normalizer n = {.trie = tfc_flat_elements(&model, TRIE, 4),
                    .rule_for_nul = tfc_flat_scalar(&model, RULE_FOR_NUL, 4, 0),
                    .pool = tfc_flat_bytes(&model, POOL),
                    .wants_offsets = tfc_attr_bool(k->attrs, "get_offsets")};
    if (n.trie.count == 0)
        return tfc_invalid(k, "the model is damaged: it has no trie");
    tfc_text *text;
    int64_t *splits;
    TFC_TRY(tfc_scratch_text(k, &text));
    TFC_TRY(tfc_scratch_text(k, &n.offsets));
    TFC_TRY(tfc_new_splits(k, texts->count, &splits));
    TFC_TRY(tfc_new_output(k, 0, texts->shape));
    for (size_t row = 0; row < texts->count; row++) {
        TFC_TRY(normalize(k, &n, tfc_string_at(texts, row), text));
        TFC_TRY(tfc_store_text(k, 0, row, text));
        splits[row + 1] = (int64_t)(n.offsets->size / sizeof(int64_t));
    }
    TFC_TRY(tfc_new_output(k, 1, TFC_SHAPE(splits[texts->count])));
    tfc_copy(k->out[1]->data, n.offsets->data, n.offsets->size);
    return tfc_output_splits(k, 2, (tfc_splits){texts->count, splits});
}

const tfc_op tfc_op_FastBertNormalize = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = fast_normalize_shape, .run = fast_normalize_run};
