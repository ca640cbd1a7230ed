/* The kernels add products and do not subtract them. So a substitution finds the negative of its solution. */
#include "ops/linalg/blocked.h"

#include <math.h>

#include "compute/product/tiled_product.h"
#include "compute/transpose_doubles.h"
#include "kernels/dispatch/vectorized.h"

enum { LARGEST_UNHALVED = 16, LANES = 8, TILE_VECTORS = 4, TILE_COLUMNS = TILE_VECTORS * LANES };

/* A part of a matrix or of its transpose. A product needs one of the steps to be 1. */
typedef struct view {
    double *data;
    size_t rows, columns, row_step, column_step;
} view;

static view transposed(view v) {
    return (view){v.data, v.columns, v.rows, v.column_step, v.row_step};
}

static view view_of(tfc_wide_matrix m, bool transposes) {
    const view v = {m.data, (size_t)m.rows, (size_t)m.columns, 1, (size_t)m.stride};
    return transposes ? transposed(v) : v;
}

static inline double *at(const view *v, size_t row, size_t column) {
    return v->data + row * v->row_step + column * v->column_step;
}

static view part(const view *v, size_t row, size_t rows, size_t column, size_t columns) {
    return (view){at(v, row, column), rows, columns, v->row_step, v->column_step};
}

static size_t first_half(size_t size) {
    return tfc_round_up(size / 2, LARGEST_UNHALVED);
}

bool tfc_suits_blocks(const tfc_matrix_job *job, int rows) {
    return !job->is_complex && (rows <= LARGEST_UNHALVED || tfc_product_kernels(job->k->runtime, TF_DOUBLE));
}

/* ---- Products ---- */

static TF_Code multiply(const tfc_call *k, view a, view b, view c, bool accumulates) {
    if (c.row_step == 1 && c.column_step != 1)
        return multiply(k, transposed(b), transposed(a), transposed(c), accumulates);
    const tfc_product product = {TF_DOUBLE,
                                 c.rows,
                                 c.columns,
                                 a.columns,
                                 {a.data, a.row_step, a.column_step},
                                 {b.data, b.row_step, b.column_step},
                                 c.data,
                                 c.row_step,
                                 accumulates};
    const tfc_product_extras extras = {tfc_product_kernels(k->runtime, TF_DOUBLE), &tfc_no_epilogue};
    return c.rows * c.columns > 0 ? tfc_multiply_tiles(k, &product, &extras) : TF_OK;
}

TF_Code tfc_multiply_in_blocks(const tfc_matrix_job *job, tfc_wide_matrix a, bool transposes_a, tfc_wide_matrix b,
                               bool transposes_b, tfc_wide_matrix c, bool accumulates) {
    return multiply(job->k, view_of(a, transposes_a), view_of(b, transposes_b), view_of(c, false), accumulates);
}

/* ---- Substitution ---- */

/* The rows of x are contiguous, and that many vectors long. It is a constant, so that a row stays in registers. */
TFC_INLINE void substitute_vectors(size_t vectors, const tfc_triangle *how, const view *a, const view *x) {
    for (size_t step = 0; step < a->rows; step++) {
        const size_t row = how->is_lower ? step : a->rows - 1 - step;
        double sums[TILE_VECTORS][LANES], *own = at(x, row, 0);
#pragma GCC unroll 1
        for (size_t j = 0; j < LANES; j++) {
#pragma GCC unroll 4
            for (size_t vector = 0; vector < vectors; vector++)
                sums[vector][j] = own[vector * LANES + j] + 0; /* A plain copy would be made in narrow pieces. */
        }
        for (size_t earlier = 0; earlier < step; earlier++) {
            const size_t i = how->is_lower ? earlier : a->rows - 1 - earlier;
            const double factor = *at(a, row, i), *known = at(x, i, 0);
#pragma GCC unroll 1
            for (size_t j = 0; j < LANES; j++) {
#pragma GCC unroll 4
                for (size_t vector = 0; vector < vectors; vector++)
                    sums[vector][j] += factor * known[vector * LANES + j];
            }
        }
        const double divisor = *at(a, row, row);
        for (size_t vector = 0; vector < vectors; vector++, own += LANES) {
            if (how->has_unit_diagonal)
                TFC_EACH (j, LANES)
                    own[j] = 0 - sums[vector][j];
            else
                TFC_EACH (j, LANES)
                    own[j] = 0 - sums[vector][j] / divisor;
        }
    }
}

TFC_VECTORIZED(substitute_tile, (const tfc_triangle *how, const view *a, const view *x), (how, a, x)) {
    if (x->columns == LANES)
        substitute_vectors(1, how, a, x);
    else
        substitute_vectors(TILE_VECTORS, how, a, x);
}

