/* Carrying out steps in a frame. An error is left in frame->status. */
#pragma once

#include "run/frame.h"

/* The arguments' slots must be full. On success the caller reads the results and then releases routine->held. After a
 * failure every heap slot of the routine is empty. */
TFC_NODISCARD TF_Code tfc_execute(tfc_frame *frame, const tfc_routine *routine);

static inline bool tfc_is_in_heap(const tfc_frame *frame, int slot) {
    return frame->binding->places[slot].home == TFC_IN_HEAP;
}

/* Empties those that hold heap values. */
static inline void tfc_release_slots(tfc_frame *frame, const int *slots, int count) {
    for (int i = 0; i < count; i++)
        if (tfc_is_in_heap(frame, slots[i]))
            tfc_release_tensors(&frame->slots[slots[i]], 1);
}

/* These take their inputs from frame->inputs. The first says which op it ran. */
TFC_NODISCARD TF_Code tfc_run_kernel(tfc_frame *frame, const tfc_step *step, const tfc_bound_step *bound,
                                     const tfc_bound_op **op);
TFC_NODISCARD TF_Code tfc_run_control(tfc_frame *frame, const tfc_step *step);
