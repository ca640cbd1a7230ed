/* Files on the disk and in memory. */
#include "format/file.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os/clock.h"
#include "base/text.h"

static bool is_in_memory(const tfc_files *files) {
    return files && files->in_memory;
}

static bool is_restricted(const tfc_files *files) {
    return files && (files->in_memory || files->folder);
}

static const tfc_model_file *find_in_memory(const tfc_files *files, const char *path) {
    for (size_t i = 0; i < files->memory_file_count; i++)
        if (strcmp(files->memory_files[i].name, path) == 0)
            return &files->memory_files[i];
    return NULL;
}

tfc_path_kind tfc_path_kind_of(const tfc_files *files, const char *path) {
    if (is_in_memory(files))
        return find_in_memory(files, path) ? TFC_PATH_FILE : TFC_PATH_MISSING;
    struct stat info;
    if (stat(path, &info) != 0)
        return TFC_PATH_MISSING;
    return S_ISDIR(info.st_mode) ? TFC_PATH_FOLDER : TFC_PATH_FILE;
}

char *tfc_join_path(tfc_region *region, const char *folder, const char *name) {
    size_t length = strlen(folder);
    return tfc_region_printf(region, "%s%s%s", folder, length == 0 || folder[length - 1] == '/' ? "" : "/", name);
}

char *tfc_folder_of(tfc_region *region, const char *path) {
    const char *slash = strrchr(path, '/');
    return tfc_region_copy(region, path, slash ? (size_t)(slash - path) + (slash == path) : 0);
}

TF_Code tfc_local_path(const char *name, const char **path, TF_Status *status) {
    *path = name;
    const size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789");
    if (length == 0 || strncmp(name + length, "://", 3) != 0)
        return TF_OK;
    if (!tfc_bytes_equal((tfc_bytes){name, length}, tfc_bytes_of("file")))
        return tfc_fail(status, TF_UNIMPLEMENTED, "%s: libtfc has only local files, and no scheme '%.*s'", name,
                        (int)length, name);
    const char *host = name + length + 3;
    *path = host + strcspn(host, "/");
    return TF_OK;
}

TF_Code tfc_path_from_bytes(tfc_region *region, tfc_bytes bytes, const char **path, TF_Status *status) {
    *path = tfc_region_copy(region, bytes.data, bytes.size);
    if (!*path)
        return tfc_out_of_memory(status);
    if (strlen(*path) != bytes.size)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "The path that starts with '%s' holds a NUL", *path);
    return tfc_local_path(*path, path, status);
}

