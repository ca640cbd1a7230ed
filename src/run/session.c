#include "run/session.h"

#include "base/memory/budget.h"
#include "base/os/clock.h"
#include "base/os/float_mode.h"
#include "plan/plan.h"
#include "run/plan_cache.h"

struct tfc_session {
    tfc_plan_cache cache;
    tfc_calls calls;
    atomic_bool is_closed;
};

tfc_session *tfc_session_new(tfc_graph *graph, tfc_runtime *runtime) {
    tfc_session *session = tfc_calloc(1, sizeof *session);
    if (!session)
        return NULL;
    session->cache = (tfc_plan_cache){tfc_graph_retain(graph), tfc_runtime_retain(runtime), TFC_MUTEX_INIT};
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
    tfc_plan_cache_clear(&session->cache);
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

/* What is kept for other requests and shapes must not use up a model's memory limit. */
static bool make_room(tfc_session *session) {
    if (!tfc_budget_was_exceeded())
        return false;
    tfc_session_forget_plans(session);
    return true;
}

static TF_Code run(tfc_session *session, const tfc_request *request, const tfc_tensor *const *inputs,
                   tfc_tensor **outputs, const tfc_run_options *options, TF_Status *status) {
    tfc_program *program;
    if (tfc_plan_cache_take(&session->cache, request, inputs, &program, status) != TF_OK) {
        if (!make_room(session))
            return status->code;
        tfc_status_clear(status);
        TFC_TRY(tfc_plan_cache_take(&session->cache, request, inputs, &program, status));
    }
    program->run.options = options;
    program->run.scope.interruption = interruption_of(session, options);
    program->run.scope.functions = tfc_calls_service(&session->calls);
    TF_Code code = tfc_program_run(program, request, inputs, outputs, status);
    tfc_plan_cache_put_back(&session->cache, program);
    if (code != TF_OK)
        make_room(session); /* For the next run. This one may have had effects, so it is not repeated. */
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
    tfc_plan plan = {0};
    tfc_float_mode host = tfc_float_mode_enter();
    TF_Code code = tfc_make_plan(session->cache.graph, request, session->cache.runtime, &plan, status);
    if (code == TF_OK)
        code = tfc_specialize(plan.graph, shapes, session->cache.runtime, out, status);
    tfc_float_mode_leave(host);
    tfc_plan_free(&plan);
    return code;
}
