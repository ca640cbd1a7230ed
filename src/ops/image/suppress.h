/* Greedy non-maximum suppression of one set of boxes. */
#pragma once

#include "base/status.h"

#include <stddef.h>
#include <stdint.h>

typedef struct tfc_candidate {
    float score;
    uint32_t box;
    uint32_t compared; /* With how many of the selected boxes. */
} tfc_candidate;

typedef struct tfc_suppression {
    size_t count, most; /* Of the boxes given, below 2^31, and of those to select. */
    const float *scores;
    size_t score_step;
    const float *boxes; /* Two opposite corners each, [y, x, y, x]. */
    size_t box_step;
    const float *overlaps; /* [count, count], if there are no boxes. */
    float overlap_threshold, score_threshold;
    float soft_sigma; /* If positive, an overlap lowers a box's score instead of removing it. */
} tfc_suppression;

/* Fails unless the count and the thresholds are in range. */
TFC_NODISCARD TF_Code tfc_check_suppression(const tfc_suppression *s, TF_Status *status);

/* Selects boxes, best first and the earlier of equals first, and returns how many. `queue` has room for all of them,
 * and `selected` for as many as may be selected. */
size_t tfc_suppress(const tfc_suppression *s, tfc_candidate *queue, tfc_candidate *selected);
