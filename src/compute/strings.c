/* Building the elements of string outputs. */
#include "compute/strings.h"

TF_Code tfc_string_append(TF_TString *string, tfc_bytes bytes, TF_Status *status) {
    const size_t size = TF_TString_GetSize(string);
    TF_TString_AppendN(string, bytes.data, bytes.size);
    return TF_TString_GetSize(string) == size + bytes.size ? TF_OK : tfc_out_of_memory(status);
}

static void free_text(void *text) {
    tfc_text_free(text);
}

TF_Code tfc_scratch_text(const tfc_call *k, tfc_text **out) {
    *out = tfc_region_new(k->scratch, tfc_text, 1);
    return *out && tfc_region_defer(k->scratch, free_text, *out) ? TF_OK : tfc_out_of_memory(k->status);
}

TF_Code tfc_store_text(const tfc_call *k, int output, size_t index, tfc_text *text) {
    if (text->failed)
        return tfc_out_of_memory(k->status);
    tfc_bytes bytes = tfc_text_bytes(text);
    text->size = 0;
    return tfc_string_assign(tfc_tensor_at(k->out[output], index), bytes, k->status);
}

TF_Code tfc_map_strings(const tfc_call *k, tfc_string_edit edit, void *context) {
    tfc_text *text;
    TFC_TRY(tfc_scratch_text(k, &text));
    for (size_t i = 0; i < k->in[0]->count; i++) {
        TFC_TRY(edit(k, context, tfc_string_at(k->in[0], i), text));
        TFC_TRY(tfc_store_text(k, 0, i, text));
    }
    return TF_OK;
}
