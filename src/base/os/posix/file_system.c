/* Files and folders, as POSIX has them. */
#include "base/os/file_system.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/compiler.h"
#include "base/os/c_locale.h"

_Static_assert(PATH_MAX <= TFC_MAX_PATH, "realpath fills PATH_MAX bytes");

enum { LARGEST_TRANSFER = 1 << 30 }; /* macOS refuses more than INT_MAX bytes. */

static int error_of(int result) {
    return result < 0 ? errno : 0;
}

static tfc_fs_kind kind_of(mode_t mode) {
    if (S_ISREG(mode))
        return TFC_FS_FILE;
    if (S_ISDIR(mode))
        return TFC_FS_FOLDER;
    return S_ISFIFO(mode) ? TFC_FS_PIPE : TFC_FS_DEVICE;
}

tfc_fs_kind tfc_fs_kind_of(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 ? kind_of(info.st_mode) : TFC_FS_MISSING;
}

int tfc_fs_resolve(const char *path, char resolved[TFC_MAX_PATH]) {
    return realpath(path, resolved) ? 0 : errno;
}

int tfc_fs_open(const char *path, tfc_fs_mode mode, int *descriptor) {
    static const int flags[] = {
        [TFC_FS_READ] = O_RDONLY | O_NONBLOCK, /* Opening a pipe would otherwise wait. */
        [TFC_FS_CREATE] = O_WRONLY | O_CREAT | O_EXCL,
        [TFC_FS_OVERWRITE] = O_WRONLY | O_CREAT | O_TRUNC,
        [TFC_FS_APPEND] = O_WRONLY | O_CREAT | O_APPEND,
    };
    *descriptor = open(path, flags[mode] | O_CLOEXEC, 0666);
    return error_of(*descriptor);
}

int tfc_fs_describe(int descriptor, tfc_fs_kind *kind, uint64_t *size) {
    struct stat info;
    if (fstat(descriptor, &info) != 0)
        return errno;
    *kind = kind_of(info.st_mode);
    *size = (uint64_t)info.st_size;
    return 0;
}

int tfc_fs_read(int descriptor, uint64_t offset, size_t size, void *out, size_t *got) {
    for (*got = 0; *got < size;) {
        const ssize_t more =
            pread(descriptor, (char *)out + *got, TFC_MIN(size - *got, LARGEST_TRANSFER), (off_t)(offset + *got));
        if (more == 0)
            break;
        if (more > 0)
            *got += (size_t)more;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

int tfc_fs_write(int descriptor, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t written = write(descriptor, (const char *)data + done, TFC_MIN(size - done, LARGEST_TRANSFER));
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

int tfc_fs_sync(int descriptor) {
#ifdef F_FULLFSYNC /* On macOS, fsync stops at the drive's cache. Not every file system there can do better. */
    if (fcntl(descriptor, F_FULLFSYNC) == 0)
        return 0;
#endif
    return error_of(fsync(descriptor));
}

int tfc_fs_close(int descriptor) {
    return error_of(close(descriptor));
}

int tfc_fs_rename(const char *from, const char *to) {
    return error_of(rename(from, to));
}

int tfc_fs_link(const char *from, const char *to) {
    return error_of(linkat(AT_FDCWD, from, AT_FDCWD, to, AT_SYMLINK_FOLLOW));
}

int tfc_fs_remove_file(const char *path) {
    return error_of(unlink(path));
}

int tfc_fs_make_folder(const char *path) {
    return error_of(mkdir(path, 0777));
}

int tfc_fs_remove_folder(const char *path) {
    return error_of(rmdir(path));
}

/* A folder that may only be written cannot be opened, and some file systems sync none. Nothing more can be done there.
 */
int tfc_fs_sync_name(const char *path) {
    char folder[TFC_MAX_PATH];
    (void)snprintf(folder, sizeof folder, "%.*s.", (int)(tfc_fs_last_part(path) - path), path);
    int descriptor, error = tfc_fs_open(folder, TFC_FS_READ, &descriptor);
    if (error == 0) {
        error = tfc_fs_sync(descriptor);
        (void)close(descriptor);
    }
    return error == EACCES || error == EINVAL || error == ENOTSUP ? 0 : error;
}

static bool matches(const char *pattern, const char *name) {
    tfc_locale host = tfc_c_locale_enter();
    const bool is_match = fnmatch(pattern, name, 0) == 0;
    tfc_c_locale_leave(host);
    return is_match;
}

bool tfc_fs_list(const char *folder, const char *pattern, bool (*visit)(void *context, const char *name),
                 void *context) {
    DIR *listing = opendir(folder);
    if (!listing)
        return true;
    bool goes_on = true;
    for (const struct dirent *entry; goes_on && (entry = readdir(listing));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 && matches(pattern, entry->d_name))
            goes_on = visit(context, entry->d_name);
    (void)closedir(listing);
    return goes_on;
}
