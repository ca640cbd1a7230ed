/* Stand-ins for icu.c, where cmake/OptionalLibraries.cmake leaves it out. */
#include "base/os/dynamic_library.h"
#include "ops/text/icu.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

#ifdef TFC_WITHOUT_ICU
TF_Code tfc_normalizer_open(const tfc_call *k, tfc_normal_form form, tfc_normalizer **out) {
    return tfc_built_without(k->status, "ICU");
}

TF_Code tfc_normalize_segment(const tfc_call *k, tfc_normalizer *normalizer, tfc_bytes text, size_t *offset,
                              tfc_text *out) {
    return tfc_built_without(k->status, "ICU");
}

TF_Code tfc_find_text_scripts(const tfc_call *k, const tfc_tensor *code_points, int32_t *scripts) {
    return tfc_built_without(k->status, "ICU");
}
#endif
