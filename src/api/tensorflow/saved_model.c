/* TF_LoadSessionFromSavedModel. */
#include "api/tensorflow/session.h"
#include "format/file.h"
#include "format/proto/config.h"
#include "run/restore.h"

static TF_Code check_arguments(const char *folder, tfc_tags tags, const TF_Buffer *meta_graph_def, TF_Status *status) {
    if (!folder)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "the SavedModel's folder is NULL");
    for (int i = 0; i < tags.count; i++)
        if (!tags.items || !tags.items[i])
            return tfc_fail(status, TF_INVALID_ARGUMENT, "tag %d is NULL", i);
    if (meta_graph_def && meta_graph_def->data)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "the buffer for the MetaGraphDef must be an empty one");
    return TF_OK;
}

TF_Session *TF_LoadSessionFromSavedModel(const TF_SessionOptions *session_options, const TF_Buffer *run_options,
                                         const char *export_dir, const char *const *tags, int tags_len, TF_Graph *graph,
                                         TF_Buffer *meta_graph_def, TF_Status *status) {
    const tfc_tags wanted = {TFC_MAX(tags_len, 0), tags};
    tfc_run_config config = {0};
    if (!tfc_enter(graph, "graph", status) || check_arguments(export_dir, wanted, meta_graph_def, status) != TF_OK ||
        tfc_local_path(export_dir, &export_dir, status) != TF_OK ||
        tfc_decode_run_options(tfc_buffer_bytes(run_options), &config, status) != TF_OK)
        return NULL;
    TF_Session *session = TF_NewSession(graph, session_options, status);
    if (!session)
        return NULL;

    tfc_region region = {0};
    tfc_text encoded = {0};
    tfc_meta_graph meta;
    const tfc_run_options options = {.timeout_ms = config.timeout_ms};
    const tfc_load_request request = {
        {TFC_SAVED_MODEL, export_dir}, wanted, &options, .meta_graph_def = meta_graph_def ? &encoded : NULL};
    TF_Code code = tfc_load_saved_model(session->session, &request, &region, &meta, status);
    if (meta_graph_def)
        code = tfc_fill_buffer(code, &encoded, meta_graph_def, status);
    tfc_region_free(&region);
    if (code == TF_OK)
        return session;
    TF_DeleteSession(session, NULL);
    return NULL;
}
