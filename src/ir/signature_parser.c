/* A recursive-descent parser for this grammar, in which spaces are free:
 *
 *   line   = NAME "(" args ")" "->" "(" args ")" ["{" attr {";" attr} "}"] {FLAG} ["removed_in" INT]
 *   args   = [arg {"," arg}]
 *   arg    = NAME ":" ["ref"] [NAME "*"] (DTYPE | NAME)          the names after the colon are attributes
 *   attr   = NAME ":" (KIND | "list(" KIND ")") [">=" INT] ["in" (SET | list)] ["=" (item | list) ["recent"]]
 *   list   = "[" [item {"," item}] "]"
 *   item   = 'text with \xHH' | INT | FLOAT | "true" | "false" | DTYPE | "?" | list of INT
 *
 * A list of INT is a shape or a uint8 tensor, and text also names a function. */
#include "ir/signature_parser.h"

#include <stdlib.h>

#include "base/number.h"
#include "base/os/float_mode.h"

/* After the first error the parser sees only the end of the line, and so winds down by itself. */
typedef struct parser {
    const char *at;
    tfc_region *region;
    TF_Code code;
} parser;

/* scripts/update_signatures.py has the same table. */
static const struct {
    char name[10];
    unsigned char types[20]; /* Ends with 0. */
} type_sets[] = {
    {"numbers", {1, 2, 3, 4, 5, 6, 8, 9, 11, 12, 13, 14, 15, 16, 17, 18, 19, 22, 23}},
    {"reals", {1, 2, 3, 4, 5, 6, 9, 14, 17, 19, 22, 23}},
    {"floats", {TF_BFLOAT16, TF_HALF, TF_FLOAT, TF_DOUBLE}},
    {"quantized", {TF_QINT8, TF_QUINT8, TF_QINT32, TF_QINT16, TF_QUINT16}},
    {"indices", {TF_INT32, TF_INT64}},
};

static void stop(parser *p, TF_Code code) {
    if (p->code == TF_OK)
        p->code = code;
    p->at = "";
}

static void *allocate(parser *p, size_t count, size_t size) {
    void *memory = tfc_region_alloc(p->region, count, size);
    if (!memory)
        stop(p, TF_RESOURCE_EXHAUSTED);
    return memory;
}

