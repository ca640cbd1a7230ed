/* Jacobi's method: rotations from both sides clear one pair of elements off the diagonal at a time. */
#include "ops/linalg/jacobi.h"

#include <math.h>

enum { N = TFC_LARGEST_TINY, MOST_SWEEPS = 30 }; /* It converges quadratically, so five sweeps are usual. */

/* Far below the largest element, but its square is still a normal number. */
#define NEGLIGIBLE 0x1p-500

/* The matrix is scale * u * a * v', where each array holds columns. */
typedef struct decomposition {
    int n;
    double scale, a[N][N], u[N][N], v[N][N];
} decomposition;

typedef struct rotation {
    double cosine, sine;
} rotation;

static inline void rotate(double *x, double *y, rotation r) {
    const double old = *x;
    *x = r.cosine * old - r.sine * *y;
    *y = r.sine * old + r.cosine * *y;
}

static inline void rotate_columns(double m[N][N], int p, int q, rotation r) {
    for (int row = 0; row < N; row++)
        rotate(&m[p][row], &m[q][row], r);
}

/* An extreme matrix is scaled by a power of two, so that no square that matters overflows or vanishes. */
static void load(decomposition *d, tfc_wide_matrix m, bool is_symmetric) {
    double largest = DBL_MIN;
    for (int i = 0; i < m.rows * m.columns; i++)
        largest = TFC_MAX(largest, fabs(m.data[i]));
    const bool is_moderate = largest > 0x1p-200 && largest < 0x1p200;
    *d = (decomposition){.n = m.rows, .scale = is_moderate ? 1 : ldexp(1, ilogb(largest))};
    for (int column = 0; column < d->n; column++) {
        d->u[column][column] = d->v[column][column] = 1;
        for (int row = 0; row < d->n; row++)
            d->a[column][row] =
                *(is_symmetric && row < column ? tfc_matrix_at(m, column, row) : tfc_matrix_at(m, row, column)) /
                d->scale;
    }
}

/* The smaller of the rotations that make [[x, y], [y, z]] diagonal. */
static rotation diagonalizer(double x, double y, double z) {
    const double gap = z - x, spread = sqrt(gap * gap + 4 * y * y), sum = fabs(gap) + spread;
    if (!(spread > NEGLIGIBLE))
        return (rotation){1, 0};
    const double norm = 1 / sqrt(2 * spread * sum);
    return (rotation){sum * norm, (gap < 0 ? -2 : 2) * y * norm};
}

static void clear_pair(decomposition *d, int p, int q, bool is_symmetric) {
    double x = d->a[p][p], below = d->a[p][q], above = d->a[q][p], z = d->a[q][q];
    rotation first = {1, 0}; /* From the left, to make the block symmetric. */
    const double trace = x + z, skew = above - below;
    if (!is_symmetric && fabs(skew) > NEGLIGIBLE) {
        const double norm = copysign(1 / sqrt(trace * trace + skew * skew), -skew);
        first = (rotation){trace * norm, skew * norm};
        rotate(&x, &below, first);
        rotate(&above, &z, first);
    }
    const rotation right = diagonalizer(x, above, z);
    const rotation left = {first.cosine * right.cosine - first.sine * right.sine,
                           first.sine * right.cosine + first.cosine * right.sine};
    rotate_columns(d->a, p, q, right);
    for (int column = 0; column < N; column++)
        rotate(&d->a[column][p], &d->a[column][q], left);
    d->a[p][q] = d->a[q][p] = 0;
    rotate_columns(d->v, p, q, right);
    if (!is_symmetric)
        rotate_columns(d->u, p, q, left);
}

static void decompose(decomposition *d, const tfc_matrix_job *job, bool is_symmetric) {
    load(d, job->in[0], is_symmetric);
    const double epsilon = tfc_input_epsilon(job) / 4;
    bool has_changed = true;
    for (int sweep = 0; has_changed && sweep < MOST_SWEEPS; sweep++) {
        has_changed = false;
        for (int p = 1; p < d->n; p++) {
            for (int q = 0; q < p; q++) {
                const double off = fabs(d->a[p][q]) + fabs(d->a[q][p]);
                if (off > NEGLIGIBLE && off * off > epsilon * epsilon * fabs(d->a[p][p] * d->a[q][q])) {
                    clear_pair(d, p, q, is_symmetric);
                    has_changed = true;
                }
            }
        }
    }
}

/* Where diagonal element i comes when they rise, or fall for a sign of -1. */
static int place_of(const decomposition *d, int i, double sign) {
    int place = 0;
    for (int j = 0; j < d->n; j++)
        place += sign * d->a[j][j] < sign * d->a[i][i] || (d->a[j][j] == d->a[i][i] && j < i);
    return place;
}

static void store_column(tfc_wide_matrix m, int column, const double *values, double sign) {
    for (int row = 0; row < m.rows; row++)
        *tfc_matrix_at(m, row, column) = sign * values[row];
}

void tfc_jacobi_eigen(const tfc_matrix_job *job) {
    decomposition d;
    decompose(&d, job, true);
    for (int i = 0; i < d.n; i++) {
        const int place = place_of(&d, i, 1);
        job->out[0].data[place] = d.a[i][i] * d.scale;
        store_column(job->out[1], place, d.v[i], 1);
    }
}

void tfc_jacobi_svd(const tfc_matrix_job *job) {
    decomposition d;
    double signs[N];
    decompose(&d, job, false);
    for (int i = 0; i < d.n; i++) {
        signs[i] = d.a[i][i] < 0 ? -1 : 1;
        d.a[i][i] = fabs(d.a[i][i]);
    }
    for (int i = 0; i < d.n; i++) {
        const int place = place_of(&d, i, -1);
        job->out[0].data[place] = d.a[i][i] * d.scale;
        store_column(job->out[1], place, d.u[i], signs[i]);
        store_column(job->out[2], place, d.v[i], 1);
    }
}
