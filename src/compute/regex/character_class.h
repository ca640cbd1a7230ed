/* Sets of code points, and those that patterns know by name. */
#pragma once

#include <stdint.h>

#include "base/bytes.h"
#include "base/vector.h"

typedef struct tfc_code_range {
    int32_t first, last;
} tfc_code_range;

/* It starts zeroed, and remembers a lack of memory so that only the end needs a check. */
typedef struct tfc_character_class {
    TFC_VECTOR(tfc_code_range) ranges;
    bool ignores_case; /* What is added brings its other cases with it. */
    bool failed;
} tfc_character_class;

void tfc_class_add(tfc_character_class *set, int32_t first, int32_t last);
/* Each is false for an unknown name. Unicode's are general categories, scripts and Any. Those of ASCII are POSIX's,
 * and the letters of Perl's \d, \s and \w. */
bool tfc_class_add_unicode(tfc_character_class *set, tfc_bytes name);
bool tfc_class_add_ascii(tfc_character_class *set, tfc_bytes name);

/* Sorts the ranges from index `start` on, and joins those that touch. */
void tfc_class_sort(tfc_character_class *set, size_t start);
/* Replaces the ranges from index `start` on with the sorted ranges of all other code points. */
void tfc_class_negate(tfc_character_class *set, size_t start);

/* The first of `count` sorted ranges that ends at or after the code point, or NULL. */
const tfc_code_range *tfc_find_code_range(const tfc_code_range *ranges, size_t count, int32_t code_point);
