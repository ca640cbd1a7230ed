/* It goes down strips that are one cache line wide. Wider ones would evict lines before they are used up. */
#include "compute/transpose_doubles.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "kernels/dispatch/vectorized.h"
#include "kernels/sizes.h"

enum { SIDE = 8, WIDTH = sizeof(uint64_t) };

/* The compiler turns the filling of a dense block into shuffles. The last block overlaps the one before it. */
TFC_VECTORIZED(transpose_strip,
               (ptrdiff_t rows, char *to, ptrdiff_t to_stride, const char *from, ptrdiff_t from_stride),
               (rows, to, to_stride, from, from_stride)) {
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

/* The longer side makes the better inner loop. */
static void copy_singly(ptrdiff_t rows, ptrdiff_t columns, char *to, ptrdiff_t to_stride, const char *from,
                        ptrdiff_t from_stride) {
    const bool is_tall = rows > columns;
    const ptrdiff_t to_step = is_tall ? to_stride : WIDTH, from_step = is_tall ? WIDTH : from_stride;
    for (ptrdiff_t line = 0; line < TFC_MIN(rows, columns); line++) {
        char *target = to + line * (is_tall ? WIDTH : to_stride);
        const char *source = from + line * (is_tall ? from_stride : WIDTH);
#pragma GCC unroll 2
        for (ptrdiff_t i = 0; i < TFC_MAX(rows, columns); i++)
            memcpy(target + i * to_step, source + i * from_step, WIDTH);
    }
}

void tfc_transpose_doubles(size_t rows, size_t columns, void *to, ptrdiff_t to_stride, const void *from,
                           ptrdiff_t from_stride) {
    if (rows < SIDE || columns < SIDE) {
        copy_singly((ptrdiff_t)rows, (ptrdiff_t)columns, to, to_stride, from, from_stride);
        return;
    }
    for (size_t next = 0; next < columns; next += SIDE) {
        const ptrdiff_t first = (ptrdiff_t)TFC_MIN(next, columns - SIDE);
        transpose_strip((ptrdiff_t)rows, (char *)to + first * WIDTH, to_stride,
                        (const char *)from + first * from_stride, from_stride);
    }
}
