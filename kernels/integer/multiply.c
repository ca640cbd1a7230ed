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
    size_t column, columns;
    tfc_channel_steps steps;
} panel;

/* A block of the rows and strips of one tile. */
typedef struct block {
    const int32_t *a[TILE_ROWS];
    size_t offset; /* Of the block in each row of A. */
    const int32_t *b;
    size_t words, strip_words;
    const vf32 (*earlier)[PANEL_VECTORS]; /* The tile of totals to add to. */
    /* The tiles share out the fetching of the next panel. This may run past the end of B, and so is not a pointer. */
    uintptr_t prefetch;
    size_t prefetch_step;
} block;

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

/* With 8 bits, each sum starts at what makes up for the zero point. */
VEC_INLINE void start_sums(size_t bits, size_t rows, size_t vectors, const block *x, vi32 (*sums)[PANEL_VECTORS]) {
    vi32 column_sums[PANEL_VECTORS];
    load_strips(vectors, x->b + (size_t)TFC_ZERO_POINT_WORD * VF32_LANES, x->strip_words, column_sums);
    VEC_UNROLL
    for (size_t i = 0; i < rows; i++) {
        const vi32 zero_point = bits == 8 ? splat_word(x->a[i] + x->offset + TFC_ZERO_POINT_WORD) : vi32_splat(0);
        VEC_UNROLL
        for (size_t j = 0; j < vectors; j++)
            sums[i][j] = vi32_mul(zero_point, column_sums[j]);
    }
}

VEC_INLINE void add_products(size_t bits, size_t rows, size_t vectors, const block *x, vi32 (*sums)[PANEL_VECTORS]) {
    const int32_t *a[TILE_ROWS], *b = x->b + header_words(bits) * VF32_LANES;
    VEC_UNROLL
    for (size_t i = 0; i < rows; i++)
        a[i] = x->a[i];
    const size_t end = x->offset + x->words, strip_words = x->strip_words, prefetch_step = x->prefetch_step;
    size_t k = x->offset + header_words(bits);
    uintptr_t prefetch = x->prefetch;
    VEC_NO_UNROLL
    do {
        vi32 weights[PANEL_VECTORS];
        load_strips(vectors, b, strip_words, weights);
        VEC_UNROLL
        for (size_t i = 0; i < rows; i++) {
            const vi32 inputs = splat_word(a[i] + k);
            VEC_UNROLL
            for (size_t j = 0; j < vectors; j++)
                sums[i][j] = (bits == 8 ? vi32_dot8(sums[i][j], inputs, weights[j])
                                        : vi32_dot16(sums[i][j], inputs, weights[j]));
        }
        if (rows == TILE_ROWS)
            vec_prefetch(prefetch);
        prefetch += prefetch_step;
        b += VF32_LANES;
    } while (++k != end);
}

VEC_INLINE void add_scaled(size_t rows, size_t vectors, const block *x, vi32 (*sums)[PANEL_VECTORS], tile totals) {
    const vf32(*earlier)[PANEL_VECTORS] = x->earlier;
    const size_t offset = x->offset;
    vi32 column_scales[PANEL_VECTORS];
    load_strips(vectors, x->b + (size_t)TFC_SCALE_WORD * VF32_LANES, x->strip_words, column_scales);
    VEC_UNROLL
    for (size_t i = 0; i < rows; i++) {
        const vf32 row_scale = vf32_from_bits(splat_word(x->a[i] + offset + TFC_SCALE_WORD));
        VEC_UNROLL
        for (size_t j = 0; j < vectors; j++) {
            const vf32 scaled = vf32_mul(vf32_from_i32(sums[i][j]), vf32_from_bits(column_scales[j]));
            totals[i][j] = vf32_fma(scaled, row_scale, earlier[i][j]);
        }
    }
}

/* Few shapes keep the code small. Any height is a sum of these, and any width a sum of powers of two. Kernels that are
 * slower than floats anyway go without the tallest. */
enum { HEIGHTS = 3, WIDTHS = 3, FIRST_HEIGHT = DOT16_RATE < 10 };
static const size_t heights[HEIGHTS] = {TILE_ROWS, 2, 1};

VEC_INLINE void add_block(size_t bits, size_t rows, size_t vectors, const block *x, tile totals) {
    if (vectors > PANEL_VECTORS || rows > heights[FIRST_HEIGHT])
        return;
    vi32 sums[TILE_ROWS][PANEL_VECTORS];
    start_sums(bits, rows, vectors, x, sums);
    add_products(bits, rows, vectors, x, sums);
    add_scaled(rows, vectors, x, sums, totals);
}

