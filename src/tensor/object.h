/* What the elements of variant and resource tensors point to: lists, variables, tables and the like. Such a type
 * begins with a tfc_object, and is told from the others by the address of its class. */
#pragma once

#include <stddef.h>

#include "base/compiler.h"
#include "base/refcount.h"

typedef struct tfc_object tfc_object;

typedef struct tfc_object_class {
    const char *name; /* For messages: "tensor list". */
    size_t size;
    void (*finish)(tfc_object *object); /* Releases what the object holds, even if half built. May be NULL. */
} tfc_object_class;

/* No object both holds handles and has its own handle held, so references never form a ring or a long chain. */
typedef enum tfc_handle_role { TFC_NO_ROLE, TFC_HOLDS_HANDLES, TFC_HANDLE_IS_HELD } tfc_handle_role;

struct tfc_object {
    const tfc_object_class *class_;
    tfc_refcount refs;
    _Atomic(tfc_handle_role) role;
    int depth; /* Of a variant: how many others may lie within one another inside it. Releasing it recurses so deep. */
};

/* Zeroed but for the header, or NULL. */
TFC_NODISCARD void *tfc_object_new(const tfc_object_class *class_);
/* Both take NULL. */
void *tfc_object_retain(const void *object);
void tfc_object_release(void *object);

/* A variant is a value: only the holder of its one reference may change it. */
static inline bool tfc_object_is_unshared(const void *object) {
    return tfc_is_only_ref(&((const tfc_object *)object)->refs);
}
