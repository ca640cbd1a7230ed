/* Thompson's construction, from terms to the forward program. */
#include "base/map.h"
#include "base/utf8.h"
#include "compute/regex/automaton.h"

/* Instruction 0 fails, so no fragment starts there. It also takes the writes of a compiler that has failed. */
enum { NOWHERE = 0, RECENT_SETS = 256 };

/* The code of one operand. While it is the last, it is all the code from `first` on. */
typedef struct fragment {
    uint32_t first, entry;
    uint32_t exit; /* The instruction whose `next` is still to be set. */
    uint32_t size_before;
    bool may_be_empty;
} fragment;

/* It remembers a failure, so that only the end of each term needs a check. */
typedef struct compiler {
    tfc_automaton *out;
    uint32_t size; /* About as many instructions as RE2 would have made. */
    uint32_t recent_sets[RECENT_SETS];
    bool lacks_memory;
} compiler;

static bool has_failed(const compiler *c) {
    return c->lacks_memory || c->size > TFC_MAX_REGEX_SIZE;
}

static tfc_nfa_instruction *at(const compiler *c, uint32_t index) {
    return &c->out->forward.code.items[index];
}

static uint32_t code_size(const compiler *c) {
    return (uint32_t)c->out->forward.code.count;
}

static uint32_t emit(compiler *c, tfc_nfa_opcode opcode, uint32_t next, uint32_t argument) {
    const tfc_nfa_instruction instruction = {.opcode = (uint8_t)opcode, .next = next, .argument = argument};
    c->size += opcode != TFC_NFA_JUMP;
    c->lacks_memory |= !tfc_vector_push(&c->out->forward.code, instruction);
    return c->lacks_memory ? NOWHERE : code_size(c) - 1;
}

static fragment single(uint32_t instruction, bool may_be_empty) {
    return (fragment){.entry = instruction, .exit = instruction, .may_be_empty = may_be_empty};
}

/* Where paths meet. It is followed by no instruction yet. */
static uint32_t emit_join(compiler *c) {
    return emit(c, TFC_NFA_JUMP, NOWHERE, 0);
}

/* ---- Characters ---- */

static void add_bytes(tfc_byte_set *set, int first, int last) {
    for (int byte = first; byte <= last; byte++)
        set->words[byte >> 5] |= 1U << (byte & 31);
}

/* RE2 has a branch for each range, and takes both cases of an ASCII letter with one. */
static uint32_t count_ranges(tfc_byte_set set) {
    const uint32_t letters = (1U << 27) - 2;
    if ((set.words['A' >> 5] & letters) == (set.words['a' >> 5] & letters))
        set.words['A' >> 5] &= ~letters;
    uint32_t count = 0, carry = 0;
    for (size_t i = 0; i < TFC_COUNT_OF(set.words); carry = set.words[i++] >> 31)
        count += (uint32_t)__builtin_popcount(set.words[i] & ~(set.words[i] << 1 | carry));
    return count;
}

static uint32_t emit_bytes(compiler *c, const tfc_byte_set *set, uint32_t next) {
    uint32_t *recent = &c->recent_sets[tfc_hash(set, sizeof *set, 0) % RECENT_SETS];
    if (*recent >= c->out->sets.count || memcmp(&c->out->sets.items[*recent], set, sizeof *set) != 0) {
        *recent = (uint32_t)c->out->sets.count;
        c->lacks_memory |= !tfc_vector_push(&c->out->sets, *set);
    }
    c->size += TFC_MAX(count_ranges(*set), 1U) - 1;
    return emit(c, TFC_NFA_BYTE, next, *recent);
}

static uint32_t emit_byte_range(compiler *c, int first, int last, uint32_t next) {
    tfc_byte_set set = {0};
    add_bytes(&set, first, last);
    return emit_bytes(c, &set, next);
}

/* A class becomes a tree over the bytes of UTF-8, in which each byte picks a block of code points. */
typedef struct class_builder {
    compiler *c;
    const tfc_code_range *ranges;
    size_t count;
    uint32_t any_tail[4]; /* The code that takes so many continuation bytes and then leaves, once it is made. */
} class_builder;

