/* A reduction is a series of passes, each of which shortens the middle axis of an [outer, length, inner] array by
 * folding pieces of it. Cutting a long axis into pieces is what keeps sums accurate and gives threads their shares. */
#include "compute/reduce.h"

#include <complex.h>

#include "base/limits.h"
#include "compute/arithmetic.h"
#include "compute/reduce_loops.h"

enum {
    ROW_PIECE = 4096,   /* Elements, where inner is 1. */
    COLUMN_PIECE = 256, /* Rows, otherwise. */
    TILE = 4096,        /* Columns at a time, whose totals stay in L1. */
    NARROW = 32,        /* Fewer columns than this are folded many rows abreast. */
    BYTES_PER_CYCLE = 32,
};

typedef struct pass {
    size_t outer, length, inner;
    size_t piece, pieces; /* The result is [outer, pieces, inner]. */
    size_t tiles;
    size_t abreast; /* Rows that count as one, at first. */
    struct pass *next;
} pass;

struct tfc_reduction {
    size_t in_count, out_count;
    pass *passes;
};

/* ---- Geometry ---- */

typedef struct axes {
    int count;
    size_t dims[TFC_MAX_RANK];
    bool is_reduced[TFC_MAX_RANK];
} axes;

/* Drops axes of one element, and merges neighbours of the same kind. */
static void simplify(axes *a) {
    int kept = 0;
    for (int i = 0; i < a->count; i++) {
        if (a->dims[i] == 1)
            continue;
        if (kept > 0 && a->is_reduced[kept - 1] == a->is_reduced[i]) {
            a->dims[kept - 1] *= a->dims[i];
        } else {
            a->dims[kept] = a->dims[i];
            a->is_reduced[kept++] = a->is_reduced[i];
        }
    }
    a->count = kept;
}

/* Folding it first leaves the least for later passes. -1 if none is left. */
static int longest_reduced_axis(const axes *a) {
    int longest = -1;
    for (int i = 0; i < a->count; i++)
        if (a->is_reduced[i] && (longest < 0 || a->dims[i] > a->dims[longest]))
            longest = i;
    return longest;
}

static pass pass_over(const axes *a, int axis) {
    pass p = {.outer = 1, .length = a->dims[axis], .inner = 1};
    for (int i = 0; i < a->count; i++)
        if (i != axis)
            *(i < axis ? &p.outer : &p.inner) *= a->dims[i];
    p.abreast = p.inner == 1 || p.inner >= NARROW ? 1 : p.inner < 8 ? 64 : 16;
    if (p.length < 4 * p.abreast)
        p.abreast = 1;
    p.piece = p.inner == 1 ? ROW_PIECE : COLUMN_PIECE * p.abreast;
    p.pieces = tfc_divide_up(p.length, p.piece);
    p.tiles = tfc_divide_up(p.inner, TILE);
    return p;
}

const tfc_reduction *tfc_reduction_new(tfc_region *region, tfc_shape shape, const bool is_reduced[]) {
    tfc_reduction *reduction = tfc_region_new(region, tfc_reduction, 1);
    if (!reduction)
        return NULL;
    axes a;
    a.count = shape.rank;
    reduction->in_count = reduction->out_count = 1;
    for (int i = 0; i < shape.rank; i++) {
        a.dims[i] = (size_t)shape.dims[i];
        a.is_reduced[i] = is_reduced[i];
        reduction->in_count *= a.dims[i];
        reduction->out_count *= is_reduced[i] ? 1 : a.dims[i];
    }
    for (pass **last = &reduction->passes; reduction->in_count > 0; last = &(*last)->next) {
        simplify(&a);
        int axis = longest_reduced_axis(&a);
        if (axis < 0)
            break;
        if (!(*last = tfc_region_new(region, pass, 1)))
            return NULL;
        **last = pass_over(&a, axis);
        a.dims[axis] = (*last)->pieces;
    }
    return reduction;
}

/* ---- Running ---- */

typedef struct job {
    const pass *pass;
    size_t size;
    tfc_row_fold across;
    tfc_column_fold down; /* Without `down`, rows are combined one by one with `step`. */
    tfc_loop step;
    tfc_row_adder add_rows; /* If there is one, it takes the place of several steps. */
    const char *in;
    char *out;
} job;