TF_Code tfc_resolve_path(tfc_region *region, const char *path, const char **resolved, TF_Status *status) {
    char *buffer = tfc_region_buffer(region, PATH_MAX, 1);
    if (!buffer)
        return tfc_out_of_memory(status);
    *resolved = realpath(*path ? path : ".", buffer);
    return *resolved ? TF_OK : tfc_fail_with_errno(path, errno, status);
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool copy_paths(const glob_t *found, tfc_region *region, tfc_paths *paths) {
    *paths = (tfc_paths){tfc_region_new(region, const char *, found->gl_pathc), found->gl_pathc};
    if (!paths->items)
        return false;
    for (size_t i = 0; i < found->gl_pathc; i++) {
        paths->items[i] = tfc_region_strdup(region, found->gl_pathv[i]);
        if (!paths->items[i])
            return false;
    }
    qsort(paths->items, paths->count, sizeof *paths->items, compare_paths);
    return true;
}

TF_Code tfc_match_paths(const tfc_files *files, tfc_paths patterns, tfc_region *region, tfc_paths *paths,
                        TF_Status *status) {
    if (is_restricted(files))
        return tfc_fail(status, TF_PERMISSION_DENIED, "this model may not search for files");
    glob_t found = {0};
    bool copied = true;
    for (size_t i = 0; copied && i < patterns.count; i++)
        copied = glob(patterns.items[i], GLOB_NOSORT | GLOB_APPEND, NULL, &found) != GLOB_NOSPACE;
    copied = copied && copy_paths(&found, region, paths);
    globfree(&found);
    return copied ? TF_OK : tfc_out_of_memory(status);
}

/* Replaces `path` with one that has no links, if the model is confined. */
static TF_Code confine(const tfc_files *files, const char **path, tfc_region *region, TF_Status *status) {
    if (!files || !files->folder)
        return TF_OK;
    const char *resolved;
    TFC_TRY(tfc_resolve_path(region, *path, &resolved, status));
    size_t length = strlen(files->folder);
    if (strncmp(resolved, files->folder, length) != 0 || (length > 1 && resolved[length] != '/'))
        return tfc_fail(status, TF_PERMISSION_DENIED, "%s: the model is confined to %s, and this file is outside it",
                        *path, files->folder);
    *path = resolved;
    return TF_OK;
}

static void close_file(void *file) {
    (void)close(((tfc_file *)file)->descriptor);
}

static TF_Code open_on_disk(const tfc_files *files, tfc_file *file, tfc_region *region, TF_Status *status) {
    const char *path = file->path;
    TFC_TRY(confine(files, &path, region, status));
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* Opening a pipe would otherwise wait. */
    if (file->descriptor < 0)
        return tfc_fail_with_errno(file->path, errno, status);
    if (!tfc_region_defer(region, close_file, file))
        return tfc_out_of_memory(status);
    struct stat info;
    if (fstat(file->descriptor, &info) != 0)
        return tfc_fail_with_errno(file->path, errno, status);
    if (S_ISDIR(info.st_mode))
        return tfc_fail_with_errno(file->path, EISDIR, status);
    if (S_ISFIFO(info.st_mode))
        return tfc_fail(status, TF_FAILED_PRECONDITION, "%s: is a pipe, not a file", file->path);
    file->size = (uint64_t)info.st_size;
    return TF_OK;
}

TF_Code tfc_file_open(const tfc_files *files, const char *path, tfc_region *region, const tfc_file **file,
                      TF_Status *status) {
    tfc_file *opened = tfc_region_new(region, tfc_file, 1);
    const char *copy = tfc_region_strdup(region, path);
    if (!opened || !copy)
        return tfc_out_of_memory(status);
    *opened = (tfc_file){.path = copy, .descriptor = -1};
    *file = opened;
    if (!is_in_memory(files))
        return open_on_disk(files, opened, region, status);
    const tfc_model_file *found = find_in_memory(files, path);
    if (!found)
        return tfc_fail(status, TF_NOT_FOUND, "%s: not among the files that were given in memory", path);
    opened->memory = found->data ? found->data : "";
    opened->size = found->size;
    return TF_OK;
}

TF_Code tfc_file_check_range(const tfc_file *file, uint64_t offset, uint64_t size, TF_Status *status) {
    if (offset <= file->size && size <= file->size - offset && size == (size_t)size)
        return TF_OK;
    return tfc_fail(status, TF_OUT_OF_RANGE, "%s is cut short: it has %llu bytes, and %llu are needed at offset %llu",
                    file->path, (unsigned long long)file->size, (unsigned long long)size, (unsigned long long)offset);
}

TF_Code tfc_file_read(const tfc_file *file, uint64_t offset, size_t size, void *out, TF_Status *status) {
    TFC_TRY(tfc_file_check_range(file, offset, size, status));
    if (file->memory) {
        tfc_copy(out, file->memory + offset, size);
        return TF_OK;
    }
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(file->descriptor, (char *)out + done, size - done, (off_t)(offset + done));
        if (got == 0)
            return tfc_fail(status, TF_OUT_OF_RANGE, "%s became shorter while it was being read", file->path);
        if (got > 0)
            done += (size_t)got;
        else if (errno != EINTR)
            return tfc_fail_with_errno(file->path, errno, status);
    }
    return TF_OK;
}

TF_Code tfc_file_view(const tfc_file *file, uint64_t offset, uint64_t size, tfc_region *region, tfc_bytes *bytes,
                      TF_Status *status) {
    TFC_TRY(tfc_file_check_range(file, offset, size, status));
    if (file->memory) {
        *bytes = (tfc_bytes){file->memory + offset, (size_t)size};
        return TF_OK;
    }
    char *buffer = tfc_region_buffer(region, (size_t)size, 1);
    if (!buffer)
        return tfc_out_of_memory(status);
    *bytes = (tfc_bytes){buffer, (size_t)size};
    return tfc_file_read(file, offset, (size_t)size, buffer, status);
}

TF_Code tfc_read_file(const tfc_files *files, const char *path, tfc_region *region, tfc_bytes *contents,
                      TF_Status *status) {
    tfc_region while_open = {0};
    const tfc_file *file;
    TF_Code code = tfc_file_open(files, path, &while_open, &file, status);
    if (code == TF_OK)
        code = tfc_file_view(file, 0, file->size, region, contents, status);
    tfc_region_free(&while_open);
    return code;
}

struct tfc_draft {
    const char *path;
    const char *temporary; /* NULL once published. */
    int descriptor;        /* -1 once finished. */
};

