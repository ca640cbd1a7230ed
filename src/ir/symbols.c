/* A symbol is an atom or a polynomial in atoms. An atom is a feed's dimension, or a quotient, minimum or maximum that
 * does not simplify. */
#include "ir/symbols.h"

#include "base/checked.h"

enum { MOST_FACTORS = 6, MOST_TERMS = 6 };

/* None of these structs has padding, because definitions are compared byte for byte. */
typedef struct term {
    int32_t coefficient;
    uint16_t factors[MOST_FACTORS]; /* One more than the index of each atom, in falling order, and then zeros. */
} term;

typedef struct polynomial {
    int32_t count;
    term terms[MOST_TERMS]; /* Sorted by their factors, so that a constant term comes first. The rest are zeros. */
} polynomial;

typedef enum kind { POLYNOMIAL, FEED_DIMENSION, QUOTIENT, MINIMUM, MAXIMUM } kind;

typedef struct definition {
    int32_t kind;
    int32_t operands[2]; /* Of an atom: a feed and an axis, or two sizes. */
    polynomial sum;
} definition;

typedef struct tfc_symbol {
    definition definition;
    int32_t name;
    int32_t plainest; /* A size that the guards make equal to it: itself, a number or a plainer symbol. */
    bool is_never_negative;
    bool is_assumed_zero, is_assumed_not_negative;
} symbol;

void tfc_symbols_free(tfc_symbols *symbols) {
    tfc_vector_free(&symbols->all);
    tfc_map_free(&symbols->by_definition);
    tfc_region_free(&symbols->region);
}

static symbol *symbol_named(const tfc_symbols *symbols, int64_t name) {
    return symbols->all.items[name - TFC_FIRST_SYMBOL];
}

static int64_t atom_of_factor(uint16_t factor) {
    return (int64_t)TFC_FIRST_SYMBOL + factor - 1;
}

static bool is_usable_number(int64_t number) {
    return number >= TFC_FIRST_SYMBOL + TFC_MOST_SYMBOLS && number <= INT32_MAX;
}

static int64_t intern(tfc_symbols *symbols, const definition *wanted, bool is_never_negative) {
    const symbol *found = tfc_map_get(&symbols->by_definition, (tfc_bytes){(const char *)wanted, sizeof *wanted});
    if (found)
        return found->name;
    if (symbols->all.count == TFC_MOST_SYMBOLS)
        return TFC_UNKNOWN_ELEMENT;
    const int32_t name = TFC_FIRST_SYMBOL + (int32_t)symbols->all.count;
    const symbol fresh = {*wanted, name, name, is_never_negative};
    symbol *added = tfc_region_copy(&symbols->region, &fresh, sizeof fresh);
    if (added && tfc_vector_push(&symbols->all, added) &&
        tfc_map_put(&symbols->by_definition, (tfc_bytes){(const char *)&added->definition, sizeof *wanted}, added))
        return added->name;
    symbols->failed = true;
    return TFC_UNKNOWN_ELEMENT;
}

int64_t tfc_feed_dimension(tfc_symbols *symbols, int feed, int axis) {
    const int64_t size = intern(symbols, &(definition){FEED_DIMENSION, {feed, axis}}, true);
    return tfc_is_symbol(size) ? size : TFC_UNKNOWN;
}

bool tfc_size_is_never_negative(const tfc_symbols *symbols, int64_t size) {
    return tfc_is_symbol(size) ? symbol_named(symbols, size)->is_never_negative : size >= 0;
}

/* ---- Polynomials. Each operation is false if its result is too large. ---- */

static polynomial polynomial_of(const tfc_symbols *symbols, int64_t size) {
    if (!tfc_is_symbol(size))
        return (polynomial){size != 0, {{(int32_t)size}}};
    const definition *its = &symbol_named(symbols, size)->definition;
    return its->kind == POLYNOMIAL ? its->sum : (polynomial){1, {{1, {(uint16_t)(size - TFC_FIRST_SYMBOL + 1)}}}};
}

static bool is_never_negative(const tfc_symbols *symbols, const polynomial *sum) {
    for (const term *each = sum->terms; each < sum->terms + sum->count; each++) {
        for (int i = 0; i < MOST_FACTORS && each->factors[i]; i++)
            if (!tfc_size_is_never_negative(symbols, atom_of_factor(each->factors[i])))
                return false;
        if (each->coefficient < 0)
            return false;
    }
    return true;
}

