/* Softmax and normalisations of dense rows of n floats, n being positive. y may be x. */
#pragma once

#include "kernels/matrix.h"

/* A softmax runs best on multiples of this many rows. */
enum { TFC_SOFTMAX_ROWS = 4 };
enum { TFC_SOFTMAX_SHORT_ROW = 1024 };

typedef struct tfc_normalization_kernels {
    /* Of x * scale, rounded as a float, for a positive scale. */
    void (*softmax)(size_t rows, size_t n, float scale, const float *x, float *y);
    /* Optional, and only for a CPU with TFC_X86_AVX512_BF16: a softmax in place, on rows of whole vectors and of up to
     * TFC_SOFTMAX_SHORT_ROW elements. It leaves the results as bfloat16 numbers, in the first half of each row. */
    void (*softmax_to_bfloats)(size_t rows, size_t n, float scale, float *x);
    void (*log_softmax)(size_t rows, size_t n, const float *x, float *y);
    /* (x - mean) / sqrt(variance + epsilon) * gain + bias, where the last two have n elements. */
    void (*layer_norm)(size_t rows, size_t n, float epsilon, const float *gain, const float *bias, const float *x,
                       float *y);
    /* The same about a mean of zero. */
    void (*rms_norm)(size_t rows, size_t n, float epsilon, const float *gain, const float *bias, const float *x,
                     float *y);

    /* Takes the sum of each column in `origins`, and leaves its mean there. It adds up the deviations from that, and
     * their squares. */
    void (*column_moments)(size_t rows, size_t n, const float *x, float *origins, float *deviations, float *squares);
    /* Takes the steps with a channel for each column. The rows of y are y_stride apart. */
    void (*step_columns)(size_t rows, size_t n, const tfc_channel_steps *steps, const float *x, float *y,
                         size_t y_stride);
} tfc_normalization_kernels;
