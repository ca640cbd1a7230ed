/* The matrix product: register tiles, and the loops over depth and columns around them. */
#include "kernels/gemm/pass.h"

enum {
    /* The rows in a slice of a B that lies unpacked and is large. Each is a stream for the hardware prefetcher. */
    STREAMED_DEPTH = 16,
    /* One or two rows use each weight about once, and are faster the longer they can read B in the order that it lies.
     */
    THIN_SLICE = 2 * TFC_GEMM_SLICE,
    CACHED_FLOATS = 32768,
    UNROLL = 4,
    PREFETCHES = PANEL_VECTORS / 2, /* Per UNROLL rows of B. */
};

typedef vf32 tile[MAX_TILE_ROWS][PANEL_VECTORS];

/* Adds the outer product of column k of A and the row of B to sums[0..rows). */
VEC_INLINE void accumulate(size_t rows, size_t vectors, vf32 (*sums)[PANEL_VECTORS], const float *const *a, size_t k,
                           const float *b) {
    vf32 weights[PANEL_VECTORS];
    VEC_UNROLL
    for (size_t j = 0; j < vectors; j++)
        weights[j] = vf32_load(b + j * VF32_LANES);
    VEC_UNROLL
    for (size_t i = 0; i < rows; i++) {
        const vf32 x = vf32_splat(a[i][k]);
        VEC_UNROLL
        for (size_t j = 0; j < vectors; j++)
            sums[i][j] = vf32_accumulate(sums[i][j], x, weights[j]);
    }
}

/* A tile of one or two rows has too few sums to hide an FMA's latency, so it keeps several partial ones of each. */
VEC_INLINE size_t partial_sums(size_t rows, size_t vectors) {
    if (rows > 2 || rows * vectors > 4)
        return 1;
    return rows * vectors > 2 ? 2 : 4;
}

/* Whether a build for size gives this shape of tile the plainest code. Nearly all work is in the largest two. */
VEC_INLINE bool is_plain(size_t rows, size_t vectors) {
    return VEC_FOR_SIZE && (vectors < PANEL_VECTORS || rows + 1 < TILE_ROWS);
}

VEC_INLINE void compute_tile(size_t rows, size_t vectors, pass *p, size_t row, tile sums) {
    const tfc_gemm *g = p->product;
    const size_t ways = partial_sums(rows, vectors);
    VEC_UNROLL
    for (size_t i = 0; i < rows * ways; i++) {
        VEC_UNROLL
        for (size_t j = 0; j < vectors; j++)
            sums[i][j] = vf32_zero();
    }
    const float *a[MAX_TILE_ROWS];
    VEC_UNROLL
    for (size_t i = 0; i < rows; i++)
        a[i] = p->a + a_offset(g, row + i);

    const float *b = p->b;
    const size_t b_stride = p->b_stride;
    uintptr_t prefetch = p->prefetch;
    for (size_t tap = 0; tap < p->taps; tap++) {
        size_t k = p->tap_offsets[tap];
        const size_t end = k + p->depth;
        const size_t unrolled_end = is_plain(rows, vectors) && ways == 1 ? k : end - p->depth % UNROLL;
        for (; k != unrolled_end; k += UNROLL) {
            VEC_UNROLL
            for (size_t u = 0; u < UNROLL; u++, b += b_stride) {
                accumulate(rows, vectors, sums + u % ways * rows, a, k + u, b);
                if (u < PREFETCHES && rows > 2) {
                    vec_prefetch(prefetch);
                    prefetch += p->prefetch_step;
                }
            }
        }
        VEC_NO_UNROLL
        for (; k != end; k++, b += b_stride)
            accumulate(rows, vectors, sums, a, k, b);
    }
    p->prefetch = prefetch;

    VEC_UNROLL
    for (size_t i = rows; i < rows * ways; i++) {
        VEC_UNROLL
        for (size_t j = 0; j < vectors; j++)
            sums[i % rows][j] = vf32_add(sums[i % rows][j], sums[i][j]);
    }
}

