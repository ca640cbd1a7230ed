/* DecodeJSONExample: protobuf's JSON form of a tf.Example becomes its wire form, in the order of the text. */
#include <math.h>

#include "base/base64.h"
#include "base/map.h"
#include "base/number.h"
#include "base/utf8.h"
#include "compute/strings.h"
#include "ops/parse/example_wire.h"
#include "tensor/half.h"

enum { MAX_DEPTH = 5 }; /* Features, an entry, its feature, a list and one value. */
enum { MAX_BRACKETS = 100 };

typedef struct parser {
    const tfc_call *k;
    tfc_bytes text;
    size_t at;
    tfc_text *token;                   /* The latest string, unescaped, or the latest bare word. */
    tfc_text *messages[MAX_DEPTH + 1]; /* The example, and what is open within it. */
    int depth;
    bool is_quoted; /* The token. */
    bool has_kind;  /* The feature that is being read. */
    tfc_map names;  /* Those of the features in the map that is being read. They lie in `name_memory`. */
    tfc_region name_memory;
} parser;

/* ---- Tokens. As in protobuf, keys need no quotes, single quotes will do, and a last comma is allowed. ---- */

static TF_Code expected(const parser *p, const char *what) {
    return tfc_invalid(p->k, "expected %s at byte %zu of a JSON example", what, p->at);
}

static char peek(parser *p) {
    while (p->at < p->text.size && tfc_is_space(p->text.data[p->at]))
        p->at++;
    return p->at < p->text.size ? p->text.data[p->at] : '\0';
}

static bool accept(parser *p, const char *word) {
    size_t size = strlen(word);
    if (!peek(p) || p->text.size - p->at < size || memcmp(p->text.data + p->at, word, size) != 0)
        return false;
    p->at += size;
    return true;
}

/* Reads uXXXX, or is negative. */
static int32_t read_code_unit(parser *p) {
    if (p->text.size - p->at < 5 || p->text.data[p->at] != 'u')
        return -1;
    int32_t unit = 0;
    for (size_t i = 1; i < 5; i++) {
        const unsigned digit = tfc_digit_value(p->text.data[p->at + i]);
        if (digit >= 16)
            return -1;
        unit = unit << 4 | (int32_t)digit;
    }
    p->at += 5;
    return unit;
}

static TF_Code read_escape(parser *p) {
    static const char letters[] = "\"'\\/bfnrt", meanings[] = "\"'\\/\b\f\n\r\t";
    const char *letter = p->at < p->text.size ? memchr(letters, p->text.data[p->at], sizeof letters - 1) : NULL;
    if (letter) {
        p->at++;
        tfc_text_append(p->token, &meanings[letter - letters], 1);
        return TF_OK;
    }
    int32_t code_point = read_code_unit(p);
    if (code_point >= 0xd800 && code_point < 0xdc00 && accept(p, "\\")) {
        int32_t low = read_code_unit(p) - 0xdc00;
        code_point = low >= 0 && low < 0x400 ? 0x10000 + ((code_point - 0xd800) << 10) + low : -1;
    }
    if (code_point < 0 || tfc_is_surrogate(code_point))
        return expected(p, "a valid escape");
    tfc_utf8_append(p->token, code_point);
    return TF_OK;
}

static TF_Code read_quoted(parser *p) {
    char quote = p->text.data[p->at++];
    while (p->at < p->text.size) {
        char c = p->text.data[p->at++];
        if (c == quote)
            return TF_OK;
        if (c == '\\')
            TFC_TRY(read_escape(p));
        else
            tfc_text_append(p->token, &c, 1);
    }
    return expected(p, "a closing quote");
}

static TF_Code read_bare(parser *p) {
    size_t start = p->at;
    while (p->at < p->text.size && !strchr(",:[]{} \t\r\n", p->text.data[p->at]))
        p->at++;
    tfc_text_append(p->token, p->text.data + start, p->at - start);
    return p->at > start ? TF_OK : expected(p, "a string or a number");
}

