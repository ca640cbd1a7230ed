/* Arithmetic on symbolic sizes, against the same arithmetic on numbers. */
#include "ir/symbols.h"

#include "support/expect.h"

static tfc_symbols symbols;
static int64_t batch, length;

static int set_up(void **state) {
    (void)state;
    symbols = (tfc_symbols){0};
    batch = tfc_feed_dimension(&symbols, 0, 0);
    length = tfc_feed_dimension(&symbols, 0, 1);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    tfc_symbols_free(&symbols);
    return 0;
}

static int64_t plus(int64_t a, int64_t b) {
    return tfc_combine_sizes(&symbols, TFC_SIZE_ADD, a, b);
}

static int64_t times(int64_t a, int64_t b) {
    return tfc_combine_sizes(&symbols, TFC_SIZE_MULTIPLY, a, b);
}

static int64_t over(int64_t a, int64_t b) {
    return tfc_combine_sizes(&symbols, TFC_SIZE_FLOOR_DIVIDE, a, b);
}

static bool passes_guards(int64_t batch_size, int64_t length_size, int64_t values[TFC_MOST_SYMBOLS]) {
    return tfc_evaluate_symbols(&symbols, &TFC_SHAPE(batch_size, length_size), values);
}

static void equal_sizes_get_one_symbol(void **state) {
    (void)state;
    assert_int_equal(times(times(batch, 12), times(32, length)), times(384, times(length, batch)));
    assert_int_equal(times(batch, plus(length, 1)), plus(batch, times(batch, length)));
    assert_int_equal(over(times(times(batch, length), 384), times(length, 12)), times(batch, 32));
    assert_int_equal(plus(over(plus(length, -1), 2), 1), over(plus(length, 1), 2));
    assert_int_equal(tfc_combine_sizes(&symbols, TFC_SIZE_MINIMUM, plus(length, 3), length), length);
    assert_int_equal(plus(plus(length, 5), times(length, -1)), 5);
    assert_int_not_equal(times(over(length, 2), 2), length);
}

static void what_is_unknown_or_too_large_gives_nothing(void **state) {
    (void)state;
    assert_int_equal(plus(batch, TFC_UNKNOWN_ELEMENT), TFC_UNKNOWN_ELEMENT);
    assert_int_equal(times(times(batch, 1 << 20), 1 << 20), TFC_UNKNOWN_ELEMENT);
    assert_int_equal(over(batch, 0), TFC_UNKNOWN_ELEMENT);
    assert_int_equal(tfc_combine_dims(&symbols, TFC_SIZE_ADD, batch, TFC_UNKNOWN), TFC_UNKNOWN);
}

static void guards_refuse_what_was_not_assumed(void **state) {
    (void)state;
    static int64_t values[TFC_MOST_SYMBOLS];
    times(batch, length);
    assert_true(passes_guards(0, 9, values));
    assert_false(passes_guards(1 << 16, 1 << 16, values)); /* The product would wrap around in the graph. */
    over(length, batch);
    assert_false(passes_guards(0, 9, values));
    assert_true(tfc_assume_equal(&symbols, times(batch, 3), length));
    assert_true(passes_guards(3, 9, values));
    assert_false(passes_guards(3, 8, values));
    assert_false(tfc_assume_equal(&symbols, plus(batch, 1), batch));
}

static int64_t on_numbers(tfc_size_op op, int64_t a, int64_t b) {
    const int64_t quotient = b > 0 ? (a - (a % b + b) % b) / b : 0;
    const int64_t results[] = {a + b, a - b, a * b, quotient, a < b ? a : b, a > b ? a : b};
    return results[op];
}

static void random_expressions_have_their_values(void **state) {
    enum { ROUNDS = 2000, SIZES = 12, FIRST_COMPUTED = 5 };
    static int64_t values[TFC_MOST_SYMBOLS];
    uint32_t seed = 1;
    int compared = 0;
    for (int round = 0; round < ROUNDS; round++) {
        tear_down(state);
        set_up(state);
        int64_t sizes[SIZES] = {batch, length, 2, 3, -5}, numbers[SIZES] = {round % 7, round % 11, 2, 3, -5};
        for (int i = FIRST_COMPUTED; i < SIZES; i++) {
            seed = seed * 1664525U + 1013904223U;
            const tfc_size_op op = (tfc_size_op)((seed >> 8) % (TFC_SIZE_MAXIMUM + 1));
            const int a = (int)(seed >> 16) % i, b = (int)(seed >> 24) % i;
            sizes[i] = tfc_combine_sizes(&symbols, op, sizes[a], sizes[b]);
            numbers[i] =
                sizes[i] == TFC_UNKNOWN_ELEMENT ? 0 : on_numbers(op, numbers[a] % INT32_MAX, numbers[b] % INT32_MAX);
        }
        for (int i = FIRST_COMPUTED; i < SIZES && passes_guards(numbers[0], numbers[1], values); i++) {
            if (sizes[i] == TFC_UNKNOWN_ELEMENT)
                continue;
            assert_int_equal(tfc_size_value(values, sizes[i]), numbers[i]);
            assert_true(numbers[i] >= 0 || !tfc_size_is_never_negative(&symbols, sizes[i]));
            compared++;
        }
    }
    assert_true(compared > 2 * ROUNDS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(equal_sizes_get_one_symbol, set_up, tear_down),
        cmocka_unit_test_setup_teardown(what_is_unknown_or_too_large_gives_nothing, set_up, tear_down),
        cmocka_unit_test_setup_teardown(guards_refuse_what_was_not_assumed, set_up, tear_down),
        cmocka_unit_test_setup_teardown(random_expressions_have_their_values, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
