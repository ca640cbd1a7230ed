/* Model files, and the usual mistakes in naming one. */
#include "format/model_file.h"

#include "base/memory/alloc.h"
#include "format/mistaken_file.h"
#include "format/model_location.h"
#include "format/proto/text_format.h"
#include "saved_model.pb-c.h"

static const char file_names[][sizeof "saved_model.pbtxt"] = {"saved_model.pb", "saved_model.pbtxt"};

bool tfc_names_saved_model_file(const char *path) {
    const char *name = tfc_name_of(path);
    return strcmp(name, file_names[0]) == 0 || strcmp(name, file_names[1]) == 0;
}

static TF_Code read_either_form(const tfc_files *files, const char *path, const ProtobufCMessageDescriptor *type,
                                tfc_region *region, tfc_bytes *bytes, TF_Status *status) {
    TFC_TRY(tfc_read_file(files, path, region, bytes, status));
    if (!tfc_looks_like_text(*bytes))
        return TF_OK;
    const char *advice = tfc_explain_mistaken_file(*bytes);
    if (advice)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "%s: %s", path, advice);
    tfc_text wire = {0};
    TF_Code code = tfc_text_to_wire(type, *bytes, &wire, status);
    if (!tfc_region_defer(region, tfc_free, wire.data))
        return tfc_out_of_memory(status);
    *bytes = tfc_text_bytes(&wire);
    return code == TF_OK ? TF_OK : tfc_add_context(status, "%s", path);
}

TF_Code tfc_read_graph_def_file(const tfc_files *files, const char *path, tfc_region *region, tfc_bytes *bytes,
                                TF_Status *status) {
    TFC_TRY(read_either_form(files, path, &tfc__graph_def__descriptor, region, bytes, status));
    return bytes->size > 0 ? TF_OK : tfc_fail(status, TF_INVALID_ARGUMENT, "%s is empty, or is not a GraphDef", path);
}

TF_Code tfc_read_meta_graph_file(const tfc_files *files, const char *path, tfc_region *region, tfc_bytes *bytes,
                                 TF_Status *status) {
    return read_either_form(files, path, &tfc__meta_graph_def__descriptor, region, bytes, status);
}

/* *path is NULL if the folder has neither file. */
static TF_Code find_in(const tfc_files *files, const char *folder, tfc_region *region, const char **path,
                       TF_Status *status) {
    for (size_t i = 0; i < TFC_COUNT_OF(file_names); i++) {
        *path = tfc_join_path(region, folder, file_names[i]);
        if (!*path)
            return tfc_out_of_memory(status);
        if (tfc_path_kind_of(files, *path) == TFC_PATH_FILE)
            return TF_OK;
    }
    *path = NULL;
    return TF_OK;
}

static const char *explain_file(const char *path, tfc_region *region, TF_Status *status) {
    if (tfc_names_saved_model_file(path))
        return "give the folder that holds this file";
    const tfc_file *file;
    tfc_bytes start;
    const char *advice = NULL;
    if (tfc_file_open(NULL, path, region, &file, status) == TF_OK &&
        tfc_file_view(file, 0, TFC_MIN(file->size, TFC_TELLING_BYTES), region, &start, status) == TF_OK)
        advice = tfc_explain_mistaken_file(start);
    return advice ? advice : "this is a file, not a folder. For a frozen graph, use TF_GraphImportGraphDef";
}

static const char *explain_absence(const tfc_files *files, const char *folder, tfc_region *region, TF_Status *status) {
    if (files && files->in_memory)
        return "none of the files is named saved_model.pb or saved_model.pbtxt";
    tfc_path_kind kind = tfc_path_kind_of(files, folder);
    if (kind != TFC_PATH_FOLDER)
        return kind == TFC_PATH_FILE ? explain_file(folder, region, status)
                                     : "the folder does not exist, or cannot be reached";
    tfc_model_location inner;
    if (tfc_locate_model(NULL, folder, region, &inner, status) == TF_OK && inner.form == TFC_SAVED_MODEL)
        return tfc_region_printf(region, "but there is one in %s", inner.folder);
    const char *chunked = tfc_join_path(region, folder, "saved_model.cpb");
    if (chunked && tfc_path_kind_of(files, chunked) == TFC_PATH_FILE)
        return "saved_model.cpb, the form for graphs over 2 GiB, is not supported";
    return "the folder has neither saved_model.pb nor saved_model.pbtxt";
}

TF_Code tfc_read_saved_model_file(const tfc_files *files, const char *folder, tfc_region *region, tfc_bytes *bytes,
                                  TF_Status *status) {
    const char *path;
    TFC_TRY(find_in(files, folder, region, &path, status));
    if (path && read_either_form(files, path, &tfc__saved_model__descriptor, region, bytes, status) != TF_OK)
        return tfc_recode_damage(status);
    if (path)
        return TF_OK;
    const char *reason = explain_absence(files, folder, region, status);
    return reason ? tfc_fail(status, TF_NOT_FOUND, "No SavedModel at '%s': %s", folder, reason)
                  : tfc_out_of_memory(status);
}
