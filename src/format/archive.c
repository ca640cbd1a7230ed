/* Archives, through libarchive. */
#include "format/archive.h"

#include "base/limits.h"
#include "base/os/c_locale.h"
#include "base/os/dynamic_library.h"
#include "format/mistaken_file.h"

bool tfc_starts_as_archive(tfc_bytes start) {
    return tfc_is_zip(start) || tfc_is_gzip(start) || tfc_is_tar(start);
}

void tfc_archive_keep_only(tfc_archive *archive, const char *prefix) {
    size_t kept = 0;
    for (size_t i = 0; i < archive->count; i++) {
        if (strncmp(archive->items[i].name, prefix, strlen(prefix)) == 0)
            archive->items[kept++] = archive->items[i];
        else
            tfc_free((void *)archive->items[i].name);
    }
    archive->count = kept;
}

void tfc_archive_free(tfc_archive *archive) {
    for (size_t i = 0; i < archive->count; i++)
        tfc_free((void *)archive->items[i].name);
    tfc_vector_free(archive);
}

#ifdef TFC_WITHOUT_ARCHIVE

TF_Code tfc_archive_read(const tfc_files *files, const char *path, tfc_archive *archive, TF_Status *status) {
    (void)files;
    (void)archive;
    return tfc_fail(status, TF_UNIMPLEMENTED,
                    "%s: this is an archive, and libtfc was built without libarchive. Unpack it", path);
}

#else

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <stdio.h>

#include "base/checked.h"

enum { CHUNK_SIZE = 1 << 16 };

// clang-format off
#define FUNCTIONS(F) \
    F(archive_read_new) F(archive_read_free) F(archive_read_support_filter_gzip) F(archive_read_support_format_tar) \
    F(archive_read_support_format_zip_seekable) F(archive_read_set_seek_callback) F(archive_read_open) \
    F(archive_read_next_header) F(archive_read_data) F(archive_errno) F(archive_error_string) \
    F(archive_entry_pathname) F(archive_entry_hardlink) F(archive_entry_filetype) F(archive_entry_size)
// clang-format on

TFC_OPTIONAL_LIBRARY(FUNCTIONS, .sonames = TFC_ARCHIVE_NAMES, .package = "libarchive13");

typedef struct reader {
    tfc_region region;
    struct archive *handle;
    const tfc_file *file;
    uint64_t position;
    char *chunk;
    tfc_archive *archive;
    TF_Status *status;
} reader;

static la_ssize_t read_chunk(struct archive *handle, void *context, const void **chunk) {
    (void)handle;
    reader *r = context;
    const size_t size = (size_t)TFC_MIN(r->file->size - r->position, CHUNK_SIZE);
    if (tfc_file_read(r->file, r->position, size, r->chunk, r->status) != TF_OK)
        return ARCHIVE_FATAL;
    r->position += size;
    *chunk = r->chunk;
    return (la_ssize_t)size;
}

static la_int64_t seek(struct archive *handle, void *context, la_int64_t offset, int whence) {
    (void)handle;
    reader *r = context;
    const uint64_t origin = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? r->position : r->file->size;
    const uint64_t position = origin + (uint64_t)offset;
    if (position > r->file->size)
        return ARCHIVE_FATAL;
    r->position = position;
    return (la_int64_t)position;
}

static TF_Code refuse(const reader *r) {
    if (r->status->code != TF_OK) /* The file itself could not be read. */
        return r->status->code;
    if (lib.archive_errno(r->handle) == ENOMEM)
        return tfc_out_of_memory(r->status);
    const char *reason = lib.archive_error_string(r->handle);
    return tfc_fail(r->status, TF_DATA_LOSS, "this is not a whole .zip, .tar or .tar.gz: %s",
                    reason ? reason : "it is cut short");
}

static void close_handle(void *handle) {
    (void)lib.archive_read_free(handle);
}

static TF_Code open_handle(reader *r) {
    r->chunk = tfc_region_buffer(&r->region, CHUNK_SIZE, 1);
    r->handle = lib.archive_read_new();
    if (!r->handle || !tfc_region_defer(&r->region, close_handle, r->handle) || !r->chunk)
        return tfc_out_of_memory(r->status);
    /* A libarchive without zlib gives a warning here, and would then start the program gzip. */
    if (lib.archive_read_support_filter_gzip(r->handle) != ARCHIVE_OK ||
        lib.archive_read_support_format_tar(r->handle) != ARCHIVE_OK ||
        lib.archive_read_support_format_zip_seekable(r->handle) != ARCHIVE_OK ||
        lib.archive_read_set_seek_callback(r->handle, seek) != ARCHIVE_OK ||
        lib.archive_read_open(r->handle, r, NULL, read_chunk, NULL) != ARCHIVE_OK)
        return refuse(r);
    return TF_OK;
}

