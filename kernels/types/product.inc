/* Template: the packing and the register tiles of a product, in few shapes so that each type costs little code. It
 * defines compute_slice, multiply_with, and PRODUCT_FIELDS for the type's record, from these:
 *
 *     number, vector, LANES    an element of A and of C, and a vector of them
 *     weight                   an element of B
 *     GROUP                    how many rows of B go into a sum in one step; packed, they are interleaved
 *     load_weights(kind, p)    one step's weights for LANES columns
 *     add_product(sum, a, b)   one step of a sum, where `a` points to one element of A
 *     finish(kind, g, place, sums)    the product's steps on a tile of C
 */
#include "kernels/gemm/located_rows.h"
#include "kernels/types/tile_place.h"

enum { PANEL_COLUMNS = PANEL_VECTORS * LANES, PACK_ROWS = 16, SHORT_ROWS = 4 };

static size_t width_of_panel(size_t remaining) {
    return TFC_MIN(PANEL_COLUMNS, tfc_round_up(remaining, LANES));
}

static size_t packed_bytes(size_t rows, size_t columns) {
    return tfc_round_up(rows, GROUP) * tfc_round_up(columns, LANES) * sizeof(weight);
}

/* Where a row of the panel that starts at `column` lies in a packed matrix. Its elements are GROUP apart. */
static size_t packed_row(size_t row, size_t total_rows, size_t column, size_t width) {
    return column * tfc_round_up(total_rows, GROUP) + (row - row % GROUP) * width + row % GROUP;
}

VEC_INLINE void copy_weights(size_t count, const weight *from, size_t from_stride, weight *to, size_t to_stride) {
    if (count == PANEL_COLUMNS && from_stride == 1 && to_stride == 1) {
        memcpy(to, from, PANEL_COLUMNS * sizeof *to);
        return;
    }
    VEC_NO_UNROLL
    for (size_t j = 0; j < count; j++)
        memcpy(to + j * to_stride, from + j * from_stride, sizeof *to);
}

/* A few rows at a time go across all panels, so that both sides move through memory in long runs. */
static void pack(const tfc_matrix *b, void *packed, size_t first_row, size_t total_rows) {
    for (size_t begin = 0; begin < b->rows; begin += PACK_ROWS) {
        for (size_t column = 0; column < b->columns; column += PANEL_COLUMNS) {
            const size_t width = width_of_panel(b->columns - column), count = TFC_MIN(width, b->columns - column);
            for (size_t i = begin; i < TFC_MIN(begin + PACK_ROWS, b->rows); i++) {
                const size_t row = first_row + i;
                weight *to = (weight *)packed + packed_row(row, total_rows, column, width);
                if (row % GROUP == 0 && (count < width || row + GROUP > total_rows))
                    memset(to, 0, GROUP * width * sizeof *to);
                const weight *from = (const weight *)b->data + i * b->row_stride + column * b->column_stride;
                copy_weights(count, from, b->column_stride, to, GROUP);
            }
        }
    }
}

static void unpack(const tfc_matrix *b, void *data, const void *packed, size_t first_row, size_t total_rows) {
    for (size_t column = 0; column < b->columns; column += PANEL_COLUMNS) {
        const size_t width = width_of_panel(b->columns - column), count = TFC_MIN(width, b->columns - column);
        for (size_t i = 0; i < b->rows; i++)
            copy_weights(count, (const weight *)packed + packed_row(first_row + i, total_rows, column, width), GROUP,
                         (weight *)data + i * b->row_stride + column * b->column_stride, b->column_stride);
    }
}

/* One pass of some rows of A over a slice of some columns of B. */
typedef struct slice {
    const tfc_gemm *product;
    size_t column, columns;
    const size_t *tap_offsets;
    size_t taps, first_step, steps; /* Those steps of each tap. */
    bool accumulates, is_last;
    const weight *b;
    size_t b_stride;
    /* The tiles share out the fetching of the next slice. This may run past the end of B, and so is not a pointer. */
    uintptr_t prefetch;
    size_t prefetch_step;
    located_rows rows;
} slice;

typedef vector tile[PANEL_VECTORS][TILE_ROWS];

