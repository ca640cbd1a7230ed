/* Unicode's normal forms, and the way back from offsets in a normalised string to those in its source. */
#include "compute/splits.h"
#include "ops/text/icu.h"
#include "ops/text/tokens.h"

/* A variant that holds the source's offset for each of the result's, its end included. */
typedef struct offset_map {
    tfc_object object;
    TFC_VECTOR(size_t) sources;
} offset_map;

static void finish_map(tfc_object *object) {
    tfc_vector_free(&((offset_map *)object)->sources);
}

static const tfc_object_class offset_map_class = {"map of offsets", sizeof(offset_map), finish_map};

static TF_Code read_form(const tfc_call *k, tfc_normal_form *form) {
    static const struct {
        const char *name;
        tfc_normal_form form;
    } forms[] = {{"nfc", {.data_name = "nfc"}},
                 {"nfd", {.data_name = "nfc", .decomposes = true}},
                 {"nfkc", {.data_name = "nfkc"}},
                 {"nfkd", {.data_name = "nfkc", .decomposes = true}}};
    const tfc_bytes name = tfc_attr_string(k->attrs, "normalization_form");
    for (size_t i = 0; i < TFC_COUNT_OF(forms); i++) {
        *form = forms[i].form;
        if (tfc_equal_in_any_case(name.data, forms[i].name))
            return TF_OK;
    }
    return tfc_invalid(k, "the form '%.*s' is none of NFC, NFD, NFKC and NFKD", TFC_BYTES_ARGS(name));
}

/* An offset within a segment that changed leads to the end of its source. */
static bool map_segment(offset_map *map, tfc_bytes text, size_t start, size_t end, tfc_bytes result) {
    const bool is_same = tfc_bytes_equal(tfc_substring(text, start, end), result);
    for (size_t i = 0; i < result.size; i++)
        if (!tfc_vector_push(&map->sources, is_same || i == 0 ? start + i : end))
            return false;
    return true;
}

/* `map` may be NULL. */
static TF_Code normalize(const tfc_call *k, tfc_normalizer *normalizer, tfc_bytes text, tfc_text *out,
                         offset_map *map) {
    for (size_t end = 0; end < text.size;) {
        const size_t start = end, written = out->size;
        TFC_TRY(tfc_normalize_segment(k, normalizer, text, &end, out));
        if (map && !map_segment(map, text, start, end, tfc_substring(tfc_text_bytes(out), written, out->size)))
            return tfc_out_of_memory(k->status);
    }
    return !map || tfc_vector_push(&map->sources, text.size) ? TF_OK : tfc_out_of_memory(k->status);
}

static TF_Code normalize_all(const tfc_call *k, tfc_normal_form form) {
    tfc_normalizer *normalizer;
    tfc_text *text;
    TFC_TRY(tfc_normalizer_open(k, form, &normalizer));
    TFC_TRY(tfc_scratch_text(k, &text));
    for (size_t i = 0; i < k->in[0]->count; i++) {
        offset_map *map = NULL;
        if (k->output_count > 1 && !(map = ((offset_map **)k->out[1]->data)[i] = tfc_object_new(&offset_map_class)))
            return tfc_out_of_memory(k->status);
        TFC_TRY(normalize(k, normalizer, tfc_string_at(k->in[0], i), text, map));
        TFC_TRY(tfc_store_text(k, 0, i, text));
    }
    return TF_OK;
}

static TF_Code normalize_shape(tfc_infer *c) {
    for (int i = 0; i < c->output_count; i++)
        TFC_TRY(tfc_set_output_shape(c, i, tfc_input_shape(c, 0)));
    return TF_OK;
}

static TF_Code normalize_run(const tfc_call *k) {
    tfc_normal_form form;
    TFC_TRY(read_form(k, &form));
    return normalize_all(k, form);
}

static TF_Code case_fold_run(const tfc_call *k) {
    return normalize_all(k, (tfc_normal_form){.data_name = "nfkc_cf", .folds_case = true});
}

const tfc_op tfc_op_CaseFoldUTF8 = {.flags = TFC_OP_PURE, .shape = normalize_shape, .run = case_fold_run};
const tfc_op tfc_op_NormalizeUTF8 = {.flags = TFC_OP_PURE, .shape = normalize_shape, .run = normalize_run};
const tfc_op tfc_op_NormalizeUTF8WithOffsetsMap = {
    .flags = TFC_OP_PURE, .shape = normalize_shape, .run = normalize_run};

static TF_Code source_offsets_shape(tfc_infer *c) {
    tfc_shape offsets;
    TFC_TRY(tfc_input_with_rank(c, 1, 1, &offsets));
    TFC_TRY(tfc_require_rank(c, 2, 1));
    return tfc_set_output_shape(c, 0, offsets);
}

/* Each row that is not empty takes the next map. */
static TF_Code source_offsets_run(const tfc_call *k) {
    const offset_map *const *maps = k->in[0]->data;
    const int64_t *offsets = k->in[1]->data;
    int64_t *sources = k->out[0]->data;
    tfc_splits splits;
    TFC_TRY(tfc_read_splits(k, k->in[2], k->in[1]->count, &splits));
    size_t used = 0;
    for (size_t row = 0; row < splits.rows; row++) {
        if (tfc_row_length(splits, row) == 0 || used++ >= k->in[0]->count)
            continue;
        const offset_map *map = maps[used - 1];
        if (!map || map->object.class_ != &offset_map_class)
            return tfc_invalid(k, "variant %zu does not hold a %s", used - 1, offset_map_class.name);
        const int64_t last = (int64_t)map->sources.count - 1;
        for (int64_t i = splits.at[row]; i < splits.at[row + 1]; i++)
            sources[i] = offsets[i] < 0 ? 0 : (int64_t)map->sources.items[TFC_MIN(offsets[i], last)];
    }
    if (used != k->in[0]->count)
        return tfc_invalid(k, "there are %zu maps for %zu rows of offsets that are not empty", k->in[0]->count, used);
    return TF_OK;
}

const tfc_op tfc_op_FindSourceOffsets = {
    .flags = TFC_OP_PURE, .shape = source_offsets_shape, .run = source_offsets_run};
