/* The product of an A that is largely zeros, as a Relu leaves it. A row at a time takes only the rows of B that its
 * other elements select. Each multiply-add then needs a load, so B is taken in pieces that stay in L1.
 *
 * The remaining terms are added in the order that the tiles have, so the results are theirs. */
#include "kernels/gemm/pass.h"

#if GEMM_SKIPS_ZEROS

enum {
    VECTORS = SPARSE_WIDTH / VF32_LANES,
    PANELS = SPARSE_WIDTH / PANEL_WIDTH,
    PIECE_DEPTH = 64, /* A bit of a word for each. */
    MOST_PIECES = TFC_GEMM_SLICE / LEAST_SPARSE_DEPTH,
    MOST_ROWS = 64,
    SAMPLED_ROWS = 4,
};

/* Consecutive elements of a row of A, and the rows of B that they multiply. */
typedef struct piece {
    size_t a_offset, b_offset, depth;
} piece;

/* Some rows of A, on their way through one slice. */
typedef struct row_group {
    size_t first, count, piece_count, panel_stride;
    piece pieces[MOST_PIECES];
    const float *a[MOST_ROWS];
    uint64_t nonzeros[MOST_PIECES][MOST_ROWS];
    vf32 sums[MOST_ROWS][VECTORS]; /* From one piece to the next. */
} row_group;

static inline uint64_t first_bits(size_t count) {
    return UINT64_MAX >> (PIECE_DEPTH - count);
}

/* Bit i says whether a[i] is anything but zero. */
static inline uint64_t find_nonzeros(const float *a, size_t depth) {
    uint64_t zeros = 0;
    VEC_UNROLL
    for (size_t k = 0; k < PIECE_DEPTH; k += VF32_LANES)
        if (depth == PIECE_DEPTH || k < depth)
            zeros |= (uint64_t)vmask_bits(vf32_equal(vf32_load_upto(a + k, depth - k), vf32_zero())) << k;
    return ~zeros & first_bits(depth);
}

bool ISA(tfc_gemm_is_sparse)(const pass *p) {
    /* In hundredths of what the tiles spend on one element of A. */
    enum { PER_NONZERO = 120, PER_PIECE = 1000, PER_ROW = 600, PER_ROW_OF_B = 200 };
    const tfc_gemm *g = p->product;
    const size_t depth = TFC_MIN(p->depth, PIECE_DEPTH), pieces = tfc_divide_up(p->depth, PIECE_DEPTH);
    size_t nonzeros = 0;
    for (size_t i = 0; i < SAMPLED_ROWS; i++) {
        const float *row = p->a + a_offset(g, g->m * (2 * i + 1) / SAMPLED_ROWS / 2) + p->tap_offsets[p->taps / 2];
        const uint64_t found = find_nonzeros(row + (p->depth - depth) * i / (SAMPLED_ROWS - 1), depth);
        if (i == 0 && found == first_bits(depth))
            return false;
        nonzeros += (size_t)__builtin_popcountll(found);
    }
    const size_t overhead = (PER_PIECE * pieces + PER_ROW) / p->depth + PER_ROW_OF_B / TFC_MIN(g->m, MOST_ROWS);
    return PER_NONZERO * nonzeros / (SAMPLED_ROWS * depth) + overhead < 100;
}

/* Keeps an address in one register. Its parts would take the innermost loop more instructions. */
VEC_INLINE const float *opaque(const float *address) {
    __asm__("" : "+r"(address));
    return address;
}

/* Adds `factor` times the row of B that starts at `b` in the first panel. */
VEC_INLINE void add_row_of_b(vf32 sums[VECTORS], vf32 factor, const float *b, size_t panel_stride) {
    VEC_UNROLL
    for (size_t panel = 0; panel < PANELS; panel++, b += panel_stride) {
        b = opaque(b);
        VEC_UNROLL
        for (size_t j = 0; j < PANEL_VECTORS; j++)
            sums[panel * PANEL_VECTORS + j] =
                vf32_fma(factor, vf32_load(b + j * VF32_LANES), sums[panel * PANEL_VECTORS + j]);
    }
}

/* Zero times a number that is not finite is NaN, and may not be skipped. Finding out also brings the piece into L1. */
static bool is_finite(const float *b, size_t depth, size_t panel_stride) {
    vf32 sums[VECTORS] = {0};
    for (size_t k = 0; k < depth; k++)
        add_row_of_b(sums, vf32_zero(), b + k * PANEL_WIDTH, panel_stride);
    VEC_UNROLL
    for (size_t j = 1; j < VECTORS; j++)
        sums[0] += sums[j];
    return !vmask_any(vf32_is_nan(sums[0]));
}

VEC_INLINE void add_selected_rows(vf32 sums[VECTORS], const float *a, uint64_t selected, const float *b,
                                  size_t panel_stride) {
    for (a = opaque(a); selected != 0; selected &= selected - 1) {
        const size_t k = (unsigned)__builtin_ctzll(selected);
        add_row_of_b(sums, vf32_splat(a[k]), b + k * PANEL_WIDTH, panel_stride);
    }
}

/* Adds `values` to the sums, or subtracts them, unless that is NULL. */
VEC_INLINE void shift_sums(vf32 sums[VECTORS], const float *values, bool subtracts) {
    if (!values)
        return;
    VEC_UNROLL
    for (size_t j = 0; j < VECTORS; j++)
        sums[j] =
            subtracts ? sums[j] - vf32_load(values + j * VF32_LANES) : sums[j] + vf32_load(values + j * VF32_LANES);
}

