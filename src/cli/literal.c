/* A literal is read twice: for its shape, and then for its elements. */
#include "literal.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "command.h"
#include "tensors.h"

typedef struct parser {
    const char *text, *at;
    TF_DataType dtype;
    int rank; /* -1 until the first element or empty list. */
    int64_t dims[MAX_RANK];
    TF_Tensor *tensor; /* NULL on the first reading. */
    size_t count;
} parser;

static _Noreturn void expected(const parser *p, const char *what) {
    fail(EXIT_USAGE, "'%s' is neither an .npy file nor a literal: expected %s at column %td", p->text, what,
         p->at - p->text + 1);
}

static bool accept(parser *p, const char *word) {
    p->at += strspn(p->at, " \t\r\n");
    bool found = strncasecmp(p->at, word, strlen(word)) == 0;
    p->at += found ? strlen(word) : 0;
    return found;
}

static char read_escape(parser *p) {
    static const char names[] = "nrt\\\"'";
    const char *name = *p->at ? strchr(names, *p->at) : NULL;
    if (name) {
        p->at++;
        return "\n\r\t\\\"'"[name - names];
    }
    if (*p->at != 'x' || strspn(p->at + 1, "0123456789abcdefABCDEF") < 2)
        expected(p, "one of \\n \\r \\t \\\\ \\\" \\' \\xNN");
    const char digits[] = {p->at[1], p->at[2], '\0'};
    p->at += 3;
    return (char)strtol(digits, NULL, 16);
}

static void read_string(parser *p) {
    if (!accept(p, "\"") && !accept(p, "'"))
        expected(p, "a quoted string");
    char quote = p->at[-1];
    char *bytes = allocate(strlen(p->at), 1);
    size_t size = 0;
    while (*p->at != quote) {
        if (!*p->at)
            expected(p, "a closing quote");
        bytes[size] = *p->at++;
        if (bytes[size] == '\\')
            bytes[size] = read_escape(p);
        size++;
    }
    p->at++;
    if (p->tensor)
        set_string(p->tensor, p->count, bytes, size);
    free(bytes);
}

static void read_number(parser *p) {
    union {
        double real;
        int64_t whole;
        uint64_t natural;
    } value;
    const char *digits = accept(p, "true") ? "1" : accept(p, "false") ? "0" : p->at;
    char *end;
    errno = 0;
    if (p->dtype == TF_DOUBLE)
        value.real = strtod(digits, &end);
    else if (p->dtype == TF_UINT64)
        value.natural = strtoull(digits, &end, 10);
    else
        value.whole = strtoll(digits, &end, 10);
    if (p->dtype == TF_DOUBLE ? end == digits
                              : end == digits || errno || *end == '.' || (p->dtype == TF_UINT64 && *digits == '-'))
        expected(p, p->dtype == TF_DOUBLE ? "a number" : "a whole number that the input's type can hold");
    if (digits == p->at)
        p->at = end;
    if (p->tensor)
        memcpy((char *)TF_TensorData(p->tensor) + p->count * sizeof value, &value, sizeof value);
}

static void settle_rank(parser *p, int rank) {
    if (p->rank >= 0 && p->rank != rank)
        expected(p, "lists that are all nested alike");
    p->rank = rank;
}

static void read_value(parser *p, int depth) {
    if (!accept(p, "[")) {
        settle_rank(p, depth);
        if (p->dtype == TF_STRING)
            read_string(p);
        else
            read_number(p);
        p->count++;
        return;
    }
    if (depth == MAX_RANK)
        expected(p, "fewer dimensions");
    bool is_first = p->rank < 0;
    int64_t length = 0;
    for (; !accept(p, "]"); length++) {
        if (length > 0 && !accept(p, ","))
            expected(p, "',' or ']'");
        read_value(p, depth + 1);
    }
    if (length == 0)
        settle_rank(p, depth + 1);
    if (!is_first && length != p->dims[depth])
        expected(p, "lists of equal length");
    p->dims[depth] = length;
}

TF_Tensor *parse_literal(const char *text, TF_DataType dtype) {
    char kind = dtype_kind(dtype);
    TF_DataType widest = kind == 'S'                  ? TF_STRING
                         : kind == 'u'                ? TF_UINT64
                         : kind == 'i' || kind == 'b' ? TF_INT64
                                                      : TF_DOUBLE;
    parser p = {text, text, widest, .rank = -1};
    read_value(&p, 0);
    if (accept(&p, "") && *p.at)
        expected(&p, "the end");
    p.tensor = new_tensor(widest, p.rank, p.dims);
    p.at = text;
    p.count = 0;
    read_value(&p, 0);
    return p.tensor;
}