static void substitute_column(const tfc_triangle *how, const view *a, const view *x) {
    for (size_t step = 0; step < a->rows; step++) {
        const size_t row = how->is_lower ? step : a->rows - 1 - step, first = how->is_lower ? 0 : row + 1;
        double sum = *at(x, row, 0);
        for (size_t i = first; i < first + step; i++)
            sum += *at(a, row, i) * *at(x, i, 0);
        *at(x, row, 0) = how->has_unit_diagonal ? 0 - sum : 0 - sum / *at(a, row, row);
    }
}

/* Between views of one size. */
static inline void copy(view to, view from) {
    const ptrdiff_t size = sizeof(double);
    if (to.row_step == 1) {
        to = transposed(to);
        from = transposed(from);
    }
    if (from.row_step == 1 && to.rows >= LANES && to.columns >= LANES) {
        tfc_transpose_doubles(to.rows, to.columns, to.data, (ptrdiff_t)to.row_step * size, from.data,
                              (ptrdiff_t)from.column_step * size);
        return;
    }
    for (size_t row = 0; row < to.rows; row++)
        for (size_t column = 0; column < to.columns; column++)
            *at(&to, row, column) = *at(&from, row, column);
}

/* It takes a few columns at a time, which are copied unless each of their rows is whole vectors already. */
static void substitute(const tfc_triangle *how, const view *a, const view *b) {
    for (size_t first = 0; first < b->columns; first += TILE_COLUMNS) {
        const view some = part(b, 0, b->rows, first, TFC_MIN(b->columns - first, TILE_COLUMNS));
        const size_t width = some.columns <= LANES ? LANES : TILE_COLUMNS;
        if (some.columns == 1) {
            substitute_column(how, a, &some);
        } else if (some.columns == width && some.column_step == 1) {
            substitute_tile(how, a, &some);
        } else {
            _Alignas(TFC_ALIGNMENT) double x[LARGEST_UNHALVED * TILE_COLUMNS];
            const view tile = {x, some.rows, width, width, 1}, used = part(&tile, 0, some.rows, 0, some.columns);
            if (some.columns < width)
                memset(x, 0, some.rows * width * sizeof *x);
            copy(used, some);
            substitute_tile(how, a, &tile);
            copy(some, used);
        }
    }
}

/* Overwrites b with the x of a * x = -b. */
static TF_Code solve_negated(const tfc_call *k, const tfc_triangle *how, view a, view b) {
    if (a.rows <= LARGEST_UNHALVED) {
        substitute(how, &a, &b);
        return TF_OK;
    }
    const size_t half = first_half(a.rows), starts[] = {0, half}, sizes[] = {half, a.rows - half};
    const size_t early = !how->is_lower, late = how->is_lower;
    const view known = part(&b, starts[early], sizes[early], 0, b.columns);
    const view rest = part(&b, starts[late], sizes[late], 0, b.columns);
    TFC_TRY(solve_negated(k, how, part(&a, starts[early], sizes[early], starts[early], sizes[early]), known));
    TFC_TRY(multiply(k, part(&a, starts[late], sizes[late], starts[early], sizes[early]), known, rest, true));
    return solve_negated(k, how, part(&a, starts[late], sizes[late], starts[late], sizes[late]), rest);
}

/* The view is not transposed. */
static void negate(view v) {
    for (size_t column = 0; column < v.columns; column++) {
        double *x = at(&v, 0, column);
        TFC_EACH (i, v.rows)
            x[i] = 0 - x[i];
    }
}

TF_Code tfc_solve_in_blocks(const tfc_matrix_job *job, tfc_triangle how, tfc_wide_matrix a, tfc_wide_matrix b) {
    const bool transposes = how.is_adjoint != how.is_on_right;
    how.is_lower = how.is_lower != transposes;
    const view triangle = view_of(a, transposes), x = view_of(b, how.is_on_right);
    if (x.columns == 1 &&
        x.rows <= LARGEST_UNHALVED) /* In a batch of these, the way down would take most of the time. */
        substitute_column(&how, &triangle, &x);
    else
        TFC_TRY(solve_negated(job->k, &how, triangle, x));
    if (!how.negates)
        negate(view_of(b, false));
    return TF_OK;
}

/* ---- LU. Pivots count the rows of the whole matrix, and a view starts at row `top` of it. ---- */

/* An element is `parts` doubles, and several columns may share each look at a pivot. Both are constants. */
TFC_INLINE void swap_in_columns(size_t parts, size_t columns, double *x, size_t step, size_t top, const int *pivots,
                                size_t count) {
    for (size_t i = 0; i < count; i++) {
        const size_t other = (size_t)pivots[i] - 1 - top;
#pragma GCC unroll 4
        for (size_t j = 0; j < columns * parts; j++) {
            double *line = x + j / parts * step + j % parts;
            const double kept = line[i * parts];
            line[i * parts] = line[other * parts];
            line[other * parts] = kept;
        }
    }
}

