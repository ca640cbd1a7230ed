/* The system's files and folders. Ops and formats use them through format/file.h. Paths are UTF-8. A function that
 * returns an int gives 0 or an errno value. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { TFC_MAX_PATH = 4096 }; /* With its NUL. */

/* What divides the parts of a path, and what is special in a part of a pattern. */
#ifdef _WIN32
#define TFC_FS_SEPARATORS "/\\"
#define TFC_FS_WILDCARDS "*?["
#else
#define TFC_FS_SEPARATORS "/"
#define TFC_FS_WILDCARDS "*?[\\"
#endif

static inline bool tfc_fs_is_separator(char c) {
    return c != '\0' && strchr(TFC_FS_SEPARATORS, c);
}

/* What follows the last separator, or all of a path that has none. */
static inline const char *tfc_fs_last_part(const char *path) {
    const char *part = path + strlen(path);
    while (part > path && !tfc_fs_is_separator(part[-1]))
        part--;
    return part;
}

typedef enum tfc_fs_kind { TFC_FS_MISSING, TFC_FS_FILE, TFC_FS_FOLDER, TFC_FS_PIPE, TFC_FS_DEVICE } tfc_fs_kind;

/* Of what any links lead to. */
tfc_fs_kind tfc_fs_kind_of(const char *path);
/* The absolute path, without links. */
int tfc_fs_resolve(const char *path, char resolved[TFC_MAX_PATH]);

typedef enum tfc_fs_mode {
    TFC_FS_READ,
    TFC_FS_CREATE,    /* Fails if the path is taken. */
    TFC_FS_OVERWRITE, /* This and the next create the file if need be. */
    TFC_FS_APPEND,
} tfc_fs_mode;

/* Programs that the host starts do not inherit the descriptor. It is -1 on failure. */
int tfc_fs_open(const char *path, tfc_fs_mode mode, int *descriptor);
int tfc_fs_describe(int descriptor, tfc_fs_kind *kind, uint64_t *size);
/* *got is less than `size` only at the end of the file. Threads may share the descriptor. */
int tfc_fs_read(int descriptor, uint64_t offset, size_t size, void *out, size_t *got);
int tfc_fs_write(int descriptor, const void *data, size_t size);
/* Returns when what was written is on the disk. */
int tfc_fs_sync(int descriptor);
int tfc_fs_close(int descriptor);

/* Replaces any file at `to`, in one step. */
int tfc_fs_rename(const char *from, const char *to);
/* Gives a file a second name. Not every file system can. */
int tfc_fs_link(const char *from, const char *to);
int tfc_fs_remove_file(const char *path);
int tfc_fs_make_folder(const char *path);
int tfc_fs_remove_folder(const char *path);
/* Returns when the names in the folder that holds `path` are on the disk. */
int tfc_fs_sync_name(const char *path);

/* Calls `visit` for each name but . and .. that matches a shell pattern, in which a dot is nothing special, until it
 * returns false. A folder that cannot be read has none. Returns whether it got to the end. */
bool tfc_fs_list(const char *folder, const char *pattern, bool (*visit)(void *context, const char *name),
                 void *context);
