/* Each kernel makes three passes over a row, and every pass ends in a sum or maximum that the next one waits for. So
 * they take a few rows through each pass together, which lets those waits overlap. */
#include "kernels/reduce/normalization.h"

#include "kernels/channel_steps.h"
#include "kernels/isa.h"
#include "kernels/kept.h"
#include "kernels/sizes.h"
#include "kernels/vec/halves.h"
#include "kernels/vec/math.h"

enum {
    GROUP = 8,             /* Rows at a time, at most. */
    GROUP_ELEMENTS = 4096, /* A group stays in L1. */
    RUN = 1024,            /* Elements. Longer sums are made of such pieces, which keeps them accurate. */
    FAR_MEAN = 8,          /* Standard deviations from zero, beyond which a mean is taken again. */
};

/* What a pass adds up. */
typedef enum term {
    VALUE,              /* x */
    DEVIATION,          /* x - origin */
    SQUARED_DEVIATION,  /* (x - origin)^2 */
    EXPONENTIAL,        /* e^(x - origin) */
    SCALED_EXPONENTIAL, /* e^(x * scale - origin) */
} term;

static size_t group_size(size_t rows_left, size_t n) {
    const size_t size = n <= GROUP_ELEMENTS / GROUP ? GROUP : n < GROUP_ELEMENTS ? GROUP_ELEMENTS / n : 1;
    return size < rows_left ? size : rows_left;
}

/* The last part of a vector of a row, filled up with what adds nothing to a softmax. */
VEC_INLINE vf32 load_rest(const float *x, size_t rest) {
    return vf32_select(vmask_first(rest), vf32_load_first(x, rest), vf32_splat(-INFINITY));
}

/* May miss a NaN, which the sum of exponentials then spreads over the row. */
VEC_INLINE float row_max(size_t n, const float *x) {
    if (n < VF32_LANES)
        return vf32_reduce_max(load_rest(x, n));
    vf32 greatest = vf32_load(x + n - VF32_LANES);
    for (size_t i = 0; i + VF32_LANES < n; i += VF32_LANES)
        greatest = vf32_max(greatest, vf32_load(x + i));
    return vf32_reduce_max(greatest);
}

/* Where a row's terms go, if they are kept. The last part of a vector is held aside, because loading what a partial
 * store has just written takes dozens of cycles. */
typedef struct kept_terms {
    float *whole_vectors;
    vf32 *rest;
} kept_terms;

VEC_INLINE vf32 evaluate(term kind, vf32 x, float origin, float scale) {
    if (kind == VALUE)
        return x;
    const vf32 deviation = (kind == SCALED_EXPONENTIAL ? x * scale : x) - origin;
    if (kind == EXPONENTIAL || kind == SCALED_EXPONENTIAL)
        return vf32_exp2(deviation * VF32_LOG2_E);
    return kind == DEVIATION ? deviation : deviation * deviation;
}

VEC_INLINE float row_sum(term kind, size_t n, const float *x, float origin, float scale, const kept_terms *kept) {
    const size_t rest = n % VF32_LANES, whole = n - rest;
    vf32 sum = vf32_zero(), lost = vf32_zero();
    if (rest) {
        sum = vf32_select(vmask_first(rest), evaluate(kind, vf32_load_first(x + whole, rest), origin, scale), sum);
        if (kept)
            *kept->rest = sum;
    }
    for (size_t i = 0; i < whole; i += RUN) {
        vf32 part = vf32_zero();
        for (size_t j = i, end = whole - i < RUN ? whole : i + RUN; j < end; j += VF32_LANES) {
            const vf32 v = evaluate(kind, vf32_load(x + j), origin, scale);
            if (kept)
                vf32_store(kept->whole_vectors + j, v);
            part += v;
        }
        if (whole <= RUN)
            return vf32_reduce_add(sum + part);
        /* Kahan's summation of the pieces. What an infinite sum has lost is NaN, and must not be carried on. */
        const vf32 addend = part + lost, before = sum;
        sum += addend;
        lost = addend - (sum - before);
        lost = vf32_select(vf32_less(vf32_abs(lost), vf32_splat(INFINITY)), lost, vf32_zero());
    }
    return vf32_reduce_add(sum);
}

enum { ABREAST = TFC_SOFTMAX_ROWS };

