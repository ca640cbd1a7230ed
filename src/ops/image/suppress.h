/* Greedy non-maximum suppression of one set of boxes, or of several classes at once. */
#pragma once

#include "base/compiler.h"
#include "base/status.h"
#include "kernels/isa.h"

#include <stddef.h>
#include <stdint.h>

typedef struct tfc_candidate {
    float score;
    uint32_t box, class_;
    uint32_t compared; /* With how many of the selected boxes. */
} tfc_candidate;

typedef struct tfc_suppression {
    size_t count, most; /* Of the boxes given, below 2^31, and of those to select. */
    const float *scores;
    const float *boxes;    /* Two opposite corners each, [y, x, y, x]. */
    size_t box_step;       /* 4, or 4 for each class if the classes have boxes of their own. */
    const float *overlaps; /* [count, count], if there are no boxes. */
    float overlap_threshold, score_threshold;
    float soft_sigma; /* If positive, an overlap lowers a box's score instead of removing it. */
} tfc_suppression;

/* Fails unless the count and the thresholds are in range. */
TFC_NODISCARD TF_Code tfc_check_suppression(const tfc_suppression *s, TF_Status *status);

/* Selects boxes, best first and the earlier of equals first, and returns how many. `queue` has room for all of them,
 * and `selected` for as many as may be selected. */
size_t tfc_suppress(const tfc_suppression *s, tfc_candidate *queue, tfc_candidate *selected);

static inline const float *tfc_corners_of(const tfc_suppression *s, tfc_candidate candidate) {
    return s->boxes + candidate.box * s->box_step + (s->box_step > 4 ? 4 * (size_t)candidate.class_ : 0);
}

/* Suppression within each class, of which only the best results overall are wanted. */
typedef struct tfc_class_suppression {
    tfc_suppression each; /* Its scores are [count, classes], and it is not soft. */
    size_t classes, most_in_all;
    const tfc_isa *isa;
} tfc_class_suppression;

/* So that a class has a 32-bit number, and the size below cannot overflow. */
#define TFC_MOST_CLASS_SCORES TFC_MIN(SIZE_MAX / 64, UINT32_MAX)

/* The bytes of working memory that the function below needs. */
size_t tfc_class_suppression_room(const tfc_class_suppression *c);
/* Selects up to `most_in_all`, best first, and of equals the earlier class first. Returns how many. */
size_t tfc_suppress_classes(const tfc_class_suppression *c, void *room, tfc_candidate *selected);
