/* The CPUs that threads may run on. */
#pragma once

#include <limits.h>
#include <stdbool.h>

/* Four times as many as Linux can be built for. */
enum { TFC_MAX_CPUS = 32768 };

/* It starts as zeros, which is none. */
typedef struct tfc_cpu_set {
    unsigned long words[TFC_MAX_CPUS / CHAR_BIT / sizeof(long)];
} tfc_cpu_set;

/* Adds the CPUs that the calling thread or the main thread may use. A host often pins its other threads to one each. */
void tfc_add_process_cpus(tfc_cpu_set *cpus);
/* Adds the one that this thread is running on. */
void tfc_add_current_cpu(tfc_cpu_set *cpus);
int tfc_count_cpus(const tfc_cpu_set *cpus);

/* How many threads can be kept busy: the lesser of the calling thread's CPUs and the container's quota. At least 1. */
int tfc_available_cpus(void);

/* The CPU time that the process may use, in CPUs and rounded up, or INT_MAX. `root` comes before each path that it
 * reads, and is "" but in tests. Only Linux has it. */
int tfc_cpu_quota(const char *root);

#ifdef __aarch64__
/* Whether they have SDOT and UDOT. */
bool tfc_has_arm_dot_product(void);
#endif