/* Finishes a tile whose last vector is partial. One copy serves all tile shapes. */
__attribute__((noinline)) static void store_ragged(const pass *p, size_t row, size_t rows, tile sums) {
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < p->columns; j += VF32_LANES)
            store_vector(p, c_offset(p->product, row + i), j, sums[i][j / VF32_LANES]);
}

/* Adds a tile of a matrix that is laid out like C. */
VEC_INLINE void add_tile(size_t rows, size_t vectors, const float *matrix, const size_t *offsets, size_t last_lanes,
                         tile sums) {
    VEC_UNROLL
    for (size_t n = 0; n < rows * vectors; n++) {
        const size_t i = n / vectors, j = n % vectors;
        const float *at = matrix + offsets[i] + j * VF32_LANES;
        sums[i][j] =
            vf32_add(sums[i][j], VEC_MASKED && j == vectors - 1 ? vf32_load_first(at, last_lanes) : vf32_load(at));
    }
}

VEC_INLINE void take_tile_steps(size_t rows, size_t vectors, const pass *p, size_t last_lanes, tile sums) {
    VEC_UNROLL
    for (size_t j = 0; j < vectors; j++) {
        vf32 column[MAX_TILE_ROWS];
        VEC_UNROLL
        for (size_t i = 0; i < rows; i++)
            column[i] = sums[i][j];
        take_channel_steps(rows, column, &p->steps, j * VF32_LANES,
                           VEC_MASKED && j == vectors - 1 ? last_lanes : VF32_LANES);
        VEC_UNROLL
        for (size_t i = 0; i < rows; i++)
            sums[i][j] = column[i];
    }
}

VEC_INLINE void store_tile(size_t rows, size_t vectors, const pass *p, size_t row, tile sums) {
    const size_t last_lanes = p->columns - (vectors - 1) * VF32_LANES;
    if (is_plain(rows, vectors) || (!VEC_MASKED && last_lanes != VF32_LANES)) {
        tile spilled;
        VEC_UNROLL
        for (size_t i = 0; i < rows * vectors; i++)
            spilled[i / vectors][i % vectors] = sums[i / vectors][i % vectors];
        store_ragged(p, row, rows, spilled);
        return;
    }
    const tfc_gemm *g = p->product;
    size_t offsets[MAX_TILE_ROWS];
    VEC_UNROLL
    for (size_t i = 0; i < rows; i++)
        offsets[i] = c_offset(g, row + i);
    if (p->accumulates)
        add_tile(rows, vectors, p->c, offsets, last_lanes, sums);
    if (p->has_vector_steps)
        take_tile_steps(rows, vectors, p, last_lanes, sums);
    if (p->addend)
        add_tile(rows, vectors, p->addend, offsets, last_lanes, sums);
    if (p->clamps) {
        const vf32 low = vf32_splat(p->steps.clamp.low), high = vf32_splat(p->steps.clamp.high);
        VEC_UNROLL
        for (size_t n = 0; n < rows * vectors; n++)
            sums[n / vectors][n % vectors] = vf32_clamp(sums[n / vectors][n % vectors], low, high);
    }
    float *c = p->c;
    VEC_UNROLL
    for (size_t n = 0; n < rows * vectors; n++) {
        const size_t i = n / vectors, j = n % vectors;
        if (VEC_MASKED && j == vectors - 1)
            vf32_store_first(c + offsets[i] + j * VF32_LANES, sums[i][j], last_lanes);
        else
            vf32_store(c + offsets[i] + j * VF32_LANES, sums[i][j]);
    }
}

/* Starts to fetch a tile of C or of the addend, which are needed only once the products are done. */
VEC_INLINE void fetch_tile(size_t rows, size_t vectors, const pass *p, const float *matrix, size_t row) {
    VEC_NO_UNROLL
    for (size_t i = 0; i < rows; i++) {
        const uintptr_t start = (uintptr_t)(matrix + c_offset(p->product, row + i));
        VEC_UNROLL
        for (size_t byte = 0; byte < vectors * sizeof(vf32); byte += CACHE_LINE)
            vec_prefetch(start + byte);
    }
}

