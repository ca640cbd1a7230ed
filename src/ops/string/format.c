/* StringFormat: summaries of tensors in a template. */
#include "compute/element_text.h"
#include "compute/strings.h"

static TF_Code string_format_shape(tfc_infer *c) {
    tfc_bytes rest = tfc_attr_string(c->attrs, "template"), before;
    tfc_bytes placeholder = tfc_attr_string(c->attrs, "placeholder");
    int count = 0;
    while (placeholder.size > 0 && tfc_cut(&rest, placeholder, &before))
        count++;
    if (count != c->input_count)
        return tfc_invalid(c, "the template has %d placeholders for %d inputs", count, c->input_count);
    return tfc_scalar_shapes(c);
}

static TF_Code string_format_run(const tfc_call *k) {
    tfc_bytes rest = tfc_attr_string(k->attrs, "template"), before;
    tfc_bytes placeholder = tfc_attr_string(k->attrs, "placeholder");
    tfc_text *text;
    TFC_TRY(tfc_scratch_text(k, &text));
    for (int i = 0; i < k->input_count && tfc_cut(&rest, placeholder, &before); i++) {
        tfc_text_append_bytes(text, before);
        tfc_summarize(text, k->in[i], tfc_attr_int(k->attrs, "summarize"));
    }
    tfc_text_append_bytes(text, rest);
    return tfc_store_text(k, 0, 0, text);
}

const tfc_op tfc_op_StringFormat = {.flags = TFC_OP_PURE, .shape = string_format_shape, .run = string_format_run};
