/* Finding and reading the file that holds a model's graph, in binary or text form. */
#pragma once

#include "format/file.h"

/* Each gives the binary form, in `region`, or an error that says what the path holds instead. */
TFC_NODISCARD TF_Code tfc_read_saved_model_file(const tfc_files *files, const char *folder, tfc_region *region,
                                                tfc_bytes *bytes, TF_Status *status);
TFC_NODISCARD TF_Code tfc_read_graph_def_file(const tfc_files *files, const char *path, tfc_region *region,
                                              tfc_bytes *bytes, TF_Status *status);
TFC_NODISCARD TF_Code tfc_read_meta_graph_file(const tfc_files *files, const char *path, tfc_region *region,
                                               tfc_bytes *bytes, TF_Status *status);

/* Whether the last part of `path` is saved_model.pb or saved_model.pbtxt. */
bool tfc_names_saved_model_file(const char *path);