static TF_Code read_token(parser *p, tfc_bytes *token) {
    p->token->size = 0;
    p->is_quoted = peek(p) == '"' || peek(p) == '\'';
    TFC_TRY(p->is_quoted ? read_quoted(p) : read_bare(p));
    *token = tfc_text_bytes(p->token);
    return p->token->failed ? tfc_out_of_memory(p->k->status) : TF_OK;
}

/* ---- Values ---- */

static tfc_text *output(const parser *p) {
    return p->messages[p->depth];
}

static void open_field(parser *p) {
    p->messages[++p->depth]->size = 0;
}

static void close_field(parser *p, uint32_t number) {
    const tfc_text *payload = p->messages[p->depth--];
    output(p)->failed |= payload->failed;
    tfc_wire_put_bytes(output(p), number, tfc_text_bytes(payload));
}

/* For each of these a token without data stands for null, which is the type's default. */
static TF_Code put_bytes(parser *p, tfc_bytes token) {
    open_field(p);
    if (token.data && (!p->is_quoted || !tfc_decode_base64(token, true, output(p))))
        return expected(p, "a string in Base64");
    close_field(p, TFC_EXAMPLE_ITEM);
    return TF_OK;
}

static TF_Code put_float(parser *p, tfc_bytes token) {
    double value = 0;
    if (token.data && (!tfc_parse_double(token, &value) || (isfinite(value) ? isinf((float)value) : !p->is_quoted)))
        return expected(p, "a float");
    tfc_wire_put_tag(output(p), TFC_EXAMPLE_ITEM, TFC_WIRE_FIXED32);
    tfc_wire_put_fixed(output(p), sizeof(float), (tfc_float_bits){(float)value}.bits);
    return TF_OK;
}

static TF_Code put_int(parser *p, tfc_bytes token) {
    int64_t value = 0;
    double real;
    if (token.data && !tfc_parse_int64(token, &value)) {
        if (!tfc_parse_double(token, &real) || real != trunc(real) || fabs(real) >= 0x1p63)
            return expected(p, "an int64");
        value = (int64_t)real;
    }
    tfc_wire_put_tag(output(p), TFC_EXAMPLE_ITEM, TFC_WIRE_VARINT);
    tfc_wire_put_varint(output(p), (uint64_t)value);
    return TF_OK;
}

/* ---- Messages ---- */

/* A member of a JSON object. It holds an object with these `members`, or else a list of values for `put`. */
typedef struct member {
    const char *name, *other_name; /* The first is NULL for the entries of a map, whose keys are free. */
    uint32_t number;               /* Zero for the map itself, which has no field of its own. */
    const struct member *members;
    int member_count;
    TF_Code (*put)(parser *p, tfc_bytes token);
} member;

static const member bytes_list = {"value", .put = put_bytes};
static const member float_list = {"value", .put = put_float};
static const member int64_list = {"value", .put = put_int};
static const member kinds[] = {
    {"bytesList", "bytes_list", TFC_FEATURE_BYTES, &bytes_list, 1},
    {"floatList", "float_list", TFC_FEATURE_FLOATS, &float_list, 1},
    {"int64List", "int64_list", TFC_FEATURE_INTS, &int64_list, 1},
};
static const member map_entry = {NULL, NULL, TFC_MAP_VALUE, kinds, TFC_COUNT_OF(kinds)};
static const member feature_map = {"feature", NULL, 0, &map_entry, 1};
static const member features = {"features", NULL, TFC_EXAMPLE_FEATURES, &feature_map, 1};
static const member example = {NULL, NULL, 0, &features, 1};

