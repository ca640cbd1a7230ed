/* StringNGrams: windows over each row of tokens, with padding at both ends. */
#include <inttypes.h>

#include "compute/splits.h"
#include "compute/strings.h"

/* Empty padding takes no memory, so nothing else bounds the time. */
enum { MOST_PADDING = 1024 };

typedef struct ngram_writer {
    const tfc_call *k;
    tfc_bytes separator, left_pad, right_pad;
    tfc_attr_value widths;
    int64_t pad_width; /* Negative for as much as a window can use. */
    bool keeps_short_rows;
    tfc_text *text; /* NULL while n-grams are only counted. */
    int64_t total;
} ngram_writer;

/* The row is tokens [first, first + length). */
static TF_Code add_windows(ngram_writer *w, int64_t first, int64_t length, int64_t width, int64_t padding) {
    if (padding > MOST_PADDING)
        return tfc_invalid(w->k, "the padding cannot pass the limit of %d tokens", MOST_PADDING);
    int64_t count = TFC_MAX(length + 2 * padding - width + 1, 0);
    for (int64_t window = 0; w->text && window < count; window++) {
        for (int64_t i = 0; i < width; i++) {
            int64_t position = window + i - padding;
            if (i > 0)
                tfc_text_append_bytes(w->text, w->separator);
            if (position >= 0 && position < length)
                tfc_text_append_bytes(w->text, tfc_string_at(w->k->in[0], (size_t)(first + position)));
            else
                tfc_text_append_bytes(w->text, position < 0 ? w->left_pad : w->right_pad);
        }
        TFC_TRY(tfc_store_text(w->k, 0, (size_t)(w->total + window), w->text));
    }
    return tfc_checked_add(w->total, count, &w->total) ? TF_OK : tfc_invalid(w->k, "there are too many n-grams");
}

static TF_Code add_row(ngram_writer *w, int64_t first, int64_t length) {
    int64_t before = w->total;
    for (int i = 0; i < w->widths.count; i++) {
        int64_t width = w->widths.ints[i];
        TFC_TRY(add_windows(w, first, length, width, w->pad_width < 0 ? width - 1 : TFC_MIN(w->pad_width, width - 1)));
    }
    if (w->total > before || length == 0 || !w->keeps_short_rows)
        return TF_OK;
    if (w->pad_width < 0)
        return tfc_invalid(w->k, "pad_width must not be negative when short rows are kept without ngram_widths");
    return add_windows(w, first, length, length + 2 * w->pad_width, w->pad_width);
}

static TF_Code add_rows(ngram_writer *w, tfc_splits rows, int64_t *splits) {
    w->total = 0;
    for (size_t row = 0; row < rows.rows; row++) {
        if (w->k->in[0]->count > 0) /* With no tokens at all, TensorFlow makes no n-grams of padding either. */
            TFC_TRY(add_row(w, rows.at[row], (int64_t)tfc_row_length(rows, row)));
        splits[row + 1] = w->total;
    }
    return TF_OK;
}

static TF_Code ngrams_shape(tfc_infer *c) {
    TFC_TRY(tfc_require_rank(c, 0, 1));
    TFC_TRY(tfc_input_with_rank(c, 1, 1, &c->out[1].shape));
    return tfc_set_output_shape(c, 0, TFC_SHAPE(TFC_UNKNOWN));
}

static TF_Code ngrams_run(const tfc_call *k) {
    ngram_writer w = {.k = k,
                      .separator = tfc_attr_string(k->attrs, "separator"),
                      .left_pad = tfc_attr_string(k->attrs, "left_pad"),
                      .right_pad = tfc_attr_string(k->attrs, "right_pad"),
                      .widths = tfc_attr_list(k->attrs, "ngram_widths", TF_ATTR_INT),
                      .pad_width = tfc_attr_int(k->attrs, "pad_width"),
                      .keeps_short_rows = tfc_attr_bool(k->attrs, "preserve_short_sequences")};
    for (int i = 0; i < w.widths.count; i++)
        if (w.widths.ints[i] < 1 || w.widths.ints[i] > INT32_MAX)
            return tfc_invalid(k, "ngram_widths must be positive and fit in int32, unlike %" PRId64, w.widths.ints[i]);
    if (w.pad_width > INT32_MAX)
        return tfc_invalid(k, "pad_width must fit in int32");
    if (k->in[1]->count == 0) {
        TFC_TRY(tfc_new_output(k, 0, k->in[0]->shape));
        return tfc_share_output(k, 1, k->in[1]);
    }

    tfc_splits rows;
    int64_t *splits;
    TFC_TRY(tfc_read_splits(k, k->in[1], k->in[0]->count, &rows));
    TFC_TRY(tfc_new_splits(k, rows.rows, &splits));
    TFC_TRY(add_rows(&w, rows, splits));
    TFC_TRY(tfc_output_splits(k, 1, (tfc_splits){rows.rows, splits}));
    TFC_TRY(tfc_new_output(k, 0, TFC_SHAPE(w.total)));
    TFC_TRY(tfc_scratch_text(k, &w.text));
    return add_rows(&w, rows, splits);
}

const tfc_op tfc_op_StringNGrams = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = ngrams_shape, .run = ngrams_run};
