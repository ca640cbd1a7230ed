/* Running a graph. A session keeps the plans, and any number of threads may run it at once. */
#pragma once

#include "ir/graph.h"
#include "op/runtime.h"
#include "plan/request.h"
#include "run/calls.h"

typedef struct tfc_session tfc_session;
typedef struct tfc_frame tfc_frame;

/* One step of a run, for a profile. The steps inside a loop are reported on each iteration, and the loop itself not. */
typedef struct tfc_step_report {
    const tfc_node *node;    /* In the plan: it may stand for several of the user's. */
    const tfc_fact *outputs; /* What was known of them before the run. */
    int64_t start, end;      /* From tfc_nanoseconds. */
    double flops;            /* 0 if the op does not say. */
} tfc_step_report;

/* All zeros is the default. */
typedef struct tfc_run_options {
    int64_t timeout_ms;
    const atomic_bool *is_cancelled; /* If set, stops the run in place of tfc_session_close. */
    const tfc_interruption *outer;   /* If set, of the run that this is a part of. It replaces both of the above. */
    /* If set, the run works in this frame, which keeps all that it has. Running again with the same shapes then takes
     * no memory from the system, but for the outputs. */
    tfc_frame *frame;
    /* If set, the outputs are lent to this, and then reused. None of them shares memory with an input. */
    TF_Code (*deliver)(void *context, const tfc_tensor *const *outputs, TF_Status *status);
    void (*observe)(void *context, const tfc_step_report *step);
    void *context;
} tfc_run_options;

/* Retains both. Sessions that share a runtime share its variables and threads. */
TFC_NODISCARD tfc_session *tfc_session_new(tfc_graph *graph, tfc_runtime *runtime);
/* Stops the runs under way, and fails later ones, with TF_CANCELLED. */
void tfc_session_close(tfc_session *session);
/* No run may be under way. */
void tfc_session_free(tfc_session *session);

tfc_graph *tfc_session_graph(const tfc_session *session);
tfc_runtime *tfc_session_runtime(const tfc_session *session);
tfc_calls *tfc_session_calls(tfc_session *session);

/* Checks the request and the types of `inputs`, one for each feed, which it neither changes nor keeps. The caller owns
 * the `outputs`, one for each fetch, and may write to them; they are NULL after a failure. `options` may be NULL. It
 * sets the floating-point mode itself, and takes the graph's lock when it has to plan. */
TFC_NODISCARD TF_Code tfc_session_run(tfc_session *session, const tfc_request *request, const tfc_tensor *const *inputs,
                                      tfc_tensor **outputs, const tfc_run_options *options, TF_Status *status);

/* Working memory for one caller. The runtime must outlast its runs. NULL without memory. */
TFC_NODISCARD tfc_frame *tfc_frame_new(tfc_runtime *runtime);
/* Takes NULL. */
void tfc_frame_free(tfc_frame *frame);

/* The optimised graph that a run with feeds of these shapes, which may be partial, would execute. The caller releases
 * it before freeing the session. */
TFC_NODISCARD TF_Code tfc_session_explain(tfc_session *session, const tfc_request *request, const tfc_shape *shapes,
                                          tfc_graph **out, TF_Status *status);

/* Frees all programs and working memory, such as those that only loading a model needed. Runs under way are not
 * disturbed. */
void tfc_session_forget_plans(tfc_session *session);
