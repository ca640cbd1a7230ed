/* A block of neighbouring pixels stays in registers, so that an input is loaded once for all the taps that read it. */
#include "kernels/conv/stem.h"

#include "kernels/channel_steps.h"

enum {
    BLOCK = VEC_REGISTERS / 2,
    /* Under one row of the filter, in whole vectors. */
    MOST_BLOCK_FLOATS = ((BLOCK * 2 + 1) * TFC_STEM_CHANNELS / VF32_LANES + 1) * VF32_LANES,
};

_Static_assert((int)BLOCK <= (int)TFC_STEM_LEAST_PIXELS, "a row holds a block");

VEC_INLINE size_t columns_under_block(size_t stride) {
    return (BLOCK - 1) * stride + TFC_STEM_WIDTH;
}

/* Adds one channel of one row of the filter. Each phase of the stride takes its columns in turn, which keeps the terms
 * of one sum far enough apart not to wait for each other. */
VEC_INLINE void add_taps(size_t stride, const tfc_stem_row *row, const float *weights, const float *x,
                         vf32 sums[BLOCK]) {
    vf32 taps[TFC_STEM_WIDTH];
    VEC_UNROLL
    for (size_t k = 0; k < TFC_STEM_WIDTH; k++)
        taps[k] = vf32_load(weights + k * TFC_STEM_CHANNELS * row->outputs);
    VEC_UNROLL
    for (size_t phase = 0; phase < stride; phase++) {
        VEC_UNROLL
        for (size_t column = phase; column < columns_under_block(stride); column += stride) {
            const vf32 value = vf32_splat(x[column * TFC_STEM_CHANNELS]);
            VEC_UNROLL
            for (size_t k = phase; k < TFC_STEM_WIDTH; k += stride) {
                const size_t pixel = (column - k) / stride;
                if (column >= k && pixel < BLOCK)
                    sums[pixel] = vf32_accumulate(sums[pixel], value, taps[k]);
            }
        }
    }
}

/* One vector of each pixel's channels. */
VEC_INLINE void compute_block(size_t stride, const tfc_stem_row *restrict row, const float *const inputs[],
                              size_t output, float *y) {
    vf32 sums[BLOCK];
    VEC_UNROLL
    for (size_t i = 0; i < BLOCK; i++)
        sums[i] = vf32_zero();
    VEC_NO_UNROLL
    for (size_t r = 0; r < row->rows; r++) {
        const float *weights = row->filter + r * TFC_STEM_WIDTH * TFC_STEM_CHANNELS * row->outputs + output;
        VEC_NO_UNROLL
        for (size_t channel = 0; channel < TFC_STEM_CHANNELS; channel++, weights += row->outputs)
            add_taps(stride, row, weights, inputs[r] + channel, sums);
    }
    take_channel_steps(BLOCK, sums, &row->steps, output, VF32_LANES);
    if (tfc_clamps(row->steps.clamp)) {
        VEC_UNROLL
        for (size_t i = 0; i < BLOCK; i++)
            sums[i] = take_clamp(sums[i], row->steps.clamp);
    }
    size_t at = output;
    VEC_UNROLL
    for (size_t i = 0; i < BLOCK; i++) {
        vf32_store(y + at, sums[i]);
        at = vec_opaque(at + row->outputs);
    }
}

typedef void block_fn(const tfc_stem_row *row, const float *const inputs[], size_t output, float *y);

static void stride_1_block(const tfc_stem_row *row, const float *const inputs[], size_t output, float *y) {
    compute_block(1, row, inputs, output, y);
}

static void stride_2_block(const tfc_stem_row *row, const float *const inputs[], size_t output, float *y) {
    compute_block(2, row, inputs, output, y);
}

/* The part of an input row under the block that starts at pixel `first`. It is copied to `padded` if it overhangs. */
static const float *input_under(const tfc_stem_row *row, const float *input, size_t first,
                                float padded[MOST_BLOCK_FLOATS]) {
    const size_t start = first * row->stride, end = start + columns_under_block(row->stride);
    const size_t left = TFC_MAX(start, row->padding), right = TFC_MIN(end, row->padding + row->input_width);
    if (input && left == start && right == end)
        return input + (start - row->padding) * TFC_STEM_CHANNELS;
    VEC_UNROLL
    for (size_t i = 0; i < MOST_BLOCK_FLOATS; i += VF32_LANES)
        vf32_store(padded + i, vf32_zero());
    if (input && left < right)
        memcpy(padded + (left - start) * TFC_STEM_CHANNELS, input + (left - row->padding) * TFC_STEM_CHANNELS,
               (right - left) * TFC_STEM_CHANNELS * sizeof *padded);
    return padded;
}

/* A last partial block, or vector, moves back and computes some results again. */
void ISA(tfc_convolve_stem)(const tfc_stem_row *row, float *y) {
    block_fn *compute = row->stride == 1 ? stride_1_block : stride_2_block;
    float padded[TFC_STEM_MOST_ROWS][MOST_BLOCK_FLOATS];
    for (size_t next = 0; next < row->output_width; next += BLOCK) {
        const size_t first = TFC_MIN(next, row->output_width - BLOCK);
        const float *inputs[TFC_STEM_MOST_ROWS];
        for (size_t r = 0; r < row->rows; r++)
            inputs[r] = input_under(row, row->inputs[r], first, padded[r]);
        for (size_t output = 0; output < row->outputs; output += VF32_LANES)
            compute(row, inputs, TFC_MIN(output, row->outputs - VF32_LANES), y + first * row->outputs);
    }
}