/* As in protobuf, one value needs no brackets, and lists within lists are flattened. */
static TF_Code read_values(parser *p, const member *list, int open_brackets) {
    if (!accept(p, "[")) {
        tfc_bytes token = {0};
        if (!accept(p, "null"))
            TFC_TRY(read_token(p, &token));
        return list->put(p, token);
    }
    if (open_brackets == MAX_BRACKETS)
        return tfc_invalid(p->k, "the lists of a JSON example nest deeper than the limit of %d", MAX_BRACKETS);
    do
        if (peek(p) != ']')
            TFC_TRY(read_values(p, list, open_brackets + 1));
    while (accept(p, ","));
    return accept(p, "]") ? TF_OK : expected(p, "',' or ']'");
}

static bool is_named(const member *m, tfc_bytes key) {
    return !m->name || tfc_bytes_equal(key, tfc_bytes_of(m->name)) ||
           (m->other_name && tfc_bytes_equal(key, tfc_bytes_of(m->other_name)));
}

static TF_Code read_object(parser *p, const member *object);

static TF_Code read_feature(parser *p, tfc_bytes name) {
    if (tfc_map_get(&p->names, name))
        return tfc_invalid(p->k, "a JSON example has two features named '%.*s'", TFC_BYTES_ARGS(name));
    name.data = tfc_region_copy(&p->name_memory, name.data, name.size);
    if (!name.data || !tfc_map_put(&p->names, name, p))
        return tfc_out_of_memory(p->k->status);
    open_field(p);
    tfc_wire_put_bytes(output(p), TFC_MAP_KEY, name);
    p->has_kind = false;
    if (!accept(p, "null"))
        TFC_TRY(read_object(p, &map_entry));
    close_field(p, TFC_EXAMPLE_ITEM);
    return TF_OK;
}

static void forget_names(parser *p) {
    tfc_map_free(&p->names);
    tfc_region_reset(&p->name_memory);
}

static TF_Code read_member(parser *p, const member *object) {
    tfc_bytes key;
    TFC_TRY(read_token(p, &key));
    const member *m = object->members;
    while (!is_named(m, key))
        if (++m == object->members + object->member_count)
            return tfc_invalid(p->k, "a JSON example has the unknown field '%.*s'", TFC_BYTES_ARGS(key));
    if (!accept(p, ":"))
        return expected(p, "':'");
    if (m == &map_entry)
        return read_feature(p, key);
    if (accept(p, "null"))
        return TF_OK;
    if (m->put)
        return read_values(p, m, 0);
    if (m == &feature_map)
        forget_names(p);
    if (object == &map_entry && p->has_kind)
        return tfc_invalid(p->k, "a feature of a JSON example has two lists");
    p->has_kind |= object == &map_entry;
    return read_object(p, m);
}

static TF_Code read_object(parser *p, const member *object) {
    if (!accept(p, "{"))
        return expected(p, "'{'");
    if (object->number)
        open_field(p);
    do
        if (peek(p) != '}')
            TFC_TRY(read_member(p, object));
    while (accept(p, ","));
    if (object->number)
        close_field(p, object->number);
    return accept(p, "}") ? TF_OK : expected(p, "',' or '}'");
}

static TF_Code read_examples(parser *p) {
    const tfc_call *k = p->k;
    TFC_TRY(tfc_scratch_text(k, &p->token));
    for (int depth = 0; depth <= MAX_DEPTH; depth++)
        TFC_TRY(tfc_scratch_text(k, &p->messages[depth]));
    for (size_t i = 0; i < k->in[0]->count; i++) {
        p->text = tfc_string_at(k->in[0], i);
        p->at = 0;
        TFC_TRY(read_object(p, &example));
        if (peek(p) || p->at < p->text.size)
            return expected(p, "the end");
        TFC_TRY(tfc_store_text(k, 0, i, output(p)));
    }
    return TF_OK;
}

static TF_Code json_example_run(const tfc_call *k) {
    parser p = {k};
    const TF_Code code = read_examples(&p);
    tfc_map_free(&p.names);
    tfc_region_free(&p.name_memory);
    return code;
}

const tfc_op tfc_op_DecodeJSONExample = {.flags = TFC_OP_PURE, .shape = tfc_unchanged_shape, .run = json_example_run};
