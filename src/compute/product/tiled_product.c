/* Shares a product among threads, and cuts each share into blocks that stay in cache. */
#include "compute/product/tiled_product.h"

#include "compute/product/rounding.h"

enum {
    SHARES_PER_THREAD = 4,
    MAX_BLOCK_ROWS = 256,
    MIN_BLOCK_TILES = 8,     /* Fewer would not hide the fetching of B. */
    L1_ELEMENTS = 8192,      /* What the rows of a block may take when B is cheap to read again. */
    L2_ELEMENTS = 98304,     /* What they may take otherwise. */
    CHEAP_ELEMENTS = 65536,  /* Such a B. */
    WIDE_ELEMENTS = 1 << 20, /* Of B, packed at a time when A is too large to be read again cheaply. */
    MADE_ROWS = 16,          /* Rows that are made go to be rounded this many at a time, while they are in L1. */
    IN_PLACE_TILES = 2,      /* For this few rows, packing B costs more than it saves. */
};

typedef enum split { BY_MATRICES, BY_ROWS, BY_COLUMNS } split;

typedef struct job {
    const tfc_isa *isa;
    const tfc_gemm_kernels *kernels;
    const tfc_product *p;
    const tfc_product_extras *extras;
    tfc_epilogue late; /* The steps that the kernels leave. */
    split split;
    size_t unit, units; /* The rows or columns in an item of work, and the items in a matrix. */
    size_t block_rows;
    bool reads_in_place, gathers_a;
    size_t packed_columns; /* How many columns of B a worker packs at a time. */
    size_t a_offset, worker_bytes;
    char *workspace; /* For each worker, a block of B or the rounded rows, and from a_offset on a block of A. */
} job;

/* A part of one matrix of C. */
typedef struct share {
    tfc_product_axis at;
    size_t row, rows, column, columns;
    char *workspace;
} share;

static void locate_rows(const tfc_product_axis *axes, size_t first, size_t count, size_t *a_rows, size_t *c_rows) {
    const tfc_product_axis inner = axes[TFC_ROW_AXES - 1];
    for (size_t i = 0; i < count;) {
        tfc_product_axis at = tfc_product_offsets(TFC_ROW_AXES, axes, first + i);
        const size_t end = TFC_MIN(count, i + inner.size - (first + i) % inner.size);
        for (; i < end; i++, at.a += inner.a, at.c += inner.c) {
            a_rows[i] = at.a;
            c_rows[i] = at.c;
        }
    }
}

/* Takes the epilogue's late steps on a block of C. */
static void finish_block(const job *j, const tfc_gemm *g) {
    const tfc_epilogue *epilogue = &j->late;
    if (epilogue->late_count == 0)
        return;
    char *c = g->c;
    const size_t size = j->kernels->c.size, position = j->extras->position + (size_t)(c - (char *)j->p->c) / size;
    const size_t span = g->c_rows ? g->c_rows[g->m - 1] - g->c_rows[0] : (g->m - 1) * g->c_stride;
    const size_t rows_at_once = span == (g->m - 1) * g->n ? g->m : 1;
    for (size_t i = 0; i < g->m; i += rows_at_once) {
        const size_t offset = g->c_rows ? g->c_rows[i] : i * g->c_stride;
        tfc_take_late_steps(j->isa, epilogue, c + offset * size, position + offset, rows_at_once * g->n);
    }
}

static const void *element_at(const void *data, tfc_number_type type, size_t index) {
    return (const char *)data + index * type.size;
}

static void *result_at(const job *j, size_t index) {
    return (char *)j->p->c + index * j->kernels->c.size;
}

/* Some rows of one matrix of A. */
static tfc_matrix rows_of_a(const job *j, const share *s, size_t first, size_t count) {
    const tfc_factor *a = &j->p->a;
    return (tfc_matrix){element_at(a->data, j->kernels->a, s->at.a + first * a->row_stride), count, j->p->depth,
                        a->row_stride, a->column_stride};
}

/* A share's columns of a B that is not packed. */
static tfc_matrix columns_of_b(const job *j, const share *s) {
    const tfc_factor *b = &j->p->b;
    return (tfc_matrix){element_at(b->data, j->kernels->b, s->at.b + s->column * b->column_stride), j->p->depth,
                        s->columns, b->row_stride, b->column_stride};
}

static bool rounds_a(const job *j) {
    return TFC_REDUCED_PRECISION && j->extras->rounding;
}

