/* ICU's C functions normalise only UTF-16, and do not say what they changed. Text is therefore given to them a segment
 * at a time, which also tells the offsets, and spares most of ASCII the trip. */
#include "ops/text/icu.h"

// clang-format off
#include "compute/icu_library.h"
// clang-format on

#include <unicode/uchar.h>
#include <unicode/unorm2.h>
#include <unicode/uscript.h>
#include <unicode/utf16.h>

#include "base/utf8.h"
#include "base/vector.h"

// clang-format off
#define FUNCTIONS(F) \
    F(u_charAge) F(unorm2_getInstance) F(unorm2_hasBoundaryAfter) F(unorm2_hasBoundaryBefore) F(unorm2_normalize) \
    F(uscript_getScript)
// clang-format on

TFC_ICU_LIBRARY(FUNCTIONS);

static bool is_too_new(int32_t code_point) {
    enum { FIRST_NEWER_VERSION = 13, FIRST_NEWER_CHARACTER = 0x61d };
    if (code_point < FIRST_NEWER_CHARACTER)
        return false;
    UVersionInfo age;
    lib.u_charAge(code_point, age);
    return age[0] >= FIRST_NEWER_VERSION;
}

struct tfc_normalizer {
    const UNormalizer2 *icu;
    tfc_normal_form form;
    TFC_VECTOR(UChar) source, result;
};

static void close_normalizer(void *object) {
    tfc_normalizer *normalizer = object;
    tfc_vector_free(&normalizer->source);
    tfc_vector_free(&normalizer->result);
}

TF_Code tfc_normalizer_open(const tfc_call *k, tfc_normal_form form, tfc_normalizer **out) {
    TFC_TRY(tfc_dynamic_library_load(&library, k->status));
    tfc_normalizer *normalizer = *out = tfc_region_new(k->scratch, tfc_normalizer, 1);
    if (!normalizer || !tfc_region_defer(k->scratch, close_normalizer, normalizer))
        return tfc_out_of_memory(k->status);
    UErrorCode error = U_ZERO_ERROR;
    normalizer->form = form;
    normalizer->icu =
        lib.unorm2_getInstance(NULL, form.data_name, form.decomposes ? UNORM2_DECOMPOSE : UNORM2_COMPOSE, &error);
    return U_FAILURE(error) ? tfc_fail(k->status, TF_INTERNAL, "ICU has no data for %s", form.data_name) : TF_OK;
}

static bool add_to_source(tfc_normalizer *n, int32_t code_point) {
    if (code_point < 0x10000)
        return tfc_vector_push(&n->source, (UChar)code_point);
    return tfc_vector_push(&n->source, U16_LEAD(code_point)) && tfc_vector_push(&n->source, U16_TRAIL(code_point));
}

static TF_Code append_normal_form(const tfc_call *k, tfc_normalizer *n, tfc_text *out) {
    enum { MAX_GROWTH = 18 }; /* That of U+FDFA. */
    if (n->source.count > INT32_MAX / MAX_GROWTH)
        return tfc_invalid(k, "a run of %zu combining marks is too long to normalise", n->source.count);
    const size_t capacity = MAX_GROWTH * n->source.count;
    if (!tfc_vector_reserve(&n->result, capacity))
        return tfc_out_of_memory(k->status);
    UErrorCode error = U_ZERO_ERROR;
    const int32_t size = lib.unorm2_normalize(n->icu, n->source.items, (int32_t)n->source.count, n->result.items,
                                              (int32_t)capacity, &error);
    if (U_FAILURE(error))
        return tfc_fail(k->status, TF_INTERNAL, "ICU could not normalise a string (error %d)", (int)error);
    for (const UChar *unit = n->result.items; unit < n->result.items + size; unit += 1 + U16_IS_LEAD(*unit))
        tfc_utf8_append(out, U16_IS_LEAD(*unit) ? U16_GET_SUPPLEMENTARY(unit[0], unit[1]) : *unit);
    return TF_OK;
}

TF_Code tfc_normalize_segment(const tfc_call *k, tfc_normalizer *n, tfc_bytes text, size_t *offset, tfc_text *out) {
    const size_t start = *offset;
    int32_t last = tfc_utf8_next(text, offset);
    if (last >= 0 && last < 0x80 && (*offset == text.size || (uint8_t)text.data[*offset] < 0x80)) {
        tfc_utf8_append(out, n->form.folds_case && last >= 'A' && last <= 'Z' ? last - 'A' + 'a' : last);
        return TF_OK;
    }
    if (last == TFC_MALFORMED && n->form.decomposes) {
        tfc_utf8_append(out, TFC_REPLACEMENT_CHARACTER);
        return TF_OK;
    }
    if (last == TFC_MALFORMED || is_too_new(last)) {
        tfc_text_append(out, text.data + start, *offset - start);
        return TF_OK;
    }
    n->source.count = 0;
    for (size_t end = *offset;; *offset = end) {
        if (!add_to_source(n, last))
            return tfc_out_of_memory(k->status);
        const int32_t next = end < text.size ? tfc_utf8_next(text, &end) : TFC_MALFORMED;
        if (next < 0x80 || lib.unorm2_hasBoundaryBefore(n->icu, next) || lib.unorm2_hasBoundaryAfter(n->icu, last) ||
            is_too_new(next))
            return append_normal_form(k, n, out);
        last = next;
    }
}

TF_Code tfc_find_text_scripts(const tfc_call *k, const tfc_tensor *code_points, int32_t *scripts) {
    TFC_TRY(tfc_dynamic_library_load(&library, k->status));
    for (size_t i = 0; i < code_points->count; i++) {
        const int32_t code_point = ((const int32_t *)code_points->data)[i];
        scripts[i] = lib.uscript_getScript(code_point, &(UErrorCode){U_ZERO_ERROR});
        if (scripts[i] != USCRIPT_INVALID_CODE && is_too_new(code_point))
            scripts[i] = USCRIPT_UNKNOWN;
    }
    return TF_OK;
}
