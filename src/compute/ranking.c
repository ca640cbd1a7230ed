/* Radix sort and radix selection, a byte of the key at a time. */
#include "compute/ranking.h"

#include "tensor/convert.h"

enum {
    BLOCK = 256, /* Elements that are converted at a time. */
    DIGIT_BITS = 8,
    DIGITS = 1 << DIGIT_BITS,
    FEW = 32, /* Insertion sorts this many faster than their digits can be counted. */
};

#define SIGN_BIT (UINT64_C(1) << 63)

static uint64_t key_of_double(double x) {
    uint64_t bits;
    x += 0;
    memcpy(&bits, &x, sizeof bits);
    return isnan(x) ? UINT64_MAX : bits ^ (SIGN_BIT | (0 - (bits >> 63)));
}

void tfc_make_keys(TF_DataType dtype, const void *elements, size_t first, size_t count, bool descends, tfc_keyed *out) {
    const uint64_t flip = (descends ? UINT64_MAX : 0) ^ (tfc_dtype_is(dtype, TFC_SIGNED) ? SIGN_BIT : 0);
    for (const size_t end = first + count; first < end; first += BLOCK, out += BLOCK) {
        const size_t n = TFC_MIN(end - first, BLOCK);
        const void *block = (const char *)elements + first * tfc_dtype_size(dtype);
        if (tfc_dtype_is(dtype, TFC_INTEGERS)) {
            uint64_t integers[BLOCK];
            tfc_convert(n, dtype, block, TF_UINT64, integers);
            for (size_t i = 0; i < n; i++)
                out[i] = (tfc_keyed){integers[i] ^ flip, first + i};
        } else if (dtype == TF_DOUBLE) {
            for (size_t i = 0; i < n; i++)
                out[i] = (tfc_keyed){key_of_double(((const double *)block)[i]) ^ flip, first + i};
        } else {
            float floats[BLOCK];
            tfc_convert(n, dtype, block, TF_FLOAT, floats);
            for (size_t i = 0; i < n; i++)
                out[i] = (tfc_keyed){tfc_key_of_float(floats[i]) ^ flip, first + i};
        }
    }
}

static void sort_by_insertion(size_t count, tfc_keyed *items) {
    for (size_t i = 1; i < count; i++) {
        const tfc_keyed item = items[i];
        size_t place = i;
        for (; place > 0 && items[place - 1].key > item.key; place--)
            items[place] = items[place - 1];
        items[place] = item;
    }
}

/* Digits are taken from a key's distance above the least, so that small integers of both signs have few. */
typedef struct key_range {
    uint64_t least;
    int bits;
} key_range;

static key_range range_of(size_t count, const tfc_keyed *items) {
    uint64_t least = UINT64_MAX, greatest = 0;
    for (size_t i = 0; i < count; i++) {
        least = TFC_MIN(least, items[i].key);
        greatest = TFC_MAX(greatest, items[i].key);
    }
    return (key_range){least, greatest > least ? 64 - __builtin_clzll(greatest - least) : 0};
}

static size_t digit_of(tfc_keyed item, key_range range, int shift) {
    return (size_t)((item.key - range.least) >> shift) % DIGITS;
}

static void count_digits(size_t count, const tfc_keyed *items, key_range range, int shift, size_t tally[DIGITS]) {
    memset(tally, 0, DIGITS * sizeof *tally);
    for (size_t i = 0; i < count; i++)
        tally[digit_of(items[i], range, shift)]++;
}

/* Deals the items out by their leading digit, and then sorts each pile. It goes at most eight calls deep. */
void tfc_sort_keyed(size_t count, tfc_keyed *items, tfc_keyed *spare) {
    if (count <= FEW) {
        sort_by_insertion(count, items);
        return;
    }
    const key_range range = range_of(count, items);
    if (range.bits == 0)
        return;
    const int shift = TFC_MAX(range.bits - DIGIT_BITS, 0);
    size_t ends[DIGITS];
    count_digits(count, items, range, shift, ends);
    size_t largest = 0;
    for (size_t digit = 0, start = 0; digit < DIGITS; digit++) {
        const size_t size = ends[digit];
        largest = TFC_MAX(largest, size);
        ends[digit] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++)
        spare[ends[digit_of(items[i], range, shift)]++] = items[i];
    memcpy(items, spare, count * sizeof *items);
    if (shift == 0)
        return;
    for (size_t digit = 0, start = 0; largest > FEW && digit < DIGITS; start = ends[digit++])
        if (ends[digit] - start > FEW)
            tfc_sort_keyed(ends[digit] - start, items + start, spare);
    sort_by_insertion(count, items); /* No item has to leave its pile, and only small piles are still unsorted. */
}

/* Each round keeps the piles below the one that holds the last item wanted, and goes on with that pile alone. */
void tfc_keep_least(size_t count, size_t kept, tfc_keyed *items, tfc_keyed *spare) {
    while (count > FEW) {
        const key_range range = range_of(count, items);
        if (range.bits == 0)
            return;
        const int shift = TFC_MAX(range.bits - DIGIT_BITS, 0);
        size_t tally[DIGITS], last = 0, below = 0, level = 0;
        count_digits(count, items, range, shift, tally);
        for (size_t seen = tally[0]; seen < kept;)
            seen += tally[++last];
        for (size_t i = 0; i < count; i++) { /* Without branches, which would be mispredicted. */
            const tfc_keyed item = items[i];
            const size_t digit = digit_of(item, range, shift);
            items[below] = spare[level] = item;
            below += digit < last;
            level += digit == last;
        }
        items += below;
        kept -= below;
        count = level;
        memcpy(items, spare, count * sizeof *items);
    }
    sort_by_insertion(count, items);
}