static TF_Code require_writing(const tfc_files *files, const char *path, TF_Status *status) {
    return is_restricted(files) ? tfc_fail(status, TF_PERMISSION_DENIED, "%s: this model may not write files", path)
                                : TF_OK;
}

/* Failures are left for the creation of the file to report. */
static void make_folders(char *path) {
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        (void)mkdir(path, 0777);
        *slash = '/';
    }
}

static void discard_draft(void *object) {
    tfc_draft *draft = object;
    if (draft->descriptor >= 0)
        (void)close(draft->descriptor);
    if (draft->temporary)
        (void)unlink(draft->temporary);
}

TF_Code tfc_draft_begin(const tfc_files *files, const char *path, tfc_region *region, tfc_draft **draft,
                        TF_Status *status) {
    TFC_TRY(require_writing(files, path, status));
    tfc_draft *begun = tfc_region_new(region, tfc_draft, 1);
    const char *copy = tfc_region_strdup(region, path);
    char *temporary =
        tfc_region_printf(region, "%s.temp%x-%llx", path, (unsigned)gettid(), (unsigned long long)tfc_nanoseconds());
    if (!begun || !copy || !temporary)
        return tfc_out_of_memory(status);
    make_folders(temporary);
    *begun = (tfc_draft){copy, temporary, open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)};
    if (begun->descriptor < 0)
        return tfc_fail_with_errno(path, errno, status);
    *draft = begun;
    return tfc_region_defer(region, discard_draft, begun) ? TF_OK : tfc_out_of_memory(status);
}

TF_Code tfc_draft_append(tfc_draft *draft, const void *data, size_t size, TF_Status *status) {
    for (size_t done = 0; done < size;) {
        ssize_t written = write(draft->descriptor, (const char *)data + done, size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            return tfc_fail_with_errno(draft->path, errno, status);
    }
    return TF_OK;
}

TF_Code tfc_draft_finish(tfc_draft *draft, TF_Status *status) {
    if (fdatasync(draft->descriptor) != 0)
        return tfc_fail_with_errno(draft->path, errno, status);
    int closed = close(draft->descriptor);
    draft->descriptor = -1;
    return closed == 0 ? TF_OK : tfc_fail_with_errno(draft->path, errno, status);
}

TF_Code tfc_draft_publish(tfc_draft *draft, TF_Status *status) {
    if (rename(draft->temporary, draft->path) != 0)
        return tfc_fail_with_errno(draft->path, errno, status);
    draft->temporary = NULL;
    return TF_OK;
}

static TF_Code write_draft(const tfc_files *files, const char *path, tfc_bytes contents, tfc_region *region,
                           TF_Status *status) {
    tfc_draft *draft;
    TFC_TRY(tfc_draft_begin(files, path, region, &draft, status));
    // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): no errno value gives TF_OK
    TFC_TRY(tfc_draft_append(draft, contents.data, contents.size, status));
    TFC_TRY(tfc_draft_finish(draft, status));
    return tfc_draft_publish(draft, status);
}

/* Renaming over a link or a device would replace it, where the writer means to reach through it. */
static TF_Code write_in_place(const char *path, tfc_bytes contents, TF_Status *status) {
    tfc_draft target = {.path = path, .descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)};
    if (target.descriptor < 0)
        return tfc_fail_with_errno(path, errno, status);
    TF_Code code = tfc_draft_append(&target, contents.data, contents.size, status);
    discard_draft(&target);
    return code;
}

TF_Code tfc_write_file(const tfc_files *files, const char *path, tfc_bytes contents, TF_Status *status) {
    TFC_TRY(require_writing(files, path, status));
    struct stat info;
    if (lstat(path, &info) == 0 && !S_ISREG(info.st_mode))
        return write_in_place(path, contents, status);
    tfc_region region = {0};
    TF_Code code = write_draft(files, path, contents, &region, status);
    tfc_region_free(&region);
    return code;
}

TF_Code tfc_rename_file(const tfc_files *files, const char *from, const char *to, TF_Status *status) {
    TFC_TRY(require_writing(files, to, status));
    return rename(from, to) == 0 ? TF_OK : tfc_fail_with_errno(from, errno, status);
}

void tfc_remove_file(const tfc_files *files, const char *path) {
    if (!is_restricted(files))
        (void)unlink(path);
}

void tfc_remove_empty_folder(const tfc_files *files, const char *path) {
    if (!is_restricted(files))
        (void)rmdir(path);
}
