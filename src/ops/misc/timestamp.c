/* The time of day. */
#include "base/os/clock.h"
#include "op/op.h"

static TF_Code timestamp_run(const tfc_call *k) {
    if (k->runtime->is_deterministic)
        return tfc_fail(k->status, TF_FAILED_PRECONDITION,
                        "TF_DETERMINISTIC_OPS is set, and the time is not repeatable");
    *(double *)k->out[0]->data = tfc_seconds_since_1970();
    return TF_OK;
}

const tfc_op tfc_op_Timestamp = {.shape = tfc_scalar_shapes, .run = timestamp_run};