static void fold_columns(const job *j, size_t count, size_t rows, size_t columns, size_t stride, const char *in,
                         char *out) {
    if (j->down) {
        j->down(count, rows, columns, stride, (const float *)in, (float *)out);
        return;
    }
    for (size_t i = 0; i < count; i++, out += columns * j->size) {
        memcpy(out, in + i * rows * stride * j->size, columns * j->size);
        size_t row = 1;
        for (; TFC_TYPE_KERNELS && j->add_rows && row + TFC_ADDED_ROWS <= rows; row += TFC_ADDED_ROWS)
            j->add_rows(columns, stride, in + (i * rows + row) * stride * j->size, out);
        for (; row < rows; row++)
            tfc_combine(j->step, columns, out, in + (i * rows + row) * stride * j->size, out);
    }
}

/* Folds whole groups of rows onto one, and then that together with the rows left over. */
static void fold_abreast(const job *j, size_t rows, const char *in, char *out) {
    _Alignas(TFC_ALIGNMENT) char few[2 * 16 * NARROW * sizeof(double _Complex)];
    size_t abreast = j->pass->abreast, columns = j->pass->inner, width = abreast * columns, left = rows % abreast;
    fold_columns(j, 1, rows / abreast, width, width, in, few);
    memcpy(few + width * j->size, in + (rows - left) * columns * j->size, left * columns * j->size);
    fold_columns(j, 1, abreast + left, columns, columns, few, out);
}

static void fold_matrix(const job *j, size_t rows, size_t columns, const char *in, char *out) {
    if (j->pass->abreast > 1 && rows >= j->pass->abreast)
        fold_abreast(j, rows, in, out);
    else
        fold_columns(j, 1, rows, columns, j->pass->inner, in, out);
}

/* An item is one matrix, which is too small to cut. */
static void fold_matrices(void *context, size_t begin, size_t end, int worker) {
    (void)worker;
    const job *j = context;
    size_t length = j->pass->length, inner = j->pass->inner;
    const char *in = j->in + begin * length * inner * j->size;
    if (inner == 1)
        j->across(end - begin, length, in, j->out + begin * j->size);
    else
        fold_columns(j, end - begin, length, inner, inner, in, j->out + begin * inner * j->size);
}

/* An item is one piece of a long row. Those of full length are the rows of a matrix. */
static void fold_row_pieces(void *context, size_t begin, size_t end, int worker) {
    (void)worker;
    const job *j = context;
    const pass *p = j->pass;
    for (size_t item = begin, count; item < end; item += count) {
        const size_t first = item % p->pieces * p->piece, left = p->length - first;
        count = TFC_MAX(1, TFC_MIN(left / p->piece, end - item));
        j->across(count, TFC_MIN(p->piece, left), j->in + (item / p->pieces * p->length + first) * j->size,
                  j->out + item * j->size);
    }
}

/* An item is one tile of one piece. */
static void fold_pieces(void *context, size_t begin, size_t end, int worker) {
    (void)worker;
    const job *j = context;
    const pass *p = j->pass;
    size_t tile = begin % p->tiles, piece = begin / p->tiles % p->pieces, outer = begin / p->tiles / p->pieces;
    for (size_t item = begin; item < end; item++) {
        size_t row = piece * p->piece, column = tile * TILE;
        fold_matrix(j, TFC_MIN(p->piece, p->length - row), TFC_MIN(TILE, p->inner - column),
                    j->in + ((outer * p->length + row) * p->inner + column) * j->size,
                    j->out + ((outer * p->pieces + piece) * p->inner + column) * j->size);
        tile = tile + 1 < p->tiles ? tile + 1 : 0;
        if (tile == 0 && ++piece == p->pieces) {
            piece = 0;
            outer++;
        }
    }
}

static void run_pass(tfc_pool *pool, job *j) {
    const pass *p = j->pass;
    size_t cycles = TFC_MIN(p->length, p->piece) * TFC_MIN(p->inner, TILE) * j->size / BYTES_PER_CYCLE + 4;
    const tfc_task in_pieces = p->inner == 1 ? fold_row_pieces : fold_pieces;
    tfc_parallel_for(pool, p->outer * p->pieces * p->tiles, cycles,
                     p->pieces * p->tiles * p->abreast == 1 ? fold_matrices : in_pieces, j);
}

tfc_loop tfc_fold_step(const tfc_isa *isa, tfc_fold fold, TF_DataType dtype) {
    static const tfc_arithmetic steps[] = {[TFC_FOLD_SUM] = TFC_ADD,
                                           [TFC_FOLD_PRODUCT] = TFC_MUL,
                                           [TFC_FOLD_MIN] = TFC_MINIMUM,
                                           [TFC_FOLD_MAX] = TFC_MAXIMUM};
    return tfc_arithmetic_loop(isa, steps[fold], dtype);
}