/* Computes rows [begin, end) in tiles of a constant shape. */
VEC_INLINE void run_tiles(size_t rows, size_t vectors, pass *p, size_t begin, size_t end) {
    if (vectors > PANEL_VECTORS || rows * vectors > ACCUMULATORS)
        return;
    for (size_t row = begin; row < end; row += rows) {
        tile sums;
        if (rows > 2 && p->addend)
            fetch_tile(rows, vectors, p, p->addend, row);
        if (rows > 2 && (p->product->c_is_cold || p->accumulates))
            fetch_tile(rows, vectors, p, p->c, row);
        compute_tile(rows, vectors, p, row, sums);
        store_tile(rows, vectors, p, row, sums);
    }
}

typedef void tiles_fn(pass *p, size_t begin, size_t end);

#define TILE_VECTORS 1
#include "kernels/gemm/shapes.inc"
#define TILE_VECTORS 2
#include "kernels/gemm/shapes.inc"
#define TILE_VECTORS 3
#include "kernels/gemm/shapes.inc"
#define TILE_VECTORS 4
#include "kernels/gemm/shapes.inc"

/* Rows are shared evenly among the fewest tiles that hold them, since a last tile of one or two would run slowly. */
typedef struct tiling {
    tiles_fn *tall, *rest;
    size_t tall_rows;     /* How many of the rows are in the tiles that are one row taller than the rest. */
    size_t prefetch_step; /* In bytes. */
} tiling;

static tiling choose_tiling(size_t m, size_t vectors) {
    static tiles_fn *const *const shapes[] = {tiles_1, tiles_2, tiles_3, tiles_4};
    tiles_fn *const *by_rows = shapes[vectors - 1];
    const size_t most = vectors == PANEL_VECTORS ? TILE_ROWS : MAX_TILE_ROWS;
    if (m <= most)
        return (tiling){.rest = by_rows[m - 1], .prefetch_step = CACHE_LINE};
    const size_t count = tfc_divide_up(m, most), rows = m / count, tall = m % count;
    return (tiling){
        .tall = tall ? by_rows[rows] : NULL,
        .rest = by_rows[rows - 1],
        .tall_rows = tall * (rows + 1),
        .prefetch_step = TFC_MIN(CACHE_LINE, tfc_divide_up(sizeof(float) * PANEL_WIDTH * UNROLL / PREFETCHES, count)),
    };
}

/* Dot products need enough rows to pay for turning B, and enough depth to fill their vectors and pay for their sums. */
static bool is_narrow(const pass *p) {
    return p->columns <= NARROW_COLUMNS && p->product->m > 2 * p->columns && p->depth > p->columns &&
           p->taps * p->depth >= 4 * (p->columns + 1);
}

/* Runs the slice across the first panels by another method than tiles, if one pays. Returns the columns done. */
VEC_INLINE size_t run_without_tiles(pass *p, size_t b_row, bool last) {
    const tfc_gemm *g = p->product;
    if (VEC_FOR_SIZE || g->b_stride)
        return 0;
    if (g->m == 1)
        return g->taps * g->depth * g->n > CACHED_FLOATS ? ISA(tfc_gemm_passes_abreast)(p, b_row, last) : 0;
    if (!GEMM_SKIPS_ZEROS || g->n < SPARSE_WIDTH || g->m < LEAST_SPARSE_ROWS || p->depth < LEAST_SPARSE_DEPTH)
        return 0;
    return ISA(tfc_gemm_is_sparse)(p) ? ISA(tfc_gemm_sparse_passes)(p, b_row, last) : 0;
}

