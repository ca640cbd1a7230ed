/* Reflections make the matrix tridiagonal, and the implicit QR method with Wilkinson's shift makes that diagonal.
 * Columns are padded with zeros, so that every loop takes whole vectors. */
#include "ops/linalg/symmetric.h"

#include <math.h>

#include "compute/transpose_doubles.h"
#include "kernels/dispatch/vectorized.h"

enum { LANES = 8, MOST_SWEEPS_EACH = 30 }; /* Two sweeps for an eigenvalue are usual. */

/* Far below the largest element, which is scaled to about 1, but its square is still a normal number. */
#define NEGLIGIBLE 0x1p-450

typedef struct problem {
    size_t n, stride;
    double *a;               /* Whole, until column j holds the vector of the reflection that cleared it. */
    double *diagonal, *side; /* side[j] lies between rows j - 1 and j. */
    double *work;
    double *vectors; /* NULL if they are not wanted. */
} problem;

/* work = m * v, for the leading `size` rows and columns of m. */
TFC_VECTORIZED(multiply, (const problem *p, size_t size, const double *m, const double *v), (p, size, m, v)) {
    const size_t rows = tfc_round_up(size, LANES);
    double *work = p->work;
    memset(work, 0, rows * sizeof *work);
    for (size_t column = 0; column < size; column++, m += p->stride) {
        const double factor = v[column];
        TFC_EACH (i, rows)
            work[i] += m[i] * factor;
    }
    memset(work + size, 0, (rows - size) * sizeof *work);
}

/* m -= work * v' + share * v * work', likewise. */
TFC_VECTORIZED(subtract_products, (const problem *p, size_t size, double *m, const double *v, double share),
               (p, size, m, v, share)) {
    const size_t rows = tfc_round_up(size, LANES);
    const double *work = p->work;
    for (size_t column = 0; column < size; column++, m += p->stride) {
        const double of_work = v[column], of_v = share * work[column];
        TFC_EACH (i, rows)
            m[i] -= work[i] * of_work + v[i] * of_v;
    }
}

static double dot(size_t n, const double *x, const double *y) {
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += x[i] * y[i];
    return sum;
}

/* Clears a column above its side element, from both sides. The reflection is I - v * v'. */
static void clear_column(const problem *p, size_t j) {
    double *v = p->a + j * p->stride;
    const double last = v[j - 1], others = dot(j - 1, v, v);
    p->diagonal[j] = v[j];
    p->side[j] = last;
    const size_t kept = others > NEGLIGIBLE * NEGLIGIBLE ? j : 0;
    memset(v + kept, 0, (p->stride - kept) * sizeof *v);
    if (kept == 0)
        return;
    p->side[j] = -copysign(sqrt(others + last * last), last);
    v[j - 1] -= p->side[j];
    const double scale = 1 / sqrt(-p->side[j] * v[j - 1]);
    for (size_t i = 0; i < j; i++)
        v[i] *= scale;
    multiply(p, j, p->a, v);
    const double excess = dot(j, p->work, v) / 2;
    for (size_t i = 0; i < j; i++)
        p->work[i] -= excess * v[i];
    subtract_products(p, j, p->a, v, 1);
}

/* The product is made transposed, from the smallest reflection on, and then takes the place of the reflections. */
static void multiply_reflections(problem *p) {
    double *product = p->vectors;
    for (size_t j = 0; j < p->n; j++)
        product[j * p->stride + j] = 1;
    for (size_t j = 2; j < p->n; j++) {
        multiply(p, j, product, p->a + j * p->stride);
        subtract_products(p, j, product, p->a + j * p->stride, 0);
    }
    const ptrdiff_t bytes = (ptrdiff_t)(p->stride * sizeof(double));
    tfc_transpose_doubles(p->n, p->n, p->a, bytes, product, bytes);
    p->vectors = p->a;
}

