/* The reductions, softmax and layer normalisation of each instruction set, against plain loops in double precision. */
#include <math.h>

#include "floats.h"

enum { LONGEST = 83 }; /* Five of the widest vectors, and a tail. */

static floats around(size_t count, float centre, float spread) {
    floats x = random_floats(count, (uint32_t)count);
    for (size_t i = 0; i < count; i++)
        x.data[i] = centre + spread * x.data[i];
    return x;
}

static void expect_near(float got, double want, double scale) {
    if (isnan(want) ? !isnan(got) : !(fabs(got - want) <= 1e-5 * scale))
        fail_msg("%.9g, not %.9g", got, want);
}

static double fold_plainly(tfc_fold fold, size_t count, size_t step, const float *x) {
    double total = x[0];
    for (size_t i = 1; i < count; i++) {
        const double v = x[i * step];
        if (fold == TFC_FOLD_SUM || fold == TFC_FOLD_PRODUCT)
            total = fold == TFC_FOLD_SUM ? total + v : total * v;
        else if (isnan(v) || (fold == TFC_FOLD_MIN ? v < total : v > total))
            total = v;
    }
    return total;
}

static void check_folds(const tfc_reduction_kernels *kernels, size_t rows, size_t columns, size_t stride,
                        float centre) {
    const size_t count = (rows - 1) * stride + columns;
    const floats all[] = {around(count, centre, 0.1F), around(rows, 0, 1), around(columns, 0, 1), {0}};
    float *x = all[0].data, *across = all[1].data, *down = all[2].data;
    if (rows > 1)
        x[stride + columns * 2 / 3] = NAN;
    for (tfc_fold fold = 0; fold < TFC_FOLD_COUNT; fold++) {
        kernels->across[fold](rows, columns, x, across);
        kernels->down[fold](1, rows, columns, stride, x, down);
        for (size_t i = 0; i < rows + columns; i++) {
            const double want = i < rows ? fold_plainly(fold, columns, 1, x + i * columns)
                                         : fold_plainly(fold, rows, stride, x + i - rows);
            expect_near(i < rows ? across[i] : down[i - rows], want, fabs(want));
        }
    }
    free_floats(all);
}

static void folds_rows_and_columns(void **state) {
    (void)state;
    for (size_t index = 0; test_isa(index); index++)
        for (size_t n = 1; n <= LONGEST; n++) {
            check_folds(test_isa(index)->reduction, n * 7 % 37 + 1, n, n, 1);
            check_folds(test_isa(index)->reduction, 21, n, 600, -1);
        }
}

static void finds_the_first_extreme(void **state) {
    (void)state;
    for (size_t index = 0; test_isa(index); index++)
        for (size_t n = 2; n <= LONGEST; n++)
            for (size_t place = 1; place < n; place++) {
                const float sign = place % 2 ? 1 : -1;
                float *x = around(n, -5 * sign, 1).data;
                x[0] = NAN;
                x[place] = x[n - 1] = -sign;
                assert_int_equal(test_isa(index)->reduction->find_greatest(n, x, sign), place);
                guarded_free(x, n * sizeof *x);
            }
}

static void check_softmaxes(const tfc_normalization_kernels *kernels, size_t rows, size_t n) {
    const floats all[] = {around(rows * n, -200, 9), around(rows * n, 0, 1), around(rows * n, 0, 1), {0}};
    float *x = all[0].data, *y = all[1].data, *logs = all[2].data;
    kernels->softmax(rows, n, 0.5F, x, y);
    kernels->log_softmax(rows, n, x, logs);
    for (size_t first = 0; first < rows * n; first += n) {
        double sum = 0, scaled_sum = 0;
        for (size_t i = first; i < first + n; i++) {
            sum += exp((double)x[i]);
            scaled_sum += exp(0.5 * x[i]);
        }
        for (size_t i = first; i < first + n; i++) {
            expect_near(y[i], exp(0.5 * x[i]) / scaled_sum, y[i]);
            expect_near(logs[i], x[i] - log(sum), 1);
        }
    }
    free_floats(all);
}

static void check_layer_norm(const tfc_normalization_kernels *kernels, size_t rows, size_t n) {
    const floats all[] = {around(rows * n, 3, 2), around(rows * n, 3, 2), around(n, 1, 0.5F), around(n, 0, 1), {0}};
    float *x = all[0].data, *y = all[1].data, *gain = all[2].data, *bias = all[3].data;
    kernels->layer_norm(rows, n, 0.01F, gain, bias, y, y);
    for (size_t first = 0; first < rows * n; first += n) {
        double mean = fold_plainly(TFC_FOLD_SUM, n, 1, x + first) / (double)n, variance = 0;
        for (size_t i = 0; i < n; i++)
            variance += pow(x[first + i] - mean, 2) / (double)n;
        for (size_t i = 0; i < n; i++)
            expect_near(y[first + i], (x[first + i] - mean) / sqrt(variance + 0.01) * gain[i] + bias[i], 1);
    }
    free_floats(all);
}

static void normalizes_rows(void **state) {
    (void)state;
    for (size_t index = 0; test_isa(index); index++)
        for (size_t n = 1; n < 20000; n = n < LONGEST ? n + 1 : 3 * n) {
            check_softmaxes(test_isa(index)->normalization, n % 19 + 1, n);
            check_layer_norm(test_isa(index)->normalization, n % 19 + 1, n);
        }
}

static void sums_a_long_row_of_equal_terms(void **state) {
    (void)state;
    enum { LENGTH = 1 << 22 };
    float *x = guarded_new(LENGTH * sizeof *x);
    for (size_t index = 0; test_isa(index); index++) {
        for (size_t i = 0; i < LENGTH; i++)
            x[i] = i == 0 ? 1 : 0;
        test_isa(index)->normalization->softmax(1, LENGTH, 1, x, x);
        const double want = 1 / (exp(1) + LENGTH - 1);
        expect_near(x[1], want, want);
    }
    guarded_free(x, LENGTH * sizeof *x);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(folds_rows_and_columns),
        cmocka_unit_test(finds_the_first_extreme),
        cmocka_unit_test(normalizes_rows),
        cmocka_unit_test(sums_a_long_row_of_equal_terms),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
