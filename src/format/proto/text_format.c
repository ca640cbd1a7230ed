/* Translates the text format to the wire format, guided by protobuf-c's descriptors. */
#include "format/proto/text_format.h"

#include <errno.h>
#include <stdlib.h>

#include "base/number.h"
#include "base/utf8.h"
#include "format/proto/field_types.h"
#include "saved_model.pb-c.h"

enum { MAX_WORD = 127 };

typedef struct parser {
    const char *start, *at, *end;
    tfc_text *out;
    int depth;
    bool is_strict;
    char word[MAX_WORD + 1]; /* The latest name or number. */
    TF_Status *status;
} parser;

static TF_Code expected(const parser *p, const char *what) {
    size_t line = 1;
    const char *line_start = p->start;
    for (const char *c = p->start; c < p->at; c++) {
        if (*c == '\n') {
            line++;
            line_start = c + 1;
        }
    }
    return tfc_fail(p->status, TF_INVALID_ARGUMENT, "line %zu, column %zu: expected %s%s", line,
                    (size_t)(p->at - line_start) + 1, what, p->at == p->end ? ", but the text ends" : "");
}

/* The first character of the next token; NUL at the end. */
static char peek(parser *p) {
    for (bool in_comment = false; p->at < p->end; p->at++) {
        in_comment = *p->at == '#' || (in_comment && *p->at != '\n' && *p->at != '\r');
        if (!in_comment && !tfc_is_space(*p->at))
            return *p->at;
    }
    return '\0';
}

static bool accept(parser *p, char c) {
    if (peek(p) != c)
        return false;
    p->at++;
    return true;
}

/* Reads a name, a number or a type's URL into p->word. */
static TF_Code read_word(parser *p, const char *what) {
    size_t size = 0;
    if (accept(p, '-'))
        p->word[size++] = '-';
    (void)peek(p);
    while (p->at < p->end && size < MAX_WORD && (tfc_digit_value(*p->at) < 36 || (*p->at && strchr("_.+-/", *p->at))))
        p->word[size++] = *p->at++;
    p->word[size] = '\0';
    return size > 0 && size < MAX_WORD ? TF_OK : expected(p, what);
}

/* Reads up to `most` digits, and returns how many there were. */
static int read_digits(parser *p, unsigned base, int most, uint32_t *value) {
    int count = 0;
    for (*value = 0; count < most && p->at < p->end && tfc_digit_value(*p->at) < base; count++)
        *value = *value * base + tfc_digit_value(*p->at++);
    return count;
}

/* What follows a backslash. */
static TF_Code read_escape(parser *p) {
    static const char names[] = "abfnrtv?\\'\"";
    static const char meanings[] = "\a\b\f\n\r\t\v?\\'\"";
    uint32_t value;
    if (read_digits(p, 8, 3, &value) > 0) {
        tfc_wire_put_fixed(p->out, 1, value);
        return TF_OK;
    }
    if (p->at == p->end)
        return expected(p, "an escape sequence");
    char kind = *p->at++;
    const char *simple = memchr(names, kind, sizeof names - 1);
    int width = kind == 'u' ? 4 : 8;
    if (simple)
        tfc_text_append(p->out, meanings + (simple - names), 1);
    else if ((kind | 0x20) == 'x' && read_digits(p, 16, 2, &value) > 0)
        tfc_wire_put_fixed(p->out, 1, value);
    else if ((kind | 0x20) == 'u' && read_digits(p, 16, width, &value) == width && value <= TFC_MAX_CODE_POINT)
        tfc_utf8_append(p->out, (int32_t)value);
    else
        return expected(p, "an escape sequence");
    return TF_OK;
}

static bool at_quote(parser *p) {
    return peek(p) == '"' || peek(p) == '\'';
}

/* Adjacent literals make one string. */
static TF_Code read_string(parser *p, uint32_t number) {
    if (!at_quote(p))
        return expected(p, "a quoted string");
    size_t mark = tfc_wire_open(p->out, number);
    while (at_quote(p)) {
        for (char quote = *p->at++;;) {
            const char *plain = p->at;
            while (p->at < p->end && *p->at != quote && *p->at != '\\' && *p->at != '\n')
                p->at++;
            tfc_text_append(p->out, plain, (size_t)(p->at - plain));
            if (p->at == p->end || *p->at == '\n')
                return expected(p, "a closing quote");
            if (*p->at++ == quote)
                break;
            TFC_TRY(read_escape(p));
        }
    }
    tfc_wire_close(p->out, mark);
    return TF_OK;
}

