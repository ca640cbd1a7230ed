/* Stand-ins for icu.c, where cmake/OptionalLibraries.cmake leaves it out. */
#include "base/os/dynamic_library.h"
#include "ops/string/icu.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

#ifdef TFC_WITHOUT_ICU
TF_Code tfc_case_map_open(const tfc_call *k, bool to_upper, tfc_case_map **out) {
    return tfc_built_without(k->status, "ICU");
}

TF_Code tfc_case_map_apply(const tfc_call *k, tfc_case_map *map, tfc_bytes in, tfc_bytes *out) {
    return tfc_built_without(k->status, "ICU");
}

TF_Code tfc_converter_open(const tfc_call *k, const char *encoding, tfc_converter **out) {
    return tfc_built_without(k->status, "ICU");
}

int32_t tfc_converter_next(tfc_converter *converter, tfc_bytes text, size_t *offset) {
    __builtin_unreachable(); /* None can be opened. */
}

TF_Code tfc_find_scripts(size_t count, const int32_t *code_points, int32_t *scripts, TF_Status *status) {
    return tfc_built_without(status, "ICU");
}
#endif
