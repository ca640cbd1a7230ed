/* Regular expressions at sizes that op cases cannot reach, and under threads, interruption and lack of memory. */
#include "support/expect.h"

#include <pthread.h>

#include "compute/regex/regex.h"
#include "compute/strings.h"

typedef struct {
    TF_Status status;
    tfc_region scratch;
    tfc_interruption interruption;
    tfc_call call;
    tfc_regex *regex;
    tfc_matcher *matcher;
    tfc_bytes groups[TFC_REGEX_GROUPS];
} search;

static TF_Code lend_matcher(search *s) {
    s->call = (tfc_call){.scratch = &s->scratch, .interruption = &s->interruption, .status = &s->status};
    return tfc_regex_matcher(&s->call, s->regex, &s->matcher);
}

static TF_Code open_search(search *s, tfc_bytes pattern) {
    *s = (search){0};
    TFC_TRY(tfc_regex_new(pattern, &s->regex, &s->status));
    return lend_matcher(s);
}

static void close_search(search *s) {
    tfc_region_free(&s->scratch);
    tfc_object_release(s->regex);
    tfc_status_clear(&s->status);
}

static void append_copies(tfc_text *text, const char *piece, int count) {
    for (int i = 0; i < count; i++)
        tfc_text_append_bytes(text, tfc_bytes_of(piece));
}

static void expect_group(const search *s, int group, const tfc_text *text, size_t start, size_t size) {
    assert_ptr_equal(s->groups[group].data, text->data + start);
    assert_int_equal(s->groups[group].size, size);
}

static void a_list_of_ten_thousand_words_finds_each_and_no_other(void **state) {
    (void)state;
    enum { WORDS = 10000, STRIDE = 7919 };
    tfc_text pattern = {0}, text = {0};
    for (int i = 0; i < WORDS; i++)
        tfc_text_printf(&pattern, "%sw%d", i ? "|" : "\\b(", i * STRIDE % WORDS * 2);
    tfc_text_printf(&pattern, ")\\b");
    search s;
    assert_int_equal(open_search(&s, tfc_text_bytes(&pattern)), TF_OK);
    for (int number = 0; number < 2 * WORDS; number += 7) {
        text.size = 0;
        tfc_text_printf(&text, "ww0 w%d.", number);
        assert_int_equal(tfc_match_next(s.matcher, tfc_text_bytes(&text), 0, 2, s.groups), TF_OK);
        if (number % 2)
            assert_null(s.groups[0].data);
        else
            expect_group(&s, 1, &text, 4, text.size - 5);
    }
    close_search(&s);
    tfc_text_free(&pattern);
    tfc_text_free(&text);
}

static void groups_are_found_in_matches_of_any_length(void **state) {
    (void)state;
    search s;
    assert_int_equal(open_search(&s, tfc_bytes_of("(\\w+?\\s?)+(x)?\\b(!|!!)")), TF_OK);
    for (int words = 1; words <= 100000; words *= 10) {
        tfc_text text = {0};
        append_copies(&text, "..", 1);
        append_copies(&text, "ab ", words);
        append_copies(&text, "cd!!", 1);
        assert_int_equal(tfc_match_next(s.matcher, tfc_text_bytes(&text), 0, 4, s.groups), TF_OK);
        expect_group(&s, 0, &text, 2, text.size - 3);
        expect_group(&s, 1, &text, text.size - 3, 1);
        assert_null(s.groups[2].data);
        expect_group(&s, 3, &text, text.size - 2, 1);
        tfc_text_free(&text);
    }
    close_search(&s);
}

/* Its automaton has a million states, and a random text meets a new one at almost every byte. */
static const char many_states[] = "[ab]*a[ab]{19}c";

static tfc_text random_letters(size_t count) {
    tfc_text text = {0};
    for (uint32_t seed = 1; text.size < count; seed = seed * 1664525 + 1013904223)
        tfc_text_append(&text, seed >> 31 ? "a" : "b", 1);
    return text;
}

static void *search_with_own_matcher(void *regex) {
    search s = {.regex = tfc_object_retain(regex)};
    tfc_text text = random_letters(40000);
    append_copies(&text, "c", 1);
    bool is_right = lend_matcher(&s) == TF_OK, matches = false;
    for (char letter = 'a'; is_right && letter <= 'b'; letter++) {
        text.data[text.size - 21] = letter;
        is_right = tfc_match_whole(s.matcher, tfc_text_bytes(&text), &matches) == TF_OK && matches == (letter == 'a');
    }
    close_search(&s);
    tfc_text_free(&text);
    return is_right ? regex : NULL;
}

