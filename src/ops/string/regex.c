/* Matching and replacing regular expressions, on PCRE2. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/os/dynamic_library.h"
#include "base/utf8.h"
#include "compute/strings.h"
#include "ops/string/re2_syntax.h"

/* PCRE2 backtracks where RE2 does not, so one match is held to these. */
enum { MATCH_STEPS = 10000000, MATCH_STEPS_PER_BYTE = 16, MATCH_HEAP_KIB = 256 * 1024 };

// clang-format off
#define FUNCTIONS(F) \
    F(pcre2_general_context_create) F(pcre2_compile_context_create) F(pcre2_set_newline) F(pcre2_compile) \
    F(pcre2_pattern_info) F(pcre2_get_error_message) F(pcre2_match_context_create) F(pcre2_set_match_limit) \
    F(pcre2_set_heap_limit) F(pcre2_match_data_create_from_pattern) F(pcre2_get_ovector_pointer) F(pcre2_match)
// clang-format on

static struct { FUNCTIONS(TFC_FUNCTION_MEMBER) } lib;
static tfc_dynamic_library library = {"libpcre2-8.so.0", "libpcre2-8-0",
                                      (const char *const[]){FUNCTIONS(TFC_FUNCTION_NAME) NULL}, &lib};

static void *allocate(size_t size, void *region) {
    return tfc_region_buffer(region, size, 1);
}

static void leave_to_region(void *memory, void *region) {
    (void)memory;
    (void)region;
}

/* What PCRE2 makes with it ends with the region. */
static pcre2_general_context *allocator_in(tfc_region *region) {
    return lib.pcre2_general_context_create(allocate, leave_to_region, region);
}

static TF_Code fail_with(int error, TF_Code code, TF_Status *status) {
    PCRE2_UCHAR message[128];
    lib.pcre2_get_error_message(error, message, sizeof message);
    return tfc_fail(status, code, "%s", (const char *)message);
}

/* ---- Compiling ---- */

typedef struct regex {
    const pcre2_code *code;
    tfc_bytes rewrite;
    bool replaces_all;
    bool is_inert; /* RE2 leaves the text alone if it cannot follow the rewrite. */
} regex;

static TF_Code compile_translated(tfc_infer *c, tfc_bytes pattern, uint32_t options, const pcre2_code **out) {
    pcre2_general_context *allocator = allocator_in(c->region);
    pcre2_compile_context *context = allocator ? lib.pcre2_compile_context_create(allocator) : NULL;
    if (!context)
        return tfc_out_of_memory(c->status);
    lib.pcre2_set_newline(context, PCRE2_NEWLINE_LF);
    options |= PCRE2_UTF | PCRE2_DOLLAR_ENDONLY | PCRE2_ALT_CIRCUMFLEX;
    int error;
    *out = lib.pcre2_compile((PCRE2_SPTR)pattern.data, pattern.size, options, &error, &(PCRE2_SIZE){0}, context);
    if (*out)
        return TF_OK;
    return fail_with(error, error == PCRE2_ERROR_HEAP_FAILED ? TF_RESOURCE_EXHAUSTED : TF_INVALID_ARGUMENT, c->status);
}

static TF_Code compile(tfc_infer *c, tfc_bytes pattern, uint32_t options, regex **out) {
    TFC_TRY(tfc_dynamic_library_load(&library, c->status));
    *out = tfc_new_state(c, sizeof **out);
    if (!*out)
        return tfc_out_of_memory(c->status);
    tfc_text translated = {0};
    TF_Code code = tfc_translate_re2(pattern, &translated, c->status);
    if (code == TF_OK)
        code = compile_translated(c, tfc_text_bytes(&translated), options, &(*out)->code);
    tfc_text_free(&translated);
    return code == TF_OK ? TF_OK : tfc_add_context(c->status, "in the pattern '%.*s'", TFC_BYTES_ARGS(pattern));
}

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

typedef struct matcher {
    const regex *regex;
    pcre2_match_context *context;
    pcre2_match_data *data;
    const PCRE2_SIZE *groups; /* The start and end of each. */
} matcher;

static TF_Code open_matcher(const tfc_call *k, matcher *m) {
    pcre2_general_context *allocator = allocator_in(k->scratch);
    m->regex = k->state;
    if (!allocator || !(m->context = lib.pcre2_match_context_create(allocator)) ||
        !(m->data = lib.pcre2_match_data_create_from_pattern(m->regex->code, allocator)))
        return tfc_out_of_memory(k->status);
    lib.pcre2_set_heap_limit(m->context, MATCH_HEAP_KIB);
    m->groups = lib.pcre2_get_ovector_pointer(m->data);
    return TF_OK;
}

/* The text is valid UTF-8. PCRE2's own check would read all that is left of it again for each match. */
static TF_Code search(const tfc_call *k, const matcher *m, tfc_bytes text, size_t start, uint32_t options,
                      bool *found) {
    lib.pcre2_set_match_limit(m->context,
                              (uint32_t)TFC_MIN(MATCH_STEPS + MATCH_STEPS_PER_BYTE * (uint64_t)text.size, UINT32_MAX));
    int result = lib.pcre2_match(m->regex->code, (PCRE2_SPTR)text.data, text.size, start, options | PCRE2_NO_UTF_CHECK,
                                 m->data, m->context);
    *found = result >= 0;
    return *found || result == PCRE2_ERROR_NOMATCH ? TF_OK : fail_with(result, TF_RESOURCE_EXHAUSTED, k->status);
}

static TF_Code full_match_prepare(tfc_infer *c) {
    tfc_bytes pattern;
    regex *r;
    return read_setting(c, "pattern", 1, &pattern) ? compile(c, pattern, PCRE2_ANCHORED | PCRE2_ENDANCHORED, &r)
                                                   : TF_OK;
}