static uint32_t any_tail(class_builder *b, int length) {
    if (b->any_tail[length] == NOWHERE && length > 0) {
        b->any_tail[length] = emit_byte_range(b->c, 0x80, 0xbf, any_tail(b, length - 1));
        at(b->c, b->any_tail[length])->is_shared = true;
    }
    return b->any_tail[length];
}

static uint32_t either(compiler *c, uint32_t a, uint32_t b) {
    return a == NOWHERE ? b : b == NOWHERE ? a : emit(c, TFC_NFA_SPLIT, a, b);
}

/* The code for the members within `wanted` of the block that starts at `base`. Its first byte is `mark` plus the number
 * of a smaller block, and `tail` bytes follow. */
static uint32_t emit_block(class_builder *b, int32_t base, tfc_code_range wanted, int mark, int tail) {
    const int bits = 6 * tail;
    tfc_byte_set whole_blocks = {0};
    bool has_whole_blocks = false;
    uint32_t entry = NOWHERE;
    const tfc_code_range *range;
    for (int32_t from = wanted.first; (range = tfc_find_code_range(b->ranges, b->count, from));) {
        from = TFC_MAX(from, range->first);
        if (from > wanted.last)
            break;
        const int32_t first = from >> bits << bits, last = first + (1 << bits) - 1;
        const int byte = mark + ((first - base) >> bits);
        if (from == first && TFC_MIN(range->last, wanted.last) >= last) {
            add_bytes(&whole_blocks, byte, byte);
            has_whole_blocks = true;
        } else {
            const tfc_code_range part = {from, TFC_MIN(last, wanted.last)};
            entry = either(b->c, entry, emit_byte_range(b->c, byte, byte, emit_block(b, first, part, 0x80, tail - 1)));
        }
        from = last + 1;
    }
    return has_whole_blocks ? either(b->c, emit_bytes(b->c, &whole_blocks, any_tail(b, tail)), entry) : entry;
}

static fragment emit_class(compiler *c, const tfc_code_range *ranges, size_t count) {
    static const struct {
        tfc_code_range code_points;
        uint8_t mark, first_lead, last_lead;
    } lengths[] = {{{0, 0x7f}, 0, 0, 0x7f},
                   {{0x80, 0x7ff}, 0xc0, 0xc2, 0xdf},
                   {{0x800, 0xffff}, 0xe0, 0xe0, 0xef},
                   {{0x10000, TFC_MAX_CODE_POINT}, 0xf0, 0xf0, 0xf4}};
    if (count > 0 && ranges[count - 1].last < 0x80) {
        tfc_byte_set set = {0};
        for (size_t i = 0; i < count; i++)
            add_bytes(&set, ranges[i].first, ranges[i].last);
        return single(emit_bytes(c, &set, NOWHERE), false);
    }
    /* A class that has all but some of ASCII takes overlong forms too, as in RE2. */
    const bool is_lenient =
        count > 0 && ranges[count - 1].first <= 0x80 && ranges[count - 1].last == TFC_MAX_CODE_POINT;
    class_builder b = {.c = c, .ranges = ranges, .count = count, .any_tail = {emit_join(c)}};
    uint32_t entry = NOWHERE;
    for (int tail = 3; tail >= 0; tail--) {
        const uint32_t branch =
            is_lenient && tail > 0
                ? emit_byte_range(c, lengths[tail].first_lead, lengths[tail].last_lead, any_tail(&b, tail))
                : emit_block(&b, 0, lengths[tail].code_points, lengths[tail].mark, tail);
        const bool splits = branch != NOWHERE && entry != NOWHERE;
        entry = either(c, branch, entry);
        at(c, entry)->splits_off_ascii |= splits;
    }
    if (entry == NOWHERE)
        entry = emit_bytes(c, &(tfc_byte_set){0}, b.any_tail[0]);
    /* Without a branch, the instruction that was made first is the only one to leave, and the join can be left out. */
    bool has_branch = has_failed(c);
    for (uint32_t i = b.any_tail[0]; i < code_size(c) && !has_branch; i++)
        has_branch = at(c, i)->opcode == TFC_NFA_SPLIT;
    if (!has_branch)
        at(c, b.any_tail[0])->opcode = TFC_NFA_FAIL;
    return (fragment){.entry = entry, .exit = b.any_tail[0] + !has_branch};
}

