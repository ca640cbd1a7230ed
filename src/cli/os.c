/* For every system, then for Windows, and then for POSIX. */
#include "os.h"

#include <errno.h>
#include <locale.h>
#include <sys/stat.h>

bool is_regular_file(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode);
}

#ifdef _WIN32

#include <direct.h>
#include <windows.h>

#include <psapi.h>

/* Arguments and paths are UTF-8 by the program's manifest. This has the C library convert what a console is sent. */
void use_utf8(void) {
    (void)setlocale(LC_CTYPE, ".UTF8");
}

static WORD character_type(DWORD table, int32_t character) {
    WORD type = 0;
    GetStringTypeW(table, &(wchar_t){(wchar_t)character}, 1, &type);
    return type;
}

/* The system's tables end at 16 bits. Most of what lies beyond is ideographs and emoji. */
bool is_printable(int32_t character) {
    return character > UINT16_MAX || !(character_type(CT_CTYPE1, character) & C1_CNTRL);
}

int character_width(int32_t character) {
    const WORD type = character > UINT16_MAX ? C3_FULLWIDTH : character_type(CT_CTYPE3, character);
    if (type & C3_HALFWIDTH)
        return 1;
    if (type & (C3_FULLWIDTH | C3_IDEOGRAPH | C3_HIRAGANA | C3_KATAKANA))
        return 2;
    return type & C3_NONSPACING && !(type & C3_ALPHA) ? 0 : 1;
}

double seconds_now(void) {
    LARGE_INTEGER ticks, frequency;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&frequency);
    return (double)ticks.QuadPart / (double)frequency.QuadPart;
}

double peak_resident_bytes(void) {
    PROCESS_MEMORY_COUNTERS usage = {0};
    GetProcessMemoryInfo(GetCurrentProcess(), &usage, sizeof usage);
    return (double)usage.PeakWorkingSetSize;
}

bool make_folder(const char *path) {
    return _mkdir(path) == 0 || errno == EEXIST;
}

#else

#include <sys/resource.h>
#include <time.h>
#include <wchar.h>
#include <wctype.h>

#ifdef __APPLE__
#define UTF8_LOCALE "UTF-8"
#define RESIDENT_UNIT 1.0
#else
#define UTF8_LOCALE "C.UTF-8"
#define RESIDENT_UNIT 1024.0
#endif

void use_utf8(void) {
    (void)setlocale(LC_CTYPE, UTF8_LOCALE);
}

bool is_printable(int32_t character) {
    return iswprint((wint_t)character);
}

int character_width(int32_t character) {
    return wcwidth((wchar_t)character);
}

double seconds_now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

double peak_resident_bytes(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return RESIDENT_UNIT * (double)usage.ru_maxrss;
}

bool make_folder(const char *path) {
    return mkdir(path, 0777) == 0 || errno == EEXIST;
}

#endif