static int64_t size_of(tfc_symbols *symbols, const polynomial *sum) {
    const term *first = &sum->terms[0];
    if (sum->count <= 1 && !first->factors[0])
        return is_usable_number(first->coefficient) ? first->coefficient : TFC_UNKNOWN_ELEMENT;
    if (sum->count == 1 && first->coefficient == 1 && !first->factors[1])
        return atom_of_factor(first->factors[0]);
    return intern(symbols, &(definition){POLYNOMIAL, .sum = *sum}, is_never_negative(symbols, sum));
}

static bool add_term(polynomial *sum, term added) {
    int at = 0, order = 1;
    while (at < sum->count && (order = memcmp(added.factors, sum->terms[at].factors, sizeof added.factors)) > 0)
        at++;
    term *place = &sum->terms[at];
    const size_t bytes_after = (size_t)(sum->count - at) * sizeof(term);
    if (order != 0) {
        if (sum->count == MOST_TERMS)
            return false;
        memmove(place + 1, place, bytes_after);
        *place = added;
        sum->count++;
        return true;
    }
    if (!tfc_checked_add(place->coefficient, added.coefficient, &place->coefficient))
        return false;
    if (place->coefficient == 0) {
        memmove(place, place + 1, bytes_after - sizeof(term));
        sum->terms[--sum->count] = (term){0};
    }
    return true;
}

static bool multiply_term(term *product, const term *by) {
    for (int i = 0; i < MOST_FACTORS && by->factors[i]; i++) {
        int at = MOST_FACTORS - 1;
        if (product->factors[at])
            return false;
        for (; at > 0 && product->factors[at - 1] < by->factors[i]; at--)
            product->factors[at] = product->factors[at - 1];
        product->factors[at] = by->factors[i];
    }
    return tfc_checked_mul(product->coefficient, by->coefficient, &product->coefficient);
}

/* sum += a * b */
static bool add_product(polynomial *sum, const polynomial *a, const polynomial *b) {
    for (int i = 0; i < a->count; i++) {
        for (int j = 0; j < b->count; j++) {
            term product = a->terms[i];
            if (!multiply_term(&product, &b->terms[j]) || !add_term(sum, product))
                return false;
        }
    }
    return true;
}

/* start + a * b */
static int64_t multiply_add(tfc_symbols *symbols, int64_t start, int64_t a, int64_t b) {
    polynomial sum = polynomial_of(symbols, start);
    const polynomial left = polynomial_of(symbols, a), right = polynomial_of(symbols, b);
    return add_product(&sum, &left, &right) ? size_of(symbols, &sum) : TFC_UNKNOWN_ELEMENT;
}

/* False unless it divides exactly. The divisor's coefficient is positive. */
static bool divide_term(term *quotient, const term *by) {
    for (int i = 0; i < MOST_FACTORS && by->factors[i]; i++) {
        int at = 0;
        while (at < MOST_FACTORS && quotient->factors[at] != by->factors[i])
            at++;
        if (at == MOST_FACTORS)
            return false;
        for (; at < MOST_FACTORS; at++)
            quotient->factors[at] = at + 1 < MOST_FACTORS ? quotient->factors[at + 1] : 0;
    }
    const bool is_exact = quotient->coefficient % by->coefficient == 0;
    quotient->coefficient /= by->coefficient;
    return is_exact;
}

static int64_t floor_divide(int64_t dividend, int64_t positive_divisor) {
    return dividend / positive_divisor - (dividend % positive_divisor < 0);
}

/* Whole multiples of the divisor come out of the quotient, so that (x + 3) / 2 and (x + 1) / 2 + 1 are one symbol. */
static bool split_multiples(const polynomial *dividend, const term *divisor, polynomial *whole, polynomial *rest) {
    for (int i = 0; i < dividend->count; i++) {
        term quotient = dividend->terms[i], remainder = quotient;
        if (!quotient.factors[0] && !divisor->factors[0]) {
            quotient.coefficient = (int32_t)floor_divide(remainder.coefficient, divisor->coefficient);
            remainder.coefficient =
                (int32_t)(remainder.coefficient - (int64_t)quotient.coefficient * divisor->coefficient);
        } else if (divide_term(&quotient, divisor)) {
            remainder.coefficient = 0;
        } else {
            quotient.coefficient = 0;
        }
        if ((quotient.coefficient && !add_term(whole, quotient)) ||
            (remainder.coefficient && !add_term(rest, remainder)))
            return false;
    }
    return true;
}

static int64_t add_atom(tfc_symbols *symbols, kind which, int64_t a, int64_t b) {
    if (a == TFC_UNKNOWN_ELEMENT)
        return a;
    const bool first = tfc_size_is_never_negative(symbols, a), second = tfc_size_is_never_negative(symbols, b);
    const bool is_never_negative = which == QUOTIENT ? first : which == MINIMUM ? first && second : first || second;
    return intern(symbols, &(definition){which, {(int32_t)a, (int32_t)b}}, is_never_negative);
}

