/* Making and reading variants of tensors. */
#include "ops/ragged/bundle.h"

static void release_tensors(void *object) {
    const tfc_stored_variant *bundle = object;
    for (size_t i = 0; i < bundle->tensor_count; i++)
        tfc_tensor_release(bundle->tensors[i]);
}

TF_Code tfc_new_bundle(const tfc_call *k, size_t index, const char *type_name, size_t count, tfc_tensor ***tensors) {
    tfc_stored_variant *bundle = tfc_object_new(&tfc_stored_variant_class);
    ((tfc_stored_variant **)k->out[0]->data)[index] = bundle;
    if (!bundle || !(bundle->tensors = tfc_region_new(&bundle->region, tfc_tensor *, count)) ||
        !tfc_region_defer(&bundle->region, release_tensors, bundle))
        return tfc_out_of_memory(k->status);
    bundle->type_name = type_name;
    bundle->tensor_count = count;
    *tensors = bundle->tensors;
    return TF_OK;
}

TF_Code tfc_read_bundle(const tfc_call *k, size_t index, const char *type_name, const tfc_stored_variant **out) {
    const tfc_stored_variant *bundle = *out = ((tfc_stored_variant *const *)k->in[0]->data)[index];
    if (!bundle || bundle->object.class_ != &tfc_stored_variant_class || strcmp(bundle->type_name, type_name) != 0 ||
        bundle->tensor_count == 0)
        return tfc_invalid(k, "variant %zu does not hold a %s", index, type_name);
    return TF_OK;
}
