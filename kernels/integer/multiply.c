/* The integer product. A tile's integer sums fill the registers, so the float totals of its earlier blocks lie on the
 * stack. Every element of C adds up its blocks in the same order, whatever the shape of its tile. */
#include "kernels/channel_steps.h"
#include "kernels/gemm/located_rows.h"
#include "kernels/integer/parts.h"

/* Sums and totals are indexed by strip, and then by row. */
typedef vf32 tile[PANEL_VECTORS][MAX_TILE_ROWS];
typedef vi32 integer_tile[PANEL_VECTORS][MAX_TILE_ROWS];

_Static_assert(MOST_LOCATED_ROWS % PAIRED_ROWS == 0 && (int)PAIRED_ROWS <= (int)MAX_TILE_ROWS,
               "rows fill these tiles too");

/* Some strips of B, which some rows of A pass over. The pointers are at its first column. */
typedef struct panel {
    size_t depth, header_words, block_words, strip_words;
    const size_t *tap_offsets;
    bool c_is_cold, clamps;
    const int32_t *a;
    const int32_t *b, *b_end; /* Of the first strip. */
    const int32_t *whole_end; /* The same as b_end if the last strip is full, and otherwise NULL. */
    size_t strips, columns;
    float *c;
    const float *addend;
    tfc_channel_steps steps;
    /* The tiles share out the fetching of the next panel. This may run past the end of B, and so is not a pointer. */
    uintptr_t prefetch;
    size_t prefetch_step; /* For each word. */
    size_t tall_tiles;    /* That the rows fill. */
    located_rows rows;
} panel;

/* A tile on its way through the blocks. */
typedef struct cursor {
    const int32_t *a[MAX_TILE_ROWS];
    size_t k; /* The next word of each row of A. */
    const int32_t *b;
    uintptr_t prefetch;
} cursor;

/* ---- One block of one tile ---- */

VEC_INLINE vi32 splat_word(const int32_t *p) {
    int32_t word;
    memcpy(&word, p, sizeof word);
    return vi32_splat(word);
}

VEC_INLINE void load_strips(size_t vectors, const int32_t *b, size_t strip_words, vi32 out[PANEL_VECTORS]) {
    VEC_UNROLL
    for (size_t j = 0; j < vectors; j++)
        out[j] = vi32_load(b + j * strip_words);
}

/* Whether a row of a tile takes its words in pairs. The others keep the multipliers as busy as the adders. */
VEC_INLINE bool takes_pairs(integer_form form, size_t row) {
    return form == PAIRED_INT16 && row % 3 != 2;
}

/* Inputs that have passed a Relu have none. */
VEC_INLINE bool has_zero_points(size_t rows, const cursor *at) {
    int32_t any = 0;
    VEC_UNROLL
    for (size_t i = 0; i < rows; i++)
        any |= at->a[i][at->k + TFC_ZERO_POINT_WORD];
    return any != 0;
}

/* Each sum starts at what makes up for the zero point, or for the pairs. */
VEC_INLINE void start_sums(integer_form form, size_t rows, size_t vectors, const panel *p, const cursor *at,
                           integer_tile sums) {
    if (form == INT8 && rows >= TILE_ROWS && vectors > 1 && !has_zero_points(rows, at)) {
        VEC_UNROLL
        for (size_t n = 0; n < rows * vectors; n++)
            sums[n / rows][n % rows] = vi32_splat(0);
        return;
    }
    vi32 of_columns[PANEL_VECTORS];
    load_strips(vectors, at->b + (size_t)TFC_ZERO_POINT_WORD * VF32_LANES, p->strip_words, of_columns);
    VEC_UNROLL
    for (size_t i = 0; i < rows; i++) {
        const vi32 of_row = splat_word(at->a[i] + at->k + TFC_ZERO_POINT_WORD);
        VEC_UNROLL
        for (size_t j = 0; j < vectors; j++)
            sums[j][i] = form == INT8           ? vi32_mul(of_row, of_columns[j])
                         : takes_pairs(form, i) ? vi32_add(of_row, of_columns[j])
                                                : vi32_splat(0);
    }
}

VEC_INLINE void add_word(integer_form form, size_t rows, size_t vectors, const int32_t *const a[], size_t k,
                         const int32_t *b, size_t strip_words, integer_tile sums) {
    vi32 weights[PANEL_VECTORS];
    load_strips(vectors, b, strip_words, weights);
    VEC_UNROLL
    for (size_t i = 0; i < rows; i++) {
        const vi32 inputs = splat_word(a[i] + k);
        VEC_UNROLL
        for (size_t j = 0; j < vectors; j++)
            sums[j][i] =
                form == INT8 ? vi32_dot8(sums[j][i], inputs, weights[j]) : vi32_dot16(sums[j][i], inputs, weights[j]);
    }
}

