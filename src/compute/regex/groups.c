/* Both methods try paths by priority, and never visit an instruction twice at one position. A short match is searched
 * depth first, with a bit for each such pair. A long one advances all its threads a byte at a time, as Pike's does. */
#include "compute/regex/groups.h"

enum { MOST_VISITED_BITS = 1 << 18, SLOTS = 2 * TFC_REGEX_GROUPS };
#define UNSET SIZE_MAX

/* What to do when a path fails: try another, or first give a slot its old position back. */
typedef struct tfc_alternative {
    bool restores_slot;
    uint32_t index; /* Of the instruction or the slot. */
    size_t position;
} alternative;

typedef struct search {
    tfc_group_finder *finder;
    tfc_bytes text;
    size_t start, end;
    size_t slots[SLOTS], slot_count;
    bool is_depth_first, has_matched, lacks_memory;
} search;

static void remember(search *s, alternative later) {
    s->lacks_memory |= !tfc_vector_push(&s->finder->alternatives, later);
}

static void queue(search *s, uint32_t instruction) {
    tfc_group_finder *f = s->finder;
    s->lacks_memory |= !tfc_vector_reserve(&f->next_threads, f->next_threads.count + 1 + s->slot_count);
    if (s->lacks_memory)
        return;
    size_t *thread = f->next_threads.items + f->next_threads.count;
    thread[0] = instruction;
    memcpy(thread + 1, s->slots, s->slot_count * sizeof *thread);
    f->next_threads.count += 1 + s->slot_count;
}

/* Follows one path until it fails, matches or is queued. Returns how many steps that took. */
static size_t follow(search *s, uint32_t index, size_t at) {
    const tfc_automaton *a = s->finder->automaton;
    for (size_t steps = 1;; steps++) {
        const size_t bit = index + (s->is_depth_first ? (at - s->start) * a->forward.code.count : 0);
        uint32_t *word = &s->finder->visited.items[bit / 32];
        if (*word >> bit % 32 & 1)
            return steps;
        *word |= 1U << bit % 32;
        const tfc_nfa_instruction step = a->forward.code.items[index];
        if (step.opcode == TFC_NFA_BYTE) {
            if (at == s->end || !tfc_set_has(&a->sets.items[step.argument], (uint8_t)s->text.data[at++]))
                return steps;
            if (!s->is_depth_first) {
                queue(s, step.next);
                return steps;
            }
        } else if (step.opcode == TFC_NFA_SPLIT) {
            if (!step.splits_off_ascii || (at < s->end && (uint8_t)s->text.data[at] >= 0x80))
                remember(s, (alternative){.index = step.argument, .position = at});
        } else if (step.opcode == TFC_NFA_SAVE) {
            if (step.argument < s->slot_count) {
                remember(s, (alternative){true, step.argument, s->slots[step.argument]});
                s->slots[step.argument] = at;
            }
        } else if (step.opcode == TFC_NFA_ASSERT) {
            const int before = tfc_byte_at(s->text, at - 1), after = tfc_byte_at(s->text, at);
            if (!(step.argument & tfc_assertions_between(tfc_neighbour_of(before), tfc_neighbour_of(after))))
                return steps;
        } else {
            s->has_matched = step.opcode == TFC_NFA_MATCH && at == s->end;
            return steps;
        }
        index = step.next;
    }
}

/* Tries all the paths from an instruction. A match stops it, and leaves its slots. */
static TF_Code explore(search *s, uint32_t index, size_t at) {
    tfc_group_finder *f = s->finder;
    f->alternatives.count = 0;
    size_t work = follow(s, index, at);
    while (f->alternatives.count > 0 && !s->has_matched) {
        const alternative next = f->alternatives.items[--f->alternatives.count];
        if (next.restores_slot)
            s->slots[next.index] = next.position;
        else
            work += follow(s, next.index, next.position);
    }
    return s->lacks_memory ? tfc_out_of_memory(f->meter->call->status) : tfc_meter_add(f->meter, work);
}

static TF_Code clear_visited(tfc_group_finder *f, size_t bits) {
    const size_t words = bits / 32 + 1;
    if (!tfc_vector_reserve(&f->visited, words))
        return tfc_out_of_memory(f->meter->call->status);
    memset(f->visited.items, 0, words * sizeof *f->visited.items);
    return tfc_meter_add(f->meter, words / 16);
}

/* Takes the threads that the first position has queued on to the match. */
static TF_Code advance_threads(search *s) {
    tfc_group_finder *f = s->finder;
    for (size_t at = s->start + 1; at <= s->end; at++) {
        const __typeof__(f->threads) spent = f->threads;
        f->threads = f->next_threads;
        f->next_threads = spent;
        f->next_threads.count = 0;
        TFC_TRY(clear_visited(f, f->automaton->forward.code.count));
        for (size_t i = 0; i < f->threads.count && !s->has_matched; i += 1 + s->slot_count) {
            memcpy(s->slots, &f->threads.items[i + 1], s->slot_count * sizeof *s->slots);
            TFC_TRY(explore(s, (uint32_t)f->threads.items[i], at));
        }
    }
    return TF_OK;
}

TF_Code tfc_find_groups(tfc_group_finder *finder, tfc_bytes text, int count, tfc_bytes *groups) {
    const tfc_nfa *program = &finder->automaton->forward;
    const size_t start = (size_t)(groups[0].data - text.data), size = groups[0].size;
    search s = {.finder = finder, .text = text, .start = start, .end = start + size, .slot_count = 2 * (size_t)count};
    s.is_depth_first = size < MOST_VISITED_BITS / program->code.count;
    for (size_t i = 0; i < s.slot_count; i++)
        s.slots[i] = UNSET;
    finder->next_threads.count = 0;
    TFC_TRY(clear_visited(finder, program->code.count * (s.is_depth_first ? size + 1 : 1)));
    TFC_TRY(explore(&s, program->start, start));
    if (!s.is_depth_first)
        TFC_TRY(advance_threads(&s));
    for (size_t i = 1; i < (size_t)count; i++) {
        const size_t first = s.slots[2 * i], end = s.slots[2 * i + 1];
        groups[i] = end == UNSET ? (tfc_bytes){0} : (tfc_bytes){text.data + first, end - first};
    }
    return TF_OK;
}

void tfc_group_finder_free(tfc_group_finder *finder) {
    tfc_vector_free(&finder->visited);
    tfc_vector_free(&finder->alternatives);
    tfc_vector_free(&finder->threads);
    tfc_vector_free(&finder->next_threads);
}