/* Where A is rounded, a worker's workspace starts with this, and then has the rows. */
typedef struct rounded_source {
    _Alignas(TFC_ALIGNMENT) size_t matrix; /* The offset of the matrix of A that the rows are all of, or SIZE_MAX. */
} rounded_source;

static void round_rows(const job *j, const share *s, size_t first, size_t count, int32_t *words) {
    const tfc_rounding *rounding = j->extras->rounding;
    const tfc_row_maker *maker = j->extras->maker;
    if (!maker) {
        const tfc_matrix a = rows_of_a(j, s, first, count);
        tfc_round_rows(rounding, a.data, a.rows, a.row_stride, words);
        return;
    }
    float *made = (void *)(s->workspace + j->a_offset);
    for (size_t row = 0; row < count; row += MADE_ROWS) {
        const size_t rows = TFC_MIN(count - row, MADE_ROWS);
        maker->make(maker->context, first + row, rows, made);
        tfc_round_rows(rounding, made, rows, rounding->blocks.numbers, words + row * j->p->depth);
    }
}

/* Each worker rounds for itself, which costs less than passing the rows from core to core. Shares of columns all need
 * the same rows, so a worker then keeps them. */
static const void *rounded_rows(const job *j, const share *s, size_t first, size_t count) {
    rounded_source *source = (void *)s->workspace;
    int32_t *words = (int32_t *)(source + 1);
    if (j->split != BY_COLUMNS) {
        round_rows(j, s, first, count, words);
        return words;
    }
    if (source->matrix != s->at.a)
        round_rows(j, s, 0, j->p->m, words);
    source->matrix = s->at.a;
    return words + first * j->p->depth;
}

/* Some rows of A as the kernels take them. */
static const void *prepared_rows(const job *j, const share *s, size_t first, size_t count) {
    if (rounds_a(j))
        return rounded_rows(j, s, first, count);
    if (!j->gathers_a)
        return rows_of_a(j, s, first, count).data;
    void *dense = s->workspace + j->a_offset;
    const tfc_row_maker *maker = j->extras->maker;
    if (maker) {
        maker->make(maker->context, first, count, dense);
    } else {
        const tfc_matrix a = rows_of_a(j, s, first, count);
        j->kernels->gather(&a, dense);
    }
    return dense;
}

/* `b` is the share's columns of B, as tfc_gemm takes them. */
static void multiply_blocks(const job *j, const share *s, const void *b, size_t b_stride) {
    const tfc_product *p = j->p;
    const tfc_product_extras *x = j->extras;
    const tfc_epilogue *epilogue = x->epilogue;
    size_t a_rows[MAX_BLOCK_ROWS], c_rows[MAX_BLOCK_ROWS];
    const size_t channel = s->column + (s->at.c ? s->at.c % epilogue->channels : 0);
    tfc_gemm g = {
        .n = s->columns,
        .depth = x->taps > 1 ? p->depth / x->taps : p->depth,
        .taps = x->tap_offsets ? x->taps : 1,
        .tap_offsets = x->tap_offsets,
        .block_words = x->block_words,
        .a = x->row_axes ? element_at(p->a.data, j->kernels->a, s->at.a) : NULL,
        .a_stride = j->gathers_a || rounds_a(j) ? p->depth : p->a.row_stride,
        .a_rows = x->row_axes ? a_rows : NULL,
        .b = b,
        .b_stride = b_stride,
        .c_stride = p->c_stride,
        .c_rows = x->row_axes ? c_rows : NULL,
        .c_is_cold = p->m * p->n > L2_ELEMENTS,
        .accumulates = p->accumulates,
        .steps = tfc_steps_from(&epilogue->early, channel * (j->kernels->c.size / sizeof(float))),
        .rounds = TFC_TYPE_KERNELS && j->late.late_count < epilogue->late_count,
    };
    for (size_t row = s->row, end = row + s->rows; row < end; row += g.m) {
        /* A short remainder joins the last block. */
        g.m = end - row < j->block_rows + j->block_rows / 3 ? end - row : j->block_rows;
        size_t c_offset = s->at.c + s->column;
        if (x->row_axes) {
            locate_rows(x->row_axes, row, g.m, a_rows, c_rows);
        } else {
            g.a = prepared_rows(j, s, row, g.m);
            c_offset += row * p->c_stride;
        }
        g.c = result_at(j, c_offset);
        g.addend = epilogue->addend ? epilogue->addend + x->position + c_offset : NULL;
        j->kernels->multiply(&g);
        finish_block(j, &g);
    }
}

