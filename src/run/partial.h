/* Runs that are given their feeds, and hand over their fetches, in instalments. */
#pragma once

#include "run/session.h"

/* Those of one session that are unfinished. The instalments of each run one at a time, outside the lock. */
typedef struct tfc_partial_runs {
    tfc_mutex lock;
    tfc_condition instalment_ended;
    tfc_map by_handle;
    size_t started;
    atomic_bool is_closed;
} tfc_partial_runs;

#define TFC_NO_PARTIAL_RUNS ((tfc_partial_runs){.lock = TFC_MUTEX_INIT})

/* `request` has all that the instalments may name. The caller frees *handle with tfc_free. */
TFC_NODISCARD TF_Code tfc_partial_run_start(tfc_partial_runs *runs, tfc_session *session, const tfc_request *request,
                                            const char **handle, TF_Status *status);
/* As tfc_session_run. The instalment that leaves no feed or fetch over also runs the targets, and ends the run. */
TFC_NODISCARD TF_Code tfc_partial_run_continue(tfc_partial_runs *runs, const char *handle, const tfc_request *request,
                                               const tfc_tensor *const *inputs, tfc_tensor **outputs,
                                               TF_Status *status);

/* Stops the instalment under way, and fails later ones, with TF_CANCELLED. */
static inline void tfc_partial_runs_close(tfc_partial_runs *runs) {
    atomic_store(&runs->is_closed, true);
}

void tfc_partial_runs_free(tfc_partial_runs *runs);
