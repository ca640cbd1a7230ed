/* StringLower and StringUpper. Only text outside ASCII needs ICU. */
#include "base/utf8.h"
#include "compute/strings.h"
#include "ops/string/icu.h"

typedef struct case_mapper {
    bool to_upper, is_unicode;
    tfc_case_map *map; /* Opened for the first string that needs it. */
} case_mapper;

static bool is_ascii(tfc_bytes text) {
    unsigned char seen = 0;
    for (size_t i = 0; i < text.size; i++)
        seen |= (unsigned char)text.data[i];
    return seen < 0x80;
}

static void map_ascii(bool to_upper, tfc_bytes in, tfc_text *out) {
    char first = to_upper ? 'a' : 'A';
    tfc_text_append_bytes(out, in);
    for (size_t i = 0; i < out->size; i++)
        if (out->data[i] >= first && out->data[i] < first + 26)
            out->data[i] ^= 'a' ^ 'A';
}

static TF_Code map_unicode(const tfc_call *k, case_mapper *m, tfc_bytes in, tfc_text *out) {
    if (!m->map)
        TFC_TRY(tfc_case_map_open(k, m->to_upper, &m->map));
    tfc_bytes mapped;
    TFC_TRY(tfc_case_map_apply(k, m->map, in, &mapped));
    for (size_t offset = 0; offset < mapped.size;) {
        int32_t code_point = tfc_utf8_next(mapped, &offset);
        tfc_utf8_append(out, code_point == TFC_MALFORMED ? TFC_REPLACEMENT_CHARACTER : code_point);
    }
    return TF_OK;
}

static TF_Code map_case(const tfc_call *k, void *context, tfc_bytes in, tfc_text *out) {
    case_mapper *m = context;
    if (m->is_unicode) {
        in.size = strnlen(in.data, in.size); /* As in TensorFlow, a NUL ends the text. */
        if (!is_ascii(in))
            return map_unicode(k, m, in, out);
    }
    map_ascii(m->to_upper, in, out);
    return TF_OK;
}

static TF_Code case_run(const tfc_call *k) {
    case_mapper m = {.to_upper = *(const bool *)k->data, .is_unicode = tfc_attr_is(k->attrs, "encoding", "utf-8")};
    tfc_bytes encoding = tfc_attr_string(k->attrs, "encoding");
    if (!m.is_unicode && encoding.size > 0)
        return tfc_invalid(k, "encoding must be '' for ASCII or 'utf-8', not '%.*s'", TFC_BYTES_ARGS(encoding));
    return tfc_map_strings(k, map_case, &m);
}

const tfc_op tfc_op_StringLower = {
    .flags = TFC_OP_PURE, .shape = tfc_unchanged_shape, .run = case_run, .data = &(const bool){false}};
const tfc_op tfc_op_StringUpper = {
    .flags = TFC_OP_PURE, .shape = tfc_unchanged_shape, .run = case_run, .data = &(const bool){true}};
