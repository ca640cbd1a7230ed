/* Sets of code points, and the tables of named classes and of letter case. */
#include "compute/regex/character_class.h"

#include "base/sort.h"
#include "base/utf8.h"

/* Characters that differ only in case form a ring, and a run leads each of its own to the next in that ring. */
typedef struct case_run {
    uint32_t first : 21, count : 11;
    int32_t delta; /* Or IN_PAIRS, where the first and second are a ring, the third and fourth, and so on. */
} case_run;
enum { IN_PAIRS = 0, LONGEST_RING = 4 };

/* The categories come before the scripts, and a space ends each name. A group has group_sizes[i] bytes of group_ranges.
 * A range is two varints: the gap before it, and its length less one. */
#include "compute/regex/unicode_tables.inc"

static void push(tfc_character_class *set, int32_t first, int32_t last) {
    set->failed |= !tfc_vector_push(&set->ranges, (tfc_code_range){first, last});
}

static int32_t last_of(const case_run *run) {
    return (int32_t)(run->first + run->count - 1);
}

static void add_with_cases(tfc_character_class *set, int32_t first, int32_t last, int steps_left) {
    push(set, first, last);
    if (steps_left == 0)
        return;
    size_t low = 0;
    for (size_t high = TFC_COUNT_OF(case_runs); low < high;) {
        const size_t middle = (low + high) / 2;
        if (last_of(&case_runs[middle]) < first)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < TFC_COUNT_OF(case_runs) && (int32_t)case_runs[low].first <= last; low++) {
        const case_run *run = &case_runs[low];
        const int32_t base = run->first, from = TFC_MAX(first, base), to = TFC_MIN(last, last_of(run));
        if (run->delta == IN_PAIRS)
            push(set, base + ((from - base) & ~1), base + ((to - base) | 1));
        else if (from + run->delta < first || to + run->delta > last)
            add_with_cases(set, from + run->delta, to + run->delta, steps_left - 1);
    }
}

void tfc_class_add(tfc_character_class *set, int32_t first, int32_t last) {
    add_with_cases(set, first, last, set->ignores_case ? LONGEST_RING - 1 : 0);
}

static int32_t read_varint(const uint8_t **at) {
    int32_t value = 0;
    for (int shift = 0;; shift += 7) {
        const uint8_t byte = *(*at)++;
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
}

static void add_group(tfc_character_class *set, const uint8_t *at, const uint8_t *end) {
    for (int32_t next = 0; at < end;) {
        const int32_t first = next + read_varint(&at), last = first + read_varint(&at);
        tfc_class_add(set, first, last);
        next = last + 1;
    }
}

bool tfc_class_add_unicode(tfc_character_class *set, tfc_bytes name) {
    bool is_known = tfc_bytes_equal(name, tfc_bytes_of("Any"));
    if (is_known)
        push(set, 0, TFC_MAX_CODE_POINT);
    const char *names = group_names;
    const uint8_t *ranges = group_ranges;
    for (size_t i = 0; i < TFC_COUNT_OF(group_sizes); ranges += group_sizes[i++]) {
        const tfc_bytes group = {names, (size_t)(strchr(names, ' ') - names)};
        names += group.size + 1;
        /* One letter stands for all the categories that start with it. */
        if (tfc_bytes_equal(name, group) || (i < CATEGORY_COUNT && name.size == 1 && name.data[0] == group.data[0])) {
            add_group(set, ranges, ranges + group_sizes[i]);
            is_known = true;
        }
    }
    return is_known;
}

bool tfc_class_add_ascii(tfc_character_class *set, tfc_bytes name) {
    static const struct {
        char name[7];
        char bounds[10]; /* The first and last of each range. */
    } groups[] = {
        {"alnum", "09AZaz"}, {"alpha", "AZaz"}, {"ascii", "\0\x7f"},  {"blank", "\t\t  "},  {"cntrl", "\0\x1f\x7f\x7f"},
        {"digit", "09"},     {"graph", "!~"},   {"lower", "az"},      {"print", " ~"},      {"punct", "!/:@[`{~"},
        {"space", "\t\r  "}, {"upper", "AZ"},   {"word", "09AZ__az"}, {"xdigit", "09AFaf"}, {"d", "09"},
        {"s", "\t\n\f\r  "}, {"w", "09AZ__az"},
    };
    for (size_t i = 0; i < TFC_COUNT_OF(groups); i++) {
        if (!tfc_bytes_equal(name, tfc_bytes_of(groups[i].name)))
            continue;
        for (const char *bounds = groups[i].bounds; bounds[1]; bounds += 2)
            tfc_class_add(set, bounds[0], bounds[1]);
        return true;
    }
    return false;
}

static bool starts_earlier(const void *context, size_t a, size_t b) {
    const tfc_code_range *ranges = context;
    return ranges[a].first < ranges[b].first;
}

void tfc_class_sort(tfc_character_class *set, size_t start) {
    const size_t count = set->ranges.count - start;
    if (count < 2)
        return;
    tfc_code_range *unsorted = tfc_calloc(count, sizeof *unsorted);
    size_t *order = tfc_calloc(count, 2 * sizeof *order);
    set->failed |= !unsorted || !order;
    if (!set->failed) {
        tfc_code_range *joined = set->ranges.items + start;
        memcpy(unsorted, joined, count * sizeof *unsorted);
        tfc_sort(count, order, order + count, starts_earlier, unsorted);
        *joined = unsorted[order[0]];
        for (size_t i = 1; i < count; i++) {
            const tfc_code_range range = unsorted[order[i]];
            if (range.first > joined->last + 1)
                *++joined = range;
            else
                joined->last = TFC_MAX(joined->last, range.last);
        }
        set->ranges.count = (size_t)(joined + 1 - set->ranges.items);
    }
    tfc_free(order);
    tfc_free(unsorted);
}

void tfc_class_negate(tfc_character_class *set, size_t start) {
    tfc_class_sort(set, start);
    const size_t count = set->ranges.count;
    set->ranges.count = start;
    int32_t next = 0;
    for (size_t i = start; i < count; i++) {
        const tfc_code_range range = set->ranges.items[i];
        if (range.first > next)
            push(set, next, range.first - 1);
        next = range.last + 1;
    }
    if (next <= TFC_MAX_CODE_POINT)
        push(set, next, TFC_MAX_CODE_POINT);
}

const tfc_code_range *tfc_find_code_range(const tfc_code_range *ranges, size_t count, int32_t code_point) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (ranges[middle].last < code_point)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count ? &ranges[low] : NULL;
}
