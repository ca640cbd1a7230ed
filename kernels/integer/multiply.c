/* The integer product. A tile's integer sums fill the registers, so its float totals lie on the stack. Every element
 * of C adds up its blocks in the same order, whatever the shape of its tile. */
#include "kernels/channel_steps.h"
#include "kernels/integer/parts.h"

typedef vf32 tile[TILE_ROWS][PANEL_VECTORS];

/* Some strips of B, which all rows of A pass over. */
typedef struct panel {
    const tfc_gemm *product;
    const size_t *tap_offsets;
    const int32_t *b;
    size_t strip_words, column, columns;
    tfc_channel_steps steps;
    /* The tiles share out the fetching of the next panel. This may run past the end of B, and so is not a pointer. */
    uintptr_t prefetch;
    size_t prefetch_step;
} panel;

VEC_INLINE vi32 splat_word(const int32_t *p) {
    int32_t word;
    memcpy(&word, p, sizeof word);
    return vi32_splat(word);
}

/* One word of each row of A, and the row of B that goes with it. */
typedef struct position {
    const int32_t *a[TILE_ROWS];
    size_t k;
    const int32_t *b;
    size_t strip_words;
} position;

VEC_INLINE vi32 word_of_a(const position *at, size_t row, size_t ahead) {
    return splat_word(at->a[row] + at->k + ahead);
}

VEC_INLINE vi32 words_of_b(const position *at, size_t strip, size_t ahead) {
    return vi32_load(at->b + strip * at->strip_words + ahead * VF32_LANES);
}

VEC_INLINE void advance(position *at, size_t words) {
    at->k += words;
    at->b += words * VF32_LANES;
}

/* With 8 bits, each sum starts at what makes up for the zero point. */
VEC_INLINE void start_sums(size_t bits, size_t rows, size_t vectors, const position *at, vi32 (*sums)[PANEL_VECTORS]) {
    VEC_UNROLL
    for (size_t n = 0; n < rows * vectors; n++) {
        const size_t i = n / vectors, j = n % vectors;
        sums[i][j] = bits == 8 ? vi32_mul(word_of_a(at, i, TFC_ZERO_POINT_WORD), words_of_b(at, j, TFC_ZERO_POINT_WORD))
                               : vi32_splat(0);
    }
}

VEC_INLINE void add_products(size_t bits, size_t rows, size_t vectors, const position *at,
                             vi32 (*sums)[PANEL_VECTORS]) {
    vi32 weights[PANEL_VECTORS];
    VEC_UNROLL
    for (size_t j = 0; j < vectors; j++)
        weights[j] = words_of_b(at, j, 0);
    VEC_UNROLL
    for (size_t i = 0; i < rows; i++) {
        const vi32 x = word_of_a(at, i, 0);
        VEC_UNROLL
        for (size_t j = 0; j < vectors; j++)
            sums[i][j] = bits == 8 ? vi32_dot8(sums[i][j], x, weights[j]) : vi32_dot16(sums[i][j], x, weights[j]);
    }
}

VEC_INLINE void add_scaled(size_t rows, size_t vectors, const position *header, vi32 (*sums)[PANEL_VECTORS],
                           tile totals) {
    vf32 column_scales[PANEL_VECTORS];
    VEC_UNROLL
    for (size_t j = 0; j < vectors; j++)
        column_scales[j] = vf32_from_bits(words_of_b(header, j, TFC_SCALE_WORD));
    VEC_UNROLL
    for (size_t i = 0; i < rows; i++) {
        const vf32 row_scale = vf32_from_bits(word_of_a(header, i, TFC_SCALE_WORD));
        VEC_UNROLL
        for (size_t j = 0; j < vectors; j++)
            totals[i][j] = vf32_fma(vf32_mul(vf32_from_i32(sums[i][j]), column_scales[j]), row_scale, totals[i][j]);
    }
    __asm__ volatile("" ::: "memory"); /* Keeps the compiler from holding the totals in the registers of the sums. */
}

VEC_INLINE void compute_tile(size_t bits, size_t rows, size_t vectors, panel *p, size_t row, tile totals) {
    if (vectors > PANEL_VECTORS)
        return;
    const tfc_gemm *g = p->product;
    position at = {.b = p->b, .strip_words = p->strip_words};
    VEC_UNROLL
    for (size_t i = 0; i < rows; i++) {
        at.a[i] = (const int32_t *)g->a + (g->a_rows ? g->a_rows[row + i] : (row + i) * g->a_stride);
        VEC_UNROLL
        for (size_t j = 0; j < vectors; j++)
            totals[i][j] = vf32_zero();
    }
    uintptr_t prefetch = p->prefetch;
    const size_t prefetch_step = p->prefetch_step;
    for (size_t tap = 0; tap < g->taps; tap++) {
        for (at.k = p->tap_offsets[tap]; at.k != p->tap_offsets[tap] + g->depth;) {
            const position header = at;
            const size_t end = at.k + g->block_words;
            vi32 sums[TILE_ROWS][PANEL_VECTORS];
            start_sums(bits, rows, vectors, &header, sums);
            advance(&at, header_words(bits));
            VEC_NO_UNROLL
            do {
                add_products(bits, rows, vectors, &at, sums);
                advance(&at, 1);
                if (rows > 2) {
                    vec_prefetch(prefetch);
                    prefetch += prefetch_step;
                }
            } while (at.k != end);
            add_scaled(rows, vectors, &header, sums, totals);
        }
    }
    p->prefetch = prefetch;
}

typedef void tile_fn(panel *p, size_t row, tile totals);

