/* TF_Session and its options. */
#include "api/tensorflow/session.h"

#include "api/tensorflow/trace.h"
#include "format/proto/config.h"

/* Runs with no more feeds and fetches than this take no memory to pass them. */
enum { STACK_TENSORS = 64 };

TF_SessionOptions *TF_NewSessionOptions(void) {
    return tfc_calloc(1, sizeof(TF_SessionOptions));
}

void TF_DeleteSessionOptions(TF_SessionOptions *options) {
    tfc_free(options);
}

void TF_SetTarget(TF_SessionOptions *options, const char *target) {
    if (options)
        options->target_refusal = !target || !*target ? TF_OK : strstr(target, "://") ? TF_UNIMPLEMENTED : TF_NOT_FOUND;
}

void TF_SetConfig(TF_SessionOptions *options, const void *proto, size_t proto_len, TF_Status *status) {
    tfc_config config = {0};
    if (tfc_enter(options, "options object", status) &&
        tfc_decode_config(tfc_api_bytes(proto, proto_len), &config, status) == TF_OK)
        options->config = config;
}

TF_Session *TF_NewSession(TF_Graph *graph, const TF_SessionOptions *opts, TF_Status *status) {
    static const TF_SessionOptions defaults;
    opts = opts ? opts : &defaults;
    if (!tfc_enter(graph, "graph", status))
        return NULL;
    if (opts->target_refusal != TF_OK) {
        tfc_status_set(status, opts->target_refusal,
                       "libtfc runs graphs in this process only: the target must be empty");
        return NULL;
    }
    tfc_config config = opts->config;
    if (tfc_choose_precision(&config, TFC_PRECISION_DEFAULT, status) != TF_OK)
        return NULL;
    TF_Session *session = tfc_calloc(1, sizeof *session);
    tfc_runtime *runtime = session ? tfc_runtime_new(&config) : NULL;
    if (runtime) {
        session->session = tfc_session_new(tfc_graph_of(graph), runtime);
        tfc_runtime_release(runtime);
    }
    if (session && session->session) {
        session->partial_runs = TFC_NO_PARTIAL_RUNS;
        return session;
    }
    tfc_free(session);
    tfc_status_set_out_of_memory(status);
    return NULL;
}

void TF_CloseSession(TF_Session *session, TF_Status *status) {
    if (!tfc_enter(session, "session", status))
        return;
    tfc_session_close(session->session);
    tfc_partial_runs_close(&session->partial_runs);
}

void TF_DeleteSession(TF_Session *session, TF_Status *status) {
    if (status)
        tfc_status_clear(status);
    if (!session)
        return;
    tfc_partial_runs_free(&session->partial_runs);
    tfc_session_free(session->session);
    tfc_free(session);
}

void TF_ExtendSession(TF_Session *session, TF_Status *status) {
    tfc_enter(session, "session", status);
}

static TF_Code unwrap_inputs(const tfc_request *request, TF_Tensor *const *values, tfc_tensor **tensors,
                             TF_Status *status) {
    for (int i = 0; i < request->feed_count; i++) {
        if (!values[i])
            return tfc_fail(status, TF_INVALID_ARGUMENT, "the tensor for input %d is NULL", i);
        tensors[i] = values[i]->tensor;
    }
    return TF_OK;
}

TF_Code tfc_api_outputs(int count, tfc_tensor **tensors, TF_Tensor **values, TF_Status *status) {
    for (int i = 0; i < count; i++) {
        if (tfc_api_tensor(tensors[i], &values[i], status) == TF_OK)
            continue;
        tfc_release_tensors(tensors + i + 1, (size_t)(count - i - 1));
        for (; i > 0; values[i] = NULL)
            TF_DeleteTensor(values[--i]);
        return status->code;
    }
    return TF_OK;
}

static TF_Code check_request(const tfc_request *request, TF_Status *status) {
    if (request->feed_count < 0 || request->fetch_count < 0 || request->target_count < 0)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "a count of inputs, outputs or targets is negative");
    if ((request->feed_count > 0 && !request->feeds) || (request->fetch_count > 0 && !request->fetches) ||
        (request->target_count > 0 && !request->targets))
        return tfc_fail(status, TF_INVALID_ARGUMENT, "an array of inputs, outputs or targets is NULL");
    return TF_OK;
}

