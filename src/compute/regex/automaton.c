/* What follows from the forward program: the backward one, the columns of bytes, and where a match may start. */
#include "compute/regex/automaton.h"

tfc_neighbour tfc_neighbour_of(int byte) {
    if (byte == '_' || (byte >= '0' && byte <= '9') || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z'))
        return TFC_WORD_BYTE;
    return byte == TFC_NO_BYTE ? TFC_TEXT_EDGE : byte == '\n' ? TFC_NEWLINE : TFC_OTHER_BYTE;
}

unsigned tfc_assertions_between(tfc_neighbour before, tfc_neighbour after) {
    static const uint8_t starts[TFC_NEIGHBOUR_KINDS] = {
        [TFC_TEXT_EDGE] = TFC_AT_TEXT_START | TFC_AT_LINE_START, [TFC_NEWLINE] = TFC_AT_LINE_START};
    static const uint8_t ends[TFC_NEIGHBOUR_KINDS] = {
        [TFC_TEXT_EDGE] = TFC_AT_TEXT_END | TFC_AT_LINE_END, [TFC_NEWLINE] = TFC_AT_LINE_END};
    const bool is_word_edge = (before == TFC_WORD_BYTE) != (after == TFC_WORD_BYTE);
    return (unsigned)(starts[before] | ends[after]) | (is_word_edge ? TFC_AT_WORD_EDGE : TFC_AT_NO_WORD_EDGE);
}

/* Points the link, and each jump on the way, to where the jumps end. */
static void shorten(tfc_nfa_instruction *code, uint32_t *link) {
    uint32_t target = *link;
    while (code[target].opcode == TFC_NFA_JUMP)
        target = code[target].next;
    while (*link != target) {
        uint32_t *next_link = &code[*link].next;
        *link = target;
        link = next_link;
    }
}

static void remove_jumps(tfc_nfa *nfa) {
    tfc_nfa_instruction *code = nfa->code.items;
    shorten(code, &nfa->start);
    for (size_t i = 0; i < nfa->code.count; i++) {
        if (code[i].opcode > TFC_NFA_JUMP)
            shorten(code, &code[i].next);
        if (code[i].opcode == TFC_NFA_SPLIT)
            shorten(code, &code[i].argument);
    }
    for (size_t i = 0; i < nfa->code.count; i++)
        if (code[i].opcode == TFC_NFA_JUMP)
            code[i].opcode = TFC_NFA_FAIL;
}

/* Makes the instruction at `from` do this as well as what it did. */
static bool add_branch(tfc_nfa *nfa, uint32_t from, tfc_nfa_instruction branch) {
    const tfc_nfa_instruction present = nfa->code.items[from];
    if (present.opcode != TFC_NFA_FAIL) {
        const uint32_t end = (uint32_t)nfa->code.count;
        if (!tfc_vector_push(&nfa->code, present) || !tfc_vector_push(&nfa->code, branch))
            return false;
        branch = (tfc_nfa_instruction){.opcode = TFC_NFA_SPLIT, .next = end, .argument = end + 1};
    }
    nfa->code.items[from] = branch;
    return true;
}

static uint32_t mirrored(uint32_t assertion) {
    const uint32_t starts = TFC_AT_TEXT_START | TFC_AT_LINE_START, ends = TFC_AT_TEXT_END | TFC_AT_LINE_END;
    return assertion & starts ? assertion << 2 : assertion & ends ? assertion >> 2 : assertion;
}

/* Turns every edge round. The result matches the same texts from their end, without priorities or groups. */
static bool reverse(const tfc_nfa *forward, tfc_nfa *backward) {
    const size_t count = forward->code.count;
    if (!tfc_vector_reserve(&backward->code, count))
        return false;
    memset(backward->code.items, 0, count * sizeof *backward->code.items);
    backward->code.count = count;
    for (uint32_t i = 0; i < count; i++) {
        const tfc_nfa_instruction edge = forward->code.items[i];
        tfc_nfa_instruction back = {.opcode = edge.opcode, .next = i, .argument = edge.argument};
        if (edge.opcode == TFC_NFA_MATCH)
            backward->start = i;
        else if (edge.opcode == TFC_NFA_ASSERT)
            back.argument = mirrored(edge.argument);
        else if (edge.opcode != TFC_NFA_BYTE)
            back.opcode = TFC_NFA_JUMP;
        if ((edge.opcode >= TFC_NFA_JUMP && !add_branch(backward, edge.next, back)) ||
            (edge.opcode == TFC_NFA_SPLIT && !add_branch(backward, edge.argument, back)))
            return false;
    }
    return add_branch(backward, forward->start, (tfc_nfa_instruction){.opcode = TFC_NFA_MATCH});
}

static void assign_columns(tfc_automaton *a) {
    tfc_byte_set changes = {0}; /* The bytes that some set tells from the one before. */
    for (size_t i = 0; i < a->sets.count; i++) {
        const uint32_t *words = a->sets.items[i].words;
        for (size_t word = 0; word < TFC_COUNT_OF(changes.words); word++)
            changes.words[word] |= words[word] ^ (words[word] << 1 | (word > 0 ? words[word - 1] >> 31 : 0));
    }
    for (int byte = 1; byte < 256; byte++) {
        const bool is_new_kind = a->has_assertions && tfc_neighbour_of(byte) != tfc_neighbour_of(byte - 1);
        a->column_of[byte] = (uint8_t)(a->column_of[byte - 1] + (is_new_kind || tfc_set_has(&changes, byte)));
    }
    a->column_count = a->column_of[255] + 1;
}

/* Follows every path that takes no byte and does not need the text's start. */
static bool find_first_bytes(const tfc_automaton *a, tfc_byte_set *first, bool *may_be_empty) {
    const size_t count = a->forward.code.count;
    uint32_t *pending = tfc_calloc(count + 1, sizeof *pending);
    bool *is_seen = tfc_calloc(count, sizeof *is_seen);
    const bool has_memory = pending && is_seen;
    size_t depth = 0;
    if (has_memory)
        pending[depth++] = a->forward.start;
    while (depth > 0) {
        const uint32_t index = pending[--depth];
        const tfc_nfa_instruction step = a->forward.code.items[index];
        if (is_seen[index] || (step.opcode == TFC_NFA_ASSERT && step.argument == TFC_AT_TEXT_START))
            continue;
        is_seen[index] = true;
        *may_be_empty |= step.opcode == TFC_NFA_MATCH;
        if (step.opcode == TFC_NFA_SPLIT)
            pending[depth++] = step.argument;
        if (step.opcode == TFC_NFA_BYTE)
            for (size_t word = 0; word < TFC_COUNT_OF(first->words); word++)
                first->words[word] |= a->sets.items[step.argument].words[word];
        else if (step.opcode >= TFC_NFA_JUMP)
            pending[depth++] = step.next;
    }
    tfc_free(pending);
    tfc_free(is_seen);
    return has_memory;
}

TF_Code tfc_complete_automaton(tfc_automaton *a, TF_Status *status) {
    tfc_byte_set first = {0};
    bool may_be_empty = false;
    remove_jumps(&a->forward);
    if (!reverse(&a->forward, &a->backward) || !find_first_bytes(a, &first, &may_be_empty))
        return tfc_out_of_memory(status);
    assign_columns(a);

    int first_count = 0, common_count = 0;
    for (int byte = 0; byte < 256; byte++) {
        a->may_start[byte] = tfc_set_has(&first, byte);
        if (a->may_start[byte]) {
            a->only_start = first_count++ == 0 ? byte : -1;
            common_count += byte >= 'a' && byte <= 'z';
        }
    }
    a->is_anchored = first_count == 0 && !may_be_empty;
    /* Most text is lower-case letters, and a skip that stops at once costs more than it saves. */
    a->is_rare_start = first_count > 0 && common_count <= 3 && !may_be_empty;
    return TF_OK;
}

void tfc_automaton_free(tfc_automaton *automaton) {
    tfc_vector_free(&automaton->forward.code);
    tfc_vector_free(&automaton->backward.code);
    tfc_vector_free(&automaton->sets);
}
