/* The ops and kernels that the library knows, and TF_ApiDefMap. */
#include "format/proto/registry.h"

#include "api/handles.h"
#include "format/proto/graph_def.h"
#include "ir/custom_ops.h"
#include "ir/signatures.h"
#include "op/op.h"
#include "op/registry.h"

struct TF_ApiDefMap {
    tfc_mutex lock;
    tfc_api_defs *defs;
    bool has_been_read;
};

/* OpLists that follow one another read as one. */
static TF_Code encode_all_ops(tfc_region *region, tfc_text *text, TF_Status *status) {
    const tfc_op_def **ops;
    size_t count;
    TFC_TRY(tfc_signature_load_all(region, &ops, &count, status));
    TFC_TRY(tfc_encode_op_list(count, ops, text, status));
    for (const tfc_custom_op *custom = tfc_newest_custom_op(); custom; custom = custom->older)
        if (custom->def)
            TFC_TRY(tfc_encode_op_list(1, &custom->def, text, status));
    return TF_OK;
}

TF_Buffer *TF_GetAllOpList(void) {
    TF_Status unreported = {TF_OK};
    tfc_region region = {0};
    tfc_text text = {0};
    TF_Buffer *buffer = tfc_new_buffer(encode_all_ops(&region, &text, &unreported), &text, &unreported);
    tfc_region_free(&region);
    tfc_status_clear(&unreported);
    return buffer;
}

/* Those of one op, or for NULL of all. */
static TF_Buffer *list_kernels(const char *op, TF_Status *status) {
    tfc_status_clear(status);
    tfc_text text = {0};
    TF_Code code = TF_OK;
    for (size_t i = 0; i < tfc_op_table_size && code == TF_OK; i++) {
        const char *name = tfc_op_table[i].name;
        if (!tfc_op_table[i].op->signature && (!op || strcmp(op, name) == 0))
            code = tfc_encode_kernel(name, &text, status);
    }
    for (const tfc_custom_op *custom = tfc_newest_custom_op(); custom && code == TF_OK; custom = custom->older)
        if (!op || strcmp(op, custom->name) == 0)
            code = tfc_encode_kernel(custom->name, &text, status);
    return tfc_new_buffer(code, &text, status);
}

TF_Buffer *TF_GetAllRegisteredKernels(TF_Status *status) {
    return list_kernels(NULL, status);
}

TF_Buffer *TF_GetRegisteredKernelsForOp(const char *name, TF_Status *status) {
    return list_kernels(name ? name : "", status);
}

TF_ApiDefMap *TF_NewApiDefMap(TF_Buffer *op_list_buffer, TF_Status *status) {
    tfc_api_defs *defs = NULL;
    if (!tfc_enter(op_list_buffer, "OpList", status) ||
        tfc_api_defs_new(tfc_buffer_bytes(op_list_buffer), &defs, status) != TF_OK)
        return NULL;
    TF_ApiDefMap *map = tfc_malloc(sizeof *map);
    if (!map) {
        tfc_api_defs_free(defs);
        tfc_status_set_out_of_memory(status);
        return NULL;
    }
    *map = (TF_ApiDefMap){TFC_MUTEX_INIT, defs};
    return map;
}

void TF_DeleteApiDefMap(TF_ApiDefMap *apimap) {
    if (apimap)
        tfc_api_defs_free(apimap->defs);
    tfc_free(apimap);
}

void TF_ApiDefMapPut(TF_ApiDefMap *api_def_map, const char *text, size_t text_len, TF_Status *status) {
    if (!tfc_enter(api_def_map, "map", status))
        return;
    tfc_lock(&api_def_map->lock);
    if (api_def_map->has_been_read)
        tfc_status_set(status, TF_FAILED_PRECONDITION, "the map cannot change after TF_ApiDefMapGet");
    else
        tfc_reported(tfc_api_defs_merge(api_def_map->defs, tfc_api_bytes(text, text_len), status));
    tfc_unlock(&api_def_map->lock);
}

TF_Buffer *TF_ApiDefMapGet(TF_ApiDefMap *api_def_map, const char *name, size_t name_len, TF_Status *status) {
    if (!tfc_enter(api_def_map, "map", status))
        return NULL;
    tfc_text text = {0};
    tfc_lock(&api_def_map->lock);
    api_def_map->has_been_read = true;
    TF_Code code = tfc_encode_api_def(api_def_map->defs, tfc_api_bytes(name, name_len), &text, status);
    tfc_unlock(&api_def_map->lock);
    TF_Buffer *buffer = tfc_new_buffer(code, &text, status);
    if (code == TF_NOT_FOUND)
        tfc_status_clear(status); /* Bindings expect a bare NULL for an op that is not in the map. */
    return buffer;
}