typedef void block_fn(const block *x, tile totals);
typedef block_fn *const tile_shapes[WIDTHS][HEIGHTS];

#define DEFINE_TILE(bits, rows, vectors)                                                                               \
    static void tile_##bits##_##rows##_by_##vectors(const block *x, tile totals) {                                     \
        add_block(bits, rows, vectors, x, totals);                                                                     \
    }
#define NAME_TILE(bits, rows, vectors) tile_##bits##_##rows##_by_##vectors,
#define EACH_HEIGHT(F, bits, vectors) F(bits, 6, vectors) F(bits, 2, vectors) F(bits, 1, vectors)
#define DEFINE_SHAPES(bits)                                                                                            \
    EACH_HEIGHT(DEFINE_TILE, bits, 1)                                                                                  \
    EACH_HEIGHT(DEFINE_TILE, bits, 2)                                                                                  \
    EACH_HEIGHT(DEFINE_TILE, bits, 4)                                                                                  \
    static tile_shapes shapes_##bits = {                                                                               \
        {EACH_HEIGHT(NAME_TILE, bits, 1)}, {EACH_HEIGHT(NAME_TILE, bits, 2)}, {EACH_HEIGHT(NAME_TILE, bits, 4)}}

_Static_assert(TILE_ROWS == 6 && PANEL_VECTORS <= 4, "the shapes cover a tile");
DEFINE_SHAPES(16);
DEFINE_SHAPES(8);

/* Adds up all the blocks of the rows that `x` has. */
static void compute_tile(const panel *p, block_fn *add, block *x, tile totals) {
    static const tile zeros;
    const tfc_gemm *g = p->product;
    x->earlier = zeros;
    x->b = p->b;
    for (size_t tap = 0; tap < g->taps; tap++) {
        for (size_t k = 0; k < g->depth; k += x->words) {
            // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): there is an offset for each tap
            x->offset = p->tap_offsets[tap] + k;
            add(x, totals);
            x->earlier = (const vf32(*)[PANEL_VECTORS])totals;
            x->b += x->words * VF32_LANES;
            x->prefetch += x->words * x->prefetch_step;
        }
    }
}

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

static void multiply_panel(const panel *p, block *x, block_fn *const by_height[HEIGHTS]) {
    const tfc_gemm *g = p->product;
    for (size_t row = 0, shape = FIRST_HEIGHT; row < g->m; row += heights[shape]) {
        while (heights[shape] > g->m - row)
            shape++;
        const size_t rows = heights[shape];
        size_t offsets[TILE_ROWS];
        VEC_NO_UNROLL
        for (size_t i = 0; i < rows; i++) {
            x->a[i] = (const int32_t *)g->a + (g->a_rows ? g->a_rows[row + i] : (row + i) * g->a_stride);
            offsets[i] = (g->c_rows ? g->c_rows[row + i] : (row + i) * g->c_stride) + p->column;
        }
        if (g->addend)
            fetch_tile(p, g->addend, offsets, rows);
        if (g->c_is_cold)
            fetch_tile(p, g->c, offsets, rows);
        tile totals;
        compute_tile(p, by_height[shape], x, totals);
        store_tile(p, offsets, rows, totals);
    }
}

__attribute__((noinline)) static void multiply(const tfc_gemm *g, tile_shapes shapes) {
    static const size_t single_tap[] = {0};
    const size_t tall_tiles = TFC_MAX(g->m / TILE_ROWS, 1);
    panel p = {g, g->tap_offsets ? g->tap_offsets : single_tap, g->b};
    block x = {.words = g->block_words, .strip_words = g->taps * g->depth * VF32_LANES};
    for (; p.column < g->n; p.column += p.columns) {
        const size_t remaining = g->n - p.column, strips = TFC_MIN(tfc_divide_up(remaining, VF32_LANES), PANEL_VECTORS);
        const size_t log_vectors = strips / 2, vectors = (size_t)1 << log_vectors;
        const int32_t *next = p.b + vectors * x.strip_words;
        p.columns = TFC_MIN(remaining, vectors * VF32_LANES);
        p.steps = tfc_steps_from(&g->steps, p.column);
        x.prefetch = (uintptr_t)next;
        x.prefetch_step = TFC_MIN(CACHE_LINE, tfc_divide_up(vectors * sizeof(vi32), tall_tiles));
        multiply_panel(&p, &x, shapes[log_vectors]);
        p.b = next;
    }
}

void ISA(tfc_multiply_int16)(const tfc_gemm *g) {
    multiply(g, shapes_16);
}

void ISA(tfc_multiply_int8)(const tfc_gemm *g) {
    multiply(g, shapes_8);
}
