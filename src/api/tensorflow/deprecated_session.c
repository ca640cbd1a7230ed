/* TF_DeprecatedSession: a TF_Session that owns its graph, and is given names instead of operations. */
#include "api/tensorflow/session.h"
#include "graph/user_graph.h"
#include "ir/names.h"

typedef struct named_request {
    const char **feeds, **fetches, **targets;
    int feed_count, fetch_count, target_count;
} named_request;

typedef struct resolved_request {
    tfc_region region;
    TF_Output *feeds, *fetches;
    const TF_Operation **targets;
} resolved_request;

static TF_Session *session_of(TF_DeprecatedSession *session) {
    return (TF_Session *)session;
}

static tfc_graph *graph_of(TF_DeprecatedSession *session) {
    return tfc_session_graph(session_of(session)->session);
}

TF_DeprecatedSession *TF_NewDeprecatedSession(const TF_SessionOptions *opt, TF_Status *status) {
    TF_Graph *graph = TF_NewGraph();
    TF_Session *session = TF_NewSession(graph, opt, status);
    if (!graph)
        tfc_status_set_out_of_memory(status);
    TF_DeleteGraph(graph);
    return (TF_DeprecatedSession *)session;
}

void TF_CloseDeprecatedSession(TF_DeprecatedSession *session, TF_Status *status) {
    TF_CloseSession(session_of(session), status);
}

void TF_DeleteDeprecatedSession(TF_DeprecatedSession *session, TF_Status *status) {
    TF_DeleteSession(session_of(session), status);
}

TF_DeviceList *TF_DeprecatedSessionListDevices(TF_DeprecatedSession *session, TF_Status *status) {
    return TF_SessionListDevices(session_of(session), status);
}

void TF_ExtendGraph(TF_DeprecatedSession *session, const void *proto, size_t proto_len, TF_Status *status) {
    static const tfc_import_options options = {.sees_graph = true, .ignores_colocation = true};
    if (tfc_enter(session, "session", status))
        tfc_reported(tfc_api_import(graph_of(session), tfc_api_bytes(proto, proto_len), &options, NULL, status));
}

static TF_Code find(const tfc_graph *graph, const char **names, int count, TF_Code if_missing, tfc_region *region,
                    TF_Output **out, TF_Status *status) {
    if (count < 0 || (count > 0 && !names))
        return tfc_fail(status, TF_INVALID_ARGUMENT, "a count of names is negative, or its array is NULL");
    if (!(*out = tfc_region_new(region, TF_Output, (size_t)count)))
        return tfc_out_of_memory(status);
    for (int i = 0; i < count; i++) {
        const char *name = names[i] ? names[i] : "";
        TF_Output *output = &(*out)[i];
        if (!(output->oper =
                  tfc_api_operation(tfc_graph_find_node(graph, tfc_split_tensor_name(name, &output->index)))))
            return tfc_fail(status, if_missing, "the graph has no '%s'", name);
    }
    return TF_OK;
}

static TF_Code find_all(const tfc_graph *graph, const named_request *names, resolved_request *out, TF_Status *status) {
    TF_Output *targets;
    TFC_TRY(find(graph, names->feeds, names->feed_count, TF_INVALID_ARGUMENT, &out->region, &out->feeds, status));
    TFC_TRY(find(graph, names->fetches, names->fetch_count, TF_INVALID_ARGUMENT, &out->region, &out->fetches, status));
    TFC_TRY(find(graph, names->targets, names->target_count, TF_NOT_FOUND, &out->region, &targets, status));
    if (!(out->targets = tfc_region_new(&out->region, const TF_Operation *, (size_t)names->target_count)))
        return tfc_out_of_memory(status);
    for (int i = 0; i < names->target_count; i++)
        out->targets[i] = targets[i].oper;
    return TF_OK;
}

/* The caller frees the region, even after a failure. */
static bool resolve(TF_DeprecatedSession *session, named_request names, resolved_request *out, TF_Status *status) {
    if (!tfc_enter(session, "session", status))
        return false;
    tfc_graph *graph = graph_of(session);
    tfc_lock(&graph->lock);
    TF_Code code = find_all(graph, &names, out, status);
    tfc_unlock(&graph->lock);
    return code == TF_OK;
}

void TF_Run(TF_DeprecatedSession *session, const TF_Buffer *run_options, const char **input_names, TF_Tensor **inputs,
            int ninputs, const char **output_names, TF_Tensor **outputs, int noutputs, const char **target_oper_names,
            int ntargets, TF_Buffer *run_metadata, TF_Status *status) {
    tfc_clear_outputs(outputs, noutputs);
    resolved_request r = {0};
    if (resolve(session, (named_request){input_names, output_names, target_oper_names, ninputs, noutputs, ntargets}, &r,
                status))
        TF_SessionRun(session_of(session), run_options, r.feeds, inputs, ninputs, r.fetches, outputs, noutputs,
                      r.targets, ntargets, run_metadata, status);
    tfc_region_free(&r.region);
}

void TF_PRunSetup(TF_DeprecatedSession *session, const char **input_names, int ninputs, const char **output_names,
                  int noutputs, const char **target_oper_names, int ntargets, const char **handle, TF_Status *status) {
    *handle = NULL;
    resolved_request r = {0};
    if (resolve(session, (named_request){input_names, output_names, target_oper_names, ninputs, noutputs, ntargets}, &r,
                status))
        TF_SessionPRunSetup(session_of(session), r.feeds, ninputs, r.fetches, noutputs, r.targets, ntargets, handle,
                            status);
    tfc_region_free(&r.region);
}

void TF_PRun(TF_DeprecatedSession *session, const char *handle, const char **input_names, TF_Tensor **inputs,
             int ninputs, const char **output_names, TF_Tensor **outputs, int noutputs, const char **target_oper_names,
             int ntargets, TF_Status *status) {
    tfc_clear_outputs(outputs, noutputs);
    resolved_request r = {0};
    if (resolve(session, (named_request){input_names, output_names, target_oper_names, ninputs, noutputs, ntargets}, &r,
                status))
        TF_SessionPRun(session_of(session), handle, r.feeds, inputs, ninputs, r.fetches, outputs, noutputs, r.targets,
                       ntargets, status);
    tfc_region_free(&r.region);
}
