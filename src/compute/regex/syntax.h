/* A parsed pattern. Its terms are in postfix order, so that nothing needs to recurse over its depth. */
#pragma once

#include "base/status.h"
#include "compute/regex/character_class.h"

/* RE2's limit on a program, in its instructions, under the default budget of 8 MiB. */
enum { TFC_MAX_REGEX_SIZE = 699000 };

/* What may be true of a position between two bytes. */
typedef enum tfc_assertion {
    TFC_AT_TEXT_START = 1 << 0,
    TFC_AT_LINE_START = 1 << 1,
    TFC_AT_TEXT_END = 1 << 2,
    TFC_AT_LINE_END = 1 << 3,
    TFC_AT_WORD_EDGE = 1 << 4,
    TFC_AT_NO_WORD_EDGE = 1 << 5,
} tfc_assertion;

typedef enum tfc_term_kind {
    TFC_TERM_EMPTY,
    TFC_TERM_CLASS, /* One character, which includes a literal. */
    TFC_TERM_ANY_BYTE,
    TFC_TERM_ASSERTION,
    /* Of the operand before. */
    TFC_TERM_GROUP,
    TFC_TERM_REPEAT,
    /* Of the two operands before. */
    TFC_TERM_SEQUENCE,
    TFC_TERM_CHOICE,
} tfc_term_kind;

enum { TFC_UNBOUNDED = -1 };

typedef struct tfc_repeat {
    int16_t least, most;
    bool is_lazy;
    uint8_t flags; /* Those of the pattern at that place. */
} tfc_repeat;

typedef struct tfc_term {
    tfc_term_kind kind;
    union {
        struct {
            uint32_t start, count;
        } ranges; /* Sorted, within the syntax's `characters`. */
        tfc_assertion assertion;
        uint32_t group;
        tfc_repeat repeat;
    };
} tfc_term;

typedef struct tfc_syntax {
    TFC_VECTOR(tfc_term) terms;
    tfc_character_class characters;
    uint32_t group_count;
} tfc_syntax;

/* `out` starts zeroed, and needs freeing even after a failure. */
TFC_NODISCARD TF_Code tfc_parse_regex(tfc_bytes pattern, tfc_syntax *out, TF_Status *status);
void tfc_syntax_free(tfc_syntax *syntax);

#define tfc_regex_too_large(status) tfc_fail(status, TF_INVALID_ARGUMENT, "it is too large")
