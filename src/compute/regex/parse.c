/* Reads RE2's syntax. */
#include "base/number.h"
#include "base/utf8.h"
#include "compute/regex/regex.h"
#include "compute/regex/syntax.h"

enum {
    MAX_REPEAT = 1000, /* Also of the product of nested counts. */
    /* These stop a huge pattern early. Neither a term nor a range makes less than a quarter of an instruction. */
    MAX_ITEMS = 4 * TFC_MAX_REGEX_SIZE,
    MAX_NAMED_RANGES = 8 * TFC_MAX_REGEX_SIZE,
};

/* In the order of their letters. */
static const char flag_letters[] = "imsU";
enum { IGNORES_CASE = 1, MULTILINE = 2, DOT_TAKES_NEWLINE = 4, UNGREEDY = 8 };

/* An expression that a repetition may follow. */
typedef struct operand {
    uint32_t first_term;
    int copies; /* The largest product of nested counts within it. */
} operand;

/* The whole pattern, or what is within a pair of parentheses. */
typedef struct level {
    operand whole, last;
    uint32_t group;    /* 0 if it captures nothing. */
    uint8_t flags;     /* They last until the level ends. */
    uint8_t operands;  /* In the present branch, and not yet joined: at most 2. */
    bool has_branches; /* Before the present one. */
} level;

typedef struct parser {
    tfc_bytes pattern;
    size_t at, token; /* The next byte, and the start of what is being read. */
    level level;
    TFC_VECTOR(level) outer_levels;
    bool follows_repeat;
    bool lacks_name_end;      /* No ":]" is left, so there is no need to look again. */
    size_t named_ranges;      /* That named classes have added so far. */
    tfc_character_class word; /* What a group's name may hold, once one has needed more than ASCII. */
    tfc_syntax *out;
    TF_Status *status;
} parser;

int32_t tfc_regex_next_character(tfc_bytes text, size_t *offset) {
    const size_t start = *offset;
    const int32_t character = tfc_utf8_next(text, offset);
    if (character != TFC_MALFORMED)
        return character;
    const char *bytes = text.data + start;
    const bool is_surrogate = text.size - start >= 3 && (uint8_t)bytes[0] == 0xed &&
                              tfc_utf8_is_continuation(bytes[1]) && tfc_utf8_is_continuation(bytes[2]);
    *offset = start + (is_surrogate ? 3 : 1);
    return is_surrogate ? 0xd000 | (bytes[1] & 0x3f) << 6 | (bytes[2] & 0x3f) : TFC_MALFORMED;
}

/* ---- Reading ---- */

enum { END = -1 };

static int peek(const parser *p, size_t ahead) {
    return p->at + ahead < p->pattern.size ? (uint8_t)p->pattern.data[p->at + ahead] : END;
}

static bool accept(parser *p, const char *text) {
    size_t size = 0;
    for (; text[size]; size++)
        if (peek(p, size) != text[size])
            return false;
    p->at += size;
    return true;
}

/* Reads past the next `end`, and gives what came before it. False, with no change, if there is none. */
static bool accept_through(parser *p, const char *end, tfc_bytes *before) {
    const size_t start = p->at;
    for (; p->at < p->pattern.size; p->at++) {
        *before = (tfc_bytes){p->pattern.data + start, p->at - start};
        if (accept(p, end))
            return true;
    }
    p->at = start;
    return false;
}

/* The index of a byte within `letters`, or -1. */
static int index_in(const char *letters, int byte) {
    const char *found = byte > 0 && byte < 0x80 ? strchr(letters, byte) : NULL;
    return found ? (int)(found - letters) : -1;
}