VEC_INLINE void add_two_words(size_t rows, size_t vectors, const int32_t *const a[], size_t k, const int32_t *b,
                              size_t strip_words, integer_tile sums) {
    vi32 b0[PANEL_VECTORS], b1[PANEL_VECTORS];
    load_strips(vectors, b, strip_words, b0);
    load_strips(vectors, b + VF32_LANES, strip_words, b1);
    VEC_UNROLL
    for (size_t i = 0; i < rows; i++) {
        const vi32 a0 = splat_word(a[i] + k), a1 = splat_word(a[i] + k + 1);
        VEC_UNROLL
        for (size_t j = 0; j < vectors; j++)
            sums[j][i] = takes_pairs(PAIRED_INT16, i)
                             ? vi32_dot16(sums[j][i], vi32_add16(a0, b1[j]), vi32_add16(a1, b0[j]))
                             : vi32_dot16(vi32_dot16(sums[j][i], a0, b0[j]), a1, b1[j]);
    }
}

/* Moves the cursor past the block. */
VEC_INLINE void add_products(integer_form form, size_t rows, size_t vectors, const panel *p, cursor *at,
                             integer_tile sums) {
    const size_t step = form == PAIRED_INT16 ? 2 : 1, prefetch_step = step * p->prefetch_step;
    const size_t end = at->k + p->block_words, strip_words = p->strip_words;
    const size_t header = form == INT16 ? p->header_words : header_words(form);
    at->k += header;
    at->b += header * VF32_LANES;
    VEC_NO_UNROLL
    do {
        if (form == PAIRED_INT16)
            add_two_words(rows, vectors, at->a, at->k, at->b, strip_words, sums);
        else
            add_word(form, rows, vectors, at->a, at->k, at->b, strip_words, sums);
        if (rows >= TILE_ROWS)
            vec_prefetch(at->prefetch);
        at->prefetch += prefetch_step;
        at->b += step * VF32_LANES;
    } while ((at->k += step) != end);
}

/* For the block that the cursor has just passed. */
VEC_INLINE void scale_sums(size_t rows, size_t vectors, const panel *p, const cursor *at, integer_tile sums,
                           tile earlier, tile out) {
    const size_t words = vec_opaque(p->block_words), start = at->k - words;
    vi32 column_scales[PANEL_VECTORS];
    load_strips(vectors, at->b - (words - TFC_SCALE_WORD) * VF32_LANES, p->strip_words, column_scales);
    VEC_UNROLL
    for (size_t i = 0; i < rows; i++) {
        const vf32 row_scale = vf32_from_bits(splat_word(at->a[i] + start + TFC_SCALE_WORD));
        VEC_UNROLL
        for (size_t j = 0; j < vectors; j++) {
            const vf32 scaled = vf32_mul(vf32_from_i32(sums[j][i]), vf32_from_bits(column_scales[j]));
            out[j][i] = vf32_fma(scaled, row_scale, earlier[j][i]);
        }
    }
}

/* ---- Whole tiles ---- */

/* Takes the steps on whole vectors of totals, and stores them. */
VEC_INLINE void finish_totals(size_t rows, size_t vectors, const panel *p, const size_t *c_rows, tile totals) {
    VEC_UNROLL
    for (size_t j = 0; j < vectors; j++)
        take_channel_steps(rows, totals[j], &p->steps, j * VF32_LANES, VF32_LANES);
    if (p->addend) {
        VEC_UNROLL
        for (size_t i = 0; i < rows; i++) {
            VEC_UNROLL
            for (size_t j = 0; j < vectors; j++)
                totals[j][i] = vf32_add(totals[j][i], vf32_load(p->addend + c_rows[i] + j * VF32_LANES));
        }
    }
    if (p->clamps) {
        VEC_UNROLL
        for (size_t i = 0; i < rows; i++) {
            VEC_UNROLL
            for (size_t j = 0; j < vectors; j++)
                totals[j][i] = take_clamp(totals[j][i], p->steps.clamp);
        }
    }
    float *const c = p->c;
    VEC_UNROLL
    for (size_t i = 0; i < rows; i++) {
        float *row = c + c_rows[i];
        VEC_UNROLL
        for (size_t j = 0; j < vectors; j++)
            vf32_store(row + j * VF32_LANES, totals[j][i]);
    }
}

/* For a tile that is short or narrow, or whose last strip is not full. */
VEC_ONE_COPY static void finish_small_tile(const panel *p, const size_t *c_rows, size_t rows, tile totals) {
    for (size_t i = 0; i < rows; i++) {
        for (size_t column = 0; column < p->columns; column += VF32_LANES) {
            const size_t at = c_rows[i] + column, lanes = p->columns - column;
            const vf32 y = finish_vector(totals[column / VF32_LANES][i], &p->steps, column, lanes,
                                         p->addend ? p->addend + at : NULL);
            vf32_store_upto(p->c + at, y, lanes);
        }
    }
}