static const char *relative_name(const char *name) {
    while (name[0] == '/' || (name[0] == '.' && name[1] == '/'))
        name++;
    return name;
}

/* *data is room for the contents. */
static TF_Code add_file(reader *r, const char *name, uint64_t size, char **data) {
    if (r->archive->count == TFC_MAX_ARCHIVE_FILES)
        return tfc_fail(r->status, TF_INVALID_ARGUMENT, "it has over %d files. Unpack it", TFC_MAX_ARCHIVE_FILES);
    const size_t name_size = strlen(name) + 1;
    size_t total;
    char *memory = tfc_checked_add(size, name_size, &total) ? tfc_malloc(total) : NULL;
    if (!memory || !tfc_vector_push(r->archive, (tfc_model_file){memory, memory + name_size, (size_t)size})) {
        tfc_free(memory);
        return tfc_out_of_memory(r->status);
    }
    for (size_t i = 0; i < name_size; i++)
        memory[i] = (char)(name[i] == '\\' ? '/' : name[i]); /* Some programs for Windows write its separator. */
    *data = memory + name_size;
    return TF_OK;
}

/* tar stores a file with several names once. */
static TF_Code add_link(reader *r, const char *name, const char *target) {
    for (size_t i = r->archive->count; i-- > 0;) {
        const tfc_model_file original = r->archive->items[i];
        if (strcmp(original.name, target) != 0)
            continue;
        char *data;
        TFC_TRY(add_file(r, name, original.size, &data));
        tfc_copy(data, original.data, original.size);
        break;
    }
    return TF_OK;
}

/* It reads on to the entry's end, which is where a zip's checksum is compared. */
static TF_Code read_contents(const reader *r, char *data, size_t size) {
    while (size > 0) {
        const la_ssize_t got = lib.archive_read_data(r->handle, data, TFC_MIN(size, CHUNK_SIZE));
        if (got <= 0)
            return refuse(r);
        data += got;
        size -= (size_t)got;
    }
    return lib.archive_read_data(r->handle, &(char){0}, 1) == 0 ? TF_OK : refuse(r);
}

static TF_Code read_entry(reader *r, struct archive_entry *entry) {
    const char *name = lib.archive_entry_pathname(entry), *target = lib.archive_entry_hardlink(entry);
    if (!name)
        return refuse(r);
    name = relative_name(name);
    if (strncmp(tfc_name_of(name), "._", 2) == 0) /* The attributes that macOS keeps of another file. */
        return TF_OK;
    if (target)
        return add_link(r, name, relative_name(target));
    if (lib.archive_entry_filetype(entry) != AE_IFREG)
        return TF_OK;
    const uint64_t size = (uint64_t)lib.archive_entry_size(entry);
    char *data;
    TFC_TRY(add_file(r, name, size, &data));
    return read_contents(r, data, (size_t)size);
}

static TF_Code read_entries(reader *r) {
    TFC_TRY(open_handle(r));
    for (;;) {
        struct archive_entry *entry;
        const int result = lib.archive_read_next_header(r->handle, &entry);
        if (result == ARCHIVE_EOF)
            return TF_OK;
        if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
            return refuse(r);
        TFC_TRY(read_entry(r, entry));
    }
}

TF_Code tfc_archive_read(const tfc_files *files, const char *path, tfc_archive *archive, TF_Status *status) {
    if (tfc_dynamic_library_load(&library, status) != TF_OK)
        return tfc_add_context(status, "%s: this is an archive, which could be unpacked instead", path);
    reader r = {.archive = archive, .status = status};
    /* libarchive gives names in the thread's encoding, and none for a name that it cannot spell there. */
    tfc_locale host = tfc_utf8_locale_enter();
    TF_Code code = tfc_file_open(files, path, &r.region, &r.file, status);
    if (code == TF_OK && read_entries(&r) != TF_OK)
        code = tfc_add_context(status, "%s", path);
    tfc_region_free(&r.region);
    tfc_utf8_locale_leave(host);
    return code;
}

#endif