VEC_INLINE vf32 fold_pairs(bool takes_max, vf32 a, vf32 b) {
    return takes_max ? vf32_max(vf32_evens(a, b), vf32_odds(a, b)) : vf32_evens(a, b) + vf32_odds(a, b);
}

/* Lane i of the result is the maximum or the sum of vectors[i]. */
VEC_INLINE vf32 fold_each(bool takes_max, const vf32 vectors[ABREAST]) {
    vf32 folded = fold_pairs(takes_max, fold_pairs(takes_max, vectors[0], vectors[1]),
                             fold_pairs(takes_max, vectors[2], vectors[3]));
    VEC_UNROLL
    for (size_t lanes = VF32_LANES; lanes > ABREAST; lanes /= 2)
        folded = fold_pairs(takes_max, folded, folded);
    return folded;
}

/* Where each of the rows from `first` on starts. Past the last row, that one is repeated. */
VEC_INLINE void locate_abreast(size_t first, size_t rows, size_t n, size_t starts[ABREAST]) {
    VEC_UNROLL
    for (size_t r = 0; r < ABREAST; r++)
        starts[r] = TFC_MIN(first + r, rows - 1) * n;
}

VEC_INLINE vf32 peaks_abreast(const size_t starts[ABREAST], size_t n, const float *x) {
    vf32 peaks[ABREAST];
    VEC_UNROLL
    for (size_t r = 0; r < ABREAST; r++)
        peaks[r] = n < VF32_LANES ? load_rest(x + starts[r], n) : vf32_load(x + starts[r] + n - VF32_LANES);
    for (size_t i = 0; i + VF32_LANES < n; i += VF32_LANES) {
        VEC_UNROLL
        for (size_t r = 0; r < ABREAST; r++)
            peaks[r] = vf32_max(peaks[r], vf32_load(x + starts[r] + i));
    }
    return fold_each(true, peaks);
}

/* Stores the exponentials, the last part of a vector in `rests`, and returns their sums. A repeated row is loaded twice
 * before it is overwritten. */
VEC_INLINE vf32 exponentials_abreast(const size_t starts[ABREAST], size_t n, float scale, const float *peaks,
                                     const float *x, float *y, vf32 rests[ABREAST]) {
    const size_t rest = n % VF32_LANES, whole = n - rest;
    vf32 sums[ABREAST] = {0};
    if (rest) {
        VEC_UNROLL
        for (size_t r = 0; r < ABREAST; r++)
            sums[r] = rests[r] = evaluate(SCALED_EXPONENTIAL, load_rest(x + starts[r] + whole, rest), peaks[r], scale);
    }
    for (size_t i = 0; i < whole; i += VF32_LANES) {
        vf32 terms[ABREAST];
        VEC_UNROLL
        for (size_t r = 0; r < ABREAST; r++)
            terms[r] = evaluate(SCALED_EXPONENTIAL, vf32_load(x + starts[r] + i), peaks[r], scale);
        VEC_UNROLL
        for (size_t r = 0; r < ABREAST; r++) {
            vf32_store(y + starts[r] + i, terms[r]);
            sums[r] += terms[r];
        }
    }
    return fold_each(false, sums);
}

/* Multiplies the terms that were kept of each row by its factor. */
VEC_INLINE void scale_terms(size_t rows, size_t n, const float *factors, const vf32 *rests, float *y) {
    const size_t rest = n % VF32_LANES, whole = n - rest;
    for (size_t r = 0; r < rows; r++, y += n) {
        for (size_t i = 0; i < whole; i += VF32_LANES)
            vf32_store(y + i, vf32_load(y + i) * factors[r]);
        if (rest)
            vf32_store_first(y + whole, rests[r] * factors[r], rest);
    }
}

#if TFC_TYPE_KERNELS && defined(TFC_VEC_AVX512)
#define HAS_BFLOAT_SOFTMAX

VEC_INLINE void scale_terms_to_bfloats(size_t rows, size_t n, const float *factors, float *y) {
    for (size_t r = 0; r < rows; r++, y += n) {
        const vf32 factor = vf32_splat(factors[r]);
        size_t i = 0;
        for (; i + VF32_LANES < n; i += (size_t)2 * VF32_LANES)
            vf32_store(y + i / 2, vf32_pair_bfloats(vf32_load(y + i) * factor, vf32_load(y + i + VF32_LANES) * factor));
        if (i < n)
            vf32_store(y + i / 2, vf32_pair_bfloats(vf32_load(y + i) * factor, vf32_zero()));
    }
}
#endif

