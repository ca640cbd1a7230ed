/* A compiled pattern and its matchers. A search scans forward to the end of the match, back from there to its start,
 * and only then, and only if asked, looks for the groups in between. */
#include "compute/regex/regex.h"

#include "compute/regex/dfa.h"
#include "compute/regex/groups.h"
#include "compute/strings.h"

struct tfc_regex {
    tfc_object object;
    tfc_text pattern;
    size_t group_count;
    tfc_automaton automaton;
    tfc_mutex lock;
    tfc_matcher *idle; /* As many as have ever been in use at once. */
};

struct tfc_matcher {
    tfc_regex *regex;
    tfc_matcher *next_idle;
    tfc_meter meter;
    tfc_dfa dfa;
    tfc_group_finder groups;
};

static void finish_regex(tfc_object *object) {
    tfc_regex *regex = (tfc_regex *)object;
    for (tfc_matcher *matcher; (matcher = regex->idle); tfc_free(matcher)) {
        regex->idle = matcher->next_idle;
        tfc_dfa_free(&matcher->dfa);
        tfc_group_finder_free(&matcher->groups);
    }
    tfc_automaton_free(&regex->automaton);
    tfc_text_free(&regex->pattern);
}

static const tfc_object_class regex_class = {"regular expression", sizeof(tfc_regex), finish_regex};

static TF_Code compile(tfc_regex *regex, tfc_bytes pattern, TF_Status *status) {
    tfc_syntax syntax = {0};
    TF_Code code = tfc_parse_regex(pattern, &syntax, status);
    if (code == TF_OK)
        code = tfc_compile_regex(&syntax, &regex->automaton, status);
    regex->group_count = syntax.group_count;
    tfc_syntax_free(&syntax);
    TFC_TRY(code);
    TFC_TRY(tfc_complete_automaton(&regex->automaton, status));
    tfc_text_append_bytes(&regex->pattern, pattern);
    return regex->pattern.failed ? tfc_out_of_memory(status) : TF_OK;
}

TF_Code tfc_regex_new(tfc_bytes pattern, tfc_regex **out, TF_Status *status) {
    tfc_regex *regex = tfc_object_new(&regex_class);
    if (!regex)
        return tfc_out_of_memory(status);
    regex->lock = (tfc_mutex)TFC_MUTEX_INIT;
    if (compile(regex, pattern, status) != TF_OK) {
        tfc_object_release(regex);
        return tfc_add_context(status, "in the pattern '%.*s'", TFC_BYTES_ARGS(pattern));
    }
    *out = regex;
    return TF_OK;
}

tfc_bytes tfc_regex_pattern(const tfc_regex *regex) {
    return tfc_text_bytes(&regex->pattern);
}

size_t tfc_regex_group_count(const tfc_regex *regex) {
    return regex->group_count;
}

static void give_back(void *object) {
    tfc_matcher *matcher = object;
    tfc_regex *regex = matcher->regex;
    tfc_lock(&regex->lock);
    matcher->next_idle = regex->idle;
    regex->idle = matcher;
    tfc_unlock(&regex->lock);
    tfc_object_release(regex);
}

TF_Code tfc_regex_matcher(const tfc_call *k, tfc_regex *regex, tfc_matcher **out) {
    tfc_lock(&regex->lock);
    tfc_matcher *matcher = regex->idle;
    if (matcher)
        regex->idle = matcher->next_idle;
    tfc_unlock(&regex->lock);
    if (!matcher) {
        if (!(matcher = tfc_calloc(1, sizeof *matcher)))
            return tfc_out_of_memory(k->status);
        matcher->dfa.automaton = matcher->groups.automaton = &regex->automaton;
        matcher->dfa.meter = matcher->groups.meter = &matcher->meter;
    }
    matcher->regex = tfc_object_retain(regex);
    matcher->meter = (tfc_meter){.call = k};
    *out = matcher;
    return tfc_region_defer(k->scratch, give_back, matcher) ? TF_OK : tfc_out_of_memory(k->status);
}

TF_Code tfc_match_whole(tfc_matcher *matcher, tfc_bytes text, bool *matches) {
    size_t end;
    TFC_TRY(tfc_dfa_scan(&matcher->dfa, TFC_SCAN_LONGEST, text, 0, text.size, &end));
    *matches = end == text.size;
    return TF_OK;
}

TF_Code tfc_match_next(tfc_matcher *matcher, tfc_bytes text, size_t from, int group_count, tfc_bytes *groups) {
    size_t start = from, end;
    groups[0] = (tfc_bytes){0};
    TFC_TRY(tfc_dfa_scan(&matcher->dfa, TFC_SCAN_FIRST, text, from, text.size, &end));
    if (end == TFC_NO_MATCH)
        return TF_OK;
    if (end > from && !matcher->regex->automaton.is_anchored)
        TFC_TRY(tfc_dfa_scan(&matcher->dfa, TFC_SCAN_BACKWARD, text, end, from, &start));
    groups[0] = (tfc_bytes){text.data + start, end - start};
    return group_count > 1 ? tfc_find_groups(&matcher->groups, text, group_count, groups) : TF_OK;
}
