/* What a TF_Session is inside. */
#pragma once

#include "api/handles.h"
#include "run/partial.h"

struct TF_SessionOptions {
    tfc_config config;
    TF_Code target_refusal; /* TF_OK for the empty target. */
};

struct TF_Session {
    tfc_session *session;
    tfc_partial_runs partial_runs;
};

static inline tfc_request tfc_api_request(const TF_Output *feeds, int feed_count, const TF_Output *fetches,
                                          int fetch_count, const TF_Operation *const *targets, int target_count) {
    return (tfc_request){feed_count,
                         fetch_count,
                         target_count,
                         (const tfc_output *)feeds,
                         (const tfc_output *)fetches,
                         (tfc_node *const *)targets};
}

/* Takes over the references, even on failure, after which it leaves no value set. */
TF_Code tfc_api_outputs(int count, tfc_tensor **tensors, TF_Tensor **values, TF_Status *status);

/* Whatever then goes wrong, the client finds no stale pointers. */
static inline void tfc_clear_outputs(TF_Tensor **outputs, int count) {
    for (int i = 0; outputs && i < count; i++)
        outputs[i] = NULL;
}