/* For short rows, as an attention or a segmenter has them. Several share each loop and each fold across lanes. */
VEC_INLINE void softmax_abreast(bool to_bfloats, size_t rows, size_t n, float scale, const float *x, float *y) {
    for (size_t count; rows > 0; rows -= count, x += count * n, y += count * n) {
        float peaks[2 * GROUP + VF32_LANES], factors[2 * GROUP + VF32_LANES];
        vf32 rests[2 * GROUP];
        size_t starts[ABREAST];
        count = TFC_MIN(rows, 2 * GROUP * n <= GROUP_ELEMENTS ? 2 * GROUP : ABREAST);
        for (size_t r = 0; r < count; r += ABREAST) {
            locate_abreast(r, count, n, starts);
            vf32_store(peaks + r, peaks_abreast(starts, n, x) * scale);
        }
        for (size_t r = 0; r < count; r += ABREAST) {
            locate_abreast(r, count, n, starts);
            vf32_store(factors + r, 1 / exponentials_abreast(starts, n, scale, peaks + r, x, y, rests + r));
        }
#ifdef HAS_BFLOAT_SOFTMAX
        if (to_bfloats)
            scale_terms_to_bfloats(count, n, factors, y);
#endif
        if (!to_bfloats)
            scale_terms(count, n, factors, rests, y);
    }
}

#ifdef HAS_BFLOAT_SOFTMAX
static void softmax_to_bfloats(size_t rows, size_t n, float scale, float *x) {
    softmax_abreast(true, rows, n / VF32_LANES * VF32_LANES, scale, x, x);
}
#endif

static void softmax(size_t rows, size_t n, float scale, const float *x, float *y) {
#ifndef __OPTIMIZE_SIZE__
    if (n <= TFC_SOFTMAX_SHORT_ROW && rows > 2) {
        softmax_abreast(false, rows, n, scale, x, y);
        return;
    }
#endif
    for (size_t count; rows > 0; rows -= count, x += count * n, y += count * n) {
        float peaks[GROUP], factors[GROUP];
        vf32 rests[GROUP];
        count = group_size(rows, n);
        for (size_t r = 0; r < count; r++)
            peaks[r] = row_max(n, x + r * n) * scale;
        for (size_t r = 0; r < count; r++) {
            const kept_terms kept = {y + r * n, &rests[r]};
            factors[r] = 1 / (scale == 1 ? row_sum(EXPONENTIAL, n, x + r * n, peaks[r], 1, &kept)
                                         : row_sum(SCALED_EXPONENTIAL, n, x + r * n, peaks[r], scale, &kept));
        }
        scale_terms(count, n, factors, rests, y);
    }
}

static void log_softmax(size_t rows, size_t n, const float *x, float *y) {
    for (size_t count; rows > 0; rows -= count, x += count * n, y += count * n) {
        float peaks[GROUP], logs[GROUP];
        count = group_size(rows, n);
        for (size_t r = 0; r < count; r++)
            peaks[r] = row_max(n, x + r * n);
        for (size_t r = 0; r < count; r++)
            logs[r] = logf(row_sum(EXPONENTIAL, n, x + r * n, peaks[r], 1, NULL));
        for (size_t r = 0; r < count; r++)
            for (size_t i = 0; i < n; i += VF32_LANES)
                vf32_store_upto(y + r * n + i, vf32_load_upto(x + r * n + i, n - i) - peaks[r] - logs[r], n - i);
    }
}

/* The mean of a row is `mean` plus `residue`. */
typedef struct moments {
    float mean, residue, variance;
} moments;

/* Where the mean dwarfs the deviations, its rounding error shows in every one of them. This measures that error, and
 * takes the variance again about the better mean. */
static __attribute__((noinline)) moments refined_moments(size_t n, const float *x, float rough_mean) {
    moments m = {.mean = rough_mean + row_sum(DEVIATION, n, x, rough_mean, 1, NULL) / (float)n};
    m.residue = row_sum(DEVIATION, n, x, m.mean, 1, NULL) / (float)n;
    m.variance = row_sum(SQUARED_DEVIATION, n, x, m.mean, 1, NULL) / (float)n - m.residue * m.residue;
    m.variance = m.variance < 0 ? 0 : m.variance;
    return m;
}

