/* The square root, logarithm and exponential of a matrix. */
#include <math.h>

#include "ops/linalg/matrices.h"

/* A power series of a matrix whose norm is at most SMALL reaches double precision within TERMS terms. */
#define SMALL 0.125
enum { TERMS = 18, MAX_ROOTS = 64 };

/* The 1-norm of a - shift * I. */
static double distance(tfc_wide_matrix a, double shift) {
    double largest = 0;
    for (int column = 0; column < a.columns; column++) {
        double sum = 0;
        for (int row = 0; row < a.rows; row++) {
            const double complex z = tfc_matrix_get(a, row, column) - (row == column ? shift : 0);
            const double square = creal(z) * creal(z) + cimag(z) * cimag(z); /* One that vanishes does not matter. */
            sum += square < INFINITY ? sqrt(square) : cabs(z);
        }
        largest = fmax(largest, sum);
    }
    return largest;
}

static void scale(tfc_wide_matrix a, int exponent) {
    for (size_t i = 0; i < (size_t)a.rows * (size_t)a.columns << a.is_complex; i++)
        a.data[i] = ldexp(a.data[i], exponent);
}

/* Overwrites x with the sum of coefficients[i] * x^i. By Paterson and Stockmeyer's method, that is a short series in a
 * power of x, whose coefficients are sums of the lower powers. */
static TF_Code sum_series(tfc_matrix_job *job, const double coefficients[TERMS], tfc_wide_matrix x) {
    enum { GROUP = 3 };
    _Static_assert(TERMS % GROUP == 0, "the groups are whole");
    tfc_wide_matrix square, cube, sums[2];
    TFC_TRY(tfc_new_matrix(job, x.rows, x.rows, &square));
    TFC_TRY(tfc_new_matrix(job, x.rows, x.rows, &cube));
    TFC_TRY(tfc_new_matrix(job, x.rows, x.rows, &sums[0]));
    TFC_TRY(tfc_new_matrix(job, x.rows, x.rows, &sums[1]));
    TFC_TRY(tfc_matrix_multiply(job, x, "N", x, "N", square));
    TFC_TRY(tfc_matrix_multiply(job, square, "N", x, "N", cube));
    for (int first = TERMS - GROUP; first >= 0; first -= GROUP) {
        const tfc_wide_matrix sum = sums[first / GROUP % 2], higher = sums[1 - first / GROUP % 2];
        for (size_t i = 0; i < (size_t)x.rows * (size_t)x.rows << x.is_complex; i++)
            sum.data[i] = coefficients[first + 1] * x.data[i] + coefficients[first + 2] * square.data[i];
        if (first + GROUP < TERMS)
            TFC_TRY(tfc_matrix_add_product(job, higher, "N", cube, "N", sum));
        tfc_matrix_add_to_diagonal(sum, coefficients[first]);
    }
    tfc_matrix_copy(x, sums[0]);
    return TF_OK;
}

/* Scales down, sums the series, and squares back up. */
static TF_Code exponential(tfc_matrix_job *job) {
    tfc_wide_matrix x = job->in[0], result = job->out[0];
    if (tfc_spread_nan(job, x))
        return TF_OK;
    int squarings = (int)fmin(fmax(ceil(log2(distance(x, 0) / SMALL)), 0), 2 * DBL_MAX_EXP);
    double coefficients[TERMS] = {1};
    for (int i = 1; i < TERMS; i++)
        coefficients[i] = coefficients[i - 1] / i;
    scale(x, -squarings);
    TFC_TRY(sum_series(job, coefficients, x));
    tfc_matrix_copy(result, x);
    for (int i = 0; i < squarings; i++) {
        TFC_TRY(tfc_matrix_multiply(job, x, "N", x, "N", result));
        tfc_matrix_copy(x, result);
    }
    return TF_OK;
}

const tfc_op tfc_op_MatrixExponential = TFC_MATRIX_OP(tfc_square_shape, exponential);

/* ---- By way of the Schur form A = Q * T * Q', where T is upper triangular: f(A) = Q * f(T) * Q'. ---- */

typedef TF_Code (*triangular_function)(tfc_matrix_job *job, tfc_wide_matrix t);

/* C's own product is a call, which takes care over infinities. */
static inline double complex times(double complex a, double complex b) {
    return __builtin_complex(creal(a) * creal(b) - cimag(a) * cimag(b), creal(a) * cimag(b) + cimag(a) * creal(b));
}

/* So is its quotient, which also takes care over sizes whose squares are out of range. */
static inline double complex over(double complex a, double complex b) {
    const double square = creal(b) * creal(b) + cimag(b) * cimag(b);
    return square > 0x1p-500 && square < 0x1p500 ? times(a, conj(b) * (1 / square)) : a / b;
}

/* Multiplies two lines of `count` elements by the unitary [[c, i s], [i s, c]]. */
static void rotate(int count, ptrdiff_t step, double *first, double *second, double c, double s) {
    double complex *x = (double complex *)first, *y = (double complex *)second;
    for (int i = 0; i < count; i++, x += step, y += step) {
        const double complex old = *x;
        *x = c * old + s * __builtin_complex(-cimag(*y), creal(*y));
        *y = c * *y + s * __builtin_complex(-cimag(old), creal(old));
    }
}

/* The real form is several times quicker to find. It has a block [[a, b], [c, a]] with b * c < 0 for each pair of
 * complex eigenvalues, and one rotation makes that triangular. */
