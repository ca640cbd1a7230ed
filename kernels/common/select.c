/* Chooses among the instruction sets that were built. */
#include "kernels/isa.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

extern const tfc_isa tfc_isa_portable, tfc_isa_neon, tfc_isa_avx2, tfc_isa_avx512;

#ifdef TFC_KERNELS_avx2
/* Every CPU with both of these has F16C too. */
static bool has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}
#endif

#ifdef TFC_KERNELS_avx512
static bool has_avx512(void) {
#ifdef TFC_EMULATE_AVX512
    return true;
#else
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
#endif
}
#endif

/* Best first. */
static const struct {
    const tfc_isa *isa;
    bool (*runs_here)(void); /* NULL if every CPU of the architecture has it. */
} candidates[] = {
#ifdef TFC_KERNELS_avx512
    {&tfc_isa_avx512, has_avx512},
#endif
#ifdef TFC_KERNELS_avx2
    {&tfc_isa_avx2, has_avx2},
#endif
#ifdef TFC_KERNELS_neon
    {&tfc_isa_neon},
#endif
#ifdef TFC_KERNELS_portable
    {&tfc_isa_portable},
#endif
};

/* A NULL name matches any set. */
static const tfc_isa *first_match(const char *name) {
    for (size_t i = 0; i < sizeof candidates / sizeof *candidates; i++)
        if ((!name || strcmp(name, candidates[i].isa->name) == 0) &&
            (!candidates[i].runs_here || candidates[i].runs_here()))
            return candidates[i].isa;
    return NULL;
}

const tfc_isa *tfc_isa_find(const char *name) {
    return name ? first_match(name) : NULL;
}

const tfc_isa *tfc_isa_select(void) {
    const tfc_isa *forced = tfc_isa_find(getenv("TFC_ISA"));
    return forced ? forced : first_match(NULL);
}
