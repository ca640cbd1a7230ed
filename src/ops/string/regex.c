/* Matching and replacing regular expressions. */
#include "compute/regex/regex.h"

#include "compute/strings.h"

/* The Static ops have attributes where the others have inputs. False while the input is unknown. */
static bool read_setting(tfc_infer *c, const char *name, int input, tfc_bytes *out) {
    const tfc_tensor *value = input < c->input_count ? tfc_input_value(c, input) : NULL;
    *out = value ? tfc_string_at(value, 0) : tfc_attr_string(c->attrs, name);
    return value || input >= c->input_count;
}

static TF_Code regex_shape(tfc_infer *c) {
    TFC_TRY(tfc_require_scalars(c, 1, c->input_count - 1));
    return tfc_unchanged_shape(c);
}

/* ---- Matching ---- */

static TF_Code full_match_prepare(tfc_infer *c) {
    tfc_bytes pattern;
    if (!read_setting(c, "pattern", 1, &pattern))
        return TF_OK;
    tfc_regex **regex = tfc_new_state(c, sizeof(tfc_regex *));
    return regex ? tfc_regex_prepare(c, pattern, regex) : tfc_out_of_memory(c->status);
}

static TF_Code full_match_run(const tfc_call *k) {
    tfc_regex *const *regex = k->state;
    bool *matches = k->out[0]->data;
    tfc_matcher *matcher;
    TFC_TRY(tfc_regex_matcher(k, *regex, &matcher));
    for (size_t i = 0; i < k->in[0]->count; i++)
        TFC_TRY(tfc_match_whole(matcher, tfc_string_at(k->in[0], i), &matches[i]));
    return TF_OK;
}

const tfc_op tfc_op_RegexFullMatch = {
    .flags = TFC_OP_PURE, .shape = regex_shape, .prepare = full_match_prepare, .run = full_match_run};
const tfc_op tfc_op_StaticRegexFullMatch = {
    .flags = TFC_OP_PURE, .shape = regex_shape, .prepare = full_match_prepare, .run = full_match_run};

/* ---- Replacing ---- */

typedef struct replacement {
    tfc_regex *regex;
    tfc_bytes rewrite; /* Each backslash comes before another, or before the number of a group. */
    int group_count;   /* That the rewrite needs, with the whole match. */
    bool replaces_all;
    bool is_inert; /* RE2 leaves the text alone if it cannot follow the rewrite. */
} replacement;

/* A global replacement writes what comes before the first invalid escape. */
static void check_rewrite(replacement *r) {
    const tfc_bytes whole = r->rewrite;
    r->group_count = 1;
    for (size_t i = 0; i < whole.size; i++) {
        if (whole.data[i] != '\\')
            continue;
        const char escaped = whole.data[++i]; /* A NUL at the end. */
        if (escaped >= '0' && escaped <= '9') {
            r->group_count = TFC_MAX(r->group_count, escaped - '0' + 1);
        } else if (escaped != '\\') {
            r->is_inert |= !r->replaces_all;
            r->rewrite.size = TFC_MIN(r->rewrite.size, i - 1);
        }
    }
    r->is_inert |= (size_t)r->group_count > tfc_regex_group_count(r->regex) + 1;
}

static TF_Code replace_prepare(tfc_infer *c) {
    tfc_bytes pattern, rewrite;
    bool has_pattern = read_setting(c, "pattern", 1, &pattern), has_rewrite = read_setting(c, "rewrite", 2, &rewrite);
    if (!has_pattern || !has_rewrite)
        return TF_OK;
    replacement *r = tfc_new_state(c, sizeof *r);
    const char *kept = tfc_region_copy(c->region, rewrite.data, rewrite.size);
    if (!r || !kept)
        return tfc_out_of_memory(c->status);
    TFC_TRY(tfc_regex_prepare(c, pattern, &r->regex));
    r->replaces_all = tfc_attr_bool(c->attrs, "replace_global");
    r->rewrite = (tfc_bytes){kept, rewrite.size};
    check_rewrite(r);
    return TF_OK;
}

static void append_rewrite(tfc_bytes rewrite, const tfc_bytes *groups, tfc_text *out) {
    size_t copied = 0;
    for (size_t i = 0; i < rewrite.size; i++) {
        if (rewrite.data[i] != '\\')
            continue;
        tfc_text_append(out, rewrite.data + copied, i - copied);
        const char escaped = rewrite.data[++i];
        tfc_text_append_bytes(out, escaped == '\\' ? tfc_bytes_of("\\") : groups[escaped - '0']);
        copied = i + 1;
    }
    tfc_text_append(out, rewrite.data + copied, rewrite.size - copied);
}

static TF_Code replace(const tfc_call *k, void *matcher, tfc_bytes text, tfc_text *out) {
    const replacement *r = k->state;
    size_t from = 0, copied = 0, last_end = SIZE_MAX;
    while (!r->is_inert && last_end != text.size && !out->failed) {
        tfc_bytes groups[TFC_REGEX_GROUPS];
        TFC_TRY(tfc_match_next(matcher, text, from, r->group_count, groups));
        if (!groups[0].data)
            break;
        const size_t start = (size_t)(groups[0].data - text.data), end = start + groups[0].size;
        if (end == last_end) { /* An empty match right after another does not count. */
            tfc_regex_next_character(text, &from);
            continue;
        }
        tfc_text_append(out, text.data + copied, start - copied);
        append_rewrite(r->rewrite, groups, out);
        from = copied = last_end = end;
        if (!r->replaces_all)
            break;
    }
    tfc_text_append(out, text.data + copied, text.size - copied);
    return TF_OK;
}

static TF_Code replace_run(const tfc_call *k) {
    const replacement *r = k->state;
    tfc_matcher *matcher;
    TFC_TRY(tfc_regex_matcher(k, r->regex, &matcher));
    return tfc_map_strings(k, replace, matcher);
}

const tfc_op tfc_op_RegexReplace = {
    .flags = TFC_OP_PURE, .shape = regex_shape, .prepare = replace_prepare, .run = replace_run};
const tfc_op tfc_op_StaticRegexReplace = {
    .flags = TFC_OP_PURE, .shape = regex_shape, .prepare = replace_prepare, .run = replace_run};
