/* State that outlasts a step: variables, tables, stacks. A handle is a tensor of TF_RESOURCE that points straight at
 * the resource, so using one needs no look-up. A store makes equal names mean the same resource. */
#pragma once

#include "base/map.h"
#include "base/os/lock.h"
#include "tensor/object.h"
#include "tensor/tensor.h"

/* The first member of each kind of resource, whose class's `finish` ends with tfc_resource_finish. */
typedef struct tfc_resource {
    tfc_object object;
    tfc_mutex lock; /* Guards the rest of the resource. */
    /* One allocation, which is also the store's key. Both are "" for an anonymous resource. */
    const char *container, *name;
    atomic_bool is_destroyed; /* Its handles are now only names, as those of tfc_resource_name_class are. */
} tfc_resource;

/* The shared name by which TensorFlow's clients ask for a new resource each time. */
#define TFC_ANONYMOUS_NAME "cd2c89b7-88b7-44c8-ad83-06c2a9158347"

/* The class of a handle that came from a file or a client and is only a name, which tfc_input_resource looks up. */
extern const tfc_object_class tfc_resource_name_class;

/* In no store, and zeroed past the header. NULL without memory. */
TFC_NODISCARD void *tfc_resource_new(const tfc_object_class *class_, tfc_bytes container, tfc_bytes name);
void tfc_resource_finish(tfc_object *object);

/* A tensor of that shape whose elements all refer to `resource`. */
TFC_NODISCARD TF_Code tfc_resource_handle(void *resource, tfc_shape shape, tfc_tensor **out, TF_Status *status);

typedef struct tfc_resource_store {
    tfc_mutex lock;
    tfc_map by_name;
} tfc_resource_store;

/* Where nodes keep their own state, such as random streams. */
#define TFC_NODE_STATE_CONTAINER "_nodes"

#define TFC_EMPTY_STORE ((tfc_resource_store){.lock = TFC_MUTEX_INIT})

/* A new reference to the resource of that name. If there is none, `create` says whether to add a zeroed one or to fail
 * with TF_NOT_FOUND. Each class has names of its own. */
TFC_NODISCARD TF_Code tfc_store_get(tfc_resource_store *store, const tfc_object_class *class_, tfc_bytes container,
                                    tfc_bytes name, bool create, tfc_resource **out, TF_Status *status);
/* Forgets the name; handles keep the resource alive. False if the store did not have it. */
bool tfc_store_remove(tfc_resource_store *store, tfc_resource *resource);
/* The same for all in one container. */
void tfc_store_remove_container(tfc_resource_store *store, const char *container);
/* Forgets all. No other thread may be using the store. */
void tfc_store_clear(tfc_resource_store *store);
