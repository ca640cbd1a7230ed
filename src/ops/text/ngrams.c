/* Joins each run of `width` neighbours along the last axis, of a dense tensor or a ragged one. */
#include "compute/splits.h"
#include "compute/strings.h"

static TF_Code ngrams_shape(tfc_infer *c) {
    const int64_t width = tfc_attr_int(c->attrs, "width");
    if (width < 1 || tfc_attr_int(c->attrs, "axis") != -1)
        return tfc_invalid(c, "the width must be positive, and the axis -1");
    if (c->input_count > 1) {
        for (int i = 0; i < c->input_count; i++) {
            TFC_TRY(tfc_require_rank(c, i, 1));
            TFC_TRY(tfc_set_output_shape(c, i, i > 0 ? tfc_input_shape(c, i) : TFC_SHAPE(TFC_UNKNOWN)));
        }
        return TF_OK;
    }
    int64_t *dims;
    TFC_TRY(tfc_require_min_rank(c, 0, 1));
    TFC_TRY(tfc_edit_output_shape(c, 0, tfc_input_shape(c, 0), &dims));
    if (dims) {
        int64_t *length = &dims[tfc_input_shape(c, 0).rank - 1];
        *length = *length < 0 ? TFC_UNKNOWN : TFC_MAX(*length - width + 1, 0);
    }
    return TF_OK;
}

static TF_Code read_dense_rows(const tfc_call *k, tfc_splits *rows) {
    const tfc_tensor *values = k->in[0];
    const int64_t length = values->shape.dims[values->shape.rank - 1];
    const size_t count = values->count > 0 ? values->count / (size_t)length : 0;
    int64_t *at;
    TFC_TRY(tfc_new_splits(k, count, &at));
    for (size_t row = 0; row < count; row++)
        at[row + 1] = at[row] + length;
    *rows = (tfc_splits){count, at};
    return TF_OK;
}

static TF_Code ngrams_run(const tfc_call *k) {
    const int64_t width = tfc_attr_int(k->attrs, "width");
    const tfc_bytes separator = tfc_attr_string(k->attrs, "string_separator");
    const int innermost = k->input_count - 1;
    tfc_splits rows;
    int64_t *splits;
    tfc_text *text;
    TFC_TRY(innermost ? tfc_read_splits(k, k->in[innermost], k->in[0]->count, &rows) : read_dense_rows(k, &rows));
    TFC_TRY(tfc_new_splits(k, rows.rows, &splits));
    TFC_TRY(tfc_scratch_text(k, &text));
    for (size_t row = 0; row < rows.rows; row++)
        splits[row + 1] = splits[row] + TFC_MAX((int64_t)tfc_row_length(rows, row) - width + 1, 0);
    TFC_TRY(tfc_new_output(k, 0, innermost ? TFC_SHAPE(splits[rows.rows]) : k->out_facts[0].shape));

    for (size_t row = 0, made = 0; row < rows.rows; row++) {
        for (int64_t first = rows.at[row]; (int64_t)made < splits[row + 1]; first++) {
            for (int64_t i = 0; i < width; i++) {
                tfc_text_append(text, separator.data, i > 0 ? separator.size : 0);
                tfc_text_append_bytes(text, tfc_string_at(k->in[0], (size_t)(first + i)));
            }
            TFC_TRY(tfc_store_text(k, 0, made++, text));
        }
    }
    for (int i = 1; i < innermost; i++)
        TFC_TRY(tfc_share_output(k, i, k->in[i]));
    return innermost ? tfc_output_splits(k, innermost, (tfc_splits){rows.rows, splits}) : TF_OK;
}

const tfc_op tfc_op_TFText_NgramsStringJoin = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = ngrams_shape, .run = ngrams_run};