static void multiply_share(const job *j, share s) {
    const tfc_product *p = j->p;
    if (j->extras->is_packed) {
        const char *b = element_at(p->b.data, j->kernels->b, s.at.b);
        multiply_blocks(j, &s, s.column > 0 ? b + j->kernels->packed_bytes(p->depth, s.column) : b, 0);
        return;
    }
    const size_t end = s.column + s.columns;
    if (j->reads_in_place) {
        s.columns -= s.columns % j->kernels->lanes;
        multiply_blocks(j, &s, columns_of_b(j, &s).data, p->b.row_stride);
        s.column += s.columns;
    }
    for (; s.column < end; s.column += s.columns) {
        s.columns = TFC_MIN(j->packed_columns, end - s.column);
        const tfc_matrix block = columns_of_b(j, &s);
        j->kernels->pack(&block, s.workspace, 0, p->depth);
        multiply_blocks(j, &s, s.workspace, 0);
    }
}

/* For a share whose elements are dot products of contiguous vectors, and which is too narrow for tiles. */
static void dot_share(const job *j, const share *s) {
    const tfc_product *p = j->p;
    const tfc_matrix a = rows_of_a(j, s, s->row, s->rows);
    const tfc_matrix b = {columns_of_b(j, s).data, s->columns, p->depth, p->b.column_stride, 1}; /* Transposed. */
    const size_t corner = s->at.c + s->row * p->c_stride + s->column;
    if (a.rows < b.rows)
        for (size_t i = 0; i < a.rows; i++)
            j->kernels->dot_rows(&b, element_at(a.data, j->kernels->a, i * a.row_stride),
                                 result_at(j, corner + i * p->c_stride), 1);
    else
        for (size_t i = 0; i < b.rows; i++)
            j->kernels->dot_rows(&a, element_at(b.data, j->kernels->b, i * b.row_stride), result_at(j, corner + i),
                                 p->c_stride);
    finish_block(j, &(tfc_gemm){.m = s->rows, .n = s->columns, .c = result_at(j, corner), .c_stride = p->c_stride});
}

static bool is_dot_products(const tfc_product *p, const tfc_product_extras *x) {
    return !x->is_packed && x->kernels->dot_rows && (p->m <= 2 || p->n <= 2) && p->a.column_stride == 1 &&
           p->b.row_stride == 1 && !p->accumulates && !tfc_has_early_steps(x->epilogue);
}

static void multiply_items(void *context, size_t begin, size_t end, int worker) {
    const job *j = context;
    const tfc_product *p = j->p;
    for (size_t item = begin; item < end;) {
        const size_t first = item % j->units, count = TFC_MIN(j->units - first, end - item);
        share s = {tfc_product_offsets(p->batch_rank, p->batch, item / j->units), .rows = p->m, .columns = p->n};
        s.workspace = j->workspace ? j->workspace + (size_t)worker * j->worker_bytes : NULL;
        if (j->split == BY_ROWS) {
            s.row = first * j->unit;
            s.rows = TFC_MIN(count * j->unit, p->m - s.row);
        } else if (j->split == BY_COLUMNS) {
            s.column = first * j->unit;
            s.columns = TFC_MIN(count * j->unit, p->n - s.column);
        }
        if (is_dot_products(p, j->extras))
            dot_share(j, &s);
        else
            multiply_share(j, s);
        item += count;
    }
}

/* Split by rows, each thread reads all of B. Split by columns, it reads all of A, and the next op will want rows of C.
 */
static void choose_split(job *j, size_t threads, size_t matrices) {
    const tfc_gemm_kernels *kernels = j->kernels;
    const size_t m = j->p->m, n = j->p->n, b_elements = j->p->depth * n;
    j->units = 1;
    if (threads == 1 || matrices >= SHARES_PER_THREAD * threads)
        return;
    const size_t panels = tfc_divide_up(n, kernels->panel_width), tiles = tfc_divide_up(m, kernels->tile_rows);
    const bool b_costs_more = b_elements * (j->extras->is_packed ? 1 : 4) > m * (j->p->depth + n);
    const bool panels_share_evenly = panels % threads == 0 || panels >= SHARES_PER_THREAD * threads;
    if ((b_costs_more && panels_share_evenly) || panels > tiles) {
        j->split = BY_COLUMNS;
        j->unit = kernels->panel_width;
        j->units = panels;
        return;
    }
    const size_t least_tiles =
        j->extras->is_packed && b_elements <= CHEAP_ELEMENTS ? MIN_BLOCK_TILES / 2 : 2 * MIN_BLOCK_TILES;
    const size_t shares = threads * TFC_MIN(SHARES_PER_THREAD, TFC_MAX(1, tiles / (threads * least_tiles)));
    j->split = BY_ROWS;
    j->unit = tfc_divide_up(m, shares);
    j->units = tfc_divide_up(m, j->unit);
}

