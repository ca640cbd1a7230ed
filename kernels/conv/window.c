/* Pooling and depthwise convolution. */
#include "kernels/conv/window.h"

#include "kernels/channel_steps.h"
#include "kernels/isa.h"
#include "kernels/kept.h"

typedef enum reduction { MAXIMUM, AVERAGE, WEIGHTED_SUM } reduction;

enum { GROUP = 4, GROUP_LANES = GROUP * VF32_LANES };

/* Reduces `initial` and taps [begin, end) of one window, over `vectors` vectors of `lanes` channels each. */
VEC_INLINE void reduce_taps(reduction kind, float initial, size_t vectors, size_t lanes, const tfc_window_run *run,
                            const tfc_depthwise_filter *filter, size_t channel, const float *x, size_t begin,
                            size_t end, vf32 results[GROUP]) {
    VEC_UNROLL
    for (size_t j = 0; j < vectors; j++)
        results[j] = vf32_splat(initial);
    for (size_t tap = begin; tap < end; tap++) {
        VEC_UNROLL
        for (size_t j = 0; j < vectors; j++) {
            const size_t at = channel + j * VF32_LANES;
            const vf32 value = vf32_load_upto(x + run->inputs[tap] + at, lanes);
            if (kind == MAXIMUM)
                results[j] = vf32_max(value, results[j]);
            else if (kind == AVERAGE)
                results[j] = vf32_add(value, results[j]);
            else
                results[j] =
                    vf32_fma(value, vf32_load_upto(filter->weights + run->weights[tap] * filter->copies + at, lanes),
                             results[j]);
        }
    }
}

VEC_INLINE void reduce_window(reduction kind, float initial, size_t vectors, size_t lanes, const tfc_window_run *run,
                              const tfc_depthwise_filter *filter, size_t channel, const float *x, float *y) {
    vf32 results[GROUP];
    size_t done = kind == MAXIMUM ? run->taps : TFC_MIN(run->taps, TFC_WINDOW_SLICE);
    reduce_taps(kind, initial, vectors, lanes, run, filter, channel, x, 0, done, results);
    for (; done < run->taps; done += TFC_WINDOW_SLICE) {
        vf32 partial[GROUP];
        reduce_taps(kind, 0, vectors, lanes, run, filter, channel, x, done, TFC_MIN(run->taps, done + TFC_WINDOW_SLICE),
                    partial);
        VEC_UNROLL
        for (size_t j = 0; j < vectors; j++)
            results[j] = vf32_add(results[j], partial[j]);
    }
    VEC_UNROLL
    for (size_t j = 0; j < vectors; j++) {
        if (kind == AVERAGE)
            results[j] = vf32_div(results[j], vf32_splat((float)run->taps));
        else if (kind == WEIGHTED_SUM)
            results[j] = finish_vector(results[j], &filter->steps, channel + j * VF32_LANES, lanes, NULL);
        vf32_store_upto(y + channel + j * VF32_LANES, results[j], lanes);
    }
}

/* For windows of few taps, of which several start within a vector. All lanes are reduced, and those between the
 * windows dropped. */
VEC_INLINE void pool_close_windows(reduction kind, float initial, const tfc_window_run *run, const float *x, float *y) {
    const size_t channels = run->channels, abreast = (VF32_LANES - channels) / run->step + 1;
    int32_t sources[VF32_LANES] = {0};
    for (size_t pixel = 0; pixel < abreast; pixel++)
        for (size_t channel = 0; channel < channels; channel++)
            sources[pixel * channels + channel] = (int32_t)(pixel * run->step + channel);
    for (size_t pixel = 0; pixel < run->pixels; pixel += abreast) {
        const size_t count = TFC_MIN(abreast, run->pixels - pixel);
        vf32 results[GROUP];
        reduce_taps(kind, initial, 1, (count - 1) * run->step + channels, run, NULL, 0, x + pixel * run->step, 0,
                    run->taps, results);
        if (kind == AVERAGE)
            results[0] = vf32_div(results[0], vf32_splat((float)run->taps));
        vf32_store_upto(y + pixel * channels, vf32_permute(results[0], vi32_load(sources)), count * channels);
    }
}

