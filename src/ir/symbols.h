/* Sizes that follow from the shapes of a plan's feeds, such as batch * length or (height + 1) / 2.
 *
 * A size here is a number, a symbol (see tfc_is_symbol) or TFC_UNKNOWN_ELEMENT. Sums and products are multiplied out
 * and interned, so two that are equal for all feeds mostly get the same symbol.
 *
 * A plan may also assume things of its sizes. Those assumptions are its guards, and it serves only feeds that pass
 * them. One guard is always there: every size fits in int32, so that no arithmetic in the graph wraps around. */
#pragma once

#include "base/map.h"
#include "base/memory/region.h"
#include "base/vector.h"
#include "tensor/shape.h"

/* It starts zeroed. Wherever one is asked for, NULL will do if no size is a symbol. */
typedef struct tfc_symbols {
    TFC_VECTOR(struct tfc_symbol *) all; /* Each comes after those that it is made of. */
    tfc_map by_definition;
    tfc_region region;
    bool failed; /* Memory ran out, so a guard may be missing. */
} tfc_symbols;

void tfc_symbols_free(tfc_symbols *symbols);

/* One dimension of one feed. TFC_UNKNOWN if there is no room for another symbol. */
int64_t tfc_feed_dimension(tfc_symbols *symbols, int feed, int axis);

typedef enum tfc_size_op {
    TFC_SIZE_ADD,
    TFC_SIZE_SUBTRACT,
    TFC_SIZE_MULTIPLY,
    TFC_SIZE_FLOOR_DIVIDE, /* It assumes that a divisor that is a symbol is positive. */
    TFC_SIZE_MINIMUM,
    TFC_SIZE_MAXIMUM,
} tfc_size_op;

/* Unknown if an operand is, or if the result is too large or too involved. */
int64_t tfc_combine_sizes(tfc_symbols *symbols, tfc_size_op op, int64_t a, int64_t b);
/* The same for dimensions, which are never negative numbers and have TFC_UNKNOWN for what is unknown. */
int64_t tfc_combine_dims(tfc_symbols *symbols, tfc_size_op op, int64_t a, int64_t b);
/* The product of a shape's dimensions, as a dimension. */
int64_t tfc_count_elements(tfc_symbols *symbols, tfc_shape shape);

/* Whether it is so for all feeds. */
bool tfc_size_is_never_negative(const tfc_symbols *symbols, int64_t size);

/* These add a guard, or are false if none can say that. */
bool tfc_assume_equal(tfc_symbols *symbols, int64_t a, int64_t b);
bool tfc_assume_not_negative(tfc_symbols *symbols, int64_t size);

/* Respells every symbol by the guards that equate a feed's dimension with another or with a number. False if there is
 * no such guard. Afterwards tfc_plainest_size gives the new spelling of a size. */
bool tfc_unify_symbols(tfc_symbols *symbols);
int64_t tfc_plainest_size(const tfc_symbols *symbols, int64_t size);

/* Gives each symbol its value for feeds of these shapes. `values` has room for symbols->all.count. False if a guard
 * fails. */
bool tfc_evaluate_symbols(const tfc_symbols *symbols, const tfc_shape *feeds, int64_t *values);

static inline int64_t tfc_size_value(const int64_t *values, int64_t size) {
    return tfc_is_symbol(size) ? values[size - TFC_FIRST_SYMBOL] : size;
}
