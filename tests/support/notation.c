/* Parses the notation for tensors, attributes and nodes that tests/README.md describes. */
#include "support/notation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/must.h"

#define BLANKS " \t\r\n"

typedef struct {
    const char *whole, *at;
} parser;

static _Noreturn void expected(const parser *p, const char *what) {
    die("expected %s at \"%.20s\" in: %s", what, p->at, p->whole);
}

static bool accept(parser *p, char c) {
    if (*p->at != c)
        return false;
    p->at++;
    return true;
}

static term *add_item(term *t) {
    t->items = must_grow(t->items, t->count, sizeof *t->items);
    return &t->items[t->count++];
}

static void parse_item(parser *p, term *t);

static void parse_sequence(parser *p, term *t) {
    for (p->at += strspn(p->at, BLANKS ","); !strchr(";])}", *p->at); p->at += strspn(p->at, BLANKS ","))
        parse_item(p, add_item(t));
}

static void parse_until(parser *p, term *t, char close) {
    parse_sequence(p, t);
    if (!accept(p, close))
        expected(p, "a matching bracket");
}

static void parse_dims(parser *p, test_shape *shape, char close) {
    for (p->at += strspn(p->at, " ,"); !accept(p, close); p->at += strspn(p->at, " ,")) {
        char *end;
        const int64_t dim = strtoll(p->at, &end, 10);
        if (shape->rank < 0 || shape->rank == TEST_MAX_RANK)
            expected(p, "the end of the shape");
        if (end != p->at) {
            shape->dims[shape->rank++] = dim;
            p->at = end;
        } else if (accept(p, '?')) {
            shape->dims[shape->rank++] = -1;
        } else if (accept(p, '*')) {
            shape->rank = -1;
        } else {
            expected(p, "a dimension");
        }
    }
}

static char parse_escape(parser *p) {
    static const char letters[] = "nrt\"\\", meanings[] = "\n\r\t\"\\";
    for (size_t i = 0; letters[i]; i++)
        if (accept(p, letters[i]))
            return meanings[i];
    if (!accept(p, 'x') || strspn(p->at, "0123456789abcdefABCDEF") < 2)
        expected(p, "one of \\n \\r \\t \\\" \\\\ \\xHH");
    const char digits[] = {p->at[0], p->at[1], 0};
    p->at += 2;
    return (char)strtol(digits, NULL, 16);
}

static void parse_string(parser *p, term *t) {
    t->kind = TERM_STRING;
    t->text = must_allocate(strlen(p->at) + 1);
    while (!accept(p, '"')) {
        if (!*p->at)
            expected(p, "a closing quote");
        t->text[t->size++] = accept(p, '\\') ? parse_escape(p) : *p->at++;
    }
}

static term_kind read_number(const char *word, element *number) {
    char *end, *second_end;
    const long double first = strtold(word, &end);
    if (end == word)
        return TERM_WORD;
    *number = (element){copysignl(first, *word == '-' ? -1 : 1)}; /* musl drops the sign of a NaN. */
    if (!*end)
        return word[strspn(word, "-0123456789")] ? TERM_FLOAT : TERM_INT;
    const char *second = end + (*end == '~');
    number->im = strtold(second, &second_end);
    if (second_end == second)
        return TERM_WORD;
    return strcmp(second_end, *end == '~' ? "" : "j") != 0 ? TERM_WORD : *end == '~' ? TERM_RANGE : TERM_COMPLEX;
}

static void parse_tensor(parser *p, term *t) {
    t->kind = TERM_TENSOR;
    t->seed = hash_bytes(0, p->at, strlen(p->at));
    const bool has_shape = accept(p, '[');
    if (has_shape)
        parse_dims(p, &t->shape, ']');
    if (accept(p, '{'))
        parse_until(p, t, '}');
    if (!has_shape)
        t->shape = (test_shape){1, {(int64_t)t->count}};
}

static void parse_word(parser *p, term *t) {
    const size_t prefix = strncmp(p->at, "TFText>", 7) == 0 ? 7 : 0; /* It is part of some ops' names. */
    t->size = prefix + strcspn(p->at + prefix, BLANKS ",;=\"<>[](){}");
    if (!t->size)
        expected(p, "a value");
    t->text = must_format("%.*s", (int)t->size, p->at);
    p->at += t->size;
    t->type = type_named(t->text);
    if (t->type && (*p->at == '[' || *p->at == '{')) {
        parse_tensor(p, t);
    } else if (t->type) {
        t->kind = TERM_TYPE;
    } else if (strcmp(t->text, "true") == 0 || strcmp(t->text, "false") == 0) {
        t->kind = TERM_BOOL;
        t->number.re = t->text[0] == 't';
    } else {
        t->kind = read_number(t->text, &t->number);
    }
}

static void parse_item(parser *p, term *t) {
    const size_t length = strcspn(p->at, BLANKS ",;=\"<>[](){}");
    const char *after = p->at + length + strspn(p->at + length, BLANKS);
    if (length && *after == '=') {
        t->key = must_format("%.*s", (int)length, p->at);
        p->at = after + 1 + strspn(after + 1, BLANKS);
    }
    if (accept(p, '"')) {
        parse_string(p, t);
    } else if (accept(p, '<')) {
        t->kind = TERM_SHAPE;
        parse_dims(p, &t->shape, '>');
    } else if (accept(p, '[')) {
        t->kind = TERM_LIST;
        parse_until(p, t, ']');
    } else if (accept(p, '(')) {
        t->kind = TERM_GROUP;
        parse_until(p, t, ')');
    } else {
        parse_word(p, t);
    }
}

term parse_terms(const char *text) {
    parser p = {text, text};
    term group = {.kind = TERM_GROUP};
    parse_until(&p, &group, '\0');
    return group;
}

term parse_statements(const char *text) {
    parser p = {text, text};
    term program = {.kind = TERM_GROUP};
    for (p.at += strspn(p.at, BLANKS ";"); *p.at; p.at += strspn(p.at, BLANKS ";")) {
        const parser start = p;
        term *statement = add_item(&program);
        statement->kind = TERM_GROUP;
        parse_sequence(&p, statement);
        if (!statement->count || statement->items[0].kind != TERM_WORD)
            expected(&start, "the name of an op");
    }
    return program;
}

void term_free(term *t) {
    for (size_t i = 0; i < t->count; i++)
        term_free(&t->items[i]);
    free(t->items);
    free(t->key);
    free(t->text);
}

const term *term_find(const term *group, const char *key) {
    for (size_t i = 0; i < group->count; i++)
        if (group->items[i].key && strcmp(group->items[i].key, key) == 0)
            return &group->items[i];
    return NULL;
}
