/* Case mapping, decoders and scripts, through ICU's C functions. */
#include "ops/string/icu.h"

// clang-format off
#include "compute/icu_library.h"
// clang-format on

#include <unicode/ucasemap.h>
#include <unicode/ucnv.h>
#include <unicode/uscript.h>

#include "base/utf8.h"

// clang-format off
#define FUNCTIONS(F) \
    F(u_errorName) F(ucasemap_open) F(ucasemap_close) F(ucasemap_utf8ToLower) F(ucasemap_utf8ToUpper) F(ucnv_open) \
    F(ucnv_close) F(ucnv_reset) F(ucnv_setToUCallBack) F(UCNV_TO_U_CALLBACK_SUBSTITUTE) F(ucnv_getNextUChar) \
    F(uscript_getScript)
// clang-format on

TFC_ICU_LIBRARY(FUNCTIONS);

/* No mapping, nor the replacement of a malformed byte, makes UTF-8 more than this many times as long. */
enum { MAX_GROWTH = 3 };

struct tfc_case_map {
    UCaseMap *icu;
    bool to_upper;
    char *buffer;
    size_t capacity;
};

static void close_case_map(void *icu) {
    lib.ucasemap_close(icu);
}

TF_Code tfc_case_map_open(const tfc_call *k, bool to_upper, tfc_case_map **out) {
    TFC_TRY(tfc_dynamic_library_load(&library, k->status));
    UCaseMap *icu = lib.ucasemap_open("", 0, &(UErrorCode){U_ZERO_ERROR}); /* The root locale, not the host's. */
    if (!icu || !tfc_region_defer(k->scratch, close_case_map, icu))
        return tfc_out_of_memory(k->status);
    *out = tfc_region_copy(k->scratch, &(tfc_case_map){icu, to_upper}, sizeof **out);
    return *out ? TF_OK : tfc_out_of_memory(k->status);
}

TF_Code tfc_case_map_apply(const tfc_call *k, tfc_case_map *map, tfc_bytes in, tfc_bytes *out) {
    if (in.size > INT32_MAX / MAX_GROWTH)
        return tfc_invalid(k, "a string of %zu bytes is too long for case mapping", in.size);
    if (map->capacity < MAX_GROWTH * in.size) {
        map->capacity = TFC_MAX(MAX_GROWTH * in.size, TFC_MIN(2 * map->capacity, INT32_MAX));
        map->buffer = tfc_scratch(k, map->capacity, 1);
    }
    if (!map->buffer)
        return tfc_out_of_memory(k->status);
    UErrorCode error = U_ZERO_ERROR;
    int32_t size = (map->to_upper ? lib.ucasemap_utf8ToUpper : lib.ucasemap_utf8ToLower)(
        map->icu, map->buffer, (int32_t)map->capacity, in.data, (int32_t)in.size, &error);
    if (U_FAILURE(error))
        return tfc_fail(k->status, TF_INTERNAL, "ICU could not map case: %s", lib.u_errorName(error));
    *out = (tfc_bytes){map->buffer, (size_t)size};
    return TF_OK;
}

struct tfc_converter {
    UConverter *icu;
    bool met_malformed;
};

static void note_malformed(const void *context, UConverterToUnicodeArgs *arguments, const char *bytes, int32_t size,
                           UConverterCallbackReason reason, UErrorCode *error) {
    tfc_converter *converter = (tfc_converter *)context;
    converter->met_malformed |= reason == UCNV_UNASSIGNED || reason == UCNV_ILLEGAL || reason == UCNV_IRREGULAR;
    lib.UCNV_TO_U_CALLBACK_SUBSTITUTE(NULL, arguments, bytes, size, reason, error);
}

static void close_converter(void *icu) {
    lib.ucnv_close(icu);
}

TF_Code tfc_converter_open(const tfc_call *k, const char *encoding, tfc_converter **out) {
    TFC_TRY(tfc_dynamic_library_load(&library, k->status));
    tfc_converter *converter = *out = tfc_region_new(k->scratch, tfc_converter, 1);
    if (!converter)
        return tfc_out_of_memory(k->status);
    UErrorCode error = U_ZERO_ERROR;
    converter->icu = lib.ucnv_open(encoding, &error);
    if (!converter->icu)
        return tfc_invalid(k, "there is no decoder for the encoding '%s' (%s)", encoding, lib.u_errorName(error));
    lib.ucnv_setToUCallBack(converter->icu, note_malformed, converter, NULL, NULL, &error);
    return tfc_region_defer(k->scratch, close_converter, converter->icu) ? TF_OK : tfc_out_of_memory(k->status);
}

int32_t tfc_converter_next(tfc_converter *converter, tfc_bytes text, size_t *offset) {
    if (*offset == 0)
        lib.ucnv_reset(converter->icu);
    const char *next = text.data + *offset;
    UErrorCode error = U_ZERO_ERROR;
    converter->met_malformed = false;
    int32_t code_point = lib.ucnv_getNextUChar(converter->icu, &next, text.data + text.size, &error);
    *offset = U_FAILURE(error) ? text.size : (size_t)(next - text.data);
    return converter->met_malformed ? TFC_MALFORMED : code_point;
}

TF_Code tfc_find_scripts(size_t count, const int32_t *code_points, int32_t *scripts, TF_Status *status) {
    TFC_TRY(tfc_dynamic_library_load(&library, status));
    for (size_t i = 0; i < count; i++)
        scripts[i] = lib.uscript_getScript(code_points[i], &(UErrorCode){U_ZERO_ERROR});
    return TF_OK;
}