/* Starts to fetch a tile of C or of the addend, which are needed only once the products are done. */
VEC_INLINE void fetch_tile(size_t rows, size_t vectors, const float *matrix, const size_t *c_rows) {
    VEC_NO_UNROLL
    for (size_t i = 0; i < rows; i++) {
        VEC_UNROLL
        for (size_t byte = 0; byte < vectors * sizeof(vf32); byte += CACHE_LINE)
            // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): every row of a tile is located
            vec_prefetch((uintptr_t)(matrix + c_rows[i]) + byte);
    }
}

VEC_INLINE void compute_tile(integer_form form, size_t rows, size_t vectors, panel *p, size_t first) {
    static tile zeros; /* Never written. As a constant it would take room in the file. */
    cursor at = {.b = p->b, .prefetch = p->prefetch};
    VEC_UNROLL
    for (size_t i = 0; i < rows; i++)
        // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): every row is located
        at.a[i] = p->a + p->rows.a[first + i];
    tile kept;
    vf32(*earlier)[MAX_TILE_ROWS] = zeros;
    const size_t *next_tap = p->tap_offsets;
    size_t run_end = vec_opaque(0);
    do {
        if (at.k == run_end) {
            at.k = *next_tap++;
            run_end = at.k + p->depth;
        }
        integer_tile sums;
        tile totals;
        start_sums(form, rows, vectors, p, &at, sums);
        add_products(form, rows, vectors, p, &at, sums);
        scale_sums(rows, vectors, p, &at, sums, earlier, totals);
        if (rows >= TILE_ROWS)
            p->prefetch = at.prefetch;
        if (rows >= TILE_ROWS && vectors > 1 && at.b == p->whole_end) {
            finish_totals(rows, vectors, p, p->rows.c + first, totals);
            return;
        }
        VEC_UNROLL
        for (size_t j = 0; j < vectors; j++) {
            VEC_UNROLL
            for (size_t i = 0; i < rows; i++)
                kept[j][i] = totals[j][i];
        }
        earlier = kept;
    } while (at.b != p->b_end);
    finish_small_tile(p, p->rows.c + first, rows, kept);
}

VEC_INLINE void compute_tiles(integer_form form, size_t rows, size_t vectors, panel *p, size_t first, size_t end) {
    VEC_NO_UNROLL
    do {
        if (rows >= TILE_ROWS && p->addend)
            fetch_tile(rows, vectors, p->addend, p->rows.c + first);
        if (rows >= TILE_ROWS && p->c_is_cold)
            fetch_tile(rows, vectors, p->c, p->rows.c + first);
        compute_tile(form, rows, vectors, p, first);
    } while (rows > 1 && (first += rows) < end);
}

/* ---- The shapes of tiles. Few of them keep the code small. ---- */

/* Computes the tiles that start at the rows from `first` up to `end`. One of a single row is computed alone. */
typedef void tiles_fn(panel *p, size_t first, size_t end);

enum { MOST_WIDTHS = 3, MOST_SHORT_ROWS = 4 };

/* The arrays have tiles that are one, two and four strips wide. Short tiles are optional. */
typedef struct tile_set {
    size_t widest, height; /* The former is in strips. */
    tiles_fn *tall[MOST_WIDTHS], *one_row[MOST_WIDTHS];
    tiles_fn *two_widest_rows;
} tile_set;

#define DEFINE_TILE(name, form, rows, vectors)                                                                         \
    __attribute__((unused)) static void name(panel *p, size_t first, size_t end) {                                     \
        compute_tiles(form, rows, TFC_MIN(vectors, PANEL_VECTORS), p, first, end);                                     \
    }