/* Where windows are one pixel apart, those of several pixels are one window with more channels. */
VEC_INLINE void reduce_run(reduction kind, float initial, tfc_window_run run, const tfc_depthwise_filter *filter,
                           const float *x, float *y) {
    if (!VEC_FOR_SIZE && kind != WEIGHTED_SUM && run.step > run.channels && run.step + run.channels <= VF32_LANES &&
        run.pixels >= VF32_LANES && run.taps <= TFC_WINDOW_SLICE) {
        pool_close_windows(kind, initial, &run, x, y);
        return;
    }
    const size_t abreast = run.step != run.channels ? 1 : kind == WEIGHTED_SUM ? filter->copies : run.pixels;
    for (size_t pixel = 0; pixel < run.pixels; pixel += abreast) {
        const float *window = x + pixel * run.step;
        float *out = y + pixel * run.channels;
        const size_t channels = TFC_MIN(abreast, run.pixels - pixel) * run.channels;
        size_t channel = 0;
        for (; channel + GROUP_LANES <= channels; channel += GROUP_LANES)
            reduce_window(kind, initial, GROUP, VF32_LANES, &run, filter, channel, window, out);
        for (; channel + VF32_LANES <= channels; channel += VF32_LANES)
            reduce_window(kind, initial, 1, VF32_LANES, &run, filter, channel, window, out);
        if (channel < channels)
            reduce_window(kind, initial, 1, channels % VF32_LANES, &run, filter, channel, window, out);
    }
}

static void maximum(const tfc_window_run *run, float lowest, const float *x, float *y) {
    reduce_run(MAXIMUM, lowest, *run, NULL, x, y);
}

static void average(const tfc_window_run *run, const float *x, float *y) {
    reduce_run(AVERAGE, 0, *run, NULL, x, y);
}

static void depthwise(const tfc_window_run *run, const tfc_depthwise_filter *filter, const float *x, float *y) {
    const tfc_depthwise_filter copy = *filter;
    reduce_run(WEIGHTED_SUM, 0, *run, &copy, x, y);
}

/* The row kernels compute a block of neighbouring pixels at once, so that each input is loaded once per filter row. */
enum { BLOCK = 8, MAX_WIDTH = 7, PIECE_WIDTH = 4, ANY_WIDTH = 0 };

typedef struct block_shape {
    size_t width, stride, pixels;
    bool at_edge; /* Whether some of its inputs or outputs may not exist. */
    bool has_groups;
} block_shape;

/* Adds one filter row. `at` is the offset of the block's first input column, and wraps where that is padding. Bit i of
 * `present` says whether its column i exists. In groups, each lane takes the input that `sources` names. */
VEC_INLINE void add_filter_row(block_shape shape, vf32 sums[BLOCK], const float *weights, const float *x, size_t at,
                               size_t tap_stride, size_t step, uint32_t present, vi32 sources) {
    vf32 taps[MAX_WIDTH];
    VEC_UNROLL
    for (size_t k = 0; k < shape.width; k++)
        taps[k] = vf32_load(weights + k * tap_stride);
    VEC_UNROLL
    for (size_t column = 0; column < (shape.pixels - 1) * shape.stride + shape.width; column++) {
        if (!shape.at_edge || __builtin_expect(present >> column & 1, 1)) {
            const vf32 value = shape.has_groups ? vf32_permute(vf32_load(x + at), sources) : vf32_load(x + at);
            VEC_UNROLL
            for (size_t k = 0; k < shape.width; k++) {
                const size_t pixel = (column - k) / shape.stride;
                if (column >= k && (column - k) % shape.stride == 0 && pixel < shape.pixels)
                    sums[pixel] = vf32_accumulate(sums[pixel], value, taps[k]);
            }
        }
        at = vec_opaque(at + step);
    }
}

/* The lowest `count` bits, or all that a block can use. */
static inline uint32_t low_bits(size_t count) {
    return (1U << TFC_MIN(count, 31)) - 1;
}

/* Bit i says whether column start + i of the padded row is in the input. */
static inline uint32_t columns_present(const tfc_depthwise_row *row, size_t start) {
    const size_t left = TFC_MAX(row->padding, start), right = TFC_MAX(row->padding + row->input_width, start);
    return low_bits(right - start) & ~low_bits(left - start);
}

