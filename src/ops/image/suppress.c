/* Candidates wait in a binary heap, because most are never looked at and soft suppression sends some back. */
#include "ops/image/suppress.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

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
    return a.score > b.score || (a.score == b.score && (a.class_ != b.class_ ? a.class_ < b.class_ : a.box < b.box));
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

static void make_heap(tfc_candidate *heap, size_t count) {
    for (size_t i = count / 2; i > 0; i--)
        sift_down(heap, count, i - 1);
}

static void pop(tfc_candidate *heap, size_t *count) {
    heap[0] = heap[--*count];
    sift_down(heap, *count, 0);
}

/* The score after the boxes selected since the last look, or NaN if one of them removes the candidate. The latest are
 * the likeliest to. */
static float rescore(const tfc_suppression *s, tfc_candidate candidate, const tfc_candidate *selected, size_t count) {
    extent own = s->boxes ? extent_of(tfc_corners_of(s, candidate)) : (extent){0};
    for (size_t i = count; i > candidate.compared && candidate.score > s->score_threshold; i--) {
        const tfc_candidate other = selected[i - 1];
        float overlap = s->boxes ? intersection_over_union(own, extent_of(tfc_corners_of(s, other)))
                                 : s->overlaps[candidate.box * s->count + other.box];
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
        if (s->scores[i] > s->score_threshold)
            queue[waiting++] = (tfc_candidate){s->scores[i], .box = (uint32_t)i};
    make_heap(queue, waiting);
    while (waiting > 0 && count < s->most) {
        float score = rescore(s, queue[0], selected, count);
        bool is_untouched = score == queue[0].score;
        if (is_untouched)
            selected[count++] = queue[0];
        if (!is_untouched && score > s->score_threshold)
            queue[0] = (tfc_candidate){score, queue[0].box, .compared = (uint32_t)count};
        else
            queue[0] = queue[--waiting];
        sift_down(queue, waiting, 0);
    }
    return count;
}

/* ---- Several classes ----
 * Whether a candidate survives depends only on better ones. So the candidates of all classes are taken in one order,
 * and the work ends with the last result. A heap of boxes gives that order. Each box stands for its best remaining
 * class, and gets a heap of its classes only when it first comes to the top, which most never do. */

#define UNOPENED SIZE_MAX

typedef struct class_queues {
    tfc_candidate *boxes;     /* [count] */
    tfc_candidate *classes;   /* [count, classes] */
    tfc_candidate *kept;      /* [classes, most] */
    size_t *waiting, *counts; /* How many each box has in `classes`, and each class in `kept`. */
} class_queues;

size_t tfc_class_suppression_room(const tfc_class_suppression *c) {
    const size_t candidates = c->each.count + c->classes * (c->each.count + c->each.most);
    return candidates * sizeof(tfc_candidate) + (c->each.count + c->classes) * sizeof(size_t);
}

static class_queues queues_in(const tfc_class_suppression *c, void *room) {
    class_queues q = {.boxes = room};
    q.classes = q.boxes + c->each.count;
    q.kept = q.classes + c->each.count * c->classes;
    q.waiting = (size_t *)(q.kept + c->classes * c->each.most);
    q.counts = q.waiting + c->each.count;
    memset(q.counts, 0, c->classes * sizeof *q.counts);
    return q;
}

/* Gives each box a rank that none of its classes exceeds, and returns how many may pass the threshold. */
static size_t queue_boxes(const tfc_class_suppression *c, const class_queues *q) {
    float *best = (float *)q->classes; /* No box has been opened yet. */
    c->isa->reduction->across[TFC_FOLD_MAX](c->each.count, c->classes, c->each.scores, best);
    size_t count = 0;
    for (size_t box = 0; box < c->each.count; box++) {
        q->waiting[box] = UNOPENED;
        if (!(best[box] <= c->each.score_threshold))
            q->boxes[count++] = (tfc_candidate){isnan(best[box]) ? INFINITY : best[box], (uint32_t)box};
    }
    make_heap(q->boxes, count);
    return count;
}

/* Moves a box on to its best remaining class that still has room, and returns that, or NULL. */
static const tfc_candidate *next_class(const tfc_class_suppression *c, const class_queues *q, uint32_t box) {
    tfc_candidate *heap = q->classes + box * c->classes;
    size_t *waiting = &q->waiting[box];
    if (*waiting == UNOPENED) {
        const float *scores = c->each.scores + box * c->classes;
        *waiting = 0;
        for (size_t i = 0; i < c->classes; i++)
            if (scores[i] > c->each.score_threshold && q->counts[i] < c->each.most)
                heap[(*waiting)++] = (tfc_candidate){scores[i], box, (uint32_t)i};
        make_heap(heap, *waiting);
    } else {
        do
            pop(heap, waiting);
        while (*waiting > 0 && q->counts[heap->class_] == c->each.most);
    }
    return *waiting > 0 ? heap : NULL;
}

size_t tfc_suppress_classes(const tfc_class_suppression *c, void *room, tfc_candidate *selected) {
    const class_queues q = queues_in(c, room);
    size_t boxes = queue_boxes(c, &q), count = 0;
    while (boxes > 0 && count < TFC_MIN(c->most_in_all, c->classes * c->each.most)) {
        const tfc_candidate best = q.boxes[0];
        tfc_candidate *kept = q.kept + best.class_ * c->each.most;
        size_t *kept_count = &q.counts[best.class_];
        if (q.waiting[best.box] != UNOPENED && *kept_count < c->each.most &&
            !isnan(rescore(&c->each, best, kept, *kept_count)))
            selected[count++] = kept[(*kept_count)++] = best;
        const tfc_candidate *next = next_class(c, &q, best.box);
        q.boxes[0] = next ? *next : q.boxes[--boxes];
        sift_down(q.boxes, boxes, 0);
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