VEC_INLINE void sum_tile(tfc_number_kind kind, size_t rows, size_t vectors, slice *s, size_t first, tile sums) {
    const number *a[TILE_ROWS];
    VEC_UNROLL
    for (size_t i = 0; i < rows; i++) {
        a[i] = (const number *)s->product->a + s->rows.a[first + i];
        VEC_UNROLL
        for (size_t j = 0; j < vectors; j++)
            sums[j][i] = (vector){0};
    }
    const weight *b = s->b;
    uintptr_t prefetch = s->prefetch;
    const size_t *tap = s->tap_offsets;
    VEC_NO_UNROLL
    do {
        size_t k = *tap + s->first_step;
        const size_t end = k + s->steps;
        VEC_NO_UNROLL
        for (; k != end; k++) {
            vector weights[PANEL_VECTORS];
            VEC_UNROLL
            for (size_t j = 0; j < vectors; j++)
                weights[j] = load_weights(kind, b + j * GROUP * LANES);
            VEC_UNROLL
            for (size_t n = 0; n < rows * vectors; n++) {
                const size_t i = n / vectors, j = n % vectors;
                sums[j][i] = add_product(sums[j][i], a[i] + k, weights[j]);
            }
            vec_prefetch(prefetch);
            /* A compiler that saw these two progress would work them out again after the loop. */
            b += vec_opaque(s->b_stride);
            prefetch += vec_opaque(s->prefetch_step);
        }
    } while (++tap != s->tap_offsets + s->taps);
    s->prefetch = prefetch;
}

VEC_INLINE void store_tile(tfc_number_kind kind, const slice *s, tile_place place, tile sums) {
    number *const c = (number *)s->product->c + place.column;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the ratio is 1 where the sums are floats
    const size_t floats = place.lanes * (VF32_LANES / LANES);
    if (s->accumulates) {
        VEC_UNROLL
        for (size_t i = 0; i < place.rows; i++) {
            const float *const row = (const float *)(c + vec_opaque(place.offsets[i]));
            VEC_UNROLL
            for (size_t j = 0; j < place.vectors; j++)
                sums[j][i] += (vector)vf32_load_upto(row + j * VF32_LANES, floats);
        }
    }
    if (s->is_last)
        finish(kind, s->product, place, sums);
    VEC_UNROLL
    for (size_t i = 0; i < place.rows; i++) {
        float *const row = (float *)(c + vec_opaque(place.offsets[i]));
        VEC_UNROLL
        for (size_t j = 0; j < place.vectors; j++)
            vf32_store_upto(row + j * VF32_LANES, (vf32)sums[j][i], floats);
    }
}

/* One copy serves the tiles that are small or ragged. Their rows are taken two at a time, as long as they fill their
 * vectors. */
VEC_ONE_COPY static void store_spilled(tfc_number_kind kind, const slice *restrict s, size_t first, size_t rows,
                                       tile spilled) {
    VEC_NO_UNROLL
    for (size_t done = 0; done < s->columns; done += LANES, spilled++) {
        const size_t *offsets = s->rows.c + first, column = s->column + done;
        const size_t paired = done + LANES <= s->columns ? rows - rows % 2 : 0;
        size_t i = 0;
        VEC_NO_UNROLL
        for (; i < paired; i += 2)
            store_tile(kind, s, (tile_place){2, 1, LANES, offsets + i, column},
                       (tile){{spilled[0][i], spilled[0][i + 1]}});
        VEC_NO_UNROLL
        for (; i < rows; i++)
            store_tile(kind, s, (tile_place){1, 1, s->columns - done, offsets + i, column}, (tile){{spilled[0][i]}});
    }
}

/* Returns its height. */
VEC_INLINE size_t sum_small_tile(tfc_number_kind kind, size_t rows, size_t vectors, slice *s, size_t first,
                                 tile spilled) {
    tile sums;
    sum_tile(kind, rows, vectors, s, first, sums);
    VEC_UNROLL
    for (size_t n = 0; n < rows * vectors; n++)
        spilled[n / rows][n % rows] = sums[n / rows][n % rows];
    return rows;
}

/* Computes the rows from `first` on. */
VEC_INLINE void compute_small_tiles(tfc_number_kind kind, slice *s, size_t first) {
    for (size_t height; first < s->rows.count; first += height) {
        const size_t left = s->rows.count - first;
        tile sums;
        if (s->columns <= LANES)
            height = sum_small_tile(kind, TILE_ROWS, 1, s, first, sums);
        else if (PANEL_VECTORS > 2 && s->columns <= 2 * LANES)
            height = sum_small_tile(kind, TILE_ROWS, 2, s, first, sums);
        else if (left == 1)
            height = sum_small_tile(kind, 1, PANEL_VECTORS, s, first, sums);
        else if (left == 2)
            height = sum_small_tile(kind, 2, PANEL_VECTORS, s, first, sums);
        else
            height = sum_small_tile(kind, SHORT_ROWS, PANEL_VECTORS, s, first, sums);
        store_spilled(kind, s, first, TFC_MIN(left, height), sums);
    }
}

