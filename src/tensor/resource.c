/* Resources and their store. The key of a resource is its container and its name, each with a NUL, and then the
 * address of its class: as in TensorFlow, each kind has names of its own. */
#include "tensor/resource.h"

#include "base/memory/alloc.h"
#include "base/text.h"

const tfc_object_class tfc_resource_name_class = {"resource name", sizeof(tfc_resource), tfc_resource_finish};

static void append_part(tfc_text *key, tfc_bytes part) {
    tfc_text_append(key, part.data, part.size ? strnlen(part.data, part.size) : 0);
    tfc_text_append(key, "", 1);
}

static char *new_key(const void *class_, tfc_bytes container, tfc_bytes name) {
    tfc_text key = {0};
    append_part(&key, container);
    append_part(&key, name);
    tfc_text_append(&key, (const char *)&class_, sizeof class_);
    return tfc_text_take(&key);
}

static tfc_bytes key_bytes(const char *key) {
    size_t name_start = strlen(key) + 1;
    return (tfc_bytes){key, name_start + strlen(key + name_start) + 1 + sizeof(void *)};
}

void *tfc_resource_new(const tfc_object_class *class_, tfc_bytes container, tfc_bytes name) {
    char *key = new_key(class_, container, name);
    tfc_resource *resource = key ? tfc_object_new(class_) : NULL;
    if (!resource) {
        tfc_free(key);
        return NULL;
    }
    resource->lock = (tfc_mutex)TFC_MUTEX_INIT;
    resource->container = key;
    resource->name = key + strlen(key) + 1;
    return resource;
}

void tfc_resource_finish(tfc_object *object) {
    tfc_resource *resource = (tfc_resource *)object;
    tfc_free((void *)resource->container);
}

TF_Code tfc_resource_handle(void *resource, tfc_shape shape, tfc_tensor **out, TF_Status *status) {
    TFC_TRY(tfc_tensor_new(TF_RESOURCE, shape, out, status));
    for (size_t i = 0; i < (*out)->count; i++)
        ((tfc_object **)(*out)->data)[i] = tfc_object_retain(resource);
    return TF_OK;
}

static TF_Code find_or_add(tfc_resource_store *store, tfc_resource *wanted, bool create, tfc_resource **out,
                           TF_Status *status) {
    const tfc_object_class *class_ = wanted->object.class_;
    tfc_resource *found = tfc_map_get(&store->by_name, key_bytes(wanted->container));
    if (!found && !create)
        return tfc_fail(status, TF_NOT_FOUND, "there is no %s named '%s'", class_->name, wanted->name);
    if (!found) {
        if (!tfc_map_put(&store->by_name, key_bytes(wanted->container), wanted))
            return tfc_out_of_memory(status);
        found = tfc_object_retain(wanted);
    }
    *out = tfc_object_retain(found);
    return TF_OK;
}

TF_Code tfc_store_get(tfc_resource_store *store, const tfc_object_class *class_, tfc_bytes container, tfc_bytes name,
                      bool create, tfc_resource **out, TF_Status *status) {
    tfc_resource *wanted = tfc_resource_new(class_, container, name);
    if (!wanted)
        return tfc_out_of_memory(status);
    tfc_lock(&store->lock);
    TF_Code code = find_or_add(store, wanted, create, out, status);
    tfc_unlock(&store->lock);
    tfc_object_release(wanted);
    return code;
}

bool tfc_store_remove(tfc_resource_store *store, tfc_resource *resource) {
    tfc_bytes key = key_bytes(resource->container);
    tfc_lock(&store->lock);
    void *removed = tfc_map_get(&store->by_name, key) == resource ? tfc_map_remove(&store->by_name, key) : NULL;
    tfc_unlock(&store->lock);
    const bool was_there = removed != NULL;
    tfc_object_release(removed);
    return was_there;
}

void tfc_store_remove_container(tfc_resource_store *store, const char *container) {
    tfc_lock(&store->lock);
    const tfc_map_entry *entry = tfc_map_next(&store->by_name, NULL);
    while (entry) {
        /* A removal moves a later entry, if any, into this place. */
        if (entry->value && strcmp(entry->key.data, container) == 0)
            tfc_object_release(tfc_map_remove(&store->by_name, entry->key));
        else
            entry = tfc_map_next(&store->by_name, entry);
    }
    tfc_unlock(&store->lock);
}

void tfc_store_clear(tfc_resource_store *store) {
    for (const tfc_map_entry *entry = NULL; (entry = tfc_map_next(&store->by_name, entry));)
        tfc_object_release(entry->value);
    tfc_map_free(&store->by_name);
}