static TF_Code full_match_run(const tfc_call *k) {
    bool *matches = k->out[0]->data;
    matcher m;
    TFC_TRY(open_matcher(k, &m));
    for (size_t i = 0; i < k->in[0]->count; i++) {
        tfc_bytes text = tfc_string_at(k->in[0], i);
        matches[i] = false;
        if (tfc_utf8_is_valid(text))
            TFC_TRY(search(k, &m, text, 0, 0, &matches[i]));
    }
    return TF_OK;
}

const tfc_op tfc_op_RegexFullMatch = {
    .flags = TFC_OP_PURE, .shape = regex_shape, .prepare = full_match_prepare, .run = full_match_run};
const tfc_op tfc_op_StaticRegexFullMatch = {
    .flags = TFC_OP_PURE, .shape = regex_shape, .prepare = full_match_prepare, .run = full_match_run};

/* ---- Replacing ---- */

/* Leaves a rewrite in which each backslash comes before another, or before the number of a group. */
static void check_rewrite(regex *r) {
    uint32_t group_count;
    lib.pcre2_pattern_info(r->code, PCRE2_INFO_CAPTURECOUNT, &group_count);
    for (size_t i = 0; i < r->rewrite.size; i++) {
        if (r->rewrite.data[i] != '\\')
            continue;
        char escaped = r->rewrite.data[++i]; /* A NUL at the end. */
        if (escaped >= '0' && escaped <= '9') {
            r->is_inert |= (uint32_t)(escaped - '0') > group_count;
        } else if (escaped != '\\') {
            r->is_inert |= !r->replaces_all;
            r->rewrite.size = i - 1;
        }
    }
}

static TF_Code replace_prepare(tfc_infer *c) {
    tfc_bytes pattern, rewrite;
    bool has_pattern = read_setting(c, "pattern", 1, &pattern), has_rewrite = read_setting(c, "rewrite", 2, &rewrite);
    if (!has_pattern || !has_rewrite)
        return TF_OK;
    regex *r;
    TFC_TRY(compile(c, pattern, 0, &r));
    r->replaces_all = tfc_attr_bool(c->attrs, "replace_global");
    r->rewrite = (tfc_bytes){tfc_region_copy(c->region, rewrite.data, rewrite.size), rewrite.size};
    if (!r->rewrite.data)
        return tfc_out_of_memory(c->status);
    check_rewrite(r);
    return TF_OK;
}

static void append_rewrite(const matcher *m, const char *text, tfc_text *out) {
    tfc_bytes rest = m->regex->rewrite, literal;
    while (tfc_cut(&rest, tfc_bytes_of("\\"), &literal)) {
        tfc_text_append_bytes(out, literal);
        if (rest.data[0] == '\\') {
            tfc_text_append(out, "\\", 1);
        } else {
            const PCRE2_SIZE *group = m->groups + 2 * (size_t)(rest.data[0] - '0');
            if (group[0] != PCRE2_UNSET)
                tfc_text_append(out, text + group[0], group[1] - group[0]);
        }
        rest = (tfc_bytes){rest.data + 1, rest.size - 1};
    }
    tfc_text_append_bytes(out, rest);
}

static TF_Code replace_in_fragment(const tfc_call *k, const matcher *m, tfc_bytes text, uint32_t options, bool *is_done,
                                   tfc_text *out) {
    size_t start = 0, copied = 0, last_end = SIZE_MAX;
    while (!*is_done) {
        bool found;
        TFC_TRY(search(k, m, text, start, options, &found));
        if (!found || last_end == text.size)
            break;
        if (m->groups[1] == last_end) { /* An empty match right after another does not count. */
            tfc_utf8_next(text, &start);
            continue;
        }
        tfc_text_append(out, text.data + copied, m->groups[0] - copied);
        append_rewrite(m, text.data, out);
        start = copied = last_end = m->groups[1];
        *is_done = !m->regex->replaces_all;
    }
    tfc_text_append(out, text.data + copied, text.size - copied);
    return TF_OK;
}

static size_t end_of_valid_text(tfc_bytes text, size_t offset) {
    for (size_t next = offset; offset < text.size && tfc_utf8_next(text, &next) != TFC_MALFORMED;)
        offset = next;
    return offset;
}

/* Nothing matches a malformed byte, so the valid fragments between such bytes are searched one by one. */
static TF_Code replace(const tfc_call *k, void *context, tfc_bytes in, tfc_text *out) {
    const matcher *m = context;
    bool is_done = m->regex->is_inert;
    for (size_t start = 0, end; start <= in.size; start = end + 1) {
        end = end_of_valid_text(in, start);
        uint32_t options = (start > 0 ? PCRE2_NOTBOL : 0) | (end < in.size ? PCRE2_NOTEOL : 0);
        TFC_TRY(replace_in_fragment(k, m, (tfc_bytes){in.data + start, end - start}, options, &is_done, out));
        if (end < in.size)
            tfc_text_append(out, in.data + end, 1);
    }
    return TF_OK;
}

static TF_Code replace_run(const tfc_call *k) {
    matcher m;
    TFC_TRY(open_matcher(k, &m));
    return tfc_map_strings(k, replace, &m);
}

const tfc_op tfc_op_RegexReplace = {
    .flags = TFC_OP_PURE, .shape = regex_shape, .prepare = replace_prepare, .run = replace_run};
const tfc_op tfc_op_StaticRegexReplace = {
    .flags = TFC_OP_PURE, .shape = regex_shape, .prepare = replace_prepare, .run = replace_run};
