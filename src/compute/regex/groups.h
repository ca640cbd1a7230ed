/* Finds what the groups captured, within a match whose ends are known. */
#pragma once

#include "compute/regex/automaton.h"

/* It starts zeroed but for the first two members, and serves one thread at a time. */
typedef struct tfc_group_finder {
    const tfc_automaton *automaton;
    tfc_meter *meter;
    TFC_VECTOR(uint32_t) visited; /* Bits. */
    TFC_VECTOR(struct tfc_alternative) alternatives;
    TFC_VECTOR(size_t) threads, next_threads; /* Each is an instruction and then its slots. */
} tfc_group_finder;

/* groups[0] is the match, within the text. Fills the other `count` - 1. */
TFC_NODISCARD TF_Code tfc_find_groups(tfc_group_finder *finder, tfc_bytes text, int count, tfc_bytes *groups);
void tfc_group_finder_free(tfc_group_finder *finder);
