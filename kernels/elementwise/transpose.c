/* Transposes in square blocks of vectors. An image's few channels would leave those nearly empty, so they have plain
 * loops, which the compiler turns into shuffles. */
#include "kernels/elementwise/transpose.h"

#include "kernels/vec/vec.h"

enum { BLOCK = VF32_LANES, MOST_CHANNELS = 4, CACHE_LINE = 64 };

/* Fetches both sides of the block below, since the hardware cannot follow so many rows at once. */
VEC_INLINE void transpose_block(float *to, ptrdiff_t to_stride, const float *from, ptrdiff_t from_stride) {
    vf32 block[BLOCK];
    VEC_UNROLL
    for (ptrdiff_t i = 0; i < BLOCK; i++) {
        block[i] = vf32_load(from + i * from_stride);
        vec_prefetch((uintptr_t)(from + i * from_stride) + CACHE_LINE);
    }
    vf32_transpose(block);
    VEC_UNROLL
    for (ptrdiff_t i = 0; i < BLOCK; i++) {
        vf32_store(to + i * to_stride, block[i]);
        vec_prefetch((uintptr_t)to + (uintptr_t)((i + BLOCK) * to_stride) * sizeof *to);
    }
}

static void transpose_edge(ptrdiff_t rows, ptrdiff_t columns, float *to, ptrdiff_t to_stride, const float *from,
                           ptrdiff_t from_stride) {
    vf32 block[BLOCK];
    VEC_UNROLL_FOR_SPEED
    for (ptrdiff_t i = 0; i < BLOCK; i++)
        block[i] = i < columns ? vf32_load_first(from + i * from_stride, (size_t)rows) : vf32_zero();
    vf32_transpose(block);
    VEC_UNROLL_FOR_SPEED
    for (ptrdiff_t i = 0; i < BLOCK; i++)
        if (i < rows)
            vf32_store_first(to + i * to_stride, block[i], (size_t)columns);
}

static void transpose_blocks(size_t rows, size_t columns, void *to, ptrdiff_t to_stride, const void *from,
                             ptrdiff_t from_stride) {
    for (ptrdiff_t row = 0; row < (ptrdiff_t)rows; row += BLOCK) {
        const ptrdiff_t height = (ptrdiff_t)rows - row < BLOCK ? (ptrdiff_t)rows - row : BLOCK;
        for (ptrdiff_t column = 0; column < (ptrdiff_t)columns; column += BLOCK) {
            const ptrdiff_t width = (ptrdiff_t)columns - column < BLOCK ? (ptrdiff_t)columns - column : BLOCK;
            float *target = (float *)to + row * to_stride + column;
            const float *source = (const float *)from + column * from_stride + row;
            if (height == BLOCK && width == BLOCK)
                transpose_block(target, to_stride, source, from_stride);
            else
                transpose_edge(height, width, target, to_stride, source, from_stride);
        }
    }
}

/* `pixels` is a multiple of BLOCK, and saying so spares the compiler a tail. */
VEC_INLINE void interleave(ptrdiff_t channels, ptrdiff_t pixels, float *restrict to, const float *restrict planes,
                           ptrdiff_t stride) {
    for (ptrdiff_t i = 0; i < (pixels & -BLOCK); i++) {
        VEC_UNROLL
        for (ptrdiff_t c = 0; c < channels; c++)
            memcpy(to + i * channels + c, planes + c * stride + i, sizeof *to);
    }
}

VEC_INLINE void deinterleave(ptrdiff_t channels, ptrdiff_t pixels, float *restrict planes, ptrdiff_t stride,
                             const float *restrict from) {
    for (ptrdiff_t start = 0; start < pixels; start += BLOCK) {
        float block[MOST_CHANNELS][BLOCK];
#pragma GCC unroll 1 /* Unrolled first, it would not be vectorised. */
        for (ptrdiff_t i = 0; i < BLOCK; i++) {
            VEC_UNROLL
            for (ptrdiff_t c = 0; c < channels; c++)
                memcpy(&block[c][i], from + (start + i) * channels + c, sizeof *from);
        }
        VEC_UNROLL
        for (ptrdiff_t c = 0; c < channels; c++)
            vf32_store(planes + c * stride + start, vf32_load(block[c]));
    }
}

/* For at least BLOCK pixels. The last block overlaps the one before it. */
static void shuffle_channels(bool interleaves, ptrdiff_t channels, ptrdiff_t pixels, float *to, const float *from,
                             ptrdiff_t stride) {
    for (ptrdiff_t first = 0, count = pixels / BLOCK * BLOCK;; first = pixels - BLOCK, count = BLOCK) {
        if (interleaves && channels == 2)
            interleave(2, count, to + first * 2, from + first, stride);
        else if (interleaves && channels == 3)
            interleave(3, count, to + first * 3, from + first, stride);
        else if (interleaves)
            interleave(4, count, to + first * 4, from + first, stride);
        else if (channels == 2)
            deinterleave(2, count, to + first, stride, from + first * 2);
        else if (channels == 3)
            deinterleave(3, count, to + first, stride, from + first * 3);
        else
            deinterleave(4, count, to + first, stride, from + first * 4);
        if (first + count == pixels)
            return;
    }
}

/* Whether that many channels lie side by side, in enough pixels. */
static bool are_packed_channels(size_t channels, ptrdiff_t stride, size_t pixels) {
    return stride == (ptrdiff_t)channels && channels >= 2 && channels <= MOST_CHANNELS && pixels >= BLOCK;
}

void ISA(tfc_transpose_words)(size_t rows, size_t columns, void *to, ptrdiff_t to_stride, const void *from,
                              ptrdiff_t from_stride) {
    if (are_packed_channels(columns, to_stride, rows))
        shuffle_channels(true, (ptrdiff_t)columns, (ptrdiff_t)rows, to, from, from_stride);
    else if (are_packed_channels(rows, from_stride, columns))
        shuffle_channels(false, (ptrdiff_t)rows, (ptrdiff_t)columns, to, from, to_stride);
    else
        transpose_blocks(rows, columns, to, to_stride, from, from_stride);
}