/* Lane i of the result is the mean of the terms of row i, which is of whole vectors. */
VEC_INLINE vf32 means_abreast(term kind, const size_t starts[ABREAST], size_t n, const float *x, const float *origins) {
    vf32 sums[ABREAST] = {0};
    VEC_NO_UNROLL
    for (size_t i = 0; i < n; i += VF32_LANES) {
        VEC_UNROLL
        for (size_t r = 0; r < ABREAST; r++)
            sums[r] += evaluate(kind, vf32_load(x + starts[r] + i), kind == VALUE ? 0 : origins[r], 1);
    }
    return fold_each(false, sums) / (float)n;
}

/* The arrays have room for a vector beyond the rows. */
VEC_INLINE void find_moments(size_t rows, size_t n, const float *x, float *means, float *variances) {
    if (!VEC_FOR_SIZE && VEC_FUSED && n % VF32_LANES == 0 && n <= GROUP_ELEMENTS / GROUP && rows > 2) {
        size_t starts[ABREAST];
        VEC_NO_UNROLL
        for (size_t r = 0; r < rows; r += ABREAST) {
            locate_abreast(r, rows, n, starts);
            vf32_store(means + r, means_abreast(VALUE, starts, n, x, NULL));
        }
        VEC_NO_UNROLL
        for (size_t r = 0; r < rows; r += ABREAST) {
            locate_abreast(r, rows, n, starts);
            vf32_store(variances + r, means_abreast(SQUARED_DEVIATION, starts, n, x, means + r));
        }
        return;
    }
    VEC_NO_UNROLL
    for (size_t r = 0; r < rows; r++)
        means[r] = row_sum(VALUE, n, x + r * n, 0, 1, NULL) / (float)n;
    VEC_NO_UNROLL
    for (size_t r = 0; r < rows; r++)
        variances[r] = row_sum(SQUARED_DEVIATION, n, x + r * n, means[r], 1, NULL) / (float)n;
}

VEC_INLINE void normalize_vector(size_t lanes, vf32 mean, vf32 factor, vf32 correction, const float *gain,
                                 const float *bias, const float *x, float *y) {
    const vf32 normal = vf32_fma(vf32_load_upto(x, lanes) - mean, factor, correction);
    vf32_store_upto(y, vf32_fma(normal, vf32_load_upto(gain, lanes), vf32_load_upto(bias, lanes)), lanes);
}

static void layer_norm(size_t rows, size_t n, float epsilon, const float *gain, const float *bias, const float *x,
                       float *y) {
    const size_t whole = VEC_FOR_SIZE ? 0 : n - n % VF32_LANES;
    for (size_t count; rows > 0; rows -= count, x += count * n, y += count * n) {
        float means[GROUP + VF32_LANES], variances[GROUP + VF32_LANES], factors[GROUP], corrections[GROUP];
        count = group_size(rows, n);
        find_moments(count, n, x, means, variances);
        VEC_NO_UNROLL
        for (size_t r = 0; r < count; r++) {
            moments m = {means[r], .variance = variances[r]};
            if (m.mean * m.mean > FAR_MEAN * FAR_MEAN * m.variance)
                m = refined_moments(n, x + r * n, m.mean);
            means[r] = m.mean;
            factors[r] = 1 / sqrtf(m.variance + epsilon);
            corrections[r] = -m.residue * factors[r];
        }
        VEC_NO_UNROLL
        for (size_t r = 0; r < count; r++) {
            const vf32 mean = vf32_splat(means[r]), factor = vf32_splat(factors[r]);
            const vf32 correction = vf32_splat(corrections[r]);
            VEC_NO_UNROLL
            for (size_t i = 0; i < whole; i += VF32_LANES)
                normalize_vector(VF32_LANES, mean, factor, correction, gain + i, bias + i, x + r * n + i,
                                 y + r * n + i);
            VEC_NO_UNROLL
            for (size_t i = whole; i < n; i += VF32_LANES)
                normalize_vector(n - i, mean, factor, correction, gain + i, bias + i, x + r * n + i, y + r * n + i);
        }
    }
}

