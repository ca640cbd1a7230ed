/* For systems on which libtfc does not place its threads. A set then only counts CPUs. */
#include "base/os/cpus.h"

#include "base/compiler.h"

enum { WORD_BITS = CHAR_BIT * sizeof(long) };

void tfc_add_process_cpus(tfc_cpu_set *cpus) {
    for (int i = TFC_MIN(tfc_available_cpus(), TFC_MAX_CPUS); i-- > 0;)
        cpus->words[i / WORD_BITS] |= 1UL << i % WORD_BITS;
}

void tfc_add_current_cpu(tfc_cpu_set *cpus) {
    cpus->words[0] |= 1;
}

int tfc_count_cpus(const tfc_cpu_set *cpus) {
    int count = 0;
    for (size_t i = 0; i < TFC_COUNT_OF(cpus->words); i++)
        count += __builtin_popcountl(cpus->words[i]);
    return count;
}