static void make_form_complex(tfc_wide_matrix t, tfc_wide_matrix q) {
    const int n = t.rows;
    for (ptrdiff_t i = (ptrdiff_t)n * n - 1; i >= 0; i--) {
        ((double complex *)t.data)[i] = t.data[i];
        ((double complex *)q.data)[i] = q.data[i];
    }
    for (int j = 0; j + 1 < n; j++) {
        const double above = sqrt(fabs(*tfc_matrix_at(t, j, j + 1))), below = sqrt(fabs(*tfc_matrix_at(t, j + 1, j)));
        if (below == 0)
            continue;
        const double length = hypot(above, below), c = above / length, s = below / length;
        rotate(n - j, n, tfc_matrix_at(t, j, j), tfc_matrix_at(t, j + 1, j), c, -s);
        rotate(j + 2, 1, tfc_matrix_at(t, 0, j), tfc_matrix_at(t, 0, j + 1), c, s);
        rotate(n, 1, tfc_matrix_at(q, 0, j), tfc_matrix_at(q, 0, j + 1), c, s);
        tfc_matrix_set(t, j + 1, j, 0);
    }
}

static TF_Code apply_to_schur_form(tfc_matrix_job *job, triangular_function apply) {
    tfc_wide_matrix t = job->in[0], q, product;
    if (tfc_spread_nan(job, t))
        return TF_OK;
    double *reals, *values;
    TFC_TRY(tfc_new_matrix(job, t.rows, t.rows, &q));
    TFC_TRY(tfc_new_matrix(job, t.rows, t.rows, &product));
    TFC_TRY(tfc_new_reals(job, 2 * t.rows, &values));
    TFC_TRY(tfc_new_reals(job, t.rows, &reals));
    const bool is_real = !tfc_dtype_is(job->k->in[0]->dtype, TFC_COMPLEXES);
    if (is_real)
        tfc_matrix_pack_real_parts(t);
    tfc_workspace work = TFC_WORKSPACE_QUERY;
    do {
        if (is_real)
            job->lapack->dgees("V", "N", NULL, &t.rows, t.data, &t.stride, &(int){0}, values, reals, q.data, &q.stride,
                               work.data, &work.size, NULL, &work.info, 1, 1);
        else
            job->lapack->zgees("V", "N", NULL, &t.rows, t.data, &t.stride, &(int){0}, values, q.data, &q.stride,
                               work.data, &work.size, reals, NULL, &work.info, 1, 1);
    } while (tfc_grant_workspace(job, &work));
    TFC_TRY(tfc_workspace_result(job, &work));
    if (is_real)
        make_form_complex(t, q);
    TFC_TRY(apply(job, t));
    TFC_TRY(tfc_matrix_multiply(job, q, "N", t, "N", product));
    return tfc_matrix_multiply(job, product, "N", q, "C", job->out[0]);
}

/* Solves R * R = T a column at a time, from the diagonal upward. */
static void take_root(tfc_wide_matrix t) {
    for (int j = 0; j < t.rows; j++) {
        double complex *column = (double complex *)tfc_matrix_at(t, 0, j);
        column[j] = csqrt(column[j]);
        for (int i = j - 1; i >= 0; i--) {
            const double complex *earlier = (const double complex *)tfc_matrix_at(t, 0, i);
            if (column[i] != 0)
                column[i] = over(column[i], earlier[i] + column[j]);
            const double complex found = column[i];
            for (int above = 0; above < i; above++)
                column[above] -= times(earlier[above], found);
        }
    }
}

/* A real matrix with a negative eigenvalue has no real principal root. */
static TF_Code triangular_root(tfc_matrix_job *job, tfc_wide_matrix t) {
    for (int i = 0; i < t.rows && !tfc_dtype_is(job->k->in[0]->dtype, TFC_COMPLEXES); i++) {
        double complex value = tfc_matrix_get(t, i, i);
        if (fabs(cimag(value)) < -creal(value) * FLT_EPSILON)
            tfc_matrix_set(t, i, i, NAN);
    }
    take_root(t);
    return TF_OK;
}

/* Each root halves the logarithm, and brings the matrix nearer to the identity. */
static TF_Code triangular_logarithm(tfc_matrix_job *job, tfc_wide_matrix t) {
    int roots = 0;
    for (; distance(t, 1) > SMALL && roots < MAX_ROOTS; roots++)
        take_root(t);
    double coefficients[TERMS] = {roots < MAX_ROOTS ? 0 : NAN}; /* A singular matrix never gets there. */
    for (int i = 1; i < TERMS; i++)
        coefficients[i] = (i % 2 ? 1.0 : -1.0) / i;
    tfc_matrix_add_to_diagonal(t, -1);
    TFC_TRY(sum_series(job, coefficients, t));
    scale(t, roots);
    return TF_OK;
}

static TF_Code square_root(tfc_matrix_job *job) {
    return apply_to_schur_form(job, triangular_root);
}

static TF_Code logarithm(tfc_matrix_job *job) {
    return apply_to_schur_form(job, triangular_logarithm);
}

const tfc_op tfc_op_MatrixSquareRoot = TFC_MATRIX_OP(tfc_square_shape, square_root, .needs_complex = true);
const tfc_op tfc_op_MatrixLogarithm = TFC_MATRIX_OP(tfc_square_shape, logarithm, .needs_complex = true);
