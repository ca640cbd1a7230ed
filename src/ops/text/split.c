/* Splitting strings at a pattern, at white space, and into bytes. */
#include "base/utf8.h"
#include "compute/regex/regex.h"
#include "ops/text/tokens.h"

static void add_span(tfc_token_list *list, tfc_bytes text, size_t start, size_t end) {
    tfc_add_token(list, 0, start, end, tfc_substring(text, start, end));
}

static TF_Code split_shape(tfc_infer *c) {
    TFC_TRY(tfc_require_scalars(c, 1, c->input_count - 1));
    return tfc_tokenizer_shape(c);
}

/* ---- At a pattern ---- */

typedef struct patterns {
    tfc_regex *delimiter, *kept; /* Delimiters that the second matches whole are tokens too. */
} patterns;

typedef struct matchers {
    tfc_matcher *delimiter, *kept;
} matchers;

static TF_Code regex_split_prepare(tfc_infer *c) {
    const tfc_tensor *delimiter = tfc_input_value(c, 1), *kept = tfc_input_value(c, 2);
    if (!delimiter || !kept)
        return TF_OK;
    patterns *p = tfc_new_state(c, sizeof *p);
    if (!p)
        return tfc_out_of_memory(c->status);
    TFC_TRY(tfc_regex_prepare(c, tfc_string_at(delimiter, 0), &p->delimiter));
    return tfc_regex_prepare(c, tfc_string_at(kept, 0), &p->kept);
}

/* The delimiter is the pattern's first group. As in TensorFlow Text, a NUL ends the text, and each search takes what is
 * left for a text of its own. */
static TF_Code split_at_pattern(const tfc_call *k, void *context, tfc_bytes text, tfc_token_list *list) {
    const patterns *p = k->state;
    const matchers *m = context;
    text.size = strnlen(text.data, text.size);
    size_t from = 0;
    while (tfc_regex_group_count(p->delimiter) > 0) {
        tfc_bytes groups[2];
        TFC_TRY(tfc_match_next(m->delimiter, tfc_substring(text, from, text.size), 0, 2, groups));
        if (!groups[0].data)
            break;
        const tfc_bytes delimiter = groups[1].data ? groups[1] : groups[0];
        const size_t start = (size_t)(delimiter.data - text.data);
        const size_t end = (size_t)(groups[0].data - text.data) + groups[0].size;
        if (end == from)
            return tfc_invalid(k, "the delimiter '%.*s' matches an empty string, so the splitting would never end",
                               TFC_BYTES_ARGS(tfc_regex_pattern(p->delimiter)));
        bool is_kept = false;
        if (tfc_regex_pattern(p->kept).size > 0)
            TFC_TRY(tfc_match_whole(m->kept, delimiter, &is_kept));
        if (start > from)
            add_span(list, text, from, start);
        if (is_kept)
            add_span(list, text, start, start + delimiter.size);
        from = end;
    }
    if (from < text.size)
        add_span(list, text, from, text.size);
    return TF_OK;
}

static TF_Code regex_split_run(const tfc_call *k) {
    const patterns *p = k->state;
    matchers m;
    TFC_TRY(tfc_regex_matcher(k, p->delimiter, &m.delimiter));
    TFC_TRY(tfc_regex_matcher(k, p->kept, &m.kept));
    return tfc_tokenize(k, split_at_pattern, &m);
}

const tfc_op tfc_op_RegexSplitWithOffsets = {
    .flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS,
    .shape = split_shape,
    .prepare = regex_split_prepare,
    .run = regex_split_run,
    .data = &(const tfc_tokenizer){.outputs = {TFC_TOKEN_VALUES, TFC_TOKEN_STARTS, TFC_TOKEN_ENDS, TFC_TOKEN_ROWS}},
};

/* ---- At white space, which input 1 gives as a bit for each code point ---- */

static const tfc_tokenizer rows_before_offsets = {
    .outputs = {TFC_TOKEN_VALUES, TFC_TOKEN_ROWS, TFC_TOKEN_STARTS, TFC_TOKEN_ENDS}};

/* As in TensorFlow Text, a token keeps all but the last byte of the space that ends it. */
static TF_Code split_at_spaces(const tfc_call *k, void *context, tfc_bytes text, tfc_token_list *list) {
    (void)context;
    const tfc_bytes spaces = tfc_string_at(k->in[1], 0);
    size_t token_start = 0;
    for (size_t start = 0, end = 0; start < text.size; start = end) {
        const size_t character = (size_t)tfc_utf8_next(text, &end);
        if (character / 8 >= spaces.size || !((uint8_t)spaces.data[character / 8] >> character % 8 & 1))
            continue;
        if (start > token_start)
            add_span(list, text, token_start, end - 1);
        token_start = end;
    }
    if (token_start < text.size)
        add_span(list, text, token_start, text.size);
    return TF_OK;
}

static TF_Code white_space_run(const tfc_call *k) {
    return tfc_tokenize(k, split_at_spaces, NULL);
}

const tfc_op tfc_op_TFText_WhitespaceTokenizeWithOffsetsV2 = {.flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS,
                                                              .shape = split_shape,
                                                              .run = white_space_run,
                                                              .data = &rows_before_offsets};

/* ---- Into bytes ---- */

static TF_Code split_into_bytes(const tfc_call *k, void *context, tfc_bytes text, tfc_token_list *list) {
    (void)k;
    (void)context;
    for (size_t i = 0; i < text.size; i++)
        tfc_add_token(list, (uint8_t)text.data[i], i, i + 1, (tfc_bytes){0});
    return TF_OK;
}

static TF_Code byte_split_run(const tfc_call *k) {
    return tfc_tokenize(k, split_into_bytes, NULL);
}

const tfc_op tfc_op_TFText_ByteSplitWithOffsets = {.flags = TFC_OP_PURE | TFC_OP_MAKES_OUTPUTS,
                                                   .shape = split_shape,
                                                   .run = byte_split_run,
                                                   .data = &rows_before_offsets};
