/* Variables, and the leases on their values. */
#include "tensor/variable.h"

#include "base/memory/region.h"
#include "tensor/weight.h"

static void revoke_leases(tfc_variable *variable) {
    while (variable->leases.count > 0) {
        tfc_lease *lease = variable->leases.items[--variable->leases.count];
        tfc_lease_revoke(lease);
        tfc_lease_release(lease);
    }
}

static void finish(tfc_object *object) {
    tfc_variable *variable = (tfc_variable *)object;
    revoke_leases(variable);
    tfc_vector_free(&variable->leases);
    tfc_tensor_release(variable->value);
    tfc_free((void *)variable->declared_shape.dims);
    tfc_resource_finish(object);
}

const tfc_object_class tfc_variable_class = {"variable", sizeof(tfc_variable), finish};

tfc_tensor *tfc_variable_peek(tfc_variable *variable) {
    tfc_lock(&variable->resource.lock);
    tfc_tensor *value = variable->value ? tfc_tensor_retain(variable->value) : NULL;
    tfc_unlock(&variable->resource.lock);
    return value;
}

TF_Code tfc_variable_read(tfc_variable *variable, tfc_tensor **out, TF_Status *status) {
    tfc_tensor *value = *out = tfc_variable_peek(variable);
    if (!value || !tfc_tensor_is_weight(value))
        return TF_OK;
    *out = NULL;
    const TF_Code code = tfc_tensor_read(value, out, status);
    tfc_tensor_release(value);
    return code;
}

void tfc_variable_begin_write(tfc_variable *variable) {
    tfc_lock(&variable->resource.lock);
    revoke_leases(variable);
    variable->is_stored = false;
}

/* Other variables, and the ends of programs, revoke leases too. */
static void forget_revoked_leases(tfc_variable *variable) {
    size_t kept = 0;
    for (size_t i = 0; i < variable->leases.count; i++) {
        tfc_lease *lease = variable->leases.items[i];
        if (atomic_load(&lease->is_revoked))
            tfc_lease_release(lease);
        else
            variable->leases.items[kept++] = lease;
    }
    variable->leases.count = kept;
}

static bool can_become_weight(const tfc_tensor *value) {
    return value && !tfc_tensor_is_weight(value) && tfc_dtype_is_plain(value->dtype);
}

static TF_Code lease_locked(tfc_variable *variable, tfc_lease *lease, tfc_tensor **out, TF_Status *status) {
    if (can_become_weight(variable->value))
        TFC_TRY(tfc_make_weight(&variable->value, status));
    if (variable->is_stored && variable->value && tfc_tensor_is_weight(variable->value))
        tfc_weight_note_stored(variable->value);
    if (variable->leases.count == variable->leases.capacity)
        forget_revoked_leases(variable);
    if (!tfc_vector_push(&variable->leases, lease))
        return tfc_out_of_memory(status);
    tfc_lease_retain(lease);
    *out = variable->value ? tfc_tensor_retain(variable->value) : NULL;
    return TF_OK;
}

TF_Code tfc_variable_lease(tfc_variable *variable, tfc_lease *lease, tfc_tensor **out, TF_Status *status) {
    tfc_lock(&variable->resource.lock);
    const TF_Code code = lease_locked(variable, lease, out, status);
    tfc_unlock(&variable->resource.lock);
    return code;
}

/* The weights that have been made, by the address of the tensor that each stands for. */
typedef struct shared_weights {
    tfc_map by_tensor;
    tfc_region region; /* Keeps both alive, so that no address comes to mean another tensor. */
} shared_weights;

static TF_Code share_weight(shared_weights *shared, tfc_tensor **value, TF_Status *status) {
    tfc_tensor *weight = tfc_map_get(&shared->by_tensor, (tfc_bytes){(const char *)value, sizeof(void *)});
    if (weight) {
        tfc_tensor_release(*value);
        *value = tfc_tensor_retain(weight);
        return TF_OK;
    }
    const tfc_bytes address = {tfc_region_copy(&shared->region, value, sizeof(void *)), sizeof(void *)};
    if (!address.data || !tfc_region_defer(&shared->region, tfc_tensor_release, tfc_tensor_retain(*value)))
        return tfc_out_of_memory(status);
    TFC_TRY(tfc_make_weight(value, status));
    const bool is_noted = tfc_region_defer(&shared->region, tfc_tensor_release, tfc_tensor_retain(*value)) &&
                          tfc_map_put(&shared->by_tensor, address, *value);
    return is_noted ? TF_OK : tfc_out_of_memory(status);
}

TF_Code tfc_share_equal_weights(tfc_resource_store *store, TF_Status *status) {
    shared_weights shared = {0};
    TF_Code code = TF_OK;
    tfc_lock(&store->lock);
    for (const tfc_map_entry *entry = NULL; code == TF_OK && (entry = tfc_map_next(&store->by_name, entry));) {
        tfc_variable *variable = entry->value;
        if (variable->resource.object.class_ != &tfc_variable_class)
            continue;
        tfc_lock(&variable->resource.lock);
        if (can_become_weight(variable->value) && !tfc_is_only_ref(&variable->value->refs))
            code = share_weight(&shared, &variable->value, status);
        tfc_unlock(&variable->resource.lock);
    }
    tfc_unlock(&store->lock);
    tfc_map_free(&shared.by_tensor);
    tfc_region_free(&shared.region);
    return code;
}

void tfc_note_variables_stored(tfc_resource_store *store) {
    tfc_lock(&store->lock);
    for (const tfc_map_entry *entry = NULL; (entry = tfc_map_next(&store->by_name, entry));) {
        tfc_variable *variable = entry->value;
        if (variable->resource.object.class_ != &tfc_variable_class)
            continue;
        tfc_lock(&variable->resource.lock);
        variable->is_stored = true;
        tfc_unlock(&variable->resource.lock);
    }
    tfc_unlock(&store->lock);
}