/* Adds a filter row of any width in pieces, for the block that starts at pixel `first`. The stride is 1. */
VEC_INLINE void add_in_pieces(const tfc_depthwise_row *row, vf32 sums[BLOCK], const float *weights, const float *x,
                              size_t first) {
    const size_t channels = row->channels, step = row->pixel_stride;
    size_t k = 0;
    for (; k + PIECE_WIDTH <= row->filter_width; k += PIECE_WIDTH)
        add_filter_row((block_shape){PIECE_WIDTH, 1, BLOCK, true}, sums, weights + k * channels, x,
                       (first + k - row->padding) * step, channels, step, columns_present(row, first + k), vi32_iota());
    VEC_NO_UNROLL
    for (; k < row->filter_width; k++)
        add_filter_row((block_shape){1, 1, BLOCK, true}, sums, weights + k * channels, x,
                       (first + k - row->padding) * step, channels, step, columns_present(row, first + k), vi32_iota());
}

/* Starts to fetch one vector of each pixel of a block, from the offset `at`. */
VEC_INLINE void fetch_block(const float *image, size_t at, size_t step) {
    VEC_NO_UNROLL
    for (size_t i = 0; i < BLOCK; i++)
        vec_prefetch((uintptr_t)image + (at + i * step) * sizeof *image);
}

VEC_INLINE void depthwise_block(block_shape shape, const tfc_depthwise_row *row, const tfc_depthwise_filter *filter,
                                const float *x, float *y, size_t first, uint32_t present) {
    const size_t channels = row->channels, step = row->pixel_stride, pixels = row->output_width - first;
    const size_t width = shape.width == ANY_WIDTH ? row->filter_width : shape.width;
    const size_t origin = (first * shape.stride - row->padding) * step;
    const size_t group_size = shape.has_groups ? filter->group_size : 1, tap_stride = group_size * channels;
    const vi32 group_starts = vi32_and(vi32_iota(), vi32_splat(-(int32_t)group_size));
    const bool clamps = tfc_clamps(filter->steps.clamp);
    for (size_t next = row->begin; next < row->end; next += VF32_LANES) {
        /* A last partial vector moves back and computes some channels again. */
        const size_t channel = TFC_MIN(next, channels - VF32_LANES);
        if (shape.stride == 1 && row->is_cold) {
            const size_t ahead = BLOCK * step + channel;
            fetch_block(x, (row->rows - 1) * row->row_stride + origin + (width - 1) * step + ahead, step);
            fetch_block(y, first * step + ahead, step);
        }
        vf32 sums[BLOCK];
        VEC_UNROLL
        for (size_t i = 0; i < shape.pixels; i++)
            sums[i] = vf32_zero();
        for (size_t r = 0; r < row->rows; r++) {
            const float *weights = filter->weights + r * width * tap_stride + channel;
            const size_t start = r * row->row_stride + channel;
            if (shape.width == ANY_WIDTH)
                add_in_pieces(row, sums, weights, x + start, first);
            for (size_t i = 0; shape.width != ANY_WIDTH && i < group_size; i++)
                add_filter_row(shape, sums, weights + i * channels, x, start + origin, tap_stride, step, present,
                               vi32_add(group_starts, vi32_splat((int32_t)i)));
        }
        take_channel_steps(shape.pixels, sums, &filter->steps, channel, VF32_LANES);
        if (clamps) {
            VEC_UNROLL
            for (size_t i = 0; i < shape.pixels; i++)
                sums[i] = take_clamp(sums[i], filter->steps.clamp);
        }
        size_t at = first * step + channel;
        VEC_UNROLL
        for (size_t i = 0; i < shape.pixels; i++) {
            if (!shape.at_edge || i < pixels)
                vf32_store(y + at, sums[i]);
            at = vec_opaque(at + step);
        }
    }
}

VEC_INLINE void depthwise_row(size_t width, size_t stride, bool has_groups, tfc_depthwise_row row,
                              tfc_depthwise_filter filter, const float *x, float *y) {
    const uint32_t whole = low_bits((BLOCK - 1) * stride + width);
    for (size_t first = 0; first < row.output_width; first += BLOCK) {
        const size_t pixels = row.output_width - first;
        const uint32_t present = columns_present(&row, first * stride) & whole;
        if (present == whole && pixels >= BLOCK)
            depthwise_block((block_shape){width, stride, BLOCK, false, has_groups}, &row, &filter, x, y, first,
                            present);
        else if (VEC_FOR_SIZE || pixels > BLOCK / 2)
            depthwise_block((block_shape){width, stride, BLOCK, true, has_groups}, &row, &filter, x, y, first, present);
        else
            depthwise_block((block_shape){width, stride, BLOCK / 2, true, has_groups}, &row, &filter, x, y, first,
                            present);
    }
}

