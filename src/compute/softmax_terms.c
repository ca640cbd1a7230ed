/* Folds keep several lanes, because the compiler may not reorder them. */
#include "compute/softmax_terms.h"

#include <math.h>

#include "compute/arithmetic.h"

enum { LANES = 16 };

/* Once it has met a NaN it may or may not keep it. The row's sum will. */
TFC_INLINE double step(bool finds_peak, double total, double x) {
    return finds_peak ? TFC_MAX(x, total) : total + x;
}

TFC_INLINE double fold(bool finds_peak, size_t n, const double *x) {
    double total = finds_peak ? -HUGE_VAL : 0;
    if (TFC_TYPE_KERNELS && n >= 2 * LANES) {
        double lanes[LANES];
        memcpy(lanes, x, sizeof lanes);
        for (n -= LANES, x += LANES; n >= LANES; n -= LANES, x += LANES)
            for (size_t i = 0; i < LANES; i++)
                lanes[i] = step(finds_peak, lanes[i], x[i]);
        for (size_t i = 0; i < LANES; i++)
            total = step(finds_peak, total, lanes[i]);
    }
    for (size_t i = 0; i < n; i++)
        total = step(finds_peak, total, x[i]);
    return total;
}

TFC_VECTORIZED(shift_rows, (size_t rows, size_t length, const double *x, double *y), (rows, length, x, y)) {
    for (; rows > 0; rows--, x += length, y += length) {
        const double peak = fold(true, length, x);
        TFC_EACH (i, length)
            y[i] = x[i] - peak;
    }
}

TFC_VECTORIZED(sum_rows, (size_t rows, size_t length, const double *x, double *sums), (rows, length, x, sums)) {
    for (size_t row = 0; row < rows; row++)
        sums[row] = fold(false, length, x + row * length);
}

void tfc_sum_double_rows(size_t rows, size_t length, const double *x, double *sums) {
    sum_rows(rows, length, x, sums);
}

void tfc_find_softmax_terms(const tfc_isa *isa, size_t rows, size_t length, const double *logits,
                            tfc_softmax_terms terms) {
    shift_rows(rows, length, logits, terms.shifted);
    tfc_map_doubles(isa, TFC_F32_EXP, exp, rows * length, terms.shifted, terms.weights);
    sum_rows(rows, length, terms.weights, terms.sums);
}

TFC_VECTORIZED(normalize, (size_t rows, size_t n, bool is_log, const double *sums, double *y),
               (rows, n, is_log, sums, y)) {
    for (size_t row = 0; row < rows; row++, y += n) {
        const double sum = is_log ? log(sums[row]) : sums[row];
        if (is_log)
            TFC_EACH (i, n)
                y[i] -= sum;
        else
            TFC_EACH (i, n)
                y[i] /= sum;
    }
}

void tfc_softmax_doubles(const tfc_isa *isa, size_t rows, size_t length, const double *x, double *y,
                         double *log_workspace) {
    double sums[TFC_SOFTMAX_GROUP];
    tfc_find_softmax_terms(isa, rows, length, x, (tfc_softmax_terms){y, log_workspace ? log_workspace : y, sums});
    normalize(rows, length, log_workspace != NULL, sums, y);
}
