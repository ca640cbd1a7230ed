/* Affinity masks, and the CPU quota of control groups. */
#include "base/os/cpus.h"

#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/compiler.h"
#include "base/os/thread.h"

/* `thread` is 0 for the caller. The set is empty if the system will not say. */
static void get_affinity(pid_t thread, tfc_cpu_set *cpus) {
    if (sched_getaffinity(thread, sizeof *cpus, (cpu_set_t *)cpus) != 0)
        memset(cpus, 0, sizeof *cpus);
}

static bool set_affinity(const tfc_cpu_set *cpus) {
    return sched_setaffinity(0, sizeof *cpus, (const cpu_set_t *)cpus) == 0;
}

static void add_cpus_of(pid_t thread, tfc_cpu_set *cpus) {
    tfc_cpu_set more;
    get_affinity(thread, &more);
    for (size_t i = 0; i < TFC_COUNT_OF(more.words); i++)
        cpus->words[i] |= more.words[i];
}

void tfc_add_process_cpus(tfc_cpu_set *cpus) {
    add_cpus_of(0, cpus);
    add_cpus_of(getpid(), cpus);
}

void tfc_add_current_cpu(tfc_cpu_set *cpus) {
    CPU_SET_S((size_t)sched_getcpu(), sizeof *cpus, (cpu_set_t *)cpus);
}

int tfc_count_cpus(const tfc_cpu_set *cpus) {
    return CPU_COUNT_S(sizeof *cpus, (const cpu_set_t *)cpus);
}

int tfc_available_cpus(void) {
    tfc_cpu_set allowed;
    get_affinity(0, &allowed);
    const int count = tfc_count_cpus(&allowed), quota = count > 1 ? tfc_cpu_quota("") : 1;
    return TFC_MAX(TFC_MIN(count, quota), 1);
}

/* A new thread inherits both masks. */
void tfc_start_threads_on(const tfc_cpu_set *cpus, void (*start)(void *context), void *context) {
    tfc_cpu_set own_cpus;
    get_affinity(0, &own_cpus);
    sigset_t all_signals, own_signals;
    sigfillset(&all_signals);
    pthread_sigmask(SIG_SETMASK, &all_signals, &own_signals);
    const bool has_moved = memcmp(cpus, &own_cpus, sizeof *cpus) != 0 && set_affinity(cpus);
    start(context);
    if (has_moved)
        set_affinity(&own_cpus);
    pthread_sigmask(SIG_SETMASK, &own_signals, NULL);
}

/* Where one version of control groups keeps a quota and its period, both in microseconds. */
typedef struct hierarchy {
    const char *mount, *quota_file, *period_file;
} hierarchy;

static const hierarchy version_1 = {"/sys/fs/cgroup/cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us"};
static const hierarchy version_2 = {"/sys/fs/cgroup", "cpu.max", "cpu.max"};

/* A file's first or last word as a number. It is 0 if there is no file, or the word is "max". */
static long long read_number(const char *root, const hierarchy *h, const char *group, bool is_period) {
    char text[PATH_MAX];
    (void)snprintf(text, sizeof text, "%s%s%s/%s", root, h->mount, group, is_period ? h->period_file : h->quota_file);
    FILE *file = fopen(text, "re");
    if (!file)
        return 0;
    const bool was_read = fgets(text, sizeof text, file) != NULL;
    (void)fclose(file);
    const char *last_word = was_read && is_period ? strrchr(text, ' ') : NULL;
    return was_read ? strtoll(last_word ? last_word : text, NULL, 10) : 0;
}

/* Each group above this one limits it too. A container may see its own group at the top, under no name. */
static int least_quota(const char *root, const hierarchy *h, char *group, int least) {
    for (;;) {
        const long long quota = read_number(root, h, group, false);
        const long long period = quota > 0 ? read_number(root, h, group, true) : 0;
        if (period > 0)
            least = (int)TFC_MIN((quota - 1) / period + 1, least);
        char *slash = strrchr(group, '/');
        if (!slash)
            return least;
        *slash = '\0';
    }
}

static bool lists_cpu(char *controllers) {
    for (const char *name; (name = strsep(&controllers, ","));)
        if (strcmp(name, "cpu") == 0)
            return true;
    return false;
}

int tfc_cpu_quota(const char *root) {
    char line[PATH_MAX];
    (void)snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *groups = fopen(line, "re");
    if (!groups)
        return INT_MAX;
    int least = INT_MAX;
    while (fgets(line, sizeof line, groups)) { /* Each is NUMBER:CONTROLLERS:GROUP. Version 2 names no controller. */
        line[strcspn(line, "\n")] = '\0';
        char *group = line;
        (void)strsep(&group, ":");
        char *controllers = strsep(&group, ":");
        if (group && !*controllers)
            least = least_quota(root, &version_2, group, least);
        else if (group && lists_cpu(controllers))
            least = least_quota(root, &version_1, group, least);
    }
    (void)fclose(groups);
    return least;
}

#ifdef __aarch64__
#include <sys/auxv.h>

bool tfc_has_arm_dot_product(void) {
    return getauxval(AT_HWCAP) & HWCAP_ASIMDDP;
}
#endif
