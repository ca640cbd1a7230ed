/* Where the string, text and ragged ops have no answer from TensorFlow to be held to, and numbers as text. */
#include "support/expect.h"

#include <float.h>

#include "base/number.h"

static void dense_variants_are_stacked(void **state) {
    (void)state;
    test_graph *g =
        test_graph_new("v = RaggedTensorToVariant batched_input=true () i32[2,3]{iota};"
                       "y = RaggedTensorFromVariant input_ragged_rank=-1 output_ragged_rank=0 Tvalues=i32 v");
    expect_run(g, "", "y", "i32[2,3]{iota}");
    test_graph_free(g);
}

static void offsets_come_with_narrow_splits(void **state) {
    (void)state;
    test_graph *g = test_graph_new("y = UnicodeDecodeWithOffsets input_encoding=\"UTF-8\" Tsplits=i32 \"\\xc3\\xa9z\"");
    expect_run(g, "", "y y:1 y:2", "i32{0,2} i32{233,122} i64{0,2}");
    test_graph_free(g);
}

static void ngrams_of_a_dense_tensor_shorten_its_last_axis(void **state) {
    (void)state;
    test_graph *g = test_graph_new("x = Placeholder dtype=str;"
                                   "y = TFText>NgramsStringJoin width=2 axis=-1 string_separator=\"-\" x ()");
    expect_run(g, "x=str[2,3]{a,b,c,d,e,f}", "y", "str[2,2]{\"a-b\",\"b-c\",\"d-e\",\"e-f\"}");
    expect_run(g, "x=str[2,1]{a,b}", "y", "str[2,0]");
    expect_run(g, "x=str[2,0]", "y", "str[2,0]");
    test_graph_free(g);
}

static void a_delimiter_that_never_moves_on_is_refused(void **state) {
    (void)state;
    test_graph *g = test_graph_new("y = RegexSplitWithOffsets str{ab} \"(a*)\" \"\"");
    expect_run_error(g, "", "y", TF_INVALID_ARGUMENT, "never end");
    test_graph_free(g);
}

static void a_model_that_is_no_flat_buffer_is_refused(void **state) {
    (void)state;
    test_graph *g = test_graph_new("m = Placeholder dtype=u8; y = FastWordpieceTokenizeWithOffsets str{a} m");
    expect_run_error(g, "m=u8[0]", "y", TF_INVALID_ARGUMENT, "not a FlatBuffer");
    expect_run_error(g, "m=u8[64]{255}", "y", TF_INVALID_ARGUMENT, "not a FlatBuffer");
    expect_run_error(g, "m=u8{8,0,0,0,4,0,4,0,4,0,0,0}", "y", TF_INVALID_ARGUMENT, "no trie");
    test_graph_free(g);
}

static void numbers_read_back_as_written(void **state) {
    (void)state;
    const double reals[] = {0.1, 0.1 + 0.2, -DBL_MAX, DBL_MIN};
    tfc_text text = {0};
    for (size_t i = 0; i < TFC_COUNT_OF(reals); i++) {
        double read;
        text.size = 0;
        tfc_text_append_double(&text, reals[i]);
        assert_true(tfc_parse_double(tfc_text_bytes(&text), &read) && read == reals[i]);
    }
    int64_t read;
    text.size = 0;
    tfc_text_append_int(&text, INT64_MIN);
    assert_true(tfc_parse_int64(tfc_text_bytes(&text), &read) && read == INT64_MIN);
    tfc_text_free(&text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dense_variants_are_stacked),
        cmocka_unit_test(offsets_come_with_narrow_splits),
        cmocka_unit_test(ngrams_of_a_dense_tensor_shorten_its_last_axis),
        cmocka_unit_test(a_delimiter_that_never_moves_on_is_refused),
        cmocka_unit_test(a_model_that_is_no_flat_buffer_is_refused),
        cmocka_unit_test(numbers_read_back_as_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
