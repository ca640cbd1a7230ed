/* Variables. */
#include "tensor/variable.h"

#include "base/memory/alloc.h"

static void finish(tfc_object *object) {
    tfc_variable *variable = (tfc_variable *)object;
    tfc_tensor_release(variable->value);
    tfc_free((void *)variable->declared_shape.dims);
    tfc_resource_finish(object);
}

const tfc_object_class tfc_variable_class = {"variable", sizeof(tfc_variable), finish};

tfc_tensor *tfc_variable_read(tfc_variable *variable, size_t *version) {
    tfc_lock(&variable->resource.lock);
    tfc_tensor *value = variable->value ? tfc_tensor_retain(variable->value) : NULL;
    if (version)
        *version = atomic_load(&variable->version);
    tfc_unlock(&variable->resource.lock);
    return value;
}
