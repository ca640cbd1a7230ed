/* Writing files, in place or through a draft. */
#include "base/os/clock.h"
#include "base/os/environment.h"
#include "base/os/file_system.h"
#include "format/file.h"

enum { COPIED_CHUNK = 1 << 20 };

struct tfc_draft {
    const char *path, *temporary;
    int descriptor; /* -1 unless it is being written. */
};

/* A failure to make a folder is left for the creation of the file to report. */
static TF_Code prepare_to_write(const tfc_files *files, const char *path, TF_Status *status) {
    if (tfc_is_restricted(files))
        return tfc_fail(status, TF_PERMISSION_DENIED, "%s: this model may not write files", path);
    char folder[TFC_MAX_PATH];
    for (size_t i = 0; path[i] && i < sizeof folder; i++) {
        folder[i] = '\0';
        if (tfc_fs_is_separator(path[i]) && tfc_fs_make_folder(folder) == 0)
            TFC_TRY(tfc_check_errno(folder, tfc_fs_sync_name(folder), status));
        folder[i] = path[i];
    }
    return TF_OK;
}

static TF_Code write_in_place(const tfc_files *files, const char *path, tfc_fs_mode mode, tfc_bytes contents,
                              TF_Status *status) {
    int descriptor;
    TFC_TRY(prepare_to_write(files, path, status));
    TFC_TRY(tfc_check_errno(path, tfc_fs_open(path, mode, &descriptor), status));
    const int write_error = tfc_fs_write(descriptor, contents.data, contents.size);
    const int close_error = tfc_fs_close(descriptor);
    return tfc_check_errno(path, write_error ? write_error : close_error, status);
}

TF_Code tfc_write_file(const tfc_files *files, const char *path, tfc_bytes contents, TF_Status *status) {
    return write_in_place(files, path, TFC_FS_OVERWRITE, contents, status);
}

TF_Code tfc_append_file(const tfc_files *files, const char *path, tfc_bytes contents, TF_Status *status) {
    return write_in_place(files, path, TFC_FS_APPEND, contents, status);
}

/* Even after it is published: renaming a file to another of its own names leaves both. */
static void discard_draft(void *object) {
    tfc_draft *draft = object;
    if (draft->descriptor >= 0)
        (void)tfc_fs_close(draft->descriptor);
    (void)tfc_fs_remove_file(draft->temporary);
}

/* The temporary name has nothing of the real one, which may be as long as a name can be. */
static TF_Code name_draft(const tfc_files *files, const char *path, tfc_region *region, tfc_draft **draft,
                          TF_Status *status) {
    TFC_TRY(prepare_to_write(files, path, status));
    uint64_t number;
    if (!tfc_get_entropy(&number, sizeof number))
        number = (uint64_t)tfc_nanoseconds();
    const tfc_draft named = {tfc_region_strdup(region, path),
                             tfc_region_printf(region, "%.*stfc.temp%016llx", (int)(tfc_fs_last_part(path) - path),
                                               path, (unsigned long long)number),
                             .descriptor = -1};
    *draft = tfc_region_copy(region, &named, sizeof named);
    const bool is_made = *draft && named.path && named.temporary && tfc_region_defer(region, discard_draft, *draft);
    return is_made ? TF_OK : tfc_out_of_memory(status);
}

static TF_Code create(tfc_draft *draft, TF_Status *status) {
    return tfc_check_errno(draft->path, tfc_fs_open(draft->temporary, TFC_FS_CREATE, &draft->descriptor), status);
}

TF_Code tfc_draft_begin(const tfc_files *files, const char *path, tfc_region *region, tfc_draft **draft,
                        TF_Status *status) {
    TFC_TRY(name_draft(files, path, region, draft, status));
    return create(*draft, status);
}

TF_Code tfc_draft_append(tfc_draft *draft, const void *data, size_t size, TF_Status *status) {
    return tfc_check_errno(draft->path, tfc_fs_write(draft->descriptor, data, size), status);
}

TF_Code tfc_draft_finish(tfc_draft *draft, TF_Status *status) {
    TFC_TRY(tfc_check_errno(draft->path, tfc_fs_sync(draft->descriptor), status));
    const int error = tfc_fs_close(draft->descriptor);
    draft->descriptor = -1;
    return tfc_check_errno(draft->path, error, status);
}

static TF_Code copy_bytes(const char *source, tfc_draft *draft, tfc_region *scratch, TF_Status *status) {
    const tfc_file *file;
    TFC_TRY(tfc_file_open(NULL, source, scratch, &file, status));
    void *chunk = tfc_region_buffer(scratch, (size_t)TFC_MIN(file->size, COPIED_CHUNK), 1);
    if (!chunk)
        return tfc_out_of_memory(status);
    TFC_TRY(create(draft, status));
    for (uint64_t done = 0; done < file->size; done += COPIED_CHUNK) {
        const size_t size = (size_t)TFC_MIN(file->size - done, COPIED_CHUNK);
        TFC_TRY(tfc_file_read(file, done, size, chunk, status));
        TFC_TRY(tfc_draft_append(draft, chunk, size, status));
    }
    return tfc_draft_finish(draft, status);
}

TF_Code tfc_draft_copy(const tfc_files *files, const char *source, const char *path, tfc_region *region,
                       tfc_draft **draft, TF_Status *status) {
    TFC_TRY(name_draft(files, path, region, draft, status));
    if (tfc_fs_link(source, (*draft)->temporary) == 0)
        return TF_OK;
    tfc_region scratch = {0};
    const TF_Code code = copy_bytes(source, *draft, &scratch, status);
    tfc_region_free(&scratch);
    return code;
}

const char *tfc_draft_location(const tfc_draft *draft) {
    return draft->temporary;
}

TF_Code tfc_draft_publish(tfc_draft *draft, TF_Status *status) {
    TFC_TRY(tfc_check_errno(draft->path, tfc_fs_rename(draft->temporary, draft->path), status));
    return tfc_check_errno(draft->path, tfc_fs_sync_name(draft->path), status);
}

static TF_Code write_draft(const tfc_files *files, const char *path, tfc_bytes contents, tfc_region *region,
                           TF_Status *status) {
    tfc_draft *draft;
    TFC_TRY(tfc_draft_begin(files, path, region, &draft, status));
    TFC_TRY(tfc_draft_append(draft, contents.data, contents.size, status));
    TFC_TRY(tfc_draft_finish(draft, status));
    return tfc_draft_publish(draft, status);
}

TF_Code tfc_replace_file(const tfc_files *files, const char *path, tfc_bytes contents, TF_Status *status) {
    const tfc_fs_kind kind = tfc_fs_kind_of(path);
    if (kind == TFC_FS_DEVICE || kind == TFC_FS_PIPE) /* A rename would remove it. */
        return tfc_write_file(files, path, contents, status);
    tfc_region region = {0};
    const TF_Code code = write_draft(files, path, contents, &region, status);
    tfc_region_free(&region);
    return code;
}

void tfc_remove_file(const tfc_files *files, const char *path) {
    if (!tfc_is_restricted(files))
        (void)tfc_fs_remove_file(path);
}

void tfc_remove_empty_folder(const tfc_files *files, const char *path) {
    if (!tfc_is_restricted(files))
        (void)tfc_fs_remove_folder(path);
}
