/* The text becomes the one field of an AttrValue. */
#include "format/proto/attr_text.h"

#include "format/proto/graph_def.h"
#include "format/proto/text_format.h"
#include "graph.pb-c.h"

TF_Code tfc_parse_attr_text(TF_AttrType type, bool is_list, const char *text, tfc_region *region, tfc_attr_value *out,
                            TF_Status *status) {
    static const char fields[][7] = {
        [TF_ATTR_STRING] = "s",  [TF_ATTR_INT] = "i",       [TF_ATTR_FLOAT] = "f",       [TF_ATTR_BOOL] = "b",
        [TF_ATTR_TYPE] = "type", [TF_ATTR_SHAPE] = "shape", [TF_ATTR_TENSOR] = "tensor", [TF_ATTR_FUNC] = "func"};
    const char *message = tfc_region_printf(region, is_list ? "list { %s: %s }" : "%s: %s", fields[type], text);
    if (!message)
        return tfc_out_of_memory(status);
    tfc_text wire = {0};
    TF_Code code = tfc_strict_text_to_wire(&tfc__attr_value__descriptor, tfc_bytes_of(message), &wire, status);
    if (code == TF_OK && wire.size == 0)
        code = tfc_fail(status, TF_INVALID_ARGUMENT, "there is no value");
    if (code == TF_OK)
        code = tfc_decode_attr_value(tfc_text_bytes(&wire), region, out, status);
    tfc_text_free(&wire);
    TFC_TRY(code);
    if (out->is_list && out->count == 0)
        out->type = type;
    if (out->type != type || out->is_list != is_list)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "the value is not of the attribute's type");
    return TF_OK;
}
