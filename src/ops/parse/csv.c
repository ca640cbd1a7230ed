/* DecodeCSV. */
#include "compute/element_text.h"
#include "compute/strings.h"

typedef struct csv_reader {
    const tfc_call *k;
    char delimiter;
    bool has_quotes;
    tfc_bytes missing;       /* Besides an empty field, the one that stands for the default. */
    tfc_attr_value selected; /* Columns in rising order, or none for all. */
    tfc_text *unquoted;
} csv_reader;

/* Both read the field at *at, and leave that at the delimiter after it, or at the end. */
static TF_Code read_plain(const csv_reader *r, tfc_bytes record, size_t *at, tfc_bytes *field) {
    size_t start = *at;
    for (; *at < record.size && record.data[*at] != r->delimiter; ++*at) {
        char c = record.data[*at];
        if (c == '\n' || c == '\r' || (c == '"' && r->has_quotes))
            return tfc_invalid(r->k, "a field with a quote or a line break in it must be quoted");
    }
    *field = (tfc_bytes){record.data + start, *at - start};
    return TF_OK;
}

static TF_Code read_quoted(const csv_reader *r, tfc_bytes record, size_t *at, tfc_bytes *field) {
    tfc_bytes rest = {record.data + *at + 1, record.size - *at - 1}, part;
    r->unquoted->size = 0;
    for (;;) {
        if (!tfc_cut(&rest, tfc_bytes_of("\""), &part))
            return tfc_invalid(r->k, "a quoted field lacks its closing quote");
        tfc_text_append_bytes(r->unquoted, part);
        if (rest.size == 0 || rest.data[0] == r->delimiter)
            break;
        if (rest.data[0] != '"')
            return tfc_invalid(r->k, "a quote within a quoted field must be doubled");
        tfc_text_append(r->unquoted, "\"", 1);
        rest = (tfc_bytes){rest.data + 1, rest.size - 1};
    }
    *at = record.size - rest.size;
    *field = tfc_text_bytes(r->unquoted);
    return r->unquoted->failed ? tfc_out_of_memory(r->k->status) : TF_OK;
}

static TF_Code store_field(const csv_reader *r, tfc_bytes field, int output, size_t row) {
    const tfc_call *k = r->k;
    const tfc_tensor *fallback = k->in[1 + output];
    if (field.size > 0 && !tfc_bytes_equal(field, r->missing))
        return tfc_parse_element(field, k->out[output], row, k->status);
    if (fallback->count == 0)
        return tfc_invalid(k, "it is missing, and has no default");
    return tfc_copy_elements(fallback->dtype, tfc_tensor_at(k->out[output], row), fallback->data, 1, k->status);
}

static TF_Code read_record(const csv_reader *r, tfc_bytes record, size_t row) {
    const tfc_call *k = r->k;
    int output = 0;
    for (size_t at = 0, column = 0; record.size > 0 && at <= record.size; at++, column++) {
        if (output == k->output_count)
            return r->selected.count ? TF_OK : tfc_invalid(k, "it has more than %d fields", output);
        bool is_quoted = r->has_quotes && at < record.size && record.data[at] == '"';
        tfc_bytes field;
        TF_Code code = (is_quoted ? read_quoted : read_plain)(r, record, &at, &field);
        if (code == TF_OK && (r->selected.count == 0 || r->selected.ints[output] == (int64_t)column))
            code = store_field(r, field, output++, row);
        if (code != TF_OK)
            return tfc_add_context(k->status, "field %zu", column);
    }
    return output == k->output_count ? TF_OK : tfc_invalid(k, "it has %d of %d fields", output, k->output_count);
}

static TF_Code csv_shape(tfc_infer *c) {
    for (int i = 0; i < c->output_count; i++) {
        TFC_TRY(tfc_require_rank_in(c, 1 + i, 0, 1));
        if (tfc_shape_count(tfc_input_shape(c, 1 + i)) > 1)
            return tfc_invalid(c, "the default of field %d has more than one element", i);
        c->out[i].shape = tfc_input_shape(c, 0);
    }
    return TF_OK;
}

static TF_Code csv_run(const tfc_call *k) {
    tfc_bytes delimiter = tfc_attr_string(k->attrs, "field_delim");
    if (delimiter.size != 1)
        return tfc_invalid(k, "field_delim must be one byte, not '%.*s'", TFC_BYTES_ARGS(delimiter));
    csv_reader r = {k, delimiter.data[0], tfc_attr_bool(k->attrs, "use_quote_delim"),
                    tfc_attr_string(k->attrs, "na_value"), tfc_attr_list(k->attrs, "select_cols", TF_ATTR_INT)};
    if (r.selected.count && r.selected.count != k->output_count)
        return tfc_invalid(k, "select_cols has %d columns for %d defaults", r.selected.count, k->output_count);
    for (int i = 0; i < r.selected.count; i++)
        if (r.selected.ints[i] <= (i > 0 ? r.selected.ints[i - 1] : -1))
            return tfc_invalid(k, "select_cols must be in rising order, and not negative");
    TFC_TRY(tfc_scratch_text(k, &r.unquoted));
    for (size_t row = 0; row < k->in[0]->count; row++)
        if (read_record(&r, tfc_string_at(k->in[0], row), row) != TF_OK)
            return tfc_add_context(k->status, "record %zu", row);
    return TF_OK;
}

const tfc_op tfc_op_DecodeCSV = {.flags = TFC_OP_PURE, .shape = csv_shape, .run = csv_run};
