/* Files and folders, as Windows has them. A descriptor is a handle, of which only 32 bits are significant. */
#include "base/os/file_system.h"

#include <errno.h>
#include <wchar.h>

#include "base/compiler.h"
#include "base/os/windows/system.h"

enum { LARGEST_TRANSFER = 1 << 24 }; /* Larger ones can fail on a network drive. */

static int error_of(bool has_succeeded) {
    return has_succeeded ? 0 : tfc_last_errno();
}

/* Opens folders too. Others may rename or remove what is open, as on other systems. */
static HANDLE open_path(const char *path, DWORD access, DWORD disposition) {
    tfc_wide_path wide;
    if (!tfc_widen_path(path, &wide))
        return INVALID_HANDLE_VALUE;
    return CreateFileW(wide.text, access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL, disposition,
                       disposition == OPEN_EXISTING ? FILE_FLAG_BACKUP_SEMANTICS : FILE_ATTRIBUTE_NORMAL, NULL);
}

int tfc_fs_describe(int descriptor, tfc_fs_kind *kind, uint64_t *size) {
    const DWORD type = GetFileType(LongToHandle(descriptor));
    FILE_STANDARD_INFO info = {0};
    if (type != FILE_TYPE_DISK)
        *kind = type == FILE_TYPE_PIPE ? TFC_FS_PIPE : TFC_FS_DEVICE;
    else if (GetFileInformationByHandleEx(LongToHandle(descriptor), FileStandardInfo, &info, sizeof info))
        *kind = info.Directory ? TFC_FS_FOLDER : TFC_FS_FILE;
    else
        return tfc_last_errno();
    *size = (uint64_t)info.EndOfFile.QuadPart;
    return 0;
}

tfc_fs_kind tfc_fs_kind_of(const char *path) {
    tfc_fs_kind kind = TFC_FS_MISSING;
    HANDLE file = open_path(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING);
    if (file != INVALID_HANDLE_VALUE) {
        (void)tfc_fs_describe(HandleToLong(file), &kind, &(uint64_t){0});
        CloseHandle(file);
    }
    return kind;
}

int tfc_fs_resolve(const char *path, char resolved[TFC_MAX_PATH]) {
    HANDLE file = open_path(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING);
    if (file == INVALID_HANDLE_VALUE)
        return tfc_last_errno();
    wchar_t wide[TFC_MAX_PATH];
    const DWORD length = GetFinalPathNameByHandleW(file, wide, TFC_MAX_PATH, FILE_NAME_NORMALIZED);
    const int error = length >= TFC_MAX_PATH ? ENAMETOOLONG : error_of(length > 0);
    CloseHandle(file);
    if (error)
        return error;
    /* It starts with \\?\C:\ or \\?\UNC\server, after which a slash would be no separator. */
    wchar_t *plain = wide + wcslen(L"\\\\?\\");
    if (wcsncmp(plain, L"UNC\\", 4) == 0) {
        plain += 2;
        *plain = L'\\';
    }
    return error_of(tfc_narrow(plain, resolved, TFC_MAX_PATH));
}

/* Writing to a folder is only said to be denied. */
static int error_in_writing(const char *path) {
    const int error = tfc_last_errno();
    return error == EACCES && tfc_fs_kind_of(path) == TFC_FS_FOLDER ? EISDIR : error;
}

int tfc_fs_open(const char *path, tfc_fs_mode mode, int *descriptor) {
    static const struct {
        DWORD access, disposition;
    } modes[] = {
        [TFC_FS_READ] = {GENERIC_READ, OPEN_EXISTING},
        [TFC_FS_CREATE] = {GENERIC_WRITE, CREATE_NEW},
        [TFC_FS_OVERWRITE] = {GENERIC_WRITE, CREATE_ALWAYS},
        [TFC_FS_APPEND] = {FILE_GENERIC_WRITE & ~FILE_WRITE_DATA, OPEN_ALWAYS},
    };
    HANDLE file = open_path(path, modes[mode].access, modes[mode].disposition);
    *descriptor = HandleToLong(file);
    if (file != INVALID_HANDLE_VALUE)
        return 0;
    return mode == TFC_FS_READ ? tfc_last_errno() : error_in_writing(path);
}

