/* The time of day. */
#include <time.h>

#include "op/op.h"

static TF_Code timestamp_run(const tfc_call *k) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    *(double *)k->out[0]->data = (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
    return TF_OK;
}

const tfc_op tfc_op_Timestamp = {.shape = tfc_scalar_shapes, .run = timestamp_run};
