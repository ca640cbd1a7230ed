/* Sliding windows that treat each channel alone, or in a small group: pooling and depthwise convolution, with channels
 * last. */
#pragma once

#include <stddef.h>

#include "kernels/conv/stem.h"
#include "kernels/matrix.h"

/* A longer sum is made of partial ones of this many taps. The row kernels are only for filters with no more. */
enum { TFC_WINDOW_SLICE = 512 };

/* Consecutive output pixels whose windows have the same taps inside the input. Offsets count elements. */
typedef struct tfc_window_run {
    size_t pixels, channels;
    size_t step; /* From one pixel's window to the next. */
    size_t taps;
    const size_t *inputs;  /* Where each tap lies, for the first pixel. */
    const size_t *weights; /* Where its weights lie in a depthwise filter. */
} tfc_window_run;

typedef struct tfc_depthwise_filter {
    const float *weights;    /* [taps][copies][channels] */
    tfc_channel_steps steps; /* Their vectors are [copies][channels]. */
    size_t copies;           /* With several, neighbouring pixels can share a vector. The row kernels take only one. */
    size_t group_size;       /* Only for the row kernels of groups, whose weights are [taps][group_size][channels]. */
} tfc_depthwise_filter;

/* A whole row of output. The caller leaves out the filter's rows that fall in the padding. */
typedef struct tfc_depthwise_row {
    size_t channels, input_width, output_width, padding;
    size_t rows, row_stride; /* Of the input under the filter. */
    size_t begin, end;       /* The channels to compute. */
    size_t pixel_stride;     /* Of both the input and the output. */
    size_t filter_width;
    bool is_cold; /* The output and the last row of input are unlikely to be in the cache. */
} tfc_depthwise_row;

typedef void tfc_depthwise_row_fn(const tfc_depthwise_row *row, const tfc_depthwise_filter *filter, const float *x,
                                  float *y);

typedef struct tfc_window_kernels {
    /* As in TensorFlow, a maximum ignores NaN and is never below `lowest`. */
    void (*maximum)(const tfc_window_run *run, float lowest, const float *x, float *y);
    void (*average)(const tfc_window_run *run, const float *x, float *y);
    void (*depthwise)(const tfc_window_run *run, const tfc_depthwise_filter *filter, const float *x, float *y);

    /* A faster kernel for a filter of this width and horizontal stride, or NULL if there is none. */
    tfc_depthwise_row_fn *(*find_depthwise_row)(size_t width, size_t stride, size_t channels);
    /* Likewise for groups that have `group_size` inputs and as many outputs, and of which a vector holds several. It is
     * itself NULL without TFC_TYPE_KERNELS. */
    tfc_depthwise_row_fn *(*find_group_row)(size_t width, size_t stride, size_t channels, size_t group_size);

    tfc_stem_kernel *stem; /* NULL without TFC_TYPE_KERNELS. */
} tfc_window_kernels;
