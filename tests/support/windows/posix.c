/* See posix.h. */
#include <errno.h>
#include <glob.h>
#include <string.h>
#include <sys/mman.h>
#include <windows.h>

#include "support/must.h"

#undef fclose

/* It writes to a temporary file, which is read when it is closed. */
typedef struct memory_stream {
    FILE *file;
    char **text;
    size_t *size;
    struct memory_stream *older;
} memory_stream;

static _Thread_local memory_stream *newest_stream;

FILE *open_memstream(char **text, size_t *size) {
    memory_stream *stream = must_allocate(sizeof *stream);
    /* tmpfile's names run out, and clash between processes. With "TD" it stays in memory, and goes when it is closed.
     */
    char *path = must_format("%s/stream-%lu-%p", TFC_BINARY_DIR, GetCurrentProcessId(), (void *)stream);
    *stream = (memory_stream){fopen(path, "w+bTD"), text, size, newest_stream};
    free(path);
    if (!stream->file)
        die("cannot make a temporary file");
    newest_stream = stream;
    return stream->file;
}

int close_any_stream(FILE *stream) {
    memory_stream **place = &newest_stream;
    while (*place && (*place)->file != stream)
        place = &(*place)->older;
    memory_stream *found = *place;
    if (found) {
        const size_t size = (size_t)ftell(stream);
        rewind(stream);
        *found->text = must_allocate(size + 1);
        *found->size = fread(*found->text, 1, size, stream);
        *place = found->older;
        free(found);
    }
    return fclose(stream);
}

ssize_t getline(char **line, size_t *capacity, FILE *in) {
    size_t length = 0;
    for (int c = 0; c != '\n' && (c = getc(in)) != EOF; (*line)[++length] = '\0') {
        if (length + 2 > *capacity) {
            *capacity = 2 * length + 2;
            *line = must_grow(*line, *capacity, 1);
        }
        (*line)[length] = (char)c;
    }
    return length > 0 ? (ssize_t)length : -1;
}

char *mkdtemp(char *pattern) {
    char *digits = strstr(pattern, "XXXXXX");
    for (unsigned number = GetCurrentProcessId();; number++) {
        snprintf(digits, sizeof "XXXXXX", "%06x", number & 0xffffff);
        if (_mkdir(pattern) == 0)
            return pattern;
        if (errno != EEXIST)
            return NULL;
    }
}

/* Adds what lies under `folder`, which is empty or ends in a slash, and matches `rest`. */
static void add_matches(const char *folder, const char *rest, glob_t *found) {
    const int length = (int)strcspn(rest, "/");
    char *pattern = must_format("%s%.*s", folder, length, rest);
    WIN32_FIND_DATAA entry;
    HANDLE listing = FindFirstFileA(pattern, &entry);
    free(pattern);
    if (listing == INVALID_HANDLE_VALUE)
        return;
    do {
        char *path = must_format("%s%s%.1s", folder, entry.cFileName, rest + length);
        if (entry.cFileName[0] != '.' && rest[length]) {
            add_matches(path, rest + length + 1, found);
        } else if (entry.cFileName[0] != '.') {
            found->gl_pathv = must_grow(found->gl_pathv, found->gl_pathc, sizeof path);
            found->gl_pathv[found->gl_pathc++] = must_format("%s", path);
        }
        free(path);
    } while (FindNextFileA(listing, &entry));
    FindClose(listing);
}

int glob(const char *pattern, int flags, void *on_error, glob_t *found) {
    (void)flags, (void)on_error;
    int fixed = (int)strcspn(pattern, "*?");
    while (fixed > 0 && pattern[fixed - 1] != '/')
        fixed--;
    char *folder = must_format("%.*s", fixed, pattern);
    *found = (glob_t){0};
    add_matches(folder, pattern + fixed, found);
    free(folder);
    return found->gl_pathc == 0;
}

void globfree(glob_t *found) {
    for (size_t i = 0; i < found->gl_pathc; i++)
        free(found->gl_pathv[i]);
    free(found->gl_pathv);
}

static DWORD page_protection(int protection) {
    return protection == PROT_NONE ? PAGE_NOACCESS : protection == PROT_READ ? PAGE_READONLY : PAGE_READWRITE;
}

void *mmap(void *address, size_t size, int protection, int flags, int descriptor, long offset) {
    (void)flags, (void)descriptor, (void)offset;
    return VirtualAlloc(address, size, MEM_RESERVE | MEM_COMMIT, page_protection(protection));
}

int mprotect(void *memory, size_t size, int protection) {
    return VirtualProtect(memory, size, page_protection(protection), &(DWORD){0}) ? 0 : -1;
}

int munmap(void *memory, size_t size) {
    (void)size;
    return VirtualFree(memory, 0, MEM_RELEASE) ? 0 : -1;
}
