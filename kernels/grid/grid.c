/* Each loop is specialised for a method or a width. */
#include "kernels/grid/grid.h"

#include "kernels/vec/dot.h"

typedef struct grid_vectors {
    vf32 min, max, step, inverse_step, zero_level;
} grid_vectors;

/* a * b - c, with a product that is not rounded first. */
VEC_INLINE vf32 fused_difference(vf32 a, vf32 b, vf32 c) {
    if (VEC_FUSED)
        return vf32_fma(a, b, -c);
    for (int lane = 0; lane < VF32_LANES; lane++)
        a[lane] = (float)((double)a[lane] * b[lane] - c[lane]);
    return a;
}

/* TFC_GRID_DIVIDES on a grid that starts at zero, as most do after a Relu. One correction of the product with a
 * rounded reciprocal gives the rounded quotient, unless something underflows. */
enum { DIVIDES_FROM_ZERO = TFC_GRID_ONLY_ZERO + 1 };

static bool divides_from_zero(const tfc_grid *grid) {
    return VEC_FUSED && grid->method == TFC_GRID_DIVIDES && grid->min == 0 && grid->zero_level == 0 &&
           grid->step >= 0x1p-40F && grid->step <= 0x1p40F;
}

VEC_INLINE vf32 quotient(vf32 x, vf32 divisor, vf32 reciprocal) {
    const vf32 rough = x * reciprocal;
    return vf32_fma(vf32_fnma(rough, divisor, x), reciprocal, rough);
}

VEC_INLINE vf32 snapped(int method, vf32 x, const grid_vectors *g) {
    x = vf32_max(g->min, vf32_min(g->max, x));
    switch (method) {
    case TFC_GRID_DIVIDES:
        return vf32_floor((x - g->min) / g->step - g->zero_level + 0.5F) * g->step;
    case DIVIDES_FROM_ZERO:
        return vf32_floor(quotient(x, g->step, g->inverse_step) + 0.5F) * g->step;
    case TFC_GRID_FUSES:
        return vf32_floor(fused_difference(x - g->min, g->inverse_step, g->zero_level) + 0.5F) * g->step;
    case TFC_GRID_TIES_UP:
        return vf32_floor(x * g->inverse_step + 0.5F) * g->step;
    default:
        return vf32_round(x * g->inverse_step) * g->step;
    }
}

enum { GROUP = 4, GROUP_LANES = GROUP * VF32_LANES };

/* DIVIDES_FROM_ZERO for levels of up to 8 bits, by one multiply-add whose result holds 256 + the level, and a fraction
 * of 15 bits. That errs by less than two units, the roundings of the division included, and is raised by two. So only
 * a fraction below four leaves a level in doubt. If any is, this does nothing and returns false. */
VEC_INLINE bool snap_group_far_from_ties(const float *x, const grid_vectors *g, vf32 offset, float *y) {
    enum { FRACTION = (1 << 15) - 1, DOUBTFUL = 3 };
    vi32 raised[GROUP];
    vmask is_sure = vmask_first(VF32_LANES);
    VEC_UNROLL
    for (size_t j = 0; j < GROUP; j++) {
        const vf32 bounded = vf32_max(g->min, vf32_min(g->max, vf32_load(x + j * VF32_LANES)));
        raised[j] = vf32_bits(vf32_fma(bounded, g->inverse_step, vf32_splat(256.5F + 0x2p-15F)));
        is_sure = vi32_has_any(is_sure, raised[j], vi32_splat(FRACTION - DOUBTFUL));
    }
    if (__builtin_expect(!vmask_all(is_sure), 0))
        return false;
    VEC_UNROLL
    for (size_t j = 0; j < GROUP; j++) {
        const vf32 level = vf32_from_bits(vi32_and(raised[j], vi32_splat(~FRACTION)));
        vf32_store(y + j * VF32_LANES, vf32_fma(level, g->step, offset));
    }
    return true;
}