/* Few shapes keep the code small. Any height is a sum of these, and any width a sum of powers of two. */
enum { HEIGHTS = 4, WIDTHS = 3 };
static const size_t heights[HEIGHTS] = {TILE_ROWS, 4, 2, 1};
typedef tile_fn *const tile_shapes[WIDTHS][HEIGHTS];

#define DEFINE_TILE(bits, rows, vectors)                                                                               \
    static void tile_##bits##_##rows##_by_##vectors(panel *p, size_t row, tile totals) {                               \
        compute_tile(bits, rows, vectors, p, row, totals);                                                             \
    }
#define NAME_TILE(bits, rows, vectors) tile_##bits##_##rows##_by_##vectors,
#define EACH_HEIGHT(F, bits, vectors) F(bits, 6, vectors) F(bits, 4, vectors) F(bits, 2, vectors) F(bits, 1, vectors)
#define DEFINE_SHAPES(bits)                                                                                            \
    EACH_HEIGHT(DEFINE_TILE, bits, 1)                                                                                  \
    EACH_HEIGHT(DEFINE_TILE, bits, 2)                                                                                  \
    EACH_HEIGHT(DEFINE_TILE, bits, 4)                                                                                  \
    static tile_shapes shapes_##bits = {                                                                               \
        {EACH_HEIGHT(NAME_TILE, bits, 1)}, {EACH_HEIGHT(NAME_TILE, bits, 2)}, {EACH_HEIGHT(NAME_TILE, bits, 4)}}

_Static_assert(TILE_ROWS == 6 && PANEL_VECTORS <= 4, "the shapes cover a tile");
DEFINE_SHAPES(16);
DEFINE_SHAPES(8);

/* Takes the steps on one vector of each row, and stores them. `offsets` are those of the rows in C. */
VEC_INLINE void store_vectors(size_t rows, const panel *p, const size_t *offsets, size_t column, size_t lanes,
                              vf32 (*totals)[PANEL_VECTORS]) {
    const float *addend = p->product->addend;
    float *c = p->product->c;
    const tfc_clamp clamp = p->steps.clamp;
    vf32 sums[TILE_ROWS];
    VEC_UNROLL
    for (size_t i = 0; i < rows; i++)
        sums[i] = totals[i][column / VF32_LANES];
    take_channel_steps(rows, sums, &p->steps, column, lanes);
    if (addend) {
        VEC_UNROLL
        for (size_t i = 0; i < rows; i++)
            sums[i] = vf32_add(sums[i], vf32_load_upto(addend + offsets[i] + column, lanes));
    }
    VEC_UNROLL
    for (size_t i = 0; i < rows; i++)
        vf32_store_upto(c + offsets[i] + column, take_clamp(sums[i], clamp), lanes);
}

static void store_tile(const panel *p, const size_t *offsets, size_t rows, tile totals) {
    size_t column = 0;
    for (; rows == TILE_ROWS && column + VF32_LANES <= p->columns; column += VF32_LANES)
        store_vectors(TILE_ROWS, p, offsets, column, VF32_LANES, totals);
    for (; column < p->columns; column += VF32_LANES) {
        VEC_NO_UNROLL
        for (size_t i = 0; i < rows; i++)
            store_vectors(1, p, offsets + i, column, p->columns - column, totals + i);
    }
}

/* Starts to fetch a tile of C or of the addend, which are needed only once the products are done. */
static void fetch_tile(const panel *p, const float *matrix, const size_t *offsets, size_t rows) {
    for (size_t i = 0; i < rows; i++)
        for (size_t byte = 0; byte < p->columns * sizeof(float); byte += CACHE_LINE)
            vec_prefetch((uintptr_t)(matrix + offsets[i]) + byte);
}

static void multiply_panel(panel *p, tile_fn *const by_height[HEIGHTS]) {
    const tfc_gemm *g = p->product;
    for (size_t row = 0, shape = 0; row < g->m; row += heights[shape]) {
        while (heights[shape] > g->m - row)
            shape++;
        const size_t rows = heights[shape];
        size_t offsets[TILE_ROWS];
        for (size_t i = 0; i < rows; i++)
            offsets[i] = (g->c_rows ? g->c_rows[row + i] : (row + i) * g->c_stride) + p->column;
        if (g->addend)
            fetch_tile(p, g->addend, offsets, rows);
        if (g->c_is_cold)
            fetch_tile(p, g->c, offsets, rows);
        tile totals;
        by_height[shape](p, row, totals);
        store_tile(p, offsets, rows, totals);
    }
}

static void multiply(const tfc_gemm *g, tile_shapes shapes) {
    static const size_t single_tap[] = {0};
    const size_t tall_tiles = TFC_MAX(g->m / TILE_ROWS, 1);
    panel p = {g, g->tap_offsets ? g->tap_offsets : single_tap, g->b, g->taps * g->depth * VF32_LANES};
    for (; p.column < g->n; p.column += p.columns) {
        const size_t remaining = g->n - p.column, strips = TFC_MIN(tfc_divide_up(remaining, VF32_LANES), PANEL_VECTORS);
        const size_t log_vectors = strips / 2, vectors = (size_t)1 << log_vectors;
        const int32_t *next = p.b + vectors * p.strip_words;
        p.columns = TFC_MIN(remaining, vectors * VF32_LANES);
        p.steps = tfc_steps_from(&g->steps, p.column);
        p.prefetch = (uintptr_t)next;
        p.prefetch_step = TFC_MIN(CACHE_LINE, tfc_divide_up(vectors * sizeof(vi32), tall_tiles));
        multiply_panel(&p, shapes[log_vectors]);
        p.b = next;
    }
}

void ISA(tfc_multiply_int16)(const tfc_gemm *g) {
    multiply(g, shapes_16);
}

void ISA(tfc_multiply_int8)(const tfc_gemm *g) {
    multiply(g, shapes_8);
}
