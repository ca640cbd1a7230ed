/* Making and reading variants of tensors. */
#include "compute/variants.h"

static void release_tensors(void *object) {
    const tfc_stored_variant *stored = object;
    for (size_t i = 0; i < stored->tensor_count; i++)
        tfc_tensor_release(stored->tensors[i]);
}

/* *slot has the variant even after a failure. */
static TF_Code new_variant(const char *type_name, size_t count, tfc_stored_variant **slot, TF_Status *status) {
    tfc_stored_variant *stored = *slot = tfc_object_new(&tfc_stored_variant_class);
    if (!stored || !(stored->tensors = tfc_region_new(&stored->region, tfc_tensor *, count)) ||
        !tfc_region_defer(&stored->region, release_tensors, stored))
        return tfc_out_of_memory(status);
    stored->type_name = type_name;
    stored->tensor_count = count;
    return TF_OK;
}

TF_Code tfc_copy_stored_variant(const tfc_stored_variant *from, const char *type_name, tfc_stored_variant **slot,
                                TF_Status *status) {
    tfc_stored_variant *replaced = *slot;
    TF_Code code = new_variant(type_name, from->tensor_count, slot, status);
    for (size_t i = 0; code == TF_OK && i < from->tensor_count; i++)
        (*slot)->tensors[i] = tfc_tensor_retain(from->tensors[i]);
    tfc_object_release(replaced);
    return code;
}

TF_Code tfc_new_stored_variant(const tfc_call *k, size_t index, const char *type_name, size_t count,
                               tfc_tensor ***tensors) {
    for (int i = 0; i < k->input_count; i++)
        if (tfc_dtype_is(k->in[i]->dtype, TFC_OBJECTS)) /* They could nest without end, or in a ring. */
            return tfc_unsupported_dtype(k, k->in[i]->dtype);
    tfc_stored_variant **slot = tfc_tensor_at(k->out[0], index);
    TFC_TRY(new_variant(type_name, count, slot, k->status));
    *tensors = (*slot)->tensors;
    return TF_OK;
}

TF_Code tfc_input_stored_variant(const tfc_call *k, size_t index, const char *type_name,
                                 const tfc_stored_variant **out) {
    const tfc_stored_variant *stored = *out = ((tfc_stored_variant *const *)k->in[0]->data)[index];
    if (!stored || stored->object.class_ != &tfc_stored_variant_class || strcmp(stored->type_name, type_name) != 0 ||
        stored->tensor_count == 0)
        return tfc_invalid(k, "variant %zu does not hold a %s", index, type_name);
    return TF_OK;
}
