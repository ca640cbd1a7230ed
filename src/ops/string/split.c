/* StringSplit and StringSplitV2. The strings are split twice: to count the tokens, and then to store them. */
#include "base/number.h"
#include "compute/sparse.h"
#include "compute/strings.h"

typedef struct splitter {
    const tfc_call *k;
    tfc_bytes separator;
    bool skips_empty;
    int64_t max_splits; /* Negative for no limit. */
    int64_t row, column;
    size_t total;
} splitter;

typedef TF_Code (*split_function)(splitter *s, tfc_bytes text);

static TF_Code add_token(splitter *s, tfc_bytes token) {
    if (token.size == 0 && s->skips_empty)
        return TF_OK;
    tfc_tensor *const *out = s->k->out;
    if (out[1]) {
        int64_t *index = tfc_tensor_at(out[0], 2 * s->total);
        index[0] = s->row;
        index[1] = s->column;
        TFC_TRY(tfc_string_assign(tfc_tensor_at(out[1], s->total), token, s->k->status));
    }
    s->column++;
    s->total++;
    return TF_OK;
}

static TF_Code split_into_bytes(splitter *s, tfc_bytes text) {
    for (size_t i = 0; i < text.size; i++)
        TFC_TRY(add_token(s, (tfc_bytes){text.data + i, 1}));
    return TF_OK;
}

static TF_Code split_at_any_byte(splitter *s, tfc_bytes text) {
    size_t start = 0;
    for (size_t i = 0; text.size > 0 && i <= text.size; i++) {
        if (i < text.size && !memchr(s->separator.data, text.data[i], s->separator.size))
            continue;
        TFC_TRY(add_token(s, (tfc_bytes){text.data + start, i - start}));
        start = i + 1;
    }
    return TF_OK;
}

static TF_Code split_at_separator(splitter *s, tfc_bytes text) {
    tfc_bytes token;
    while (s->column != s->max_splits && tfc_cut(&text, s->separator, &token))
        TFC_TRY(add_token(s, token));
    return add_token(s, text);
}

static size_t skip_while(tfc_bytes text, size_t offset, bool is_space) {
    while (offset < text.size && tfc_is_space(text.data[offset]) == is_space)
        offset++;
    return offset;
}

static TF_Code split_at_spaces(splitter *s, tfc_bytes text) {
    size_t start = s->max_splits == 0 ? 0 : skip_while(text, 0, true);
    while (s->column != s->max_splits) {
        if (start == text.size)
            return TF_OK;
        size_t end = skip_while(text, start, false);
        TFC_TRY(add_token(s, (tfc_bytes){text.data + start, end - start}));
        start = skip_while(text, end, true);
    }
    return add_token(s, (tfc_bytes){text.data + start, text.size - start});
}

static TF_Code split_rows(splitter *s, split_function split, int64_t *longest) {
    const tfc_tensor *input = s->k->in[0];
    s->total = 0;
    for (s->row = 0; s->row < input->shape.dims[0]; s->row++) {
        s->column = 0;
        TFC_TRY(split(s, tfc_string_at(input, (size_t)s->row)));
        *longest = TFC_MAX(*longest, s->column);
    }
    return TF_OK;
}

static TF_Code split_all(splitter *s, split_function split) {
    const tfc_call *k = s->k;
    int64_t dims[] = {k->in[0]->shape.dims[0], 0};
    TFC_TRY(split_rows(s, split, &dims[1]));
    TFC_TRY(tfc_new_output(k, 0, TFC_SHAPE((int64_t)s->total, 2)));
    TFC_TRY(tfc_new_output(k, 1, TFC_SHAPE((int64_t)s->total)));
    TFC_TRY(tfc_tensor_from(TF_INT64, TFC_SHAPE(2), dims, &k->out[2], k->status));
    return split_rows(s, split, &dims[1]);
}

static TF_Code split_shape(tfc_infer *c) {
    TFC_TRY(tfc_require_rank(c, 0, 1));
    TFC_TRY(tfc_require_rank(c, 1, 0));
    return tfc_set_sparse_shapes(c, tfc_ports_from(0), TFC_UNKNOWN, 2);
}

static TF_Code split_run(const tfc_call *k) {
    splitter s = {k, tfc_string_at(k->in[1], 0), .skips_empty = tfc_attr_bool(k->attrs, "skip_empty")};
    return split_all(&s, s.separator.size ? split_at_any_byte : split_into_bytes);
}

static TF_Code split_v2_run(const tfc_call *k) {
    splitter s = {k, tfc_string_at(k->in[1], 0), .max_splits = tfc_attr_int(k->attrs, "maxsplit")};
    return split_all(&s, s.separator.size ? split_at_separator : split_at_spaces);
}

const tfc_op tfc_op_StringSplit = {.flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = split_shape, .run = split_run};
const tfc_op tfc_op_StringSplitV2 = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS, .shape = split_shape, .run = split_v2_run};