/* Rotates rows and columns [first, last], of which no side element is negligible, chasing a bulge down them. */
TFC_VECTORIZED(sweep, (const problem *p, size_t first, size_t last), (p, first, last)) {
    double *d = p->diagonal, *side = p->side;
    const size_t rows = p->vectors ? tfc_round_up(p->n, LANES) : 0;
    const double gap = (d[last - 1] - d[last]) / 2, square = side[last] * side[last];
    const double shift = d[last] - square / (gap + copysign(sqrt(gap * gap + square), gap));
    double x = d[first] - shift, bulge = side[first + 1];
    for (size_t j = first; j < last && fabs(bulge) >= DBL_MIN; j++) {
        const double squares = x * x + bulge * bulge;
        const bool is_tiny = squares < NEGLIGIBLE * NEGLIGIBLE;
        const double length = is_tiny ? hypot(x, bulge) : sqrt(squares);
        const double inverse = is_tiny ? 1 / length : length * (1 / squares); /* This need not wait for the root. */
        const double c = x * inverse, s = bulge * inverse;
        const double turn = (d[j + 1] - d[j]) * s + 2 * side[j + 1] * c;
        if (j > first)
            side[j] = length;
        d[j] += s * turn;
        d[j + 1] -= s * turn;
        x = side[j + 1] = c * turn - side[j + 1];
        if (j + 1 < last) {
            bulge = s * side[j + 2];
            side[j + 2] *= c;
        }
        double *left = p->a + j * p->stride, *right = left + p->stride;
        TFC_EACH (i, rows) {
            const double old = left[i];
            left[i] = c * old + s * right[i];
            right[i] = c * right[i] - s * old;
        }
    }
}

static bool is_negligible(const problem *p, size_t j) {
    return fabs(p->side[j]) <= DBL_EPSILON / 2 * (fabs(p->diagonal[j - 1]) + fabs(p->diagonal[j])) + NEGLIGIBLE;
}

/* False if it does not converge. */
static bool diagonalize(const problem *p) {
    size_t sweeps_left = MOST_SWEEPS_EACH * p->n;
    for (size_t last = p->n - 1; last > 0;) {
        size_t first = last;
        while (first > 0 && !is_negligible(p, first))
            first--;
        p->side[first] = 0;
        if (first == last)
            last--;
        else if (sweeps_left-- > 0)
            sweep(p, first, last);
        else
            return false;
    }
    return true;
}

/* Returns the power of two that it has divided by. */
static double load(const problem *p, tfc_wide_matrix m) {
    double largest = DBL_MIN;
    for (size_t i = 0; i < p->n * p->n; i++)
        largest = TFC_MAX(largest, fabs(m.data[i]));
    const int exponent = TFC_MIN(ilogb(largest), -DBL_MIN_EXP); /* Its inverse must be a normal number too. */
    const double inverse = ldexp(1, -exponent);
    for (size_t j = 0; j < p->n; j++)
        for (size_t i = j; i < p->n; i++)
            p->a[j * p->stride + i] = p->a[i * p->stride + j] = m.data[j * p->n + i] * inverse;
    return ldexp(1, exponent);
}

/* Each eigenvalue goes to the place that the number of those before it gives. */
static void store(const problem *p, double scale, const tfc_matrix_job *job) {
    const double *values = p->diagonal;
    for (size_t j = 0; j < p->n; j++) {
        int place = 0;
        for (size_t i = 0; i < p->n; i++)
            place += i < j ? values[i] <= values[j] : values[i] < values[j];
        job->out[0].data[place] = values[j] * scale;
        if (p->vectors)
            memcpy(tfc_matrix_at(job->out[1], 0, place), p->vectors + j * p->stride, p->n * sizeof(double));
    }
}

TF_Code tfc_symmetric_qr_eigen(tfc_matrix_job *job) {
    const size_t n = (size_t)job->in[0].rows, stride = tfc_round_up(n, LANES), count = (2 * n + 3) * stride;
    double *memory = tfc_region_buffer(&job->memory, count, sizeof *memory);
    if (!memory)
        return tfc_out_of_memory(job->k->status);
    memset(memory, 0, count * sizeof *memory);
    problem p = {n, stride, .diagonal = memory, .side = memory + stride, .work = memory + 2 * stride};
    p.a = memory + 3 * stride;
    p.vectors = job->out[1].rows > 0 ? p.a + n * stride : NULL;
    const double scale = load(&p, job->in[0]);
    for (size_t j = n - 1; j > 0; j--)
        clear_column(&p, j);
    p.diagonal[0] = p.a[0];
    if (p.vectors)
        multiply_reflections(&p);
    if (!diagonalize(&p))
        return tfc_invalid(job->k, "the decomposition did not converge");
    store(&p, scale, job);
    return TF_OK;
}
