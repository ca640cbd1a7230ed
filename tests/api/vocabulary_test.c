/* Lookup tables that are filled from text files, as users save them. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/expect.h"

typedef struct reading {
    const char *dtypes, *columns, *query;
} reading;

static const reading words = {"key_dtype=str value_dtype=i64", "key_index=-2 value_index=-1",
                              "str{\"one\",\" caf\\xc3\\xa9 \",\"last\",\"other\"} i64[]{-1}"};
static const reading pairs = {"key_dtype=str value_dtype=f32", "key_index=2 value_index=0 delimiter=\",\"",
                              "str{\"a\",\"b\"} 0.0"};

/* Gives `values`, or if they are NULL fails with `code` and those words. */
static void check(reading how, const char *contents, const char *values, TF_Code code, const char *message) {
    char path[] = "vocabulary [1] XXXXXX", text[512];
    FILE *file = fdopen(mkstemp(path), "w");
    assert_non_null(file);
    fputs(contents, file);
    assert_int_equal(fclose(file), 0);
    snprintf(text, sizeof text,
             "t = HashTableV2 %s; InitializeTableFromTextFileV2 %s t \"%s\"; y = LookupTableFindV2 t %s", how.dtypes,
             how.columns, path, how.query);
    test_graph *g = test_graph_new(text);
    bool is_right = values ? run_gives(g, "", "y", values) : run_fails(g, "", "y", code, message);
    test_graph_free(g);
    unlink(path);
    assert_true(is_right);
}

static void expect_values(reading how, const char *contents, const char *values) {
    check(how, contents, values, TF_OK, "");
}

static void expect_refusal(reading how, const char *contents, TF_Code code, const char *message) {
#ifdef TFC_ON_REFERENCE
    message = "";
#endif
    check(how, contents, NULL, code, message);
}

static void lines_end_in_any_usual_way(void **state) {
    (void)state;
    expect_values(words, "one\n café \nlast\n", "i64{0,1,2,-1}");
    expect_values(words, "one\n café \nlast", "i64{0,1,2,-1}");
    expect_values(words, "one\r\n café \r\nlast\r\n", "i64{0,1,2,-1}");
}

static void columns_are_parsed(void **state) {
    (void)state;
    expect_values(pairs, "1.5,,a\n -2e1 ,x,b,more\n", "f32{1.5,-20}");
    reading reversed = {"key_dtype=i64 value_dtype=str", "key_index=-1 value_index=-2 offset=10 vocab_size=2",
                        "i64{10,11,12} \"?\""};
    expect_values(reversed, "a\nb\n\nc\n", "str{\"a\",\"b\",\"?\"}");
}

static void faults_are_named(void **state) {
    (void)state;
    expect_refusal(words, "one\n\nlast\n", TF_INVALID_ARGUMENT, "line 2: it is empty");
    expect_refusal(words, "one\ntwo\none\n", TF_FAILED_PRECONDITION, "entry 3 of 3 repeats");
    expect_refusal(words, "", TF_OUT_OF_RANGE, "no entries");
    expect_refusal(pairs, "1;;a\n", TF_INVALID_ARGUMENT, "line 1: it has 1 of the 3 columns");
    expect_refusal(pairs, "weight,,word\n1,,a\n", TF_INVALID_ARGUMENT, "weight");
    reading sized = {words.dtypes, "key_index=-2 value_index=-1 vocab_size=3", words.query};
    expect_refusal(sized, "one\ntwo\n", TF_INVALID_ARGUMENT, "only 2 lines");
}

/* TensorFlow misreads or refuses all of these. */
static void what_editors_add_is_understood(void **state) {
    (void)state;
#ifdef TFC_ON_REFERENCE
    skip();
#endif
    expect_values(words, "\xef\xbb\xbfone\nlast\n", "i64{0,-1,1,-1}");
    expect_values(words, "one\r\nlast\r\n\r\n", "i64{0,-1,1,-1}");
    expect_refusal(words, "\xff\xfeo", TF_INVALID_ARGUMENT, "UTF-16");
    expect_refusal(words, "one\rlast\r", TF_INVALID_ARGUMENT, "carriage returns");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_end_in_any_usual_way),
        cmocka_unit_test(columns_are_parsed),
        cmocka_unit_test(faults_are_named),
        cmocka_unit_test(what_editors_add_is_understood),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