static bool is_alphanumeric(int32_t c) {
    return (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

/* Reads at most `most` digits, and returns how many there were. A value past any code point may lose digits. */
static size_t accept_digits(parser *p, int base, size_t most, int32_t *value) {
    size_t count = 0;
    for (*value = 0; count < most && peek(p, 0) != END; count++, p->at++) {
        const int digit = (int)tfc_digit_value(p->pattern.data[p->at]);
        if (digit >= base)
            break;
        if (*value <= TFC_MAX_CODE_POINT)
            *value = *value * base + digit;
    }
    return count;
}

static TF_Code refuse(const parser *p, const char *what) {
    const tfc_bytes token = {p->pattern.data + p->token, p->at - p->token};
    return tfc_fail(p->status, TF_INVALID_ARGUMENT, "%s: %.*s", what, TFC_BYTES_ARGS(token));
}

/* ---- Terms ---- */

static TF_Code emit(parser *p, tfc_term term) {
    if (p->out->terms.count > MAX_ITEMS)
        return tfc_regex_too_large(p->status);
    return tfc_vector_push(&p->out->terms, term) ? TF_OK : tfc_out_of_memory(p->status);
}

/* Joins the last two operands, once it is clear that no repetition follows the second. */
static TF_Code join_operands(parser *p) {
    p->level.whole.copies = TFC_MAX(p->level.whole.copies, p->level.last.copies);
    if (p->level.operands < 2)
        return TF_OK;
    p->level.operands = 1;
    return emit(p, (tfc_term){.kind = TFC_TERM_SEQUENCE});
}

static TF_Code begin_operand(parser *p) {
    TFC_TRY(join_operands(p));
    p->level.operands++;
    p->level.last = (operand){.first_term = (uint32_t)p->out->terms.count, .copies = 1};
    return TF_OK;
}

static TF_Code emit_operand(parser *p, tfc_term term) {
    TFC_TRY(begin_operand(p));
    return emit(p, term);
}

static TF_Code emit_assertion(parser *p, tfc_assertion assertion) {
    return emit_operand(p, (tfc_term){.kind = TFC_TERM_ASSERTION, .assertion = assertion});
}

/* Makes an operand of the ranges that have been added from index `start` on. */
static TF_Code emit_class(parser *p, size_t start) {
    tfc_character_class *set = &p->out->characters;
    tfc_class_sort(set, start);
    if (set->failed)
        return tfc_out_of_memory(p->status);
    if (set->ranges.count > MAX_ITEMS)
        return tfc_regex_too_large(p->status);
    const size_t count = set->ranges.count - start;
    return emit_operand(p, (tfc_term){.kind = TFC_TERM_CLASS, .ranges = {(uint32_t)start, (uint32_t)count}});
}

static TF_Code emit_literal(parser *p, int32_t character) {
    const size_t start = p->out->characters.ranges.count;
    tfc_class_add(&p->out->characters, character, character);
    return emit_class(p, start);
}

/* ---- Characters and classes ---- */

static TF_Code read_literal(parser *p, int32_t *character) {
    *character = tfc_regex_next_character(p->pattern, &p->at);
    return *character == TFC_MALFORMED ? tfc_fail(p->status, TF_INVALID_ARGUMENT, "it is not valid UTF-8") : TF_OK;
}

/* One that may be escaped. The pattern has not ended. */
static TF_Code read_character(parser *p, int32_t *character) {
    if (!accept(p, "\\"))
        return read_literal(p, character);
    const int letter = peek(p, 0), control = index_in("afnrtv", letter);
    bool is_valid = false;
    if (letter >= '0' && letter <= '7') {
        is_valid = accept_digits(p, 8, 3, character) > 1 || letter == '0'; /* One digit is a back reference. */
    } else if (accept(p, "x{")) {
        is_valid = accept_digits(p, 16, SIZE_MAX, character) > 0 && accept(p, "}") && *character <= TFC_MAX_CODE_POINT;
    } else if (accept(p, "x")) {
        is_valid = accept_digits(p, 16, 2, character) == 2;
    } else if (letter != END) {
        TFC_TRY(read_literal(p, character));
        is_valid = control >= 0 || (letter < 0x80 && !is_alphanumeric(letter));
        if (control >= 0)
            *character = (uint8_t) "\a\f\n\r\t\v"[control];
    }
    return is_valid ? TF_OK : refuse(p, "invalid escape sequence");
}

static bool is_at_class_escape(const parser *p) {
    return peek(p, 0) == '\\' && index_in("dswpDSWP", peek(p, 1)) >= 0;
}

static TF_Code add_named_class(parser *p, bool (*add)(tfc_character_class *, tfc_bytes), tfc_bytes name,
                               bool is_negated) {
    tfc_character_class *set = &p->out->characters;
    const size_t start = set->ranges.count;
    if (!add(set, name))
        return refuse(p, "unknown character class");
    p->named_ranges += set->ranges.count - start;
    if (is_negated)
        tfc_class_negate(set, start);
    return p->named_ranges > MAX_NAMED_RANGES ? tfc_regex_too_large(p->status) : TF_OK;
}

static bool strip_caret(tfc_bytes *name) {
    if (name->size == 0 || name->data[0] != '^')
        return false;
    *name = (tfc_bytes){name->data + 1, name->size - 1};
    return true;
}

/* Such as \d, \PL or \p{^Greek}. */
static TF_Code read_class_escape(parser *p) {
    const char letter = (char)(peek(p, 1) | 0x20);
    const bool is_negated = letter != peek(p, 1);
    p->at += 2;
    if (letter != 'p')
        return add_named_class(p, tfc_class_add_ascii, (tfc_bytes){&letter, 1}, is_negated);
    tfc_bytes name = {p->pattern.data + p->at, peek(p, 0) != END};
    if (!accept(p, "{"))
        p->at += name.size;
    else if (!accept_through(p, "}", &name))
        return refuse(p, "missing }");
    const bool has_caret = strip_caret(&name);
    return add_named_class(p, tfc_class_add_unicode, name, is_negated != has_caret);
}

/* Such as [:alpha:]. Without its end, the bracket is an ordinary character. */
static bool accept_posix_name(parser *p, tfc_bytes *name) {
    if (p->lacks_name_end || !accept(p, "[:"))
        return false;
    p->lacks_name_end = !accept_through(p, ":]", name);
    if (p->lacks_name_end)
        p->at -= 2;
    return !p->lacks_name_end;
}

static TF_Code read_class_item(parser *p) {
    tfc_bytes name;
    if (peek(p, 0) == END)
        return refuse(p, "missing ]");
    if (is_at_class_escape(p))
        return read_class_escape(p);
    if (accept_posix_name(p, &name)) {
        const bool is_negated = strip_caret(&name);
        return name.size > 1 ? add_named_class(p, tfc_class_add_ascii, name, is_negated)
                             : refuse(p, "unknown character class");
    }
    int32_t first = 0;
    TFC_TRY(read_character(p, &first));
    int32_t last = first;
    if (peek(p, 1) != ']' && peek(p, 1) != END && accept(p, "-"))
        TFC_TRY(read_character(p, &last));
    if (last < first)
        return refuse(p, "a range runs backwards");
    tfc_class_add(&p->out->characters, first, last);
    return p->out->characters.ranges.count > MAX_NAMED_RANGES ? tfc_regex_too_large(p->status) : TF_OK;
}

/* What follows a [. */
static TF_Code read_class(parser *p) {
    const size_t start = p->out->characters.ranges.count;
    const bool is_negated = accept(p, "^");
    do
        TFC_TRY(read_class_item(p));
    while (!accept(p, "]"));
    if (is_negated)
        tfc_class_negate(&p->out->characters, start);
    return emit_class(p, start);
}

static TF_Code emit_dot(parser *p) {
    tfc_character_class *set = &p->out->characters;
    const size_t start = set->ranges.count;
    if (!(p->level.flags & DOT_TAKES_NEWLINE))
        tfc_class_add(set, '\n', '\n');
    tfc_class_negate(set, start);
    return emit_class(p, start);
}

/* Anything that starts with a backslash, or a plain character. */
static TF_Code read_escape_or_literal(parser *p) {
    static const tfc_assertion assertions[] = {TFC_AT_TEXT_START, TFC_AT_TEXT_END, TFC_AT_WORD_EDGE,
                                               TFC_AT_NO_WORD_EDGE};
    const int assertion = peek(p, 0) == '\\' ? index_in("AzbB", peek(p, 1)) : -1;
    int32_t character;
    if (assertion >= 0) {
        p->at += 2;
        return emit_assertion(p, assertions[assertion]);
    }
    if (accept(p, "\\C"))
        return emit_operand(p, (tfc_term){.kind = TFC_TERM_ANY_BYTE});
    if (accept(p, "\\Q")) {
        while (peek(p, 0) != END && !accept(p, "\\E")) {
            TFC_TRY(read_literal(p, &character));
            TFC_TRY(emit_literal(p, character));
        }
        return TF_OK;
    }
    if (is_at_class_escape(p)) {
        const size_t start = p->out->characters.ranges.count;
        TFC_TRY(read_class_escape(p));
        return emit_class(p, start);
    }
    TFC_TRY(read_character(p, &character));
    return emit_literal(p, character);
}

/* ---- Repetition ---- */

/* A number with a leading zero, or of ten digits, is no count. */
static bool accept_count(parser *p, int16_t *count) {
    const bool starts_with_zero = peek(p, 0) == '0';
    int32_t value;
    const size_t digits = accept_digits(p, 10, 10, &value);
    *count = (int16_t)TFC_MIN(value, MAX_REPEAT + 1);
    return digits == 1 || (digits > 1 && digits < 10 && !starts_with_zero);
}

/* A brace that starts none of {n}, {n,} and {n,m} is an ordinary character. */
static bool accept_repeat(parser *p, tfc_repeat *repeat) {
    const int sign = peek(p, 0);
    *repeat = (tfc_repeat){.least = sign == '+', .most = sign == '?' ? 1 : TFC_UNBOUNDED};
    if (accept(p, "*") || accept(p, "+") || accept(p, "?"))
        return true;
    if (accept(p, "{") && accept_count(p, &repeat->least)) {
        if (accept(p, ",}"))
            return true;
        repeat->most = repeat->least;
        if ((!accept(p, ",") || accept_count(p, &repeat->most)) && accept(p, "}"))
            return true;
    }
    p->at = p->token;
    return false;
}

/* Whether it means *, + or ?. */
static bool is_uncounted(tfc_repeat repeat) {
    return repeat.most == TFC_UNBOUNDED ? repeat.least <= 1 : repeat.least == 0 && repeat.most == 1;
}

static TF_Code emit_repeat(parser *p, tfc_repeat repeat) {
    repeat.is_lazy = accept(p, "?") != ((p->level.flags & UNGREEDY) != 0);
    repeat.flags = p->level.flags & (uint8_t)~UNGREEDY;
    if (p->follows_repeat)
        return refuse(p, "a repetition follows another");
    if (p->level.operands == 0)
        return refuse(p, "there is nothing to repeat");
    const int count = repeat.most == TFC_UNBOUNDED ? repeat.least : repeat.most;
    p->level.last.copies *= TFC_MAX(count, 1);
    if (count < repeat.least || p->level.last.copies > MAX_REPEAT)
        return refuse(p, "invalid count of repetitions");
    if (repeat.most == 0) {
        p->out->terms.count = p->level.last.first_term;
        return emit(p, (tfc_term){.kind = TFC_TERM_EMPTY});
    }
    if (repeat.least == 1 && repeat.most == 1)
        return TF_OK;

    /* RE2 reads (?:x+)? and its kin as x*, which shows in what an x that may be empty captures. */
    tfc_term *inner = &p->out->terms.items[p->out->terms.count - 1];
    if (inner->kind != TFC_TERM_REPEAT || !is_uncounted(inner->repeat) || !is_uncounted(repeat) ||
        inner->repeat.is_lazy != repeat.is_lazy || inner->repeat.flags != repeat.flags)
        return emit(p, (tfc_term){.kind = TFC_TERM_REPEAT, .repeat = repeat});
    inner->repeat.least = TFC_MIN(inner->repeat.least, repeat.least);
    if (repeat.most == TFC_UNBOUNDED)
        inner->repeat.most = TFC_UNBOUNDED;
    return TF_OK;
}

/* ---- Branches and groups ---- */

static TF_Code end_branch(parser *p) {
    if (p->level.operands == 0)
        TFC_TRY(emit_operand(p, (tfc_term){.kind = TFC_TERM_EMPTY}));
    TFC_TRY(join_operands(p));
    if (p->level.has_branches)
        TFC_TRY(emit(p, (tfc_term){.kind = TFC_TERM_CHOICE}));
    p->level.has_branches = true;
    p->level.operands = 0;
    return TF_OK;
}

static TF_Code open_level(parser *p, uint32_t group, uint8_t flags) {
    TFC_TRY(begin_operand(p));
    if (p->outer_levels.count > MAX_ITEMS)
        return tfc_regex_too_large(p->status);
    if (!tfc_vector_push(&p->outer_levels, p->level))
        return tfc_out_of_memory(p->status);
    p->level = (level){.whole = p->level.last, .group = group, .flags = flags};
    return TF_OK;
}

static TF_Code close_level(parser *p) {
    if (p->outer_levels.count == 0)
        return refuse(p, "no group is open");
    TFC_TRY(end_branch(p));
    const level inner = p->level;
    p->level = p->outer_levels.items[--p->outer_levels.count];
    p->level.last = inner.whole;
    return inner.group ? emit(p, (tfc_term){.kind = TFC_TERM_GROUP, .group = inner.group}) : TF_OK;
}

static bool may_be_in_name(parser *p, int32_t character) {
    if (character < 0x80)
        return character == '_' || is_alphanumeric(character);
    if (p->word.ranges.count == 0) {
        static const char categories[][3] = {"L", "Nl", "Nd", "Mn", "Mc", "Pc"};
        for (size_t i = 0; i < TFC_COUNT_OF(categories); i++)
            tfc_class_add_unicode(&p->word, tfc_bytes_of(categories[i]));
        tfc_class_sort(&p->word, 0);
    }
    const tfc_code_range *range = tfc_find_code_range(p->word.ranges.items, p->word.ranges.count, character);
    return range && range->first <= character;
}

/* Nothing here refers to a group by its name, so it is only checked. */
static TF_Code read_group_name(parser *p) {
    tfc_bytes name;
    bool is_valid = accept_through(p, ">", &name) && name.size > 0;
    for (size_t at = 0; is_valid && at < name.size;)
        is_valid = may_be_in_name(p, tfc_regex_next_character(name, &at));
    if (p->word.failed)
        return tfc_out_of_memory(p->status);
    return is_valid ? TF_OK : refuse(p, "invalid name of a group");
}

static uint8_t accept_flags(parser *p) {
    uint8_t flags = 0;
    for (int index; (index = index_in(flag_letters, peek(p, 0))) >= 0; p->at++)
        flags |= (uint8_t)(1 << index);
    return flags;
}

/* What follows a (. */
static TF_Code read_opening(parser *p) {
    const bool looks_behind = accept(p, "?<=") || accept(p, "?<!");
    if (looks_behind || accept(p, "?=") || accept(p, "?!"))
        return refuse(p, "RE2's syntax has no lookaround");
    if (accept(p, "?P<")) {
        TFC_TRY(read_group_name(p));
    } else if (accept(p, "?")) {
        uint8_t flags = p->level.flags | accept_flags(p);
        if (accept(p, "-")) {
            const uint8_t cleared = accept_flags(p);
            if (!cleared)
                return refuse(p, "invalid flags");
            flags &= (uint8_t)~cleared;
        }
        if (accept(p, ":"))
            return open_level(p, 0, flags);
        p->level.flags = flags;
        return accept(p, ")") ? TF_OK : refuse(p, "invalid flags");
    }
    return open_level(p, ++p->out->group_count, p->level.flags);
}

static TF_Code read_token(parser *p) {
    const bool is_multiline = p->level.flags & MULTILINE;
    switch (p->pattern.data[p->at++]) {
    case '(':
        return read_opening(p);
    case ')':
        return close_level(p);
    case '|':
        return end_branch(p);
    case '[':
        return read_class(p);
    case '.':
        return emit_dot(p);
    case '^':
        return emit_assertion(p, is_multiline ? TFC_AT_LINE_START : TFC_AT_TEXT_START);
    case '$':
        return emit_assertion(p, is_multiline ? TFC_AT_LINE_END : TFC_AT_TEXT_END);
    default:
        p->at--;
        return read_escape_or_literal(p);
    }
}

static TF_Code read_pattern(parser *p) {
    while (p->at < p->pattern.size) {
        p->token = p->at;
        p->out->characters.ignores_case = p->level.flags & IGNORES_CASE;
        tfc_repeat repeat;
        const bool is_repeat = accept_repeat(p, &repeat);
        TFC_TRY(is_repeat ? emit_repeat(p, repeat) : read_token(p));
        p->follows_repeat = is_repeat;
    }
    if (p->outer_levels.count > 0)
        return tfc_fail(p->status, TF_INVALID_ARGUMENT, "missing )");
    return end_branch(p);
}

TF_Code tfc_parse_regex(tfc_bytes pattern, tfc_syntax *out, TF_Status *status) {
    parser p = {.pattern = pattern, .out = out, .status = status};
    const TF_Code code = read_pattern(&p);
    tfc_vector_free(&p.outer_levels);
    tfc_vector_free(&p.word.ranges);
    return code;
}

void tfc_syntax_free(tfc_syntax *syntax) {
    tfc_vector_free(&syntax->terms);
    tfc_vector_free(&syntax->characters.ranges);
}