static size_t choose_block_rows(const tfc_gemm_kernels *kernels, const tfc_product *p) {
    const size_t least = MIN_BLOCK_TILES * kernels->tile_rows;
    if (p->m <= least)
        return least;
    const size_t budget = p->depth * p->n <= CHEAP_ELEMENTS ? L1_ELEMENTS : L2_ELEMENTS;
    const size_t rows = TFC_MIN(budget / (TFC_MIN(p->depth, TFC_GEMM_SLICE) + p->n), MAX_BLOCK_ROWS * 3 / 4);
    return TFC_MAX(least, rows - rows % least);
}

static void plan_workspace(job *j) {
    const tfc_gemm_kernels *kernels = j->kernels;
    const tfc_product *p = j->p;
    if (is_dot_products(p, j->extras))
        return;
    if (rounds_a(j)) {
        const size_t rows = j->split == BY_COLUMNS ? p->m : TFC_MIN(p->m, 2 * j->block_rows);
        const size_t made = j->extras->maker ? MADE_ROWS * j->extras->rounding->blocks.numbers : 0;
        j->a_offset = tfc_round_up(sizeof(rounded_source) + rows * p->depth * sizeof(int32_t), TFC_ALIGNMENT);
        j->worker_bytes = j->a_offset + made * sizeof(float);
        return;
    }
    if (!j->extras->is_packed) {
        j->reads_in_place = p->m <= IN_PLACE_TILES * kernels->tile_rows && p->b.column_stride == 1 &&
                            p->b.row_stride != 0 && p->depth <= kernels->unpacked_depth;
        const size_t budget = p->m * p->depth > L2_ELEMENTS ? WIDE_ELEMENTS : CHEAP_ELEMENTS;
        const size_t panels = budget / (p->depth * kernels->panel_width + 1) + 1;
        j->packed_columns = j->reads_in_place ? p->n % kernels->lanes : TFC_MIN(p->n, panels * kernels->panel_width);
        j->a_offset = kernels->packed_bytes(p->depth, j->packed_columns);
    }
    j->gathers_a = (kernels->always_gathers && !j->extras->row_axes) || j->extras->maker ||
                   (p->a.column_stride != 1 && p->depth > 1);
    if (!j->extras->is_packed || j->gathers_a) {
        const size_t a_bytes = j->gathers_a ? TFC_MIN(p->m, 2 * j->block_rows) * p->depth * kernels->a.size : 0;
        j->worker_bytes = tfc_round_up(j->a_offset + a_bytes + 1, TFC_ALIGNMENT);
    }
}

TF_Code tfc_multiply_tiles(const tfc_call *k, const tfc_product *product, const tfc_product_extras *extras) {
    const size_t threads = (size_t)tfc_pool_width(k->pool), matrices = tfc_batch_count(product);
    job j = {k->isa, extras->kernels, product, extras, *extras->epilogue};
    if (TFC_TYPE_KERNELS && j.late.late_count > 0 && j.late.late[0].op == j.kernels->rounding) {
        j.late.late++;
        j.late.late_count--;
    }
    j.block_rows = choose_block_rows(j.kernels, product);
    choose_split(&j, threads, matrices);
    plan_workspace(&j);
    tfc_region memory = {0};
    if (j.worker_bytes && !(j.workspace = tfc_region_buffer(&memory, j.worker_bytes, threads)))
        return tfc_out_of_memory(k->status);
    for (size_t i = 0; j.workspace && rounds_a(&j) && i < threads; i++)
        *(rounded_source *)(void *)(j.workspace + i * j.worker_bytes) = (rounded_source){SIZE_MAX};
    /* Two vectors are multiplied in a cycle, and loading B takes as long as a few rows do. */
    const size_t work = (product->m + 3) * product->n * (product->depth + 4);
    if (threads == 1)
        multiply_items(&j, 0, matrices, 0);
    else
        tfc_parallel_for(k->pool, matrices * j.units, work / (2 * j.kernels->lanes * j.units), multiply_items, &j);
    if (j.workspace)
        tfc_region_free(&memory);
    return TF_OK;
}
