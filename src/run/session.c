/* A run takes a frame, finds the binding for its request and shapes, and carries that out. */
#include "run/session.h"

#include "base/memory/budget.h"
#include "base/os/clock.h"
#include "base/os/float_mode.h"
#include "run/cache.h"
#include "run/idle_frames.h"
#include "run/programs.h"

struct tfc_session {
    tfc_cache cache;
    tfc_idle_frames idle_frames;
    atomic_bool has_run; /* Since its programs were last freed. */
    tfc_calls calls;
    atomic_bool is_closed;
};

tfc_session *tfc_session_new(tfc_graph *graph, tfc_runtime *runtime) {
    tfc_session *session = tfc_calloc(1, sizeof *session);
    if (!session)
        return NULL;
    session->cache = (tfc_cache){tfc_graph_retain(graph), tfc_runtime_retain(runtime), TFC_MUTEX_INIT};
    session->idle_frames = (tfc_idle_frames){TFC_MUTEX_INIT};
    session->calls = tfc_calls_of(runtime);
    return session;
}

void tfc_session_close(tfc_session *session) {
    atomic_store(&session->is_closed, true);
}

void tfc_session_free(tfc_session *session) {
    if (!session)
        return;
    tfc_session_forget_plans(session);
    tfc_runtime_release(session->cache.runtime);
    tfc_graph_release(session->cache.graph);
    tfc_free(session);
}

tfc_graph *tfc_session_graph(const tfc_session *session) {
    return session->cache.graph;
}

tfc_runtime *tfc_session_runtime(const tfc_session *session) {
    return session->cache.runtime;
}

tfc_calls *tfc_session_calls(tfc_session *session) {
    return &session->calls;
}

void tfc_session_forget_plans(tfc_session *session) {
    tfc_calls_forget(&session->calls);
    atomic_store(&session->has_run, false);
    tfc_free_idle_frames(&session->idle_frames);
    tfc_cache_clear(&session->cache);
}

static int64_t deadline_of(const tfc_session *session, const tfc_run_options *options) {
    int64_t timeout_ms = options->timeout_ms > 0 ? options->timeout_ms : session->cache.runtime->timeout_ms, deadline;
    bool has_deadline = timeout_ms > 0 && tfc_checked_mul(timeout_ms, 1000000, &deadline) &&
                        tfc_checked_add(deadline, tfc_nanoseconds(), &deadline);
    return has_deadline ? deadline : 0;
}

static tfc_interruption interruption_of(const tfc_session *session, const tfc_run_options *options) {
    if (options->outer)
        return *options->outer;
    return (tfc_interruption){options->is_cancelled ? options->is_cancelled : &session->is_closed,
                              deadline_of(session, options)};
}

typedef struct attempt {
    tfc_session *session;
    const tfc_request *request;
    const tfc_tensor *const *inputs;
    tfc_tensor **outputs;
    tfc_frame *frame;
    TF_Status *status;
    bool may_have_had_effects;
} attempt;

/* Afterwards the caller is a user of the lease of the frame's binding. */
static TF_Code load_binding(const attempt *a) {
    tfc_cache *cache = &a->session->cache;
    if (a->frame->binding && tfc_cache_reuse(cache, a->frame->binding, a->request, a->inputs))
        return TF_OK;
    tfc_binding *binding;
    TFC_TRY(tfc_cache_bind(cache, a->request, a->inputs, &binding, a->status));
    /* A run with effects cannot be made again, so under a memory limit it starts with no more than it needs. */
    if (binding->program->has_effects && tfc_is_in_budget()) {
        tfc_free_idle_frames(&a->session->idle_frames);
        tfc_frame_empty(a->frame);
    }
    const TF_Code code = tfc_frame_load(a->frame, binding, a->status);
    if (code != TF_OK)
        tfc_lease_leave(binding->lease);
    tfc_binding_release(binding);
    return code;
}

static TF_Code try_run(attempt *a) {
    TFC_TRY(load_binding(a));
    const tfc_binding *binding = a->frame->binding;
    a->may_have_had_effects = binding->program->has_effects || a->frame->options->observe;
    const TF_Code code = tfc_frame_run(a->frame, a->inputs, a->outputs, a->status);
    tfc_lease_leave(binding->lease);
    return code;
}

/* What earlier runs have left must not fail one that fits. */
static TF_Code run_making_room(attempt *a) {
    const bool had_run = atomic_load_explicit(&a->session->has_run, memory_order_relaxed);
    if (!had_run)
        atomic_store(&a->session->has_run, true);
    const TF_Code code = try_run(a);
    if (code != TF_RESOURCE_EXHAUSTED)
        return code;
    tfc_frame_empty(a->frame);
    tfc_session_forget_plans(a->session);
    if (!had_run || a->may_have_had_effects)
        return code;
    tfc_status_clear(a->status);
    atomic_store(&a->session->has_run, true);
    return try_run(a);
}

static TF_Code run(tfc_session *session, const tfc_request *request, const tfc_tensor *const *inputs,
                   tfc_tensor **outputs, const tfc_run_options *options, TF_Status *status) {
    tfc_frame *frame = options->frame ? options->frame : tfc_take_idle_frame(&session->idle_frames);
    if (!frame && !(frame = tfc_frame_new(session->cache.runtime)))
        return tfc_out_of_memory(status);
    frame->options = options;
    frame->scope.interruption = interruption_of(session, options);
    frame->scope.functions = tfc_calls_service(&session->calls);
    const TF_Code code = run_making_room(&(attempt){session, request, inputs, outputs, frame, status});
    if (!options->frame) {
        tfc_frame_review(frame);
        tfc_put_idle_frame(&session->idle_frames, frame);
    }
    return code;
}

TF_Code tfc_session_run(tfc_session *session, const tfc_request *request, const tfc_tensor *const *inputs,
                        tfc_tensor **outputs, const tfc_run_options *options, TF_Status *status) {
    static const tfc_run_options defaults;
    for (int i = 0; outputs && i < request->fetch_count; i++)
        outputs[i] = NULL;
    if (atomic_load(&session->is_closed))
        return tfc_fail(status, TF_CANCELLED, "the session has been closed");
    if (request->fetch_count == 0 && request->target_count == 0)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "a run needs an output or a target");
    tfc_float_mode host = tfc_float_mode_enter();
    TF_Code code = run(session, request, inputs, outputs, options ? options : &defaults, status);
    tfc_pool_end_run();
    tfc_float_mode_leave(host);
    return code;
}

TF_Code tfc_session_explain(tfc_session *session, const tfc_request *request, const tfc_shape *shapes, tfc_graph **out,
                            TF_Status *status) {
    tfc_plan plan;
    const tfc_float_mode host = tfc_float_mode_enter();
    const TF_Code code =
        tfc_explain_request(session->cache.graph, request, shapes, session->cache.runtime, &plan, status);
    tfc_float_mode_leave(host);
    if (code == TF_OK)
        *out = plan.graph;
    return code;
}
