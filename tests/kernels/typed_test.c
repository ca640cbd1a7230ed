/* The double, integer and half kernels of each instruction set, against plain arithmetic. */
#include <math.h>
#include <stdbool.h>

#include "harness.h"
#include "tensor/half.h"

enum { MOST_COLUMNS = 35, MOST_DEPTH = 9, A_STRIDE = 3 };

/* Small whole numbers, so that doubles add up exactly in any order. The words are scaled until they wrap. */
static void check_row_products(const tfc_typed_kernels *kernels, size_t n, size_t depth) {
    const size_t b_stride = n + 1, b_count = depth * b_stride - 1, wrapping = 1000003;
    double a[MOST_DEPTH * A_STRIDE], *b = guarded_new(b_count * sizeof *b), *c = guarded_new(n * sizeof *c);
    uint32_t x[MOST_DEPTH * A_STRIDE], *y = guarded_new(b_count * sizeof *y), *z = guarded_new(n * sizeof *z);
    for (size_t i = 0; i < depth * A_STRIDE; i++)
        a[i] = x[i] = (uint32_t)((i + 1) * wrapping);
    for (size_t i = 0; i < b_count; i++)
        b[i] = y[i] = (uint32_t)(i * i % 1009);
    for (size_t j = 0; j < n; j++)
        c[j] = z[j] = (uint32_t)j;
    kernels->add_double_row(n, depth, a, A_STRIDE, b, b_stride, c);
    kernels->add_word_row(n, depth, x, A_STRIDE, y, b_stride, z);
    for (size_t j = 0; j < n; j++) {
        uint64_t want = j;
        for (size_t k = 0; k < depth; k++)
            want += (uint64_t)x[k * A_STRIDE] * y[k * b_stride + j];
        assert_true(c[j] == (double)want);
        assert_int_equal(z[j], (uint32_t)want);
    }
    guarded_free(b, b_count * sizeof *b);
    guarded_free(c, n * sizeof *c);
    guarded_free(y, b_count * sizeof *y);
    guarded_free(z, n * sizeof *z);
}

static void rows_are_multiplied_at_every_length(void **state) {
    (void)state;
    for (size_t index = 0; test_isa(index); index++)
        for (size_t n = 1; n <= MOST_COLUMNS; n++)
            for (size_t depth = 1; depth <= MOST_DEPTH; depth++)
                check_row_products(test_isa(index)->typed, n, depth);
}

static bool is_same(float a, float b) {
    return isnan(a) ? isnan(b) : a == b && signbit(a) == signbit(b);
}

/* Every half, and the floats halfway to its neighbour, where the rounding rule shows. */
static void check_halves(const tfc_typed_kernels *kernels) {
    const size_t count = 1 << 16, with_tail = count + 3;
    uint16_t *halves = guarded_new(with_tail * sizeof *halves);
    float *floats = guarded_new(with_tail * sizeof *floats);
    for (size_t i = 0; i < count; i++)
        halves[i] = (uint16_t)i;
    assert_int_equal(kernels->widen_halves(with_tail, halves, floats), count);
    for (size_t i = 0; i < count; i++) {
        assert_true(is_same(floats[i], tfc_half_to_float((uint16_t)i)));
        floats[i] = (floats[i] + floats[i + 1]) / 2;
    }
    assert_int_equal(kernels->narrow_to_halves(with_tail, floats, halves), count);
    for (size_t i = 0; i < count; i++)
        assert_true(is_same(tfc_half_to_float(halves[i]), tfc_half_to_float(tfc_float_to_half(floats[i]))));
    guarded_free(halves, with_tail * sizeof *halves);
    guarded_free(floats, with_tail * sizeof *floats);
}

static void halves_convert_as_in_plain_c(void **state) {
    (void)state;
    for (size_t index = 0; test_isa(index); index++)
        if (test_isa(index)->typed->widen_halves)
            check_halves(test_isa(index)->typed);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_are_multiplied_at_every_length),
        cmocka_unit_test(halves_convert_as_in_plain_c),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
