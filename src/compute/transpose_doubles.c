/* It goes down strips that are one cache line wide. Wider ones would evict lines before they are used up. */
#include "compute/transpose_doubles.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "kernels/dispatch/vectorized.h"
#include "kernels/sizes.h"

enum { SIDE = 8, WIDTH = sizeof(uint64_t) };

#ifdef TFC_WIDE_LOOPS
/* The compiler turns the filling of a dense block into shuffles, which pay only if a vector holds a whole row of it.
 * The last block overlaps the one before it. */
__attribute__((target("avx512f"))) static void shuffle_strip(ptrdiff_t rows, char *to, ptrdiff_t to_stride,
                                                             const char *from, ptrdiff_t from_stride) {
    for (ptrdiff_t next = 0; next < rows; next += SIDE) {
        const ptrdiff_t first = TFC_MIN(next, rows - SIDE);
        uint64_t block[SIDE][SIDE];
#pragma GCC unroll 1 /* Unrolled first, it would not be vectorised. */
        for (ptrdiff_t row = 0; row < SIDE; row++) {
#pragma GCC unroll 8
            for (ptrdiff_t column = 0; column < SIDE; column++)
                memcpy(&block[row][column], from + column * from_stride + (first + row) * WIDTH, WIDTH);
        }
#pragma GCC unroll 8
        for (ptrdiff_t row = 0; row < SIDE; row++)
            memcpy(to + (first + row) * to_stride, block[row], sizeof block[row]);
    }
}
#endif

/* A few columns would make a poor inner loop. */
static void copy_singly(ptrdiff_t rows, ptrdiff_t columns, char *to, ptrdiff_t to_stride, const char *from,
                        ptrdiff_t from_stride) {
    const bool is_tall = rows > columns && columns < SIDE;
    const ptrdiff_t lines = is_tall ? columns : rows, length = is_tall ? rows : columns;
    const ptrdiff_t to_step = is_tall ? to_stride : WIDTH, from_step = is_tall ? WIDTH : from_stride;
    for (ptrdiff_t line = 0; line < lines; line++) {
        char *target = to + line * (is_tall ? WIDTH : to_stride);
        const char *source = from + line * (is_tall ? from_stride : WIDTH);
#pragma GCC unroll 2
        for (ptrdiff_t i = 0; i < length; i++)
            memcpy(target + i * to_step, source + i * from_step, WIDTH);
    }
}

void tfc_transpose_doubles(size_t rows, size_t columns, void *to, ptrdiff_t to_stride, const void *from,
                           ptrdiff_t from_stride) {
#ifdef TFC_WIDE_LOOPS
    if (rows >= SIDE && columns >= SIDE &&
        atomic_load_explicit(&tfc_loop_feature, memory_order_relaxed) == TFC_X86_AVX512) {
        for (size_t next = 0; next < columns; next += SIDE) {
            const ptrdiff_t first = (ptrdiff_t)TFC_MIN(next, columns - SIDE);
            shuffle_strip((ptrdiff_t)rows, (char *)to + first * WIDTH, to_stride,
                          (const char *)from + first * from_stride, from_stride);
        }
        return;
    }
#endif
    const ptrdiff_t width = rows < SIDE ? (ptrdiff_t)columns : SIDE;
    for (ptrdiff_t first = 0; first < (ptrdiff_t)columns; first += width)
        copy_singly((ptrdiff_t)rows, TFC_MIN(width, (ptrdiff_t)columns - first), (char *)to + first * WIDTH, to_stride,
                    (const char *)from + first * from_stride, from_stride);
}