static void width_3_stride_1(const tfc_depthwise_row *row, const tfc_depthwise_filter *filter, const float *x,
                             float *y) {
    depthwise_row(3, 1, false, *row, *filter, x, y);
}

static void width_3_stride_2(const tfc_depthwise_row *row, const tfc_depthwise_filter *filter, const float *x,
                             float *y) {
    depthwise_row(3, 2, false, *row, *filter, x, y);
}

#if !VEC_FOR_SIZE
static void width_5_stride_1(const tfc_depthwise_row *row, const tfc_depthwise_filter *filter, const float *x,
                             float *y) {
    depthwise_row(5, 1, false, *row, *filter, x, y);
}

static void width_5_stride_2(const tfc_depthwise_row *row, const tfc_depthwise_filter *filter, const float *x,
                             float *y) {
    depthwise_row(5, 2, false, *row, *filter, x, y);
}

static void width_7_stride_1(const tfc_depthwise_row *row, const tfc_depthwise_filter *filter, const float *x,
                             float *y) {
    depthwise_row(7, 1, false, *row, *filter, x, y);
}
#endif

static void any_width_stride_1(const tfc_depthwise_row *row, const tfc_depthwise_filter *filter, const float *x,
                               float *y) {
    const tfc_depthwise_row copy = *row;
    for (size_t first = 0; first < copy.output_width; first += BLOCK)
        depthwise_block((block_shape){ANY_WIDTH, 1, BLOCK, true}, &copy, filter, x, y, first, 0);
}

static tfc_depthwise_row_fn *find_depthwise_row(size_t width, size_t stride, size_t channels) {
    static tfc_depthwise_row_fn *const kernels[MAX_WIDTH + 1][3] = {
        [3] = {NULL, width_3_stride_1, width_3_stride_2},
#if !VEC_FOR_SIZE
        [5] = {NULL, width_5_stride_1, width_5_stride_2},
        [7] = {NULL, width_7_stride_1},
#endif
    };
    if (stride > 2 || channels < VF32_LANES)
        return NULL;
    if (width <= MAX_WIDTH && kernels[width][stride])
        return kernels[width][stride];
    return stride == 1 && width >= PIECE_WIDTH ? any_width_stride_1 : NULL;
}

/* A vector of four lanes holds too few groups to gain on a matrix product. */
#if VF32_LANES > 4 && !VEC_FOR_SIZE
static void groups_stride_1(const tfc_depthwise_row *row, const tfc_depthwise_filter *filter, const float *x,
                            float *y) {
    depthwise_row(3, 1, true, *row, *filter, x, y);
}

static void groups_stride_2(const tfc_depthwise_row *row, const tfc_depthwise_filter *filter, const float *x,
                            float *y) {
    depthwise_row(3, 2, true, *row, *filter, x, y);
}

static tfc_depthwise_row_fn *const group_kernels[3] = {NULL, groups_stride_1, groups_stride_2};
#else
static tfc_depthwise_row_fn *const group_kernels[3] = {NULL};
#endif

static tfc_depthwise_row_fn *find_group_row(size_t width, size_t stride, size_t channels, size_t group_size) {
    const bool fills_vectors = group_size < VF32_LANES && VF32_LANES % group_size == 0 && channels >= VF32_LANES;
    return width == 3 && stride <= 2 && fills_vectors ? group_kernels[stride] : NULL;
}

const tfc_window_kernels ISA(tfc_window) = {
    .maximum = TFC_IF_KEPT(maximum, maximum),
    .average = TFC_IF_KEPT(average, average),
    .depthwise = depthwise,
    .find_depthwise_row = find_depthwise_row,
    .find_group_row = TFC_TYPE_KERNELS ? find_group_row : NULL,
    .stem = TFC_TYPE_KERNELS ? ISA(tfc_convolve_stem) : NULL,
};
