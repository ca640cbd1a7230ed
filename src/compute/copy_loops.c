/* The innermost loops of data movement. Each is written once, and inlined for the widths of the element types. */
#include "compute/copy_loops.h"

#include <stdbool.h>

#include "base/short_copy.h"
#include "compute/transpose_doubles.h"

#define FOR_EACH_WIDTH static inline __attribute__((always_inline))

enum { FEWEST_TO_FILL = 4, FEWEST_COLUMNS = 8, FEWEST_TO_SHUFFLE = 48 };
enum { BLOCK_BYTES = 16, LINE_BYTES = 64, PAGE_BYTES = 4096, CACHED_BYTES = 1 << 20 };

static void copy_dense_rows(const tfc_tile *tile, char *to, const char *from) {
    const tfc_tile t = *tile;
    for (ptrdiff_t row = 0; row < (ptrdiff_t)t.rows; row++)
        tfc_copy_short(to + row * t.to_row, from + row * t.from_row, t.columns * t.width);
}

/* For short rows that lie far apart, whose places the hardware cannot foresee. */
static void copy_distant_rows(const tfc_tile *tile, char *to, const char *from) {
    const tfc_tile t = *tile;
    const size_t size = t.columns * t.width;
    const ptrdiff_t ahead = (ptrdiff_t)(PAGE_BYTES / 2 / (size + LINE_BYTES)) + 1;
    for (ptrdiff_t row = 0; row < (ptrdiff_t)t.rows; row++) {
        for (size_t at = 0; row + ahead < (ptrdiff_t)t.rows && at < size; at += LINE_BYTES) {
            __builtin_prefetch(from + (row + ahead) * t.from_row + at, 0, 2);
            __builtin_prefetch(to + (row + ahead) * t.to_row + at, 0, 2);
        }
        tfc_copy_short(to + row * t.to_row, from + row * t.from_row, size);
    }
}

static bool has_distant_rows(const tfc_tile *tile) {
    const ptrdiff_t step = tile->from_row > tile->to_row ? tile->from_row : tile->to_row;
    return tile->columns * tile->width < PAGE_BYTES && step >= PAGE_BYTES && (size_t)step * tile->rows > CACHED_BYTES;
}

FOR_EACH_WIDTH void copy_elements(tfc_tile t, char *restrict to, const char *restrict from, size_t width) {
    for (ptrdiff_t row = 0; row < (ptrdiff_t)t.rows; row++) {
        char *target = to + row * t.to_row;
        const char *source = from + row * t.from_row;
#pragma GCC unroll 2
        for (ptrdiff_t i = 0; i < (ptrdiff_t)t.columns; i++)
            tfc_copy_short(target + i * t.to_column, source + i * t.from_column, width);
    }
}

static void copy_scattered(const tfc_tile *tile, char *to, const char *from) {
    enum { RGB = 3 };
    tfc_tile t = *tile;
    if (t.columns < FEWEST_COLUMNS && t.rows > t.columns) /* The longer side makes the better inner loop. */
        t = (tfc_tile){t.width, t.columns, t.rows, t.to_column, t.to_row, t.from_column, t.from_row};
    switch (t.width) {
    case 1:
        copy_elements(t, to, from, 1);
        break;
    case 2:
        copy_elements(t, to, from, 2);
        break;
    case 4:
        copy_elements(t, to, from, 4);
        break;
    case 8:
        copy_elements(t, to, from, 8);
        break;
    default:
        if (TFC_TYPE_KERNELS && t.width == RGB * sizeof(uint8_t))
            copy_elements(t, to, from, RGB * sizeof(uint8_t));
        else if (TFC_TYPE_KERNELS && t.width == RGB * sizeof(float))
            copy_elements(t, to, from, RGB * sizeof(float));
        else
            copy_elements(t, to, from, t.width);
    }
}

/* Each dense row is read backward. With its steps known, that is done in vectors. */
static void reverse_words(const tfc_tile *tile, char *to, const char *from) {
    tfc_tile t = *tile;
    t.to_column = sizeof(uint32_t);
    t.from_column = -t.to_column;
    copy_elements(t, to, from, sizeof(uint32_t));
}

/* A long row is copies of its start, since memcpy has wider vectors than the baseline. */
FOR_EACH_WIDTH void repeat_elements(tfc_tile t, char *restrict to, const char *restrict from, size_t width) {
    const size_t spelled = t.columns * width > PAGE_BYTES ? PAGE_BYTES / 2 / width : t.columns;
    for (ptrdiff_t row = 0; row < (ptrdiff_t)t.rows; row++) {
        char element[sizeof(uint64_t)], *target = to + row * t.to_row;
        memcpy(element, from + row * t.from_row, width);
        for (size_t i = 0; i < spelled; i++)
            memcpy(target + i * width, element, width);
        for (size_t i = spelled; i < t.columns; i += spelled)
            memcpy(target + i * width, target, (t.columns - i < spelled ? t.columns - i : spelled) * width);
    }
}

/* Each dense row repeats one element. */
static void fill_rows(const tfc_tile *tile, char *to, const char *from) {
    enum { SHORTEST_MEMSET = 128 };
    const size_t size = tile->columns * tile->width;
    const bool is_one_byte = tile->from_row == 0 && memcmp(from, from + 1, tile->width - 1) == 0;
    if (size >= SHORTEST_MEMSET && is_one_byte) {
        for (ptrdiff_t row = 0; row < (ptrdiff_t)tile->rows; row++)
            memset(to + row * tile->to_row, *from, size);
    } else if (tile->width == 1) {
        repeat_elements(*tile, to, from, 1);
    } else if (tile->width == 4) {
        repeat_elements(*tile, to, from, 4);
    } else if (tile->width == 8) {
        repeat_elements(*tile, to, from, 8);
    } else {
        copy_scattered(tile, to, from);
    }
}