/* ---- Operators ---- */

static fragment sequence(compiler *c, fragment a, fragment b) {
    at(c, a.exit)->next = b.entry;
    a.exit = b.exit;
    a.may_be_empty &= b.may_be_empty;
    return a;
}

static uint32_t emit_branch(compiler *c, uint32_t more, uint32_t enough, bool is_lazy) {
    return is_lazy ? emit(c, TFC_NFA_SPLIT, enough, more) : emit(c, TFC_NFA_SPLIT, more, enough);
}

static fragment optional(compiler *c, fragment a, bool is_lazy) {
    const uint32_t exit = emit_join(c);
    at(c, a.exit)->next = exit;
    return (fragment){.entry = emit_branch(c, a.entry, exit, is_lazy), .exit = exit, .may_be_empty = true};
}

static fragment loop(compiler *c, fragment a, bool may_skip, bool is_lazy) {
    const uint32_t exit = emit_join(c), again = emit_branch(c, a.entry, exit, is_lazy);
    at(c, a.exit)->next = again;
    at(c, a.entry)->is_shared = at(c, again)->is_shared = true;
    a.exit = exit;
    if (!may_skip)
        return a;
    /* An empty pass could not come back to a branch that was also the entry, and so would lose its priority. */
    return a.may_be_empty ? optional(c, a, is_lazy) : (fragment){.entry = again, .exit = exit, .may_be_empty = true};
}

/* Appends a copy of the code from a.first to `end`. */
static fragment duplicate(compiler *c, fragment a, uint32_t end) {
    const uint32_t shift = code_size(c) - a.first;
    c->lacks_memory |= !tfc_vector_reserve(&c->out->forward.code, (size_t)end + shift);
    if (c->lacks_memory)
        return a;
    for (uint32_t i = a.first; i < end; i++) {
        tfc_nfa_instruction *copy = at(c, i + shift);
        *copy = *at(c, i);
        copy->next += shift;
        if (copy->opcode == TFC_NFA_SPLIT)
            copy->argument += shift;
    }
    c->out->forward.code.count = end + shift;
    a.entry += shift;
    a.exit += shift;
    return a;
}

/* x{2,} is xx+, and x{2,4} is xx(x(x)?)?. They are built from the right, and the original is used last. */
static fragment repeat(compiler *c, fragment a, tfc_repeat how) {
    const int count = how.most == TFC_UNBOUNDED ? TFC_MAX(how.least, 1) : how.most;
    const uint32_t end = code_size(c);
    c->size += (uint32_t)(count - 1) * (c->size - a.size_before);
    fragment rest = a;
    for (int i = count - 1; i >= 0 && !has_failed(c); i--) {
        const fragment copy = i > 0 ? duplicate(c, a, end) : a;
        rest = i == count - 1 ? copy : sequence(c, copy, rest);
        if (how.most == TFC_UNBOUNDED && i == count - 1)
            rest = loop(c, rest, how.least == 0, how.is_lazy);
        else if (i >= how.least)
            rest = optional(c, rest, how.is_lazy);
    }
    return rest;
}

static bool is_private(const compiler *c, uint32_t index, tfc_nfa_opcode opcode) {
    return at(c, index)->opcode == opcode && !at(c, index)->is_shared;
}

/* Among the branches at `choice`, finds one that starts with the same bytes as the instruction `wanted`, and that only
 * branches with other bytes follow. Those cannot match the same text, so their order does not matter. */
static uint32_t find_twin(const compiler *c, uint32_t choice, uint32_t wanted) {
    enum { MOST_BRANCHES = 256 };
    const tfc_byte_set *set = &c->out->sets.items[at(c, wanted)->argument];
    for (int i = 0; i < MOST_BRANCHES; i++, choice = at(c, choice)->next) {
        const bool has_more = is_private(c, choice, TFC_NFA_SPLIT);
        const uint32_t branch = has_more ? at(c, choice)->argument : choice;
        if (!is_private(c, branch, TFC_NFA_BYTE))
            break;
        const tfc_byte_set *other = &c->out->sets.items[at(c, branch)->argument];
        if (memcmp(set, other, sizeof *set) == 0)
            return branch;
        uint32_t common = 0;
        for (size_t word = 0; word < TFC_COUNT_OF(set->words); word++)
            common |= set->words[word] & other->words[word];
        if (common || !has_more)
            break;
    }
    return NOWHERE;
}