static TF_Code put_real(parser *p, const ProtobufCFieldDescriptor *field) {
    tfc_bytes word = tfc_bytes_of(p->word);
    if (word.size > 1 && (word.data[word.size - 1] | 0x20) == 'f' && (word.data[word.size - 2] | 0x20) != 'n')
        word.size--; /* The suffix of "1.5f", but not the end of "inf". */
    bool is_float = field->type == PROTOBUF_C_TYPE_FLOAT;
    union {
        float single;
        double wide;
    } value;
    if (!(is_float ? tfc_parse_float(word, &value.single) : tfc_parse_double(word, &value.wide)))
        return expected(p, "a number");
    tfc_wire_put_tag(p->out, field->id, is_float ? TFC_WIRE_FIXED32 : TFC_WIRE_FIXED64);
    tfc_text_append(p->out, &value, is_float ? sizeof value.single : sizeof value.wide);
    return TF_OK;
}

static bool parse_integer(const char *word, int64_t least, uint64_t most, uint64_t *value) {
    bool negative = *word == '-';
    char *rest;
    errno = 0;
    uint64_t magnitude = strtoull(word + negative, &rest, 0);
    *value = negative ? 0 - magnitude : magnitude;
    return tfc_digit_value(word[negative]) < 10 && !*rest && !errno &&
           magnitude <= (negative ? 0 - (uint64_t)least : most);
}

static bool parse_whole_value(const char *word, const ProtobufCFieldDescriptor *field, uint64_t *value) {
    const ProtobufCEnumValue *named;
    switch (field->type) {
    case PROTOBUF_C_TYPE_BOOL:
        *value = !strcmp(word, "true") || !strcmp(word, "True") || !strcmp(word, "t");
        return *value || !strcmp(word, "false") || !strcmp(word, "False") || !strcmp(word, "f") ||
               parse_integer(word, 0, 1, value);
    case PROTOBUF_C_TYPE_ENUM:
        named = protobuf_c_enum_descriptor_get_value_by_name(field->descriptor, word);
        *value = named ? (uint64_t)named->value : 0;
        return named || parse_integer(word, INT32_MIN, INT32_MAX, value);
    case PROTOBUF_C_TYPE_INT32:
    case PROTOBUF_C_TYPE_SINT32:
    case PROTOBUF_C_TYPE_SFIXED32:
        return parse_integer(word, INT32_MIN, INT32_MAX, value);
    case PROTOBUF_C_TYPE_UINT32:
    case PROTOBUF_C_TYPE_FIXED32:
        return parse_integer(word, 0, UINT32_MAX, value);
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_FIXED64:
        return parse_integer(word, 0, UINT64_MAX, value);
    default:
        return parse_integer(word, INT64_MIN, INT64_MAX, value);
    }
}

static TF_Code read_scalar(parser *p, const ProtobufCFieldDescriptor *field) {
    if (field ? field->type == PROTOBUF_C_TYPE_STRING || field->type == PROTOBUF_C_TYPE_BYTES : at_quote(p))
        return read_string(p, field ? field->id : 0);
    TFC_TRY(read_word(p, "a value"));
    if (!field)
        return TF_OK;
    if (field->type == PROTOBUF_C_TYPE_FLOAT || field->type == PROTOBUF_C_TYPE_DOUBLE)
        return put_real(p, field);
    uint64_t value;
    if (!parse_whole_value(p->word, field, &value)) {
        (void)expected(p, "a value of the field's type");
        return tfc_add_context(p->status, "%s: %s", field->name, p->word);
    }
    tfc_wire_put_tag(p->out, field->id, tfc_wire_type_of(field));
    tfc_wire_put_number(p->out, tfc_wire_type_of(field), tfc_is_zigzag(field) ? tfc_wire_to_zigzag(value) : value);
    return TF_OK;
}

static TF_Code read_field(parser *p, const ProtobufCMessageDescriptor *type);

/* A null `type`, here and below, is a message that the schema lacks. */
static TF_Code read_message(parser *p, uint32_t number, const ProtobufCMessageDescriptor *type) {
    char closer = accept(p, '<') ? '>' : '}';
    if (closer == '}' && !accept(p, '{'))
        return expected(p, "'{'");
    if (++p->depth > TFC_MAX_MESSAGE_DEPTH)
        return expected(p, "messages nested at most 100 deep");
    size_t mark = tfc_wire_open(p->out, number);
    while (!accept(p, closer))
        TFC_TRY(read_field(p, type));
    tfc_wire_close(p->out, mark);
    p->depth--;
    return TF_OK;
}

