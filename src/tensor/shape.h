/* Shapes, whole or partly known. A shape borrows its dimensions and is passed by value. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A rank, dimension or count that is not known. */
enum { TFC_UNKNOWN = -1 };

/* In a plan a dimension may also be a symbol: a size that follows from the shapes of the feeds, as ir/symbols.h
 * describes. Symbols are negative, so `< 0` still means "not a number yet". They survive a cast to int32. */
enum { TFC_FIRST_SYMBOL = INT32_MIN + 1, TFC_MOST_SYMBOLS = 1 << 15 };
/* Among the elements of a partly known vector, where -1 is a number like any other, this stands for an unknown one. */
enum { TFC_UNKNOWN_ELEMENT = INT32_MIN };

static inline bool tfc_is_symbol(int64_t size) {
    return size >= TFC_FIRST_SYMBOL && size < TFC_FIRST_SYMBOL + TFC_MOST_SYMBOLS;
}

/* Whether an element of a partly known vector is a number. */
static inline bool tfc_is_number(int64_t size) {
    return size != TFC_UNKNOWN_ELEMENT && !tfc_is_symbol(size);
}

typedef struct tfc_shape {
    int rank;
    const int64_t *dims;
} tfc_shape;

#define TFC_UNKNOWN_SHAPE ((tfc_shape){TFC_UNKNOWN, NULL})
#define TFC_SCALAR ((tfc_shape){0, NULL})
/* A shape of the listed dimensions, which lasts to the end of the enclosing block. */
#define TFC_SHAPE(...) ((tfc_shape){sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), (const int64_t[]){__VA_ARGS__}})

/* A negative axis counts from the end. TFC_UNKNOWN if the rank is, or if there is no such axis: a shape function may
 * meet that when the input whose rank it checked was the unknown one. */
static inline int64_t tfc_shape_dim(tfc_shape shape, int axis) {
    const int index = axis < 0 ? axis + shape.rank : axis;
    return index < 0 || index >= shape.rank ? TFC_UNKNOWN : shape.dims[index];
}

/* Dimensions [begin, end). Likewise unknown if the rank is, or if they are not all there. */
static inline tfc_shape tfc_shape_slice(tfc_shape shape, int begin, int end) {
    if (shape.rank <= 0)
        return shape;
    return begin < 0 || begin > end || end > shape.rank ? TFC_UNKNOWN_SHAPE
                                                        : (tfc_shape){end - begin, shape.dims + begin};
}

/* Whether the two are written alike, unknowns included. */
static inline bool tfc_shape_equal(tfc_shape a, tfc_shape b) {
    for (int i = 0; i < a.rank && a.rank == b.rank; i++)
        if (a.dims[i] != b.dims[i])
            return false;
    return a.rank == b.rank;
}

/* Whether two dimensions are proved equal. Two that are merely unknown are not. */
static inline bool tfc_same_dim(int64_t a, int64_t b) {
    return a == b && a != TFC_UNKNOWN;
}

/* Whether the shapes of a run's feeds settle the rank and every dimension. */
static inline bool tfc_shape_is_determined(tfc_shape shape) {
    for (int i = 0; i < shape.rank; i++)
        if (shape.dims[i] == TFC_UNKNOWN)
            return false;
    return shape.rank >= 0;
}

/* Whether two shapes are proved equal. */
static inline bool tfc_same_shape(tfc_shape a, tfc_shape b) {
    return tfc_shape_is_determined(a) && tfc_shape_equal(a, b);
}

/* Whether the rank and every dimension are numbers. */
bool tfc_shape_is_known(tfc_shape shape);
bool tfc_shape_has_symbol(tfc_shape shape);
/* Whether one tensor could have both. */
bool tfc_shape_compatible(tfc_shape a, tfc_shape b);
/* The number of elements; TFC_UNKNOWN if a dimension is unknown or the product overflows. */
int64_t tfc_shape_count(tfc_shape shape);

/* "[2,?,3]" or "<unknown>", shortened if long, for use within one expression. */
#define TFC_SHAPE_TEXT(shape) (tfc_shape_text_of(shape).text)
typedef struct tfc_shape_text {
    char text[96];
} tfc_shape_text;
tfc_shape_text tfc_shape_text_of(tfc_shape shape);
