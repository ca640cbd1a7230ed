/* Transposes in square blocks of vectors. */
#include "kernels/transpose.h"

#include "kernels/vec.h"

enum { BLOCK = VF32_LANES };

VEC_INLINE void transpose_block(float *to, ptrdiff_t to_stride, const float *from, ptrdiff_t from_stride) {
    vf32 block[BLOCK];
    VEC_UNROLL
    for (ptrdiff_t i = 0; i < BLOCK; i++)
        block[i] = vf32_load(from + i * from_stride);
    vf32_transpose(block);
    VEC_UNROLL
    for (ptrdiff_t i = 0; i < BLOCK; i++)
        vf32_store(to + i * to_stride, block[i]);
}

static void transpose_edge(ptrdiff_t rows, ptrdiff_t columns, float *to, ptrdiff_t to_stride, const float *from,
                           ptrdiff_t from_stride) {
    vf32 block[BLOCK];
    VEC_UNROLL
    for (ptrdiff_t i = 0; i < BLOCK; i++)
        block[i] = i < columns ? vf32_load_first(from + i * from_stride, (size_t)rows) : vf32_zero();
    vf32_transpose(block);
    VEC_UNROLL
    for (ptrdiff_t i = 0; i < BLOCK; i++)
        if (i < rows)
            vf32_store_first(to + i * to_stride, block[i], (size_t)columns);
}

void ISA(tfc_transpose_words)(size_t rows, size_t columns, void *to, ptrdiff_t to_stride, const void *from,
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
