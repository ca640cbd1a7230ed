/* Making, naming and locking resources. */
#include "compute/resources.h"

static void unlock(void *resource) {
    tfc_unlock(&((tfc_resource *)resource)->lock);
    tfc_object_release(resource);
}

TF_Code tfc_lock_resource(const tfc_call *k, tfc_resource *resource) {
    tfc_lock(&resource->lock);
    return tfc_region_defer(k->scratch, unlock, tfc_object_retain(resource)) ? TF_OK : tfc_out_of_memory(k->status);
}

TF_Code tfc_lock_input(const tfc_call *k, int input, const tfc_object_class *class_, void *resource) {
    tfc_resource *found;
    TFC_TRY(tfc_input_resource(k, input, class_, &found));
    memcpy(resource, &found, sizeof(void *));
    return tfc_lock_resource(k, found);
}

/* Takes over the reference to `owned`. */
static TF_Code output_handle(const tfc_call *k, tfc_resource *owned, void *resource) {
    memcpy(resource, &owned, sizeof(void *));
    TF_Code code = tfc_resource_handle(owned, TFC_SCALAR, &k->out[0], k->status);
    if (code == TF_OK)
        code = tfc_lock_resource(k, owned);
    tfc_object_release(owned);
    return code;
}

TF_Code tfc_output_named_resource(const tfc_call *k, const tfc_object_class *class_, tfc_bytes name, void *resource) {
    bool is_default = tfc_attr_is(k->attrs, "container", "localhost");
    tfc_bytes container = is_default ? tfc_bytes_of("") : tfc_attr_string(k->attrs, "container");
    tfc_resource *found;
    TFC_TRY(tfc_store_get(&k->runtime->resources, class_, container, name, true, &found, k->status));
    return output_handle(k, found, resource);
}

static tfc_bytes name_from(const tfc_call *k, const char *attr) {
    tfc_bytes name = tfc_attr_string(k->attrs, attr);
    return name.size > 0 ? name : tfc_bytes_of(k->node->name);
}

TF_Code tfc_output_new_resource(const tfc_call *k, const tfc_object_class *class_, void *resource) {
    tfc_resource *made = tfc_resource_new(class_, tfc_bytes_of(""), name_from(k, "var_name"));
    return made ? output_handle(k, made, resource) : tfc_out_of_memory(k->status);
}

tfc_bytes tfc_shared_name(const tfc_call *k) {
    return name_from(k, "shared_name");
}

TF_Code tfc_handle_shape(tfc_infer *c) {
    if (c->out[0].dtype == TF_RESOURCE)
        return tfc_set_output_shape(c, 0, TFC_SCALAR);
    /* To a user an old handle is two strings, its container and its name. */
    return c->trusts_declarations ? tfc_set_output_shape(c, 0, TFC_SHAPE(2)) : TF_OK;
}