static int64_t divide(tfc_symbols *symbols, int64_t a, int64_t b) {
    if (!tfc_assume_not_negative(symbols, multiply_add(symbols, b, -1, 1)))
        return TFC_UNKNOWN_ELEMENT;
    if (a == b)
        return 1;
    const polynomial dividend = polynomial_of(symbols, a), divisor = polynomial_of(symbols, b);
    polynomial whole = {0}, rest = {0};
    if (divisor.count != 1 || divisor.terms[0].coefficient < 0 ||
        !split_multiples(&dividend, &divisor.terms[0], &whole, &rest))
        return add_atom(symbols, QUOTIENT, a, b);
    const int64_t remainder = size_of(symbols, &rest);
    const bool is_spent = remainder == 0 || (remainder > 0 && b > 0);
    return tfc_combine_sizes(symbols, TFC_SIZE_ADD, size_of(symbols, &whole),
                             is_spent ? 0 : add_atom(symbols, QUOTIENT, remainder, b));
}

static bool is_at_least(const tfc_symbols *symbols, int64_t a, int64_t b) {
    polynomial difference = polynomial_of(symbols, a);
    const polynomial subtrahend = polynomial_of(symbols, b), minus_one = polynomial_of(symbols, -1);
    return add_product(&difference, &subtrahend, &minus_one) && is_never_negative(symbols, &difference);
}

static int64_t extreme(tfc_symbols *symbols, kind which, int64_t a, int64_t b) {
    if (is_at_least(symbols, a, b))
        return which == MAXIMUM ? a : b;
    if (is_at_least(symbols, b, a))
        return which == MAXIMUM ? b : a;
    return add_atom(symbols, which, TFC_MIN(a, b), TFC_MAX(a, b));
}

int64_t tfc_combine_sizes(tfc_symbols *symbols, tfc_size_op op, int64_t a, int64_t b) {
    const int64_t operands[] = {a, b};
    for (int i = 0; i < 2; i++)
        if (tfc_is_symbol(operands[i]) ? !symbols : !is_usable_number(operands[i]))
            return TFC_UNKNOWN_ELEMENT;
    switch (op) {
    case TFC_SIZE_ADD:
        return multiply_add(symbols, a, b, 1);
    case TFC_SIZE_SUBTRACT:
        return multiply_add(symbols, a, b, -1);
    case TFC_SIZE_MULTIPLY:
        return multiply_add(symbols, 0, a, b);
    case TFC_SIZE_FLOOR_DIVIDE:
        return divide(symbols, a, b);
    default:
        return extreme(symbols, op == TFC_SIZE_MINIMUM ? MINIMUM : MAXIMUM, a, b);
    }
}

int64_t tfc_combine_dims(tfc_symbols *symbols, tfc_size_op op, int64_t a, int64_t b) {
    const int64_t size = a == TFC_UNKNOWN || b == TFC_UNKNOWN ? TFC_UNKNOWN : tfc_combine_sizes(symbols, op, a, b);
    return size >= 0 || tfc_is_symbol(size) ? size : TFC_UNKNOWN;
}

int64_t tfc_count_elements(tfc_symbols *symbols, tfc_shape shape) {
    if (shape.rank < 0 || tfc_shape_is_known(shape))
        return tfc_shape_count(shape);
    int64_t count = 1;
    for (int i = 0; i < shape.rank; i++)
        count = tfc_combine_dims(symbols, TFC_SIZE_MULTIPLY, count, shape.dims[i]);
    return count;
}

/* ---- Guards ---- */

static bool is_feed_dimension(const tfc_symbols *symbols, int64_t size) {
    return tfc_is_symbol(size) && symbol_named(symbols, size)->definition.kind == FEED_DIMENSION;
}

int64_t tfc_plainest_size(const tfc_symbols *symbols, int64_t size) {
    return tfc_is_symbol(size) ? symbol_named(symbols, size)->plainest : size;
}

/* Each link leads to an older dimension or to a number, so the chain ends. */
static int64_t end_of_links(const tfc_symbols *symbols, int64_t size) {
    while (is_feed_dimension(symbols, size) && tfc_plainest_size(symbols, size) != size)
        size = tfc_plainest_size(symbols, size);
    return size;
}

