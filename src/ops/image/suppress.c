/* Candidates wait in a binary heap, because most are never looked at and soft suppression sends some back. */
#include "ops/image/suppress.h"

#include <math.h>
#include <stdbool.h>

#include "base/compiler.h"

typedef struct extent {
    float top, left, bottom, right;
} extent;

static extent extent_of(const float *box) {
    return (extent){TFC_MIN(box[0], box[2]), TFC_MIN(box[1], box[3]), TFC_MAX(box[0], box[2]), TFC_MAX(box[1], box[3])};
}

static float area_of(extent e) {
    return (e.bottom - e.top) * (e.right - e.left);
}

static float intersection_over_union(extent a, extent b) {
    extent shared = {TFC_MAX(a.top, b.top), TFC_MAX(a.left, b.left), TFC_MIN(a.bottom, b.bottom),
                     TFC_MIN(a.right, b.right)};
    if (shared.bottom <= shared.top || shared.right <= shared.left || area_of(a) <= 0 || area_of(b) <= 0)
        return 0;
    return area_of(shared) / (area_of(a) + area_of(b) - area_of(shared));
}

static bool outranks(tfc_candidate a, tfc_candidate b) {
    return a.score > b.score || (a.score == b.score && a.box < b.box);
}

static void sift_down(tfc_candidate *heap, size_t count, size_t at) {
    tfc_candidate sinking = heap[at];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && outranks(heap[child + 1], heap[child]);
        if (!outranks(heap[child], sinking))
            break;
        heap[at] = heap[child];
    }
    heap[at] = sinking;
}

/* The score after the boxes selected since the last look, or NaN if one of them removes the candidate. The latest are
 * the likeliest to. */
static float rescore(const tfc_suppression *s, tfc_candidate candidate, const tfc_candidate *selected, size_t count) {
    extent own = s->boxes ? extent_of(s->boxes + candidate.box * s->box_step) : (extent){0};
    for (size_t i = count; i > candidate.compared && candidate.score > s->score_threshold; i--) {
        size_t other = selected[i - 1].box;
        float overlap = s->boxes ? intersection_over_union(own, extent_of(s->boxes + other * s->box_step))
                                 : s->overlaps[candidate.box * s->count + other];
        if (s->soft_sigma > 0)
            candidate.score *= overlap == 0 ? 1 : expf(-0.5F / s->soft_sigma * overlap * overlap);
        else if (!(overlap <= s->overlap_threshold))
            return NAN;
    }
    return candidate.score;
}

size_t tfc_suppress(const tfc_suppression *s, tfc_candidate *queue, tfc_candidate *selected) {
    size_t waiting = 0, count = 0;
    for (size_t i = 0; i < s->count; i++)
        if (s->scores[i * s->score_step] > s->score_threshold)
            queue[waiting++] = (tfc_candidate){s->scores[i * s->score_step], (uint32_t)i, 0};
    for (size_t i = waiting / 2; i > 0; i--)
        sift_down(queue, waiting, i - 1);
    while (waiting > 0 && count < s->most) {
        float score = rescore(s, queue[0], selected, count);
        bool is_untouched = score == queue[0].score;
        if (is_untouched)
            selected[count++] = queue[0];
        if (!is_untouched && score > s->score_threshold)
            queue[0] = (tfc_candidate){score, queue[0].box, (uint32_t)count};
        else
            queue[0] = queue[--waiting];
        sift_down(queue, waiting, 0);
    }
    return count;
}

TF_Code tfc_check_suppression(const tfc_suppression *s, TF_Status *status) {
    if (s->count > INT32_MAX)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "%zu boxes cannot be numbered in int32", s->count);
    if (s->boxes && !(s->overlap_threshold >= 0 && s->overlap_threshold <= 1))
        return tfc_fail(status, TF_INVALID_ARGUMENT, "iou_threshold must be in [0, 1]");
    if (!(s->soft_sigma >= 0))
        return tfc_fail(status, TF_INVALID_ARGUMENT, "soft_nms_sigma must not be negative");
    return TF_OK;
}