/* As store_vector does, but a step at a time. */
VEC_INLINE void store_row(const pass *p, size_t offset, vf32 sums[VECTORS]) {
    shift_sums(sums, p->accumulates ? p->c + offset : NULL, false);
    shift_sums(sums, p->steps.bias, false);
    shift_sums(sums, p->steps.mean, true);
    if (p->steps.scale) {
        const tfc_channel_steps scaling = {.scale = p->steps.scale, .offset = p->steps.offset};
        VEC_UNROLL
        for (size_t j = 0; j < VECTORS; j++)
            take_channel_steps(1, &sums[j], &scaling, j * VF32_LANES, VF32_LANES);
    }
    shift_sums(sums, p->addend ? p->addend + offset : NULL, false);
    float *c = p->c + offset;
    const tfc_clamp clamp = p->steps.clamp;
    VEC_UNROLL
    for (size_t j = 0; j < VECTORS; j++)
        vf32_store(c + j * VF32_LANES, take_clamp(sums[j], clamp));
}

VEC_INLINE void fetch_floats(uintptr_t start, size_t count) {
    VEC_UNROLL
    for (size_t byte = 0; byte < count * sizeof(float); byte += CACHE_LINE)
        vec_prefetch(start + byte);
}

/* Starts to fetch some rows of B, and returns where the next ones are. */
VEC_INLINE uintptr_t fetch_rows_of_b(uintptr_t b, size_t rows, size_t panel_stride) {
    VEC_NO_UNROLL
    for (; rows > 0; rows--, b += PANEL_WIDTH * sizeof(float)) {
        VEC_UNROLL
        for (size_t panel = 0; panel < PANELS; panel++)
            fetch_floats(b + panel * panel_stride * sizeof(float), PANEL_WIDTH);
    }
    return b;
}

/* The rows share out the fetching of the next piece of B. */
__attribute__((noinline)) static void multiply_piece(const pass *p, row_group *group, size_t index) {
    const piece at = group->pieces[index];
    const float *b = p->b + at.b_offset;
    const size_t panel_stride = group->panel_stride, fetched_rows = tfc_divide_up(at.depth, group->count);
    const uint64_t forced = is_finite(b, at.depth, panel_stride) ? 0 : first_bits(at.depth);
    const bool is_last = index + 1 == group->piece_count;
    uintptr_t upcoming =
        (uintptr_t)p->b + (is_last ? PANELS * panel_stride : group->pieces[index + 1].b_offset) * sizeof(float);
    for (size_t panel = 0; panel < PANELS; panel++)
        prefetch_pages(upcoming + panel * panel_stride * sizeof(float), at.depth * PANEL_WIDTH * sizeof(float));
    for (size_t i = 0; i < group->count; i++) {
        upcoming = fetch_rows_of_b(upcoming, fetched_rows, panel_stride);
        const float *next = group->a[TFC_MIN(i + 1, group->count - 1)] + at.a_offset;
        VEC_UNROLL
        for (size_t k = 0; k < PIECE_DEPTH; k += CACHE_LINE / sizeof(float))
            __builtin_prefetch(next + TFC_MIN(k, at.depth));
        const size_t offset = is_last ? c_offset(p->product, group->first + i) : 0;
        if (is_last)
            fetch_floats((uintptr_t)(p->c + offset), SPARSE_WIDTH);
        if (is_last && p->addend)
            fetch_floats((uintptr_t)(p->addend + offset), SPARSE_WIDTH);
        vf32 sums[VECTORS];
        VEC_UNROLL
        for (size_t j = 0; j < VECTORS; j++)
            sums[j] = index > 0 ? group->sums[i][j] : vf32_zero();
        add_selected_rows(sums, group->a[i] + at.a_offset, group->nonzeros[index][i] | forced, b, panel_stride);
        if (is_last) {
            store_row(p, offset, sums);
            continue;
        }
        VEC_UNROLL
        for (size_t j = 0; j < VECTORS; j++)
            group->sums[i][j] = sums[j];
    }
}

static void list_pieces(const pass *p, row_group *group) {
    const size_t depth = tfc_round_up(tfc_divide_up(p->depth, tfc_divide_up(p->depth, PIECE_DEPTH)), VF32_LANES);
    group->piece_count = 0;
    for (size_t tap = 0; tap < p->taps; tap++)
        for (size_t k = 0; k < p->depth; k += depth)
            group->pieces[group->piece_count++] =
                (piece){p->tap_offsets[tap] + k, (tap * p->depth + k) * PANEL_WIDTH, TFC_MIN(depth, p->depth - k)};
}

static void survey_rows(const pass *p, row_group *group) {
    for (size_t i = 0; i < group->count; i++) {
        const float *row = group->a[i] = p->a + a_offset(p->product, group->first + i);
        for (size_t n = 0; n < group->piece_count; n++)
            group->nonzeros[n][i] = find_nonzeros(row + group->pieces[n].a_offset, group->pieces[n].depth);
    }
}

size_t ISA(tfc_gemm_sparse_passes)(pass *p, size_t b_row, bool last) {
    const tfc_gemm *g = p->product;
    const size_t columns = g->n - g->n % SPARSE_WIDTH, groups = tfc_divide_up(g->m, MOST_ROWS);
    row_group group; /* An initialiser would clear all of it. */
    group.panel_stride = g->taps * g->depth * PANEL_WIDTH;
    list_pieces(p, &group);
    for (size_t i = 0; i < groups; i++) {
        group.first = g->m * i / groups;
        group.count = g->m * (i + 1) / groups - group.first;
        survey_rows(p, &group);
        for (size_t column = 0; column < columns; column += SPARSE_WIDTH) {
            aim_pass(p, b_row, column, last);
            for (size_t n = 0; n < group.piece_count; n++)
                multiply_piece(p, &group, n);
        }
    }
    return columns;
}

#endif