static TF_Code read_value(parser *p, const ProtobufCFieldDescriptor *field) {
    if (field && (field->flags & TFC_FIELD_FLAG_GROUP))
        return expected(p, "a field that is no group");
    if (field)
        return field->type == PROTOBUF_C_TYPE_MESSAGE ? read_message(p, field->id, field->descriptor)
                                                      : read_scalar(p, field);
    if (p->is_strict)
        return expected(p, "a field that the message has");
    size_t size_before = p->out->size;
    TFC_TRY(peek(p) == '{' || peek(p) == '<' ? read_message(p, 0, NULL) : read_scalar(p, NULL));
    p->out->size = size_before;
    return TF_OK;
}

/* `[URL] { ... }` spells out the value of an Any. A SavedModel needs that only for its assets. */
static TF_Code read_expanded_any(parser *p, const ProtobufCMessageDescriptor *type) {
    enum { TYPE_URL = 1, VALUE = 2 };
    TFC_TRY(read_word(p, "a type name"));
    if (!accept(p, ']'))
        return expected(p, "']'");
    (void)accept(p, ':');
    if (type != &tfc__any__descriptor || !strstr(p->word, "/tensorflow.AssetFileDef"))
        return read_value(p, NULL);
    tfc_wire_put_bytes(p->out, TYPE_URL, tfc_bytes_of(p->word));
    return read_message(p, VALUE, &tfc__asset_file_def__descriptor);
}

static TF_Code read_named_field(parser *p, const ProtobufCMessageDescriptor *type) {
    TFC_TRY(read_word(p, "a field name"));
    const ProtobufCFieldDescriptor *field =
        type ? protobuf_c_message_descriptor_get_field_by_name(type, p->word) : NULL;
    if (!accept(p, ':') && peek(p) != '{' && peek(p) != '<' && peek(p) != '[')
        return expected(p, "':' or '{'");
    if (!accept(p, '['))
        return read_value(p, field);
    if (accept(p, ']'))
        return TF_OK;
    do
        TFC_TRY(read_value(p, field));
    while (accept(p, ','));
    return accept(p, ']') ? TF_OK : expected(p, "',' or ']'");
}

static TF_Code read_field(parser *p, const ProtobufCMessageDescriptor *type) {
    TFC_TRY(accept(p, '[') ? read_expanded_any(p, type) : read_named_field(p, type));
    (void)(accept(p, ',') || accept(p, ';'));
    return TF_OK;
}

static TF_Code translate(const ProtobufCMessageDescriptor *type, tfc_bytes text, bool is_strict, tfc_text *wire,
                         TF_Status *status) {
    if (text.size == 0)
        return TF_OK;
    if (text.size >= 2 && (!memcmp(text.data, "\xff\xfe", 2) || !memcmp(text.data, "\xfe\xff", 2)))
        return tfc_fail(status, TF_INVALID_ARGUMENT, "The %s text is UTF-16; save it as UTF-8", type->short_name);
    const char *start = text.data + (text.size >= 3 && !memcmp(text.data, "\xef\xbb\xbf", 3) ? 3 : 0);
    parser p = {start, start, text.data + text.size, wire, .is_strict = is_strict, .status = status};
    TF_Code code = TF_OK;
    while (code == TF_OK && (peek(&p) || p.at < p.end))
        code = read_field(&p, type);
    if (code != TF_OK)
        return tfc_add_context(status, "Invalid %s text", type->short_name);
    return wire->failed ? tfc_out_of_memory(status) : TF_OK;
}

TF_Code tfc_text_to_wire(const ProtobufCMessageDescriptor *type, tfc_bytes text, tfc_text *wire, TF_Status *status) {
    return translate(type, text, false, wire, status);
}

TF_Code tfc_strict_text_to_wire(const ProtobufCMessageDescriptor *type, tfc_bytes text, tfc_text *wire,
                                TF_Status *status) {
    return translate(type, text, true, wire, status);
}

TF_Code tfc_text_value_to_wire(const ProtobufCFieldDescriptor *field, tfc_bytes text, tfc_text *wire,
                               TF_Status *status) {
    parser p = {text.data, text.data, text.data + text.size, wire, .is_strict = true, .status = status};
    TFC_TRY(read_value(&p, field));
    if (peek(&p) || p.at < p.end)
        return expected(&p, "the end of the value");
    return wire->failed ? tfc_out_of_memory(status) : TF_OK;
}

bool tfc_looks_like_text(tfc_bytes contents) {
    if (contents.size >= 2 && (uint8_t)contents.data[0] >= 0xfe) /* UTF-16, which gets its own message. */
        return true;
    for (size_t i = 0; i < TFC_MIN(contents.size, 1024); i++)
        if ((uint8_t)contents.data[i] < ' ' && !tfc_is_space(contents.data[i]))
            return false;
    return contents.size > 0;
}