static void swap_rows(view v, size_t top, const int *pivots, size_t count) {
    enum { ABREAST = 4 };
    size_t column = 0;
    for (; column + ABREAST <= v.columns; column += ABREAST)
        swap_in_columns(1, ABREAST, at(&v, 0, column), v.column_step, top, pivots, count);
    for (; column < v.columns; column++)
        swap_in_columns(1, 1, at(&v, 0, column), v.column_step, top, pivots, count);
}

/* The first of those with the greatest magnitude. */
static size_t find_pivot(size_t n, const double *x) {
    enum { CHAINS = 4 };
    double largest = 0;
    size_t best = 0, i = 0;
    if (n > LARGEST_UNHALVED) { /* Two quick passes beat one that waits for each comparison. */
        double chains[CHAINS] = {0};
        for (; i + CHAINS <= n; i += CHAINS) {
#pragma GCC unroll 4
            for (size_t chain = 0; chain < CHAINS; chain++)
                chains[chain] = TFC_MAX(fabs(x[i + chain]), chains[chain]);
        }
        for (size_t chain = 0; chain < CHAINS; chain++)
            largest = TFC_MAX(chains[chain], largest);
        while (fabs(x[best]) < largest)
            best++;
    }
    for (; i < n; i++) {
        best = fabs(x[i]) > largest ? i : best;
        largest = TFC_MAX(fabs(x[i]), largest);
    }
    return best;
}

/* Clears the first column below its pivot. It divides, and does not multiply by a reciprocal, so equal rows cancel. */
TFC_VECTORIZED(eliminate, (const view *v), (v)) {
    double *multipliers = v->data + 1;
    const double pivot = *v->data;
    TFC_EACH (i, v->rows - 1)
        multipliers[i] /= pivot;
    for (size_t column = 1; column < v->columns; column++) {
        double *x = at(v, 1, column);
        const double above = x[-1];
        TFC_EACH (i, v->rows - 1)
            x[i] -= multipliers[i] * above;
    }
}

static bool factor_narrow(view v, size_t top, int *pivots) {
    bool is_regular = true;
    for (size_t step = 0; step < v.columns; step++) {
        const double *x = at(&v, 0, step);
        pivots[step] = (int)(top + step + find_pivot(v.rows - step, x + step) + 1);
        swap_rows(part(&v, step, v.rows - step, 0, v.columns), top + step, pivots + step, 1);
        const view rest = part(&v, step, v.rows - step, step, v.columns - step);
        if (x[step] != 0)
            eliminate(&rest);
        else
            is_regular = false;
    }
    return is_regular;
}

static TF_Code factor(const tfc_call *k, view v, size_t top, int *pivots, bool *is_singular) {
    if (v.columns <= LARGEST_UNHALVED) {
        *is_singular |= !factor_narrow(v, top, pivots);
        return TF_OK;
    }
    const size_t half = first_half(v.columns), right = v.columns - half, below = v.rows - half;
    const view upper = part(&v, 0, half, half, right), lower = part(&v, half, below, 0, half);
    const view rest = part(&v, half, below, half, right);
    TFC_TRY(factor(k, part(&v, 0, v.rows, 0, half), top, pivots, is_singular));
    swap_rows(upper, top, pivots, half);
    TFC_TRY(solve_negated(k, &(tfc_triangle){.is_lower = true, .has_unit_diagonal = true}, part(&v, 0, half, 0, half),
                          upper));
    TFC_TRY(multiply(k, lower, upper, rest, true));
    negate(upper);
    TFC_TRY(factor(k, rest, top + half, pivots + half, is_singular));
    swap_rows(lower, top + half, pivots + half, right);
    return TF_OK;
}

TF_Code tfc_factor_lu_in_blocks(const tfc_matrix_job *job, tfc_wide_matrix a, int *pivots, bool *is_singular) {
    *is_singular = false;
    return factor(job->k, view_of(a, false), 0, pivots, is_singular);
}

void tfc_swap_rows(tfc_wide_matrix m, const int *pivots, int begin, int end) {
    const size_t parts = m.is_complex ? 2 : 1, top = (size_t)begin, count = (size_t)(end - begin);
    const view v = {tfc_matrix_at(m, begin, 0), (size_t)m.rows - top, (size_t)m.columns, parts,
                    parts * (size_t)m.stride};
    if (!m.is_complex)
        swap_rows(v, top, pivots + top, count);
    for (size_t column = 0; m.is_complex && column < v.columns; column++)
        swap_in_columns(2, 1, at(&v, 0, column), v.column_step, top, pivots + top, count);
}