static void threads_share_a_pattern_whose_states_outgrow_their_budget(void **state) {
    (void)state;
    search s;
    assert_int_equal(open_search(&s, tfc_bytes_of(many_states)), TF_OK);
    pthread_t threads[3];
    for (size_t i = 0; i < TFC_COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, search_with_own_matcher, s.regex), 0);
    for (size_t i = 0; i < TFC_COUNT_OF(threads); i++) {
        void *result;
        pthread_join(threads[i], &result);
        assert_non_null(result);
    }
    close_search(&s);
}

static void a_long_search_can_be_cancelled(void **state) {
    (void)state;
    search s;
    assert_int_equal(open_search(&s, tfc_bytes_of(many_states)), TF_OK);
    const atomic_bool is_cancelled = true;
    s.interruption.is_cancelled = &is_cancelled;
    tfc_text text = random_letters(100000);
    assert_int_equal(tfc_match_next(s.matcher, tfc_text_bytes(&text), 0, 1, s.groups), TF_CANCELLED);
    tfc_text_free(&text);
    close_search(&s);
}

static void depth_is_no_limit_and_size_is(void **state) {
    (void)state;
    tfc_text pattern = {0};
    append_copies(&pattern, "(b|", 50000);
    append_copies(&pattern, "a", 1);
    append_copies(&pattern, ")+", 50000);
    search s;
    assert_int_equal(open_search(&s, tfc_text_bytes(&pattern)), TF_OK);
    assert_int_equal(tfc_match_next(s.matcher, tfc_bytes_of("cabc"), 0, 2, s.groups), TF_OK);
    assert_true(tfc_bytes_equal(s.groups[1], tfc_bytes_of("ab")));
    close_search(&s);

    pattern.size = 0;
    append_copies(&pattern, "(?:abcdefghij){1000}", 70);
    assert_int_equal(open_search(&s, tfc_text_bytes(&pattern)), TF_INVALID_ARGUMENT);
    expect_error(&s.status, TF_INVALID_ARGUMENT, "too large");
    close_search(&s);
    tfc_text_free(&pattern);
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    const tfc_bytes pattern = tfc_bytes_of("(?i)(?P<é>[^\\p{Greek}x]{2,3}|ab|ac)*?(é|.)\\b!");
    for (size_t nth = 1;; nth++) {
        search s;
        tfc_fail_allocation(nth);
        TF_Code code = open_search(&s, pattern);
        if (code == TF_OK)
            code = tfc_match_next(s.matcher, tfc_bytes_of("λλabcd!"), 0, 3, s.groups);
        const bool was_reached = tfc_fail_allocation(0) == 0;
        if (code == TF_OK)
            assert_true(tfc_bytes_equal(s.groups[1], tfc_bytes_of("abc")));
        else
            assert_true(was_reached && code == TF_RESOURCE_EXHAUSTED);
        close_search(&s);
        if (!was_reached)
            break;
    }
}

static void a_pattern_is_compiled_once_for_all_shapes(void **state) {
    (void)state;
    test_graph *g = test_graph_new("x = Placeholder dtype=str; y = StaticRegexFullMatch pattern=\"\\\\pL{1,100}\" x");
    const size_t before = tfc_bytes_asked();
    expect_run(g, "x=str{\"a\"}", "y", "bool{1}");
    const size_t between = tfc_bytes_asked();
    expect_run(g, "x=str{\"a\",\"1\"}", "y", "bool{1,0}");
    assert_true(tfc_bytes_asked() - between < (between - before) / 10);
    test_graph_free(g);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_list_of_ten_thousand_words_finds_each_and_no_other),
        cmocka_unit_test(groups_are_found_in_matches_of_any_length),
        cmocka_unit_test(threads_share_a_pattern_whose_states_outgrow_their_budget),
        cmocka_unit_test(a_long_search_can_be_cancelled),
        cmocka_unit_test(depth_is_no_limit_and_size_is),
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(a_pattern_is_compiled_once_for_all_shapes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