void tfc_fill_neutral(tfc_fold fold, TF_DataType dtype, size_t count, void *out) {
    if (fold == TFC_FOLD_SUM)
        tfc_clear_elements(dtype, out, count);
    else
        tfc_neutral_fills[tfc_dtype(dtype)->storage](fold, count, out);
}

/* `first_across`, if there is one, takes the place of the fold's own loop in the first pass. */
static TF_Code run_passes(const tfc_call *k, const tfc_reduction *reduction, tfc_fold fold, tfc_row_fold first_across,
                          TF_DataType dtype, const void *in, void *out) {
    job j = {.size = tfc_dtype_size(dtype), .across = tfc_row_folds[fold][tfc_dtype(dtype)->storage], .in = in};
    if (dtype == TF_FLOAT) {
        j.across = k->isa->reduction->across[fold];
        j.down = k->isa->reduction->down[fold];
    }
    if (!j.across)
        return tfc_unsupported_dtype(k, dtype);
    j.step = tfc_fold_step(k->isa, fold, dtype);
    j.add_rows = TFC_TYPE_KERNELS && fold == TFC_FOLD_SUM ? tfc_row_adders[dtype] : NULL;
    const tfc_row_fold across = j.across;

    if (reduction->in_count == 0)
        tfc_fill_neutral(fold, dtype, reduction->out_count, out);
    else if (!reduction->passes)
        memcpy(out, in, reduction->out_count * j.size);
    for (j.pass = reduction->passes; j.pass; j.pass = j.pass->next, j.in = j.out) {
        j.out = j.pass->next ? tfc_scratch(k, j.pass->outer * j.pass->pieces * j.pass->inner, j.size) : out;
        if (!j.out)
            return TF_RESOURCE_EXHAUSTED;
        j.across = first_across && j.pass == reduction->passes ? first_across : across;
        run_pass(k->pool, &j);
    }
    return TF_OK;
}

TF_Code tfc_reduce(const tfc_call *k, const tfc_reduction *reduction, tfc_fold fold, TF_DataType dtype, const void *in,
                   void *out) {
    return run_passes(k, reduction, fold, NULL, dtype, in, out);
}

TF_Code tfc_reduce_squares(const tfc_call *k, const tfc_reduction *reduction, TF_DataType dtype, const void *in,
                           void *out) {
    enum { SHORTEST_FLOAT_ROW = 128 }; /* The float kernels are better at adding up many short rows. */
    const pass *first = reduction->passes;
    if (tfc_row_squares[dtype] && first && first->inner == 1 &&
        (dtype != TF_FLOAT || first->length >= SHORTEST_FLOAT_ROW))
        return run_passes(k, reduction, TFC_FOLD_SUM, tfc_row_squares[dtype], dtype, in, out);
    const size_t count = reduction->in_count;
    const tfc_loop multiply = tfc_arithmetic_loop(k->isa, TFC_MUL, dtype);
    if (!multiply)
        return tfc_unsupported_dtype(k, dtype);
    void *squares = tfc_scratch(k, count, tfc_dtype_size(dtype));
    if (!squares)
        return TF_RESOURCE_EXHAUSTED;
    for (size_t i = 0; i < count && dtype == TF_COMPLEX64; i++)
        ((float complex *)squares)[i] = conjf(((const float complex *)in)[i]);
    for (size_t i = 0; i < count && dtype == TF_COMPLEX128; i++)
        ((double complex *)squares)[i] = conj(((const double complex *)in)[i]);
    tfc_combine(multiply, count, in, tfc_dtype_is(dtype, TFC_COMPLEXES) ? squares : in, squares);
    return tfc_reduce(k, reduction, TFC_FOLD_SUM, dtype, squares, out);
}

TF_Code tfc_reduce_axis(const tfc_call *k, tfc_fold fold, TF_DataType dtype, size_t outer, size_t length, size_t inner,
                        const void *in, void *out) {
    const tfc_reduction *reduction = tfc_reduction_new(
        k->scratch, TFC_SHAPE((int64_t)outer, (int64_t)length, (int64_t)inner), (const bool[]){false, true, false});
    return reduction ? tfc_reduce(k, reduction, fold, dtype, in, out) : tfc_out_of_memory(k->status);
}