/* Branches share the bytes that they start with, so a list of words becomes a trie. */
static fragment choice(compiler *c, fragment a, fragment b) {
    if (at(c, a.exit)->opcode != TFC_NFA_JUMP)
        a = sequence(c, a, single(emit_join(c), true));
    if (has_failed(c))
        return a;
    at(c, b.exit)->next = a.exit;
    uint32_t parent = NOWHERE, old = a.entry, new = b.entry;
    for (uint32_t twin; is_private(c, new, TFC_NFA_BYTE) && (twin = find_twin(c, old, new)) != NOWHERE;) {
        at(c, new)->opcode = TFC_NFA_FAIL;
        c->size--;
        parent = twin;
        old = at(c, twin)->next;
        new = at(c, new)->next;
    }
    const uint32_t split = emit(c, TFC_NFA_SPLIT, old, new);
    *(parent == NOWHERE ? &a.entry : &at(c, parent)->next) = split;
    a.may_be_empty |= b.may_be_empty;
    return a;
}

static fragment capture(compiler *c, fragment a, uint32_t group) {
    const fragment open = single(emit(c, TFC_NFA_SAVE, NOWHERE, 2 * group), true);
    const fragment close = single(emit(c, TFC_NFA_SAVE, NOWHERE, 2 * group + 1), true);
    return sequence(c, sequence(c, open, a), close);
}

/* `operands` are those of the term, if it has any. */
static fragment compile_term(compiler *c, const tfc_syntax *syntax, const tfc_term *term, const fragment *operands) {
    switch (term->kind) {
    case TFC_TERM_EMPTY:
        c->size++;
        return single(emit(c, TFC_NFA_JUMP, NOWHERE, 0), true);
    case TFC_TERM_CLASS:
        return emit_class(c, syntax->characters.ranges.items + term->ranges.start, term->ranges.count);
    case TFC_TERM_ANY_BYTE:
        return single(emit_byte_range(c, 0, 0xff, NOWHERE), false);
    case TFC_TERM_ASSERTION:
        c->out->has_assertions = true;
        return single(emit(c, TFC_NFA_ASSERT, NOWHERE, term->assertion), true);
    case TFC_TERM_GROUP:
        return capture(c, operands[0], term->group);
    case TFC_TERM_REPEAT:
        return repeat(c, operands[0], term->repeat);
    case TFC_TERM_SEQUENCE:
        return sequence(c, operands[0], operands[1]);
    default:
        return choice(c, operands[0], operands[1]);
    }
}

TF_Code tfc_compile_regex(const tfc_syntax *syntax, tfc_automaton *out, TF_Status *status) {
    compiler c = {.out = out};
    TFC_VECTOR(fragment) stack = {0};
    emit(&c, TFC_NFA_FAIL, NOWHERE, 0);
    for (size_t i = 0; i < syntax->terms.count && !has_failed(&c); i++) {
        const tfc_term *term = &syntax->terms.items[i];
        if (!tfc_vector_reserve(&stack, stack.count + 1)) {
            c.lacks_memory = true;
            break;
        }
        const size_t operand_count = term->kind >= TFC_TERM_SEQUENCE ? 2 : term->kind >= TFC_TERM_GROUP;
        stack.count -= operand_count;
        fragment *top = &stack.items[stack.count++];
        if (operand_count == 0)
            *top = (fragment){.first = code_size(&c), .size_before = c.size};
        const fragment result = compile_term(&c, syntax, term, top);
        top->entry = result.entry;
        top->exit = result.exit;
        top->may_be_empty = result.may_be_empty;
    }
    if (stack.count == 1 && !has_failed(&c))
        out->forward.start = sequence(&c, stack.items[0], single(emit(&c, TFC_NFA_MATCH, NOWHERE, 0), true)).entry;
    tfc_vector_free(&stack);
    if (c.lacks_memory)
        return tfc_out_of_memory(status);
    return has_failed(&c) ? tfc_regex_too_large(status) : TF_OK;
}
