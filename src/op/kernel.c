/* A kernel's access to memory, outputs and resources. */
#include "op/op.h"

void *tfc_scratch(const tfc_call *k, size_t count, size_t size) {
    void *memory = tfc_region_buffer(k->scratch, count, size);
    if (!memory)
        tfc_status_set_out_of_memory(k->status);
    return memory;
}

TF_Code tfc_scratch_tensor(const tfc_call *k, TF_DataType dtype, tfc_shape shape, tfc_tensor **out) {
    TFC_TRY(tfc_tensor_new(dtype, shape, out, k->status));
    return tfc_region_defer(k->scratch, tfc_tensor_release, *out) ? TF_OK : tfc_out_of_memory(k->status);
}

const int64_t *tfc_input_indices(const tfc_call *k, int input) {
    const tfc_tensor *indices = k->in[input];
    if (indices->dtype == TF_INT64)
        return indices->data;
    int64_t *wide = tfc_scratch(k, indices->count, sizeof *wide);
    if (wide)
        tfc_convert(indices->count, indices->dtype, indices->data, TF_INT64, wide);
    return wide;
}

TF_Code tfc_new_output(const tfc_call *k, int output, tfc_shape shape) {
    return tfc_tensor_new(k->out_facts[output].dtype, shape, &k->out[output], k->status);
}

TF_Code tfc_share_output(const tfc_call *k, int output, const tfc_tensor *tensor) {
    return tfc_tensor_keep(tensor, &k->out[output], k->status);
}

TF_Code tfc_reuse_input(const tfc_call *k, int input, int output) {
    const tfc_tensor *tensor = k->in[input];
    if (k->is_last_use && k->is_last_use[input] && tfc_tensor_is_unshared(tensor))
        return tfc_share_output(k, output, tensor);
    return tfc_tensor_from(tensor->dtype, tensor->shape, tensor->data, &k->out[output], k->status);
}

static TF_Code look_up(const tfc_call *k, const tfc_resource *named, const tfc_object_class *class_,
                       tfc_resource **out) {
    tfc_bytes container = tfc_bytes_of(named->container), name = tfc_bytes_of(named->name);
    TFC_TRY(tfc_store_get(&k->runtime->resources, class_, container, name, false, out, k->status));
    return tfc_region_defer(k->scratch, tfc_object_release, *out) ? TF_OK : tfc_out_of_memory(k->status);
}

TF_Code tfc_input_resource(const tfc_call *k, int input, const tfc_object_class *class_, void *resource) {
    const tfc_tensor *handle = k->in[input];
    tfc_resource *found = handle->dtype == TF_RESOURCE && handle->count > 0 ? *(tfc_resource **)handle->data : NULL;
    if (!found)
        return tfc_invalid(k, "input %d is not a handle to a %s", input, class_->name);
    if (found->object.class_ == &tfc_resource_name_class || atomic_load(&found->is_destroyed))
        TFC_TRY(look_up(k, found, class_, &found));
    if (found->object.class_ != class_)
        return tfc_invalid(k, "resource '%s' is a %s, not a %s", found->name, found->object.class_->name, class_->name);
    memcpy(resource, &found, sizeof(void *));
    return TF_OK;
}