/* Returns how many it has done. Ties are rare, unless the numbers lie on a related grid, and then it gives up. */
VEC_INLINE size_t snap_bytes(size_t n, const float *x, const grid_vectors *g, float *y) {
    enum { LEAST_GROUPS_PER_TIE = 8 };
    const vf32 offset = g->step * -256;
    size_t i = 0;
    for (size_t ties = 0; i + GROUP_LANES <= n; i += GROUP_LANES) {
        if (snap_group_far_from_ties(x + i, g, offset, y + i))
            continue;
        if (ties++ * LEAST_GROUPS_PER_TIE * GROUP_LANES > i)
            break;
        VEC_NO_UNROLL
        for (size_t j = i; j < i + GROUP_LANES; j += VF32_LANES)
            vf32_store(y + j, snapped(DIVIDES_FROM_ZERO, vf32_load(x + j), g));
    }
    return i;
}

VEC_INLINE void snap_by(int method, size_t n, const float *x, const tfc_grid *grid, float *y) {
    const float inverse_step = method == DIVIDES_FROM_ZERO ? 1 / grid->step : grid->inverse_step;
    const grid_vectors g = {vf32_splat(grid->min), vf32_splat(grid->max), vf32_splat(grid->step),
                            vf32_splat(inverse_step), vf32_splat(grid->zero_level)};
    size_t i = method == DIVIDES_FROM_ZERO && grid->max * inverse_step < 255.25F ? snap_bytes(n, x, &g, y) : 0;
    VEC_NO_UNROLL
    for (; i + VF32_LANES <= n; i += VF32_LANES)
        vf32_store(y + i, snapped(method, vf32_load(x + i), &g));
    if (i < n)
        vf32_store_first(y + i, snapped(method, vf32_load_first(x + i, n - i), &g), n - i);
}

static void snap(size_t n, const float *x, const tfc_grid *grid, float *y) {
    if (divides_from_zero(grid))
        snap_by(DIVIDES_FROM_ZERO, n, x, grid, y);
    else if (grid->method == TFC_GRID_DIVIDES)
        snap_by(TFC_GRID_DIVIDES, n, x, grid, y);
    else if (grid->method == TFC_GRID_FUSES)
        snap_by(TFC_GRID_FUSES, n, x, grid, y);
    else if (grid->method == TFC_GRID_TIES_UP)
        snap_by(TFC_GRID_TIES_UP, n, x, grid, y);
    else if (grid->method == TFC_GRID_TIES_TO_EVEN)
        snap_by(TFC_GRID_TIES_TO_EVEN, n, x, grid, y);
    else
        memset(y, 0, n * sizeof *y);
}

static void snap_each(size_t n, const float *x, const tfc_grids *grids, float *y) {
    const tfc_grids each = *grids;
    for (size_t i = 0; i < n; i += VF32_LANES) {
        const size_t lanes = n - i;
        const grid_vectors g = {vf32_load_upto(each.min + i, lanes), vf32_load_upto(each.max + i, lanes),
                                vf32_load_upto(each.step + i, lanes), vf32_load_upto(each.inverse_step + i, lanes),
                                vf32_load_upto(each.zero_level + i, lanes)};
        vf32_store_upto(y + i, snapped(TFC_GRID_FUSES, vf32_load_upto(x + i, lanes), &g), lanes);
    }
}

/* ---- Levels ---- */

/* Adding this rounds a small float to a whole number, and leaves that in the low bits. */
static const float rounder = 0x1.8p23F;

VEC_INLINE void store_levels(size_t bits, char *integers, size_t first, vf32 levels, size_t lanes) {
    if (bits == 8)
        vi32_store_int8(integers + first, vf32_bits(levels), lanes);
    else
        vi32_store_int16(integers + first * sizeof(int16_t), vf32_bits(levels), lanes);
}

/* Writes the integers of one block, which has room for `length`. Returns whether any number is NaN. */
VEC_INLINE bool write_block(size_t bits, const float *x, size_t numbers, size_t length, vf32 factor, vf32 offset,
                            char *integers) {
    vmask is_number = vmask_first(VF32_LANES);
    size_t i = 0;
    VEC_NO_UNROLL
    for (; i + VF32_LANES <= numbers; i += VF32_LANES) {
        const vf32 v = vf32_load(x + i);
        is_number = vmask_and(is_number, vf32_equal(v, v));
        store_levels(bits, integers, i, vf32_fma(v, factor, offset), VF32_LANES);
    }
    const size_t lanes = TFC_MIN(VF32_LANES, TFC_BLOCK_MULTIPLE);
    VEC_NO_UNROLL
    for (; i < length; i += lanes) {
        const vf32 v = i < numbers ? vf32_load_first(x + i, TFC_MIN(numbers - i, lanes)) : vf32_zero();
        is_number = vmask_and(is_number, vf32_equal(v, v));
        store_levels(bits, integers, i, vf32_fma(v, factor, offset), lanes);
    }
    return !vmask_all(is_number);
}