static bool is_word_char(char c) {
    return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

static void skip_spaces(parser *p) {
    while (*p->at == ' ')
        p->at++;
}

/* Consumes a sign or a whole word if it comes next. */
static bool accept(parser *p, const char *token) {
    skip_spaces(p);
    size_t length = 0;
    for (; token[length]; length++)
        if (token[length] != p->at[length])
            return false;
    if (length > 0 && is_word_char(token[length - 1]) && is_word_char(p->at[length]))
        return false;
    p->at += length;
    return true;
}

static void expect(parser *p, const char *token) {
    if (!accept(p, token))
        stop(p, TF_INTERNAL);
}

/* How many items, at most, lie before the next `close` that is outside brackets and quotes. */
static size_t count_items(const parser *p, char separator, char close) {
    size_t count = 1, depth = 0;
    bool quoted = false;
    for (const char *c = p->at; *c && (quoted || depth > 0 || *c != close); c++) {
        quoted ^= *c == '\'';
        if (!quoted)
            depth += (size_t)((*c == '[') - (*c == ']'));
        count += *c == separator;
    }
    return count;
}

static const char *parse_name(parser *p) {
    skip_spaces(p);
    const char *start = p->at;
    while (is_word_char(*p->at) || (*p->at == '>' && is_word_char(p->at[1]))) /* As in TFText>RoundRobinTrim. */
        p->at++;
    const char *name = tfc_region_copy(p->region, start, (size_t)(p->at - start));
    if (!name || !*name)
        stop(p, name ? TF_INTERNAL : TF_RESOURCE_EXHAUSTED);
    return name ? name : "";
}

static TF_DataType accept_dtype(parser *p) {
    for (int dtype = 1; dtype < TFC_DTYPE_COUNT; dtype++)
        if (tfc_dtype_is_valid((TF_DataType)dtype) && accept(p, tfc_dtypes[dtype].name))
            return (TF_DataType)dtype;
    return TFC_NO_DTYPE;
}

static int64_t parse_int(parser *p) {
    char *end;
    int64_t value = strtoll(p->at, &end, 10);
    if (end == p->at)
        stop(p, TF_INTERNAL);
    else
        p->at = end;
    return value;
}

static float parse_float(parser *p) {
    skip_spaces(p);
    tfc_bytes text = {p->at, strcspn(p->at, ",;]} ")};
    float value = 0;
    p->at += text.size;
    if (!tfc_parse_float(text, &value))
        stop(p, TF_INTERNAL);
    return value;
}

static tfc_bytes parse_text(parser *p) {
    expect(p, "'");
    char *text = allocate(p, strcspn(p->at, "'") + 1, 1);
    size_t size = 0;
    while (text && *p->at && *p->at != '\'') {
        bool escaped = p->at[0] == '\\' && p->at[1] == 'x' && p->at[2] && p->at[3];
        text[size++] = escaped ? (char)strtol((const char[]){p->at[2], p->at[3], 0}, NULL, 16) : *p->at;
        p->at += escaped ? 4 : 1;
    }
    expect(p, "'");
    return (tfc_bytes){text, size};
}

static tfc_attr_value parse_value(parser *p, TF_AttrType type, bool is_list);

static tfc_shape parse_shape(parser *p) {
    if (accept(p, "?"))
        return TFC_UNKNOWN_SHAPE;
    tfc_attr_value dims = parse_value(p, TF_ATTR_INT, true);
    return (tfc_shape){dims.count, dims.ints};
}

static const tfc_tensor *parse_tensor(parser *p) {
    tfc_attr_value elements = parse_value(p, TF_ATTR_INT, true);
    tfc_tensor *tensor = NULL;
    TF_Status status = {TF_OK};
    if (tfc_tensor_new(TF_UINT8, TFC_SHAPE(elements.count), &tensor, &status) != TF_OK ||
        !tfc_region_defer(p->region, tfc_tensor_release, tensor)) {
        tfc_status_clear(&status);
        stop(p, TF_RESOURCE_EXHAUSTED);
        return NULL;
    }
    for (int i = 0; i < elements.count; i++)
        ((uint8_t *)tensor->data)[i] = (uint8_t)elements.ints[i];
    return tensor;
}

static void parse_item(parser *p, TF_AttrType type, void *item) {
    switch (type) {
    case TF_ATTR_STRING:
        *(tfc_bytes *)item = parse_text(p);
        break;
    case TF_ATTR_INT:
        *(int64_t *)item = parse_int(p);
        break;
    case TF_ATTR_FLOAT:
        *(float *)item = parse_float(p);
        break;
    case TF_ATTR_BOOL:
        if (!(*(bool *)item = accept(p, "true")))
            expect(p, "false");
        break;
    case TF_ATTR_TYPE:
        if ((*(TF_DataType *)item = accept_dtype(p)) == TFC_NO_DTYPE)
            expect(p, "invalid");
        break;
    case TF_ATTR_SHAPE:
        *(tfc_shape *)item = parse_shape(p);
        break;
    case TF_ATTR_TENSOR:
        *(const tfc_tensor **)item = parse_tensor(p);
        break;
    default:
        ((tfc_func_ref *)item)->name = parse_text(p).data;
    }
}

static tfc_attr_value parse_value(parser *p, TF_AttrType type, bool is_list) {
    if (is_list)
        expect(p, "[");
    size_t size = tfc_attr_item_size(type);
    char *items = allocate(p, is_list ? count_items(p, ',', ']') : 1, size);
    tfc_attr_value value = {type, is_list, 0, .items = items};
    if (!items || (is_list && accept(p, "]")))
        return value;
    do
        parse_item(p, type, items + size * (size_t)value.count++);
    while (is_list && accept(p, ","));
    if (is_list)
        expect(p, "]");
    return value;
}

static tfc_attr_value parse_allowed(parser *p, TF_AttrType type) {
    for (size_t set = 0; set < TFC_COUNT_OF(type_sets); set++) {
        if (!accept(p, type_sets[set].name))
            continue;
        TF_DataType *types = allocate(p, sizeof type_sets[set].types, sizeof *types);
        int count = 0;
        for (; types && type_sets[set].types[count]; count++)
            types[count] = (TF_DataType)type_sets[set].types[count];
        return (tfc_attr_value){TF_ATTR_TYPE, true, count, .types = types};
    }
    return parse_value(p, type, true);
}

static const tfc_attr_value *keep_value(parser *p, tfc_attr_value value) {
    tfc_attr_value *kept = allocate(p, 1, sizeof *kept);
    if (kept)
        *kept = value;
    return kept;
}

static TF_AttrType parse_kind(parser *p) {
    for (int type = TF_ATTR_STRING; type <= TF_ATTR_FUNC; type++)
        if (accept(p, tfc_attr_type_name((TF_AttrType)type)))
            return (TF_AttrType)type;
    stop(p, TF_INTERNAL);
    return TF_ATTR_INT;
}

static void parse_attr(parser *p, tfc_attr_def *attr) {
    attr->name = parse_name(p);
    expect(p, ":");
    attr->is_list = accept(p, "list(");
    attr->type = parse_kind(p);
    if (attr->is_list)
        expect(p, ")");
    attr->has_minimum = accept(p, ">=");
    if (attr->has_minimum)
        attr->minimum = parse_int(p);
    if (accept(p, "in"))
        attr->allowed = keep_value(p, parse_allowed(p, attr->type));
    if (accept(p, "="))
        attr->default_value = keep_value(p, parse_value(p, attr->type, attr->is_list));
    attr->is_recent = attr->default_value && accept(p, "recent");
}

static void parse_attrs(parser *p, tfc_op_def *op) {
    tfc_attr_def *attrs = allocate(p, count_items(p, ';', '}'), sizeof *attrs);
    if (!attrs)
        return;
    do
        parse_attr(p, &attrs[op->attr_count++]);
    while (accept(p, ";"));
    expect(p, "}");
    op->attrs = attrs;
}

static void parse_arg(parser *p, tfc_arg_def *arg) {
    arg->name = parse_name(p);
    expect(p, ":");
    arg->is_ref = accept(p, "ref");
    if (p->at[strcspn(p->at, "*,)")] == '*') {
        arg->number_attr = parse_name(p);
        expect(p, "*");
    }
    arg->type = accept_dtype(p);
    if (arg->type == TFC_NO_DTYPE)
        arg->type_attr = parse_name(p);
}

static tfc_arg_def *parse_args(parser *p, int *count) {
    expect(p, "(");
    tfc_arg_def *args = allocate(p, count_items(p, ',', ')'), sizeof *args);
    if (!args || accept(p, ")"))
        return args;
    do
        parse_arg(p, &args[(*count)++]);
    while (accept(p, ","));
    expect(p, ")");
    return args;
}

/* Only the attribute's kind tells a type from a list of types. Sharing its name makes look-ups quick. */
static void link_args(parser *p, const tfc_op_def *op, tfc_arg_def *args, int count) {
    for (tfc_arg_def *arg = args; arg != args + count; arg++) {
        const tfc_attr_def *type = arg->type_attr ? tfc_op_def_attr(op, arg->type_attr) : NULL;
        if (arg->type_attr && !type)
            stop(p, TF_INTERNAL);
        arg->type_attr = type && !type->is_list ? type->name : NULL;
        arg->type_list_attr = type && type->is_list ? type->name : NULL;
    }
}

static void parse_line(parser *p, tfc_op_def *op) {
    op->name = parse_name(p);
    tfc_arg_def *inputs = parse_args(p, &op->input_count);
    expect(p, "->");
    tfc_arg_def *outputs = parse_args(p, &op->output_count);
    if (accept(p, "{"))
        parse_attrs(p, op);
    op->is_aggregate = accept(p, "aggregate");
    op->is_commutative = accept(p, "commutative");
    op->is_stateful = accept(p, "stateful");
    op->allows_uninitialized_input = accept(p, "uninitialized_input");
    op->is_distributed_communication = accept(p, "distributed");
    if (accept(p, "removed_in"))
        op->removed_in = (int)parse_int(p);
    if (*p->at)
        stop(p, TF_INTERNAL);
    if (p->code != TF_OK)
        return;
    link_args(p, op, inputs, op->input_count);
    link_args(p, op, outputs, op->output_count);
    op->inputs = inputs;
    op->outputs = outputs;
}

TF_Code tfc_parse_signature(const char *line, tfc_region *region, const tfc_op_def **out, TF_Status *status) {
    tfc_op_def *op = tfc_region_new(region, tfc_op_def, 1);
    if (!op)
        return tfc_out_of_memory(status);
    parser p = {line, region, TF_OK};
    tfc_float_mode host = tfc_float_mode_enter();
    parse_line(&p, op);
    tfc_float_mode_leave(host);
    if (p.code == TF_RESOURCE_EXHAUSTED)
        return tfc_out_of_memory(status);
    if (p.code != TF_OK)
        return tfc_fail(status, TF_INTERNAL, "malformed signature: %s", line);
    *out = op;
    return TF_OK;
}
