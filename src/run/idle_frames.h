/* The frames of a session that no caller is using. There are about as many as have lately been needed at once. */
#pragma once

#include "run/frame.h"

typedef struct tfc_idle_frames {
    tfc_mutex lock;
    tfc_frame *newest;
    int count;
    int recent_takes, fewest_left; /* Since the last review. */
} tfc_idle_frames;

/* The one that was used last, or NULL. */
tfc_frame *tfc_take_idle_frame(tfc_idle_frames *idle);
void tfc_put_idle_frame(tfc_idle_frames *idle, tfc_frame *frame);
void tfc_free_idle_frames(tfc_idle_frames *idle);
