/* What has no meaning in an embedded CPU runtime. It is all exported, so that every client links. */
#include "api/handles.h"
#include "tensorflow/c/c_api_experimental.h"
#include "tensorflow/c/eager/c_api_experimental.h"

/* NOLINTBEGIN(misc-unused-parameters) */
#pragma GCC diagnostic ignored "-Wunused-parameter"

/* ---- Refused ---- */

static void *refuse(const char *reason, TF_Status *status) {
    tfc_status_set(status, TF_UNIMPLEMENTED, "%s", reason);
    return NULL;
}

static const char no_plugins[] = "libtfc cannot load plug-ins for devices or file systems";
static const char no_servers[] = "libtfc runs graphs in this process only, and has no servers or remote devices";

TF_Library *TF_LoadPluggableDeviceLibrary(const char *library_filename, TF_Status *status) {
    return refuse(no_plugins, status);
}

void TF_RegisterFilesystemPlugin(const char *plugin_filename, TF_Status *status) {
    refuse(no_plugins, status);
}

TF_Server *TF_NewServer(const void *proto, size_t proto_len, TF_Status *status) {
    return refuse(no_servers, status);
}

void TF_ServerStart(TF_Server *server, TF_Status *status) {
    refuse(no_servers, status);
}

void TF_ServerStop(TF_Server *server, TF_Status *status) {
    refuse(no_servers, status);
}

void TF_ServerJoin(TF_Server *server, TF_Status *status) {
    refuse(no_servers, status);
}

void TF_Reset(const TF_SessionOptions *opt, const char **containers, int ncontainers, TF_Status *status) {
    refuse(no_servers, status);
}

void TFE_ContextSetServerDef(TFE_Context *ctx, int keep_alive_secs, const void *proto, size_t proto_len,
                             TF_Status *status) {
    refuse(no_servers, status);
}

TF_ImportGraphDefResults *TF_GraphImportGraphDefWithResultsNoSerialization(TF_Graph *graph, const TF_Buffer *graph_def,
                                                                           const TF_ImportGraphDefOptions *options,
                                                                           TF_Status *status) {
    return refuse("libtfc cannot read a C++ GraphDef object; use TF_GraphImportGraphDefWithResults", status);
}

/* ---- For objects that are never made ---- */

const char *TF_ServerTarget(TF_Server *server) {
    return "";
}

void TF_DeletePluggableDeviceLibraryHandle(TF_Library *lib_handle) {
}

void TF_DeleteServer(TF_Server *server) {
}

/* ---- What stays of src/api/custom and src/api/experimental in a build without them ---- */

#ifdef TFC_WITHOUT_EXTENSIONS
TF_Library *TF_LoadLibrary(const char *library_filename, TF_Status *status) {
    return refuse("this trimmed build of libtfc cannot load plug-ins: set TFC_EXTENSIONS", status);
}

TF_Buffer TF_GetOpList(TF_Library *lib_handle) {
    return (TF_Buffer){0};
}

void TF_DeleteLibraryHandle(TF_Library *lib_handle) {
}

void TFE_DeleteExecutor(TFE_Executor *executor) {
}
#endif

/* ---- Hints that change no result ---- */

void TF_SetFullType(TF_Graph *graph, TF_Operation *op, const TF_Buffer *full_type_proto) {
}

void TF_SetRequireShapeInferenceFns(TF_Graph *graph, bool require) {
}

void TFE_ContextOptionsSetAsync(TFE_ContextOptions *options, unsigned char enable) {
}

void TFE_ContextEnableRunMetadata(TFE_Context *ctx) {
}

void TFE_ContextDisableRunMetadata(TFE_Context *ctx) {
}

void TFE_ContextStartStep(TFE_Context *ctx) {
}

void TFE_ContextEndStep(TFE_Context *ctx) {
}

void TFE_ContextSetLogDevicePlacement(TFE_Context *ctx, unsigned char enable, TF_Status *status) {
    tfc_enter(ctx, "context", status);
}

/* NOLINTEND(misc-unused-parameters) */
