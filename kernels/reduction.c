/* The float reductions, each a specialisation of `across` or `down`. */
#include "kernels/reduction.h"

#include "kernels/vec_math.h"

enum {
    CHAINS = 4,           /* Independent accumulators, which hide the latency of an addition. */
    BAND_ELEMENTS = 4096, /* A band of rows stays in L1 while its columns are swept... */
    MIN_BAND_ROWS = 8,    /* ...or has few enough for the prefetcher to follow each. */
};

VEC_INLINE vf32 neutral(tfc_fold fold) {
    static const float neutrals[] = {
        [TFC_FOLD_SUM] = 0, [TFC_FOLD_PRODUCT] = 1, [TFC_FOLD_MIN] = INFINITY, [TFC_FOLD_MAX] = -INFINITY};
    return vf32_splat(neutrals[fold]);
}

VEC_INLINE vf32 combine(tfc_fold fold, vf32 total, vf32 x) {
    if (fold == TFC_FOLD_SUM || fold == TFC_FOLD_PRODUCT)
        return fold == TFC_FOLD_SUM ? total + x : total * x;
    return fold == TFC_FOLD_MIN ? vf32_minimum(x, total) : vf32_maximum(x, total);
}

VEC_INLINE float combine_lanes(tfc_fold fold, vf32 v) {
    if (fold == TFC_FOLD_SUM)
        return vf32_reduce_add(v);
    if (fold == TFC_FOLD_PRODUCT) {
        float product = 1;
        for (int i = 0; i < VF32_LANES; i++)
            product *= v[i];
        return product;
    }
    if (vmask_any(vf32_is_nan(v)))
        return NAN;
    return fold == TFC_FOLD_MIN ? vf32_reduce_min(v) : vf32_reduce_max(v);
}

/* Folds `count` vectors of `width` lanes that start `step` floats apart. */
VEC_INLINE vf32 fold_vectors(tfc_fold fold, size_t count, size_t step, size_t width, const float *x) {
    vf32 total = neutral(fold);
    size_t i = 0;
    if (count >= CHAINS) {
        vf32 chains[CHAINS];
        VEC_UNROLL
        for (size_t c = 0; c < CHAINS; c++)
            chains[c] = vf32_load_upto(x + c * step, width);
        for (i = CHAINS; i + CHAINS <= count; i += CHAINS) {
            VEC_UNROLL
            for (size_t c = 0; c < CHAINS; c++)
                chains[c] = combine(fold, chains[c], vf32_load_upto(x + (i + c) * step, width));
        }
        total = combine(fold, combine(fold, chains[0], chains[1]), combine(fold, chains[2], chains[3]));
    }
    VEC_NO_UNROLL
    for (; i < count; i++)
        total = combine(fold, total, vf32_load_upto(x + i * step, width));
    return total;
}

VEC_INLINE void across(tfc_fold fold, size_t rows, size_t columns, size_t stride, const float *x, float *out) {
    const size_t rest = columns % VF32_LANES;
    const vmask in_rest = vmask_first(rest);
    for (size_t row = 0; row < rows; row++, x += stride) {
        vf32 total = fold_vectors(fold, columns / VF32_LANES, VF32_LANES, VF32_LANES, x);
        if (rest)
            total =
                combine(fold, total, vf32_select(in_rest, vf32_load_first(x + columns - rest, rest), neutral(fold)));
        out[row] = combine_lanes(fold, total);
    }
}

VEC_INLINE void fold_band(tfc_fold fold, size_t rows, size_t stride, size_t width, bool is_first, const float *x,
                          float *out) {
    const vf32 total = fold_vectors(fold, rows, stride, width, x);
    vf32_store_upto(out, is_first ? total : combine(fold, vf32_load_upto(out, width), total), width);
}

VEC_INLINE void down(tfc_fold fold, size_t rows, size_t columns, size_t stride, const float *x, float *out) {
    const size_t band = stride * MIN_BAND_ROWS < BAND_ELEMENTS ? BAND_ELEMENTS / stride : MIN_BAND_ROWS;
    const size_t rest = columns % VF32_LANES;
    for (size_t row = 0; row < rows; row += band) {
        const size_t height = rows - row < band ? rows - row : band;
        const float *first = x + row * stride;
        size_t j = 0;
        for (; j < columns - rest; j += VF32_LANES)
            fold_band(fold, height, stride, VF32_LANES, row == 0, first + j, out + j);
        if (rest)
            fold_band(fold, height, stride, rest, row == 0, first + j, out + j);
    }
}

#define SPECIALIZE(direction, fold)                                                                                    \
    static void direction##_##fold(size_t rows, size_t columns, size_t stride, const void *x, void *out) {             \
        direction(TFC_FOLD_##fold, rows, columns, stride, x, out);                                                     \
    }
SPECIALIZE(across, SUM)
SPECIALIZE(across, PRODUCT)
SPECIALIZE(across, MIN)
SPECIALIZE(across, MAX)
SPECIALIZE(down, SUM)
SPECIALIZE(down, PRODUCT)
SPECIALIZE(down, MIN)
SPECIALIZE(down, MAX)

static size_t find_greatest(size_t n, const float *x, float sign) {
    const size_t rest = n % VF32_LANES;
    vf32 best = vf32_splat(-FLT_MAX);
    best = vf32_select(vmask_first(rest), vf32_max(vf32_load_first(x + n - rest, rest) * sign, best), best);
    for (size_t i = 0; i < n - rest; i += VF32_LANES)
        best = vf32_max(vf32_load(x + i) * sign, best);
    const float greatest = vf32_reduce_max(best);
    for (size_t i = 0; i < n && greatest > -FLT_MAX; i += VF32_LANES) {
        const unsigned found = vmask_bits(vf32_equal(vf32_load_upto(x + i, n - i), vf32_splat(greatest * sign)));
        if (found)
            return i + (size_t)__builtin_ctz(found);
    }
    return 0;
}

const tfc_reduction_kernels ISA(tfc_reduction) = {
    .across = {across_SUM, across_PRODUCT, across_MIN, across_MAX},
    .down = {down_SUM, down_PRODUCT, down_MIN, down_MAX},
    .find_greatest = find_greatest,
};
