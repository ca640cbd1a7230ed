/* The lazily built deterministic automaton. */
#include "compute/regex/dfa.h"

/* The first word of a state's key. The threads follow it, as the instructions that they are at, by priority. */
enum {
    NEIGHBOUR_MASK = TFC_NEIGHBOUR_KINDS - 1, /* The byte that led here. */
    KIND_SHIFT = 2,
    KIND_MASK = 3,
    STARTS_THREADS = 1 << 4, /* No match has been seen, so one may start at each position. */
    HAS_MATCHED = 1 << 5,    /* Before the byte that led here, which assertions had to see. */
    IS_DEAD = 1 << 6,
    MAY_SKIP = 1 << 7, /* It has no threads, and few bytes start one. */
};

enum { LEAST_BUDGET = 2 << 20, BUDGET_PER_INSTRUCTION = 128, MOST_BUDGET = 16 << 20, BYTES_PER_STRETCH = 1 << 20 };

typedef struct tfc_dfa_state {
    uint32_t flags, thread_count;
    const uint32_t *threads;
    struct tfc_dfa_state *next[]; /* For each column, and then for the text's edge. NULL until it is needed. */
} state;

/* The last generations in which an instruction was visited, and was made a thread of the next state. */
typedef struct tfc_dfa_marks {
    uint32_t visited, queued;
} marks;

static void forget_states(tfc_dfa *dfa) {
    tfc_map_free(&dfa->states);
    dfa->states = (tfc_map){0};
    tfc_region_free(&dfa->memory);
    dfa->memory = (tfc_region){0};
    dfa->bytes_used = 0;
    memset(dfa->starts, 0, sizeof dfa->starts);
}

static void free_work_space(tfc_dfa *dfa) {
    tfc_free(dfa->pending);
    tfc_free(dfa->key);
    tfc_free(dfa->marks);
}

void tfc_dfa_free(tfc_dfa *dfa) {
    forget_states(dfa);
    free_work_space(dfa);
}

static const tfc_nfa *program_of(const tfc_dfa *dfa, uint32_t kind) {
    return kind == TFC_SCAN_BACKWARD ? &dfa->automaton->backward : &dfa->automaton->forward;
}

/* Readies the work space, with no instruction marked. */
static TF_Code begin_generation(tfc_dfa *dfa) {
    if (dfa->generation == 0 || dfa->generation == UINT32_MAX) {
        const size_t count = dfa->automaton->backward.code.count; /* The longer of the two. */
        free_work_space(dfa);
        dfa->generation = 0;
        dfa->pending = tfc_calloc(count, sizeof *dfa->pending);
        dfa->key = tfc_calloc(count + 1, sizeof *dfa->key);
        dfa->marks = tfc_calloc(count, sizeof *dfa->marks);
        if (!dfa->pending || !dfa->key || !dfa->marks)
            return tfc_out_of_memory(dfa->meter->call->status);
    }
    dfa->generation++;
    return TF_OK;
}

/* Finds or adds the state for these flags and the threads in dfa->key, and stores it in *link too, unless making room
 * has ended the state that holds the link. */
static TF_Code intern(tfc_dfa *dfa, uint32_t flags, uint32_t thread_count, state **link, state **out) {
    const tfc_automaton *a = dfa->automaton;
    if (thread_count == 0)
        flags |= !(flags & STARTS_THREADS) ? IS_DEAD : a->is_rare_start ? MAY_SKIP : 0;
    dfa->key[0] = flags;
    tfc_bytes key = {(const char *)dfa->key, (thread_count + 1) * sizeof *dfa->key};
    state *s = tfc_map_get(&dfa->states, key);
    if (!s) {
        const size_t size = sizeof *s + (size_t)(a->column_count + 1) * sizeof(state *);
        if (dfa->bytes_used > TFC_MIN(LEAST_BUDGET + BUDGET_PER_INSTRUCTION * a->forward.code.count, MOST_BUDGET)) {
            forget_states(dfa);
            link = out;
        }
        dfa->bytes_used += size + key.size + 2 * sizeof(tfc_map_entry);
        s = tfc_region_alloc(&dfa->memory, 1, size);
        const uint32_t *kept = tfc_region_copy(&dfa->memory, key.data, key.size);
        key.data = (const char *)kept;
        if (!s || !kept || !tfc_map_put(&dfa->states, key, s))
            return tfc_out_of_memory(dfa->meter->call->status);
        s->flags = flags;
        s->thread_count = thread_count;
        s->threads = kept + 1;
    }
    *out = *link = s;
    return TF_OK;
}

static tfc_neighbour neighbour(const tfc_dfa *dfa, int byte) {
    return dfa->automaton->has_assertions ? tfc_neighbour_of(byte) : TFC_OTHER_BYTE;
}

static TF_Code make_start(tfc_dfa *dfa, tfc_scan_kind kind, tfc_neighbour before, state **out) {
    TFC_TRY(begin_generation(dfa));
    const bool starts_threads = kind == TFC_SCAN_FIRST && !dfa->automaton->is_anchored;
    dfa->key[1] = program_of(dfa, kind)->start;
    const uint32_t flags = (uint32_t)before | (uint32_t)kind << KIND_SHIFT | (starts_threads ? STARTS_THREADS : 0);
    return intern(dfa, flags, !starts_threads, &dfa->starts[kind][before], out);
}

static inline TF_Code start(tfc_dfa *dfa, tfc_scan_kind kind, int byte_before, state **out) {
    const tfc_neighbour before = neighbour(dfa, byte_before);
    *out = dfa->starts[kind][before];
    return *out ? TF_OK : make_start(dfa, kind, before, out);
}

