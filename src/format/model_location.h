/* Finding the model that a path stands for, among the forms in which people keep one. */
#pragma once

#include "format/file.h"

typedef enum tfc_model_form {
    TFC_SAVED_MODEL,
    TFC_GRAPH_DEF,
    TFC_TRAINING_CHECKPOINT, /* TensorFlow 1's: a MetaGraphDef, with the variables beside it. */
    TFC_ARCHIVE,
} tfc_model_form;

typedef struct tfc_model_location {
    tfc_model_form form;
    const char *folder;     /* The SavedModel, or else the one that holds `file`. */
    const char *file;       /* Of the other forms: the graph, or the archive. */
    const char *checkpoint; /* The prefix of a training checkpoint. */
} tfc_model_location;

/* `path` is a folder, a file or a checkpoint's prefix. The result is in `region`. Where there is no model, or more than
 * one, the error says what is there instead. */
TFC_NODISCARD TF_Code tfc_locate_model(const tfc_files *files, const char *path, tfc_region *region,
                                       tfc_model_location *out, TF_Status *status);