#define DEFINE_TILES(name, form, rows)                                                                                 \
    DEFINE_TILE(name##_by_1, form, rows, 1)                                                                            \
    DEFINE_TILE(name##_by_2, form, rows, 2) DEFINE_TILE(name##_by_4, form, rows, 4)
#define TILES(name)                                                                                                    \
    { name##_by_1, PANEL_VECTORS >= 2 ? name##_by_2 : NULL, PANEL_VECTORS >= 4 ? name##_by_4 : NULL }

_Static_assert(PANEL_VECTORS <= 4, "the shapes cover a panel");
#ifdef DOT_IS_EMULATED /* These are slower than floats anyway. */
enum { TALL = 2 };
#else
enum { TALL = TILE_ROWS };
#endif

// NOLINTBEGIN(bugprone-branch-clone): some tiles are exactly as wide as a panel
DEFINE_TILES(tall_int16, INT16, TALL)
DEFINE_TILES(one_int16, INT16, 1)
DEFINE_TILE(two_int16, INT16, 2, PANEL_VECTORS)
DEFINE_TILES(tall_int8, INT8, TALL)
DEFINE_TILES(one_int8, INT8, 1)
DEFINE_TILE(two_int8, INT8, 2, PANEL_VECTORS)
// NOLINTEND(bugprone-branch-clone)

static const tile_set int16_tiles = {PANEL_VECTORS, TALL, TILES(tall_int16), TILES(one_int16),
                                     TALL > 2 ? two_int16 : NULL};
static const tile_set int8_tiles = {PANEL_VECTORS, TALL, TILES(tall_int8), TILES(one_int8), TALL > 2 ? two_int8 : NULL};

/* ---- The product ---- */

/* A short tile waits for its own sums, so that a few of them take as long as a tall one with a row repeated. */
VEC_ONE_COPY static void multiply_panel(panel *p, const tile_set *set) {
    const size_t count = p->rows.count, width = p->strips / 2, rest = count - p->tall_tiles * set->height;
    const bool has_twos = set->two_widest_rows && p->strips == set->widest;
    const size_t short_rows = rest <= (has_twos ? MOST_SHORT_ROWS : set->one_row[width] != NULL) ? rest : 0;
    if (count > short_rows)
        set->tall[width](p, 0, count - short_rows);
    if (short_rows >= 2)
        set->two_widest_rows(p, count - short_rows, count - short_rows % 2);
    if (short_rows % 2)
        set->one_row[width](p, count - 1, count);
}

static void move_to_column(const tfc_gemm *g, size_t column, size_t widest, panel *p) {
    const size_t most = TFC_MIN(tfc_divide_up(g->n - column, VF32_LANES), widest);
    p->strips = most == 3 ? 2 : most;
    p->columns = TFC_MIN(g->n - column, p->strips * VF32_LANES);
    p->b = (const int32_t *)g->b + column / VF32_LANES * p->strip_words;
    p->b_end = p->b + g->taps * g->depth * VF32_LANES;
    p->whole_end = p->columns % VF32_LANES == 0 ? p->b_end : NULL;
    p->prefetch = (uintptr_t)p->b + p->strips * p->strip_words * sizeof *p->b;
    p->c = (float *)g->c + column;
    p->addend = g->addend ? g->addend + column : NULL;
    p->steps = tfc_steps_from(&g->steps, column);
}

VEC_ONE_COPY static void multiply(const tfc_gemm *g, size_t header, const tile_set *set) {
    static const size_t only_tap = 0;
    panel p; /* An initializer would clear all the rows. */
    p.tap_offsets = g->tap_offsets ? g->tap_offsets : &only_tap;
    p.a = g->a;
    p.depth = g->depth;
    p.header_words = header;
    p.block_words = g->block_words;
    p.strip_words = (g->b_stride ? g->b_stride : g->taps * g->depth) * VF32_LANES;
    p.c_is_cold = g->c_is_cold;
    p.clamps = tfc_clamps(g->steps.clamp);
    for (size_t first = 0; first < g->m; first += p.rows.count) {
        locate_rows(g, first, &p.rows);
        p.tall_tiles = (uint32_t)p.rows.count / (uint32_t)set->height;
        /* A turn of a tile's loop fetches one line at most. */
        const size_t tall_tiles = TFC_MAX(p.tall_tiles, 1);
        p.prefetch_step =
            TFC_MIN(CACHE_LINE * set->widest / PANEL_VECTORS, tfc_divide_up(set->widest * sizeof(vi32), tall_tiles));
        for (size_t column = 0; column < g->n; column += p.columns) {
            move_to_column(g, column, set->widest, &p);
            if (p.tall_tiles > 0)
                prefetch_pages(p.prefetch, p.strips * p.strip_words * sizeof *p.b);
            multiply_panel(&p, set);
        }
    }
}

void ISA(tfc_multiply_int16)(const tfc_gemm *g) {
    multiply(g, header_words(INT16), &int16_tiles);
}

void ISA(tfc_multiply_int8)(const tfc_gemm *g) {
    multiply(g, header_words(INT8), &int8_tiles);
}

#if HAS_PAIRED_KERNELS
DEFINE_TILE(paired_by_1, PAIRED_INT16, PAIRED_ROWS, 1)
DEFINE_TILE(paired_by_2, PAIRED_INT16, PAIRED_ROWS, 2)

/* Plain tiles give the same sums, and are faster for a few rows. */
void ISA(tfc_multiply_paired)(const tfc_gemm *g) {
    static const tile_set paired_tiles = {2, PAIRED_ROWS, {paired_by_1, paired_by_2}};
    multiply(g, header_words(PAIRED_INT16), g->m <= MOST_SHORT_ROWS ? &int16_tiles : &paired_tiles);
}
#endif