/* One transition in the making. */
typedef struct transition {
    const tfc_nfa_instruction *code;
    int byte;
    unsigned assertions;
    bool stops_at_match; /* Threads of less priority than a match are dropped. */
    bool has_matched;
    uint32_t thread_count;
    size_t work;
} transition;

/* Follows a thread, by priority, to each instruction that takes a byte, and queues those that take this one. */
static void follow(tfc_dfa *dfa, transition *t, uint32_t thread) {
    size_t depth = 0;
    dfa->pending[depth++] = thread;
    while (depth > 0 && !(t->has_matched && t->stops_at_match)) {
        const uint32_t index = dfa->pending[--depth];
        if (dfa->marks[index].visited == dfa->generation)
            continue;
        dfa->marks[index].visited = dfa->generation;
        t->work++;
        const tfc_nfa_instruction step = t->code[index];
        switch (step.opcode) {
        case TFC_NFA_FAIL:
            break;
        case TFC_NFA_MATCH:
            t->has_matched = true;
            break;
        case TFC_NFA_BYTE:
            if (t->byte != TFC_NO_BYTE && tfc_set_has(&dfa->automaton->sets.items[step.argument], t->byte) &&
                dfa->marks[step.next].queued != dfa->generation) {
                dfa->marks[step.next].queued = dfa->generation;
                dfa->key[++t->thread_count] = step.next;
            }
            break;
        default:
            if (step.opcode == TFC_NFA_SPLIT)
                dfa->pending[depth++] = step.argument;
            if (step.opcode != TFC_NFA_ASSERT || (step.argument & t->assertions))
                dfa->pending[depth++] = step.next;
        }
    }
}

static TF_Code make_transition(tfc_dfa *dfa, state *from, int byte, state **link, state **out) {
    TFC_TRY(begin_generation(dfa));
    const uint32_t kind = from->flags >> KIND_SHIFT & KIND_MASK;
    const tfc_nfa *program = program_of(dfa, kind);
    const tfc_neighbour after = neighbour(dfa, byte);
    transition t = {.code = program->code.items,
                    .byte = byte,
                    .assertions = tfc_assertions_between(from->flags & NEIGHBOUR_MASK, after),
                    .stops_at_match = kind == TFC_SCAN_FIRST};
    for (uint32_t i = 0; i < from->thread_count; i++)
        follow(dfa, &t, from->threads[i]);
    if (from->flags & STARTS_THREADS)
        follow(dfa, &t, program->start);
    TFC_TRY(tfc_meter_add(dfa->meter, t.work));
    const uint32_t progress = t.has_matched ? HAS_MATCHED : from->flags & STARTS_THREADS;
    return intern(dfa, (uint32_t)after | kind << KIND_SHIFT | progress, t.thread_count, link, out);
}

static inline TF_Code advance(tfc_dfa *dfa, state **s, int byte) {
    const tfc_automaton *a = dfa->automaton;
    state **link = &(*s)->next[byte == TFC_NO_BYTE ? a->column_count : a->column_of[byte]];
    if (!*link)
        return make_transition(dfa, *s, byte, link, s);
    *s = *link;
    return TF_OK;
}

/* The first position from `at` on at which a match may start, or `end`. */
static size_t skip(const tfc_automaton *a, const uint8_t *bytes, size_t at, size_t end) {
    if (a->only_start >= 0) {
        const uint8_t *found = memchr(bytes + at, a->only_start, end - at);
        return found ? (size_t)(found - bytes) : end;
    }
    while (at < end && !a->may_start[bytes[at]])
        at++;
    return at;
}

/* Takes known transitions until the next leads to a state that needs attention. `step` is 1, or SIZE_MAX for -1. */
static inline size_t run(const tfc_automaton *a, const uint8_t *bytes, size_t at, size_t end, size_t step, state **s,
                         size_t *found) {
    const size_t behind = step == 1 ? 0 : step;
    state *present = *s;
    size_t match = *found;
    for (; at != end; at += step) {
        state *next = present->next[a->column_of[bytes[at + behind]]];
        if (!next || next->flags & (IS_DEAD | MAY_SKIP))
            break;
        match = next->flags & HAS_MATCHED ? at : match;
        present = next;
    }
    *s = present;
    *found = match;
    return at;
}

TF_Code tfc_dfa_scan(tfc_dfa *dfa, tfc_scan_kind kind, tfc_bytes text, size_t from, size_t to, size_t *found) {
    const tfc_automaton *a = dfa->automaton;
    const uint8_t *bytes = (const uint8_t *)text.data;
    const bool is_backward = kind == TFC_SCAN_BACKWARD;
    state *s;
    *found = TFC_NO_MATCH;
    TFC_TRY(start(dfa, kind, tfc_byte_at(text, is_backward ? from : from - 1), &s));
    for (size_t at = from;; at = is_backward ? at - 1 : at + 1) {
        const size_t stretch = TFC_MIN(is_backward ? at - to : to - at, (size_t)BYTES_PER_STRETCH), before = at;
        /* The skip knows nothing of patterns that need the text's start. */
        if (s->flags & MAY_SKIP && (at > 0 || !a->has_assertions)) {
            at = skip(a, bytes, at, before + stretch);
            if (a->has_assertions)
                TFC_TRY(start(dfa, kind, bytes[at - 1], &s));
        }
        at = is_backward ? run(a, bytes, at, before - stretch, SIZE_MAX, &s, found)
                         : run(a, bytes, at, before + stretch, 1, &s, found);
        TFC_TRY(tfc_meter_add(dfa->meter, (is_backward ? before - at : at - before) + 1));
        TFC_TRY(advance(dfa, &s, tfc_byte_at(text, is_backward ? at - 1 : at)));
        if (s->flags & HAS_MATCHED)
            *found = at;
        if (s->flags & IS_DEAD || at == to)
            return TF_OK;
    }
}
