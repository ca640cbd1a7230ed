/* A pattern as Thompson's automaton over bytes, and what the ways of running it share. */
#pragma once

#include "compute/regex/regex.h"
#include "compute/regex/syntax.h"

typedef struct tfc_byte_set {
    uint32_t words[8];
} tfc_byte_set;

static inline bool tfc_set_has(const tfc_byte_set *set, int byte) {
    return set->words[byte >> 5] >> (byte & 31) & 1;
}

typedef enum tfc_nfa_opcode {
    TFC_NFA_FAIL,
    TFC_NFA_MATCH,
    /* The rest go on to `next`. */
    TFC_NFA_JUMP,
    TFC_NFA_SPLIT,  /* And, with less priority, to the instruction `argument`. */
    TFC_NFA_BYTE,   /* If the byte is in set number `argument`. */
    TFC_NFA_ASSERT, /* If the tfc_assertion `argument` holds. */
    TFC_NFA_SAVE,   /* Notes the position in slot `argument`: 2n for the start of group n, and 2n + 1 for its end. */
} tfc_nfa_opcode;

typedef struct tfc_nfa_instruction {
    uint8_t opcode;
    bool is_shared;        /* While compiling: more than one path may lead here. */
    bool splits_off_ascii; /* The second branch of this split takes no ASCII. */
    uint32_t next, argument;
} tfc_nfa_instruction;

typedef struct tfc_nfa {
    TFC_VECTOR(tfc_nfa_instruction) code;
    uint32_t start;
} tfc_nfa;

typedef struct tfc_automaton {
    tfc_nfa forward, backward;
    TFC_VECTOR(tfc_byte_set) sets;
    bool has_assertions;

    /* Bytes that nothing tells apart share a column in the tables of transitions. */
    uint8_t column_of[256];
    int column_count;

    bool is_anchored;    /* A match can start only where the text does. */
    bool is_rare_start;  /* It pays to skip ahead to the next byte that `may_start`. */
    bool may_start[256]; /* Of a match past the text's start. */
    int only_start;      /* The one such byte, or -1. */
} tfc_automaton;

/* `out` starts zeroed, and needs freeing even after a failure. The first makes the forward program, and the second
 * derives the rest from it. */
TFC_NODISCARD TF_Code tfc_compile_regex(const tfc_syntax *syntax, tfc_automaton *out, TF_Status *status);
TFC_NODISCARD TF_Code tfc_complete_automaton(tfc_automaton *automaton, TF_Status *status);
void tfc_automaton_free(tfc_automaton *automaton);

/* All that assertions can tell of the byte on one side of a position. */
typedef enum tfc_neighbour { TFC_TEXT_EDGE, TFC_NEWLINE, TFC_WORD_BYTE, TFC_OTHER_BYTE } tfc_neighbour;
enum { TFC_NEIGHBOUR_KINDS = 4, TFC_NO_BYTE = -1 };

/* The index may be one past either end, where SIZE_MAX stands for -1. */
static inline int tfc_byte_at(tfc_bytes text, size_t index) {
    return index < text.size ? (uint8_t)text.data[index] : TFC_NO_BYTE;
}

tfc_neighbour tfc_neighbour_of(int byte);
/* The set of tfc_assertion that hold between the two. */
unsigned tfc_assertions_between(tfc_neighbour before, tfc_neighbour after);

/* Counts the work of searches, so as to ask only now and then whether the run should stop. */
typedef struct tfc_meter {
    const tfc_call *call;
    size_t work;
} tfc_meter;

TFC_NODISCARD static inline TF_Code tfc_meter_add(tfc_meter *meter, size_t work) {
    enum { WORK_BETWEEN_CHECKS = 1 << 18 };
    meter->work += work;
    if (meter->work < WORK_BETWEEN_CHECKS)
        return TF_OK;
    meter->work = 0;
    return tfc_check_interruption(meter->call->interruption, meter->call->status);
}
