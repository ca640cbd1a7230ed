/* Parses the notation for tensors, attributes and nodes that tests/README.md describes. */
#pragma once

#include "support/elements.h"

enum { TEST_MAX_RANK = 32 };

typedef struct {
    int rank; /* -1 if unknown, as is a dimension. */
    int64_t dims[TEST_MAX_RANK];
} test_shape;

typedef enum {
    TERM_INT,     /* 3 */
    TERM_FLOAT,   /* 3.0, 1e-3, nan, -inf */
    TERM_COMPLEX, /* 1+2j */
    TERM_RANGE,   /* 0~9, with the bounds in number.re and number.im */
    TERM_BOOL,    /* true */
    TERM_STRING,  /* "a\x00b" */
    TERM_WORD,    /* SAME, x:1, ^x */
    TERM_TYPE,    /* f32 */
    TERM_SHAPE,   /* <2,?> */
    TERM_TENSOR,  /* f32[2]{1,2}, with the elements in items */
    TERM_LIST,    /* [1,2] */
    TERM_GROUP,   /* (a b) */
} term_kind;

typedef struct term {
    term_kind kind;
    char *key; /* The name before "=", if any. */
    element number;
    char *text; /* Followed by a NUL. */
    size_t size;
    const element_type *type;
    test_shape shape;
    uint64_t seed; /* Of a tensor's random elements. It depends on the text from there on. */
    struct term *items;
    size_t count;
} term;

/* Both end the program on a syntax error. The first returns a group, the second a group of groups split at ";". */
term parse_terms(const char *text);
term parse_statements(const char *text);
void term_free(term *t);

/* The item with that key, or NULL. */
const term *term_find(const term *group, const char *key);