/* Whole tiles do nearly all the work, and are completed in registers. A repeated row is stored twice. */
VEC_INLINE void compute_slice(tfc_number_kind kind, slice *s) {
    size_t first = 0;
    for (; s->columns == PANEL_COLUMNS && first + SHORT_ROWS < s->rows.count; first += TILE_ROWS) {
        /* Two short tiles are faster than a tall one and one of two rows. */
        if (s->rows.count - first == (size_t)2 * SHORT_ROWS)
            break;
        tile sums;
        sum_tile(kind, TILE_ROWS, PANEL_VECTORS, s, first, sums);
        store_tile(kind, s, (tile_place){TILE_ROWS, PANEL_VECTORS, LANES, s->rows.c + first, s->column}, sums);
    }
    compute_small_tiles(kind, s, first);
}

/* compute_slice for one kind of weight. */
typedef void slice_fn(slice *s);

/* A slice is some whole taps, or a part of one. Each is summed from zero, as TFC_GEMM_SLICE explains. */
static void multiply_columns(slice_fn *compute, slice *s) {
    static const size_t only_offset = 0;
    const tfc_gemm *g = s->product;
    const size_t steps = tfc_divide_up(g->depth, GROUP), most_steps = TFC_GEMM_SLICE / GROUP;
    s->tap_offsets = g->tap_offsets ? g->tap_offsets : &only_offset;
    s->first_step = 0;
    s->accumulates = g->accumulates;
    for (size_t taps_left = g->taps;; s->accumulates = true) {
        s->steps = TFC_MIN(most_steps, steps - s->first_step);
        s->taps = taps_left * steps <= most_steps ? taps_left : TFC_MAX(most_steps / steps, 1);
        const bool ends_taps = s->first_step + s->steps == steps;
        const size_t weights = s->taps * s->steps * s->b_stride;
        s->is_last = ends_taps && s->taps == taps_left;
        s->prefetch = (uintptr_t)s->b + weights * sizeof(weight);
        if (s->prefetch_step > 0)
            prefetch_pages(s->prefetch + weights * sizeof(weight), weights * sizeof(weight));
        compute(s);
        if (s->is_last)
            return;
        s->b += weights;
        s->first_step = ends_taps ? 0 : s->first_step + s->steps;
        s->tap_offsets += ends_taps ? s->taps : 0;
        taps_left -= ends_taps ? s->taps : 0;
    }
}

/* A last panel that is narrower than the others is taken two vectors at a time. */
VEC_ONE_COPY static void multiply_with(slice_fn *compute, const tfc_gemm *g) {
    const size_t depth = g->taps * g->depth, step_bytes = sizeof(weight) * GROUP * PANEL_COLUMNS;
    slice s; /* An initializer would clear all the rows. */
    s.product = g;
    for (size_t first = 0; first < g->m; first += s.rows.count) {
        locate_rows(g, first, &s.rows);
        const size_t tiles = tfc_divide_up(s.rows.count, TILE_ROWS);
        s.prefetch_step = g->b_stride ? 0 : TFC_MIN(CACHE_LINE, tfc_divide_up(step_bytes, tiles));
        for (s.column = 0; s.column < g->n; s.column += s.columns) {
            const size_t within = s.column % PANEL_COLUMNS, panel = s.column - within;
            const size_t width = width_of_panel(g->n - panel);
            s.columns = TFC_MIN(g->n - s.column, width == PANEL_COLUMNS ? width : 2 * LANES);
            s.b = (const weight *)g->b + (g->b_stride ? s.column : packed_row(0, depth, panel, width) + within * GROUP);
            s.b_stride = g->b_stride ? g->b_stride : width * GROUP;
            multiply_columns(compute, &s);
        }
    }
}

#define PRODUCT_FIELDS                                                                                                 \
    .c = {TFC_NUMBER_FLOAT, sizeof(number)}, .sums = {TFC_NUMBER_FLOAT, sizeof(number)}, .lanes = LANES,               \
    .panel_width = PANEL_COLUMNS, .packed_bytes = packed_bytes, .tile_rows = TILE_ROWS, .pack = pack, .unpack = unpack
