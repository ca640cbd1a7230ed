/* The Cholesky factor of a Hermitian matrix, whose lower triangle is read, after its rows and columns are permuted.
 *
 * Row i of the factor solves a triangular system in the rows above it. Its entries are the columns on the paths from
 * those of the matrix's row i up the elimination tree, as in Davis, "Direct Methods for Sparse Linear Systems". */
#include <complex.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "compute/temporary.h"
#include "ops/csr/csr.h"

enum { NONE = -1 };

/* An entry in a list, of a row of the permuted matrix or of a column of the factor. */
typedef struct link {
    const struct link *next;
    int64_t index;
    double complex value;
} link;

typedef struct line {
    const link *given;  /* The entries of this row of the matrix, up to the diagonal. */
    const link *below;  /* The entries of this column of the factor so far, under the diagonal. */
    int64_t parent;     /* In the elimination tree. */
    int64_t visited_by; /* The last row whose pattern holds this column. */
    double diagonal;
    double complex residual; /* Of the present row. */
} line;

typedef struct factorization {
    const tfc_call *k;
    line *lines;
    int64_t *pattern; /* The columns of the present row. */
    tfc_csr *factor;
} factorization;

static TF_Code push(const tfc_call *k, const link **list, int64_t index, double complex value) {
    link *added = tfc_region_new(k->scratch, link, 1);
    if (!added)
        return tfc_out_of_memory(k->status);
    *added = (link){*list, index, value};
    *list = added;
    return TF_OK;
}

static TF_Code permute(const factorization *f, const tfc_csr *m, int64_t matrix) {
    const int32_t *order = (const int32_t *)f->k->in[1]->data + matrix * m->rows;
    int64_t *place_of = f->pattern;
    for (int64_t i = 0; i < m->rows; i++) {
        f->lines[i] = (line){.parent = NONE, .visited_by = NONE};
        place_of[i] = NONE;
    }
    for (int64_t i = 0; i < m->rows; i++) {
        if (order[i] < 0 || order[i] >= m->rows || place_of[order[i]] != NONE)
            return tfc_invalid(f->k, "the permutation does not hold each row once");
        place_of[order[i]] = i;
    }
    for (int64_t i = m->starts[matrix * m->rows]; i < m->starts[(matrix + 1) * m->rows]; i++) {
        int64_t row = m->entries.items[i].row % m->rows, column = m->entries.items[i].column;
        if (column > row)
            continue;
        double complex value;
        tfc_convert(1, m->dtype, tfc_csr_value(m, i), TF_COMPLEX128, &value);
        row = place_of[row];
        column = place_of[column];
        TFC_TRY(push(f->k, &f->lines[TFC_MAX(row, column)].given, TFC_MIN(row, column),
                     column <= row ? value : conj(value)));
    }
    return TF_OK;
}

static int compare_columns(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

/* Sets the residuals to the matrix's row, and returns the size of the pattern, which leaves out the diagonal. */
static size_t start_row(const factorization *f, int64_t row) {
    size_t count = 0;
    f->lines[row].visited_by = row;
    for (const link *entry = f->lines[row].given; entry; entry = entry->next) {
        f->lines[entry->index].residual += entry->value;
        for (int64_t i = entry->index; f->lines[i].visited_by != row; i = f->lines[i].parent) {
            f->lines[i].visited_by = row;
            f->pattern[count++] = i;
            if (f->lines[i].parent == NONE)
                f->lines[i].parent = row;
        }
    }
    qsort(f->pattern, count, sizeof *f->pattern, compare_columns);
    return count;
}

static TF_Code append(const factorization *f, int64_t row, int64_t column, double complex value) {
    double complex narrowed;
    tfc_convert(1, TF_COMPLEX128, &value, f->factor->dtype, &narrowed);
    return tfc_csr_append(f->k, f->factor, row, column, &narrowed);
}

static TF_Code factor_row(const factorization *f, int64_t matrix, int64_t row) {
    size_t count = start_row(f, row);
    int64_t batch_row = matrix * f->factor->rows + row;
    double pivot = creal(f->lines[row].residual);
    f->lines[row].residual = 0;
    for (const int64_t *column = f->pattern; column < f->pattern + count; column++) {
        line *above = &f->lines[*column];
        double complex value = above->residual / above->diagonal;
        above->residual = 0;
        for (const link *entry = above->below; entry; entry = entry->next)
            f->lines[entry->index].residual -= value * conj(entry->value);
        pivot -= creal(value * conj(value));
        TFC_TRY(push(f->k, &above->below, row, value));
        TFC_TRY(append(f, batch_row, *column, value));
    }
    if (pivot <= 0)
        return tfc_invalid(f->k, "matrix %" PRId64 " is not positive definite", matrix);
    f->lines[row].diagonal = sqrt(pivot);
    return append(f, batch_row, row, f->lines[row].diagonal);
}

static TF_Code cholesky_run(const tfc_call *k) {
    const tfc_csr *m;
    TFC_TRY(tfc_input_csr(k, 0, &m));
    tfc_shape permutations = k->in[1]->shape;
    if (m->rows != m->columns || !tfc_shape_equal(permutations, tfc_shape_slice(TFC_CSR_SHAPE(m), 0, m->rank - 1)))
        return tfc_invalid(k, "each matrix must be square and have a permutation, but the shapes are %s and %s",
                           TFC_SHAPE_TEXT(TFC_CSR_SHAPE(m)), TFC_SHAPE_TEXT(permutations));
    factorization f = {k, tfc_scratch(k, (size_t)m->rows, sizeof(line))};
    if (!f.lines)
        return TF_RESOURCE_EXHAUSTED;
    TFC_TRY(tfc_new_ints(k, (size_t)m->rows, &f.pattern));
    TFC_TRY(tfc_csr_new(k, TFC_CSR_SHAPE(m), &f.factor));
    for (int64_t matrix = 0; m->rows > 0 && matrix < m->batch; matrix++) {
        TFC_TRY(permute(&f, m, matrix));
        for (int64_t row = 0; row < m->rows; row++) {
            TFC_TRY(tfc_check_interruption(k->interruption, k->status));
            TFC_TRY(factor_row(&f, matrix, row));
        }
    }
    return tfc_output_csr(k, f.factor);
}

const tfc_op tfc_op_SparseMatrixSparseCholesky = TFC_CSR_OP(tfc_same_csr_shape, cholesky_run);