/* A whole run or, with a handle, an instalment of a partial one. */
static void run(TF_Session *session, const char *handle, const tfc_request *request, const tfc_run_options *options,
                TF_Tensor *const *input_values, TF_Tensor **output_values, TF_Status *status) {
    if (check_request(request, status) != TF_OK ||
        (request->feed_count > 0 && !tfc_enter(input_values, "array of input tensors", status)) ||
        (request->fetch_count > 0 && !tfc_enter(output_values, "array for output tensors", status)))
        return;
    size_t count = (size_t)request->feed_count + (size_t)request->fetch_count;
    tfc_tensor *on_stack[STACK_TENSORS];
    tfc_tensor **tensors = count <= STACK_TENSORS ? on_stack : tfc_calloc(count, sizeof(tfc_tensor *));
    TF_Code code = tensors ? unwrap_inputs(request, input_values, tensors, status) : tfc_out_of_memory(status);
    if (code == TF_OK) {
        const tfc_tensor *const *inputs = (const tfc_tensor *const *)tensors;
        tfc_tensor **outputs = tensors + request->feed_count;
        code = handle ? tfc_partial_run_continue(&session->partial_runs, handle, request, inputs, outputs, status)
                      : tfc_session_run(session->session, request, inputs, outputs, options, status);
        if (code == TF_OK)
            tfc_api_outputs(request->fetch_count, outputs, output_values, status);
    }
    if (tensors != on_stack)
        tfc_free(tensors);
}

static TF_Code read_options(const TF_Buffer *run_options, const TF_Buffer *metadata, tfc_run_config *config,
                            TF_Status *status) {
    if (metadata && metadata->data)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "the buffer for the run's metadata must be an empty one");
    return run_options ? tfc_decode_run_options(tfc_buffer_bytes(run_options), config, status) : TF_OK;
}

static void run_with_metadata(TF_Session *session, const tfc_request *request, const tfc_run_config *config,
                              TF_Tensor *const *input_values, TF_Tensor **output_values, TF_Buffer *metadata,
                              TF_Status *status) {
    tfc_run_options options = {.timeout_ms = config->timeout_ms};
    tfc_trace trace = {0};
    if (config->is_traced)
        tfc_trace_start(&trace, &options);
    run(session, NULL, request, &options, input_values, output_values, status);
    if (config->is_traced)
        tfc_trace_finish(&trace);
    if (tfc_fill_buffer(status->code, &trace.metadata, metadata, status) == TF_OK)
        return;
    for (int i = 0; output_values && i < request->fetch_count; i++)
        TF_DeleteTensor(output_values[i]);
    tfc_clear_outputs(output_values, request->fetch_count);
}

void TF_SessionRun(TF_Session *session, const TF_Buffer *run_options, const TF_Output *inputs,
                   TF_Tensor *const *input_values, int ninputs, const TF_Output *outputs, TF_Tensor **output_values,
                   int noutputs, const TF_Operation *const *target_opers, int ntargets, TF_Buffer *run_metadata,
                   TF_Status *status) {
    tfc_clear_outputs(output_values, noutputs);
    const tfc_request request = tfc_api_request(inputs, ninputs, outputs, noutputs, target_opers, ntargets);
    tfc_run_config config = {0};
    if (!tfc_enter(session, "session", status) || read_options(run_options, run_metadata, &config, status) != TF_OK)
        return;
    if (run_metadata)
        run_with_metadata(session, &request, &config, input_values, output_values, run_metadata, status);
    else
        run(session, NULL, &request, &(tfc_run_options){.timeout_ms = config.timeout_ms}, input_values, output_values,
            status);
}

void TF_SessionPRunSetup(TF_Session *session, const TF_Output *inputs, int ninputs, const TF_Output *outputs,
                         int noutputs, const TF_Operation *const *target_opers, int ntargets, const char **handle,
                         TF_Status *status) {
    *handle = NULL;
    const tfc_request request = tfc_api_request(inputs, ninputs, outputs, noutputs, target_opers, ntargets);
    if (tfc_enter(session, "session", status) && check_request(&request, status) == TF_OK)
        tfc_reported(tfc_partial_run_start(&session->partial_runs, session->session, &request, handle, status));
}

void TF_SessionPRun(TF_Session *session, const char *handle, const TF_Output *inputs, TF_Tensor *const *input_values,
                    int ninputs, const TF_Output *outputs, TF_Tensor **output_values, int noutputs,
                    const TF_Operation *const *target_opers, int ntargets, TF_Status *status) {
    tfc_clear_outputs(output_values, noutputs);
    const tfc_request request = tfc_api_request(inputs, ninputs, outputs, noutputs, target_opers, ntargets);
    if (tfc_enter(session, "session", status) && tfc_enter(handle, "partial run's handle", status))
        run(session, handle, &request, NULL, input_values, output_values, status);
}

void TF_DeletePRunHandle(const char *handle) {
    tfc_free((char *)handle);
}