static void link_feed_dimensions(const tfc_symbols *symbols, int64_t a, int64_t b) {
    const int64_t low = TFC_MIN(a, b), high = TFC_MAX(a, b);
    if (is_feed_dimension(symbols, low) && high >= 0)
        symbol_named(symbols, low)->plainest = (int32_t)high;
    else if (is_feed_dimension(symbols, low) && is_feed_dimension(symbols, high))
        symbol_named(symbols, high)->plainest = (int32_t)low;
}

bool tfc_assume_equal(tfc_symbols *symbols, int64_t a, int64_t b) {
    const int64_t difference = tfc_combine_sizes(symbols, TFC_SIZE_SUBTRACT, a, b);
    if (!tfc_is_symbol(difference))
        return difference == 0;
    symbol_named(symbols, difference)->is_assumed_zero = true;
    link_feed_dimensions(symbols, end_of_links(symbols, a), end_of_links(symbols, b));
    return true;
}

bool tfc_assume_not_negative(tfc_symbols *symbols, int64_t size) {
    if (!tfc_is_symbol(size))
        return size >= 0;
    return symbol_named(symbols, size)->is_assumed_not_negative = true;
}

/* Its parts have been respelled already. */
static int64_t respell(tfc_symbols *symbols, const symbol *old) {
    static const tfc_size_op ops[] = {
        [QUOTIENT] = TFC_SIZE_FLOOR_DIVIDE, [MINIMUM] = TFC_SIZE_MINIMUM, [MAXIMUM] = TFC_SIZE_MAXIMUM};
    const definition *its = &old->definition;
    if (its->kind == FEED_DIMENSION)
        return end_of_links(symbols, old->name);
    if (its->kind != POLYNOMIAL)
        return tfc_combine_sizes(symbols, ops[its->kind], tfc_plainest_size(symbols, its->operands[0]),
                                 tfc_plainest_size(symbols, its->operands[1]));
    int64_t sum = 0;
    for (const term *each = its->sum.terms; each < its->sum.terms + its->sum.count; each++) {
        int64_t product = is_usable_number(each->coefficient) ? each->coefficient : TFC_UNKNOWN_ELEMENT;
        for (int i = 0; i < MOST_FACTORS && each->factors[i]; i++)
            product = tfc_combine_sizes(symbols, TFC_SIZE_MULTIPLY, product,
                                        tfc_plainest_size(symbols, atom_of_factor(each->factors[i])));
        sum = tfc_combine_sizes(symbols, TFC_SIZE_ADD, sum, product);
    }
    return sum;
}

bool tfc_unify_symbols(tfc_symbols *symbols) {
    bool has_links = false;
    for (size_t i = 0, count = symbols->all.count; i < count; i++) {
        symbol *each = symbols->all.items[i];
        has_links |= each->plainest != each->name;
        const int64_t respelled = has_links ? respell(symbols, each) : each->name;
        if (respelled != TFC_UNKNOWN_ELEMENT)
            each->plainest = (int32_t)respelled;
    }
    return has_links;
}

static bool evaluate_polynomial(const polynomial *sum, const int64_t *values, int64_t *out) {
    *out = 0;
    for (const term *each = sum->terms; each < sum->terms + sum->count; each++) {
        int64_t product = each->coefficient;
        for (int i = 0; i < MOST_FACTORS && each->factors[i]; i++)
            if (!tfc_checked_mul(product, values[each->factors[i] - 1], &product))
                return false;
        if (!tfc_checked_add(*out, product, out))
            return false;
    }
    return true;
}

static bool evaluate(const definition *its, const tfc_shape *feeds, const int64_t *values, int64_t *out) {
    const int64_t a = tfc_size_value(values, its->operands[0]), b = tfc_size_value(values, its->operands[1]);
    switch (its->kind) {
    case POLYNOMIAL:
        return evaluate_polynomial(&its->sum, values, out);
    case FEED_DIMENSION:
        *out = feeds[a].dims[b];
        return true;
    case QUOTIENT:
        *out = b > 0 ? floor_divide(a, b) : 0;
        return b > 0;
    default:
        *out = its->kind == MINIMUM ? TFC_MIN(a, b) : TFC_MAX(a, b);
        return true;
    }
}

bool tfc_evaluate_symbols(const tfc_symbols *symbols, const tfc_shape *feeds, int64_t *values) {
    for (size_t i = 0; i < symbols->all.count; i++) {
        const symbol *each = symbols->all.items[i];
        if (!evaluate(&each->definition, feeds, values, &values[i]) || !is_usable_number(values[i]) ||
            (each->is_assumed_zero && values[i] != 0) || (each->is_assumed_not_negative && values[i] < 0))
            return false;
    }
    return true;
}
