/* Between UTF-8 and UTF-16, and from the system's errors to C's. */
#include "base/os/windows/system.h"

#include <errno.h>
#include <wchar.h>

#include "base/compiler.h"

/* A folder's path must leave room for a short name. */
enum { LONGEST_PLAIN_PATH = MAX_PATH - 13 };

static void replace_start(wchar_t *text, size_t old_length, const wchar_t *start) {
    wmemmove(text + wcslen(start), text + old_length, wcslen(text + old_length) + 1);
    wmemcpy(text, start, wcslen(start));
}

bool tfc_widen_path(const char *path, tfc_wide_path *wide) {
    static const wchar_t local[] = L"\\\\?\\", shared[] = L"\\\\?\\UNC\\";
    if (path[0] == '/' && path[1] && path[2] == ':') /* As file:///C:/ has it. */
        path++;
    wchar_t given[TFC_MAX_PATH];
    if (!MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, given, TFC_MAX_PATH))
        return false;
    const DWORD capacity = TFC_MAX_PATH - TFC_COUNT_OF(shared);
    const DWORD length = GetFullPathNameW(given, capacity, wide->text, NULL);
    if (length == 0 || length >= capacity) {
        SetLastError(length == 0 ? ERROR_PATH_NOT_FOUND : ERROR_FILENAME_EXCED_RANGE);
        return false;
    }
    if (length > LONGEST_PLAIN_PATH && wide->text[1] == L':')
        replace_start(wide->text, 0, local);
    else if (length > LONGEST_PLAIN_PATH && wide->text[2] != L'?' && wide->text[2] != L'.')
        replace_start(wide->text, 2, shared);
    return true;
}

bool tfc_narrow(const wchar_t *wide, char *text, size_t capacity) {
    return WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, wide, -1, text, (int)capacity, NULL, NULL) > 0;
}

int tfc_last_errno(void) {
    static const struct {
        int value;
        DWORD errors[6];
    } kinds[] = {
        {ENOENT,
         {ERROR_FILE_NOT_FOUND, ERROR_PATH_NOT_FOUND, ERROR_INVALID_DRIVE, ERROR_BAD_NETPATH, ERROR_BAD_NET_NAME}},
        {EACCES, {ERROR_ACCESS_DENIED, ERROR_WRITE_PROTECT, ERROR_NETWORK_ACCESS_DENIED, ERROR_PRIVILEGE_NOT_HELD}},
        {EBUSY, {ERROR_SHARING_VIOLATION, ERROR_LOCK_VIOLATION, ERROR_USER_MAPPED_FILE, ERROR_PIPE_BUSY}},
        {EEXIST, {ERROR_FILE_EXISTS, ERROR_ALREADY_EXISTS}},
        {EINVAL, {ERROR_INVALID_NAME, ERROR_BAD_PATHNAME, ERROR_INVALID_PARAMETER}},
        {EILSEQ, {ERROR_NO_UNICODE_TRANSLATION}},
        {ENAMETOOLONG, {ERROR_FILENAME_EXCED_RANGE, ERROR_INSUFFICIENT_BUFFER}},
        {ENOTDIR, {ERROR_DIRECTORY}},
        {ENOTEMPTY, {ERROR_DIR_NOT_EMPTY}},
        {ENOSPC, {ERROR_DISK_FULL, ERROR_HANDLE_DISK_FULL}},
        {ENOMEM, {ERROR_NOT_ENOUGH_MEMORY, ERROR_OUTOFMEMORY, ERROR_NO_SYSTEM_RESOURCES}},
        {EMFILE, {ERROR_TOO_MANY_OPEN_FILES}},
        {EPIPE, {ERROR_BROKEN_PIPE, ERROR_NO_DATA}},
        {EXDEV, {ERROR_NOT_SAME_DEVICE}},
    };
    const DWORD error = GetLastError();
    for (size_t kind = 0; kind < TFC_COUNT_OF(kinds); kind++)
        for (const DWORD *listed = kinds[kind].errors; *listed; listed++)
            if (*listed == error)
                return kinds[kind].value;
    return EIO;
}