/* Runs the slice of B that starts at row b_row, and whose depth p describes, across all panels. */
static void run_slice(pass *p, size_t b_row, bool last) {
    const tfc_gemm *g = p->product;
    const size_t total_rows = g->taps * g->depth;
    const float *b = g->b, *after = last ? NULL : b + (b_row + p->taps * p->depth) * panel_width(g->n);
    p->accumulates = b_row > 0 || g->accumulates;
    p->has_vector_steps = last && (g->steps.bias || g->steps.mean || g->steps.scale);
    p->clamps = last && tfc_clamps(g->steps.clamp);
    tiling tiles = {0};
    for (size_t column = run_without_tiles(p, b_row, last); column < g->n; column += PANEL_WIDTH) {
        const size_t remaining = g->n - column, width = panel_width(remaining);
        if (!tiles.rest || width != PANEL_WIDTH)
            tiles = choose_tiling(g->m, width / VF32_LANES);
        aim_pass(p, b_row, column, last);

        if (is_narrow(p)) {
            ISA(tfc_gemm_narrow_pass)(p);
            continue;
        }

        const float *next = after;
        if (remaining > PANEL_WIDTH)
            next = b + (column + PANEL_WIDTH) * total_rows + b_row * panel_width(remaining - PANEL_WIDTH);
        const bool prefetches = next && !g->b_stride;
        p->prefetch = (uintptr_t)(prefetches ? next : p->b);
        p->prefetch_step = prefetches ? tiles.prefetch_step : 0;
        if (!next && g->upcoming_floats > 0) {
            p->prefetch = g->upcoming;
            p->prefetch_step = tiles.prefetch_step * g->upcoming_floats / (total_rows * PANEL_WIDTH) + 1;
        }

        if (p->prefetch_step > 0 && g->m > 2)
            prefetch_pages(p->prefetch, (next ? p->taps * p->depth * PANEL_WIDTH : g->upcoming_floats) * sizeof(float));
        if (tiles.tall)
            tiles.tall(p, 0, tiles.tall_rows);
        tiles.rest(p, tiles.tall_rows, g->m);
    }
}

/* The size of the fewest equal pieces of at most `limit` that cover `total`. */
static size_t even_piece(size_t total, size_t limit) {
    return total <= limit ? total : tfc_divide_up(total, tfc_divide_up(total, limit));
}

void ISA(tfc_gemm_multiply)(const tfc_gemm *g) {
    static const size_t single_tap[] = {0};
    if (g->m == 0)
        return;
    const size_t *tap_offsets = g->tap_offsets ? g->tap_offsets : single_tap;
    const size_t total_rows = g->taps * g->depth;
    size_t limit = g->m > 2 ? TFC_GEMM_SLICE : THIN_SLICE;
    if (g->b_stride && total_rows * g->n > CACHED_FLOATS) {
        if (g->m == 1 && g->n % VF32_LANES == 0) {
            ISA(tfc_gemm_stream)(g, tap_offsets);
            return;
        }
        limit = STREAMED_DEPTH;
    }

    pass p;
    p.product = g;
    p.a = g->a;
    p.tap_offsets = tap_offsets;
    p.taps = g->taps;
    p.depth = g->depth;
    if (total_rows <= limit) {
        run_slice(&p, 0, true);
        return;
    }
    /* A slice is several whole taps, or a part of one. */
    const size_t taps = even_piece(g->taps, TFC_MAX(1, limit / g->depth));
    const size_t depth = tfc_divide_up(even_piece(g->depth, limit), UNROLL) * UNROLL;
    for (size_t tap = 0; tap < g->taps; tap += taps) {
        for (size_t k = 0; k < g->depth; k += depth) {
            const size_t b_row = tap * g->depth + k;
            p.a = (const float *)g->a + k;
            p.tap_offsets = tap_offsets + tap;
            p.taps = TFC_MIN(taps, g->taps - tap);
            p.depth = TFC_MIN(depth, g->depth - k);
            run_slice(&p, b_row, b_row + p.taps * p.depth == total_rows);
        }
    }
}