static void rms_norm(size_t rows, size_t n, float epsilon, const float *gain, const float *bias, const float *x,
                     float *y) {
    for (size_t count; rows > 0; rows -= count, x += count * n, y += count * n) {
        float factors[GROUP];
        count = group_size(rows, n);
        for (size_t r = 0; r < count; r++)
            factors[r] = 1 / sqrtf(row_sum(SQUARED_DEVIATION, n, x + r * n, 0, 1, NULL) / (float)n + epsilon);
        for (size_t r = 0; r < count; r++) {
            for (size_t i = 0; i < n; i += VF32_LANES) {
                const vf32 normal = vf32_load_upto(x + r * n + i, n - i) * factors[r];
                const vf32 v = vf32_fma(normal, vf32_load_upto(gain + i, n - i), vf32_load_upto(bias + i, n - i));
                vf32_store_upto(y + r * n + i, v, n - i);
            }
        }
    }
}

/* Two rows at a time, so that an addition does not wait for the last. */
static void column_moments(size_t rows, size_t n, const float *x, float *origins, float *deviations, float *squares) {
    for (size_t i = 0; i < n; i += VF32_LANES) {
        const size_t lanes = n - i;
        const vf32 origin = vf32_load_upto(origins + i, lanes) / (float)rows;
        vf32 sums[2] = {0}, square_sums[2] = {0};
        for (size_t row = 0; row < rows; row += 2) {
            VEC_UNROLL
            for (size_t way = 0; way < 2; way++) {
                const vf32 deviation =
                    row + way < rows ? vf32_load_upto(x + (row + way) * n + i, lanes) - origin : vf32_zero();
                sums[way] += deviation;
                square_sums[way] = vf32_fma(deviation, deviation, square_sums[way]);
            }
        }
        vf32_store_upto(origins + i, origin, lanes);
        vf32_store_upto(deviations + i, sums[0] + sums[1], lanes);
        vf32_store_upto(squares + i, square_sums[0] + square_sums[1], lanes);
    }
}

enum { STEPPED_ROWS = 4 };

/* One vector of some rows. */
VEC_INLINE void step_vectors(size_t rows, size_t lanes, const tfc_channel_steps *steps, size_t channel, const float *x,
                             size_t x_stride, float *y, size_t y_stride) {
    vf32 values[STEPPED_ROWS];
    VEC_UNROLL
    for (size_t i = 0; i < rows; i++)
        values[i] = vf32_load_upto(x + i * x_stride + channel, lanes);
    take_channel_steps(rows, values, steps, channel, lanes);
    VEC_UNROLL
    for (size_t i = 0; i < rows; i++)
        vf32_store_upto(y + i * y_stride + channel,
                        tfc_clamps(steps->clamp) ? take_clamp(values[i], steps->clamp) : values[i], lanes);
}

static void step_columns(size_t rows, size_t n, const tfc_channel_steps *given, const float *x, float *y,
                         size_t y_stride) {
    const tfc_channel_steps steps = *given;
    const size_t whole_rows = rows - rows % STEPPED_ROWS, whole = n - n % VF32_LANES;
    for (size_t row = 0; row < whole_rows; row += STEPPED_ROWS)
        for (size_t i = 0; i < whole; i += VF32_LANES)
            step_vectors(STEPPED_ROWS, VF32_LANES, &steps, i, x + row * n, n, y + row * y_stride, y_stride);
    for (size_t row = whole < n ? 0 : whole_rows; row < rows; row++)
        for (size_t i = row < whole_rows ? whole : 0; i < n; i += VF32_LANES)
            step_vectors(1, n - i, given, i, x + row * n, n, y + row * y_stride, y_stride);
}

const tfc_normalization_kernels ISA(tfc_normalization) = {
    .softmax = TFC_IF_KEPT(softmax, softmax),
#ifdef HAS_BFLOAT_SOFTMAX
    .softmax_to_bfloats = TFC_IF_KEPT(softmax_to_bfloats, softmax_to_bfloats),
#endif
    .log_softmax = TFC_IF_KEPT(log_softmax, log_softmax),
    .layer_norm = TFC_IF_KEPT(layer_norm, layer_norm),
    .rms_norm = TFC_IF_KEPT(rms_norm, rms_norm),
    .column_moments = TFC_IF_KEPT(column_moments, column_moments),
    .step_columns = TFC_IF_KEPT(step_columns, step_columns),
};
