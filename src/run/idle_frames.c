/* A stack, so that the frames that nobody needs sink to its bottom. */
#include "run/idle_frames.h"

enum { TAKES_PER_REVIEW = 64 };

static void free_frames(tfc_frame *first) {
    for (tfc_frame *next; first; first = next) {
        next = first->next;
        tfc_frame_free(first);
    }
}

/* Gives the frames that have lain unused since the last review. */
static tfc_frame *review(tfc_idle_frames *idle) {
    tfc_frame **link = &idle->newest;
    idle->count -= idle->fewest_left;
    for (int i = 0; i < idle->count && *link; i++)
        link = &(*link)->next;
    tfc_frame *unused = *link;
    *link = NULL;
    idle->recent_takes = 0;
    idle->fewest_left = idle->count;
    return unused;
}

tfc_frame *tfc_take_idle_frame(tfc_idle_frames *idle) {
    tfc_lock(&idle->lock);
    tfc_frame *frame = idle->newest;
    if (frame) {
        idle->newest = frame->next;
        idle->count--;
    }
    idle->fewest_left = TFC_MIN(idle->fewest_left, idle->count);
    tfc_frame *unused = ++idle->recent_takes == TAKES_PER_REVIEW ? review(idle) : NULL;
    tfc_unlock(&idle->lock);
    free_frames(unused);
    return frame;
}

void tfc_put_idle_frame(tfc_idle_frames *idle, tfc_frame *frame) {
    tfc_lock(&idle->lock);
    frame->next = idle->newest;
    idle->newest = frame;
    idle->count++;
    tfc_unlock(&idle->lock);
}

void tfc_free_idle_frames(tfc_idle_frames *idle) {
    tfc_lock(&idle->lock);
    tfc_frame *all = idle->newest;
    idle->newest = NULL;
    idle->count = idle->fewest_left = 0;
    tfc_unlock(&idle->lock);
    free_frames(all);
}
