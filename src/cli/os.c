/* For Linux. */
#include "os.h"

#include <errno.h>
#include <locale.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <wchar.h>

void use_utf8(void) {
    (void)setlocale(LC_CTYPE, "C.UTF-8");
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
    return 1024.0 * (double)usage.ru_maxrss;
}

bool is_regular_file(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode);
}

bool make_folder(const char *path) {
    return mkdir(path, 0777) == 0 || errno == EEXIST;
}
