/* All of the library's file access. A model may have its files in memory, or be confined to its folder. */
#pragma once

#include <stdint.h>

#include "base/memory/region.h"
#include "base/status.h"
#include "tfc/tfc.h"

/* What a model can reach. NULL or all zeros is the whole file system. Otherwise nothing can be written. */
typedef struct tfc_files {
    bool in_memory; /* Only these files exist. */
    const tfc_model_file *memory_files;
    size_t memory_file_count;
    const char *folder; /* If set, only files below it can be read. From tfc_resolve_path. */
} tfc_files;

static inline bool tfc_is_restricted(const tfc_files *files) {
    return files && (files->in_memory || files->folder);
}

/* A model's confinement is for its ops. The file of its graph is the caller's choice. */
static inline const tfc_files *tfc_unconfined(const tfc_files *files) {
    return files && files->in_memory ? files : NULL;
}

/* For what a function of base/os/file_system.h returns. */
TFC_NODISCARD static inline TF_Code tfc_check_errno(const char *path, int error, TF_Status *status) {
    return error ? tfc_fail_with_errno(path, error, status) : TF_OK;
}

typedef enum tfc_path_kind { TFC_PATH_MISSING, TFC_PATH_FILE, TFC_PATH_FOLDER } tfc_path_kind;

tfc_path_kind tfc_path_kind_of(const tfc_files *files, const char *path);
/* NULL means no memory. An empty `folder` leaves `name` as it is. */
TFC_NODISCARD char *tfc_join_path(tfc_region *region, const char *folder, const char *name);
/* Up to the last slash. */
TFC_NODISCARD char *tfc_folder_of(tfc_region *region, const char *path);
/* What follows the last slash. */
const char *tfc_name_of(const char *path);
/* The path in a name that may be a file:// URI. Other schemes are TF_UNIMPLEMENTED. */
TFC_NODISCARD TF_Code tfc_local_path(const char *name, const char **path, TF_Status *status);
/* The same for a name as a tensor holds it, which may not contain a NUL. */
TFC_NODISCARD TF_Code tfc_path_from_bytes(tfc_region *region, tfc_bytes bytes, const char **path, TF_Status *status);
/* The absolute path, without links. */
TFC_NODISCARD TF_Code tfc_resolve_path(tfc_region *region, const char *path, const char **resolved, TF_Status *status);

typedef struct tfc_paths {
    const char **items;
    size_t count;
} tfc_paths;

/* The paths that match some shell patterns, sorted by their bytes. Wildcards match a leading dot too. */
TFC_NODISCARD TF_Code tfc_match_paths(const tfc_files *files, tfc_paths patterns, tfc_region *region, tfc_paths *paths,
                                      TF_Status *status);

/* The sorted paths in a folder, but for hidden ones. It is for finding a model, and so ignores confinement. */
TFC_NODISCARD TF_Code tfc_list_folder(const tfc_files *files, const char *folder, tfc_region *region, tfc_paths *paths,
                                      TF_Status *status);
/* The rest of `path` if it is somewhere below `folder`, and otherwise NULL. Everything is below "". */
const char *tfc_path_below(const char *folder, const char *path);

/* A file open for reading, which threads may share. It is closed when its region ends. */
typedef struct tfc_file {
    const char *path;
    uint64_t size;
    int descriptor; /* -1 for a file in memory. */
    const char *memory;
} tfc_file;

TFC_NODISCARD TF_Code tfc_file_open(const tfc_files *files, const char *path, tfc_region *region, const tfc_file **file,
                                    TF_Status *status);
/* Reading past the end is TF_OUT_OF_RANGE. */
TFC_NODISCARD TF_Code tfc_file_check_range(const tfc_file *file, uint64_t offset, uint64_t size, TF_Status *status);
TFC_NODISCARD TF_Code tfc_file_read(const tfc_file *file, uint64_t offset, size_t size, void *out, TF_Status *status);
/* The same into `region`. The range is checked before anything is allocated, and a file in memory is not copied. */
TFC_NODISCARD TF_Code tfc_file_view(const tfc_file *file, uint64_t offset, uint64_t size, tfc_region *region,
                                    tfc_bytes *bytes, TF_Status *status);
/* A whole file, valid until `region` ends. It is not followed by a NUL. */
TFC_NODISCARD TF_Code tfc_read_file(const tfc_files *files, const char *path, tfc_region *region, tfc_bytes *contents,
                                    TF_Status *status);

/* Everything that writes creates the missing folders of its path. */

/* Each writes into the file itself, which keeps its mode, owner and other names. */
TFC_NODISCARD TF_Code tfc_write_file(const tfc_files *files, const char *path, tfc_bytes contents, TF_Status *status);
TFC_NODISCARD TF_Code tfc_append_file(const tfc_files *files, const char *path, tfc_bytes contents, TF_Status *status);

/* A file being written under a temporary name. If its region ends before it is published, it is removed. */
typedef struct tfc_draft tfc_draft;

TFC_NODISCARD TF_Code tfc_draft_begin(const tfc_files *files, const char *path, tfc_region *region, tfc_draft **draft,
                                      TF_Status *status);
TFC_NODISCARD TF_Code tfc_draft_append(tfc_draft *draft, const void *data, size_t size, TF_Status *status);
/* Returns when the contents are on the disk. */
TFC_NODISCARD TF_Code tfc_draft_finish(tfc_draft *draft, TF_Status *status);
/* A finished draft with the contents of another file. Where the file system allows, no byte is copied. */
TFC_NODISCARD TF_Code tfc_draft_copy(const tfc_files *files, const char *source, const char *path, tfc_region *region,
                                     tfc_draft **draft, TF_Status *status);
/* Where it is until it is published. */
const char *tfc_draft_location(const tfc_draft *draft);
/* Replaces whatever is at the path with a finished draft, in one step, and returns when that is on the disk. It
 * allocates nothing. */
TFC_NODISCARD TF_Code tfc_draft_publish(tfc_draft *draft, TF_Status *status);
/* Begins, appends, finishes and publishes. */
TFC_NODISCARD TF_Code tfc_replace_file(const tfc_files *files, const char *path, tfc_bytes contents, TF_Status *status);

/* Each does nothing if it cannot. */
void tfc_remove_file(const tfc_files *files, const char *path);
void tfc_remove_empty_folder(const tfc_files *files, const char *path);