static void transpose_words(const tfc_tile *tile, char *to, const char *from) {
    const ptrdiff_t word = sizeof(uint32_t);
    tile->isa->transpose(tile->rows, tile->columns, to, tile->to_row / word, from, tile->from_column / word);
}

/* Zipping the two halves of a square block rotates each element's index by one bit, so that a few rounds swap row and
 * column. A row is as long as the baseline CPU's vectors. */
FOR_EACH_WIDTH void transpose_block(const tfc_tile *t, char *to, const char *from, size_t width) {
    const size_t side = BLOCK_BYTES / width, half = side * BLOCK_BYTES / 2;
    char block[BLOCK_BYTES * BLOCK_BYTES], zipped[sizeof block];
    for (size_t i = 0; i < side; i++)
        memcpy(block + i * BLOCK_BYTES, from + (ptrdiff_t)i * t->from_column, BLOCK_BYTES);
    for (size_t rotated = 1; rotated < side; rotated *= 2) {
        for (size_t i = 0; i < half; i += width) {
            memcpy(zipped + 2 * i, block + i, width);
            memcpy(zipped + 2 * i + width, block + half + i, width);
        }
        memcpy(block, zipped, 2 * half);
    }
    for (size_t i = 0; i < side; i++)
        memcpy(to + (ptrdiff_t)i * t->to_row, block + i * BLOCK_BYTES, BLOCK_BYTES);
}

/* For elements of one or two bytes. The last blocks of a row or column overlap those before them. */
static void transpose_narrow(const tfc_tile *tile, char *to, const char *from) {
    const tfc_tile t = *tile;
    const ptrdiff_t side = t.width == 1 ? BLOCK_BYTES : BLOCK_BYTES / 2;
    const ptrdiff_t last_row = (ptrdiff_t)t.rows - side, last_column = (ptrdiff_t)t.columns - side;
    if (last_row < 0 || last_column < 0) {
        copy_scattered(tile, to, from);
        return;
    }
    for (ptrdiff_t i = 0; i < last_row + side; i += side) {
        for (ptrdiff_t j = 0; j < last_column + side; j += side) {
            const ptrdiff_t row = i < last_row ? i : last_row, column = j < last_column ? j : last_column;
            char *target = to + row * t.to_row + column * t.to_column;
            const char *source = from + row * t.from_row + column * t.from_column;
            if (t.width == 1)
                transpose_block(&t, target, source, 1);
            else
                transpose_block(&t, target, source, 2);
        }
    }
}

static void transpose_wide(const tfc_tile *tile, char *to, const char *from) {
    tfc_transpose_doubles(tile->rows, tile->columns, to, tile->to_row, from, tile->from_column);
}

/* Giving each pixel a few copies of one word is the transpose of planes that are all the same. */
static bool repeats_channel(const tfc_tile *tile) {
    return tile->width == sizeof(uint32_t) && tile->isa && tile->columns <= FEWEST_TO_FILL &&
           tile->rows >= FEWEST_TO_SHUFFLE && tile->from_row == sizeof(uint32_t) &&
           tile->to_row == (ptrdiff_t)(tile->columns * tile->width);
}

tfc_tile_loop tfc_choose_tile_loop(const tfc_tile *tile) {
    const ptrdiff_t width = (ptrdiff_t)tile->width;
    if (tile->to_column == width && tile->from_column == width)
        return has_distant_rows(tile) ? copy_distant_rows : copy_dense_rows;
    if (tile->to_column == width && tile->from_column == 0 && !repeats_channel(tile))
        return tile->columns >= FEWEST_TO_FILL ? fill_rows : copy_scattered;
    if (TFC_TYPE_KERNELS && width == sizeof(uint32_t) && tile->to_column == width && tile->from_column == -width &&
        tile->columns >= FEWEST_COLUMNS)
        return reverse_words;
    if (tile->to_column != width || tile->from_row != width || tile->rows * tile->columns < FEWEST_TO_SHUFFLE)
        return copy_scattered;
    if (tile->width == sizeof(uint32_t) && tile->isa)
        return transpose_words;
    if (TFC_TYPE_KERNELS && tile->width == sizeof(uint64_t))
        return transpose_wide;
    return tile->width <= 2 ? transpose_narrow : copy_scattered;
}

FOR_EACH_WIDTH void gather_elements(size_t width, size_t count, const int64_t *indices, char *to, const char *from) {
    for (size_t i = 0; i < count; i++) {
        if (indices[i] < 0)
            memset(to + i * width, 0, width);
        else
            tfc_copy_short(to + i * width, from + (size_t)indices[i] * width, width);
    }
}

/* Tests the signs of several indices at once, which leaves little but the loads and stores. */
FOR_EACH_WIDTH void gather_words(size_t width, size_t count, const int64_t *indices, char *restrict to,
                                 const char *from) {
    for (; count >= 4 && (indices[0] | indices[1] | indices[2] | indices[3]) >= 0; count -= 4, indices += 4)
        for (size_t i = 0; i < 4; i++, to += width)
            memcpy(to, from + (size_t)indices[i] * width, width);
    gather_elements(width, count, indices, to, from);
}

void tfc_gather_loop(size_t width, size_t count, const int64_t *indices, char *to, const char *from) {
    if (width == 1)
        gather_words(1, count, indices, to, from);
    else if (width == 4)
        gather_words(4, count, indices, to, from);
    else if (width == 8)
        gather_words(8, count, indices, to, from);
    else
        gather_elements(width, count, indices, to, from);
}