VEC_INLINE void write_levels(size_t bits, const float *x, size_t rows, size_t stride, tfc_blocks blocks, float step,
                             int32_t zero_point, int32_t *a) {
    const vf32 factor = vf32_splat(1 / step), offset = vf32_splat(rounder + (float)zero_point);
    const size_t header_words = blocks.words - blocks.length * bits / 32, row_words = tfc_run_words(&blocks);
    for (size_t first = 0; first < blocks.numbers; first += blocks.length, a += blocks.words) {
        const size_t numbers = TFC_MIN(blocks.length, blocks.numbers - first);
        for (size_t row = 0; row < rows; row++) {
            int32_t *block = a + row * row_words;
            const bool has_nan = write_block(bits, x + row * stride + first, numbers, blocks.length, factor, offset,
                                             (char *)(block + header_words));
            const float scale = has_nan ? NAN : step;
            memcpy(block + TFC_SCALE_WORD, &scale, sizeof scale);
            if (bits == 8)
                block[TFC_ZERO_POINT_WORD] = -zero_point;
        }
    }
}

static void levels_int8(const float *x, size_t rows, size_t stride, const tfc_blocks *blocks, float step,
                        int32_t zero_point, void *a) {
    write_levels(8, x, rows, stride, *blocks, step, zero_point, a);
}

static void levels_int16(const float *x, size_t rows, size_t stride, const tfc_blocks *blocks, float step,
                         int32_t zero_point, void *a) {
    write_levels(16, x, rows, stride, *blocks, step, zero_point, a);
}

/* ---- Stored levels ---- */

enum { ABREAST = VF32_LANES < 8 ? 2 : 4 }; /* Vectors whose zeros and scales stay in registers. */

_Static_assert(TFC_LEVEL_STRIP % (ABREAST * VF32_LANES) == 0, "they fill a strip");

/* A level is moved to the top of its word, where it keeps its sign, and the float is scaled back. */
VEC_INLINE void dequantize_columns(tfc_stored_levels l, size_t column, float *values) {
    vf32 minus_zeros[ABREAST], scales[ABREAST];
    VEC_UNROLL
    for (size_t j = 0; j < ABREAST; j++) {
        const size_t first = TFC_MIN(column + j * VF32_LANES, l.columns), lanes = l.columns - first;
        minus_zeros[j] = -vf32_load_upto(l.zeros + first, lanes);
        scales[j] = vf32_load_upto(l.scales + first, lanes);
    }
    const vi32 top = vi32_splat(l.bits == 4 ? ~0x0fffffff : ~0x00ffffff);
    const vf32 unit = vf32_splat(l.bits == 4 ? 0x1p-28F : 0x1p-24F);
    const size_t end = (l.first_row + l.rows) * l.bits;
    VEC_NO_UNROLL
    for (size_t bit = l.first_row * l.bits; bit < end; bit += l.bits, values += TFC_LEVEL_STRIP) {
        const int32_t *words = l.strip + bit / 32 * TFC_LEVEL_STRIP + column;
        const int shift = (int)(32 - l.bits - bit % 32);
        VEC_UNROLL
        for (size_t j = 0; j < ABREAST; j++) {
            const vi32 raised = vi32_shift_left(vi32_load(words + j * VF32_LANES), shift);
            const vf32 centered = vf32_fma(vf32_from_i32(vi32_and(raised, top)), unit, minus_zeros[j]);
            vf32_store(values + column + j * VF32_LANES, l.divides ? centered / scales[j] : centered * scales[j]);
        }
    }
}

static void dequantize(const tfc_stored_levels *levels, float *values) {
    VEC_NO_UNROLL
    for (size_t column = 0; column < levels->columns; column += (size_t)ABREAST * VF32_LANES)
        dequantize_columns(*levels, column, values);
}

const tfc_grid_kernels ISA(tfc_grid) = {
    .snap = snap,
    .snap_each = snap_each,
    .levels_int8 = levels_int8,
    .levels_int16 = levels_int16,
    .dequantize = dequantize,
};
