/* Finds where matches end or start. Each state of this automaton is a set of the program's threads, and is worked out
 * when the text first leads to it, so that most bytes cost one look-up and none costs more than a pass over the
 * program. */
#pragma once

#include "base/map.h"
#include "compute/regex/automaton.h"

typedef enum tfc_scan_kind {
    TFC_SCAN_FIRST,    /* To the end of the leftmost match that the pattern prefers. */
    TFC_SCAN_LONGEST,  /* To the end of the longest match that starts where the scan does. */
    TFC_SCAN_BACKWARD, /* To the start of the longest match that ends there. */
    TFC_SCAN_KINDS,
} tfc_scan_kind;

/* It starts zeroed but for the first two members, and serves one thread at a time. */
typedef struct tfc_dfa {
    const tfc_automaton *automaton;
    tfc_meter *meter;

    /* All the states are forgotten when they outgrow their budget. */
    tfc_region memory;
    size_t bytes_used;
    tfc_map states;
    struct tfc_dfa_state *starts[TFC_SCAN_KINDS][TFC_NEIGHBOUR_KINDS];

    /* For working out one transition. */
    uint32_t *pending, *key;
    struct tfc_dfa_marks *marks;
    uint32_t generation;
} tfc_dfa;

#define TFC_NO_MATCH SIZE_MAX

/* Scans from the position `from` towards `to`, and gives the position that it found or TFC_NO_MATCH. */
TFC_NODISCARD TF_Code tfc_dfa_scan(tfc_dfa *dfa, tfc_scan_kind kind, tfc_bytes text, size_t from, size_t to,
                                   size_t *found);
void tfc_dfa_free(tfc_dfa *dfa);