int tfc_fs_read(int descriptor, uint64_t offset, size_t size, void *out, size_t *got) {
    *got = 0;
    for (DWORD more = 1; more > 0 && *got < size; *got += more) {
        OVERLAPPED place = {.Offset = (DWORD)(offset + *got), .OffsetHigh = (DWORD)((offset + *got) >> 32)};
        const DWORD wanted = (DWORD)TFC_MIN(size - *got, LARGEST_TRANSFER);
        if (!ReadFile(LongToHandle(descriptor), (char *)out + *got, wanted, &more, &place))
            return error_of(GetLastError() == ERROR_HANDLE_EOF);
    }
    return 0;
}

int tfc_fs_write(int descriptor, const void *data, size_t size) {
    DWORD written;
    for (size_t done = 0; done < size; done += written) {
        const DWORD wanted = (DWORD)TFC_MIN(size - done, LARGEST_TRANSFER);
        if (!WriteFile(LongToHandle(descriptor), (const char *)data + done, wanted, &written, NULL))
            return tfc_last_errno();
    }
    return 0;
}

int tfc_fs_sync(int descriptor) {
    return error_of(FlushFileBuffers(LongToHandle(descriptor)));
}

int tfc_fs_close(int descriptor) {
    return error_of(CloseHandle(LongToHandle(descriptor)));
}

/* Only this way replaces a file that is open, and only NTFS has it. MinGW's headers lack its names. */
static bool rename_over_open_file(const char *from, const tfc_wide_path *to) {
    enum { RENAME_INFO_EX = 22, REPLACE_IF_EXISTS = 1, POSIX_SEMANTICS = 2 };
    struct {
        DWORD flags;
        HANDLE root;
        DWORD name_bytes;
        tfc_wide_path name;
    } request = {REPLACE_IF_EXISTS | POSIX_SEMANTICS, NULL, (DWORD)(wcslen(to->text) * sizeof(wchar_t)), *to};
    HANDLE file = open_path(from, DELETE, OPEN_EXISTING);
    if (file == INVALID_HANDLE_VALUE)
        return false;
    const bool is_renamed =
        SetFileInformationByHandle(file, (FILE_INFO_BY_HANDLE_CLASS)RENAME_INFO_EX, &request, sizeof request);
    CloseHandle(file);
    return is_renamed;
}

int tfc_fs_rename(const char *from, const char *to) {
    tfc_wide_path source, target;
    if (!tfc_widen_path(from, &source) || !tfc_widen_path(to, &target))
        return tfc_last_errno();
    if (MoveFileExW(source.text, target.text, MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH))
        return 0;
    const int error = error_in_writing(to);
    return (error == EACCES || error == EBUSY) && rename_over_open_file(from, &target) ? 0 : error;
}

int tfc_fs_link(const char *from, const char *to) {
    char resolved[TFC_MAX_PATH]; /* A symbolic link would itself get the second name. */
    const int error = tfc_fs_resolve(from, resolved);
    if (error)
        return error;
    tfc_wide_path source, target;
    return error_of(tfc_widen_path(resolved, &source) && tfc_widen_path(to, &target) &&
                    CreateHardLinkW(target.text, source.text, NULL));
}

int tfc_fs_remove_file(const char *path) {
    tfc_wide_path wide;
    return error_of(tfc_widen_path(path, &wide) && DeleteFileW(wide.text));
}

int tfc_fs_make_folder(const char *path) {
    tfc_wide_path wide;
    return error_of(tfc_widen_path(path, &wide) && CreateDirectoryW(wide.text, NULL));
}

int tfc_fs_remove_folder(const char *path) {
    tfc_wide_path wide;
    return error_of(tfc_widen_path(path, &wide) && RemoveDirectoryW(wide.text));
}

/* Windows documents no way to sync a folder. A rename is written through instead. */
int tfc_fs_sync_name(const char *path) {
    (void)path;
    return 0;
}
